"""One result table, with its title and footnotes. Cells are formatted only as they come into view."""

import html
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QMimeData,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QTableView, QWidget

from engine.export.pasting import pasted_forms
from engine.results.formats import WORD_KINDS, footnotes, printable, texts, widest_text
from engine.results.tables import Column, Table
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import downward
from gui.worker import Worker

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_DISPLAY, _TIP, _ALIGNMENT = Role.DisplayRole.value, Role.ToolTipRole.value, Role.TextAlignmentRole.value
_LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value
_WRAPPED = Qt.TextFlag.TextWordWrap.value
_WIDEST = 300
_MOST_WRAPPED_ROWS = 40


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = Table.of("", "", "answers", [Column("", "")], [])

    def show_table(self, table: Table) -> None:
        self.beginResetModel()
        self.table = table
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TIP, _ALIGNMENT):
            return None
        column = self.table.columns[index.column()]
        if role == _ALIGNMENT:
            return _alignment(column)
        text = texts(column, self.table[column.name][index.row() : index.row() + 1])[0]
        if role == _TIP:
            return f"<p>{html.escape(text)}</p>" if len(text) > 30 else None
        return text

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation == Qt.Orientation.Horizontal and role in (_DISPLAY, _ALIGNMENT):
            column = self.table.columns[section]
            return printable(column.title) if role == _DISPLAY else _alignment(column) | _WRAPPED
        return None


def _alignment(column: Column) -> int:
    return _LEFT if column.kind in WORD_KINDS else _RIGHT


class _Grid(QTableView):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            event.ignore()  # Qt would copy one cell, even of stale results.
        else:
            super().keyPressEvent(event)


class TableView(QWidget):
    def __init__(self, worker: Worker, parent: QWidget) -> None:
        super().__init__(parent)
        self._worker = worker
        self.title, self.footnotes = label("", "heading"), label("", "hint")
        self.copy_button = button(
            "Copy", "Copies the selected cells, or the whole table, for Excel or Word.", self.copy
        )
        self.model, self.grid = TableModel(self), _Grid(self)
        self.grid.setModel(self.model)
        self.grid.setAlternatingRowColors(True)
        self.grid.setTabKeyNavigation(False)
        self.grid.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.grid.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.grid.verticalHeader().hide()
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        # Otherwise a header asks the model about every row of a selected column, each time it is painted.
        self.grid.horizontalHeader().setSelectionModel(QItemSelectionModel(self.model, self))
        self.grid.horizontalHeader().setSectionsClickable(False)
        top = QHBoxLayout()
        top.addWidget(self.title, 1)
        top.addWidget(self.copy_button)
        layout = downward(self)
        layout.addLayout(top)
        layout.addWidget(self.grid, 1)
        layout.addWidget(self.footnotes)

    def show_table(self, table: Table) -> None:
        if table is self.model.table:
            return
        bars = (self.grid.horizontalScrollBar(), self.grid.verticalScrollBar())
        place = [bar.value() if table.name == self.model.table.name else 0 for bar in bars]
        self.model.show_table(table)
        self.title.setText(printable(table.title))
        self.footnotes.setText(printable("\n".join(footnotes(table))))
        self.footnotes.setVisible(bool(footnotes(table)))
        self.grid.setAccessibleName(table.title)
        self._size_columns(table)
        self.grid.updateGeometries()
        for bar, value in zip(bars, place, strict=True):
            bar.setValue(value)

    def set_current(self, current: bool) -> None:
        self.copy_button.setEnabled(current)

    def copy(self) -> None:
        """A block of several cells goes as it is; otherwise the whole table goes, with its headings."""
        table, selection = self.model.table, self.grid.selectionModel().selection()
        rows, columns = np.arange(len(table)), table.columns
        if selection.count() and (block := selection.first()).width() * block.height() > 1:
            rows, columns = rows[block.top() : block.bottom() + 1], columns[block.left() : block.right() + 1]
        self._worker.submit(
            lambda work: pasted_forms(table, rows, columns, len(rows) == len(table), work),
            _put_on_clipboard,
            label="Copying the table",
            channel="copy",
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_button.click()
        else:
            super().keyPressEvent(event)

    def _size_columns(self, table: Table) -> None:
        """Wide enough for the cells. Headings wrap, and so do sentences in a short table."""
        metrics, header = self.fontMetrics(), self.grid.horizontalHeader()
        tallest = 0
        for place, column in enumerate(table.columns):
            pieces = [widest_text(column, table[column.name]), *column.title.split(), column.title[::2]]
            width = min(max(map(metrics.horizontalAdvance, pieces)) + 22, _WIDEST)
            header.resizeSection(place, width)
            tallest = max(tallest, metrics.boundingRect(0, 0, width - 12, 0, _WRAPPED, column.title).height())
        header.setFixedHeight(tallest + 10)
        wraps = len(table) <= _MOST_WRAPPED_ROWS and _WIDEST in map(header.sectionSize, range(header.count()))
        self.grid.setWordWrap(wraps)
        if wraps:
            self.grid.resizeRowsToContents()


def _put_on_clipboard(forms: tuple[str, str]) -> None:
    cells = QMimeData()
    cells.setText(forms[0])
    cells.setHtml(forms[1])
    QGuiApplication.clipboard().setMimeData(cells)
