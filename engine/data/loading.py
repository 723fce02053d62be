"""From a recipe to the prepared records: reads the columns that are needed, stacks the files and replays the steps."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from engine.common.problems import InputError, Note, concerning
from engine.data.checks.copies import Cells
from engine.data.checks.double_counting import refuse_mixed_units
from engine.data.checks.sentinel_codes import code_doubts
from engine.data.combining.files import read_files, read_with_cells
from engine.data.dataset import Dataset
from engine.data.steps.added_rows import added_row_doubts
from engine.data.steps.aggregation import sum_periods
from engine.data.steps.call_log import count_rows, one_row_a_call
from engine.data.steps.conditions import apply_filter, define_outcome
from engine.data.steps.dated_rows import DatedRows
from engine.data.steps.deriving import compute, cross
from engine.data.steps.duplicate_dates import resolve_doubled
from engine.data.steps.joining import join
from engine.data.steps.recoding import cut_into_bands, mark_missing, order_levels, recode
from engine.data.summary import MOST_LEVELS
from engine.data.totals import without_totals
from engine.recipe import steps
from engine.recipe.base import time_columns
from engine.recipe.data import Data, Join, Step
from engine.text.names import name_key
from engine.work import Work

_ACTIONS: dict[type, Callable[[Dataset, Any], Dataset]] = {
    steps.Recode: recode,
    steps.MarkMissing: mark_missing,
    steps.Bands: cut_into_bands,
    steps.Order: order_levels,
    steps.Compute: compute,
    steps.Cross: cross,
    steps.DefineOutcome: define_outcome,
    steps.Filter: apply_filter,
    steps.ResolveDoubled: resolve_doubled,
    steps.CountRows: count_rows,
    steps.SumPeriods: sum_periods,
}


def load_dataset(data: Data, columns: Sequence[str], work: Work) -> Dataset:
    """Stops on a column that is missing. The dataset may hold further columns, which the steps needed."""
    dataset = work.cache.get("dataset", (data, sorted(columns), data.stamps()), lambda: prepare(data, columns, work))
    for name in columns:
        dataset.variable(name, "data")
    return dataset


def header_of(data: Data, work: Work) -> tuple[str, ...]:
    """The columns of the files and of what is joined to them, as replicate weights often are."""

    def read() -> tuple[str, ...]:
        return tuple(prepare(data, None, work, sample=True).variables)

    return work.cache.get("header", (data, data.stamps()), read)


def load_plan(data: Data, columns: Sequence[str], work: Work) -> Dataset | None:
    """The same records, run on through the periods that joined files have planned. Later steps apply to those too."""
    if not any(isinstance(step, Join) for step in data.steps):
        return None
    key = (data, sorted(columns), data.stamps())
    return work.cache.get("plan", key, lambda: prepare(data, columns, work, planned=True))


def prepare(
    data: Data, columns: Collection[str] | None, work: Work, sample: bool = False, planned: bool = False
) -> Dataset:
    """Not cached. With `columns` None it gives all of them, from each file's first rows alone if `sample`."""
    with work.stage("prepare", "Preparing the data"):
        needed, live = trace(data.steps, columns)
        sampled = sample and needed is None
        first = next((step for step in data.steps if isinstance(step, steps.SeriesStep)), None)
        is_log = isinstance(first, steps.CountRows) and not sampled
        dataset, cells = (
            read_with_cells(data, needed, work) if is_log else (read_files(data, needed, work, sampled), None)
        )
        for number, step in enumerate(data.steps):
            if number in live:
                work.progress(number / len(data.steps))
                runs_on = planned and not any(isinstance(later, steps.CountRows) for later in data.steps[number:])
                own = cells if step is first else None
                dataset = _apply(dataset, step, data.before(number), f"data.steps.{number}", work, runs_on, own)
        contents = (data, dataset.sources, sample, len(dataset))  # No column depends on which others were wanted.
        key = hashlib.sha256(msgspec.json.encode(contents)).hexdigest()
        return replace(dataset, key=key, notes=tuple({note.message: note for note in dataset.notes}.values()))


