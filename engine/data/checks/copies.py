"""Rows that one table holds twice, as when an export is pasted below itself, or a revised one is stacked on it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtr, erf, gammaincc

from engine.common.arrays import Flags, Floats, Integers
from engine.data.checks.subtotals import in_units, is_smooth
from engine.reading.formats.cells import DATE, MARK, RawColumn
from engine.reading.values.dialect import read_numbers

Cells = Mapping[str, RawColumn]  # By heading, with a cell for each row.

_PROBES = 2000
_SURE_BITS = 14
_NEARLY_ALL = 0.9
_LEAST_COUNT = 5  # Smaller figures are often equal, and need not be counts of anything that varies.
_CLOSE, _MOST_PAIRS = 0.35, 0.75  # Separate counts are that close in 35% of pairs, and copies in 75% or more.
_CHANCE, _CHANCE_IF_FEW = 1e-4, 1e-2  # An extra row on a few dates is a sign in itself.
_MANY_PAIRS, _WIDEST_RATIO = 10, 1.5


def combined(cells: Integers, codes: Integers) -> Integers:
    """A number from 0 for each pair, in order of first appearance."""
    return pd.factorize(cells.astype(np.int64) * (int(codes.max(initial=0)) + 2) + codes + 1)[0]


def telling_columns(rows: Integers, cells: Cells) -> dict[str, Integers | None]:
    """The codes of each column that tells `rows` apart, with -1 for a blank. None for an ID that only ever rises."""
    found: dict[str, Integers | None] = {}
    for name, column in cells.items():
        first = RawColumn.of(column.at(rows[:_PROBES]))
        if column.are_times or np.mean(first.kinds == DATE) > 0.5:
            continue
        if (np.diff(first.with_stored(read_numbers(first.texts, "."))) > 0).all():
            numbers = column.with_stored(read_numbers(column.texts, "."))
            if (np.diff(numbers[rows]) > 0).all():
                if numbers[0] > 1:  # From 1, it may be an export's own numbering, which says nothing of a row.
                    found[name] = None
                continue
        found[name] = np.where(column.kinds_at(rows) <= MARK, -1, column.levels[rows])
    return found


def whole_rows(times: Integers, columns: Mapping[str, Integers | None]) -> Integers | None:
    """A number from 0 for each different row. None if no two are equal."""
    known = [codes for codes in columns.values() if codes is not None]
    if len(known) < len(columns):
        return None
    patterns: Integers = pd.factorize(times)[0]
    for codes in known:
        if (patterns := combined(patterns, codes)).max() + 1 == len(times):
            return None
    return patterns


def exact_copies(patterns: Integers, times: Integers, shortest: int) -> Flags:
    """The surplus rows, in any order, of a stretch of time in which every one of the `patterns` comes twice.

    Equal rows occur by chance too, but no more than half of such patterns come an even number of times. So a
    long stretch is no chance, and nor is the `shortest`, if hardly any other row has a twin.
    """
    counts = np.bincount(patterns, minlength=1)
    surplus = len(patterns) - np.count_nonzero(counts)
    if surplus < shortest:
        return np.zeros(len(patterns), bool)
    when = np.zeros(len(counts), times.dtype)
    when[patterns] = times
    order, true = np.argsort(when, kind="stable"), counts.copy()
    ordered = counts[order]
    for times_over in (2, 3):
        edges = np.flatnonzero(np.diff(ordered % times_over == 0, prepend=False, append=False)).reshape(-1, 2)
        lengths = edges[:, 1] - edges[:, 0]
        alone = (lengths >= shortest) & (lengths * (times_over - 1) >= _NEARLY_ALL * surplus)
        for start, end in edges[alone | (lengths >= _SURE_BITS + np.log2(len(counts)))]:
            true[order[start:end]] = ordered[start:end] // np.gcd.reduce(ordered[start:end])
    if np.array_equal(true, counts):
        return np.zeros(len(patterns), bool)
    return np.asarray(pd.Series(patterns).groupby(patterns).cumcount()) >= true[patterns]


def near_copies(cells: Integers, amounts: list[Floats]) -> Flags:
    """The later half of each cell's rows, where they follow the earlier half more closely than separate counts can."""
    found, sizes = np.zeros(len(cells), bool), np.bincount(cells, minlength=1)
    if sizes.max() < 2:
        return found
    order, columns = np.argsort(cells, kind="stable"), [in_units(each) for each in amounts]
    own_sizes, cells_by_size = sizes[cells[order]], np.bincount(sizes)
    for size in (2 * np.flatnonzero(cells_by_size[2::2]) + 2).tolist():
        rows = order[own_sizes == size].reshape(-1, 2, size // 2)
        earlier, later = rows[:, 0].ravel(), rows[:, 1].ravel()
        few = size == 2 and cells_by_size[2] < cells_by_size[1]
        verdicts = [_agree(each[earlier], each[later], size == 2, few) for each in columns]
        found[later] = True in verdicts and False not in verdicts
    return found


def _agree(earlier: Floats, later: Floats, may_scale: bool, few: bool) -> bool | None:
    """None if the figures are too small or too smooth to tell. A revision may also raise them all by a few percent."""
    large = np.flatnonzero(np.minimum(earlier, later) >= _LEAST_COUNT)
    if not len(large) or (len(large) >= _MANY_PAIRS and is_smooth(earlier[large])):
        return None
    large = large[:: len(large) // 5000 + 1]
    one, other = np.unique([earlier[large], later[large]], axis=1)  # The same figures every week are one sign.
    ratios, overall = [1.0], float(np.median(other / one))
    if may_scale and len(one) >= _MANY_PAIRS and 1 / _WIDEST_RATIO < overall < _WIDEST_RATIO:
        ratios.append(overall)
    for ratio in ratios:
        scores = (np.abs(other - ratio * one) + 0.5) / np.sqrt(ratio * (one + other))
        chances = erf(scores / np.sqrt(2))
        # The first suits small changes to every figure, and the second large changes to a few.
        chance = min(chdtr(len(one), scores @ scores), gammaincc(len(one), -np.log(chances).sum()))
        if len(one) > 1 and np.mean(chances < _CLOSE) >= _MOST_PAIRS and chance < (_CHANCE_IF_FEW if few else _CHANCE):
            return True
    return False
