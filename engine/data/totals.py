"""Rows that add up other rows stay until the filters have chosen, and are then never used beside their parts."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from engine.common.arrays import Flags
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.reading.source import Totals
from engine.text.names import name_key

_MOST_SHARE = 1.5  # Parts that come to more of their total than this overlap.


def without_totals(dataset: Dataset, apart: Collection[str] = ()) -> Dataset:
    """Leaves out each total that has any of its parts in use. One that was chosen alone stays.

    So do the totals in the columns `apart`, whose levels are each analysed by themselves.
    """
    if not dataset.totals:
        return dataset
    spared = [each for each in dataset.totals if name_key(each.column) in map(name_key, apart)]
    found = [each for each in dataset.totals if not any(_are_same_rows(each, other) for other in spared)]
    repeated = np.zeros(len(dataset), bool)
    for totals in found:
        kept = dataset.keep[totals.start :][: len(totals.rows)]
        twice = totals.rows & kept & np.isin(totals.groups, totals.groups[totals.parts & kept])
        if twice.any() and not totals.certain:
            raise InputError("doubtful_totals", totals.note().message, "data")
        repeated[totals.start :][: len(twice)] |= twice
    dataset = dataset.restricted(~repeated, "Totals of other rows") if repeated.any() else dataset
    for totals in found:
        _refuse_overlap(totals, dataset.keep[totals.start :][: len(totals.rows)])
    return replace(dataset, totals=())


def _are_same_rows(one: Totals, other: Totals) -> bool:
    """As when a total has both a name and an area code."""
    return one.start == other.start and np.array_equal(one.rows, other.rows)


def _refuse_overlap(totals: Totals, kept: Flags) -> None:
    amounts, size = np.nan_to_num(totals.amounts), totals.groups.max(initial=0) + 1
    whole, added = (
        np.bincount(totals.groups[rows], amounts[rows], size) for rows in (totals.rows, totals.parts & kept)
    )
    both = (whole > 0) & (added > 0)
    if both.any() and (share := added[both].sum() / whole[both].sum()) > _MOST_SHARE:
        raise InputError(
            "overlapping_breakdowns",
            f"{totals.describe()} are totals, and the other rows add up to {share:.1f} times as much, so they count "
            "everyone more than once. On the Prepare page, filter to the totals, or to one breakdown of them.",
            "data",
        )
