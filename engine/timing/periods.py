"""Hours, days, weeks and months as whole numbers, and which of them a column of dates steps by."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from engine.common.arrays import Dates, Integers
from engine.common.problems import InputError
from engine.recipe.steps import Period, Weekday
from engine.text.phrases import listed
from engine.timing.years import DAY

PERIODS: tuple[Period, ...] = get_args(Period)  # Shortest first.
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)

_UNITS = {
    "hour": ("h", 1),
    "day": ("D", 1),
    "week": ("D", 7),
    "month": ("M", 1),
    "quarter": ("M", 3),
    "year": ("M", 12),
}
_MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class Calendar:
    """Numbers periods from 1970."""

    period: Period
    week_start: Weekday = "Mon"

    def number(self, times: Dates) -> Integers:
        unit, length = _UNITS[self.period]
        return (times.astype(f"datetime64[{unit}]").astype(np.int64) - self._shift) // length

    def start(self, numbers: Integers) -> Dates:
        unit, length = _UNITS[self.period]
        return (numbers * length + self._shift).astype(f"datetime64[{unit}]").astype("datetime64[s]")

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
    def _shift(self) -> int:
        return WEEKDAYS.index(self.week_start) - 3 if self.period == "week" else 0  # 1970 began on a Thursday.


DAYS = Calendar("day")


def weekdays(times: Dates) -> Integers:
    """Monday is 0."""
    return (DAYS.number(times) + 3) % 7


def period_of(times: Dates) -> Period | None:
    """What the dates step by, gaps aside. None if they are too few or too uneven to tell."""
    ordered = np.sort(times[~np.isnat(times)].view(np.int64))  # As integers, which sort many times faster.
    times = np.append(ordered[:1], ordered[1:][np.diff(ordered) > 0]).view(times.dtype)
    days = times.astype("datetime64[D]")
    if len(times) < 2:
        return None
    if np.any(days[1:] == days[:-1]):
        return "hour"
    months = days.astype("datetime64[M]")
    if len(np.unique(days - months)) == 1 or np.all((days + DAY).astype("datetime64[M]") > months):
        step = np.gcd.reduce(np.diff(months).astype(np.int64))
        return "year" if step % 12 == 0 else "quarter" if step % 3 == 0 else "month"
    gaps = np.diff(days).astype(np.int64)
    if np.all(gaps % 7 == 0):
        return "week"
    return "day" if np.median(gaps) < 5 else None


def listed_dates(dates: Dates) -> str:
    whole_days = bool(np.all(dates == dates.astype("datetime64[D]")))
    return listed(np.strings.replace(np.datetime_as_string(dates, "D" if whole_days else "m"), "T", " "))


def require_period(times: Dates, subject: str, advice: str) -> Period:
    if period := period_of(times):
        return period
    raise InputError(
        "uneven_dates",
        f"The dates of {subject} ({listed_dates(np.unique(times))}) are too few or too uneven to tell whether they "
        f"stand for days, weeks or months. {advice}",
    )
