"""A read-only grid of a file's cells, with the header picked out and unused rows faded."""

import textwrap
from collections.abc import Collection, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QTableView, QWidget

from engine.reading.preview import ShownRow

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_NARROWEST, _WIDEST = 60, 230
_MEASURED_ROWS = 30
_TITLE_LETTERS = 24


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


class _Cells(QAbstractTableModel):
    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self._view = view
        self.rows: Sequence[ShownRow] = ()
        self.titles: Sequence[str] = ()
        self.used: Collection[int] | None = None
        self.numeric: Collection[int] = ()

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role != _Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return self.titles[section]
        row = self.rows[section]
        return f"{row.number or ''}  {row.reason}".strip()

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        row, column = self.rows[index.row()], index.column()
        if role == _Role.DisplayRole:
            return row.cells[column] if column < len(row.cells) else ""
        if role == _Role.TextAlignmentRole and column in self.numeric:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        look = row.role if self.used is None or column in self.used else "unused"
        if role == _Role.FontRole and look != "data":
            font = QFont(self._view.font())
            font.setBold(look == "header")
            font.setItalic(look == "unused")
            return font
        if role == _Role.ForegroundRole and look == "unused":
            return self._tint(QPalette.ColorRole.Text, 140)
        if role == _Role.BackgroundRole and look != "data":
            return self._tint(
                *((QPalette.ColorRole.Highlight, 60) if look == "header" else (QPalette.ColorRole.Text, 14))
            )
        return None

    def _tint(self, role: QPalette.ColorRole, alpha: int) -> QColor:
        colour = QColor(self._view.palette().color(QPalette.ColorGroup.Active, role))
        colour.setAlpha(alpha)
        return colour


class CellView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._cells = _Cells(self)
        self.setModel(self._cells)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().setHighlightSections(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)

    def show_rows(
        self,
        rows: Sequence[ShownRow],
        titles: Sequence[str] = (),
        used: Collection[int] | None = None,
        numeric: Collection[int] = (),
    ) -> None:
        """With no `titles`, the columns are lettered as in a spreadsheet."""
        cells, across = self._cells, self.horizontalScrollBar().value()
        cells.beginResetModel()
        cells.rows, cells.used, cells.numeric = rows, used, numeric
        wrapped = [textwrap.fill(title, _TITLE_LETTERS, max_lines=3, placeholder="…") for title in titles]
        cells.titles = wrapped or [_letters(at) for at in range(max((len(row.cells) for row in rows), default=0))]
        cells.endResetModel()
        self._fit_columns()
        self.clearSpans()
        for at, row in enumerate(rows):  # A title or a footnote runs on, as it does in a spreadsheet.
            if row.role == "unused" and len(cells.titles) > 1 and any(row.cells) and not any(row.cells[1:]):
                self.setSpan(at, 0, 1, len(cells.titles))
        self.updateGeometries()
        self.horizontalScrollBar().setValue(across)

    def _fit_columns(self) -> None:
        """From the longest text, since Qt's own measuring of every cell would stall a wide table."""
        rows = [row for row in self._cells.rows if row.role != "unused"][:_MEASURED_ROWS]
        metrics = self.fontMetrics()
        for at, title in enumerate(self._cells.titles):
            longest = max((*title.split("\n"), *(row.cells[at] for row in rows if at < len(row.cells))), key=len)
            self.setColumnWidth(
                at, max(_NARROWEST, min(_WIDEST, int(1.15 * metrics.horizontalAdvance(longest[:60])) + 16))
            )
