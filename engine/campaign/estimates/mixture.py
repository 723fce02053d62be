"""Estimates that many models share, with intervals that carry the doubt between the models."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.common.arrays import Floats
from engine.results.intervals import Interval

_MOST_HALVINGS = 60
_FINENESS = 0.03  # of a standard error
UNBOUNDED = 1e30


@dataclass(frozen=True, eq=False)
class Mixture:
    """Arrays are components by quantities. In a component, u = shift + error t(df), and the quantity is

        centre + headroom (1 - exp(-u / headroom))

    That is centre + u if the headroom is unbounded. In a multiplicative model it is the counts without the exposure,
    so that log(with / without) has the t distribution, and no limit credits an exposure with more than all counts.
    """

    weights: Floats
    df: Floats  # components by 1
    centres: Floats
    headrooms: Floats
    shifts: Floats
    errors: Floats

    @property
    def estimate(self) -> Floats:
        return self.weights @ (self.centres + self.shifts)

    @property
    def p_value(self) -> Floats:
        below = self.below(np.zeros(self.centres.shape[1]))
        return 2 * np.minimum(below, 1 - below).clip(0)

    def limits(self, confidence: float) -> tuple[Floats, Floats]:
        """They always hold the estimate, which a light component far from the others could pull outside."""
        tails = np.array([[1 - confidence], [1 + confidence]]) / 2
        lower, upper = self._quantiles(tails)
        return np.minimum(lower, self.estimate), np.maximum(upper, self.estimate)

    def intervals(self, confidence: float) -> list[Interval]:
        return [Interval(*map(float, each)) for each in zip(self.estimate, *self.limits(confidence), strict=True)]

    def _quantiles(self, probabilities: Floats) -> Floats:
        """Probabilities by quantities. Bisects between the components' own quantiles, and then interpolates."""
        linear = self.shifts + special.stdtrit(self.df, probabilities[:, None]) * self.errors
        own = self.centres - self.headrooms * np.expm1(np.minimum(-linear / self.headrooms, 30))
        low, high = own.min(axis=1), own.max(axis=1)
        if len(self.weights) == 1:
            return low
        fine = _FINENESS * np.abs(self.weights @ self.errors)
        for _ in range(_MOST_HALVINGS):
            if (high - low <= fine).all():
                break
            middle = (low + high) / 2
            short = self.below(middle) < probabilities
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        at_low, at_high = self.below(low), self.below(high)
        return low + (high - low) * ((probabilities - at_low) / np.maximum(at_high - at_low, 1e-300)).clip(0, 1)

    def below(self, points: Floats) -> Floats:
        linear = -self.headrooms * np.log1p(
            -np.minimum((points[..., None, :] - self.centres) / self.headrooms, 1 - 1e-15)
        )
        t = ((linear - self.shifts) / np.maximum(self.errors, 1e-100)).clip(-1e100, 1e100)
        # Wallace's (1959) normal deviate for a t, which is many times quicker than the t's own distribution function.
        deviates = np.sign(t) * (8 * self.df + 1) / (8 * self.df + 3) * np.sqrt(self.df * np.log1p(t**2 / self.df))
        return self.weights @ special.ndtr(deviates)
