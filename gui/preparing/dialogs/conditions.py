"""Defines an outcome, or a filter, from one or more conditions."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from engine.data.summary import MOST_LEVELS, ColumnSummary
from engine.recipe.steps import ConditionStep, DefineOutcome, Filter, OneOf, Threshold
from engine.text.phrases import quoted
from gui.panels.context import fixed
from gui.panels.editors.choice import Choice
from gui.panels.editors.rows import Rows
from gui.panels.editors.simple import Text
from gui.preparing import jobs
from gui.preparing.dialogs.base import Line, require
from gui.preparing.dialogs.condition_editor import ConditionEditor, covering, first_condition, undecided
from gui.preparing.dialogs.step import StepDialog

Conditional = TypeVar("Conditional", bound=ConditionStep)


class _ConditionDialog(StepDialog[Conditional]):
    for_outcome: bool
    wanted_size = (680, 560)

    def lines(self) -> Sequence[Line]:
        conditions = Rows(lambda: ConditionEditor(self.for_outcome), "Add a condition", lambda *_: OneOf("", ()))
        conditions.stack.addStretch()
        match = Choice(fixed({"all": "all of the conditions hold", "any": "any of the conditions holds"}))
        explanation = "With “all”, one condition that fails settles it, even if another is unknown."
        title = "Yes when" if self.for_outcome else "Keep a row when"
        return [
            Line("match", title, explanation, match, lambda: len(self.draft.conditions) > 1),
            Line("conditions", "Condition", "Tick how each value counts. Space ticks a box.", conditions, wide=True),
        ]

    def listed_columns(self) -> Sequence[str]:
        return self.draft.inputs()

    def with_values(self) -> Conditional:
        conditions = (covering(each, self.column(each.column), self.for_outcome) for each in self.draft.conditions)
        return replace(self.draft, conditions=tuple(conditions))

    def check(self) -> None:
        require(self.draft.conditions, "Add a condition.")
        for condition in self.draft.conditions:
            name, column = condition.column, self.column(condition.column)
            require(name, "Choose a column.")
            if isinstance(condition, Threshold):
                require(condition.limit != "", f'Type the limit for "{name}".')
                continue
            too_many = (
                f'"{name}" has over {MOST_LEVELS} values to list. Choose another column, or compare with a limit.'
            )
            require(condition.values or not column or column.levels, too_many)
            require(condition.values, f'Tick at least one value of "{name}".')
            open_values = undecided(condition, column)
            require(not open_values, f'Say how {quoted(open_values)} of "{name}" should count: Yes, No or Unknown.')


class OutcomeDialog(_ConditionDialog[DefineOutcome]):
    title = "Define an outcome"
    introduction = "Makes a new column of Yes and No. Rows whose answer is unknown or missing are left missing."
    for_outcome = True

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> DefineOutcome:
        return DefineOutcome((first_condition(chosen),))

    def lines(self) -> Sequence[Line]:
        name = Line("into", "New column", "The outcome's name in tables and plots.", Text("Such as: smoker"))
        return [name, *super().lines()]

    def check(self) -> None:
        super().check()
        require(self.draft.into, "Name the new column.")
        self.require_free(self.draft.into)


class FilterDialog(_ConditionDialog[Filter]):
    title = "Keep some rows"
    introduction = (
        "Only the rows that you keep are analysed. In a survey the others still count towards the margins of error, "
        "as they should."
    )
    for_outcome = False

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> Filter:
        return Filter((first_condition(chosen),))
