"""Sums that would be wrong: of a total and its parts, or of figures in different units."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy.special import rel_entr

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError, Note, doubt
from engine.data.dataset import Dataset
from engine.data.variable import Variable
from engine.text.phrases import quoted
from engine.text.vocabulary import tells_units_apart

_ROUNDING = 1e-3
_CLEAR_LEAD = 0.98  # Among rows of nearly one size, the sum is a multiple of the largest by nature.
_EVIDENCE = 9.0  # Minus the log of a chance of about 1 in 10,000.


def totals_and_parts(cells: Integers, amounts: Sequence[Floats]) -> tuple[Flags, Flags]:
    """The rows that add up the others of their cell, such as a date, and those others. No label is read.

    With a total among its rows, a cell's sum is twice its largest row, and with subtotals a higher multiple, in every
    column of `amounts`. A Poisson count of m meets such a sum by chance with a probability under 1 / sqrt(m). The
    matches are held against that by Chernoff's bound, exp(-n KL(share matched, chance)).
    """
    nothing = np.zeros(len(cells), bool)
    if len(cells) < 3 or np.bincount(cells).max() < 3:
        return nothing, nothing
    cells, columns = Variable(cells).distinct[0], [np.nan_to_num(each) for each in amounts]
    order, ends = np.lexsort((columns[0], cells)), np.cumsum(np.bincount(cells))
    top = order[ends - 1]
    largest, second = columns[0][top], columns[0][order[ends - 2]]
    telling = (np.bincount(cells, columns[0] > 0) > 2) & (second < _CLEAR_LEAD * largest)
    if not telling.any():
        return nothing, nothing
    multiples = np.rint(np.bincount(cells, columns[0])[telling] / largest[telling]).astype(int)
    multiple = np.bincount(multiples.clip(2)).argmax()
    fits = np.all([np.isclose(np.bincount(cells, each), multiple * each[top], _ROUNDING) for each in columns], axis=0)
    # A plan that repeats the same figures every week is one piece of evidence.
    sizes, first = np.unique(largest[telling], return_index=True)
    share, chance = fits[telling][first].mean(), np.clip(sizes**-0.5, 0.05, 0.6).mean()
    if share < chance or len(sizes) * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)) < _EVIDENCE:
        return nothing, nothing
    matched, is_top = (fits & (largest > 0))[cells], np.arange(len(cells)) == top[cells]
    return matched & is_top, matched & ~is_top


def total_doubts(
    dataset: Dataset,
    rows: Integers,
    cells: Integers,
    names: Sequence[str],
    advice: str = "",
    setting: str = "",
    across: str | None = None,
) -> Iterator[Note]:
    """`cells` has a number for each of `rows`, and the first of `names` is the largest amount.

    With `across`, that column's levels are compared, and not single rows.
    """
    parts: Integers = np.arange(len(rows))
    if across:
        levels = dataset.codes(across)[rows] + 1
        parts = Variable(cells * (levels.max(initial=0) + 1) + levels).distinct[0]
    cell_of_part = np.zeros(parts.max(initial=-1) + 1, np.intp)
    cell_of_part[parts] = cells
    amounts = [np.bincount(parts, np.nan_to_num(dataset.numbers(name, setting)[rows])).astype(float) for name in names]
    totals = totals_and_parts(cell_of_part, amounts)[0][parts]
    if totals.any():
        advice = advice or "If they are totals, remove their file or leave them out with a filter on the Prepare page."
        yield doubt(
            "total_rows",
            names[0],
            f'In "{names[0]}", {dataset.describe_rows(rows[totals])} equal the sum of other rows for the same time, '
            f"which would then count more than once. {advice}",
            setting,
        )


def refuse_mixed_units(labels: Dataset, kept: Dataset, apart: Collection[str], advice: str) -> None:
    """For a step that adds rows up, but within the columns `apart`. `labels` has the columns that `kept` lacks."""
    for name, variable in labels.variables.items():
        if variable.kind == "text" and name not in map(labels.spelling, apart):
            values = kept.values_kept(name) if kept.spelling(name) else variable.texts
            if tells_units_apart(name, values):
                message = f'"{name}" has {quoted(values)}, which are different measures and cannot be added together.'
                raise InputError("mixed_units", f"{message} {advice}")
