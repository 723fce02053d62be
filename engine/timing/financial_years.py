"""Years that need not start in January, and their halves, quarters and months."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.common.arrays import Dates, Floats
from engine.common.problems import Ambiguity, InputError
from engine.recipe.reading import ColumnReading
from engine.text.numbers import FOOTNOTE, parse_number
from engine.text.vocabulary import part_of_year_named, says_financial
from engine.timing.date_parts import MONTH_NAME, MONTHS_IN, calendar_dates, month_number, whole_within
from engine.timing.years import FIRST_YEAR, LAST_YEAR, full_years, span_of

_YEAR = re.compile(r"(?:[SF]?FY)?[ ']?(\d{4}|\d\d)(?:[-–/](\d\d))?", re.IGNORECASE)
_PART = re.compile(r"[-/ ,:]*(?:(q|qtr|quarter|h|s) ?|(?<=\d[-/]))([1-4])(?!\d)[-/ ,:]*", re.IGNORECASE)
_MONTH = re.compile(rf"[-/ ,:]*(?<![a-z])({MONTH_NAME})(?![a-z])[-/ ,:.]*", re.IGNORECASE)
_MARKED = re.compile(r"[sf]?fy|\d{4}[-–/]\d\d$", re.IGNORECASE)
_NUMBERED = re.compile(
    rf"(?:(?:19|20)\d\d[-/. ]?[mw]?\d\d?|\d\d?[-/.]?(?:19|20)\d\d|\d\d?[-/.]?\d\d){FOOTNOTE}", re.IGNORECASE
)
_FEWEST_STEPS = 6


def first_month(name: str, clues: ColumnReading, remark: str = "") -> int:
    if clues.year_start is None:
        raise Ambiguity(
            "financial_year",
            f'"{name}" seems to hold financial years, and the file does not say in which month they start. '
            f"A single year, such as 2015, is taken as the one in which they end.{remark}",
            'In the import wizard, choose the month under Year starts in. Or give the column a "year_start" in the '
            'analysis file: 7 for July, or 1 for calendar years. If 2015 means 2015/16, also set "year_named_by" to '
            '"start".',
        )
    return clues.year_start


def financial_years(texts: Sequence[str], clues: ColumnReading) -> Floats:
    """The calendar year in which each starts, from 2014/15, 14/15, FY2015, FY15 or 2015. NaN if it is none."""

    def start(text: str) -> float:
        first, last = span_of(text)
        if last - first == 1 or not (found := _YEAR.fullmatch(text)):
            return first if last - first == 1 else np.nan
        year = float(full_years(np.array(parse_number(found[1]))))
        if found[2]:
            return year if (year + 1) % 100 == int(found[2]) else np.nan
        return year - (clues.year_named_by == "end" and clues.year_start != 1)

    years = np.array([start(text) for text in texts], float)
    return np.where(whole_within(years, FIRST_YEAR, LAST_YEAR), years, np.nan)


def months_into(years: Floats, months: Floats, name: str, clues: ColumnReading) -> Dates:
    """The first day of the month that is so many after each financial year's first."""
    later, month = np.divmod(first_month(name, clues) - 1 + months, 12)
    return calendar_dates(years + later, month + 1, 1).astype("datetime64[s]")


def has_part(text: str) -> bool:
    """As "2015 Q1" and "2015-1" do, which in a financial year are not January."""
    return "q" in text.lower() or bool(re.fullmatch(r"\d{4}[-/][1-4]", text))


def financial_parts(texts: Sequence[str], name: str, clues: ColumnReading) -> Dates | None:
    """From "2014/15 Q1" or "FY2015 Jul", or "2015-1" if the heading names the part. None if most are not such."""

    def months_before(text: str) -> float:
        if not (found := _PART.search(text)):
            return np.nan
        part = ("quarter" if found[1][0] in "qQ" else "half") if found[1] else part_of_year_named(name)
        months = (int(found[2]) - 1) * MONTHS_IN.get(part or "", np.nan)
        return months if months < 12 and part != "month" else np.nan

    years, months = _years_and_months(texts, clues)
    if len(texts) and not np.isnan(years + months).any() and all(_MARKED.match(_MONTH.sub("", t)) for t in texts):
        return months_into(years, (months - first_month(name, clues)) % 12, name, clues)
    months = np.array([months_before(text) for text in texts], float)
    years = financial_years([_PART.sub("", text) for text in texts], clues)
    if not len(texts) or np.isnan(years + months).mean() >= 0.5:
        return None
    return months_into(years, months, name, clues)


