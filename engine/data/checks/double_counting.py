"""Sums that would be wrong: of a total and its parts, or of figures in different units."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError, Note, doubt
from engine.data.checks.subtotals import EVIDENCE, ROUNDING, evidence, subtotals
from engine.data.checks.summary_rows import followers, sums_over_time
from engine.data.dataset import Dataset
from engine.data.variable import Variable
from engine.reading.formats.cells import RawColumn
from engine.reading.layout.body import Records
from engine.reading.layout.total_levels import find_totals
from engine.reading.values.dialect import Dialect
from engine.text.phrases import quoted
from engine.text.shapes import Texts
from engine.text.vocabulary import tells_units_apart

_CLEAR_LEAD = 0.98  # Among rows of nearly one size, the sum is a multiple of the largest by nature.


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
    fits = np.all([np.isclose(np.bincount(cells, each), multiple * each[top], ROUNDING) for each in columns], axis=0)
    if evidence(largest[telling], fits[telling]) < EVIDENCE:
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
    amounts = [dataset.numbers(name, setting)[rows] for name in names]
    totals = _total_rows(cells, amounts, dataset.codes(across)[rows] + 1 if across else None)
    return _doubts(dataset, rows[totals], names[0], advice, setting)


def _total_rows(cells: Integers, amounts: Sequence[Floats], levels: Integers | None = None) -> Flags:
    """With `levels`, the rows of each level in a cell are taken together."""
    parts: Integers = np.arange(len(cells))
    if levels is not None:
        size = levels.max(initial=0) + 1
        parts, pairs = Variable(cells * size + levels).distinct
        cells, levels = np.divmod(pairs, size)
        amounts = [np.bincount(parts, np.nan_to_num(each)).astype(float) for each in amounts]
    totals = totals_and_parts(cells, amounts)[0]
    for search in (subtotals, followers):
        totals = totals if totals.any() else search(cells, amounts, levels)
    return totals[parts]


def labelled_total_doubts(
    dataset: Dataset, rows: Integers, cells: Integers, name: str, labels: Sequence[str], advice: str = ""
) -> Iterator[Note]:
    """The columns `labels` tell apart the rows of a cell, so their order and their files no longer matter."""
    amounts, order = dataset.numbers(name, "")[rows], np.lexsort([dataset.codes(label)[rows] for label in labels])
    totals = _total_rows(cells[order], [amounts[order]])[np.argsort(order)]
    if not totals.any() and np.ptp(np.bincount(cells)):
        totals = _total_rows(cells, [amounts], dataset.cells(labels)[rows])
    if not totals.any():
        words = [_as_cells(dataset.variable(label), rows) for label in labels]
        columns = [RawColumn.of_numbers(cells), *words, RawColumn.of_numbers(amounts)]
        records = Records(["", *labels, name], columns, ["date", *["word"] * len(words), "number"], Dialect([]))
        for each in find_totals(records, np.ones(len(rows), bool), {}):
            totals |= each.rows & each.certain & bool(each.column)
    return _doubts(dataset, rows[totals], name, advice)


def _as_cells(variable: Variable, rows: Integers) -> RawColumn:
    return RawColumn(Texts(["", *variable.labelled_texts]), variable.distinct[0][rows].astype(np.int32) + 1)


def _doubts(dataset: Dataset, totals: Integers, name: str, advice: str = "", setting: str = "") -> Iterator[Note]:
    if len(totals):
        advice = advice or "If they are totals, remove their file or leave them out with a filter on the Prepare page."
        yield doubt(
            "total_rows",
            name,
            f'In "{name}", {dataset.describe_rows(totals)} equal the sum of other rows for the same time, or '
            f"closely follow their sum or average. Those would then count more than once. {advice}",
            setting,
        )


def running_sum_doubts(
    dataset: Dataset, rows: Integers, slots: Integers, groups: Integers, name: str, advice: str
) -> Iterator[Note]:
    if len(rows) and (found := sums_over_time(slots, groups, dataset.numbers(name, "")[rows])).any():
        where = dataset.describe_rows(rows[found])
        message = f'"{name}" has the sum of many dates in {where}, which would be added to one date. {advice}'
        yield doubt("summary_rows", name, message)


def refuse_mixed_units(labels: Dataset, kept: Dataset, apart: Collection[str], advice: str) -> None:
    """For a step that adds rows up, but within the columns `apart`. `labels` has the columns that `kept` lacks."""
    for name, variable in labels.variables.items():
        if variable.kind == "text" and name not in map(labels.spelling, apart):
            values = kept.values_kept(name) if kept.spelling(name) else variable.texts
            if tells_units_apart(name, values):
                message = f'"{name}" has {quoted(values)}, which are different measures and cannot be added together.'
                raise InputError("mixed_units", f"{message} {advice}")
