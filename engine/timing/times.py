"""Time as people record it: dates, years, spans of years, or a year beside a month, quarter or week."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Dates, Floats
from engine.text.numbers import parse_numbers
from engine.timing.date_parts import calendar_dates, dates_from_numbers, month_number, week_starts, whole_within
from engine.timing.dates import possible_readings, refuse_days_without_years, settle
from engine.timing.years import FIRST_YEAR, LAST_YEAR, span_midpoint

_NUMBERED = re.compile(r"(?:q|qtr|quarter|w|wk|week|m|month)?\.? ?(\d\d?)(?:st|nd|rd|th)?(?: quarter)?", re.IGNORECASE)
_RANGES = {"year": (FIRST_YEAR, LAST_YEAR), "month": (1, 12), "quarter": (1, 4), "week": (1, 53), "epi_week": (1, 53)}


def times_from_text(texts: Sequence[str], name: str) -> NDArray[Any]:
    """Years and spans of years as numbers, or else dates, whichever reads more of them. The rest are missing."""
    years = np.array([span_midpoint(text) for text in texts], float)
    years = np.where(np.isnan(years), parse_numbers(texts), years)
    if not np.isnan(years).any():
        return years if (unpacked := unpack_times(years, name)) is None else unpacked
    refuse_days_without_years(texts, name)
    dates = settle(possible_readings(texts, name), texts, name)
    return dates if np.isnat(dates).sum() < np.isnan(years).sum() else years


def unpack_times(numbers: Floats, name: str) -> NDArray[Any] | None:
    """Time spelled as one number: 20200731, 202007, week 202053, quarter 20203 or the span 201112.

    As plain numbers these would put 89 steps between December and January. None unless most of them are such.
    """
    if not len(numbers):
        return None
    candidates = [dates_from_numbers(np.where(numbers > 1e7, numbers, np.nan))]
    years, last = np.divmod(np.where((numbers > 190_000) & (numbers < 210_000), numbers, np.nan), 100)
    if len(numbers) > 1 and np.all((years + 1) % 100 == last):
        return years + 0.5
    parts = ["epi_week", "week"] if re.search("epi|mmwr", name, re.IGNORECASE) else ["week", "epi_week"]
    parts = parts if re.search("week|wk", name, re.IGNORECASE) else ["month", *parts]
    # A stray 13 among months is a slip, and does not make them weeks.
    parts = parts[:1] if parts[0] == "month" and np.nanmax(last, initial=0) <= 13 else parts
    candidates += [period_starts(years, last, part) for part in parts]
    years, last = np.divmod(np.where((numbers > 19_000) & (numbers < 21_000), numbers, np.nan), 10)
    if np.all((last >= 1) & (last <= 4)):
        candidates.append(period_starts(years, last, "quarter"))
    best = min(candidates, key=lambda dates: np.isnat(dates).sum())
    return best if np.isnat(best).mean() < 0.5 else None


def part_numbers(texts: Sequence[str], part: str) -> Floats:
    """Years, months, quarters or weeks, from numbers or from names such as "Feb" and "Q3". NaN if not one."""
    found = [_NUMBERED.fullmatch(text) for text in texts]
    named = [month_number(text) if part == "month" else None for text in texts]
    numbers = np.array([int(each[1]) if each else name for each, name in zip(found, named, strict=True)], float)
    numbers = parse_numbers(texts) if part == "year" else numbers
    return np.where(whole_within(numbers, *_RANGES[part]), numbers, np.nan)


def period_starts(years: Floats, numbers: Floats, part: str) -> Dates:
    """The first day of each year's numbered month, quarter or week. NaT for a week that the year lacks."""
    if part.endswith("week"):
        return week_starts(years, numbers, part == "epi_week").astype("datetime64[s]")
    return calendar_dates(years, 3 * numbers - 2 if part == "quarter" else numbers, 1).astype("datetime64[s]")
