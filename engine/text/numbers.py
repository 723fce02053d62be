"""Numbers as people write them, and the marks that stand in for one."""

import math
import re
from collections.abc import Sequence

import numpy as np

from engine.common.arrays import Floats
from engine.text.names import tidy

# As in "412 [p]" or "May 2021 (provisional)".
FOOTNOTE = r"(?: ?(?:\[[a-z][^\]]*\]|\((?:[a-z]|provisional|revised|preliminary)\)|[*†‡]+))*"
_FLAGS = r" (?=[a-z])(?-i:b?c?d?e?f?n?p?r?s?u?z?)"  # Eurostat's, as in "892 p" for provisional.
_UNIT = r"(?:US|A|C|NZ|R)?\$|[€£¥₹]|USD|EUR|GBP|AUD|CAD|CHF|kr\.?"
_PLAIN_SIGNS = str.maketrans("−–－．，’％", "---.,'%")
_ACCOUNTING_ZERO = re.compile(rf"(?:{_UNIT})\s*-|-\s+(?:{_UNIT})")  # Excel's Accounting format writes 0 as "$ -".
_SUPPRESSED = re.compile(
    rf":{_FLAGS}|"
    r"(?:<=?|≤) ?\d+(?:[.,]\d+)?%?|[*†‡~^#]+|[-–—]+|\.{2,3}|…|:|[xsc]|[\[(][a-z]{1,3}[\])]|\[low\]|n\.?p\.?|dsu"
    r"|suppressed|unreliable|redacted|masked|withheld|confidential",
    re.IGNORECASE,
)
_MISSING = re.compile(r"|\.|n/?a|n\.a\.?|<na>|nan|nat|null|missing|not (?:applicable|available)", re.IGNORECASE)
_ERROR = re.compile(r"#(?:N/A|NAME\?|[A-Z/0_]{3,12}!)|Err:\d{3}")
# 1.234 or 1,234: a fraction, or over a thousand.
THREE_DIGITS_AFTER_MARK = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:(?:[{thousands}]\d\d)*(?:[{thousands}]\d{{3}})+|(?:[ ']\d{{3}})+)"
    return re.compile(
        rf"(?P<bracket>\()?(?P<sign>[-+]?)(?:(?P<before>{_UNIT}) *(?P<late_sign>-|(?P<late_bracket>\())?)?"
        rf"(?P<digits>(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?P<power>(?:e[-+]?\d+)?)"
        rf"(?: ?(?P<after>%|{_UNIT}))?(?(bracket)\))(?(late_bracket)\))(?:{_FLAGS})?{FOOTNOTE}",
        re.IGNORECASE,
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def _match(text: str, decimal: str) -> re.Match[str] | None:
    return _GRAMMARS[decimal].fullmatch(text if text.isascii() else tidy(text).translate(_PLAIN_SIGNS))


def parse_number(text: str, decimal: str = ".") -> float:
    """NaN if it is not one. A percent or currency sign is dropped, so "12%" is 12; "(12)" is -12."""
    text = text.strip()
    if text.isdecimal():
        number = float(text)
    elif match := _match(text, decimal):
        number = float(match["digits"].translate(_TO_PYTHON[decimal]) + match["power"])
        if match["bracket"] or match["late_sign"] or match["sign"] == "-":
            number = -number
    else:
        return 0.0 if _ACCOUNTING_ZERO.fullmatch(text) else math.nan
    return number if math.isfinite(number) else math.nan


def parse_numbers(texts: Sequence[str], decimal: str = ".") -> Floats:
    return np.fromiter((parse_number(text, decimal) for text in texts), float, len(texts))


def unit_of(text: str, decimal: str) -> str:
    """The percent or currency sign on a number, if it has one."""
    match = None if text[:1].isdecimal() and text[-1].isdecimal() else _match(text, decimal)
    return (match and (match["before"] or match["after"])) or ""


def spell_number(number: float) -> str:
    """As a label: 1.0 is "1"."""
    return "" if math.isnan(number) else repr(float(number) + 0.0).removesuffix(".0")


def is_suppression_mark(text: str) -> bool:
    """A dash counts too: it may mean zero or withheld, so it cannot be dropped as if nothing had been recorded."""
    return bool(_SUPPRESSED.fullmatch(text))


def is_missing_mark(text: str) -> bool:
    """These mean missing among numbers or dates only. Among words, "NA" can be a real category."""
    return bool(_MISSING.fullmatch(text))


def is_spreadsheet_error(text: str) -> bool:
    return bool(_ERROR.fullmatch(text))
