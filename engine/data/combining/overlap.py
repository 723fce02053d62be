"""Rows that are in two files, as when one export is added twice, or next month's begins with this month's last week.

Two respondents can give the same answers, so one equal row proves nothing. Four things do:

- a file that opens with a long stretch of another's rows, in order;
- two files whose rows are the same, in any order, at the times that they share;
- rows that have the same identifier, or the same date and labels, and then always agree in all else;
- far more equal rows between two files than those within each would lead one to expect.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from engine.common.arrays import Floats, Integers
from engine.data.combining.row_hashes import Compared, Hashes, RepeatedRows, by_chance, row_hashes, seldom_repeat
from engine.data.variable import Variable
from engine.timing.calendar import DAYS
from engine.timing.years import FIRST_YEAR, LAST_YEAR

_CHANGES = 12  # From one row to the next. Even with four possible rows, so many agree by chance under once in 10^7.
_MOST_TRIED = 50
_CUT_TIMES = 2  # The first and last that two files share may be only partly in one of them.
_FEWEST_WHOLE_TIMES = 4
_FEWEST_SHARED = 12
_SURE_BITS = 25  # So much agreement comes by chance once in 30 million times.
_TWIN_BITS = 10  # Chance gives so lopsided a split at most once in 10,000 times.
_MANY_COLUMNS = 8
_FEW_BY_CHANCE = 0.1  # Of the equal rows. With more, the copies cannot be picked out.


class Overlap(NamedTuple):
    original: int | None  # None is all the other files together, as when one holds every site's calls.
    copy: int
    rows: Integers  # Those of the file `copy`, by their places in the stack.
    by_chance: int = 0  # About so many of them are no copies, and there is no telling which.


def overlaps(used: Sequence[Compared], unused: Sequence[Compared], times: Integers, bounds: Integers) -> list[Overlap]:
    """The largest for each pair of files, which are stacked between these `bounds`.

    Columns that are not in use tell rows apart, but may also differ between two exports of one row. So rows are
    compared both with them and without.
    """
    labels, numbers = ([each for each in used if each.is_number == wanted] for wanted in (False, True))
    hashes = row_hashes(numbers, by_labels := row_hashes(labels, np.zeros(bounds[-1], np.uint64)))
    found = [*_in_order(hashes, bounds), *_by_time(hashes, bounds, times)]
    if labels and numbers:
        found += _by_key(by_labels, hashes - by_labels, bounds)
    key = next((each for each in (*unused, *used) if each.identifies), None)
    if key and any(each is not key for each in used):
        keys = key.hashes()
        found += _by_key(keys, hashes - keys if key in used else hashes, bounds)
    if not found and (answers := [each for each in unused if not each.counts_rows]):
        found += _scattered([*answers, *used], row_hashes(answers, hashes), bounds, times)
    by_size = sorted(found or _scattered(used, hashes, bounds, times), key=lambda each: len(each.rows))
    return list({frozenset(each[:2]): each for each in by_size}.values())


def time_codes(variables: Sequence[Variable]) -> Integers:
    """A number from 0 for each row's day or year, by the first column that holds either. They ascend with time."""
    for variable in (each for each in variables if each.kind != "text" and not each.missing.all()):
        values = np.asarray(variable.values)
        if variable.kind == "date":
            return Variable(DAYS.number(values)).distinct[0]
        if np.nanmin(values) >= FIRST_YEAR and np.nanmax(values) <= LAST_YEAR:
            return variable.distinct[0] + 1
    return np.zeros(len(variables[0].values), np.int8)


def _by_key(keys: Hashes, rest: Hashes, bounds: Integers) -> Iterator[Overlap]:
    """Separate files can share keys, as when each numbers its rows from 1, but those rows then differ in the `rest`."""
    keyed = [file for file, rows in enumerate(np.split(keys, bounds[1:-1])) if seldom_repeat(rows, 0.9)]
    if len(keyed) < 2 or not np.triu(matched := RepeatedRows(keys, bounds).pairs, 1).any():
        return
    whole = keys + rest
    agreeing = RepeatedRows(whole, bounds).pairs
    for original, copy in combinations(keyed, 2):
        if agreeing[original, copy] > 0.98 * matched[original, copy]:
            first, second = (slice(bounds[file], bounds[file + 1]) for file in (original, copy))
            rows = bounds[copy] + np.flatnonzero(pd.Series(whole[second]).isin(whole[first]))
            chances = pd.Series(rest[first]).value_counts(normalize=True).reindex(rest[rows])
            if -np.log2(chances.to_numpy()).sum() >= _SURE_BITS:
                yield Overlap(original, copy, rows)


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


