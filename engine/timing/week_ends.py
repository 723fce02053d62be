"""Whether a week is dated by its last day or by its first."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from engine.common.arrays import Dates
from engine.common.problems import Ambiguity
from engine.recipe.reading import ColumnReading
from engine.text.vocabulary import end_named, mentions_week_ending, says_ending
from engine.timing.calendar import weekdays
from engine.timing.loose_forms import is_range

_WEEKDAYS = str.split("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
_FRIDAY, _SUNDAY = 4, 6
_FEWEST_WEEKS, _GLANCE = 3, 2000
_NUMBERED_WEEK = re.compile(
    r"(?:19|20)\d\d\W*(?:[a-z ]*w[a-z ]*)?\d\d?|(?:e?w|wk|[a-z ]*week) ?\d\d?\W+\d{4}", re.IGNORECASE
)


def with_ends(clues: ColumnReading, name: str, caption: str, dates: Sequence[str] | None) -> ColumnReading:
    """`dates` are the column's cells. If it holds none, its name may be a date, beside words for something else."""
    if clues.ends is not None:
        return clues
    if dates is None:
        return replace(clues, ends=says_ending(name) or (mentions_week_ending(caption) or None))
    return replace(clues, ends=ends_as_written(f"{name} {caption}".strip(), dates))


def ends_as_written(heading: str, cells: Sequence[str] = ()) -> bool | None:
    """None if neither says. A range or a week's number is read as its first day, whatever the heading."""
    cells = [cell for cell in cells[:_GLANCE] if any(map(str.isdecimal, cell))]
    if cells and all(is_range(cell) or _NUMBERED_WEEK.fullmatch(cell) for cell in cells):
        return False
    return any(map(says_ending, cells)) or end_named(heading)


def ends_by_weekday(dates: Dates, name: str, titles: Sequence[str]) -> bool:
    """For dates whose heading does not say. Few weeks start on a Friday or a Saturday, but many on a Sunday."""
    day = _only_weekday(dates)
    if day is None:
        return False
    hints = [title for title in titles if mentions_week_ending(title)]
    if day >= _FRIDAY and any(_fits(title, day) for title in hints):
        return True
    if not hints and not _FRIDAY <= day < _SUNDAY:
        return False
    sign = "a title or a note speaks of weeks ending" if hints else "the file does not say what they mark"
    raise Ambiguity(
        "week_ending",
        f'The dates in "{name}" all fall on a {_WEEKDAYS[day]}, and {sign}. Each could be the last day of its week, '
        "or the first.",
        'Say which in the import wizard, or set the column\'s "ends" to true or false in the analysis file.',
    )


def _fits(title: str, day: int) -> bool:
    """In "Up to the week ending 2 March", the title only dates the report. Weeks may well start on a Sunday."""
    named = {at for at, name in enumerate(_WEEKDAYS) if re.search(rf"\b{name[:3]}(?:{name[3:]}s?)?\b", title, re.I)}
    if day == _SUNDAY:
        return bool(re.search(r"(?:end\w*|w/e)(?:(?: on)? sun|\W*$)", title, re.I))
    return named <= {day}


def _only_weekday(dates: Dates) -> int | None:
    for some in (dates[:_GLANCE], dates):  # A glance rules out most long files.
        known = some[~np.isnat(some)].astype("datetime64[D]")
        days = weekdays(known)
        if (days != days[:1]).any():
            return None
    gaps = np.diff(np.unique(known)).astype(int)
    return int(days[0]) if len(gaps) >= _FEWEST_WEEKS - 1 and gaps.min() <= 28 else None
