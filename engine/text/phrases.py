"""Wording that messages and findings share."""

from collections.abc import Iterable, Mapping

_MOST_HEADLINE_WORDS = 25


def listed(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    words = list(items)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(map(str, words[:-1])), *map(str, words[-1:])]))


def quoted(items: Iterable[object], most: int = 5) -> str:
    return listed((f'"{item}"' for item in items), most)


def counted(number: float, noun: str, plural: str = "") -> str:
    """As in "1 row" or "1,200 rows"."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def out_of(some: int, total: int, noun: str) -> str:
    """As in "3 of 9 groups", "all 9 groups" or "neither group"."""
    if total <= 2 and some in (0, total):
        return {(0, 1): f"no {noun}", (1, 1): f"the one {noun}", (0, 2): f"neither {noun}"}.get(
            (some, total), f"both {noun}s"
        )
    return f"{'all' if some == total else f'{some} of' if some else 'none of the'} {counted(total, noun)}"


def fullest_headline(*wordings: str) -> str:
    """The first that is short enough, or else the last."""
    return next((each for each in wordings if len(each.split()) <= _MOST_HEADLINE_WORDS), wordings[-1])


def confidence_label(confidence: float) -> str:
    """As in "95%" or "97.5%"."""
    return f"{100 * confidence:g}%"


def p_phrase(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def withholding(text: str, withheld: Mapping[str, str]) -> str:
    """With each private text, and any quotation marks around it, replaced by the words that stand for it."""
    for private in sorted(withheld, key=len, reverse=True):
        text = text.replace(f'"{private}"', private).replace(private, withheld[private])
    return text
