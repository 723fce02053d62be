"""Years that need not start in January, and their halves, quarters and months."""

import re
from collections.abc import Sequence

import numpy as np

from engine.common.arrays import Dates, Floats
from engine.common.problems import Ambiguity
from engine.recipe.reading import ColumnReading
from engine.text.numbers import parse_number
from engine.text.vocabulary import part_of_year_named
from engine.timing.date_parts import MONTHS_IN, calendar_dates, whole_within
from engine.timing.years import FIRST_YEAR, LAST_YEAR, full_years, span_of

_YEAR = re.compile(r"(?:[SF]?FY)?[ ']?(\d{4}|\d\d)(?:[-–/](\d\d))?", re.IGNORECASE)
_PART = re.compile(r"[-/ ,:]*(?:(q|qtr|quarter|h|s) ?|(?<=\d[-/]))([1-4])(?!\d)[-/ ,:]*", re.IGNORECASE)


def first_month(name: str, clues: ColumnReading) -> int:
    if clues.year_start is None:
        raise Ambiguity(
            "financial_year",
            f'"{name}" seems to hold financial years, and the file does not say in which month they start. '
            "A single year, such as 2015, is taken as the one in which they end.",
            'Choose the month in the import wizard, or give the column a "year_start" in the analysis file: '
            '7 for July, or 1 for calendar years. If 2015 means 2015/16, also set "year_named_by" to "start".',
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
    """From "2014/15 Q1" or "H1 FY2015", or "2015-1" if the heading names the part. None if most texts are not such."""

    def months_before(text: str) -> float:
        if not (found := _PART.search(text)):
            return np.nan
        part = ("quarter" if found[1][0] in "qQ" else "half") if found[1] else part_of_year_named(name)
        months = (int(found[2]) - 1) * MONTHS_IN.get(part or "", np.nan)
        return months if months < 12 and part != "month" else np.nan

    months = np.array([months_before(text) for text in texts], float)
    years = financial_years([_PART.sub("", text) for text in texts], clues)
    if not len(texts) or np.isnan(years + months).mean() >= 0.5:
        return None
    return months_into(years, months, name, clues)


def runs_as_financial(years: Floats, months: Floats) -> bool:
    """Whether the rows go from December to January within a year, and change year at another month."""
    steps = np.diff(12 * years + months)
    steps = steps[steps != 0]
    return bool(np.any(steps == -11) and np.any(steps == 13) and np.isin(steps, (1, -11, 13)).mean() > 0.9)
