"""Years as people write them: with two digits, or as a span."""

import re
from collections.abc import Sequence

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.text.numbers import FOOTNOTE

FIRST_YEAR, LAST_YEAR = 1800, 2200  # A number outside these is not taken for a year.
SECOND, DAY = np.timedelta64(1, "s"), np.timedelta64(1, "D")

_SPAN = re.compile(rf"(?:[SF]?FY ?)?(\d{{4}}) ?(?:[-–—/_]|to) ?(?:[a-z]+ )?(\d{{4}}|\d\d){FOOTNOTE}", re.IGNORECASE)
_LONGEST_SHORT_SPAN = 10  # Years, where the last has only two digits.


def full_years(years: Floats | Integers) -> Floats:
    """97 is 1997, and 02 is 2002."""
    return np.where(years < 50, years + 2000, np.where(years < 100, years + 1900, years))


def span_of(text: str) -> tuple[float, float]:
    """The first year and the last. NaN if it cannot be a span."""
    if found := _SPAN.fullmatch(text):
        first, last = int(found[1]), int(found[2])
        length = last - first if last > 99 else (last - first) % 100
        if (length >= 0 and last > 99) or 0 < length <= _LONGEST_SHORT_SPAN:
            return first, first + length
    return np.nan, np.nan


def are_spans(texts: Sequence[str]) -> bool:
    """2001-02 and 2005-08 are spans. But 2001-02 and 2001-03 are months, and so is a lone 2001-05."""
    spans = {span_of(text) for text in texts if text[:1].isdecimal() and not text.isdecimal()}
    firsts, lasts = ({span[end] for span in spans if span[0] <= span[1]} for end in (0, 1))
    return len(firsts) == len(lasts) == len(spans) > 1 or (
        len(spans) == 1 and any(last - first == 1 for first, last in spans)
    )
