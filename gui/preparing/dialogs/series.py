"""Counts a call log, sums a series into longer periods, or resolves its doubled dates."""

import calendar
from collections.abc import Callable, Sequence
from typing import TypeVar, get_args

from msgspec.structs import replace

from engine.data.profiling.proposals import likely_figures, likely_group, likely_time
from engine.data.summary import ColumnSummary
from engine.recipe.base import Time, time_columns
from engine.recipe.step_wording import DOUBLED_ACTIONS
from engine.recipe.steps import CountRows, Period, ResolveDoubled, SeriesStep, SumPeriods, Weekday
from gui.panels.context import Context, fixed, is_category, is_date, is_number
from gui.panels.editors.choice import Choice, Ticks, column_choice
from gui.panels.editors.compound import Converted
from gui.panels.editors.rows import column_list
from gui.panels.editors.simple import Check, Text
from gui.panels.shared import time_editor
from gui.preparing import jobs
from gui.preparing.dialogs.base import Line, require
from gui.preparing.dialogs.step import StepDialog

OnSeries = TypeVar("OnSeries", bound=SeriesStep)

PERIODS = {period: period.title() for period in get_args(Period)}
ACTIONS = {action: wording.capitalize() for action, wording in DOUBLED_ACTIONS.items()}
SUMS_HELP = "Amounts, such as calls, rating points or spending."
AVERAGES_HELP = "Levels, such as a population, a price or the temperature."

_WEEK_STARTS = dict(zip(get_args(Weekday), calendar.day_name, strict=True))
_WEEK_STARTS |= {"Mon": "Monday (broadcast and ISO weeks)", "Sun": "Sunday (epidemiological weeks)"}
_EMPTY_DAYS = {"auto": "Zero, unless many calls were due", "zero": "Always zero", "gap": "Always a gap"}
_PARTIAL = {"missing": "Leave its total missing", "keep": "Keep what there is (the other days were closed)"}


def number_ticks() -> Ticks:
    def options(context: Context) -> dict[str, str]:
        return {column.name: column.name for column in context.columns if is_number(column)}

    return Ticks(options, across=3)


def require_time(time: Time, which: str = "the column of dates") -> None:
    require(len(time_columns(time)) == (1 if isinstance(time, str) else 2) and time != "", f"Choose {which}.")


def without(names: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name not in others)


class _SeriesDialog(StepDialog[OnSeries]):
    wanted_size = (620, 480)

    def check(self) -> None:
        require_time(self.draft.time)

    def time_line(self) -> Line:
        return Line("time", "Date", "The column of dates, or a year with a month or week.", time_editor())

    def group_line(self) -> Line:
        explanation = "Optional. Each group, such as a region, keeps a series of its own."
        return Line("by", "Within each", explanation, column_list(is_category, unused=False))

    def period_lines(self, periods: Sequence[Period], weekly: Callable[[], bool]) -> list[Line]:
        offered = fixed({period: PERIODS[period] for period in periods})
        starts = Choice(fixed(_WEEK_STARTS))
        return [
            Line("period", "One row for each", "The period of the new table.", Choice(offered)),
            Line("week_start", "Weeks start on", "Use the same day as the media figures.", starts, weekly),
        ]


