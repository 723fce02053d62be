"""The one calendar: a run of equal periods, and which run a column of times lies on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Dates, Flags, Integers
from engine.common.problems import InputError
from engine.recipe.counts import Span
from engine.recipe.steps import Period, Weekday
from engine.results.tables import Column, Kind
from engine.text.phrases import listed
from engine.timing.date_parts import spell_dates
from engine.timing.years import DAY

Unit = Literal["h", "D", "M", ""]  # numpy's units; "" is for periods that are only numbered

PERIODS: tuple[Period, ...] = get_args(Period)  # Shortest first.
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)

_LENGTHS: tuple[tuple[Unit, int], ...] = (("h", 1), ("D", 1), ("D", 7), ("M", 1), ("M", 3), ("M", 12))
_NAMES = dict(zip(_LENGTHS, PERIODS, strict=True))
_PER_YEAR = {"h": 365.25 * 24, "D": 365.25, "M": 12.0, "": np.nan}
_KINDS: dict[Unit, Kind] = {"h": "datetime", "D": "date", "M": "date", "": "time"}
_MOST_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Calendar:
    """Periods of `step` units each. Period 0 starts `first` units after 1970, and `length` of them are in use."""

    unit: Unit
    step: int = 1
    first: int = 0
    length: int = 0
    dated_by_end: bool = False  # The user knows each period by its last day.

    @classmethod
    def every(cls, period: Period, week_start: Weekday = "Mon") -> "Calendar":
        first = WEEKDAYS.index(week_start) - 3 if period == "week" else 0  # 1970 began on a Thursday.
        return cls(*_LENGTHS[PERIODS.index(period)], first)

    @classmethod
    def of(cls, times: NDArray[Any]) -> "Calendar":
        """The periods that distinct, ascending times step by, gaps aside. Some may still be `out_of_step`."""
        unit = _unit_of(times)
        ticks = cls(unit).number(times)
        gaps = np.diff(np.unique(ticks)).astype(np.int64)
        usual = int(np.bincount(gaps).argmax()) if len(gaps) else 1
        step = 1 if unit == "D" and np.median(gaps) < 7 else usual
        # Many times off the usual step are no slips, but shorter periods with many left out.
        if np.bincount(ticks % step).max() < 0.75 * len(ticks) and (unit != "D" or not (gaps % 7).any()):
            step = int(np.gcd.reduce(gaps))
        first = int(ticks[0] - (ticks[0] - np.bincount(ticks % step).argmax()) % step)
        return cls(unit, step, first, int(ticks[-1] - first) // step + 1)

    def ending_on_its_dates(self) -> "Calendar":
        """For dates that are each period's last day. Any day of a month stands for that month already."""
        return (
            replace(self, first=self.first - self.step + 1, dated_by_end=True)
            if self.unit == "D" and self.step > 1
            else self
        )

    def number(self, times: NDArray[Any]) -> Integers:
        """The period that holds each time."""
        return (self._ticks(times) - self.first) // self.step

    def out_of_step(self, times: NDArray[Any]) -> Flags:
        return (self._ticks(times) - self.first) % self.step != 0

    def _ticks(self, times: NDArray[Any]) -> Integers:
        return (times.astype(f"datetime64[{self.unit}]") if self.unit else times).astype(np.int64)

    def start(self, numbers: Integers) -> NDArray[Any]:
        """A period ends where the next one starts."""
        ticks = self.first + self.step * numbers
        return ticks.astype(f"datetime64[{self.unit}]").astype("datetime64[s]") if self.unit else ticks

    def span(self, times: Dates, groups: int = 1) -> Integers:
        """Every period from the first of the times to the last."""
        ends = np.array([times.min(), times.max()])
        first, last = self.number(ends)
        if (last - first + 1) * groups > _MOST_CELLS:
            raise InputError(
                "too_many_periods",
                f"The dates run between {listed_dates(ends)}, which would make over {_MOST_CELLS:,} rows by "
                f"{self.period}. Look for a mistyped year, or choose a longer period or fewer groups.",
            )
        return np.arange(first, last + 1)

    @property
    def period(self) -> str:
        return _NAMES.get((self.unit, self.step), "period")

    @property
    def per_year(self) -> float:
        return _PER_YEAR[self.unit] / self.step

    @property
    def has_weekdays(self) -> bool:
        return self.unit == "h" or self.period == "day"

    @property
    def per_week(self) -> int:
        """Periods in the weekly cycle; 1 if there is none."""
        return round(self.per_year * 7 / 365.25) if self.has_weekdays else 1

    @cached_property
    def edges(self) -> NDArray[Any]:
        """Each period's start, and then the last one's end."""
        return self.start(np.arange(self.length + 1))

    @property
    def starts(self) -> NDArray[Any]:
        return self.edges[:-1]

    @property
    def labels(self) -> NDArray[Any]:
        """The time by which the user knows each period, for tables and charts."""
        return self.edges[1:] - DAY if self.dated_by_end else self.starts

    @cached_property
    def weekdays(self) -> Integers:
        """Monday is 0."""
        return weekdays(self.starts)

    @cached_property
    def hours(self) -> Integers:
        return self.starts.astype("datetime64[h]").astype(np.int64) % 24

    def column(self, name: str = "time", title: str = "") -> Column:
        return Column(name, title or self.period.capitalize() + " ending" * self.dated_by_end, _KINDS[self.unit], 0)

    def label(self, position: int) -> str:
        """In the form that `covering` reads."""
        start = self.labels[position]
        return str(np.datetime_as_string(start, "m" if self.unit == "h" else "D") if self.unit else start)

    def describe(self, first: int, last: int) -> str:
        return " to ".join(self.label(each).replace("T", " ") for each in dict.fromkeys((first, last)))

    def covering(self, spans: Iterable[str | Span], setting: str, lasting: bool = False) -> Flags:
        """The periods that any span touches. A date means its whole day, and "2020-03" its whole month."""
        covered = np.zeros(self.length, bool)
        for each in spans:
            span = Span(each) if isinstance(each, str) else each
            start, end = self._moment(span.start, setting), self._moment(span.end or span.start, setting)
            end += np.array(1, end.dtype.str.replace("M", "m", 1)) if self.unit else 1  # one of its own unit
            if end <= start:
                raise InputError("bad_span", f"{span.start} to {span.end} ends before it starts. Correct it.", setting)
            covered |= (self.edges[1:] > start) & (lasting | (self.starts < end))
        return covered

    def _moment(self, text: str, setting: str) -> Any:
        number = int(text) if text.strip().removeprefix("-").isdecimal() else None
        if (moment := read_moment(text) if self.unit else number) is None:
            wanted = "a date. Write it as in 2024-01-31" if self.unit else "a period's number. Write it as in 12"
            raise InputError("bad_date", f'"{text}" is not {wanted}.', setting)
        return moment


