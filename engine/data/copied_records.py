"""Respondents whose records one file holds twice, which would narrow every margin of error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.common.arrays import Integers
from engine.common.problems import InputError, Note, doubt
from engine.data.checks.copies import exact_copies, telling_columns, whole_rows
from engine.data.combining.files import read_with_cells
from engine.data.combining.row_hashes import Compared, row_hashes
from engine.data.dataset import Dataset
from engine.recipe.analysis import Analysis
from engine.recipe.base import time_columns
from engine.text.phrases import counted
from engine.work import Work

_ENOUGH_ROWS = 100_000
_SHORTEST = 10


def copied_record_doubts(analysis: Analysis, dataset: Dataset, work: Work) -> tuple[Note, ...]:
    """The columns in use rule most files out. Only the others have their further columns read."""
    survey = analysis.survey
    asked = any(note.code == "overlap" for note in dataset.notes)
    if asked or not survey or survey.published or survey.totals or survey.frequency:
        return ()
    time = time_columns(survey.time)
    used = [*time, survey.outcome, *survey.factors, *filter(None, [survey.weight])]

    def find() -> tuple[Note, ...]:
        if not _come_in_pairs(dataset, used, time[0]):
            return ()
        try:
            files, cells = read_with_cells(analysis.data, [], work)
        except InputError:  # A fault in a column that is not in use must not stop a run.
            return ()
        rows = np.flatnonzero(dataset.keep)
        if len(files) != len(dataset):
            return ()
        times = dataset.cells(time)[rows]
        if (patterns := whole_rows(times, telling_columns(rows, cells))) is None:
            return ()
        copies = exact_copies(patterns, times, _SHORTEST)
        # Where many people give each set of answers, even numbers may come from quotas.
        if not copies.any() or np.median(np.bincount(patterns[~copies])[np.unique(patterns[copies])]) > 1:
            return ()
        message = (
            f"{counted(copies.sum(), 'row')} are copies of other rows, so those respondents would count twice: "
            f"{dataset.describe_rows(rows[copies])}. Remove the copies, and choose Replace on the Data page."
        )
        return (doubt("copied_records", "whole rows", message, "data.files"),)

    return work.cache.get("copied records", (dataset.key, used), find)


def _come_in_pairs(dataset: Dataset, used: Sequence[str], time: str) -> bool:
    def compared(place: int, name: str) -> Compared:
        each = dataset.variable(name)
        return Compared(place, each.distinct[0] if each.kind == "text" else np.asarray(each.values), False)

    hashes = row_hashes([compared(*each) for each in enumerate(used)], np.zeros(len(dataset), np.uint64))
    # A share of the rows, chosen by their hashes, keeps each with its copy.
    rows = np.flatnonzero(dataset.keep & (hashes <= np.iinfo(np.uint64).max // (len(dataset) // _ENOUGH_ROWS + 1)))
    patterns: Integers = pd.factorize(hashes[rows])[0]
    if not (np.bincount(patterns) % 2).any():
        return len(rows) > _SHORTEST
    return bool(exact_copies(patterns, dataset.variable(time).distinct[0][rows], _SHORTEST).any())
