"""When two spellings are the same column name, or the same category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

_NUMBER = re.compile(r" \(\d+\)$")
_GARBLED = re.compile(r"[Â-ô][^\x00-\x7f]")  # As in "QuÃ©bec", which is UTF-8 read as Western European.
_DASH = re.compile(r" ?[-‐‑‒–—−] ?")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff]")


def tidy(text: str) -> str:
    """Without stray spaces, line breaks, garbled letters or characters that cannot be seen."""
    if not (text.isascii() and text.isprintable()):
        if _GARBLED.search(text):
            from ftfy import fix_encoding  # Slow to import, and seldom needed.

            text = fix_encoding(text)
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def category_key(text: str) -> str:
    """Equal for labels that differ only in case, stray spaces, a last full stop, or the form of a letter or dash."""
    return _DASH.sub("-", unicodedata.normalize("NFKC", tidy(text))).replace("’", "'").casefold().removesuffix(".")


@lru_cache(4096)
def name_key(name: str) -> str:
    """Equal for column names that differ only in case, spacing and underscores."""
    return category_key(name).replace(" ", "").replace("_", "")


def namesakes(header: Sequence[str], name: str) -> list[str]:
    """The columns that `name` could mean: its exact spelling, or else those alike, or else its numbered repeats."""
    if name in header:
        return [name]
    key = name_key(name)
    repeats = [other for other in header if other.endswith(")") and name_key(_NUMBER.sub("", other)) == key]
    return [other for other in header if name_key(other) == key] or (repeats if repeats[1:] else [])


def matching_names(header: Sequence[str], wanted: Collection[str] | None) -> list[str]:
    """In the header's order and spelling."""
    found = {other for name in wanted or () for other in namesakes(header, name)}
    return [name for name in header if wanted is None or name in found]


def unique_names(names: Sequence[str]) -> tuple[str, ...]:
    """A blank name becomes "Column 3". Two "Calls" are "Calls (1)" and "Calls (2)", so neither is used by accident."""
    stems = [name or f"Column {number}" for number, name in enumerate(names, 1)]
    counts = Counter(stems)
    numbers: Counter[str] = Counter()

    def numbered(stem: str) -> str:
        name = stem
        while name in counts:
            numbers[stem] += 1
            name = f"{stem} ({numbers[stem]})"
        return name

    return tuple(stem if counts[stem] == 1 else numbered(stem) for stem in stems)