def _years_and_months(texts: Sequence[str], clues: ColumnReading) -> tuple[Floats, Floats]:
    months = [found and month_number(found[1]) for found in map(_MONTH.search, texts)]
    return financial_years([_MONTH.sub("", text) for text in texts], clues), np.array(months, float)


def headings_are_financial(headings: Sequence[str]) -> bool:
    """Years and months in the order of their columns, as in "FY2021 Jul", or "2021 Dec" and then "2021 Jan"."""
    years, months = _years_and_months(headings, ColumnReading())
    marked = all(_MARKED.match(_MONTH.sub("", heading)) for heading in headings)
    return not np.isnan(years + months).any() and (marked or runs_as_financial(years, months))


def in_financial_years(dates: Dates, cells: Sequence[str], name: str, clues: ColumnReading) -> Dates:
    """Corrects periods that were read as calendar years'. `dates` are in the file's order, and `cells` are examples.

    Under "Fiscal period", 2021-01 is the year's first month. After "Dec 2021", "Jan 2021" is in a financial year.
    """
    written = [cell for cell in cells if any(map(str.isdecimal, cell))]
    numbered = all(map(_NUMBERED.fullmatch, written))
    if not (numbered or all(map(_YEAR.fullmatch, (_MONTH.sub("", cell) for cell in written)))):
        return dates
    known, months = ~np.isnat(dates), dates.astype("datetime64[M]")
    years, into = np.divmod(np.where(known, months.astype(np.int64), np.nan), 12)
    starts = years + 1970 - (clues.year_named_by == "end")
    if _turns_within_a_year(years, into) and (months == dates)[known].all():
        first = first_month(name, clues)
        return dates if first == 1 else months_into(starts, (into + 1 - first) % 12, name, clues)
    if not numbered or not (clues.year_start or says_financial(name)):
        return dates
    remark = " Its periods are counted from that month, so if 01 stands for January, choose January."
    if not known.any() or first_month(name, clues, remark) == 1:
        return dates
    if (months != dates)[known].any():
        raise financial_weeks(name)
    return months_into(starts, into, name, clues)


def financial_weeks(name: str) -> InputError:
    return InputError("financial_weeks", f'The weeks of the financial years in "{name}" need a column of dates.')


def runs_as_financial(years: Floats, parts: Floats) -> bool:
    """Whether a year's first month, quarter or week follows its last, by the rows' order or by the months in use."""
    year, place, count = _places(years, parts)
    # Once sorted, financial years show only by a gap that another first month would close.
    unbroken = [np.ptp(12 * (year - (place >= start)) + place) == len(year) - 1 for start in range(12 * (count == 12))]
    return (any(unbroken) and not unbroken[0]) or _turns_within_a_year(year, place)


def _places(years: Floats, parts: Floats) -> tuple[Floats, Floats, int]:
    """Each period where it first comes, so that groups do not matter: its year, and its rank among so many parts."""
    periods = pd.unique(100 * years + parts)
    year, part = np.divmod(periods[~np.isnan(periods)], 100)
    in_use, place = np.unique(part, return_inverse=True)
    return year, place.astype(float), len(in_use)


def _turns_within_a_year(years: Floats, parts: Floats) -> bool:
    year, place, count = _places(years, parts)
    for way in (1, -1) if count > 2 and len(year) > _FEWEST_STEPS else ():  # Oldest first, and newest first.
        steps = np.diff(place[::way])
        turns = np.diff(year[::way])[steps <= 1 + (count > 52) - count]  # Not every year has a week 53.
        if np.mean(steps % count == 1) > 0.9 and (turns == 0).any() and not (turns == 1).any():
            return True
    return False
