"""What the steps on a series share: its dated rows, their groups, and a table of every group and period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.common.arrays import Dates, Flags, Floats, Integers
from engine.common.problems import InputError
from engine.data.checks.series import far_date_doubts, undated_doubts
from engine.data.dataset import Dataset
from engine.data.provenance import in_periods
from engine.data.variable import Variable
from engine.recipe.base import Time, time_columns
from engine.recipe.reading import ColumnReading
from engine.recipe.steps import PeriodStep
from engine.text.names import name_key
from engine.text.phrases import quoted
from engine.timing.calendar import listed_dates

MOST_GROUPS = 5000
_FIRST_DAYS = ColumnReading(ends=False)  # Even under the heading "Week ending".


@dataclass(frozen=True, eq=False)
class DatedRows:
    """`rows` are the places, in `dataset`, of the kept rows that have a date. `times` and `groups` follow them."""

    dataset: Dataset
    rows: Integers
    times: Dates
    groups: Integers
    first_rows: Integers  # One row of `dataset` from each group.

    @classmethod
    def of(cls, dataset: Dataset, time: Time, by: Sequence[str]) -> "DatedRows":
        times = dataset.dates(time, "")
        if (dataset.keep & np.isnat(times)).any():
            dataset = dataset.noting(*undated_doubts(dataset, time)).restricted(~np.isnat(times), "No date")
        rows = np.flatnonzero(dataset.keep)
        if not len(rows):
            raise InputError("no_dates", f"No row has a date in {quoted(time_columns(time))}. Choose another column.")
        groups = np.zeros(len(rows), np.intp)
        for name in by:  # A missing value is a group too, so that its rows are not lost.
            levels = dataset.categories(name, "", MOST_GROUPS)
            groups = Variable(groups * (len(levels.categories) + 1) + levels.codes[rows]).distinct[0].astype(np.intp)
        first_rows = np.empty(groups.max() + 1, np.intp)
        first_rows[groups] = rows
        if not dataset.sampled:
            dataset = dataset.noting(*far_date_doubts(dataset, rows, times[rows]))
        return cls(dataset, rows, times[rows], groups, first_rows)

    def slots(self, times: Dates | None = None) -> Integers:
        """One number for each group and time."""
        codes, distinct = Variable(self.times if times is None else times).distinct
        return Variable(self.groups * len(distinct) + codes).distinct[0].astype(np.intp)

    def describe_doubled(self, times: Dates | None = None) -> str:
        """The times that a group has more than once, and their rows. Empty if there are none."""
        slots = self.slots(times)
        doubled = np.bincount(slots)[slots] > 1
        if not doubled.any():
            return ""
        return f"{listed_dates(np.unique(self.times[doubled]))}, in {self.dataset.describe_rows(self.rows[doubled])}"

    def figures(self, name: str) -> tuple[Floats, Flags]:
        """A column's numbers, and which of them are suppressed."""
        suppressed = self.dataset.variable(name).suppressed
        hidden = np.zeros(len(self.rows), bool) if suppressed is None else suppressed[self.rows]
        return self.dataset.numbers(name, "")[self.rows], hidden

    def refuse_repeated(self, names: Sequence[str]) -> None:
        if repeated := [name for name in names if self.dataset.variable(name).repeated]:
            raise InputError(
                "summed_twice",
                f"{quoted(repeated)} was joined to several rows of one date, so adding it up would count it more than "
                "once. Move this step above the join on the Prepare page.",
            )

    def by_period(self, step: PeriodStep, starts: Dates, figures: Mapping[str, Variable], reason: str) -> Dataset:
        """The new table: each group's periods in turn. The figures are in that order too."""
        times = np.tile(starts, len(self.first_rows))
        group_rows = np.repeat(self.first_rows, len(starts))
        names = [step.time_name(), *step.by, *figures]
        if len(set(map(name_key, names))) < len(names):
            raise InputError("name_taken", f"A column can be used only once among {quoted(names, 12)}.")
        groups = {name: self.dataset.variable(name).take(group_rows) for name in step.by}
        return replace(
            self.dataset,
            variables={step.time_name(): Variable(times), **groups, **figures},
            keep=np.ones(len(times), bool),
            origins=in_periods(step.period, times),
            accounting=(*self.dataset.accounting, (reason, len(self.rows) - len(times))),
            header=(),
            time_clues={**self.dataset.time_clues, name_key(step.time_name()): _FIRST_DAYS},
        )
