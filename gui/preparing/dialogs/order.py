"""Puts a column's levels in the order that tables and plots will use."""

from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtWidgets import QHBoxLayout

from engine.recipe.steps import Order
from gui.panels.context import is_category
from gui.panels.editors.base import Editor
from gui.panels.levels import spelled
from gui.preparing.dialogs.base import Line, require
from gui.preparing.dialogs.step import ColumnDialog, column_line
from gui.widgets.buttons import button
from gui.widgets.cell_table import CellTable


class _Levels(Editor):
    value: Order

    def __init__(self) -> None:
        self.grid = CellTable(["Level", "Rows"])
        super().__init__(self.grid)
        self.grid.setSelectionMode(CellTable.SelectionMode.SingleSelection)
        line = QHBoxLayout()
        line.addWidget(button("Move &up", "Moves the selected level up.", lambda: self._move(-1)))
        line.addWidget(button("Move &down", "Moves the selected level down.", lambda: self._move(1)))
        line.addStretch()
        self.stack.addLayout(line)

    def refresh(self) -> None:
        counts = self.context.levels(self.value.column)
        self.grid.show_rows([(str(level), counts.get(str(level), 0)) for level in self.value.levels])

    def _move(self, by: int) -> None:
        levels, row = list(self.value.levels), self.grid.currentRow()
        if row >= 0 and 0 <= row + by < len(levels):
            levels.insert(row + by, levels.pop(row))
            self.edited.emit(replace(self.value, levels=tuple(levels)))
            self.grid.selectRow(row + by)


class OrderDialog(ColumnDialog[Order]):
    record = Order
    title = "Order the levels"
    introduction = "Tables and plots show the groups in this order. Only the indices of inequality depend on it."

    def lines(self) -> Sequence[Line]:
        return [column_line(is_category), Line("", "Levels", "Select a level, then move it.", _Levels(), wide=True)]

    def with_values(self) -> Order:
        column = self.column(self.draft.column)
        levels = (*spelled(column, self.draft.levels), *(column.levels if column else ()))
        return replace(self.draft, levels=tuple(dict.fromkeys(levels)))

    def check(self) -> None:
        require(self.draft.levels, "Choose a column with a few levels.")
