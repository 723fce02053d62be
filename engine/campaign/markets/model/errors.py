"""What moves one market and not the others, and how large each part of it is.

e[t] = independent noise + an AR(1) process + slow curves + the market's own level, cycles and share in what all felt
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, optimize, special

from engine.campaign.inputs.series import Series
from engine.campaign.model.noise import Noise
from engine.common.arrays import Flags, Floats, Integers
from engine.fitting.matrices import factorise, solve
from engine.fitting.recursion import carried

_CURVES = 12
# Prior standard deviations, on the log scale.
_LEVEL, _WEEKDAY, _HOUR, _SEASON = 3.0, 0.2, 0.2, 0.05
_LOADING = 0.2  # of how strongly a market feels what all of them share, relative to the average market
_SCALE = 0.5  # of the log of a market's variances, relative to those of others of its size
# Few markets cannot rule out a slow part, yet its likeliest size is often zero. A prior that rises from zero keeps it
# at about the size that could go unnoticed (Chung et al. 2013). The powers follow the order of `variances`.
_AVOIDANCE = np.array([0.05, 0.05, 0.1, 0.1, 0.25, 0.25])
_MOST_PERSISTENCE = 0.97
_FINENESS = 0.04  # on the log scale. Rounded so, the sizes do not depend on just where the search stopped.
_SEARCH = 25.0  # on the log scale, below the variance of the residuals


@dataclass(frozen=True, eq=False)
class Errors:
    """One market's covariance over all open periods: diag(own) + lingering persistence^|s - t| + roots roots'."""

    own: Floats
    lingering: float
    persistence: float
    roots: Floats  # periods by columns, the slow curves first

    def covariance(self, periods: Integers, others: Integers) -> Floats:
        apart = np.abs(periods[:, None] - others)
        shared = self.lingering * (self.persistence ** np.arange(len(self.own)))[apart]
        return shared + (apart == 0) * self.own[others] + self.roots[periods] @ self.roots[others].T

    def draws(self, random: np.random.Generator, count: int) -> Floats:
        """Periods by draws."""
        own, shocks = random.standard_normal((2, len(self.own), count))
        shocks[1:] *= np.sqrt(1 - self.persistence**2)
        slow = self.roots @ random.standard_normal((self.roots.shape[1], count))
        return np.sqrt(self.own)[:, None] * own + np.sqrt(self.lingering) * carried(self.persistence, shocks) + slow


@dataclass(frozen=True, eq=False)
class Precision:
    """The inverse of a market's covariance over its fitted periods, by Woodbury's identity, in linear time."""

    errors: Errors
    periods: Integers

    def times(self, values: Floats) -> Floats:
        weighed, factor = self._roots
        return self._without_roots(values) - weighed @ solve(factor, weighed.T @ values)

    @cached_property
    def _roots(self) -> tuple[Floats, Floats]:
        roots = self.errors.roots[self.periods]
        weighed = self._without_roots(roots)
        return weighed, factorise(roots.T @ weighed, 1.0)

    def _without_roots(self, values: Floats) -> Floats:
        errors = self.errors
        variances = errors.own[self.periods] / errors.lingering
        if len(variances) == 1:  # LAPACK's solver needs two.
            return values / (errors.lingering * (1 + variances))
        return Noise(errors.persistence, 0.5).solve(values, self.periods, variances) / (2 * errors.lingering)


@dataclass(frozen=True, eq=False)
class Sizes:
    """`variances`: independent over the mean, and constant; AR(1) the same; a random walk; and a smooth trend."""

    variances: Floats
    persistence: float
    scales: Floats  # of each market

    @classmethod
    def guessed(cls, residuals: Floats, means: Floats, rows: Flags) -> "Sizes":
        variance = max(float(np.average(residuals[rows] ** 2, weights=means[rows])), 1e-10)
        level, length = means[rows].mean(), len(rows)
        shares = np.array([0.3 * level, 0.1, 0.1 * level, 0.1, 0.1 * length, 0.1 * length])
        return cls(variance * shares, 0.6, np.ones(rows.shape[1]))

    def own(self, means: Floats) -> Floats:
        return self.scales * (self.variances[0] / means + self.variances[1])

    def errors(self, means: Floats, rows: Flags, patterns: Floats) -> list[Errors]:
        """For each market. `patterns` are the roots that every market has alike."""
        curves = slow_curves(len(means))
        slow = curves * np.sqrt(self.variances[4:] @ _slow_spectra(len(means))[:, : curves.shape[1]])
        lingering = self.scales * (
            self.variances[2] * rows.sum(axis=0) / (means * rows).sum(axis=0) + self.variances[3]
        )
        return [
            Errors(own, float(size), self.persistence, np.column_stack([np.sqrt(scale) * slow, patterns]))
            for own, size, scale in zip(self.own(means).T, lingering, self.scales, strict=True)
        ]


def slow_curves(length: int) -> Floats:
    """Of unit norm: the first cosines, with a line in place of the slowest, which it all but equals."""
    middles = (np.arange(length) + 0.5) / length
    curves = np.cos(np.pi * np.outer(middles, np.arange(1, min(_CURVES, length - 1) + 1)))
    curves[:, 0] = 0.5 - middles
    return curves / np.linalg.norm(curves, axis=0)


def _slow_spectra(length: int) -> Floats:
    order = np.arange(1.0, length)
    return order ** np.array([[-2], [-4]]) * (order <= _CURVES)


def own_patterns(series: Series, shared: Floats) -> Floats:
    """Roots for a market's level, cycles, and loading on the `shared` effect of each period."""
    calendar, positions = series.calendar, series.positions
    columns = [np.full(len(series), _LEVEL), _LOADING * shared]
    if calendar.has_weekdays:
        columns.append(_WEEKDAY * np.eye(7)[calendar.weekdays[positions]])
    if calendar.unit == "h":
        columns.append(_HOUR * np.eye(24)[calendar.hours[positions]])
    if calendar.per_year >= 4:
        angles = 2 * np.pi * positions / calendar.per_year
        columns += [_SEASON * np.sin(angles), _SEASON * np.cos(angles)]
    return np.column_stack(columns)