def _scattered(columns: Sequence[Compared], hashes: Hashes, bounds: Integers, times: Integers) -> Iterator[Overlap]:
    """In any order, as one site's log is in the whole state's. The copies are the smaller file's rows."""
    files = np.split(hashes, bounds[1:-1])
    if sum(varied := [seldom_repeat(rows, 0.5) for rows in files]) < 2:
        return
    repeated = RepeatedRows(hashes, bounds)
    pairs, (split, together) = repeated.pairs, repeated.twins(times)
    chance, expected = by_chance(pairs), 2 * np.sqrt(together * together.T)
    # Where every sample is drawn alike, as by quota, twins are split somewhat more often than chance would have it.
    lopsided = (split > 2 * expected) & (_twin_bits(split, together) >= _TWIN_BITS + np.log2(max(1, len(files) - 1)))
    for whole, part in combinations(np.argsort(-np.diff(bounds), kind="stable").tolist(), 2):
        equal = pairs[whole, part]
        many = equal >= _FEWEST_SHARED + 1.5 * chance[whole, part]
        few = together[whole, part] + together[part, whole] < equal < 2 * _FEWEST_SHARED
        if not (varied[whole] and varied[part] and (many or few or lopsided[whole, part])):
            continue
        held = pd.Series(files[part]).isin(files[whole]).to_numpy()
        rows, two = bounds[part] + np.flatnonzero(held), _TwoFiles(columns, hashes, bounds, whole, part)
        if (many and held.all()) or (few and two.halves_agree()):
            yield Overlap(whole, part, rows)
        elif lopsided[whole, part] and not two.share_a_frame(equal):
            innocent = len(rows) - round(split[whole, part] - expected[whole, part])
            yield Overlap(whole, part, rows, innocent if innocent > _FEW_BY_CHANCE * len(rows) else 0)


def _twin_bits(split: Floats, together: Floats) -> Floats:
    """Twins of separate samples fall into two files independently. This is the likelihood ratio against that."""
    twins = split + together + together.T
    share = (together + split / 2) / np.maximum(twins, 1)
    within = rel_entr(together, twins * share**2)
    return (within + within.T + rel_entr(split, twins * 2 * share * share.T)) / np.log(2)


class _TwoFiles:
    """Their rows, compared by only some of the columns."""

    def __init__(self, columns: Sequence[Compared], hashes: Hashes, bounds: Integers, one: int, other: int) -> None:
        self._rows = np.concatenate([np.arange(bounds[file], bounds[file + 1]) for file in (one, other)])
        self._bounds = np.array([0, bounds[one + 1] - bounds[one], len(self._rows)])
        self._columns, self._whole = sorted(columns, key=lambda each: each.place), hashes[self._rows]

    def halves_agree(self) -> bool:
        """Whether either half of many columns is enough to single out the same rows. Chance gives near misses too."""
        if len(self._columns) < _MANY_COLUMNS:
            return False
        left = np.sum([each.hashes(self._rows) for each in self._columns[: len(self._columns) // 2]], axis=0)
        right = self._whole - left
        return all(any(_by_key(*halves, self._bounds)) for halves in ((left, right), (right, left)))

    def share_a_frame(self, equal: float) -> bool:
        """Two sites' tables have the same dates and groups throughout, and here and there the same counts too.

        So without the counts, far more rows are equal. Without some answers, few more respondents are.
        """
        for hashes in self._without_counts():
            pairs = RepeatedRows(hashes, self._bounds).pairs
            if pairs[0, 1] > equal + 2 * by_chance(pairs)[0, 1]:
                return True
        return False

    def _without_counts(self) -> Iterator[Hashes]:
        """Wherever they are: without each column, and without all those up to it or from it on."""
        before = np.zeros_like(self._whole)
        for column in self._columns:
            own = column.hashes(self._rows)
            yield from (before, self._whole - own, self._whole - own - before)
            before = before + own
