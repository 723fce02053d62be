"""The words that tables use for a non-answer and for a total. No list is complete, so these only ever suggest."""

import re

_NON_ANSWER = re.compile(
    r"\b(?:(?:don.?t|do not|doesn.?t|does not) know|un(?:known|sure)|refus\w*|declin\w*|skip\w*|missing|prefer|dk"
    r"|no (?:answer|response|reply|data)|not (?:known|sure|asked|answered|stated|ascertained|applicable|available"
    r"|recorded|reported)|n/a|nan?|null)\b|^(?:\.[a-z]?|-+[a-z]?|\?+|#\w.*)$",
    re.IGNORECASE,
)
TOTALS = ("total", "subtotal", "sub-total", "grand total", "sub total", "sum", "i alt", "summa", "summe", "gesamt")
TOTAL_WORDS = rf"(?:{'|'.join(TOTALS)})s?|total[te]|totaal|totaux|insgesamt|合計|合计"
_SUMMARY = re.compile(rf"\b(?:{TOTAL_WORDS}|average|mean|median|overall|all)\b", re.IGNORECASE)


def is_non_answer(text: str) -> bool:
    return bool(_NON_ANSWER.search(text))


def mentions_total(cell: object) -> bool:
    return isinstance(cell, str) and bool(_SUMMARY.search(cell))
