"""Resolves dates that a series holds more than once."""

from dataclasses import replace

import numpy as np

from engine.common.arrays import Flags, Integers
from engine.common.problems import Note
from engine.data.dataset import Dataset
from engine.data.steps.dated_rows import DatedRows
from engine.data.variable import Variable
from engine.recipe.step_wording import DOUBLED_ACTIONS
from engine.recipe.steps import ResolveDoubled
from engine.text.names import name_key
from engine.text.phrases import quoted

_REASONS = {"sum": "Doubled dates, added up", "last": "Doubled dates, the last kept", "drop": "Doubled dates, dropped"}


def resolve_doubled(dataset: Dataset, step: ResolveDoubled) -> Dataset:
    series = DatedRows.of(dataset, step.time, step.by)
    dataset, slots = series.dataset, series.slots()
    sizes = np.bincount(slots)
    last = np.zeros(len(sizes), np.intp)
    np.maximum.at(last, slots, np.arange(len(slots)))
    survivors = np.sort(last[sizes == 1] if step.action == "drop" else last)
    rows = series.rows[survivors]
    variables = {name: variable.take(rows) for name, variable in dataset.variables.items()}
    notes = []
    if doubled := series.describe_doubled():
        notes.append(Note("doubled_dates", f"Doubled: {doubled}. The rule is to {DOUBLED_ACTIONS[step.action]}."))
    if doubled and step.action == "sum":
        summed, keys = set(map(name_key, step.sums)), set(map(name_key, step.inputs()))
        unclear = []
        for name in variables:
            if name_key(name) in summed - keys:
                variables[name] = _added(series, name, slots).take(slots[survivors])
            elif name_key(name) not in keys:
                differs = _disagree(series, name, slots, last)[slots[survivors]]
                variables[name] = variables[name].blanked(differs)
                unclear += [name] * bool(differs.any())
        if unclear:
            message = f"The rows of a doubled date disagree on {quoted(unclear)}, which is therefore missing there."
            notes.append(Note("doubled_disagree", message, severity="warning"))
        if not any(_disagree(series, name, slots, last).any() for name in variables):
            message = "Each doubled date's rows are exact copies, so adding them up may count the same figures twice."
            notes.append(Note("doubled_copies", f"{message} If so, keep the last row instead.", severity="warning"))
    return replace(
        dataset.noting(*notes),
        variables=variables,
        keep=np.ones(len(rows), bool),
        origins=lambda places: series.dataset.origins(rows[places]),
        accounting=(*dataset.accounting, (_REASONS[step.action], len(slots) - len(rows))),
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
