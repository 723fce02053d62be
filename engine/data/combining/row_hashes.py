"""Stacked rows as hashes, and how often they repeat within files and between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from engine.common.arrays import Floats, Integers, code_type
from engine.data.variable import Variable
from engine.reading.formats.cells import DATE, WORD, RawColumn
from engine.reading.values.dialect import read_numbers

Hashes = NDArray[np.uint64]

_PROBES = 2000  # Rows of each file that show whether its rows seldom repeat.
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Compared:
    """A column of stacked files, whose `values` are equal where its cells are."""

    place: int
    values: NDArray[Any]
    is_number: bool
    identifies: bool = False  # Words or whole numbers that seldom repeat, such as a respondent's number.
    counts_rows: bool = False  # An export's own numbering, which says nothing of a row.

    @classmethod
    def of_variable(cls, place: int, variable: Variable, bounds: Integers) -> "Compared":
        values = variable.distinct[0] if variable.kind == "text" else np.asarray(variable.values)
        identifies = variable.kind != "date" and all(map(_identifies, np.split(values, bounds[1:-1])))
        return cls(place, values, variable.kind == "number", identifies)

    @classmethod
    def of_cells(cls, place: int, files: Sequence[RawColumn]) -> "Compared":
        """From a column that is not in use, and so has no type. Each file's first rows show what it holds."""
        firsts = [each.take(np.arange(min(len(each.codes), _PROBES))) for each in files]
        kinds = {DATE if each.are_times else kind for each in firsts for kind in each.text_kinds}
        numbers = list(map(_numbers, firsts))
        if kinds & {WORD, DATE} or np.isnan(np.concatenate(numbers)).all():
            identifies = DATE not in kinds and all(_identifies(each.levels) for each in firsts)
            return cls(place, RawColumn.joined(files).levels, False, identifies)
        if all(each.numbers is None and len(each.texts) < _PROBES for each in files):  # Codes take less room.
            cells = RawColumn.joined(files)
            values = cells.spread(
                pd.factorize(read_numbers(cells.texts, "."))[0].astype(code_type(len(cells.texts))), -1
            )
        else:
            values = np.concatenate(list(map(_numbers, files)))
        counts_rows = any(len(each) > 2 and (np.diff(each) == 1).all() for each in numbers)
        return cls(place, values, True, all(map(_identifies, numbers)), counts_rows)

    def hashes(self, rows: Integers | slice = slice(None)) -> Hashes:
        """Each column is hashed in its own way, so that a row's hash can be the sum of its cells'."""
        values = self.values[rows]
        if values.itemsize <= 2:  # It is quicker to hash every code that there could be.
            return _mixed(np.arange(256**values.itemsize, dtype=np.uint64), self.place)[
                values.view(f"u{values.itemsize}")
            ]
        return _mixed(values.view(f"u{values.itemsize}").astype(np.uint64), self.place)


def _numbers(cells: RawColumn) -> Floats:
    """They are compared by value, since one program writes 1 where another writes 1.0."""
    return cells.with_stored(read_numbers(cells.texts, "."))


def _mixed(bits: Hashes, seed: int) -> Hashes:
    bits += np.uint64(seed + 1 << 40)
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= _ODD
    return bits


def _identifies(values: NDArray[Any]) -> bool:
    return seldom_repeat(values, 0.9) and not (values[:_PROBES] % 1 > 0).any()


def seldom_repeat(values: NDArray[Any], share: float) -> bool:
    return len(pd.unique(values[:_PROBES])) > share * len(values[:_PROBES])


def row_hashes(columns: Sequence[Compared], so_far: Hashes) -> Hashes:
    hashes = so_far.copy()
    for column in columns:
        hashes += column.hashes()
    return hashes


class RepeatedRows:
    """`pairs` is files by files: how many pairs of rows are equal. A row is not paired with itself."""

    def __init__(self, hashes: Hashes, bounds: Integers) -> None:
        ordered, self._bounds = np.sort(hashes), bounds
        patterns = pd.Index(pd.unique(ordered[1:][ordered[1:] == ordered[:-1]])).get_indexer(pd.Index(hashes))
        rows = np.flatnonzero(patterns >= 0)
        self._examples = np.zeros(patterns.max(initial=-1) + 1, np.intp)
        self._examples[patterns[rows]] = rows
        cells = patterns[rows], np.searchsorted(bounds, rows, "right") - 1
        self._counts = sparse.csr_array((np.ones(len(rows)), cells), shape=(len(self._examples), len(bounds) - 1))
        self.pairs: Floats = (self._counts.T @ self._counts).toarray() - np.diag(self._counts.sum(0))

    def twins(self, times: Integers) -> tuple[Floats, Floats]:
        """For each two files, the rows that they hold just twice: one in each, or both in the first.

        Only those from the times that the second file covers could have been split.
        """
        once, twice, ever = (flags.astype(float) for flags in (self._counts == 1, self._counts == 2, self._counts > 0))
        own = times[self._examples]
        spans, last = np.split(times, self._bounds[1:-1]), times.max()
        covered = [twice.T @ ((own >= each.min(initial=last)) & (own <= each.max(initial=0))) for each in spans]
        return (once.T @ once).toarray(), np.transpose(covered) - (twice.T @ ever).toarray()


def by_chance(pairs: Floats) -> Floats:
    """Separate samples have at most the geometric mean of the equal pairs within each, by Cauchy and Schwarz."""
    roots = np.sqrt(pairs.diagonal() + 2)  # As if two more rows were equal, since none may be.
    return np.outer(roots, roots)
