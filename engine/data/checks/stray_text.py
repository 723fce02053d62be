"""Text that may be about one person, such as a name and number typed into the wrong cell. No export quotes it."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from engine.data.dataset import Dataset

_FREE_TEXT = re.compile(r"[^\W\d_]{2}.*[ ,@\d]|[ @\d].*[^\W\d_]{2}")
_CONTACT = re.compile(r"\S@\S|(?<![\d.-])(?!\d{4}-\d\d-\d\d)\d{2,}(?:[ ().-]+\d{2,})*(?<=\d{3})")
_PHONE_DIGITS = 7
_MOST_ROWS = 2
_FEW_STRAYS = 0.05  # Of the rows. More are a column's ordinary labels.


def has_contact_details(text: str) -> bool:
    found = (match[0] for match in _CONTACT.finditer(text) if not re.fullmatch(r"[\d.]+|\d{4}-\d{4}", text))
    return any("@" in each or sum(map(str.isdigit, each)) >= _PHONE_DIGITS for each in found)


def stray_texts(dataset: Dataset) -> dict[str, str]:
    """Each stray cell's text, and the words that stand for it."""
    strays = {}
    for variable in dataset.variables.values():
        if variable.kind == "text":
            counts, texts = variable.counts(), variable.distinct[1]
            rare = np.flatnonzero((counts > 0) & (counts <= _MOST_ROWS))
            found = [place for place in rare if _FREE_TEXT.search(texts[place]) or has_contact_details(texts[place])]
            for place in found if len(found) <= max(_FEW_STRAYS * len(dataset), 1) else ():
                strays[texts[place]] = f"the text in {dataset.describe_rows(variable.distinct[0] == place)}"
    return strays


def without_contact_details(dataset: Dataset, groups: Iterable[str]) -> Dataset:
    """A stray cell in a column of groups is a group of its own, whose name would head a row of every table."""
    private = {text: words for text, words in dataset.withheld.items() if has_contact_details(text)}
    for name in groups if private else ():
        variable = dataset.variable(name)
        if variable.kind == "text" and private.keys() & set(variable.texts):
            renamed = variable.relabelled([private.get(text, text) for text in variable.texts])
            dataset = dataset.with_variable(name, replace(variable, values=renamed))
    return dataset
