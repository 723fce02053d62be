"""Products with the model matrix, which is never built.

A record's row of that matrix is made of a few looked-up pieces: its cell (a wave and the varying predictors' values)
and its pattern in each block of constant terms. Sums over records therefore reduce to tables of weight by cell, by
pattern, and by cell and pattern; only those small tables meet the features and the curves' basis.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from engine.common.arrays import Floats, Integers
from engine.survey.inputs.grouping import FEW_COMBINATIONS, combinations


@dataclass(frozen=True, eq=False)
class Coding:
    codes: Integers  # per record
    features: Floats  # codes by features


def consecutive_slices(widths: Sequence[int], start: int = 0) -> list[slice]:
    return [slice(*ends) for ends in pairwise((start + np.cumsum([0, *widths])).tolist())]


class ModelMatrix:
    """Coefficients are the constant terms', then one curve per timed feature: the intercept, then the varying terms'.

    `bases` gives each timed feature's own waves-by-coefficients matrix.
    """

    def __init__(self, wave: Integers, waves: int, constant: Sequence[Coding], varying: Sequence[Coding]) -> None:
        self.waves = waves
        self.blocks = [_merged(terms) for terms in _packed(constant)]
        self.block_columns = consecutive_slices([block.features.shape[1] for block in self.blocks])
        self.constant_width = sum(term.features.shape[1] for term in constant)
        sizes = [waves, *(len(term.features) for term in varying)]
        self.cell, (cell_wave, *codes) = combinations([wave, *(term.codes for term in varying)], sizes)
        self.timed = _timed_features(cell_wave, waves, varying, codes)  # cells by (feature, wave)
        self._indexes = [self.cell, *(block.codes for block in self.blocks)]
        self._sizes = [len(cell_wave), *(len(block.features) for block in self.blocks)]
        self._pairs = {
            (first, second): sparse.coo_array(
                (np.empty(len(wave)), (self._indexes[first], self._indexes[second])),
                shape=(self._sizes[first], self._sizes[second]),
            )
            for second in range(len(self._sizes))
            for first in range(second)
        }

    def curve_columns(self, bases: Sequence[Floats]) -> list[slice]:
        return consecutive_slices([basis.shape[1] for basis in bases], self.constant_width)

    def predict(self, coefficients: Floats, bases: Sequence[Floats]) -> Floats:
        """X @ coefficients."""
        curves = [basis @ coefficients[own] for basis, own in zip(bases, self.curve_columns(bases), strict=True)]
        total = (self.timed @ np.concatenate(curves)).take(self.cell, mode="clip")
        for block, own in zip(self.blocks, self.block_columns, strict=True):
            total += (block.features @ coefficients[own]).take(block.codes, mode="clip")
        return total

    def total(self, values: Floats, bases: Sequence[Floats]) -> Floats:
        """X' values."""
        by_cell, *by_pattern = self._tabulate(values)
        by_wave = (by_cell @ self.timed).reshape(-1, self.waves)
        constant = (sums @ block.features for sums, block in zip(by_pattern, self.blocks, strict=True))
        return np.concatenate([*constant, *(sums @ basis for sums, basis in zip(by_wave, bases, strict=True))])

    def cross(self, weight: Floats, bases: Sequence[Floats]) -> Floats:
        """X' diag(weight) X."""
        curves = self.curve_columns(bases)
        product = np.zeros((curves[-1].stop, curves[-1].stop))

        def put(rows: slice, columns: slice, values: Floats) -> None:
            product[rows, columns], product[columns, rows] = values, values.T

        by_cell, *by_pattern = self._tabulate(weight)
        for block, own, sums in zip(self.blocks, self.block_columns, by_pattern, strict=True):
            product[own, own] = block.features.T * sums @ block.features
        for (first, second), pattern in self._pairs.items():
            table = copy.copy(pattern)  # Shares the indexes, and leaves the original safe for other threads.
            table.data = weight
            sums, columns = _dense_if_small(table) @ self.blocks[second - 1].features, self.block_columns[second - 1]
            if first:
                put(self.block_columns[first - 1], columns, self.blocks[first - 1].features.T @ sums)
                continue
            by_wave = (self.timed.T @ sums).reshape(len(bases), self.waves, -1)
            for own, basis, feature_sums in zip(curves, bases, by_wave, strict=True):
                put(own, columns, basis.T @ feature_sums)
        for (first, second), sums in self._timed_pairs(by_cell, len(bases)).items():
            put(curves[first], curves[second], bases[first].T * sums @ bases[second])
        return product

    def group_totals(self, groups: sparse.csr_array, values: Floats, bases: Sequence[Floats]) -> Floats:
        """groups @ diag(values) X, where `groups` is groups by records."""
        data = groups.data * values[groups.indices]
        by_cell, *by_pattern = (
            sparse.csr_array((data, index[groups.indices], groups.indptr), shape=(groups.shape[0], size))
            for index, size in zip(self._indexes, self._sizes, strict=True)
        )
        by_wave = (by_cell @ self.timed).tocsc()
        constant = (_dense_if_small(sums) @ block.features for sums, block in zip(by_pattern, self.blocks, strict=True))
        timed = (by_wave[:, index * self.waves : (index + 1) * self.waves] @ basis for index, basis in enumerate(bases))
        return np.hstack([*constant, *timed])

    def _tabulate(self, values: Floats) -> list[Floats]:
        pairs = zip(self._indexes, self._sizes, strict=True)
        return [np.asarray(np.bincount(index, values, size), float) for index, size in pairs]

    def _timed_pairs(self, by_cell: Floats, features: int) -> dict[tuple[int, int], Floats]:
        """For each two timed features that meet, their weighted product at each wave."""
        weighted = copy.copy(self.timed)
        weighted.data = (self.timed.data.reshape(len(by_cell), -1) * by_cell[:, None]).ravel()
        product = (self.timed.T @ weighted).tocoo()
        upper = product.row <= product.col
        first, wave = np.divmod(product.row[upper], self.waves)
        pairs, pair = np.unique(first * features + product.col[upper] // self.waves, return_inverse=True)
        sums = np.zeros((len(pairs), self.waves))
        sums[pair, wave] = product.data[upper]
        return {divmod(code, features): row for code, row in zip(pairs.tolist(), sums, strict=True)}


def _dense_if_small(table: sparse.coo_array | sparse.csr_array) -> Floats | sparse.sparray:
    """Adding up first means that a wide block's features are met once a cell, not once a record."""
    return table.toarray() if math.prod(table.shape) <= 2 * len(table.data) else table


def _packed(terms: Sequence[Coding]) -> list[list[Coding]]:
    """Neighbouring terms share a block while its table of patterns stays small enough for the processor's cache."""
    blocks: list[list[Coding]] = []
    for term in terms:
        if not blocks or math.prod(len(each.features) for each in (*blocks[-1], term)) > FEW_COMBINATIONS:
            blocks.append([])
        blocks[-1].append(term)
    return blocks


def _merged(terms: Sequence[Coding]) -> Coding:
    pattern, codes = combinations([term.codes for term in terms], [len(term.features) for term in terms])
    return Coding(
        pattern, np.hstack([term.features.take(code, axis=0) for term, code in zip(terms, codes, strict=True)])
    )


def _timed_features(wave: Integers, waves: int, terms: Sequence[Coding], codes: Sequence[Integers]) -> sparse.csr_array:
    """A varying term has one non-zero feature in each cell: its level's indicator, or its number."""
    columns, values, first = [wave], [np.ones(len(wave))], 1
    for term, code in zip(terms, codes, strict=True):
        columns.append((first + term.features.argmax(axis=1)[code]) * waves + wave)
        values.append(term.features.sum(axis=1)[code])
        first += term.features.shape[1]
    starts = np.arange(len(wave) + 1) * len(columns)
    entries = (np.column_stack(values).ravel(), np.column_stack(columns).ravel(), starts)
    return sparse.csr_array(entries, shape=(len(wave), first * waves))
