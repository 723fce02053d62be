"""Puts files' columns end to end, whatever type and spelling each file gave them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.common.arrays import code_type, count_codes
from engine.common.problems import Note
from engine.data.levels import level_key
from engine.data.variable import Variable, text_values
from engine.text.names import category_key
from engine.text.phrases import quoted
from engine.timing.date_parts import dates_from_numbers

_MOST_CODES = 30


def stack(parts: Sequence[Variable]) -> Variable:
    if len(parts) == 1:
        return parts[0]
    if any(part.kind == "date" for part in parts):
        parts = [_as_dates(part) for part in parts]
    elif any(part.kind == "number" and not part.missing.all() for part in parts):
        # Beside files of numbers, a file of little but "<5" holds suppressed numbers, and not categories.
        parts = [part.as_suppressed_numbers() if part.kind == "text" else part for part in parts]
    suppressed = marks = None
    if any(part.suppressed is not None for part in parts):
        masks = [np.zeros(len(part.values), bool) if part.suppressed is None else part.suppressed for part in parts]
        suppressed = np.concatenate(masks)
        texts = [blank(len(part.values)) if part.marks is None else Variable(part.marks) for part in parts]
        marks = _stack_text(texts, False, False).categories
    labels = _shared_labels(parts)
    # A part with no values at all has no type of its own.
    filled = [part for part in parts if not part.missing.all()] or parts[:1]
    kinds = {part.kind for part in filled}
    if labels is None or kinds not in ({"number"}, {"date"}):
        return replace(
            _stack_text(parts, labels is None, kinds != {"text"}), suppressed=suppressed, labels=labels or {}
        )
    dtype = np.asarray(filled[0].values).dtype
    values = [np.asarray(part.values) if part in filled else np.full(len(part.values), None, dtype) for part in parts]
    return Variable(np.concatenate(values), suppressed, labels, marks=marks)


def blank(rows: int) -> Variable:
    return Variable(np.full(rows, np.nan))


def new_codes(name: str, stacked: Variable, titles: Sequence[str], lengths: Sequence[int]) -> Iterator[Note]:
    """Names the codes that a file brings to a column of a few codes, and that no earlier file had."""
    if len(titles) == 1 or stacked.kind == "date" or len(pd.unique(stacked.values[:1000])) > _MOST_CODES:
        return
    codes, values = stacked.distinct
    if len(values) > _MOST_CODES:
        return
    seen = np.zeros(len(values), bool)
    for title, own in zip(titles, np.split(codes, np.cumsum(lengths)[:-1]), strict=True):
        present = count_codes(own, len(values)) > 0
        # A column that shares no value with earlier files, such as the year, is not a set of codes.
        if (present & seen).any() and (new := np.flatnonzero(present & ~seen)).size:
            texts = quoted((stacked.labelled_texts[place] for place in new), 12)
            yield Note("new_codes", f'In {title}, "{name}" has {texts}, which no earlier file has.', "data.files")
        seen |= present


def _as_dates(part: Variable) -> Variable:
    """Beside files of dates, numbers such as 43831 are dates that lost their format."""
    if part.kind != "number":
        return part
    dates = Variable(dates_from_numbers(np.asarray(part.values)), part.suppressed)
    return dates if np.array_equal(dates.missing, part.missing) else part


def _shared_labels(parts: Sequence[Variable]) -> dict[str, str] | None:
    """None if files give one code different meanings, so that only the labels can be stacked."""
    labels: dict[str, str] = {}
    for part in parts:
        for code, label in part.labels.items():
            if category_key(labels.setdefault(code, label)) != category_key(label):
                return None
    return labels


def _stack_text(parts: Sequence[Variable], by_label: bool, beside_numbers: bool) -> Variable:
    """Beside a file of numbers, the text "01" is the number 1. Among text alone it may be a code of its own."""
    key = level_key if beside_numbers else category_key
    places: dict[str, int] = {}
    spellings: list[str] = []
    tables = []
    for part in parts:
        table = []
        for text in part.labelled_texts if by_label else part.texts:
            table.append(places.setdefault(key(text), len(places)))
            if len(places) > len(spellings):
                spellings.append(text)
        tables.append([*table, -1])
    dtype = code_type(len(places))
    codes = [np.array(table, dtype).take(part.distinct[0]) for table, part in zip(tables, parts, strict=True)]
    return Variable(text_values(np.concatenate(codes), spellings), ordered=by_label)