def trace(recipe: Sequence[Step], columns: Collection[str] | None) -> tuple[list[str] | None, set[int]]:
    """Works back from the wanted columns to those of the files, and to the steps that bear on them."""
    needed = None if columns is None else list(columns)
    live = set()
    for number, step in reversed(list(enumerate(recipe))):
        if isinstance(step, steps.PeriodStep):
            needed = []
        elif needed is not None and (made := step.output()):
            others = [name for name in needed if name_key(name) != name_key(made)]
            if len(others) == len(needed):
                continue
            needed = others
        live.add(number)
        if needed is not None:
            needed = list(dict.fromkeys([*needed, *step.inputs()]))
    return needed, live


def _apply(
    dataset: Dataset, step: Step, data: Data, setting: str, work: Work, planned: bool, cells: Cells | None
) -> Dataset:
    """`data` has the steps before this one. `cells` are the files' own, if this step counts their rows."""
    with concerning(setting):
        if isinstance(step, Join):
            source = without_totals(prepare(step.source, step.source_inputs(), work))
            if step.add_rows:
                advice = "In the join, tick it under “A column for each”."
                refuse_mixed_units(_labels(step.source, work), source, step.source_inputs(), advice)
            result = join(without_totals(dataset, [step.by or ""]) if planned else dataset, step, source, planned)
        else:
            dataset = without_totals(dataset) if isinstance(step, steps.SeriesStep) else dataset
            if isinstance(step, steps.ResolveDoubled) and step.action == "sum":
                refuse_mixed_units(_labels(data, work), dataset, step.by, "Keep the rows of one of them first.")
            if isinstance(step, steps.CountRows) and cells is not None:
                result = count_rows(one_row_a_call(dataset, step, cells), step)
            else:
                result = _ACTIONS[type(step)](dataset, step)
            # A code that a filter leaves out does no harm.
            checked = result if isinstance(step, steps.Filter) else dataset
            respondents = isinstance(step, steps.Bands | steps.ConditionStep)
            for name in filter(dataset.spelling, step.amounts()):
                result = result.noting(*code_doubts(checked, name, setting, respondents))
        if not (result.sampled or any(note.code == "total_rows" and note.confirmation for note in result.notes)):
            added_up = source if isinstance(step, Join) else dataset
            result = result.noting(*_added_row_doubts(step, data, added_up, work))
    return replace(result, notes=tuple(n if n in dataset.notes else replace(n, setting=setting) for n in result.notes))


def _added_row_doubts(step: Step, data: Data, dataset: Dataset, work: Work) -> list[Note]:
    """`dataset` has the rows that the step adds up, if it does."""
    if isinstance(step, Join) and step.add_rows:
        data, time, by = step.source, step.source_time, step.source_keys()
    elif isinstance(step, steps.ResolveDoubled) and step.amounts():
        time, by = step.time, step.by
    else:
        return []
    try:
        labelled, labels = with_unused_labels(data, [*time_columns(time), *by, *step.sums], work)
        series = DatedRows.of(dataset if labelled is None else without_totals(labelled), time, by)
    except InputError:  # A fault in a column that is not in use must not stop a run.
        series, labels = DatedRows.of(dataset, time, by), []
    return list(added_row_doubts(series, step, labels))


def with_unused_labels(data: Data, used: Sequence[str], work: Work) -> tuple[Dataset | None, list[str]]:
    """The records with the files' other columns of a few words, and those columns. None if there are none."""
    columns = _labels(data, work).variables.items()
    texts = (name for name, each in columns if each.kind == "text" and 1 < len(each.texts) <= MOST_LEVELS)
    labels = [name for name in texts if name_key(name) not in map(name_key, used)]
    return prepare(data.lacking(*labels), [*used, *labels], work) if labels else None, labels


def _labels(data: Data, work: Work) -> Dataset:
    """The files' first rows, in every column. What tells rows apart may be a column that no step names."""
    return read_files(data, None, work, sample=True)
