"""What columns, groups, counts and money are called where people read the results."""

import re
from dataclasses import dataclass, field

from engine.recipe.analysis import Words
from engine.results.formats import with_unit
from engine.text.phrases import listed

_KNOWN = "TV GRP GRPs TRP TRPs TARP TARPs OOH NRT BMI SES GP ID HIV COPD COVID LGBT SMS USD EUR GBP"
_ACRONYMS = {word.lower(): word for word in _KNOWN.split()}
_WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z]{2})(?=[A-Z][a-z])")


def tidied(column: str) -> str:
    """age_group is "Age group", and tv_grp "TV GRP". A name with spaces was written for people, and keeps its words."""
    if " " in column or column.isupper():
        words = column.replace("_", " ").split()
    else:
        words = [word.lower() if word.istitle() else word for word in _WORD_BREAK.split(column) if word]
    return capitalised(" ".join(_ACRONYMS.get(word, word) for word in words)) or column


def capitalised(text: str) -> str:
    """For the start of a sentence or a label. A word such as "eCig" keeps its own capitals."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def _within_sentence(text: str) -> str:
    """A name whose second word has a capital too, such as "Quit Now", is taken for a proper one."""
    first, second, *_ = (*text.split(" "), "")
    return text[:1].lower() + text[1:] if first[1:].islower() and not second.istitle() else text


@dataclass(frozen=True)
class Names:
    """`files` stand in for a source that the user has not named."""

    words: Words = field(default_factory=Words)
    files: tuple[str, ...] = ()

    def column(self, name: str) -> str:
        """For a label, or the start of a sentence."""
        return capitalised(self.words.columns.get(name) or tidied(name))

    def within(self, name: str) -> str:
        """For the middle of a sentence: "by age group", but "by TV GRP"."""
        return _within_sentence(self.words.columns.get(name) or tidied(name))

    def group(self, column: str, level: str) -> str:
        return self.words.groups.get(column, {}).get(level) or level

    def noun(self, otherwise: str) -> str:
        """What is counted or who was asked, in the plural and for the middle of a sentence."""
        return self.words.noun or otherwise

    def money(self, amount: str) -> str:
        """As in "$1,200", "-£5" or "1,200 kr": letters follow the number, and a sign leads it."""
        return with_unit(amount, self.words.currency)

    @property
    def source(self) -> str:
        return self.words.source or listed(dict.fromkeys(self.files), 2)


TIDIED = Names()
