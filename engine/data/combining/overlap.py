"""Rows that are in two files, as when one export is added twice, or next month's begins with this month's last week.

Two respondents can give the same answers, so one equal row proves nothing. Three things do: a file that opens with a
long stretch of another's rows, in order; two files whose rows are the same, in any order, at the times that they share;
and, where rows seldom repeat, a file whose every row is in another.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.common.arrays import Integers
from engine.data.variable import Variable
from engine.timing.calendar import DAYS
from engine.timing.years import FIRST_YEAR, LAST_YEAR

Hashes = NDArray[np.uint64]

_CHANGES = 12  # From one row to the next. Even with four possible rows, so many agree by chance under once in 10^7.
_MOST_TRIED = 50
_CUT_TIMES = 2  # The first and last that two files share may be only partly in one of them.
_FEWEST_WHOLE_TIMES = 4
_PROBES = 50  # Rows of each file that are looked for in the others, before all of them are.


class Overlap(NamedTuple):
    original: int | None  # None is all the other files together, as when one holds every site's calls.
    copy: int
    rows: Integers  # Those of the file `copy`, by their places in the stack.


def overlaps(variables: Sequence[Variable], lengths: Sequence[int]) -> list[Overlap]:
    """The largest for each pair of files, which are stacked in `variables` with these lengths."""
    if np.count_nonzero(lengths) < 2 or not variables:
        return []
    hashes, bounds = _row_hashes(variables), np.cumsum([0, *lengths])
    times = next((codes for each in variables if (codes := _time_codes(each)) is not None), np.zeros(bounds[-1], int))
    found = sorted([*_in_order(hashes, bounds), *_by_time(hashes, bounds, times)], key=lambda each: len(each.rows))
    return list({each[:2]: each for each in found}.values()) or list(_contained(hashes, bounds))


def _row_hashes(variables: Sequence[Variable]) -> Hashes:
    hashes = np.ones(len(variables[0].values), np.uint64)
    for variable in variables:
        values = variable.distinct[0].astype(np.int64) if variable.kind == "text" else np.asarray(variable.values)
        hashes ^= values.view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def _time_codes(variable: Variable) -> Integers | None:
    """A number from 0 for each row's day or year. None for a column that holds neither."""
    if variable.kind == "text" or variable.missing.all():
        return None
    values = np.asarray(variable.values)
    if variable.kind == "date":
        return Variable(DAYS.number(values)).distinct[0]
    if np.nanmin(values) >= FIRST_YEAR and np.nanmax(values) <= LAST_YEAR:
        return variable.distinct[0].astype(np.intp) + 1
    return None


def _in_order(hashes: Hashes, bounds: Integers) -> Iterator[Overlap]:
    """Equal rows that follow each other count once, since sorted files have long runs of them."""
    changes = np.flatnonzero(hashes[1:] != hashes[:-1]) + 1
    sequence = hashes[changes]
    for file, (start, end) in enumerate(pairwise(bounds)):
        first = int(np.searchsorted(changes, start, "right"))
        if first + _CHANGES > np.searchsorted(changes, end):
            continue
        alike = np.flatnonzero(sequence[: len(sequence) - _CHANGES + 1] == sequence[first])
        for step in range(1, _CHANGES):
            alike = alike[sequence[alike + step] == sequence[first + step]]
        places, opening = changes[alike] - (changes[first] - start), changes[first + _CHANGES - 1] - start
        for place in places[(places >= 0) & ((places < start) | (places >= end))][:_MOST_TRIED]:
            other = int(np.searchsorted(bounds, place, "right")) - 1
            length = min(end - start, bounds[other + 1] - place)
            if length > opening and np.array_equal(hashes[start : start + length], hashes[place : place + length]):
                yield Overlap(min(file, other), max(file, other), max(start, place) + np.arange(length))


def _by_time(hashes: Hashes, bounds: Integers, times: Integers) -> Iterator[Overlap]:
    files, size = [slice(*pair) for pair in pairwise(bounds)], int(times.max()) + 1
    # Few enough bits that the sums are exact, and so do not depend on the order.
    sums = [np.bincount(times[rows], (hashes[rows] >> np.uint64(38)) + 1.0, size) for rows in files]
    everything = np.sum(sums, axis=0)
    for whole in range(len(files)) if np.count_nonzero(np.diff(bounds)) > 2 else ():
        if np.array_equal(2 * sums[whole], everything):
            yield Overlap(None, whole, np.arange(bounds[whole], bounds[whole + 1]))
    for original, copy in combinations(range(len(files)), 2):
        shared = (sums[original] > 0) & (sums[copy] > 0)
        same = shared & (sums[original] == sums[copy])
        differing = int(shared.sum() - same.sum())
        if same.any() and differing <= (_CUT_TIMES if same.sum() >= _FEWEST_WHOLE_TIMES else 0):
            rows = bounds[copy] + np.flatnonzero(same[times[files[copy]]])
            if len(rows) > 1:
                yield Overlap(original, copy, rows)


def _contained(hashes: Hashes, bounds: Integers) -> Iterator[Overlap]:
    """As one site's log is in the whole state's. The copies are the smaller file's rows, whichever comes first."""
    files = [hashes[start:end] for start, end in pairwise(bounds)]
    probes = [set(rows[:: len(rows) // _PROBES].tolist()) if len(rows) >= _PROBES else set() for rows in files]
    wanted = np.fromiter(set().union(*probes), np.uint64)
    for whole, rows in enumerate(files):
        held = set(pd.unique(rows[pd.Series(rows).isin(wanted)]).tolist())
        for part, own in enumerate(files):
            is_likely = len(own) < len(rows) and len(probes[part]) > _PROBES // 2 and probes[part] <= held
            if is_likely and 2 * len(pd.unique(rows)) > len(rows) and pd.Series(own).isin(rows).all():
                yield Overlap(whole, part, np.arange(bounds[part], bounds[part + 1]))
