"""Computes a column from others, or crosses groups."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from engine.data.summary import ColumnSummary
from engine.recipe.step_wording import OPERATORS
from engine.recipe.steps import Compute, Cross, DerivingStep
from gui.panels.context import fixed, is_category, is_quantity
from gui.panels.editors.choice import Choice
from gui.panels.editors.rows import column_list
from gui.panels.editors.simple import Text
from gui.preparing import jobs
from gui.preparing.dialogs.base import Line, require
from gui.preparing.dialogs.step import StepDialog

Deriving = TypeVar("Deriving", bound=DerivingStep)

_OPERATIONS = {
    "sum": "The sum of the columns",
    "difference": "The difference: the first less the others",
    "ratio": "The ratio: the first divided by the others",
    "product": "The product of the columns",
}
_SCALES = {1.0: "As it is", 100.0: "Per 100 (percent)", 1000.0: "Per 1,000", 100_000.0: "Per 100,000"}


class _DerivingDialog(StepDialog[Deriving]):
    wanted_size = (620, 440)

    def name_for(self, draft: Deriving) -> str:
        raise NotImplementedError

    def name_line(self) -> Line:
        return Line("into", "New column", "Its name in tables and plots.", Text("Name the new column"))

    def settled(self, before: Deriving, path: str) -> Deriving:
        """The name follows the columns until the user types one."""
        follows = path != "into" and before.into in ("", self.name_for(before))
        return replace(self.draft, into=self.name_for(self.draft)) if follows else self.draft

    def check(self) -> None:
        require(len(self.draft.columns) > 1, "Choose two or more columns.")
        require(self.draft.into, "Name the new column.")
        self.require_free(self.draft.into)


class ComputeDialog(_DerivingDialog[Compute]):
    title = "Compute a column"
    introduction = "Adds, subtracts, divides or multiplies columns, row by row. It is missing where any of them is."

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> Compute:
        return Compute("", (chosen.name,) if chosen and chosen.kind == "number" else ())

    def name_for(self, draft: Compute) -> str:
        return f" {OPERATORS[draft.operation]} ".join(draft.columns)

    def lines(self) -> Sequence[Line]:
        def is_scaled() -> bool:
            return self.draft.operation == "ratio" or self.draft.times != 1

        return [
            Line("operation", "Compute", "What to do with the columns.", Choice(fixed(_OPERATIONS))),
            Line("columns", "Columns", "In the order of the formula.", column_list(is_quantity, unused=False)),
            Line("times", "Give it", "Multiplies the result, as for a rate.", Choice(fixed(_SCALES)), is_scaled),
            self.name_line(),
        ]


class CrossDialog(_DerivingDialog[Cross]):
    title = "Cross two groups"
    introduction = "Makes a group for each combination, such as women aged 18-24, so that each has its own trend."

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> Cross:
        return Cross("", (chosen.name,) if chosen and chosen.categorical else ())

    def name_for(self, draft: Cross) -> str:
        return " by ".join(draft.columns)

    def lines(self) -> Sequence[Line]:
        groups = column_list(is_category, unused=False)
        return [Line("columns", "Groups", "The columns to cross.", groups), self.name_line()]
