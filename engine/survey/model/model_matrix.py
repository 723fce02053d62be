"""Products with the model matrix X, which is never built.

A column of X is a feature of the record times a function of its wave. So only the small tables of patterns.py
meet the curves' bases.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.survey.model.group_sums import GroupSums
from engine.survey.model.patterns import Patterns, Products, TermName, consecutive_slices


@dataclass(frozen=True, eq=False)
class TimedTerm:
    """Each of its `features` has a curve, made of the columns of `basis` that are `used` for it."""

    name: TermName
    features: slice
    basis: Floats  # waves by columns
    used: Flags  # features by columns


class ModelMatrix:
    """Coefficients are those of the `constant` features, and then each timed term's curves."""

    def __init__(self, patterns: Patterns, constant: Integers, timed: Sequence[TimedTerm]) -> None:
        self.patterns, self.constant = patterns, constant
        places = consecutive_slices([int(term.used.sum()) for term in timed], len(constant))
        self._timed, self._size = dict(zip(timed, places, strict=True)), places[-1].stop

    def predict(self, coefficients: Floats) -> Floats:
        """X @ coefficients."""
        effects = np.zeros((self.patterns.waves, self.patterns.width))
        effects[:, self.constant] = coefficients[: len(self.constant)]
        for term, own in self._timed.items():
            curves = np.zeros(term.used.shape)
            curves[term.used] = coefficients[own]
            effects[:, term.features] = term.basis @ curves.T
        return self.patterns.spread(effects)

    def total(self, totals: Floats) -> Floats:
        """X' v, from the patterns' `totals` of v."""
        timed = ((totals[:, term.features].T @ term.basis)[term.used] for term in self._timed)
        return np.concatenate([totals.sum(axis=0)[self.constant], *timed])

    def cross(self, products: Products) -> Floats:
        """X' diag(w) X, from the `products` under w."""
        product, constant = np.zeros((self._size, self._size)), slice(len(self.constant))

        def against(term: TimedTerm, sums: Floats) -> Floats:
            """From waves by the term's features by anything, to the term's coefficients by that."""
            by_basis = term.basis.T @ sums.reshape(len(sums), -1)
            return by_basis.reshape(len(by_basis), *sums.shape[1:]).swapaxes(0, 1)[term.used]

        def put(rows: slice, columns: slice, values: Floats) -> None:
            product[rows, columns], product[columns, rows] = values, values.T

        patterns = self.patterns
        product[constant, constant] = products.overall[np.ix_(self.constant, self.constant)]
        for at, (term, own) in enumerate(self._timed.items()):
            with_features = np.empty((own.stop - own.start, patterns.width))
            for block, features in enumerate(patterns.block_features):  # Together, their tables could fill the memory.
                sums = products.by_wave(term.name, block)
                with_features[:, features] = against(term, sums)
                for other, columns in islice(self._timed.items(), at):
                    if patterns.block_of[other.name] == block:
                        both = sums[..., patterns.within_block(other.name), None] * other.basis[:, None, None]
                        put(own, columns, against(term, both)[:, other.used])
                if patterns.block_of[term.name] == block:
                    # A record has only one of a term's features, so that term's curves never meet each other.
                    weights = sums[..., patterns.within_block(term.name)].diagonal(axis1=1, axis2=2)
                    squares = term.basis.T * weights.T[:, None] @ term.basis
                    curves = consecutive_slices(term.used.sum(axis=1).tolist(), own.start)
                    for curve, square, used in zip(curves, squares, term.used, strict=True):
                        product[curve, curve] = square[used][:, used]
            put(own, constant, with_features.take(self.constant, axis=1))
        return product

    def group_totals(self, sums: GroupSums) -> Floats:
        """For each group, the total of the summed values times X."""
        timed = (
            (sums.by_wave(term.name) @ term.basis).reshape(-1, *term.used.shape)[:, term.used] for term in self._timed
        )
        return np.hstack([sums.overall[:, self.constant], *timed])
