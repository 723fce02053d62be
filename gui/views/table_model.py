"""A result table's cells, for Qt. They are formatted only as they come into view."""

import html
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal

from engine.common.arrays import Integers
from engine.data.levels import natural_order
from engine.results.formats import WORD_KINDS, cell_numbers, cell_texts, printable, shown_columns
from engine.results.tables import Column, Table

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

WRAPPED = Qt.TextFlag.TextWordWrap.value
ARROWS = {Qt.SortOrder.AscendingOrder: "\N{NO-BREAK SPACE}↑", Qt.SortOrder.DescendingOrder: "\N{NO-BREAK SPACE}↓"}
_ROOT = QModelIndex()
_DISPLAY, _TIP, _ALIGNMENT = Role.DisplayRole.value, Role.ToolTipRole.value, Role.TextAlignmentRole.value
_EDIT = Role.EditRole.value
_LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value


class TableModel(QAbstractTableModel):
    """`rows` is the table's row in each place. `renamed` carries a column, a level or None, and the name typed."""

    renamed = Signal(str, object, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = Table.of("", "", "answers", [Column("", "")], [])
        self.columns = self.table.columns
        self.rows: Integers = np.arange(0)
        self._sorted_by: tuple[int, Qt.SortOrder] = (-1, Qt.SortOrder.AscendingOrder)

    def show_table(self, table: Table) -> None:
        self.beginResetModel()
        self.table = table
        self.columns = shown_columns(table)
        self.rows = self._order()
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.layoutAboutToBeChanged.emit()
        self._sorted_by = column, order
        self.rows = self._order()
        self.layoutChanged.emit()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _EDIT, _TIP, _ALIGNMENT):
            return None
        column = self.columns[index.column()]
        if role == _ALIGNMENT:
            return _alignment(column)
        text = cell_texts(self.table, column, self.rows[index.row() : index.row() + 1])[0]
        if role != _TIP:
            return text
        lines = [html.escape(text)] * (len(text) > 30) + ["Double-click to rename."] * bool(self._subject(index))
        return "".join(f"<p>{line}</p>" for line in lines) or None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.isValid() and self._subject(index) else flags

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if (subject := self._subject(index)) and value != self.data(index):
            self.renamed.emit(*subject, value.strip())
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation == Qt.Orientation.Horizontal and role in (_DISPLAY, _ALIGNMENT):
            column = self.columns[section]
            arrow = ARROWS[self._sorted_by[1]] if section == self._sorted_by[0] else ""
            return printable(column.title) + arrow if role == _DISPLAY else _alignment(column) | WRAPPED
        return None

    def _subject(self, index: Index) -> tuple[str, str | None] | None:
        subjects = self.table.subjects.get(self.columns[index.column()].name)
        return subjects[self.rows[index.row()]] if subjects else None

    def _order(self) -> Integers:
        """Ties keep the table's own order, and blanks come last whichever way it runs."""
        place, order = self._sorted_by
        if not 0 <= place < len(self.columns):
            return np.arange(len(self.table))
        column = self.columns[place]
        values = self.table[column.name]
        if column.kind == "text":
            texts = sorted(filter(None, set(values.tolist())), key=natural_order)
            ranks = {text: rank for rank, text in enumerate(texts)}
            keys = np.array([ranks.get(text, np.nan) for text in values.tolist()], float)
        else:
            keys = cell_numbers(column, values)
        return np.argsort(keys if order == Qt.SortOrder.AscendingOrder else -keys, kind="stable")


def _alignment(column: Column) -> int:
    return _LEFT if column.kind in WORD_KINDS else _RIGHT
