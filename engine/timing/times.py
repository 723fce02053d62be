"""Time as people record it: dates, years, spans of years, or a year beside a month, quarter or week."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Dates, Floats
from engine.recipe.reading import ColumnReading
from engine.text.numbers import parse_numbers, spell_number
from engine.text.phrases import listed
from engine.text.shapes import Texts
from engine.text.vocabulary import part_of_year_named, says_financial
from engine.timing.date_parts import (
    MONTH_NAME,
    MONTHS_IN,
    dates_from_numbers,
    month_number,
    period_starts,
    refuse_doubtful_serials,
    whole_within,
)
from engine.timing.dates import doubtful_time, mend_years_as_days, months_after_short_years, settle_dates
from engine.timing.financial_years import (
    financial_parts,
    financial_weeks,
    financial_years,
    first_month,
    in_financial_years,
    months_into,
)
from engine.timing.loose_forms import in_usual_form
from engine.timing.years import FIRST_YEAR, LAST_YEAR, full_years, span_of

_NO_CLUES = ColumnReading()
_FINANCIAL = re.compile(r"^[SF]?FY[ ']?", re.IGNORECASE)
_FINANCIAL_PART = re.compile(r"(?=.*(?:q|[hs][12]))(?=.*(?:fy|\d\d[-–/]\d\d))", re.IGNORECASE)
_FINANCIAL_MONTH = re.compile(rf"(?=.*{MONTH_NAME})(?=.*(?:fy|\d{{4}}[-–/]\d\d))", re.IGNORECASE)
_YEAR_NAME = re.compile(r"year|yr|yy|fy|a[nñ]o|jahr|ann[eé]e|jaar|år", re.IGNORECASE)
_TWO_PARTS = re.compile(r"\d\d?[-/]\d\d")
_MOST_PERIODS = 1000  # Numbered 1, 2, 3 and so on.
_NUMBERED = re.compile(
    r"(?:[qwmhst]|qtr|quarter|wk|week|month|half|semester|term)?\.? ?(\d\d?)(?:st|nd|rd|th)?(?: quarter| half)?",
    re.IGNORECASE,
)
_RANGES = {"year": (FIRST_YEAR, LAST_YEAR), "week": (1, 53), "epi_week": (1, 53)}
_RANGES |= {part: (1, 12 // months) for part, months in MONTHS_IN.items()}


def read_times(
    values: Sequence[str] | Floats, name: str, clues: ColumnReading = _NO_CLUES, strict: bool = True
) -> NDArray[Any]:
    """Distinct values as years or numbers, or else as dates, whichever reads more of them. The rest are missing.

    Numbers that look like no time are refused if `strict`, and those that look like two kinds of time always are.
    """
    if isinstance(values, np.ndarray):
        return _from_numbers(values, name, clues, strict)
    financial = says_financial(name) or any(map(_FINANCIAL_PART.search, values))
    financial = financial or all(map(_FINANCIAL_MONTH.match, values))
    if financial and (starts := financial_parts(values, name, clues)) is not None:
        return starts
    if (months := months_after_short_years(values)) is not None:
        return months
    values = in_usual_form(values)
    years = parse_numbers([_FINANCIAL.sub("", text) for text in values])
    years = np.where([bool(_FINANCIAL.match(text)) for text in values], full_years(years), years)
    if not np.isnan(years).any():
        return _from_numbers(years, name, clues, strict)
    years = np.where(np.isnan(years), [sum(span_of(text)) / 2 for text in values], years)
    if np.isnan(years).all():  # As '98 or 98/99.
        short = financial_years(values, ColumnReading(year_start=1)) + [0.5 * (len(text) > 3) for text in values]
        if _YEAR_NAME.search(name) or not np.isnan(short).any():
            years = short
        elif all(map(_TWO_PARTS.fullmatch, values)):
            raise doubtful_time(name, listed(values[:2]), "could each hold a year and a month, in either order")
    dates = mend_years_as_days(settle_dates(Texts(values), name)[0], name, clues)
    if np.isnat(dates).sum() > np.isnan(years).sum():
        return years
    return in_financial_years(dates, values, name, clues)


def as_dates(numbers: Floats, texts: Sequence[str], name: str, clues: ColumnReading) -> Dates:
    """The first days of years, or else the dates that the numbers are. `texts` are how they were written."""
    texts = in_usual_form(texts)
    if is_financial(texts, name, clues) and not np.isnan(years := financial_years(texts, clues)).all():
        return months_into(years, np.zeros(len(years)), name, clues)
    if whole_within(numbers, FIRST_YEAR, LAST_YEAR).all():
        return period_starts(numbers, np.ones_like(numbers), "month")
    refuse_doubtful_serials(name, numbers)
    return dates_from_numbers(numbers)


def _from_numbers(numbers: Floats, name: str, clues: ColumnReading, strict: bool) -> NDArray[Any]:
    if not len(numbers):
        return numbers
    if (spans := _packed_spans(numbers)) is not None:
        return spans
    if numbers.max() > LAST_YEAR and (unpacked := _unpack_times(numbers, name)) is not None:
        return in_financial_years(unpacked, [f"{np.median(numbers) // 1:.0f}"], name, clues)
    if whole_within(numbers, 0, 99).all() and 2 * np.ptp(full_years(numbers)) < np.ptp(numbers):
        if _YEAR_NAME.search(name):
            return full_years(numbers)
        doubt = "could be years with two digits, which pass 2000. If so, put the word year in its heading"
    elif _hold_periods(numbers):
        doubt = "could each hold a year and a part of it"
    elif strict and numbers.min() >= _MOST_PERIODS and not FIRST_YEAR <= np.median(numbers) <= LAST_YEAR:
        doubt = "do not look like years, dates or numbered periods"
    elif strict and clues.type != "number" and np.mean((numbers >= 1900) & (numbers <= 2100)) > 0.6:
        return np.where((numbers >= FIRST_YEAR) & (numbers <= LAST_YEAR), numbers, np.nan)  # As 9999 among years.
    else:
        return numbers
    if clues.type == "number":
        return numbers
    raise doubtful_time(name, listed(map(spell_number, np.unique(numbers)[[0, -1]])), doubt)


def _packed_spans(numbers: Floats) -> Floats | None:
    """The midpoints, if all are spans of years run together, as 1415, 201415 and 20142015 are."""
    for places in (100, 10_000) if len(numbers) > 1 else ():
        first, last = np.divmod(numbers, places)
        if np.all(((first + 1) % places == last) & whole_within(full_years(first), FIRST_YEAR, LAST_YEAR)):
            return full_years(first) + 0.5
    return None


def _hold_periods(numbers: Floats) -> bool:
    """Whether each may be a year and its month, quarter or week in one. As numbers, their steps would be uneven."""
    if whole_within(numbers // 1, 1, 12).all() and whole_within(np.round(numbers % 1 * 1e4, 6), 1900, 2100).all():
        return len(numbers) > 1  # As 12.2019.
    if (numbers % 1).any():  # As 2019.12, 2019.4 or 2019.52. A decimal year would go on to .9.
        hundredths = np.unique(np.round(numbers % 1 * 100, 6))
        parts = np.where(hundredths % 10 == 0, hundredths / 10, hundredths)
        months = whole_within(parts, 1, 12).all() and (parts.max() > 10 or np.ptp(parts) < 4)
        weeks = whole_within(hundredths, 1, 53).all() and len(parts) > 12
        return bool(len(parts) > 1 and whole_within(numbers // 1, FIRST_YEAR, LAST_YEAR).all() and (months or weeks))
    year, month = np.divmod(numbers, 100)  # As 1912.
    month_last = whole_within(month, 1, 12).all() and np.ptp(year) > 0 and year.max() < 100
    month, year = np.divmod(numbers, 10_000 if numbers.min() > 10_000 else 100)  # As 122019 or 1219.
    month_first = whole_within(month, 1, 12).all() and np.ptp(month) > 1 and 0 < np.ptp(year) < 30
    year, quarter = np.divmod(numbers, 10)  # As 194 or 20192.
    quarter_last = whole_within(quarter, 1, 4).all() and np.ptp(quarter) > 0 and np.ptp(year) > 0
    of_years = (whole_within(year, 10, 99) | whole_within(year, 1900, 2100)).all()
    return bool(month_last or month_first or (quarter_last and of_years))


def _unpack_times(numbers: Floats, name: str) -> NDArray[Any] | None:
    """Time spelled as one number: 20200731, 202007, week 202053, or a quarter or half as in 20202.

    As plain numbers these would put 89 steps between December and January. None unless most of them are such.
    """
    named = part_of_year_named(name)
    candidates = [dates_from_numbers(np.where(numbers > 1e7, numbers, np.nan))]
    years, last = np.divmod(np.where((numbers > 190_000) & (numbers < 210_000), numbers, np.nan), 100)
    parts = ["epi_week", "week"] if re.search("epi|mmwr", name, re.IGNORECASE) else ["week", "epi_week"]
    if named != "week":  # A stray 13 among months is a slip, and does not make them weeks.
        parts = [named or "month", "month", *(parts if np.nanmax(last, initial=0) > 13 else ())]
    candidates += [period_starts(years, last, part) for part in parts]
    years, last = np.divmod(np.where((numbers > 19_000) & (numbers < 21_000), numbers, np.nan), 10)
    if np.all((last >= 1) & (last <= 4)) and (named or last.max() == 4):
        candidates.append(period_starts(years, last, named or "quarter"))
    best = min(candidates, key=lambda dates: np.isnat(dates).sum())
    return best if np.isnat(best).mean() < 0.5 else None


def part_numbers(texts: Sequence[str], part: str) -> Floats:
    """Years, months, quarters or weeks, from numbers or from names such as "Feb" and "Q3". NaN if not one."""
    found = [_NUMBERED.fullmatch(text) for text in texts]
    named = [month_number(text) if part == "month" else None for text in texts]
    numbers = np.array([int(each[1]) if each else name for each, name in zip(found, named, strict=True)], float)
    numbers = full_years(parse_numbers(texts)) if part == "year" else numbers
    return np.where(whole_within(numbers, *_RANGES[part]), numbers, np.nan)


def first_months(texts: Sequence[str], part: str) -> list[str] | None:
    """If quarters, thirds or halves are named by their months, as in "Jul-Sep"."""
    names = [found[0] for text in texts if (found := re.match(MONTH_NAME, text, re.IGNORECASE))]
    starts = [((month_number(name) or 0) - 1) % MONTHS_IN.get(part, 1) == 0 for name in names]
    return names if MONTHS_IN.get(part, 1) > 1 and len(names) == len(texts) and all(starts) else None


def is_financial(years: Sequence[str], name: str, clues: ColumnReading = _NO_CLUES) -> bool:
    written = (_FINANCIAL.match(year) or _FINANCIAL_PART.search(year) or span_of(year)[0] > 0 for year in years)
    return bool(clues.year_start or says_financial(name) or any(written))


def financial_starts(years: Floats, numbers: Floats, part: str, names: tuple[str, str], clues: ColumnReading) -> Dates:
    """Quarters and weeks count from the financial year's start. So do months, if their own heading says so."""
    year, own = names
    if part.endswith("week") and first_month(year, clues) > 1:
        raise financial_weeks(year)
    if part.endswith("week"):
        return period_starts(years, numbers, part)
    if part == "month" and not (says_financial(own) or "period" in own.lower()):
        return months_into(years, (numbers - first_month(year, clues)) % 12, year, clues)
    return months_into(years, (numbers - 1) * MONTHS_IN[part], year, clues)
