"""How a column of one file differs from the same column of others. Light: it needs no pandas."""

from collections.abc import Mapping
from typing import NamedTuple

from engine.data.levels import level_key
from engine.data.summary import ColumnSummary
from engine.text.phrases import listed

_LARGE_SHIFT = 0.25  # Of all answers. A code that changed its meaning usually moves by far more than a year's trend.
_MOST_CODES = 60


class CodeShares(NamedTuple):
    code: str
    rows: int
    share: float
    earlier_share: float | None  # None if the others lack the code.


def code_shares(own: ColumnSummary, earlier: ColumnSummary) -> list[CodeShares]:
    before = {level_key(code): share for code, share in _shares(earlier.levels).items()}
    return [
        CodeShares(code, own.levels[code], share, before.get(level_key(code)))
        for code, share in _shares(own.levels).items()
    ]


def difference(own: ColumnSummary | None, earlier: ColumnSummary | None) -> str:
    """In a few words. Empty if there is nothing to look at."""
    if own is None:
        return "Not in this file"
    if earlier is None or not (0 < earlier.distinct <= _MOST_CODES) or earlier.kind == "date":
        return ""
    if not own.levels:
        return "Many more values" if own.distinct else "Empty in this file"
    shares = code_shares(own, earlier)
    if new := [each.code for each in shares if each.earlier_share is None]:
        return f"New: {listed(new, 4)}"
    shifted = any(abs(each.share - (each.earlier_share or 0)) > _LARGE_SHIFT for each in shares)
    return "Very different shares" if shifted else ""


def _shares(levels: Mapping[str, int]) -> dict[str, float]:
    total = sum(levels.values())
    return {code: count / total for code, count in levels.items()}
