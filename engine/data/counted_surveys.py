"""Subtotals in a survey's table of counts that show only by labels which the analysis does not use."""

from collections.abc import Sequence

import numpy as np

from engine.common.problems import InputError, Note
from engine.data.checks.double_counting import labelled_total_doubts
from engine.data.dataset import Dataset
from engine.data.loading import with_unused_labels
from engine.data.summary import MOST_LEVELS
from engine.data.totals import without_totals
from engine.recipe.analysis import Analysis
from engine.recipe.base import time_columns
from engine.work import Work


def hidden_subtotal_doubts(analysis: Analysis, dataset: Dataset, known: Sequence[Note], work: Work) -> tuple[Note, ...]:
    """As when areas are added up, and each year lists them in order of size."""
    survey, apart = analysis.survey, [analysis.repeat.by] if analysis.repeat.by else []
    asked = any(note.code == "total_rows" and note.confirmation for note in known)
    if asked or not survey or not (size := survey.totals or survey.frequency):
        return ()
    answer = [] if survey.totals else [survey.outcome]
    keys = [*time_columns(survey.time), *apart, *answer, *survey.factors, *survey.numbers]

    def find() -> tuple[Note, ...]:
        try:
            labelled, labels = with_unused_labels(analysis.data, [*keys, size], work)
            if labelled is None:
                return ()
            rows = np.flatnonzero((labelled := without_totals(labelled, apart)).keep)
            return tuple(labelled_total_doubts(labelled, rows, labelled.cells(keys)[rows], size, labels))
        except InputError:  # A fault in a column that is not in use must not stop a run.
            return ()

    added_up = 2 < np.bincount(dataset.cells(keys)[dataset.keep]).max(initial=0) <= MOST_LEVELS
    return work.cache.get("hidden subtotals", (dataset.key, keys, size), find) if added_up else ()
