"""Periods that could be mere labels elsewhere, such as "Q1 19", and so are dates only in a column used as the time."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from engine.timing.date_parts import MONTH_NAME, month_number
from engine.timing.date_shapes import has_date_shape
from engine.timing.years import full_years

_YEAR, _GAP, _TO = r"(?P<year>\d{4}|\d\d)", r"[-_ .:']*", r"(?: ?[-–] ?| to )"
_PART = r"(?:(?P<unit>[qhs])(?P<part>[1-4])|(?P<early_part>[1-4])(?P<late_unit>[qhs]))"


def _year(found: re.Match[str]) -> int:
    return int(full_years(np.array(float(found["year"]))))


def _part_of_year(found: re.Match[str]) -> str:
    """H is for half, and S for semester."""
    months = 3 if (found["unit"] or found["late_unit"]).lower() == "q" else 6
    return f"{_year(found)}-{months * (int(found['part'] or found['early_part']) - 1) + 1}-01"


def _first_month(found: re.Match[str]) -> str:
    """In "Nov-Jan 2020", the year is January's."""
    first, last = (month_number(found[end]) or 0 for end in ("first", "last"))
    return f"{_year(found) - (first > last)}-{first}-01"


def _first_date(found: re.Match[str]) -> str:
    return found["first"] if has_date_shape(found["first"]) and has_date_shape(found["last"]) else found[0]


def _first_day(found: re.Match[str]) -> str:
    """In "Dec 26 - Jan 1, 2023", the year is January's."""
    first, last = (month_number(found[end] or found["first"]) or 0 for end in ("first", "last"))
    return f"{found['own_year'] or _year(found) - (first > last)}-{first}-{found['day']}"


_DAYS = (
    rf"(?P<first>{MONTH_NAME}) (?P<day>\d\d?)(?:,? (?P<own_year>\d{{4}}))?{_TO}"
    rf"(?:(?P<last>{MONTH_NAME}) )?\d\d?,? {_YEAR}"
)
_FORMS: dict[str, Callable[[re.Match[str]], str]] = {
    f"{_PART}{_GAP}{_YEAR}": _part_of_year,
    f"{_YEAR}{_GAP}{_PART}": _part_of_year,
    rf"(?P<month>{MONTH_NAME}){_GAP}(?P<year>\d\d)": lambda found: f"{found['month']}-{found['year']}",
    f"(?P<first>{MONTH_NAME}){_TO}(?P<last>{MONTH_NAME}) {_YEAR}": _first_month,
    _DAYS: _first_day,
    r"(?P<first>.{8,}?)(?: [-–] |–| to )(?P<last>.{8,})": _first_date,
    r"1 (?P<week>w/e .*)": lambda found: found["week"],  # Nielsen's, where "4 W/E" is four weeks.
    rf"(?:year end(?:ing|ed)|y/?e) {MONTH_NAME} {_YEAR}": lambda found: f"FY{_year(found)}",
}


def is_range(text: str) -> bool:
    return bool(re.search(r"\d(?: [-–] |–| to )\w+\W+\w", text) or re.fullmatch(_DAYS, text, re.IGNORECASE))


def in_usual_form(texts: Sequence[str]) -> Sequence[str]:
    """Only if all have one form. Among weeks, a quarter or a range of dates is a total, and must not pass as a week."""
    for form, respell in _FORMS.items():
        pattern = re.compile(form, re.IGNORECASE)
        if all(map(pattern.fullmatch, texts)):
            return [respell(found) for text in texts if (found := pattern.fullmatch(text))]
    return texts
