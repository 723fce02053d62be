"""Time as people record it: dates, years, spans of years, or a year beside a month, quarter or week."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Dates, Floats
from engine.text.numbers import parse_numbers
from engine.timing.date_parts import dates_from_numbers, month_number, week_starts
from engine.timing.dates import parse_dates
from engine.timing.years import FIRST_YEAR, LAST_YEAR

_SPAN = re.compile(r"(?:FY ?)?(\d{4}) ?(?:[-–—/_]|to) ?(?:[a-z]+ )?(\d{4}|\d\d)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:q|qtr|quarter|w|wk|week|m|month)?\.? ?(\d\d?)(?:st|nd|rd|th)?(?: quarter)?", re.IGNORECASE)
_RANGES = {"year": (FIRST_YEAR, LAST_YEAR), "month": (1, 12), "quarter": (1, 4), "week": (1, 53), "epi_week": (1, 53)}


def times_from_text(texts: Sequence[str], name: str) -> NDArray[Any]:
    """Years and spans of years as numbers, or else dates, whichever reads more of them. The rest are missing."""
    years = np.array([_span_midpoint(text) for text in texts], float)
    years = np.where(np.isnan(years), parse_numbers(texts), years)
    if not np.isnan(years).any():
        return years if (unpacked := unpack_times(years, name)) is None else unpacked
    dates = parse_dates(texts, name)
    return dates if np.isnat(dates).sum() < np.isnan(years).sum() else years


def _span_midpoint(text: str) -> float:
    found = _SPAN.fullmatch(text)
    if not found:
        return np.nan
    first, last = int(found[1]), int(found[2])
    if len(found[2]) == 2:  # "2011-12" is a span only if it ends the next year; "2011-03" is a month.
        return first + 0.5 if (first + 1) % 100 == last else np.nan
    return (first + last) / 2 if first <= last else np.nan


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
    candidates += [period_starts(years, _within(last, part), part) for part in parts]
    years, last = np.divmod(np.where((numbers > 19_000) & (numbers < 21_000), numbers, np.nan), 10)
    if np.all((last >= 1) & (last <= 4)):
        candidates.append(period_starts(years, _within(last, "quarter"), "quarter"))
    best = min(candidates, key=lambda dates: np.isnat(dates).sum())
    return best if np.isnat(best).mean() < 0.5 else None


def part_numbers(texts: Sequence[str], part: str) -> Floats:
    """Years, months, quarters or weeks, from numbers or from names such as "Feb" and "Q3". NaN if not one."""
    if part == "year":
        return _within(parse_numbers(texts), part)
    found = [_NUMBERED.fullmatch(text) for text in texts]
    named = [month_number(text) if part == "month" else None for text in texts]
    return _within(
        np.array([int(each[1]) if each else name for each, name in zip(found, named, strict=True)], float), part
    )


def _within(numbers: Floats, part: str) -> Floats:
    low, high = _RANGES[part]
    return np.where((numbers >= low) & (numbers <= high) & (numbers % 1 == 0), numbers, np.nan)


def period_starts(years: Floats, numbers: Floats, part: str) -> Dates:
    """The first day of each year's numbered month, quarter or week. NaT for a week that the year lacks."""
    known = ~np.isnan(years + numbers)
    whole_years, whole = years[known].astype(np.int64), numbers[known].astype(np.int64)
    starts = np.full(years.shape, np.datetime64("NaT", "s"))
    if part.endswith("week"):
        starts[known] = week_starts(whole_years, whole, part == "epi_week")
    else:
        starts[known] = (12 * (whole_years - 1970) + (whole - 1) * (3 if part == "quarter" else 1)).astype("M8[M]")
    return starts
