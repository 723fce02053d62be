"""The steps that prepare a table. docs/preparing-data.md explains each key."""

from itertools import pairwise
from typing import Literal

from engine.recipe.base import Level, Record, Time, time_columns

Period = Literal["hour", "day", "week", "month", "quarter", "year"]
Weekday = Literal["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
Operation = Literal["sum", "difference", "ratio", "product"]

BLANK = "(blank)"  # Among the codes that are labelled, it stands for an empty cell.
PARTIAL_COLUMN = "partial_period"


class StepRecord(Record, frozen=True, tag_field="step"):
    def inputs(self) -> tuple[str, ...]:
        """The columns that the step reads."""
        raise NotImplementedError

    def amounts(self) -> tuple[str, ...]:
        """The inputs that it takes as amounts, in which a code such as 99 would pass for a large value."""
        return ()

    def named_values(self) -> tuple[Level, ...]:
        """The cells' values that it lists."""
        return ()

    def output(self) -> str | None:
        """The column that it makes or changes, if it does nothing else."""
        return None


class ColumnStep(StepRecord, frozen=True):
    """Changes `column`, or leaves it and makes the column `into`."""

    column: str
    into: str | None = None

    def inputs(self) -> tuple[str, ...]:
        return (self.column,)

    def output(self) -> str:
        return self.into or self.column


class Recode(ColumnStep, frozen=True, tag="recode"):
    """Codes with the same label merge, and None is missing. Any other code stops the run, unless `keep_others`."""

    labels: dict[str, str | None] = {}
    keep_others: bool = False

    def named_values(self) -> tuple[Level, ...]:
        return (*self.labels, *filter(None, self.labels.values()))

    def only_clears_codes(self) -> bool:
        """Whether it turns a few codes among amounts into zero or missing, as for 88 days of illness."""
        changed = {label for code, label in self.labels.items() if label != code}
        return self.keep_others and not self.into and changed <= {"0", None}


class MarkMissing(ColumnStep, frozen=True, tag="missing"):
    codes: tuple[Level, ...] = ()

    def named_values(self) -> tuple[Level, ...]:
        return self.codes


class Bands(ColumnStep, frozen=True, tag="bands"):
    """Each cut is the lowest value of a band, so there is one more label than there are cuts."""

    cuts: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()

    def amounts(self) -> tuple[str, ...]:
        return (self.column,)

    def default_labels(self, whole: bool) -> tuple[str, ...]:
        """As in "25-44" for whole numbers, and otherwise "25 to <45"."""
        between = [f"{low:.15g} to <{high:.15g}" for low, high in pairwise(self.cuts)]
        if whole and all(cut % 1 == 0 for cut in self.cuts):
            ends = [(low, high - 1) for low, high in pairwise(self.cuts)]
            between = [f"{low:.0f}" if low == high else f"{low:.0f}-{high:.0f}" for low, high in ends]
        return (f"<{self.cuts[0]:.15g}", *between, f"{self.cuts[-1]:.15g}+")


class Order(ColumnStep, frozen=True, tag="order"):
    levels: tuple[Level, ...] = ()

    def named_values(self) -> tuple[Level, ...]:
        return self.levels


class DerivingStep(StepRecord, frozen=True):
    """Makes the column `into` from two or more `columns`."""

    into: str
    columns: tuple[str, ...]

    def inputs(self) -> tuple[str, ...]:
        return self.columns

    def output(self) -> str:
        return self.into


class Compute(DerivingStep, frozen=True, tag="compute"):
    """A difference or a ratio takes each later column from the first. The result is multiplied by `times`."""

    operation: Operation = "sum"
    times: float = 1.0

    def amounts(self) -> tuple[str, ...]:
        return self.columns


class Cross(DerivingStep, frozen=True, tag="cross"):
    """A group for each combination of the columns' values."""


class OneOf(Record, frozen=True, tag="one_of", tag_field="test"):
    """True for `values`, and unknown for `unknown`. With `others`, a value in none of the three is reported as new."""

    column: str
    values: tuple[Level, ...]
    others: tuple[Level, ...] | None = None
    unknown: tuple[Level, ...] = ()


class Threshold(Record, frozen=True, tag="threshold", tag_field="test"):
    """`limit` is a number, or an ISO date."""

    column: str
    comparison: Literal[">=", ">", "<=", "<"]
    limit: float | str


Condition = OneOf | Threshold


class ConditionStep(StepRecord, frozen=True):
    conditions: tuple[Condition, ...]
    match: Literal["all", "any"] = "all"

    def inputs(self) -> tuple[str, ...]:
        return tuple(condition.column for condition in self.conditions)

    def amounts(self) -> tuple[str, ...]:
        return tuple(condition.column for condition in self.conditions if isinstance(condition, Threshold))

    def named_values(self) -> tuple[Level, ...]:
        listings = (each for each in self.conditions if isinstance(each, OneOf))
        return tuple(value for each in listings for value in (*each.values, *(each.others or ()), *each.unknown))


class DefineOutcome(ConditionStep, frozen=True, tag="outcome"):
    """Makes a column of "Yes" and "No", missing where the answers given do not settle it."""

    into: str = "outcome"

    def output(self) -> str:
        return self.into


class Filter(ConditionStep, frozen=True, tag="filter"):
    """Rows that fail stay in a survey's design, and out of the analysis."""


class SeriesStep(StepRecord, frozen=True):
    """Leaves one row for each time, within each group of the columns `by`."""

    time: Time
    by: tuple[str, ...] = ()

    def inputs(self) -> tuple[str, ...]:
        return (*time_columns(self.time), *self.by)


class ResolveDoubled(SeriesStep, frozen=True, tag="doubled"):
    """With "sum", the columns `sums` are added, and any other keeps its value only where the rows agree."""

    action: Literal["sum", "last", "drop"] = "last"
    sums: tuple[str, ...] = ()

    def amounts(self) -> tuple[str, ...]:
        return self.sums if self.action == "sum" else ()


class PeriodStep(SeriesStep, frozen=True):
    """Makes a new table, whose time column has the name of `time`, or "date" if that was in parts."""

    period: Period = "week"
    week_start: Weekday = "Mon"

    def time_name(self) -> str:
        return self.time if isinstance(self.time, str) else "date"


class CountRows(PeriodStep, frozen=True, tag="count"):
    """`clock` is a column of times of day. `empty` says what a day with no rows at all means.

    With `skip_repeats`, rows that repeat a call are left out, and otherwise asked about.
    """

    into: str = "calls"
    clock: str | None = None
    empty: Literal["auto", "zero", "gap"] = "auto"
    skip_repeats: bool = False

    def inputs(self) -> tuple[str, ...]:
        return (*super().inputs(), *filter(None, [self.clock]))


class SumPeriods(PeriodStep, frozen=True, tag="sum"):
    sums: tuple[str, ...] = ()
    averages: tuple[str, ...] = ()
    partial: Literal["missing", "keep"] = "missing"

    def inputs(self) -> tuple[str, ...]:
        return (*super().inputs(), *self.sums, *self.averages)

    def amounts(self) -> tuple[str, ...]:
        return (*self.sums, *self.averages)
