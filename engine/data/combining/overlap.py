"""Rows that are in two files, as when one export is added twice, or next month's begins with this month's last week.

Two respondents can give the same answers, so one equal row proves nothing. Four things do:

- a file that opens with a long stretch of another's rows, in order;
- two files whose rows are the same, in any order, at the times that they share;
- rows that have the same identifier, or the same date and labels, and then always agree in all else;
- where rows seldom repeat within a file, far more equal rows between two files than chance would give.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from engine.common.arrays import Floats, Integers
from engine.data.variable import Variable
from engine.timing.calendar import DAYS
from engine.timing.years import FIRST_YEAR, LAST_YEAR

Hashes = NDArray[np.uint64]

_CHANGES = 12  # From one row to the next. Even with four possible rows, so many agree by chance under once in 10^7.
_MOST_TRIED = 50
_CUT_TIMES = 2  # The first and last that two files share may be only partly in one of them.
_FEWEST_WHOLE_TIMES = 4
_FEWEST_SHARED = 12
_BEYOND_CHANCE = 4  # Times as many equal rows as chance would give.
_SURE_BITS = 25  # So much agreement comes by chance once in 30 million times.
_PROBES = 2000  # Rows of each file that show whether its rows seldom repeat.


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
    found = [*_in_order(hashes, bounds), *_by_time(hashes, bounds, times)]
    labels, numbers = ([each for each in variables if (each.kind == "number") == wanted] for wanted in (False, True))
    if labels and numbers:
        found += _by_key(_row_hashes(labels), _row_hashes(numbers), bounds)
    return largest(found) or list(_scattered(variables, hashes, bounds))


def identified_overlaps(
    identifiers: Sequence[pa.Array], variables: Sequence[Variable], lengths: Sequence[int]
) -> Iterator[Overlap]:
    """`identifiers` has a column for each file, which is not among the `variables`."""
    keys = np.concatenate([pd.util.hash_array(np.asarray(each), categorize=False) for each in identifiers])
    return _by_key(keys, _row_hashes(variables), np.cumsum([0, *lengths]))


def largest(found: Iterable[Overlap]) -> list[Overlap]:
    """For each pair of files."""
    by_size = sorted(found, key=lambda each: len(each.rows))
    return list({frozenset(each[:2]): each for each in by_size}.values())


def _seldom_repeat(rows: Hashes, share: float) -> bool:
    return len(pd.unique(rows[:_PROBES])) > share * len(rows[:_PROBES])


def _by_key(keys: Hashes, rest: Hashes, bounds: Integers) -> Iterator[Overlap]:
    """Separate files can share keys, as when each numbers its rows from 1, but those rows then differ in the `rest`."""
    keyed = [file for file, rows in enumerate(np.split(keys, bounds[1:-1])) if _seldom_repeat(rows, 0.9)]
    if len(keyed) < 2 or not np.triu(matched := _equal_pairs(keys, bounds), 1).any():
        return
    whole = pd.util.hash_array(keys) ^ rest
    agreeing = _equal_pairs(whole, bounds)
    for original, copy in combinations(keyed, 2):
        if agreeing[original, copy] > 0.98 * matched[original, copy]:
            first, second = (slice(bounds[file], bounds[file + 1]) for file in (original, copy))
            rows = bounds[copy] + np.flatnonzero(pd.Series(whole[second]).isin(whole[first]))
            chances = pd.Series(rest[first]).value_counts(normalize=True).reindex(rest[rows])
            if -np.log2(chances.to_numpy()).sum() >= _SURE_BITS:
                yield Overlap(original, copy, rows)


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


def _equal_pairs(hashes: Hashes, bounds: Integers) -> Floats:
    """Files by files: how many pairs of rows are equal. A row is not paired with itself."""
    repeated = np.flatnonzero(pd.Series(hashes).duplicated(keep=False))
    values, files = pd.factorize(hashes[repeated])[0], np.searchsorted(bounds, repeated, "right") - 1
    counts = sparse.csr_array((np.ones(len(values)), (values, files)), shape=(len(values), len(bounds) - 1))
    return (counts.T @ counts).toarray() - np.diag(counts.sum(0))


def _by_chance(pairs: Floats) -> Floats:
    """Separate samples have at most the geometric mean of the equal pairs within each, by Cauchy and Schwarz."""
    roots = np.sqrt(pairs.diagonal() + 2)  # As if two more rows were equal, since none may be.
    return np.outer(roots, roots)


def _scattered(variables: Sequence[Variable], hashes: Hashes, bounds: Integers) -> Iterator[Overlap]:
    """In any order, as one site's log is in the whole state's. The copies are the smaller file's rows."""
    files, lengths = np.split(hashes, bounds[1:-1]), np.diff(bounds)
    varied = [_seldom_repeat(rows, 0.5) for rows in files]
    if sum(varied) < 2:
        return
    pairs = _equal_pairs(hashes, bounds)
    chance = _by_chance(pairs)
    for whole, part in combinations(np.argsort(-lengths, kind="stable").tolist(), 2):
        if pairs[whole, part] < _FEWEST_SHARED + 1.5 * chance[whole, part] or not (varied[whole] and varied[part]):
            continue
        held = pd.Series(files[part]).isin(files[whole]).to_numpy()
        if held.all() or (
            pairs[whole, part] > _BEYOND_CHANCE * chance[whole, part]
            and not _are_counts(variables, bounds, whole, part, pairs[whole, part])
        ):
            yield Overlap(whole, part, bounds[part] + np.flatnonzero(held))


def _are_counts(variables: Sequence[Variable], bounds: Integers, one: int, other: int, equal: float) -> bool:
    """Two sites' tables have the same dates and groups throughout, and here and there the same count too.

    So without the count, far more rows are equal. Without any one answer, few more respondents are.
    """
    rows = np.concatenate([np.arange(bounds[file], bounds[file + 1]) for file in (one, other)])
    own = np.array([0, bounds[one + 1] - bounds[one], len(rows)])
    for left_out in (each for each in variables if each.kind == "number" and len(variables) > 1):
        pairs = _equal_pairs(_row_hashes([each for each in variables if each is not left_out])[rows], own)
        if pairs[0, 1] > equal + 2 * _by_chance(pairs)[0, 1]:
            return True
    return False
