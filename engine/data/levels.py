"""Codes and labels as text: how they are written, matched and ordered."""

import re

from engine.recipe.base import Level
from engine.text.names import category_key
from engine.text.vocabulary import is_non_answer

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]\d+)?")
_BELOW = re.compile(r"(<|≤|under\b|below\b|less than\b|up to\b)\s*")
_ABOVE = re.compile(r"(>=?|≥|over\b|above\b|more than\b)\s*")
_PLACE_FILLER = re.compile(r"\b(?:dma|market)\b|[\W_]")
_NO_ANSWER_CODE = re.compile(r"-\d+|[789]+")
_DIGITS = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")


def level_text(level: Level) -> str:
    """1.0 is "1"."""
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def level_number(text: str) -> float | None:
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else None


def level_key(level: Level) -> str:
    """Equal for 1, "1", "01" and "1.0", and for labels that differ only in case and stray spaces."""
    key = category_key(level_text(level))
    number = level_number(key)
    return key if number is None else level_text(number + 0.0)


def place_key(name: str) -> str:
    """Equal for two files' names for one market, as "St. Louis DMA" and "ST LOUIS" are."""
    key = level_key(name)
    return key if level_number(key) is not None else _PLACE_FILLER.sub("", key) or key


def may_be_no_answer(level: str) -> bool:
    """As "Refused", 9 or -8 may. Beside a yes, such a value never passes for no unasked."""
    return is_non_answer(level) or bool(_NO_ANSWER_CODE.fullmatch(level_key(level)))


def natural_order(label: str) -> tuple[list[str | float], int]:
    """A sort key that puts "5-9" before "10-14", and "<5" before both."""
    text, side = re.sub(r"(?<=\d),(?=\d{3}\b)", "", category_key(label)), 0
    for prefix, place in ((_BELOW, -1), (_ABOVE, 1)):
        if found := prefix.match(text):
            text, side = text[found.end() :].lstrip("= "), place
    pieces: list[str | float] = [float(piece) if n % 2 else piece for n, piece in enumerate(_DIGITS.split(text))]
    return (pieces[:2] if side < 0 else pieces), side
