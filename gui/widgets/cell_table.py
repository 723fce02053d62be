"""A small table of text, ticks and boxes to type in, for codes and columns."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableWidget, QTableWidgetItem

_SELECTABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
HEADER_STYLE = (
    "QHeaderView::section { padding: 3px 5px; border: none; border-bottom: 1px solid palette(mid);"
    " background: palette(window); }"
)
_SIZING_ROWS = 60
_ROWS_IN_VIEW = 12
_Trigger = QTableWidget.EditTrigger


@dataclass(frozen=True)
class Typed:
    """A cell that the user can type in."""

    text: str


Cell = str | int | float | bool | Typed | None  # A float is a share, and a bool is a box to tick.


class _Boxes(QStyledItemDelegate):
    """Outlines the cells that can be typed in."""

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        if index.flags() & Qt.ItemFlag.ItemIsEditable:
            painter.setPen(option.palette.color(QPalette.ColorRole.Mid))
            painter.drawRect(option.rect.adjusted(0, 1, -5, -2))


class CellTable(QTableWidget):
    """`changed` carries the row, the column, and the new text or tick. The columns in `stretch` share spare width."""

    changed = Signal(int, int, object)

    def __init__(self, headings: Sequence[str], stretch: Sequence[int] = (0,)) -> None:
        super().__init__(0, len(headings))
        self.setHorizontalHeaderLabels(list(headings))
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setEditTriggers(_Trigger.EditKeyPressed | _Trigger.AnyKeyPressed)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setItemDelegate(_Boxes(self))
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(_SIZING_ROWS)
        header.setStyleSheet(HEADER_STYLE)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for column in stretch:
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.itemChanged.connect(self._announce)
        self.itemClicked.connect(self._start_typing)

    def show_rows(self, rows: Sequence[Sequence[Cell]]) -> None:
        """Cells are filled in place, so the selection and the scroll stay."""
        with QSignalBlocker(self):
            self.setRowCount(len(rows))
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if not (item := self.item(row, column)):
                        self.setItem(row, column, item := QTableWidgetItem())
                    self._fill(item, cell, str(cells[0]))
        for column in range(self.columnCount()):
            if not (heading := self.horizontalHeaderItem(column)) or not heading.text():  # A column of remarks.
                self.setColumnHidden(column, not any(cells[column] for cells in rows))
            if self.horizontalHeader().sectionResizeMode(column) != QHeaderView.ResizeMode.Stretch:
                self.resizeColumnToContents(column)
                self.setColumnWidth(column, min(self.columnWidth(column) + 12, 260))

    def fit_height(self) -> None:
        self.setFixedHeight((min(self.rowCount(), _ROWS_IN_VIEW) + 1) * self.verticalHeader().defaultSectionSize() + 8)

    def selected_rows(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedRows())

    def _fill(self, item: QTableWidgetItem, cell: Cell, subject: str) -> None:
        heading = self.horizontalHeaderItem(item.column())
        assert heading
        if isinstance(cell, bool):
            item.setFlags(_SELECTABLE | Qt.ItemFlag.ItemIsUserCheckable)
            item.setCheckState(Qt.CheckState.Checked if cell else Qt.CheckState.Unchecked)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{subject}: {heading.text()}")
            return
        item.setFlags(_SELECTABLE | Qt.ItemFlag.ItemIsEditable if isinstance(cell, Typed) else _SELECTABLE)
        if isinstance(cell, int | float):
            item.setText(f"{cell:.1%} " if isinstance(cell, float) else f"{cell:,} ")
            for each in (item, heading):
                each.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        else:
            item.setText(cell.text if isinstance(cell, Typed) else cell or "")
            item.setToolTip(f"<p>{html.escape(item.text())}</p>" if len(item.text()) > 20 else "")

    def _start_typing(self, item: QTableWidgetItem) -> None:
        if item.flags() & Qt.ItemFlag.ItemIsEditable and len(self.selected_rows()) == 1:
            self.editItem(item)

    def _announce(self, item: QTableWidgetItem) -> None:
        ticks = item.flags() & Qt.ItemFlag.ItemIsUserCheckable
        value = item.checkState() == Qt.CheckState.Checked if ticks else item.text().strip()
        self.changed.emit(item.row(), item.column(), value)
