"""Every prepared column, summarised for the window."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Dates, Flags, Floats, Integers
from engine.common.problems import InputError
from engine.data.checks.sentinel_codes import far_codes, missing_codes, zero_codes
from engine.data.dataset import Dataset
from engine.data.levels import level_number, level_text
from engine.data.loading import prepare
from engine.data.summary import MOST_LEVELS, ColumnSummary
from engine.data.variable import Variable
from engine.reading.values.categories import are_codes
from engine.recipe.data import Data
from engine.recipe.steps import BLANK
from engine.text.vocabulary import is_non_answer
from engine.timing.calendar import period_of
from engine.work import Work

_MOST_BYTES_IN_FULL = 40_000_000
_FEWEST_LOGGED_TIMES = 10
_PACKED = {".gz": 15, ".zip": 15, ".xlsx": 2, ".xlsb": 2, ".ods": 2}  # Roughly, how much larger they are as text.


def catalogue(data: Data, work: Work, complete: Collection[str] = ()) -> tuple[ColumnSummary, ...]:
    """From the first rows of large files, but from every row for the columns in `complete`."""
    key = (data, data.stamps())
    summaries = work.cache.get("catalogue", key, lambda: summarise_all(overview(data, work), work), keep=4)
    wanted = [each.name for each in summaries if each.sampled and each.name in complete]
    if not wanted:
        return summaries
    whole = work.cache.get("complete", (key, wanted), lambda: summarise_all(prepare(data, wanted, work), work), keep=16)
    exact = {each.name: each for each in whole}
    return tuple(exact.get(each.name, each) for each in summaries)


def overview(data: Data, work: Work) -> Dataset:
    """Every column: all rows of small files, and the first rows of large ones."""
    paths = {Path(file.path) for file in data.files if file.exists()}
    size = sum(path.stat().st_size * _PACKED.get(path.suffix.lower(), 1) for path in paths)
    sample = size > _MOST_BYTES_IN_FULL

    def compute() -> Dataset:
        try:
            return prepare(data, None, work, sample)
        except InputError as error:
            # A column that is not in use must not stop the others, and a sample settles any doubt by itself.
            if sample or not error.note.setting.startswith("data.files"):
                raise
            return prepare(data, None, work, sample=True)

    return work.cache.get("overview", (data, data.stamps()), compute, keep=2)


def summarise_all(dataset: Dataset, work: Work) -> tuple[ColumnSummary, ...]:
    summaries: list[ColumnSummary] = []
    for name in dataset.variables:
        work.progress(len(summaries) / len(dataset.variables))
        summaries.append(summarise(dataset, name))
    return tuple(summaries)


def summarise(dataset: Dataset, name: str) -> ColumnSummary:
    variable, rows = dataset.variable(name), int(np.count_nonzero(dataset.keep))
    values, counts = _tally(variable, dataset.keep)
    summary = ColumnSummary(
        name,
        variable.kind,
        missing=rows - int(counts.sum()),
        distinct=len(values),
        rows=rows,
        suppressed=0 if variable.suppressed is None else int((variable.suppressed & dataset.keep).sum()),
        sampled=dataset.sampled,
    )
    gaps = {BLANK: summary.missing - summary.suppressed}
    if variable.marks is not None and variable.suppressed is not None:
        marks = Variable(variable.marks)
        gaps |= zip(marks.texts, marks.counts(variable.suppressed & dataset.keep).tolist(), strict=True)
    summary = replace(summary, gaps={text: count for text, count in gaps.items() if count})
    if not len(values):
        return summary
    if len(values) <= MOST_LEVELS:
        summary = _with_levels(summary, dataset, variable)
    if variable.kind == "text":
        candidates = summary.levels or {
            values[place]: int(counts[place]) for place in np.argsort(-counts)[:MOST_LEVELS]
        }
        return replace(summary, categorical=bool(summary.levels), likely_missing=_non_answers(candidates))
    if variable.kind == "date":
        first, last = map(Variable(values).cell, (0, -1))
        return replace(
            summary, minimum=first, maximum=last, period=period_of(values), scattered=_are_scattered(values, counts)
        )
    whole = bool(np.all(values == np.rint(values)))
    extremes = {
        level_text(float(values[place])): int(counts[place])
        for place in (0, 1, 2, -4, -3, -2, -1)
        if abs(place) < len(values)
    }
    return replace(
        summary,
        minimum=float(values[0]),
        maximum=float(values[-1]),
        mean=float(np.average(values, weights=counts)),
        whole=whole,
        categorical=bool(summary.levels) and (len(summary.codes) == summary.distinct or (are_codes(values))),
        likely_missing=_non_answers(summary.levels or extremes, values, far_codes(values, counts, respondents=False)),
        likely_zero=tuple(map(level_text, zero_codes(values))) if summary.levels else (),
    )


def _are_scattered(times: Dates, counts: Integers) -> bool:
    """In a table, most times have the usual number of rows, and follow the last after the usual gap."""
    if len(times) < _FEWEST_LOGGED_TIMES:
        return False
    gaps = np.diff(times).astype(float)
    regular = (counts[1:] == np.bincount(counts).argmax()) & np.isclose(gaps, np.median(gaps), rtol=0.15)
    return bool(regular.mean() < 0.5)


def _tally(variable: Variable, rows: Flags) -> tuple[NDArray[Any], Integers]:
    """The values in those rows, and how often each occurs. Sorting is quicker than coding when most differ."""
    if variable.kind == "text":
        counts = variable.counts(rows)
        return variable.distinct[1][counts > 0], counts[counts > 0]
    known = np.asarray(variable.values)[rows & ~variable.missing]
    values, counts = np.unique(known.view(np.int64) if variable.kind == "date" else known, return_counts=True)
    return values.view(known.dtype), counts


def _with_levels(summary: ColumnSummary, dataset: Dataset, variable: Variable) -> ColumnSummary:
    levels = Variable(dataset.categories(summary.name, ""))
    counts = zip(levels.texts, levels.counts(dataset.keep).tolist(), strict=True)
    found = {level: count for level, count in counts if count}
    codes = {label: code for code, label in variable.labels.items() if label in found}
    return replace(summary, levels=found, distinct=len(found), codes=codes)


def _non_answers(
    counts: Mapping[str, int], values: Floats | None = None, far: Collection[float] = ()
) -> dict[str, int]:
    """Labels such as "Refused", and codes such as 7, 99 or -9 that stand apart from the other values."""
    if values is None:
        values = np.unique([number for text in counts if (number := level_number(text)) is not None])
    codes = set(map(level_text, (*missing_codes(values), *far)))
    return {text: count for text, count in counts.items() if text in codes or is_non_answer(text)}
