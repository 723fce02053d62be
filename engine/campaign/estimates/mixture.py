"""Estimates that several models share, with intervals that carry the doubt between the models."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from engine.common.arrays import Floats
from engine.fitting.bands import critical_value

_HALVINGS = 24


@dataclass(frozen=True, eq=False)
class Mixture:
    """Models by quantities. Each model's estimate has a t distribution, and the models are mixed by `weights`.

    With `ceilings`, the counts of which the values are a part, it is log(with / without) that has that distribution,
    so that no limit credits an exposure with more than all of the counts.
    """

    values: Floats
    errors: Floats
    weights: Floats
    df: Floats  # of each model
    ceilings: Floats | None = None

    @property
    def estimate(self) -> Floats:
        used = self.weights > 0
        return self.weights[used] @ self.values[used]

    @property
    def error(self) -> Floats:
        used = self.weights > 0
        return np.sqrt(self.weights[used] @ (self.errors[used] ** 2 + (self.values[used] - self.estimate) ** 2))

    @property
    def p_value(self) -> Floats:
        below = self._below(np.zeros(self.values.shape[1]))
        return 2 * np.minimum(below, 1 - below)

    def under(self, model: int) -> "Mixture":
        return replace(self, weights=np.eye(len(self.weights))[model])

    def limits(self, confidence: float) -> tuple[Floats, Floats]:
        """They always hold the estimate, which a lightly weighted model far from the other could pull outside."""
        tail, reach = (1 - confidence) / 2, np.array([[critical_value(confidence, df)] for df in self.df])
        lower, upper = self._quantile(tail, -reach), self._quantile(1 - tail, reach)
        return np.minimum(lower, self.estimate), np.maximum(upper, self.estimate)

    def _quantile(self, probability: float, reach: Floats) -> Floats:
        """By bisection between the models' own quantiles, which are `reach` standard errors out."""
        own = self.values + reach * self.errors
        if self.ceilings is not None:
            without = np.maximum(self.ceilings - self.values, 1e-300)
            own = self.ceilings - without * np.exp(np.minimum(-reach * self.errors / without, 30))
        low, high = own[self.weights > 0].min(axis=0), own[self.weights > 0].max(axis=0)
        for _ in range(_HALVINGS if np.count_nonzero(self.weights) > 1 else 0):
            middle = (low + high) / 2
            short = self._below(middle) < probability
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return (low + high) / 2

    def _below(self, point: Floats) -> Floats:
        distance = point - self.values
        if self.ceilings is not None:
            without = np.maximum(self.ceilings - self.values, 1e-300)
            distance = without * (np.log(without) - np.log(np.maximum(self.ceilings - point, 1e-300)))
        used = self.weights > 0
        standardised = distance[used] / np.maximum(self.errors[used], 1e-100)
        return self.weights[used] @ special.stdtr(self.df[used, None], standardised)
