"""Text as categories, with one label for all the spellings of each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.common.arrays import Floats, code_type
from engine.reading.formats.cells import RawColumn
from engine.text.names import category_key
from engine.text.numbers import is_spreadsheet_error

_MOST_CODES = 14
_NON_ANSWER_CODES = (77, 88, 97, 98, 99, 777, 888, 999)


def are_codes(distinct: Floats) -> bool:
    """A few small whole numbers, with perhaps a 77 or a 99 beyond them."""
    ordinary = (value for value in distinct if value not in _NON_ANSWER_CODES)
    return 0 < len(distinct) <= _MOST_CODES + 3 and all(value in range(-9, _MOST_CODES + 1) for value in ordinary)


def categorise(texts: Sequence[str], cells: RawColumn) -> tuple[pd.Categorical, list[str]]:
    """`texts` stand for those of `cells`, and the commonest spelling is the label.

    Also returns the labels that had other spellings."""
    counts = dict.fromkeys(texts, 0)
    for text, count in zip(texts, cells.counts.tolist(), strict=True):
        counts[text] += count
    keys = {text: category_key(text) for text in sorted(counts) if text and not is_spreadsheet_error(text)}
    label_of: dict[str, str] = {}
    for text in sorted(keys, key=counts.__getitem__, reverse=True):
        label_of.setdefault(keys[text], text)
    labels = [text for text, key in keys.items() if label_of[key] == text]
    code_of = {keys[label]: code for code, label in enumerate(labels)}
    codes = np.array([code_of[keys[text]] if text in keys else -1 for text in texts], code_type(len(labels)))
    values = pd.Categorical.from_codes(cells.spread(codes, -1), pd.Index(labels, dtype="str"), validate=False)
    return values, sorted({label_of[key] for text, key in keys.items() if label_of[key] != text})