DAYS = Calendar.every("day")


def _unit_of(times: NDArray[Any]) -> Unit:
    """The largest that tells the times apart."""
    if times.dtype.kind != "M":
        return ""
    days = times.astype("datetime64[D]")
    apart = np.diff(days).astype(np.int64)
    if np.count_nonzero(apart == 0) > 0.25 * len(apart):
        return "h"
    same_day_of_month = len(np.unique(days - days.astype("datetime64[M]"))) == 1
    return "M" if same_day_of_month or (np.median(apart) >= 28 and (apart % 7).any()) else "D"


def read_moment(text: str) -> np.datetime64 | None:
    """A recipe's date, at the precision that it is written to: "2020-03" is a month."""
    try:
        moment = np.datetime64(text.strip())
    except ValueError:
        return None
    return None if np.isnat(moment) else moment


def weekdays(times: Dates) -> Integers:
    """Monday is 0."""
    return (DAYS.number(times) + 3) % 7


def period_of(times: Dates) -> Period | None:
    """None if the dates are too few or too uneven to tell, or step by a period that has no name."""
    ordered = np.sort(times[~np.isnat(times)].view(np.int64))  # As integers, which sort many times faster.
    times = np.append(ordered[:1], ordered[1:][np.diff(ordered) > 0]).view(times.dtype)
    if len(times) < 2:
        return None
    if (calendar := Calendar.of(times)).unit == "h":
        return "hour"
    even = not calendar.out_of_step(times).any() and np.diff(calendar.number(times)).all()
    return _NAMES.get((calendar.unit, calendar.step)) if even else None


def listed_dates(dates: Dates) -> str:
    return listed(text[:16] for text in spell_dates(dates))  # To the minute.


def require_period(times: Dates, subject: str, advice: str) -> Period:
    if period := period_of(times):
        return period
    raise InputError(
        "uneven_dates",
        f"The dates of {subject} ({listed_dates(np.unique(times))}) are too few or too uneven to tell whether they "
        f"stand for days, weeks or months. {advice}",
    )
