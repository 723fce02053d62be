"""Edits one condition of a filter or an outcome: some of a column's values, or a threshold."""

from dataclasses import replace as revised

from msgspec.structs import replace
from PySide6.QtWidgets import QHBoxLayout

from engine.data.levels import level_number, level_text
from engine.data.summary import ColumnSummary
from engine.recipe.step_wording import COMPARISONS, DATE_COMPARISONS
from engine.recipe.steps import Condition, OneOf, Threshold
from gui.panels.context import Context, is_category
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice, column_choice
from gui.panels.editors.simple import Text
from gui.panels.levels import hint, listed_values, spelled, with_code
from gui.widgets.buttons import button
from gui.widgets.cell_table import CellTable
from gui.widgets.labels import describe

_ONE_OF = "one of"
_MOST_LISTED_FIRST = 60  # Enough for the codes of every state.


def first_condition(column: ColumnSummary | None) -> Condition:
    if column and column.kind != "text" and not (column.whole and column.distinct <= _MOST_LISTED_FIRST):
        return Threshold(column.name, ">=", "")
    return OneOf(column.name if column else "", ())


def covering(condition: Condition, column: ColumnSummary | None, for_outcome: bool) -> Condition:
    """Values not yet placed do not meet the condition. For an outcome, that goes only for the other of two."""
    if not isinstance(condition, OneOf) or not column or not column.levels:
        return condition
    values, others, unknown = (
        spelled(column, each or ()) for each in (condition.values, condition.others, condition.unknown)
    )
    left = [level for level in column.levels if level not in {*values, *others, *unknown}]
    if not for_outcome or (len(column.levels) == 2 and values and not column.likely_missing):
        others += left
    return OneOf(condition.column, tuple(values), tuple(others), tuple(unknown))


def undecided(condition: OneOf, column: ColumnSummary | None) -> list[str]:
    placed = {*condition.values, *(condition.others or ()), *condition.unknown}
    return [level for level in (column.levels if column else ()) if level not in placed]


class ConditionEditor(Editor):
    """An outcome's values are each Yes, No or Unknown. A filter's are kept or not."""

    value: Condition

    def __init__(self, for_outcome: bool) -> None:
        super().__init__()
        self._lists = ("values", "others", "unknown") if for_outcome else ("values",)
        self._values: list[str] = []
        self._column, self._test, self._limit = column_choice(is_category), Choice(_tests), Text("")
        self.grid = CellTable(["Value", "Rows", *(["Yes", "No", "Unknown"] if for_outcome else ["Keep"]), ""])
        self._invert = button("Swap", "Ticks the values that are not ticked, and unticks the rest.", self._swap)
        self._rest = button("The rest are No", "Ticks No for every value that has no tick.", self._rest_are_no, "link")
        line = QHBoxLayout()
        for widget, stretch in ((self._column, 3), (self._test, 2), (self._limit, 2), (self._invert, 0)):
            line.addWidget(widget, stretch)
        self.stack.addLayout(line)
        self.stack.addWidget(self.grid, 1)
        self.stack.addWidget(self._rest)
        self._column.edited.connect(lambda name: self.edited.emit(first_condition(self.context.column(name))))
        self._test.edited.connect(self._change_test)
        self._limit.edited.connect(self._change_limit)
        self.grid.changed.connect(self._tick)

    def explain(self, name: str, explanation: str) -> None:
        self._column.explain(f"{name}: column", "The column to test.")
        self._test.explain(f"{name}: test", "Pick values from a list, or compare with a limit.")
        self._limit.explain(f"{name}: limit", "A number with a point for decimals, or a date such as 2024-01-31.")
        describe(self.grid, f"{name}: values", explanation)

    def refresh(self) -> None:
        condition, column = self.value, self.context.column(self.value.column)
        listing = isinstance(condition, OneOf)
        self._column.show_value(condition.column, self.context)
        test = _ONE_OF if isinstance(condition, OneOf) else condition.comparison
        self._test.show_value(test, revised(self.context, whole=column))
        self._limit.setVisible(not listing)
        self.grid.setVisible(listing)
        self._invert.setVisible(listing)
        self._rest.setVisible(isinstance(condition, OneOf) and bool(condition.values and undecided(condition, column)))
        if isinstance(condition, Threshold):
            ends = [level_text(end) for end in (column.minimum, column.maximum) if end is not None] if column else []
            self._limit.line.setPlaceholderText(" to ".join(ends))
            self._limit.show_value(level_text(condition.limit), self.context)
            return
        counts = listed_values(column, condition.values)
        lists = [getattr(condition, name) or () for name in self._lists]
        self._values = list(counts)
        self.grid.show_rows(
            [
                (with_code(column, value), rows, *(value in each for each in lists), hint(column, value))
                for value, rows in counts.items()
            ]
        )
        self.grid.fit_height()

    def _change_test(self, test: str) -> None:
        limit = self.value.limit if isinstance(self.value, Threshold) else ""
        column = self.value.column
        self.edited.emit(
            OneOf(column, ()) if test == _ONE_OF else replace(Threshold(column, ">=", limit), comparison=test)
        )

    def _change_limit(self, text: str) -> None:
        number = level_number(text)
        self.edited.emit(replace(self.value, limit=text if number is None else number))

    def _tick(self, row: int, column: int, ticked: bool) -> None:
        value, target = self._values[row], self._lists[column - 2] if ticked else "others"
        lists = {name: getattr(self.value, name) or () for name in ("values", "others", "unknown")}
        lists = {name: tuple(each for each in members if each != value) for name, members in lists.items()}
        self.edited.emit(replace(self.value, **(lists | {target: (*lists[target], value)})))

    def _rest_are_no(self) -> None:
        self.edited.emit(covering(self.value, self.context.column(self.value.column), for_outcome=False))

    def _swap(self) -> None:
        if isinstance(self.value, OneOf):
            self.edited.emit(replace(self.value, values=self.value.others or (), others=self.value.values))


def _tests(context: Context) -> dict[str, str]:
    column: ColumnSummary | None = context.whole
    listing = {_ONE_OF: "is one of"} if not column or column.levels or column.kind == "text" else {}
    return listing | (DATE_COMPARISONS if column and column.kind == "date" else COMPARISONS)
