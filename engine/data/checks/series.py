"""Missing and mistyped dates, half-years taken for months, and running totals."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from engine.common.arrays import Dates, Floats, Integers
from engine.common.problems import Note, doubt
from engine.data.dataset import Dataset
from engine.data.variable import Variable
from engine.recipe.base import Time, time_columns
from engine.text.names import name_key
from engine.text.phrases import listed
from engine.text.vocabulary import part_of_year_named
from engine.timing.calendar import DAYS, listed_dates
from engine.timing.date_parts import MONTHS

_FAR_DAYS, _FAR_STEPS = 60, 20
_FEW_DAYS, _FEW_ROWS, _MANY_UNDATED = 3, 0.01, 0.1
_FEWEST_RISES, _FEWEST_RISES_WITH_RESETS = 10, 8
_SHORTEST_CLIMB, _LIKE_A_RISE = 3, 2
_TO_DATE = re.compile(
    r"(?<![a-z])(?:f?[yqmw]td|cum(?:ul(?:ative)?)?|to[-_ ]date|running[_ ]total)(?![a-z])", re.IGNORECASE
)
_RISES_PER_FALL = 9  # A total for the year to date, by month, rises 11 times for each fall.
# By the months in which a year's periods start: what they were taken for, and what they may be.
_BUNCHED = {
    (0, 1): ("month", "halves"),
    (0, 1, 2): ("month", "thirds"),
    (0, 1, 2, 3): ("month", "quarters"),
    (0, 3): ("quarter", "halves"),
    (0, 3, 6): ("quarter", "thirds"),
}


def undated_doubts(dataset: Dataset, time: Time, setting: str = "") -> Iterator[Note]:
    """Many rows without a time are seldom lost at random: a date may stand in the middle of its block of rows."""
    for name in time_columns(time):
        undated = dataset.keep & pd.isna(dataset.variable(name).values)
        if _MANY_UNDATED * np.count_nonzero(dataset.keep) < np.count_nonzero(undated):
            cause = f'"{name}" is blank in {dataset.describe_rows(undated)}, which would be left out.'
            yield doubt("undated_rows", name, f"{cause} If they belong to a time, give each its own.", setting)


def far_date_doubts(dataset: Dataset, rows: Integers, times: Dates) -> Iterator[Note]:
    """A few dates beyond a long gap. They would stretch the series, and fill the gap with zeros or blanks."""
    numbers = DAYS.number(times)
    days, counts = np.unique(numbers, return_counts=True)
    if len(days) <= 2 * _FEW_DAYS:
        return
    gaps, far = np.diff(days), np.zeros(len(days), bool)
    for last in np.flatnonzero(gaps > max(_FAR_DAYS, _FAR_STEPS * np.median(gaps))):
        for side in (slice(None, last + 1), slice(last + 1, None)):
            far[side] |= len(days[side]) <= _FEW_DAYS or counts[side].sum() <= _FEW_ROWS * len(times)
    if far.any() and not far.all():
        dates, ends = listed_dates(DAYS.start(days[far])), listed_dates(DAYS.start(days[~far][[0, -1]]))
        yield doubt(
            "far_dates",
            dates,
            f"{dates}, in {dataset.describe_rows(rows[np.isin(numbers, days[far])])}, is far from the other dates, "
            f"which lie between {ends}. If it is mistyped, correct it, or leave it out with a filter on the dates.",
        )


def bunched_time_doubts(dataset: Dataset, time: Time, setting: str) -> Iterator[Note]:
    """Year after year, only its first few months or quarters. Periods 1 and 2 are more likely its halves.

    No one file need show it: each may hold one year, or a spreadsheet may have turned 2019-2 into a date.
    """
    times, name = dataset.times(time, setting, strict=False), time_columns(time)[-1]
    if times.dtype.kind != "M":
        return
    starts = pd.DatetimeIndex(pd.unique(times)).dropna()
    months = tuple(np.unique(starts.month - 1).tolist())
    if months not in _BUNCHED or starts.year.nunique() < 2 or (starts.day > 1).any():
        return
    (taken, likelier), clues = _BUNCHED[months], dataset.time_clues.get(name_key(name))
    if part_of_year_named(name) != taken and not (clues and clues.date_format == f"year_{taken}"):
        yield doubt(
            "bunched_times",
            name,
            f'"{name}" is read as {taken}s, which in every year start only in {listed(MONTHS[at] for at in months)}. '
            f"If it counts the {likelier} of a year, choose that as its date format in the import wizard or, for a "
            "column beside the year, under Time on the Model page. If a spreadsheet has turned them into dates, "
            "use the original export.",
            setting,
        )


def running_total_doubts(name: str, times: Dates | Floats, amounts: Floats, setting: str = "") -> Iterator[Note]:
    """An amount that hardly ever falls, or only where it starts again, as each quarter or year."""
    known = ~np.isnan(amounts) & ~np.isnan(times)
    series = np.bincount(Variable(times[known]).distinct[0], amounts[known]).astype(float)
    rises, falls = int((np.diff(series) > 0).sum()), int((np.diff(series) < 0).sum())
    if rises >= max(_FEWEST_RISES * (2 if falls else 1), _RISES_PER_FALL * falls):
        sign = f"{'hardly ever' if falls else 'never'} falls"
    elif rises > falls and _TO_DATE.search(name):
        sign = "is headed as a total to date, and mostly rises"
    elif rises >= _FEWEST_RISES_WITH_RESETS and _starts_again(series):
        sign = "climbs step by step and then starts again"
    else:
        return
    yield doubt(
        "running_total",
        name,
        f'"{name}" {sign}, so it may be a running total, which would count the same things many times. If it is, use '
        "each period's own figure instead.",
        setting,
    )


def _starts_again(series: Floats) -> bool:
    """Whether it falls only at even intervals, and then to about the size of one of its rises."""
    changes = np.diff(series)
    starts = np.flatnonzero(changes < 0) + 1
    lengths = np.diff([0, *starts, len(series)])
    whole = lengths[1:-1] if len(lengths) > 2 else lengths.max(keepdims=True)
    slack = whole.max() // 5  # Months differ in their days and weeks.
    if not len(starts) or whole.min() < max(_SHORTEST_CLIMB, whole.max() - slack, lengths.max() - slack):
        return False
    return bool(1 / _LIKE_A_RISE < np.median(series[starts]) / np.median(changes[changes > 0]) < _LIKE_A_RISE)
