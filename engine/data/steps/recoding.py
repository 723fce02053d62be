"""Steps that change one column: labels, missing codes, bands and the order of levels."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from engine.common.arrays import code_type
from engine.common.problems import InputError, Note
from engine.data.dataset import Dataset
from engine.data.levels import level_key
from engine.data.variable import Variable, text_values
from engine.recipe.steps import Bands, MarkMissing, Order, Recode
from engine.text.numbers import is_suppression_mark
from engine.text.phrases import quoted


def recode(dataset: Dataset, step: Recode) -> Dataset:
    variable = dataset.variable(step.column).with_gaps_named([code for code, label in step.labels.items() if label])
    if not step.keep_others:
        advice = "Edit the step that labels its codes on the Prepare page, and say what each new one means."
        for _, problem in dataset.new_values(step.column, step.labels):
            raise InputError("new_codes", f"{problem} {advice}")
    others = variable.labelled_texts if step.keep_others else [None] * len(variable.texts)
    order = [] if step.keep_others else [label for label in step.labels.values() if label is not None]
    return dataset.with_variable(step.output(), variable.recoded(variable.look_up(step.labels, others), order))


def mark_missing(dataset: Dataset, step: MarkMissing) -> Dataset:
    variable = dataset.variable(step.column)
    marked = variable.is_among(step.codes)
    result = variable.blanked(variable.rows_with(marked))
    if variable.kind == "text" and not variable.labels:
        # Without its "Refused" and "n/a", a column of text may be one of numbers.
        rest = variable.recoded([None if gone else text for text, gone in zip(variable.texts, marked, strict=True)])
        if rest.kind == "number":  # Calling "<5" missing does not make a sum over it complete.
            withheld = variable.rows_with(np.array([*map(is_suppression_mark, variable.texts)], bool))
            result = replace(rest, suppressed=withheld if rest.suppressed is None else withheld | rest.suppressed)
    return dataset.with_variable(step.output(), result)


def cut_into_bands(dataset: Dataset, step: Bands) -> Dataset:
    if not step.cuts or any(low >= high for low, high in pairwise(step.cuts)):
        raise InputError("bad_bands", f'The bands of "{step.column}" need cut points that rise, such as 25, 45, 65.')
    labels = step.labels or step.default_labels(whole=False)
    if not len(labels) == len(set(labels)) == len(step.cuts) + 1:
        raise InputError("bad_bands", f'Give each of the {len(step.cuts) + 1} bands of "{step.column}" its own label.')
    numbers = dataset.numbers(step.column, "")
    codes = np.searchsorted(step.cuts, numbers, "right").astype(code_type(len(labels)))
    codes[np.isnan(numbers)] = -1
    bands = Variable(text_values(codes, labels), dataset.variable(step.column).suppressed, ordered=True)
    return dataset.with_variable(step.output(), bands)


def order_levels(dataset: Dataset, step: Order) -> Dataset:
    variable = dataset.variable(step.column)
    levels = replace(variable, values=dataset.categories(step.column, ""))
    written = [variable.labels.get(level_key(level), level) for level in step.levels]
    last = len(written)
    places = levels.look_up({level: place for place, level in enumerate(written)}, [last] * len(levels.texts))
    order = [levels.texts[place] for place in np.argsort(places, kind="stable")]
    if new := [text for text, place in zip(levels.texts, places, strict=True) if place == last]:
        message = f'"{step.column}" has {quoted(new)}, which its order does not list. They come last.'
        dataset = dataset.noting(Note("new_codes", message, severity="warning"))
    ordered = replace(levels, values=levels.relabelled(levels.texts, order), ordered=True)
    return dataset.with_variable(step.output(), ordered)
