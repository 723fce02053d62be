"""The words that tables use for a non-answer, a total and a unit. No list is complete, so these only ever suggest."""

import re
from collections.abc import Collection

_NON_ANSWER = re.compile(
    r"\b(?:(?:don.?t|do not|doesn.?t|does not) know|un(?:known|sure)|refus\w*|declin\w*|skip\w*|missing|prefer|dk"
    r"|no (?:answer|response|reply|data)|not (?:known|sure|asked|answered|stated|ascertained|applicable|available"
    r"|recorded|reported)|n/a|nan?|null)\b|^(?:\.[a-z]?|-+[a-z]?|\?+|#\w.*)$",
    re.IGNORECASE,
)
TOTALS = ("total", "subtotal", "sub-total", "grand total", "sub total", "sum", "i alt", "summa", "summe", "gesamt")
TOTAL_WORDS = rf"(?:{'|'.join(TOTALS)})s?|total[te]|totaal|totaux|insgesamt|合計|合计"
_SUMMARY = re.compile(rf"\b(?:{TOTAL_WORDS}|average|mean|median|overall|all)\b", re.IGNORECASE)
_UNITS = {
    "money": "spend|spent|spending|costs?|budget|dollars|[$£€]",
    "rating points": "grps?|tarps?|trps?|ratings?",
    "impressions": "impressions|imps",
    "spots": "spots",
    "clicks": "clicks",
}
_MEASURE = re.compile(r"(?:metric|measure|unit|kpi)s?", re.IGNORECASE)


def is_non_answer(text: str) -> bool:
    return bool(_NON_ANSWER.search(text))


def mentions_total(cell: object) -> bool:
    return isinstance(cell, str) and bool(_SUMMARY.search(cell))


def unit_named(text: str) -> str | None:
    """The unit of media figures that a heading or a label names."""
    return next(
        (unit for unit, words in _UNITS.items() if re.search(rf"(?<![a-z])({words})(?![a-z])", text.lower())), None
    )


def tells_units_apart(heading: str, values: Collection[str]) -> bool:
    """Whether a column's values are different measures, as "GRPs" and "Spend" are."""
    units = set(map(unit_named, values))
    return (len(units - {None}) > 1 and None not in units) or (len(values) > 1 and bool(_MEASURE.fullmatch(heading)))
