"""Gives each row its period on the calendar, and refuses times that do not make one series."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Integers
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.base import Time
from engine.text.phrases import counted
from engine.timing.calendar import Calendar

MOST_PERIODS = 100_000
_SETTING = "counts.time"


def place_rows(dataset: Dataset, time: Time) -> tuple[Calendar, Integers, Integers]:
    """The calendar, the kept rows that have a time, and each one's period."""
    times = read_times(dataset, time)
    rows = np.flatnonzero(dataset.keep & (times == times))
    rows = rows[np.argsort(times[rows], kind="stable")]
    refuse_doubles(dataset, rows, times[rows])
    if len(rows) < 3:
        raise InputError("too_short", f"Only {counted(len(rows), 'row')} with a time: too few to analyse.", _SETTING)
    # Excel's times of day can fall a moment short of the hour.
    times = times[rows] + (np.timedelta64(30, "s") if Calendar.of(times[rows]).unit == "h" else 0)
    calendar = Calendar.of(times)
    positions = calendar.number(times)
    if calendar.unit == "h" and np.median(np.diff(positions)) == 0:
        message = "The rows are less than an hour apart. On the Prepare page, count or sum them by hour or by day."
        raise InputError("too_frequent", message, _SETTING)
    if (astray := calendar.out_of_step(times)).any():
        raise InputError(
            "uneven_times",
            f"Most rows are one {calendar.period} apart, but the time in "
            f"{dataset.describe_rows(rows[astray])} is out of step. Correct it, or sum the rows into equal periods.",
            _SETTING,
        )
    refuse_doubles(dataset, rows, positions, name_first=False)
    _refuse_long_calendar(dataset, rows, positions)
    return calendar.ending_on_its_dates() if dataset.dated_by_end(time) else calendar, rows, positions


def read_times(dataset: Dataset, time: Time) -> NDArray[Any]:
    times = dataset.times(time, _SETTING, strict=False)
    if times.dtype.kind != "M":
        known = times[dataset.keep & ~np.isnan(times)]
        if (known % 1 == 0).all() and known.min(initial=np.inf) < 1000:  # Periods numbered 1, 2, 3.
            return times
    return dataset.dates(time, _SETTING)


def refuse_doubles(dataset: Dataset, rows: Integers, times: NDArray[Any], name_first: bool = True) -> None:
    repeated = times[1:] == times[:-1]
    if repeated.any():
        doubled = np.append(repeated, False) | np.append(False, repeated)
        first = str(times[doubled][0]).replace("T00:00:00", "").split(".")[0]
        where = dataset.describe_rows(np.sort(rows[doubled]))
        which = f", starting with {first}" if name_first else ""
        raise InputError(
            "doubled_dates",
            f"The same date or period appears more than once{which}, in {where}. "
            "Each period needs one row. If a column tells markets or regions apart, choose it under Markets. "
            "Otherwise, on the Prepare page, resolve doubled dates (sum, keep the last or drop) or count the rows by "
            "period.",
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
