"""The prepared rows. Cells are put into words only as they come into view, so millions cost no more than ten."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QTableView, QWidget

from gui.widgets.cell_table import HEADER_STYLE
from gui.widgets.labels import describe

if TYPE_CHECKING:
    from engine.data.dataset import Dataset

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_DISPLAY, _ALIGNMENT, _COLOUR = _Role.DisplayRole.value, _Role.TextAlignmentRole.value, _Role.ForegroundRole.value
_LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value
_SIZING_ROWS = 6
_WIDEST = 240


class _Rows(QAbstractTableModel):
    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self._view = view
        self.show_dataset(None)

    def show_dataset(self, dataset: "Dataset | None") -> None:
        self.beginResetModel()
        self.dataset = dataset
        self.columns = list(dataset.variables.items()) if dataset else []
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.dataset) if self.dataset and not parent.isValid() else 0

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: _Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.columns[index.column()][1].cell(index.row())
        if role == _COLOUR and self._is_out(index.row()):
            return self._view.palette().brush(QPalette.ColorRole.PlaceholderText)
        return self._alignment(index.column()) if role == _ALIGNMENT else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        if role == _DISPLAY:
            return self.columns[section][0] if across else f"{'✕ ' * self._is_out(section)}{section + 1:,}"
        return (self._alignment(section) if across else _RIGHT) if role == _ALIGNMENT else None

    def _is_out(self, row: int) -> bool:
        return bool(self.dataset and not self.dataset.keep[row])

    def _alignment(self, column: int) -> int:
        variable = self.columns[column][1]
        return _RIGHT if variable.kind == "number" and not variable.labels else _LEFT


class RowsView(QTableView):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._rows = _Rows(self)
        self.setModel(self._rows)
        describe(self, "Rows", "The data after every step. Rows marked ✕ are left out by a filter.")
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        # With a whole column selected, a header would ask about each of its rows whenever it is painted.
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setStyleSheet(HEADER_STYLE)
            header.setHighlightSections(False)
            header.setSectionsClickable(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)

    def show_dataset(self, dataset: "Dataset | None") -> None:
        if dataset is self._rows.dataset:
            return
        self._rows.show_dataset(dataset)
        count, width = self._rows.rowCount(), self.fontMetrics().horizontalAdvance
        self.verticalHeader().setFixedWidth(width(f"✕ {count:,}") + 16)
        for place, (name, variable) in enumerate(self._rows.columns):
            texts = [name, *(variable.cell(row) for row in range(0, count, count // _SIZING_ROWS + 1))]
            self.setColumnWidth(place, min(max(map(width, texts)) + 26, _WIDEST))
