"""First guesses for the dialogs, which the user sees and can change. Light: it needs no pandas."""

import re
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path

from engine.data.levels import place_key
from engine.data.summary import ColumnSummary
from engine.recipe.base import Time, TimeParts
from engine.recipe.data import DataFile
from engine.text.names import name_key

_NO_FIGURE = re.compile(r"(^|[ _])(id|code|period)$|^(year|quarter|month|week|weekday|day|hour)$", re.IGNORECASE)
_LEVEL = re.compile(r"popul|temp|humid|price|percent|%|averag|(^|[ _])(pop|rate|avg|mean|index|share)($|[ _])", re.I)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_IDENTIFIER = re.compile(r"(?i:(^|[ _])(id|ref|reference|key|phone|zip)|call[ _]?(no\.?|number|#))$|[a-z]I[Dd]$")
_A_COUNT = re.compile(r"^n$|(?<![a-z])(counts?|volume|number of|calls|visits|cases|contacts|deaths)(?![a-z])", re.I)
_FLAGS = {"y", "n", "yes", "no", "true", "false", "0", "1"}
_FEWEST_SERIALS = 20
_MOST_FIGURES = 12
_MOST_SPARSE = 3  # A group has rows for at least one date in so many.


def likely_time(columns: Sequence[ColumnSummary]) -> Time:
    if date := next((column.name for column in columns if column.kind == "date"), None):
        return date
    names = {column.name.casefold(): column.name for column in columns}
    part = next((part for part in ("month", "quarter", "half") if part in names), None)
    return TimeParts(names["year"], **{part: names[part]}) if part and "year" in names else ""


def likely_figures(columns: Sequence[ColumnSummary], skip: Collection[str] = ()) -> tuple[tuple[str, ...], ...]:
    """The columns that add up, such as calls, and those that are levels, such as a population or a 0-or-1 flag."""
    numbers = [each for each in columns if each.kind == "number" and each.name not in skip]
    figures = [each for each in numbers if not _NO_FIGURE.search(each.name)] if len(numbers) <= _MOST_FIGURES else []
    levels = tuple(each.name for each in figures if _LEVEL.search(each.name) or set(each.levels) == {"0", "1"})
    return tuple(each.name for each in figures if each.name not in levels), levels


def is_identifier(column: ColumnSummary) -> bool:
    """By its name, or because its numbers run on one by one."""
    if _IDENTIFIER.search(column.name):
        return True
    if not (column.whole and isinstance(column.minimum, float) and isinstance(column.maximum, float)):
        return False
    return column.distinct == column.rows > _FEWEST_SERIALS and column.maximum - column.minimum < 1.1 * column.rows


def is_call_log(columns: Sequence[ColumnSummary]) -> bool:
    """Whether each row is one call: its dates are scattered, and no column holds a count."""
    dates = next((column for column in columns if column.kind == "date"), None)
    counts = (each for each in columns if each.kind == "number" and each.distinct > 1 and not is_identifier(each))
    return bool(dates and dates.scattered) and not any(_A_COUNT.search(each.name) for each in counts)


def likely_group(columns: Sequence[ColumnSummary], time: Time) -> str | None:
    """The column, such as the market, that tells apart rows which mostly share their dates."""
    dates = next((column for column in columns if column.name == time and column.distinct), None)
    each_date = dates.rows / dates.distinct if dates else 0
    # Numbered markets are too many to pass for codes, but no other whole number has as few values as a date has rows.
    named = (each for each in columns if each.categorical or (each.whole and each.distinct < 1.1 * each_date))
    groups = (
        each for each in named if 1.1 < each_date <= each.distinct <= _MOST_SPARSE * each_date and each is not dates
    )
    return next((each.name for each in sorted(groups, key=lambda each: (each.kind != "text", each.distinct))), None)


def matching_columns(
    ours: Sequence[ColumnSummary], theirs: Sequence[ColumnSummary]
) -> list[tuple[ColumnSummary, ColumnSummary]]:
    """Pairs that share most of their values, whatever their headings, the best first. Codes need one heading too."""
    shares = []
    for one, other in product(*([each for each in side if each.levels] for side in (ours, theirs))):
        if one.kind == other.kind == "text" or (one.categorical and name_key(one.name) == name_key(other.name)):
            keys = [set(map(place_key, each.levels)) for each in (one, other)]
            if 2 * (shared := len(keys[0] & keys[1])) >= min(map(len, keys)) and shared and not keys[1] <= _FLAGS:
                shares.append((shared, one, other))
    return [(one, other) for _, one, other in sorted(shares, key=lambda each: -each[0])]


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
