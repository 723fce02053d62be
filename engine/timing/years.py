"""Years, and the shorter units of time."""

import re

import numpy as np

from engine.text.numbers import FOOTNOTE

FIRST_YEAR, LAST_YEAR = 1800, 2200  # A number outside these is not taken for a year.
SECOND, DAY = np.timedelta64(1, "s"), np.timedelta64(1, "D")
_SPAN = re.compile(rf"(?:FY ?)?(\d{{4}}) ?(?:[-–—/_]|to) ?(?:[a-z]+ )?(\d{{4}}|\d\d){FOOTNOTE}", re.IGNORECASE)


def span_midpoint(text: str) -> float:
    found = _SPAN.fullmatch(text)
    if not found:
        return np.nan
    first, last = int(found[1]), int(found[2])
    if len(found[2]) == 2:  # "2011-12" is a span only if it ends the next year; "2011-03" is a month.
        return first + 0.5 if (first + 1) % 100 == last else np.nan
    return (first + last) / 2 if first <= last else np.nan
