"""Resolves dates that a series holds more than once."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.common.arrays import Flags, Integers
from engine.common.problems import Note, doubt
from engine.data.checks.double_counting import total_doubts
from engine.data.dataset import Dataset
from engine.data.steps.dated_rows import DatedRows
from engine.data.variable import Variable
from engine.recipe.step_wording import DOUBLED_ACTIONS
from engine.recipe.steps import ResolveDoubled
from engine.text.names import name_key
from engine.text.phrases import counted, listed, quoted

_REASONS = {"sum": "Doubled dates, added up", "last": "Doubled dates, the last kept", "drop": "Doubled dates, dropped"}
_MANY_DATES, _MANY_OF_ALL = 4, 0.1


def resolve_doubled(dataset: Dataset, step: ResolveDoubled) -> Dataset:
    series = DatedRows.of(dataset, step.time, step.by)
    dataset, slots = series.dataset, series.slots()
    sizes = np.bincount(slots)
    last = np.zeros(len(sizes), np.intp)
    np.maximum.at(last, slots, np.arange(len(slots)))
    survivors = np.sort(last[sizes == 1] if step.action == "drop" else last)
    result = dataset.of_rows(series.rows[survivors], _REASONS[step.action])
    variables = dict(result.variables)
    notes: list[Note] = []
    if doubled := series.describe_doubled():
        notes.append(Note("doubled_dates", f"Doubled: {doubled}. The rule is to {DOUBLED_ACTIONS[step.action]}."))
    if doubled and step.action == "sum":
        summed, keys = set(map(name_key, step.sums)), set(map(name_key, step.inputs()))
        unclear = []
        for name in variables:
            if name_key(name) in summed - keys:
                variables[name] = _added(series, name, slots).take(slots[survivors])
                notes += _sum_doubts(series, name, slots, last)
            elif name_key(name) not in keys:
                differs = _disagree(series, name, slots, last)[slots[survivors]]
                variables[name] = variables[name].blanked(differs)
                unclear += [name] * bool(differs.any())
        if unclear:
            message = f"The rows of a doubled date disagree on {quoted(unclear)}, which is therefore missing there."
            notes.append(Note("doubled_disagree", message, severity="warning"))
    elif doubled:
        notes += _group_doubts(series, step, slots, last)
    # Rows that two files share are doubled dates too, which this step has now settled.
    earlier = (note for note in dataset.notes if note.code != "overlap" or step.action == "sum")
    return replace(result, variables=variables, notes=(*earlier, *notes))


def _group_doubts(series: DatedRows, step: ResolveDoubled, slots: Integers, last: Integers) -> Iterator[Note]:
    """Corrections come one or two at a time. Date after date with rows that differ is a second market or site."""
    differ = np.any([_disagree(series, name, slots, last) for name in series.dataset.variables], axis=0)
    in_a_row = np.bincount(np.cumsum(~differ), differ).max()
    if in_a_row >= _MANY_DATES or differ.sum() >= max(_MANY_DATES, _MANY_OF_ALL * len(differ)):
        yield doubt(
            "doubled_groups",
            listed(step.inputs()),
            f"{counted(differ.sum(), 'date')} have several rows that differ, as markets or sites would. To "
            f"{DOUBLED_ACTIONS[step.action]} would pass off a part as the whole. If they are groups, edit this step to "
            "work within each group, and choose that column as the Markets on the Model page. Or add the rows up. "
            "If the later rows are revised figures, the data are right.",
        )


def _sum_doubts(series: DatedRows, name: str, slots: Integers, last: Integers) -> Iterator[Note]:
    yield from total_doubts(series.dataset, series.rows, slots, [name])
    doubled = (np.bincount(slots) > 1) & (np.nan_to_num(series.figures(name)[0][last]) != 0)
    if doubled.any() and not _disagree(series, name, slots, last)[doubled].any():
        yield doubt(
            "doubled_copies",
            name,
            f'"{name}" is the same in all the rows of each doubled date, so adding it up may count one figure '
            "twice. If so, edit this step to keep the last row, or to add up only the other columns.",
        )


def _disagree(series: DatedRows, name: str, slots: Integers, last: Integers) -> Flags:
    """For each slot, whether any of its rows differs from its last."""
    codes = series.dataset.variable(name).distinct[0][series.rows]
    return np.bincount(slots, codes != codes[last][slots]) > 0


def _added(series: DatedRows, name: str, slots: Integers) -> Variable:
    """A sum with a blank or a suppressed part is not known."""
    series.refuse_repeated([name])
    numbers, suppressed = series.figures(name)
    return Variable(np.bincount(slots, numbers), np.bincount(slots, suppressed) > 0)
