"""Products with the model matrix X, which is never built.

A column of X is a feature of the record times a function of its wave. So only the small tables of patterns.py
meet the curves' bases.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.common.arrays import Floats, Integers
from engine.survey.model.patterns import Patterns, Products, TermName, consecutive_slices


@dataclass(frozen=True, eq=False)
class TimedTerm:
    """Each of its features has a curve, made of the columns of `basis` that are `used` for it."""

    name: TermName
    basis: Floats  # waves by columns
    used: Sequence[Integers]


class ModelMatrix:
    """Coefficients are those of the `constant` features, and then each timed term's curves.

    Products are formed as if every curve used its term's whole basis, and are then cut to the `_kept` columns.
    """

    def __init__(self, patterns: Patterns, constant: Integers, timed: Sequence[TimedTerm]) -> None:
        self.patterns, self.constant = patterns, constant
        places = consecutive_slices([len(term.used) * term.basis.shape[1] for term in timed], len(constant))
        self._timed = [(term, patterns.features_of[term.name], own) for term, own in zip(timed, places, strict=True)]
        curves = (
            own.start + feature * term.basis.shape[1] + used
            for term, _, own in self._timed
            for feature, used in enumerate(term.used)
        )
        self._kept, self._width = np.concatenate([np.arange(len(constant)), *curves]), places[-1].stop

    def predict(self, coefficients: Floats) -> Floats:
        """X @ coefficients."""
        every, effects = np.zeros(self._width), np.zeros((self.patterns.waves, self.patterns.width))
        every[self._kept] = coefficients
        effects[:, self.constant] = every[: len(self.constant)]
        for term, features, own in self._timed:
            effects[:, features] = term.basis @ every[own].reshape(len(term.used), -1).T
        return self.patterns.spread(effects)

    def total(self, totals: Floats) -> Floats:
        """X' v, from the patterns' `totals` of v."""
        timed = ((totals[:, features].T @ term.basis).ravel() for term, features, _ in self._timed)
        return np.concatenate([totals.sum(axis=0)[self.constant], *timed])[self._kept]

    def cross(self, products: Products) -> Floats:
        """X' diag(w) X, from the `products` under w."""
        product, constant = np.zeros((self._width, self._width)), slice(len(self.constant))

        def put(rows: slice, columns: slice, basis: Floats, sums: Floats) -> None:
            """`sums` is waves by the rows' features by columns."""
            by_basis = (basis.T @ sums.reshape(len(basis), -1)).reshape(basis.shape[1], sums.shape[1], -1)
            values = by_basis.swapaxes(0, 1).reshape(rows.stop - rows.start, -1)
            product[rows, columns], product[columns, rows] = values, values.T

        product[constant, constant] = products.overall[self.constant][:, self.constant]
        for at, (term, features, own) in enumerate(self._timed):
            sums, basis, each = products.by_wave(term.name), term.basis, np.arange(len(term.used))
            put(own, constant, basis, sums[..., self.constant])
            for other, other_features, columns in self._timed[:at]:
                put(own, columns, basis, sums[..., other_features, None] * other.basis[:, None, None])
            # A record has only one of a term's features, so that term's curves never meet each other.
            squares = basis.T * sums[:, each, features.start + each].T[:, None] @ basis
            for curve, square in zip(consecutive_slices([basis.shape[1]] * len(each), own.start), squares, strict=True):
                product[curve, curve] = square
        return product.take(self._kept, axis=0).take(self._kept, axis=1)

    def group_totals(self, groups: sparse.csr_array, values: Floats) -> Floats:
        """groups @ diag(values) X, where `groups` is groups by records."""
        patterns, count, members = self.patterns, groups.shape[0], groups.indices
        group, wave = np.repeat(np.arange(count), np.diff(groups.indptr)), patterns.wave[members]
        data = [groups.data * block.times(values)[members] for block in patterns.blocks]
        codes = [block.pattern[members] for block in patterns.blocks]
        overall = [
            block.collected(_table(own, group, code, (count, len(block))).toarray())
            for block, own, code in zip(patterns.blocks, data, codes, strict=True)
        ]
        totals = [np.hstack(overall)[:, self.constant]]
        for term, *_ in self._timed:
            block, width = patterns.block_of[term.name], len(term.used)
            feature = patterns.blocks[block].features[:, patterns.within_block(term.name)].argmax(axis=1)
            table = _table(data[block], group * width + feature[codes[block]], wave, (count * width, patterns.waves))
            # Adding up first means that the basis is met once a cell, not once a record.
            small = math.prod(table.shape) <= 4 * len(members)
            totals.append(((table.toarray() if small else table) @ term.basis).reshape(count, -1))
        return np.hstack(totals)[:, self._kept]


def _table(values: Floats, rows: Integers, columns: Integers, shape: tuple[int, int]) -> sparse.coo_array:
    return sparse.coo_array((values, (rows, columns)), shape)
