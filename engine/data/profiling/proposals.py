"""First guesses for the dialogs, which the user sees and can change. Light: it needs no pandas."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from engine.data.summary import ColumnSummary
from engine.recipe.base import Time, TimeParts
from engine.recipe.data import DataFile

_NO_FIGURE = re.compile(r"(^|[ _])(id|code|period)$|^(year|quarter|month|week|weekday|day|hour)$", re.IGNORECASE)
_LEVEL = re.compile(r"popul|temp|humid|price|percent|%|averag|(^|[ _])(pop|rate|avg|mean|index|share)($|[ _])", re.I)
_WEEK_ENDING = re.compile(r"(week|wk)[ _]?end|\bw[/.]?e\b", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_MOST_FIGURES = 12


def likely_time(columns: Sequence[ColumnSummary]) -> Time:
    if date := next((column.name for column in columns if column.kind == "date"), None):
        return date
    names = {column.name.casefold(): column.name for column in columns}
    part = next((part for part in ("month", "quarter") if part in names), None)
    return TimeParts(names["year"], **{part: names[part]}) if part and "year" in names else ""


def likely_figures(columns: Sequence[ColumnSummary], skip: Collection[str] = ()) -> tuple[tuple[str, ...], ...]:
    """The columns that add up, such as calls, and those that are levels, such as a population or a 0-or-1 flag."""
    numbers = [each for each in columns if each.kind == "number" and each.name not in skip]
    figures = [each for each in numbers if not _NO_FIGURE.search(each.name)] if len(numbers) <= _MOST_FIGURES else []
    levels = tuple(each.name for each in figures if _LEVEL.search(each.name) or set(each.levels) == {"0", "1"})
    return tuple(each.name for each in figures if each.name not in levels), levels


def says_week_ending(*names: str) -> bool:
    return any(map(_WEEK_ENDING.search, names))


def year_in_name(path: str, sheet: str | None) -> int | None:
    """The one year that a sheet's name gives, or else the file's."""
    for name in (sheet or "", Path(path).name):
        if len(years := set(_YEAR.findall(name))) == 1:
            return int(years.pop())
    return None


def look_yearly(files: Sequence[DataFile]) -> bool:
    """Whether there are several, each named after a year of its own."""
    years = {year_in_name(file.path, file.reading.sheet) for file in files} - {None}
    return len(years) == len(files) > 1
