"""Subtotals and copies in a survey's table of counts, which may show only by labels that the analysis does not use."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.common.problems import InputError, Note, doubt
from engine.data.checks.copies import combined, near_copies
from engine.data.checks.double_counting import labelled_total_doubts
from engine.data.checks.summary_rows import summary_label_doubts
from engine.data.dataset import Dataset
from engine.data.loading import with_unused_labels
from engine.data.summary import MOST_LEVELS
from engine.data.totals import without_totals
from engine.recipe.analysis import Analysis
from engine.recipe.base import time_columns
from engine.work import Work

_FILTER = "Leave them out with a filter on the Prepare page."


def hidden_subtotal_doubts(analysis: Analysis, dataset: Dataset, known: Sequence[Note], work: Work) -> tuple[Note, ...]:
    """As when areas are added up, and each year lists them in order of size."""
    survey, apart = analysis.survey, [analysis.repeat.by] if analysis.repeat.by else []
    asked = any(note.code == "total_rows" and note.confirmation for note in known)
    if asked or not survey or not (size := survey.totals or survey.frequency):
        return ()
    amounts, answer = ([size, survey.outcome], []) if survey.totals else ([size], [survey.outcome])
    keys = [*time_columns(survey.time), *apart, *answer, *survey.factors, *survey.numbers]

    def find() -> tuple[Note, ...]:
        try:
            labelled, labels = with_unused_labels(analysis.data, [*keys, *amounts], work)
            table = dataset if labelled is None else without_totals(labelled, apart)
            return tuple(_doubts(table, keys, amounts, labels))
        except InputError:  # A fault in a column that is not in use must not stop a run.
            return ()

    added_up = 1 < np.bincount(dataset.cells(keys)[dataset.keep]).max(initial=0) <= MOST_LEVELS
    return work.cache.get("hidden subtotals", (dataset.key, keys, amounts), find) if added_up else ()


def _doubts(table: Dataset, keys: Sequence[str], amounts: Sequence[str], labels: Sequence[str]) -> Iterator[Note]:
    rows = np.flatnonzero(table.keep)
    cells = table.cells(keys)[rows]
    if labels:
        yield from summary_label_doubts(table, rows, cells, labels, _FILTER)
        yield from labelled_total_doubts(table, rows, cells, amounts[0], labels)
    copies = near_copies(
        combined(cells, table.cells(labels)[rows]), [table.numbers(name, "")[rows] for name in amounts]
    )
    if copies.any():
        message = (
            f"Earlier rows have the same time and groups as {table.describe_rows(rows[copies])}, and much the same "
            "figures, so the same people may count twice. If so, remove the copies, or the older file on the Data page."
        )
        yield doubt("doubled_labels", amounts[0], message, "data.files")
