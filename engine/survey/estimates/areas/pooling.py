"""Draws each area's estimates towards the other areas' and its own other waves (Fay and Herriot 1979, with time).

On the link scale, for area i at time t:

    y_it = m_t + u_it + error_it

m is free at every wave, so whatever all areas share, a change of survey method included, is not smoothed. Each area's
u is a Gaussian process with covariance s^2 K: mostly a lasting difference, and partly one that drifts, wanders or is
new at each wave. The errors are known. Results are averaged over s and K by their marginal likelihood.

Any one area may also have jumped at the last wave, so that a clear break from its past and its peers is not smoothed.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.common.arrays import Floats
from engine.fitting.jumps import JUMP_SIZE
from engine.survey.inputs.measure import Measure

_SPREADS = np.geomspace(0.01, 3, 32)  # s, whose prior is flat up to 1 and then falls away
_LOG_PRIOR = np.log(_SPREADS / (1 + _SPREADS**2))
_PASSING = (0.03, 0.1, 0.25, 0.5, 0.9)  # The shares of K that do not last.
_JUMP_CHANCE = 0.05
_VAGUE = 1e-4  # The precision that settles m at a wave with no data.
_CLOSE_ENOUGH, _LONGEST_STEP, _MOST_PASSES = 0.03, 1.0, 8
_DRAWS = 4000


@dataclass(frozen=True, eq=False)
class AreaWaves:
    """Arrays are areas by times. `correlation` is that of an area's errors at two times, as when clusters recur."""

    times: Floats
    estimate: Floats
    size: Floats  # The effective sample, after the design effect. It is zero where there is no estimate.
    measure: Measure
    correlation: float = 0.0


def pooled_draws(waves: AreaWaves, seed: int) -> Floats:
    """Of the truth at the last time, as draws by areas.

    It iterates on the working response g(p) + (estimate - p) g'(p), which allows estimates of 0%.
    """
    measure, link, present = waves.measure, waves.measure.link, waves.size > 0
    estimate = np.where(present, waves.estimate, 0)
    start = link.link(measure.inside(np.average(estimate, weights=waves.size, keepdims=True), 1e-6))
    linked, kernels = np.broadcast_to(start, estimate.shape), _kernels(waves.times)
    for _ in range(_MOST_PASSES):
        working = linked + (estimate - link.inverse(linked)) / link.inverse_derivative(linked)
        roots = _precision_roots(waves.size * measure.information(linked), waves.correlation)
        fits = [_Fit(kernel, working, roots) for kernel in kernels]
        log_weights = np.array([fit.log_likelihood for fit in fits]) + _LOG_PRIOR
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        step = sum(fit.mean(own) for fit, own in zip(fits, weights, strict=True)) - linked
        if np.abs(step[present]).max() < _CLOSE_ENOUGH:
            break
        linked = linked + np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
    random = np.random.default_rng(seed)
    counts = random.multinomial(_DRAWS, weights.ravel()).reshape(weights.shape)
    draws = np.vstack([fits[kind].draws(at, counts[kind, at], random) for kind, at in np.argwhere(counts)])
    return np.clip(link.inverse(draws), *measure.bounds)


class _Fit:
    """For one K and every s. Area i's precision of y - m is B_i diag(d) B_i', where only d depends on s."""

    def __init__(self, kernel: Floats, working: Floats, roots: Floats) -> None:
        times = len(kernel)
        sizes, directions = np.linalg.eigh(roots.mT @ kernel @ roots)
        self._kernel, self._columns = kernel, roots @ directions  # B: areas by times by directions
        self._shrink = 1 / (1 + _SPREADS[:, None, None] ** 2 * np.maximum(sizes, 0))  # d: s by areas by directions
        self._flat = flat = self._columns.swapaxes(0, 1).reshape(times, -1)
        shrink, values = self._shrink.reshape(len(_SPREADS), -1), (working[:, None] @ self._columns).ravel()
        self._information = flat * shrink[:, None] @ flat.T + _VAGUE * np.eye(times)
        self._common = np.linalg.solve(self._information, (shrink * values @ flat.T)[..., None])[..., 0]  # m
        residuals = values - self._common @ flat
        self._pull = (shrink * residuals).reshape(self._shrink.shape)
        misfit = (shrink * residuals**2 - np.log(shrink)).sum(axis=1)
        self.log_likelihood = -(misfit + np.linalg.slogdet(self._information)[1]) / 2

    def mean(self, weights: Floats) -> Floats:
        """Areas by times: the sum over s of its weight times the posterior mean of m + u."""
        pull = np.tensordot(weights * _SPREADS**2, self._pull, 1)
        return weights @ self._common + (self._columns @ pull[..., None])[..., 0] @ self._kernel

    def draws(self, at: int, count: int, random: np.random.Generator) -> Floats:
        """Given the s at that place: each area at the last time. Given m, the areas are independent."""
        variance, shrink = _SPREADS[at] ** 2, self._shrink[at]
        reach = variance * self._kernel[-1] @ self._columns  # areas by directions
        own = (reach * self._pull[at]).sum(axis=1)
        spread = np.sqrt(np.maximum(variance - (reach**2 * shrink).sum(axis=1), 0))
        root = np.linalg.cholesky(np.linalg.inv(self._information[at]))
        shifts = random.standard_normal((count, len(root))) @ root.T
        common = self._common[at, -1] + shifts[:, -1:]
        undone = shifts @ (self._columns @ (reach * shrink)[..., None])[..., 0].T
        smooth = common + own - undone + spread * random.standard_normal((count, len(own)))
        left = 1 - (reach * shrink * self._columns[:, -1]).sum(axis=1)  # of a jump, which u has not already taken up
        return smooth + left * self._jumps(at, count, random)

    def _jumps(self, at: int, count: int, random: np.random.Generator) -> Floats:
        """Draws by areas, most of them zero."""
        last = self._columns[:, -1]
        score, variance = (last * self._pull[at]).sum(axis=1), 1 / ((last**2 * self._shrink[at]).sum(1) + JUMP_SIZE**-2)
        evidence = (score**2 * variance + np.log(variance / JUMP_SIZE**2)) / 2
        jumped = random.random((count, len(score))) < special.expit(special.logit(_JUMP_CHANCE) + evidence)
        return jumped * random.normal(score * variance, np.sqrt(variance), jumped.shape)


def _kernels(times: Floats) -> list[Floats]:
    if len(times) == 1:
        return [np.ones((1, 1))]
    apart = np.abs(times - times[:, None]) / np.ptp(times)
    shapes = (np.exp(-2 * apart**2), np.exp(-3 * apart), np.eye(len(times)))
    return [1 - share + share * shape for shape in shapes for share in _PASSING]


def _precision_roots(precision: Floats, correlation: float) -> Floats:
    """For each area, R such that R R' is the inverse covariance of its errors, over the times that it has."""
    present, identity = precision > 0, np.eye(precision.shape[1])
    correlations = identity + correlation * (present[:, None] & present[..., None]) * (1 - identity)
    return np.sqrt(precision)[..., None] * np.linalg.inv(np.linalg.cholesky(correlations)).mT
