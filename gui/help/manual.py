"""Where the manual is, and what it says about each setting and term.

The panels take their titles and tooltips from its tables, so that the window and the help never disagree.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import resources

FOLDER = Path(resources.__file__).parent.parent / "docs"
CONTENTS_PAGE = "index.md"
SETTINGS_PAGE = "settings.md"
GLOSSARY_PAGE = "glossary.md"

_SETTING_ROW = re.compile(r"^\| \*\*(.+?)\*\* \| (.+?) \| `([\w.]+)` \|$", re.MULTILINE)
_TERM_ROW = re.compile(r"^\| \*\*(.+?)\*\* \| (.+?) \|$", re.MULTILINE)


class Wording(NamedTuple):
    title: str
    explanation: str


@cache
def wordings() -> dict[str, Wording]:
    """By recipe key, such as "survey.outcome"."""
    page = (FOLDER / SETTINGS_PAGE).read_text(encoding="utf-8")
    return {key: Wording(title, explanation) for title, explanation, key in _SETTING_ROW.findall(page)}


@cache
def glossary() -> dict[str, str]:
    return dict(_TERM_ROW.findall((FOLDER / GLOSSARY_PAGE).read_text(encoding="utf-8")))


@cache
def _any_term() -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(glossary(), key=len, reverse=True)))
    return re.compile(rf"\b((?:{longest_first})s?)\b", re.IGNORECASE)


def with_terms(text: str) -> Iterator[tuple[str, str]]:
    """The text in pieces, each with the glossary's term if it is the first mention of one, and otherwise with ""."""
    unseen = {term.lower(): term for term in glossary()}
    for piece in _any_term().split(text):
        yield piece, unseen.pop(piece.lower(), "") or unseen.pop(piece.lower().removesuffix("s"), "")
