"""Dates written as text. The patterns are matched on each shape, and numpy picks the digits out of its texts."""

import re
import unicodedata
from functools import cache, lru_cache, reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.common.arrays import Dates, Integers
from engine.recipe.reading import DateFormat
from engine.text.numbers import FOOTNOTE
from engine.text.shapes import Texts
from engine.timing.date_parts import NO_DATE, calendar_dates, month_number, period_starts
from engine.timing.years import DAY, SECOND, full_years

_NINES = str.maketrans("0123456789０１２３４５６７８９", "9" * 20)
# Spares most words the patterns below, which are slow to compile.
_MAY_BE_DATE = re.compile(r"9999|9\W+99?\W+99|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec).*99", re.IGNORECASE)
_LONGEST = 60
FIRST_HOUR_EAST = 11  # From this hour on in UTC, it is midnight of the next day somewhere.
_TEXTS_AT_ONCE = 50_000  # Few enough that no one call keeps the window waiting.

_YEAR, _ANY_YEAR, _SHORT_YEAR = "(?P<year>9999)", "(?P<year>9999|99)", "(?P<year>99)"
_MONTH, _DAY, _NAME = "(?P<month>99?)", "(?P<day>99?)", r"(?P<name>[a-z]{3,9})\.?"
_GAP, _ORDINAL = r"(?:[-/ ]|\. ?)", r"(?:st|nd|rd|th|\.)?"
_QUARTER = "(?:q|qtr|quarter) ?(?P<quarter>9)"
_WEEK = "(?:w|wk|week|(?P<epi>ew|epi ?week|mmwr(?: week)?)) ?(?P<week>99?)"
_LEAD = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?:w/[ce]|week (?:of|beginning|commencing|starting|ending)) )?"
# A time zone is ignored: calls are counted by the clock on the wall.
_CLOCK = (
    r"(?:(?:[t :]|, | at )(?P<hour>99?)(?:[:.](?P<minute>99)(?:[:.](?P<second>99)(?:[.,]9+)?)?|(?= ?[ap]m))"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?:z|utc|gmt|[a-z]{1,2}[sd]t|ces?t|[ecmp]t|[-+]99(?::?99)?))?)?"
)
_SELF_EVIDENT = (
    f"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}{_CLOCK}",
    f"{_DAY}{_ORDINAL}[-/ ]?(?:of )?{_NAME}[-/ ,]*{_ANY_YEAR}{_CLOCK}",
    f"{_NAME}[-/ ]?{_DAY}{_ORDINAL}[-/ ,]+{_ANY_YEAR}{_CLOCK}",
    f"{_NAME} {_DAY}{_CLOCK} {_YEAR}",
    f"{_YEAR}[-/ ]?{_NAME}(?:[-/ ]{_DAY}{_CLOCK})?",
    f"{_NAME}[-/ ,]*{_YEAR}",
    f"{_NAME}(?:-| ?'){_SHORT_YEAR}",
    f"{_YEAR}(?:[-/]| ?m){_MONTH}",
    f"{_MONTH}[-/]{_YEAR}",
    f"{_YEAR}[-/ ]?{_QUARTER}",
    f"{_QUARTER}[-/ ,]*{_YEAR}",
    f"{_YEAR}[-/ ,]*{_WEEK}(?:-(?P<weekday>9))?",
    f"{_WEEK}[-/ ,]+{_YEAR}",
)
_NUMBERED_WEEK = (f"{_YEAR}[-/ ]?(?P<week>99?)", rf"{_YEAR}\.(?P<week>99)")
_NUMBERED_PART = (f"{_ANY_YEAR}[-/:., ]?[hst]?(?P<part>99?)", f"[hst]?(?P<part>99?)[-/., ]{_YEAR}")
_BY_FORMAT: dict[DateFormat | None, tuple[str, ...]] = {
    "day_first": (f"{_DAY}{_GAP}{_MONTH}{_GAP}{_ANY_YEAR}{_CLOCK}",),
    "month_first": (f"{_MONTH}{_GAP}{_DAY}{_GAP}{_ANY_YEAR}{_CLOCK}",),
    "year_first": (f"{_SHORT_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}{_CLOCK}",),
    "iso_week": _NUMBERED_WEEK,
    "epi_week": _NUMBERED_WEEK,
    "year_quarter": _NUMBERED_PART,
    "year_third": _NUMBERED_PART,
    "year_half": _NUMBERED_PART,
}
# Bare digits are a date only when the user says so.
_DIGITS_ONLY: dict[DateFormat | None, tuple[str, ...]] = {
    "day_first": (f"{_DAY}(?P<month>99){_YEAR}",),
    "month_first": (f"{_MONTH}(?P<day>99){_YEAR}",),
    "year_first": (f"{_YEAR}(?P<month>99)(?P<day>99)?",),
    "year_month": (f"{_YEAR}[.,]?{_MONTH}", "(?P<year>99?)[-/.,]?(?P<month>99)"),
    "month_year": (f"{_MONTH}[.,]?{_YEAR}", f"{_MONTH}[-/.,]?{_SHORT_YEAR}"),
}


