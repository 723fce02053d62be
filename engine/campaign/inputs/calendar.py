"""The regular run of periods that a series lives on, with none skipped."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Flags, Integers
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.base import Time
from engine.recipe.counts import Span
from engine.results.tables import Column, Kind
from engine.text.phrases import counted
from engine.timing.periods import weekdays

MOST_PERIODS = 100_000

Unit = Literal["h", "D", "M", ""]  # numpy's units; "" is for periods that are only numbered

_NAMES = {
    ("h", 1): "hour",
    ("D", 1): "day",
    ("D", 7): "week",
    ("M", 1): "month",
    ("M", 3): "quarter",
    ("M", 12): "year",
}
_PER_YEAR = {"h": 365.25 * 24, "D": 365.25, "M": 12.0, "": np.nan}
_KINDS: dict[Unit, Kind] = {"h": "datetime", "D": "date", "M": "date", "": "time"}
_SETTING = "counts.time"


@dataclass(frozen=True, eq=False)
class Calendar:
    """`length` periods of `step` units each, from `first` units after 1970."""

    unit: Unit
    step: int
    first: int
    length: int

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
        ticks = self.first + self.step * np.arange(self.length + 1)
        return ticks.astype(f"datetime64[{self.unit}]").astype("datetime64[s]") if self.unit else ticks

    @property
    def starts(self) -> NDArray[Any]:
        return self.edges[:-1]

    @cached_property
    def weekdays(self) -> Integers:
        """Monday is 0."""
        return weekdays(self.starts)

    @cached_property
    def hours(self) -> Integers:
        return self.starts.astype("datetime64[h]").astype(np.int64) % 24

    def column(self, name: str = "time", title: str = "") -> Column:
        return Column(name, title or self.period.capitalize(), _KINDS[self.unit], 0)

    def label(self, position: int) -> str:
        """In the form that `covering` reads."""
        start = self.starts[position]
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
        try:
            moment = np.datetime64(text.strip()) if self.unit else int(text)
        except ValueError:
            moment = None
        if moment is None or moment != moment:
            wanted = "a date. Write it as in 2024-01-31" if self.unit else "a period's number. Write it as in 12"
            raise InputError("bad_date", f'"{text}" is not {wanted}.', setting)
        return moment


def place_rows(dataset: Dataset, time: Time) -> tuple[Calendar, Integers, Integers]:
    """The calendar, the kept rows that have a time, and each one's period."""
    times = _read_times(dataset, time)
    rows = np.flatnonzero(dataset.keep & (times == times))
    rows = rows[np.argsort(times[rows], kind="stable")]
    _refuse_doubles(dataset, rows, times[rows])
    if len(rows) < 3:
        raise InputError("too_short", f"Only {counted(len(rows), 'row')} with a time: too few to analyse.", _SETTING)
    unit, ticks = _ticks(times[rows])
    if unit == "h" and np.median(np.diff(ticks)) == 0:
        message = "The rows are less than an hour apart. On the Prepare page, count or sum them by hour or by day."
        raise InputError("too_frequent", message, _SETTING)
    _refuse_doubles(dataset, rows, ticks, name_first=False)
    step = _step(unit, np.diff(ticks))
    phase = ticks % step
    if (astray := phase != np.bincount(phase).argmax()).any():
        raise InputError(
            "uneven_times",
            f"Most rows are one {_NAMES.get((unit, step), 'regular step')} apart, but the time in "
            f"{dataset.describe_rows(rows[astray])} is out of step. Correct it, or sum the rows into equal periods.",
            _SETTING,
        )
    positions = (ticks - ticks[0]) // step
    _refuse_long_calendar(dataset, rows, positions)
    return Calendar(unit, step, int(ticks[0]), int(positions[-1]) + 1), rows, positions


def _read_times(dataset: Dataset, time: Time) -> NDArray[Any]:
    times = dataset.times(time, _SETTING)
    if times.dtype.kind != "M":
        known = times[dataset.keep & ~np.isnan(times)]
        if (known % 1 == 0).all() and known.min(initial=np.inf) < 1000:  # Periods numbered 1, 2, 3.
            return times
    return dataset.dates(time, _SETTING)


def _ticks(times: NDArray[Any]) -> tuple[Unit, Integers]:
    """The times as whole numbers of the largest unit that tells them apart."""
    if times.dtype.kind != "M":
        return "", times.astype(np.int64)
    days = times.astype("datetime64[D]").astype(np.int64)
    months = times.astype("datetime64[M]").astype(np.int64)
    apart = np.diff(days)
    if (apart == 0).mean() > 0.25:
        # Excel's times of day can fall a moment short of the hour.
        return "h", (times + np.timedelta64(30, "s")).astype("datetime64[h]").astype(np.int64)
    if np.median(apart) >= 28 and (apart % 7).any():
        return "M", months
    return "D", days


def _step(unit: Unit, apart: Integers) -> int:
    sizes, times_seen = np.unique(apart, return_counts=True)
    usual = int(sizes[times_seen.argmax()])
    return 1 if unit == "D" and usual < 7 else usual


def _refuse_doubles(dataset: Dataset, rows: Integers, times: NDArray[Any], name_first: bool = True) -> None:
    repeated = times[1:] == times[:-1]
    if repeated.any():
        doubled = np.append(repeated, False) | np.append(False, repeated)
        first = str(times[doubled][0]).replace("T00:00:00", "").split(".")[0]
        where = dataset.describe_rows(np.sort(rows[doubled]))
        which = f", starting with {first}" if name_first else ""
        raise InputError(
            "doubled_dates",
            f"The same date or period appears more than once{which}, in {where}. "
            "Each period needs one row. On the Prepare page, resolve doubled dates (sum, keep the last or drop), "
            "count the rows by period, or filter to one region.",
            _SETTING,
        )


def _refuse_long_calendar(dataset: Dataset, rows: Integers, positions: Integers) -> None:
    widest = int(np.diff(positions).argmax())
    gap = int(positions[widest + 1] - positions[widest])
    if gap > 3 * (positions[-1] - gap):
        raise InputError(
            "stray_date",
            f"There are {gap - 1:,} periods with no data between {dataset.describe_rows(rows[widest : widest + 2])}, "
            "far more than the rest of the series. Correct the date if it is mistyped, or filter to one stretch.",
            _SETTING,
        )
    if positions[-1] >= MOST_PERIODS:
        raise InputError(
            "too_long",
            f"The series spans {positions[-1] + 1:,} periods, and at most {MOST_PERIODS:,} can be analysed. "
            "Sum it into longer periods on the Prepare page, or filter to a shorter stretch.",
            _SETTING,
        )
