"""Which row of a published table is whose.

A group's row has every other grouping column at its total, and everyone's has them all so. Estimates cannot be added
up without their weights, so a row that crosses two groups is not used.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.common.arrays import Flags, Integers
from engine.common.problems import InputError, Note
from engine.data.dataset import Dataset
from engine.recipe.survey import Factor, Survey
from engine.survey.inputs.predictors import ALL, Predictor
from engine.text.phrases import quoted
from engine.text.vocabulary import total_among

ROWS_TO_USE = "survey.published.only"


@dataclass(frozen=True, eq=False)
class Breakdown:
    """One variable's rows, each with its place among the `levels`."""

    variable: str
    levels: tuple[str, ...]
    rows: Integers
    codes: Integers

    def keeping(self, kept: Flags) -> "Breakdown":
        """Only those of its rows, and the levels that they have."""
        present, codes = np.unique(self.codes[kept], return_inverse=True)
        return Breakdown(self.variable, tuple(self.levels[at] for at in present), self.rows[kept], codes)


def picked_rows(dataset: Dataset, settings: Survey) -> Dataset:
    assert settings.published
    for name, level in settings.published.only.items():
        categories, wanted = dataset.categories(name, ROWS_TO_USE), dataset.find_level(name, level, ROWS_TO_USE)
        dataset = dataset.restricted(np.asarray(categories == wanted), f'Another value of "{name}"')
        if not dataset.keep.any():
            message = f'Among the rows that the filters and the other picks keep, none has "{wanted}" in "{name}".'
            raise InputError("no_rows", f"{message} Pick another value.", ROWS_TO_USE)
    return dataset


def breakdowns(dataset: Dataset, settings: Survey, rows: Flags) -> tuple[list[Breakdown], tuple[Note, ...]]:
    """Of those rows. Everyone comes first, if the table has a total."""
    factors = {name: Predictor.factor(dataset, name, Factor()) for name in settings.factors}
    in_a_group = {name: _in_a_group(dataset, each, settings.factors[name], rows) for name, each in factors.items()}
    crossed = sum(in_a_group.values(), np.zeros(len(dataset), int))
    candidates = [(Predictor(ALL, np.zeros(len(dataset), np.int8), (ALL,)), crossed == 0)]
    candidates += [(each, in_a_group[name] & (crossed == 1)) for name, each in factors.items()]
    found = [
        Breakdown(each.name, each.levels, np.arange(len(dataset)), each.codes).keeping(rows & own)
        for each, own in candidates
        if (rows & own).any()
    ]
    if not found:
        message = (
            f"Every row is for a group of more than one of {quoted(factors)}, and estimates cannot be added up. "
            "Keep one of them among the groups, and pick a value of the others under Rows to use, or repeat by one."
        )
        raise InputError("crossed_groups", message, "survey.factors")
    absent = [name for name in factors if name not in [each.variable for each in found]]
    return found, tuple(_absence_notes(absent, in_a_group))


def _in_a_group(dataset: Dataset, factor: Predictor, settings: Factor, rows: Flags) -> Flags:
    """A blank is the total too. So is a column's only value, which divides nobody."""
    present = np.unique(factor.codes[rows])
    if len(present) == 1:
        return np.zeros(len(dataset), bool)
    total = total_among([factor.levels[code] for code in present if code >= 0]) if settings.total is None else None
    if settings.total is not None and settings.total is not False:
        total = dataset.find_level(factor.name, settings.total, "survey.factors")
    return rows & (factor.codes >= 0) & (factor.codes != (factor.levels.index(total) if total else -1))


def _absence_notes(absent: list[str], in_a_group: dict[str, Flags]) -> Iterator[Note]:
    for name in absent:
        others = [other for other, rows in in_a_group.items() if other != name and (rows & in_a_group[name]).any()]
        message = (
            f'"{name}" is left out, since its groups have rows only within groups of {quoted(others)}. To compare '
            f"them, take {quoted(others)} out of the groups and pick a value under Rows to use."
            if others
            else f'"{name}" is left out, since the rows in use have no groups of it.'
        )
        yield Note("no_rows_of_its_own", message, "survey.factors", "warning")
