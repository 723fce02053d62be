"""Where a group's series is heading, when its trend may have bent before and may bend again.

    y = a line + known steps + tau (F(t) + r B(t)) + error

on the measure's link scale. B is a Brownian motion, which moves the level, and F the integral of another, which moves
the slope. The errors are the survey's, times a dispersion of 1 or more. Given tau, r and the dispersion, the posterior
is normal. Those are averaged over by their marginal likelihood (universal kriging; Wahba 1978 for F).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.common.arrays import Floats
from engine.results.intervals import Interval
from engine.survey.estimates.trends.series import Series

FEWEST_WAVES = 4

# However straight the past, a decade is taken to change the yearly pace by this, or by the pace itself if that is more.
_LEAST_CHANGE_OF_PACE, _DECADE = 0.03, 10
_TAU = np.geomspace(5e-4, 0.3, 24)
_USUAL_TAU, _TAU_SPREAD = 0.008, 1.25  # The median of its log-normal prior, and the standard deviation of its log.
_LEVEL_SHARES, _LEVEL_PRIOR = (0.0, 2.0, 6.0), (0.6, 0.25, 0.15)  # r, in years
_DISPERSION = np.array([1, 1.5, 2.5, 5, 12])
_DISPERSION_PRIOR = np.array([0.6, 0.2, 0.1, 0.06, 0.04])
_LOG_PRIOR = -0.5 * (np.log(_TAU / _USUAL_TAU)[:, None] / _TAU_SPREAD) ** 2 + np.log(_DISPERSION_PRIOR)
_NEGLIGIBLE, _HALVINGS = 1e-6, 20


def can_project(series: Series) -> bool:
    return series.mostly_shown and len(series.times) - series.steps.shape[1] >= FEWEST_WAVES


@dataclass(frozen=True, eq=False)
class Projection:
    """The true value at `times`, on the link scale and the latest survey method, as a mixture of normals."""

    series: Series
    times: Floats
    weights: Floats
    means: Floats  # components by times
    errors: Floats

    @classmethod
    def of(cls, series: Series, times: Floats) -> "Projection":
        """`times` are in order, and take in the series' last and some after it."""
        year = series.factor.smoothed.waves.year
        seen, wanted = ((each - series.times[0]) / year for each in (series.times, times))
        values, variances = _working_values(series)
        fixed = np.column_stack([seen**0, seen, series.steps])
        later = np.column_stack([wanted**0, wanted, np.ones((len(wanted), series.steps.shape[1]))])
        fits = [_kriged(seen, wanted, values, variances, fixed, later, share) for share in _LEVEL_SHARES]
        evidence, means, spreads = map(np.array, zip(*fits, strict=True))
        weights = special.softmax(evidence + _LOG_PRIOR + np.log(_LEVEL_PRIOR)[:, None, None])
        ahead, trend = np.maximum(wanted - seen[-1], 0), np.tensordot(weights, means, 3)
        pace = abs(trend[-1] - np.interp(seen[-1], wanted, trend)) / ahead[-1]
        least_bending = max(_LEAST_CHANGE_OF_PACE, pace) ** 2 / _DECADE
        spreads += np.maximum(least_bending - _TAU**2, 0)[:, None, None] * ahead**3 / 3
        kept = weights > _NEGLIGIBLE
        return cls(series, times, weights[kept] / weights[kept].sum(), means[kept], np.sqrt(spreads[kept]) + 1e-12)

    @property
    def trend(self) -> Floats:
        """On the measure's own scale."""
        return self._unlinked(self.weights @ self.means)

    def interval(self, confidence: float, places: slice) -> Interval:
        """At those of the times. The limits are the mixture's own quantiles, found by bisection."""
        means, errors = self.means[:, None, places], self.errors[:, None, places]
        tails = 0.5 + np.array([[-0.5], [0.5]]) * confidence
        each = means + special.ndtri(tails) * errors
        low, high = each.min(axis=0), each.max(axis=0)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            above = np.tensordot(self.weights, special.ndtr((middle - means) / errors), 1) > tails
            low, high = np.where(above, low, middle), np.where(above, middle, high)
        return Interval(self.trend[places], *self._unlinked((low + high) / 2))

    def chance_below(self, value: float) -> float:
        """At the last of the times."""
        linked = self.series.raw.measure.link.link(np.array(value))
        return float(self.weights @ special.ndtr((linked - self.means[:, -1]) / self.errors[:, -1]))

    def _unlinked(self, linked: Floats) -> Floats:
        measure = self.series.raw.measure
        return np.clip(measure.link.inverse(linked), *measure.bounds)


def _working_values(series: Series) -> tuple[Floats, Floats]:
    """The estimates on the link scale, linearised about the smoothed curve so that 0% has a value; and variances."""
    raw, cells = series.raw, (series.level, series.places)
    measure, linked = raw.measure, series.factor.smoothed.curves.linked[cells]
    own, of_one = series.covariance.diagonal(), measure.variance(series.estimate)
    size = np.divide(of_one, own, out=raw.size[cells].astype(float), where=(own > 0) & (of_one > 0))
    values = linked + (series.estimate - measure.link.inverse(linked)) / measure.link.inverse_derivative(linked)
    # Neighbours that share respondents, as rolling averages do, tell less of the trend than their number suggests.
    shared = series.covariance.diagonal(1) / np.maximum(np.sqrt(own[1:] * own[:-1]), 1e-300)
    return values, 1 / (size * measure.information(linked) * (1 - np.clip(np.median(shared), 0, 0.9)))


def _wandering(first: Floats, second: Floats, share: float) -> Floats:
    """The covariance of F + r B between those times, which broadcast."""
    early, late = np.maximum(np.minimum(first, second), 0), np.maximum(first, second)
    return early**2 * (3 * late - early) / 6 + share**2 * early


def _kriged(
    seen: Floats, wanted: Floats, values: Floats, variances: Floats, fixed: Floats, later: Floats, share: float
) -> tuple[Floats, Floats, Floats]:
    """For each tau and dispersion: the log likelihood, and the mean and variance at each `wanted` time.

    The error of the straight line's forecast is regressed on contrasts of the values that no line or step moves, which
    are chosen to be independent whatever tau and the dispersion.
    """
    root = variances**-0.5
    line = later @ np.linalg.pinv(fixed * root[:, None]) * root  # wanted by seen
    free = np.linalg.qr(fixed * root[:, None], "complete")[0][:, fixed.shape[1] :] * root[:, None]
    past, across = _wandering(seen[:, None], seen, share), _wandering(wanted[:, None], seen, share)
    sizes, directions = np.linalg.eigh(free.T @ past @ free)
    contrasts, bending = free @ directions, _TAU[:, None, None] ** 2
    dispersion, observed = _DISPERSION[:, None], values @ contrasts
    variance = dispersion + bending * np.maximum(sizes, 0)  # tau by dispersion by contrasts
    shared = (across - line @ past) @ contrasts
    missed = _wandering(wanted, wanted, share) + ((line @ past - 2 * across) * line).sum(axis=1)
    mean = line @ values + bending * (observed / variance) @ shared.T
    spread = bending * missed + dispersion * (line**2 @ variances) - bending**2 * (1 / variance) @ (shared**2).T
    # Scatter beyond the survey's errors is the truth's own, and will recur.
    spread += (dispersion - 1) * np.median(variances) * (wanted > seen[-1])
    return -0.5 * (np.log(variance) + observed**2 / variance).sum(axis=2), mean, np.maximum(spread, 0)
