"""Errors made of a hidden AR(1) process that moves the level, seen through independent counting noise."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from engine.common.arrays import Floats, Integers
from engine.fitting.recursion import carried


@dataclass(frozen=True)
class Noise:
    """Cov(e[s], e[t]) = share * persistence^|s - t| + (1 - share) * variances[t] * (s == t)."""

    persistence: float = 0.0
    share: float = 0.0

    def whiten(self, values: Floats, periods: Integers, variances: Floats) -> tuple[Floats, Floats]:
        """Each row's standardised error of prediction from the rows before it, and that error's standard deviation.

        Taking out the AR(1) part leaves a tridiagonal covariance, so this is exact, gaps included, in linear time.
        """
        if not self.share:
            return values / np.sqrt(variances)[:, None], np.sqrt(variances)
        pivots, below, filtered = self._factored(values, periods, variances)
        filtered = carried(np.append(0.0, -below), filtered)
        return np.divide(filtered, np.sqrt(pivots)[:, None], out=filtered), np.sqrt(pivots)

    def hidden(self, errors: Floats, periods: Integers, variances: Floats) -> Floats:
        """The expected hidden process given all of the errors: e - diag(own variances) V^-1 e."""
        return errors - (1 - self.share) * variances * self.solve(errors[:, None], periods, variances)[:, 0]

    def solve(self, values: Floats, periods: Integers, variances: Floats) -> Floats:
        """V^-1 values."""
        solved: Floats = lapack.dpttrs(*self._factored(values, periods, variances))[0]
        solved[:-1] -= self._carry(periods)[1:, None] * solved[1:]
        return solved

    def covariance(self, weights: Floats, periods: Integers, variances: Floats) -> Floats:
        """Of the sums of the errors that the columns of `weights` make."""
        earlier = weights.T @ carried(self._carry(periods), weights)
        own = weights.T * ((1 - self.share) * variances - self.share) @ weights
        return self.share * (earlier + earlier.T) + own

    def _factored(self, values: Floats, periods: Integers, variances: Floats) -> tuple[Floats, Floats, Floats]:
        """With A the AR(1) filter: D and the subdiagonal of L, where A V A' = L D L'; and A values."""
        carry, own = self._carry(periods), (1 - self.share) * variances
        passed = carry * np.append(0.0, own[:-1])
        pivots, below, _ = lapack.dpttrf(self.share * (1 - carry**2) + own + carry * passed, -passed[1:])
        filtered = np.array(values, order="F")
        filtered[1:] -= carry[1:, None] * values[:-1]
        return pivots, below, filtered

    def _carry(self, periods: Integers) -> Floats:
        return np.append(0.0, self.persistence ** np.diff(periods))


INDEPENDENT = {Noise(): 1.0}
_SHARES = {
    0.4: (0.25, 0.55, 0.9),
    0.7: (0.1, 0.25, 0.55, 0.9),
    0.88: (0.08, 0.25, 0.55, 0.85, 0.98),
    0.97: (0.08, 0.25, 0.55, 0.85, 0.98),
}
_CORRELATED = [Noise(persistence, share) for persistence, shares in _SHARES.items() for share in shares]
ANY_NOISE = {Noise(): 0.25} | dict.fromkeys(_CORRELATED, 0.75 / len(_CORRELATED))  # each with its prior chance
