"""Totals, summaries and repeats among the rows that a step adds up. Some show only by labels that no step names."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.common.arrays import Flags, Integers
from engine.common.problems import Note, doubt
from engine.data.checks.copies import combined, exact_copies, near_copies
from engine.data.checks.double_counting import labelled_total_doubts, running_sum_doubts
from engine.data.checks.summary_rows import summary_label_doubts
from engine.data.steps.dated_rows import DatedRows
from engine.recipe.data import Join
from engine.recipe.steps import ResolveDoubled
from engine.text.phrases import listed, quoted

_FEW_REPEATS = 0.4  # Of the rows.
_IN_A_JOIN = "To keep them apart, edit the join, and tick the column that names them under “A column for each”."
_IN_A_STEP = "Leave them out with a filter on the Prepare page, above this step."


def added_row_doubts(series: DatedRows, step: Join | ResolveDoubled, labels: Sequence[str]) -> Iterator[Note]:
    dataset, rows, slots = series.dataset, series.rows, series.slots()
    sums = [name for name in step.sums if dataset.spelling(name)]  # One that nothing uses may not have been read.
    if not sums or len(rows) == slots.max() + 1:
        return
    is_join = isinstance(step, Join)
    advice = _IN_A_JOIN if is_join else _IN_A_STEP
    yield from summary_label_doubts(dataset, rows, slots, labels, advice)
    for name in sums:
        yield from running_sum_doubts(dataset, rows, slots, series.groups, name, advice)
        if labels and not (isinstance(step, Join) and step.skip_totals):
            yield from labelled_total_doubts(dataset, rows, slots, name, labels, advice * is_join)
    cells = combined(slots, dataset.cells(labels)[rows]) if labels else slots
    if not is_join:
        yield from _repeat_doubts(series, slots, cells, labels, sums)
    elif (pasted := _pasted_rows(series, cells, sums)).any():  # Spots at one price agree, so only copies tell.
        message = (
            f"Date after date, each row comes twice, as in {dataset.describe_rows(rows[pasted])}, and both would be "
            "added in. If they are copies, remove them, and choose Replace on the Data page."
        )
        yield doubt("doubled_labels", listed(sums), message)


def _repeat_doubts(
    series: DatedRows, slots: Integers, cells: Integers, labels: Sequence[str], sums: Sequence[str]
) -> Iterator[Note]:
    """Sites that are added up have one row for each date. A few with two may be a week that was exported again.

    Many with two are shifts or channels that no label names, unless their figures agree.
    """
    repeated = np.bincount(cells)[cells] > 1
    if not (repeated.mean() <= _FEW_REPEATS and cells.max() > 1.5 * slots.max()):
        repeated = near_copies(cells, [series.figures(name)[0] for name in sums]) | _pasted_rows(series, cells, sums)
    if repeated.any() and (labels or not _all_alike(series, slots, sums)):
        same = f"date and {quoted(labels)} come" if labels else "date comes"
        within = f" within each {quoted(labels)}" if labels else ""
        yield doubt(
            "doubled_labels",
            listed(labels or sums),
            f"The same {same} twice in {series.dataset.describe_rows(series.rows[repeated])}, and both rows would be "
            "added in. If the later rows are copies or corrections, first resolve doubled dates"
            f"{within}, and keep the last row.",
        )


def _all_alike(series: DatedRows, slots: Integers, sums: Sequence[str]) -> bool:
    """Whether each date's rows all have the same figures, which the step itself asks about."""
    return bool(combined(slots, series.dataset.cells(sums)[series.rows]).max() == slots.max())


def _pasted_rows(series: DatedRows, cells: Integers, sums: Sequence[str]) -> Flags:
    """Rows that another of their cell equals in every figure, date after date. Zeros are equal by nature."""
    found = np.zeros(len(cells), bool)
    if np.bincount(cells).max() > 1:
        telling = np.any([np.nan_to_num(series.figures(name)[0]) != 0 for name in sums], axis=0)
        patterns = combined(cells[telling], series.dataset.cells(sums)[series.rows[telling]])
        found[telling] = exact_copies(patterns, series.times[telling].astype(np.int64), shortest=10)
    return found