class CountDialog(_SeriesDialog[CountRows]):
    title = "Count a call log"
    introduction = "Turns one row for each call into a count for each period. Put any filter on the calls before this."

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> CountRows:
        return CountRows(likely_time(columns), period="day")

    def lines(self) -> Sequence[Line]:
        empty = (
            "A log has no rows both when nobody called and when it was off. By default, an empty day on which about "
            "15 or more calls were due is a gap, and any other is a zero."
        )
        repeats = "As when rows were pasted twice, or each leg of a transferred call has a row with the same ID."
        clock = column_choice(is_date, "In the date column")
        return [
            self.time_line(),
            *self.period_lines(("hour", "day", "week", "month"), lambda: self.draft.period == "week"),
            Line("clock", "Time of day", "A column such as 14:30.", clock, lambda: self.draft.period == "hour"),
            self.group_line(),
            Line("empty", "A day with no rows is", empty, Choice(fixed(_EMPTY_DAYS))),
            Line("skip_repeats", "Rows that repeat a call", repeats, Check("Leave them out")),
            Line("into", "Name the count", "The name of the new column of counts.", Text("calls")),
        ]

    def settled(self, before: CountRows, path: str) -> CountRows:
        return self.draft if self.draft.period == "hour" else replace(self.draft, clock=None)

    def check(self) -> None:
        super().check()
        require(self.draft.into, "Name the count.")


class SumDialog(_SeriesDialog[SumPeriods]):
    title = "Total by week or month"
    introduction = "Adds days or hours into longer periods. Columns that you do not tick are left out of the new table."

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> SumPeriods:
        sums, averages = likely_figures(columns)
        return SumPeriods(likely_time(columns), sums=sums, averages=averages)

    def lines(self) -> Sequence[Line]:
        partial = "A period with days missing would look like a fall in calls, so by default it is left out."
        return [
            self.time_line(),
            *self.period_lines(("day", "week", "month", "quarter", "year"), lambda: self.draft.period == "week"),
            Line("sums", "Add up", SUMS_HELP, number_ticks()),
            Line("averages", "Average", AVERAGES_HELP, number_ticks()),
            self.group_line(),
            Line("partial", "If days are missing", partial, Choice(fixed(_PARTIAL))),
        ]

    def settled(self, before: SumPeriods, path: str) -> SumPeriods:
        if path == "sums":
            return replace(self.draft, averages=without(self.draft.averages, self.draft.sums))
        return replace(self.draft, sums=without(self.draft.sums, self.draft.averages))

    def check(self) -> None:
        super().check()
        require(self.draft.sums or self.draft.averages, "Tick the columns to add up.")


class DoubledDialog(_SeriesDialog[ResolveDoubled]):
    title = "Resolve doubled dates"
    introduction = "Keep the last row if it corrects the first. Add them up if each holds part of the day."
    wanted_size = (620, 400)

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> ResolveDoubled:
        """Rows that a column tells apart are markets, which are best kept."""
        time = likely_time(columns)
        group = likely_group(columns, time)
        return ResolveDoubled(time, (group,) if group else (), "last", likely_figures(columns, [group or ""])[0])

    def markets(self) -> str | None:
        return group if (group := self._group()) and self.draft.by == (group,) else None

    def settled(self, before: ResolveDoubled, path: str) -> ResolveDoubled:
        """Markets that are not kept apart are parts of a whole, and the last of them is no correction."""
        if (group := self._group()) and (group in before.by) != (group in self.draft.by):
            return replace(self.draft, action="last" if group in self.draft.by else "sum")
        return self.draft

    def _group(self) -> str | None:
        return likely_group(self.columns, self.draft.time)

    def lines(self) -> Sequence[Line]:
        def kinds(_: object) -> dict[bool, str]:
            return {True: f"Markets, by {self._group()}: fit them in one model (recommended)", False: "One series"}

        apart = Converted(Choice(kinds), lambda by: self._group() in by, lambda kept: (self._group(),) * kept)
        explanation = "Markets check each other, so they give a surer answer than their sum does."
        return [
            Line("by", "The rows of a date are", explanation, apart, self._group),
            self.time_line(),
            Line("action", "Where a date is doubled", "Dropping its rows leaves a gap.", Choice(fixed(ACTIONS))),
            Line("sums", "Add up", SUMS_HELP, number_ticks(), lambda: self.draft.action == "sum"),
            self.group_line(),
        ]

    def check(self) -> None:
        super().check()
        require(self.draft.sums or self.draft.action != "sum", "Tick the columns to add up.")
