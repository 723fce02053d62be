"""The cells of a result table, and the row labels that stay in view while a wide one scrolls."""

from itertools import takewhile

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView, QWidget

from gui.views.table_model import TableModel


class Grid(QTableView):
    def __init__(self, model: TableModel, parent: QWidget) -> None:
        super().__init__(parent)
        for widget in (self, self.horizontalHeader()):
            widget.setProperty("role", "result")
            widget.style().polish(widget)
        self.setModel(model)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setEditTriggers(QTableView.EditTrigger.DoubleClicked | QTableView.EditTrigger.EditKeyPressed)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        # Otherwise a header asks the model about every row of a selected column, each time it is painted.
        header.setSelectionModel(QItemSelectionModel(model, self))
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        header.setSortIndicatorShown(False)  # Qt's would cover the heading, so the model adds an arrow to it.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            event.ignore()  # Qt would copy one cell, even of stale results.
        elif event.key() == Qt.Key.Key_Space:
            header, column, orders = self.horizontalHeader(), self.currentIndex().column(), Qt.SortOrder
            rising = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (column, orders.AscendingOrder)
            self.sortByColumn(column, orders.DescendingOrder if rising else orders.AscendingOrder)
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus() or event.angleDelta().x():
            super().wheelEvent(event)
        else:
            event.ignore()  # A long table must not catch a reader who is scrolling past it.


class RowLabels(Grid):
    """A copy of the leading text columns, laid over a grid once that has scrolled sideways."""

    def __init__(self, model: TableModel, grid: Grid) -> None:
        super().__init__(model, grid)
        self._model, self._grid = model, grid
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAutoScroll(False)
        self.horizontalHeader().setSectionsClickable(False)
        self.hide()
        grid.horizontalScrollBar().valueChanged.connect(self.follow)
        grid.verticalScrollBar().valueChanged.connect(self.follow)

    def follow(self) -> None:
        grid, columns = self._grid, self._model.columns
        leading = len(list(takewhile(lambda column: column.kind == "text", columns)))
        width, heading = sum(map(grid.columnWidth, range(leading))), grid.horizontalHeader().height()
        self.setVisible(grid.horizontalScrollBar().value() > 0 and 0 < width < grid.width() / 2)
        if self.isVisible():
            for place in range(len(columns)):
                self.setColumnWidth(place, grid.columnWidth(place))
            for row in range(grid.rowAt(0), grid.rowAt(grid.viewport().height() - 1) + 1):
                self.setRowHeight(row, grid.rowHeight(row))
            self.setWordWrap(grid.wordWrap())
            self.horizontalHeader().setFixedHeight(heading)
            self.setGeometry(0, 0, width, heading + grid.viewport().height())
            self.updateGeometries()
            self.verticalScrollBar().setValue(grid.verticalScrollBar().value())
            self.raise_()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._grid.wheelEvent(event)
