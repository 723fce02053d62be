"""What a control may consult besides its own value, and the lists of choices that follow from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine.data.summary import ColumnSummary
from engine.recipe.analysis import Analysis
from engine.recipe.counts import Counts
from engine.recipe.survey import Survey
from engine.results.report import Report
from engine.results.tables import Table
from engine.text.names import name_key


@dataclass(frozen=True)
class Context:
    """`report` is the latest, even if stale. `whole` is the record of which the control's value is a part."""

    analysis: Analysis
    columns: Sequence[ColumnSummary] = ()
    report: Report | None = None
    whole: Any = None

    @property
    def survey(self) -> Survey:
        return self.analysis.survey or Survey()

    @property
    def counts(self) -> Counts:
        return self.analysis.counts or Counts()

    def column(self, name: str | None) -> ColumnSummary | None:
        """Names match as the engine matches them, whatever their case and spacing."""
        if not name:
            return None
        exact = next((column for column in self.columns if column.name == name), None)
        key = name_key(name)
        return exact or next((column for column in self.columns if name_key(column.name) == key), None)

    def column_label(self, name: str) -> str:
        return name if self.column(name) or not self.columns else f"{name} (not in the data)"

    def levels(self, name: str | None) -> Mapping[str, int]:
        column = self.column(name)
        return column.levels if column else {}

    def table(self, name: str) -> Table | None:
        return next((table for table in self.report.tables if table.name == name), None) if self.report else None


Options = Callable[[Context], Mapping[Any, str]]  # Each value on offer, with its label.
Suits = Callable[[ColumnSummary], bool]


def fixed(labels: Mapping[Any, str]) -> Options:
    return lambda context: labels


def columns(suits: Suits, none: str = "", unused: bool = False) -> Options:
    """Every column, with those that suit first. `none` labels the choice of no column."""

    def options(context: Context) -> Mapping[Any, str]:
        taken = context.analysis.columns() if unused else ()
        ordered = sorted(context.columns, key=lambda column: not suits(column))
        return ({None: none} if none else {}) | {each.name: each.name for each in ordered if each.name not in taken}

    return options


def is_number(column: ColumnSummary) -> bool:
    return column.kind == "number"


def is_quantity(column: ColumnSummary) -> bool:
    return column.kind == "number" and not column.categorical


def is_category(column: ColumnSummary) -> bool:
    return column.categorical


def is_date(column: ColumnSummary) -> bool:
    return column.kind == "date"