@cache
def _pattern(body: str) -> re.Pattern[str]:
    return re.compile(f" *{_LEAD}{body}{FOOTNOTE} *", re.IGNORECASE)


@lru_cache(4096)
def _match(shape: str, date_format: DateFormat | None, digits_only: bool = False) -> re.Match[str] | None:
    if len(shape) > _LONGEST or not (digits_only or _MAY_BE_DATE.search(shape)):
        return None
    for body in (
        *_BY_FORMAT.get(date_format, ()),
        *(_DIGITS_ONLY.get(date_format, ()) if digits_only else ()),
        *_SELF_EVIDENT,
    ):
        match = _pattern(body).fullmatch(shape)
        if match and ("name" not in match.re.groupindex or month_number(match["name"])):
            return match
    return None


def has_date_shape(text: str) -> bool:
    return bool(_match(text.translate(_NINES), "day_first"))


def read_dates(texts: Texts, date_format: DateFormat | None, digits_only: bool = False) -> Dates:
    """With no format, only the texts that can be read in just one way."""
    dates = np.full(len(texts), NO_DATE)
    edges, data = texts.buffers()
    for example, rows in zip(texts.examples, texts.places_by_shape(), strict=False):
        shape = example.translate(_NINES)
        if not (match := _match(shape, date_format, digits_only)):
            continue
        written = data[edges[rows[0]] : edges[rows[0] + 1]]
        places = np.flatnonzero(written - ord("0") < 10)
        if len(places) != shape.count("9"):  # Its digits are not ASCII.
            plain = Texts([unicodedata.normalize("NFKC", text) for text in texts.at(rows)])
            dates[rows] = read_dates(plain, date_format, digits_only) if plain.examples[0].isascii() else NO_DATE
            continue
        for part in np.array_split(rows, len(rows) // _TEXTS_AT_ONCE + 1):
            digits = sliding_window_view(data, len(written))[edges[part]].T[places] & 15
            dates[part] = _assemble(match, digits, date_format)
    return dates


def _assemble(match: re.Match[str], digits: Integers, date_format: DateFormat | None) -> Dates:
    """`digits` has a row for each digit of the shape, and a column for each text."""
    found = {field: text for field, text in match.groupdict().items() if text}

    def number(field: str, absent: int = 0) -> Integers:
        if field not in found:
            return np.array([absent])
        own = digits[match.string.count("9", 0, match.start(field)) :][: len(found[field])]
        return reduce(lambda left, digit: 10 * left + digit, own, np.zeros(1, np.int32))

    year = full_years(number("year")) if len(found["year"]) <= 2 else number("year")
    if "week" in found:
        start = period_starts(
            year, number("week"), "epi_week" if date_format == "epi_week" or "epi" in found else "week"
        )
        return start + (number("weekday", 1) - 1) * DAY
    if "quarter" in found:
        return period_starts(year, number("quarter"), "quarter")
    if "part" in found:
        return period_starts(year, number("part"), str(date_format).removeprefix("year_"))
    month = number("month", month_number(found.get("name", "")) or 0)
    hour, minute, second = number("hour"), number("minute"), number("second")
    valid = (hour <= (12 if "half" in found else 24)) & (minute < 60) & (second <= 60)
    if "half" in found:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    day = calendar_dates(year, month, number("day", 1)).astype("datetime64[s]")
    if date_format == "local_midnight":
        return np.where(valid, day + (hour >= FIRST_HOUR_EAST) * DAY, NO_DATE)
    return np.where(valid, day + (3600 * hour + 60 * minute + second) * SECOND, NO_DATE)
