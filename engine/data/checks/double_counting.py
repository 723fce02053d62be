"""Sums that would be wrong: of a total and its parts, or of figures in different units."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from scipy.special import rel_entr

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError, Note, doubt
from engine.data.dataset import Dataset
from engine.data.variable import Variable
from engine.reading.formats.cells import RawColumn
from engine.reading.layout.body import Records
from engine.reading.layout.total_levels import find_totals
from engine.reading.values.dialect import Dialect
from engine.text.phrases import quoted
from engine.text.shapes import Texts
from engine.text.vocabulary import tells_units_apart

_ROUNDING = 1e-3
_CLEAR_LEAD = 0.98  # Among rows of nearly one size, the sum is a multiple of the largest by nature.
_EVIDENCE = 9.0  # Minus the log of a chance of about 1 in 10,000.
_MOST_SERIES = 200


def totals_and_parts(cells: Integers, amounts: Sequence[Floats]) -> tuple[Flags, Flags]:
    """The rows that add up the others of their cell, such as a date, and those others. No label is read.

    With a total among its rows, a cell's sum is twice its largest row, and with subtotals a higher multiple, in every
    column of `amounts`.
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
    if _evidence(largest[telling], fits[telling]) < _EVIDENCE:
        return nothing, nothing
    matched, is_top = (fits & (largest > 0))[cells], np.arange(len(cells)) == top[cells]
    return matched & is_top, matched & ~is_top


def _evidence(sums: Floats, fits: Flags) -> float:
    """Minus the log of the chance that so many of the `sums` fit.

    A Poisson count of m meets a given sum with a probability under 1 / sqrt(m). The matches are held against that by
    Chernoff's bound, exp(-n KL(share matched, chance)).
    """
    # A plan that repeats the same figures every week is one piece of evidence.
    sizes, first = np.unique(sums, return_index=True)
    share, chance = fits[first].mean(), np.clip(sizes**-0.5, 0.05, 0.6).mean()
    return len(sizes) * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)) if share > chance else 0


def subtotals(cells: Integers, amounts: Sequence[Floats]) -> Flags:
    """The rows that add up only some others of their cell, as a region's file does those of its sites.

    The first row of every cell makes one series, the second another, and so on. From the smallest up, each is regressed
    on the smaller ones: a subtotal's coefficients are 1 for its parts and 0 for the rest.
    """
    found, sizes = np.zeros(len(cells), bool), np.bincount(cells, minlength=1)
    count = int(np.bincount(sizes, sizes).argmax())
    if not 2 < count <= _MOST_SERIES or np.count_nonzero(sizes == count) < count:
        return found
    order = np.argsort(cells, kind="stable")
    rows = order[sizes[cells[order]] == count].reshape(-1, count)  # Cells by series.
    tables = np.nan_to_num([each[rows] for each in amounts])
    products, plain = tables[0].T @ tables[0], list[int]()
    for series in np.argsort(products.diagonal()).tolist():
        weights = np.rint(np.linalg.lstsq(products[np.ix_(plain, plain)], products[plain, series])[0])
        parts, own = tables[..., np.compress(weights == 1, plain).astype(int)], tables[..., series]
        fits = np.isclose(parts.sum(2), own, _ROUNDING).all(0)
        telling = (np.count_nonzero(parts[0], axis=1) > 1) & (own[0] > 0)
        # A table of counts has many sets of smaller series to choose from, and one may fit here and there.
        if telling.any() and fits.mean() > 0.9 and _evidence(own[0, telling], fits[telling]) >= _EVIDENCE:
            found[rows[fits & telling, series]] = True
        else:
            plain.append(series)
    return found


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
    totals = totals_and_parts(cell_of_part, amounts)[0]
    totals = (totals if totals.any() else subtotals(cell_of_part, amounts))[parts]
    return _doubts(dataset, rows[totals], names[0], advice, setting)


def labelled_total_doubts(
    dataset: Dataset, rows: Integers, cells: Integers, name: str, labels: Sequence[str]
) -> Iterator[Note]:
    """The columns `labels` tell apart the rows of a cell, so their order and their files no longer matter."""
    order = np.lexsort([dataset.codes(label)[rows] for label in labels])
    if found := list(total_doubts(dataset, rows[order], cells[order], [name])):
        return iter(found)
    words = [_as_cells(dataset.variable(label), rows) for label in labels]
    times, amounts = map(RawColumn.of_numbers, (cells, dataset.numbers(name, "")[rows]))
    kinds = ["date", *["word"] * len(words), "number"]
    records = Records(["", *labels, name], [times, *words, amounts], kinds, Dialect([]))
    sure = [each.rows for each in find_totals(records, np.ones(len(rows), bool), {}) if each.certain and each.column]
    return _doubts(dataset, rows[np.any(sure, axis=0)] if sure else rows[:0], name)


def _as_cells(variable: Variable, rows: Integers) -> RawColumn:
    return RawColumn(Texts(["", *variable.labelled_texts]), variable.distinct[0][rows].astype(np.int32) + 1)


def _doubts(dataset: Dataset, totals: Integers, name: str, advice: str = "", setting: str = "") -> Iterator[Note]:
    if len(totals):
        advice = advice or "If they are totals, remove their file or leave them out with a filter on the Prepare page."
        yield doubt(
            "total_rows",
            name,
            f'In "{name}", {dataset.describe_rows(totals)} equal the sum of other rows for the same time, '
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
