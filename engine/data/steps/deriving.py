"""Steps that make one column from several: arithmetic, and the crossing of groups."""

from functools import reduce

import numpy as np

from engine.common.problems import InputError, Note
from engine.data.dataset import Dataset
from engine.data.variable import Variable, by_code, text_values
from engine.recipe.steps import Compute, Cross, DerivingStep
from engine.text.phrases import quoted
from engine.text.vocabulary import unit_named

_OPERATIONS = {"sum": np.add, "difference": np.subtract, "product": np.multiply, "ratio": np.divide}


def compute(dataset: Dataset, step: Compute) -> Dataset:
    """The result is missing wherever a part is."""
    _require_two(step)
    if step.operation in ("sum", "difference") and len(set(filter(None, map(unit_named, step.columns)))) > 1:
        message = f"{quoted(step.columns)} are in different units, and cannot be added or subtracted. Choose others."
        raise InputError("mixed_units", message)
    columns = [dataset.numbers(name, "") for name in step.columns]
    by_zero = np.any([each == 0 for each in columns[1:]], axis=0) & (step.operation == "ratio")
    with np.errstate(all="ignore"):
        values = np.where(by_zero, np.nan, reduce(_OPERATIONS[step.operation], columns) * step.times)
    if (rows := by_zero & dataset.keep).any():
        message = f'"{step.into}" would divide by zero in {dataset.describe_rows(rows)}, and is missing there.'
        dataset = dataset.noting(Note("divided_by_zero", message, severity="warning"))
    repeated = any(dataset.variable(name).repeated for name in step.columns)
    return dataset.with_variable(step.into, Variable(values, dataset.suppressed_in(step.columns), repeated=repeated))


def cross(dataset: Dataset, step: Cross) -> Dataset:
    """A group for each combination that occurs, in the order of the columns' own levels."""
    _require_two(step)
    groups = [dataset.categories(name, "") for name in step.columns]
    codes, names = np.asarray(groups[0].codes, np.intp), list(groups[0].categories)
    for group in groups[1:]:
        size = len(group.categories)
        pairs = np.where((codes < 0) | (group.codes < 0), -1, codes * size + group.codes)
        found = np.flatnonzero(np.bincount(pairs + 1)[1:])
        codes = by_code(np.searchsorted(found, np.arange(len(names) * size)), pairs, -1)
        names = [f"{names[pair // size]}, {group.categories[pair % size]}" for pair in found.tolist()]
    if len(set(names)) < len(names):
        raise InputError("name_taken", f"Two groups of {quoted(step.columns)} would have one name. Relabel them first.")
    crossed = Variable(text_values(codes, names), dataset.suppressed_in(step.columns), ordered=True)
    return dataset.with_variable(step.into, crossed)


def _require_two(step: DerivingStep) -> None:
    if len(step.columns) < 2:
        raise InputError("too_few_columns", f'"{step.into}" needs two or more columns to be made from. Add one.')