def estimate_sizes(residuals: Floats, means: Floats, rows: Flags, start: Sizes) -> Sizes:
    """By Whittle's (1953) likelihood, restricted for the effect that the markets share at each frequency.

    A cosine transform makes a market's errors all but independent. With their variances v, and w = 1 / v,

        -2 log likelihood = sum over frequencies of [sum log v + log sum w + sum w (e - weighted mean of e)^2]
    """
    length, counts = len(rows), rows.sum(axis=0).clip(1)
    # Quiet periods are noisier. Evened out, they count for no more than the others.
    weights = rows / (start.own(means) + start.scales * start.variances[3])
    weights *= counts / np.maximum(weights.sum(axis=0), 1e-300)
    centred = (residuals - (weights * residuals).sum(axis=0) / counts) * np.sqrt(weights * length / counts)
    used = rows.any(axis=0)
    waves = fft.dct(centred[:, used], axis=0, norm="ortho")[1:]
    inverse_means = ((weights / means).sum(axis=0) / counts)[used]
    by_market = np.array([inverse_means, np.ones(used.sum())])[[0, 1, 0, 1, 1, 1]]
    cosines, slow = np.cos(np.pi * np.arange(1, length) / length), _slow_spectra(length)

    def criterion(parameters: Floats) -> tuple[float, Floats]:
        variances, share, logs = np.exp(parameters[:6]), special.expit(parameters[6]), parameters[7:]
        persistence = _MOST_PERSISTENCE * share
        below = 1 + persistence**2 - 2 * persistence * cosines
        lingering = (1 - persistence**2) / below
        spectra = np.vstack([np.ones((2, length - 1)), lingering, lingering, slow])
        parts = variances[:, None] * by_market * np.exp(logs)
        precisions = 1 / (spectra.T @ parts)
        whole = precisions.sum(axis=1, keepdims=True)
        weighed = precisions * (waves - (precisions * waves).sum(axis=1, keepdims=True) / whole)
        value = np.log(whole).sum() - np.log(precisions).sum() + (weighed * waves).sum()
        slopes = precisions - precisions**2 / whole - weighed**2
        by_part = spectra @ slopes * parts
        turning = -2 * (persistence + lingering * (persistence - cosines)) / below * persistence * (1 - share)
        value += logs @ logs / _SCALE**2 - 2 * _AVOIDANCE @ parameters[:6] - 2 * np.log(share * (1 - share))
        of_persistence = turning @ slopes @ parts[2:4].sum(axis=0) - 2 * (1 - 2 * share)
        gradient = [by_part.sum(axis=1) - 2 * _AVOIDANCE, [of_persistence], by_part.sum(axis=0) + 2 * logs / _SCALE**2]
        return float(value), np.concatenate(gradient)

    tops = np.log(1000 * Sizes.guessed(residuals, means, rows).variances) if rows.any() else np.zeros(6)
    lowest = np.concatenate([tops - _SEARCH, [-5], np.full(used.sum(), -5)])
    highest = np.concatenate([tops + np.log(length), [5], np.full(used.sum(), 5)])
    logit = special.logit(start.persistence / _MOST_PERSISTENCE)
    first = np.concatenate([np.log(start.variances), [logit], np.log(start.scales[used])]).clip(lowest, highest)
    bounds, options = optimize.Bounds(lowest, highest), {"gtol": 1e-4, "ftol": 1e-14}
    found = optimize.minimize(criterion, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    found = (found / _FINENESS).round() * _FINENESS
    scales = np.ones(rows.shape[1])
    scales[used] = np.exp(found[7:])
    return Sizes(np.exp(found[:6]), float(_MOST_PERSISTENCE * special.expit(found[6])), scales)
