"""A series of estimates with known errors, averaged over how smooth its truth is and whether, and when, it jumps.

    y = a line + known steps + tau f(t) + J [t > k] + error

f is a Gaussian process with a root mean square of 1 about its own line: a cubic spline (Wahba 1978), or one that also
wobbles. Given its kind, tau and k, the posterior is normal. One eigendecomposition for each kind gives
all of those in closed form, and they are weighted by their marginal likelihood. The priors suit log odds.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from engine.common.arrays import Floats
from engine.common.stopping import stop_if_asked

JUMP_PRIOR, JUMP_SIZE = 0.5, 0.5  # Its chance, and the standard deviation of J.
CLEAR_JUMP = 0.9
_WOBBLE_PRIOR = 0.2
_TAU = np.geomspace(1e-3, 4, 20)
VAGUE_SIZE = 100.0  # The prior standard deviation of the line's coefficients.
_MOST_JUMPS = 3
_NEGLIGIBLE = 1e-6
_LOG_PRIOR = np.log(np.outer([1 - _WOBBLE_PRIOR, _WOBBLE_PRIOR], _TAU))  # Flat in tau.


@dataclass(frozen=True)
class Jump:
    """It came between these two places in the series."""

    before: int
    after: int


class SmoothedSeries:
    """The posterior of the truth at the T `times`, followed by the sizes of the `steps`, which are T by steps.

    `step_size` is their prior standard deviation. An estimate whose `precision` is zero is missing.
    A jump whose time is clear is kept, and another is looked for.
    """

    def __init__(
        self, times: Floats, values: Floats, precision: Floats, steps: Floats, step_size: float = VAGUE_SIZE
    ) -> None:
        stop_if_asked()
        extra = steps.shape[1]
        self._values, self.precision = (np.append(each, np.zeros(extra)) for each in (values, precision))
        line, self._roots, self._after = _columns(times.tobytes(), extra)
        fixed = np.hstack([line, np.vstack([steps, np.eye(extra)])])
        prior = np.array([VAGUE_SIZE] * 2 + [step_size] * extra) ** -2
        self.jumps: list[Jump] = []
        self.jump_chance = 0.0
        for _ in range(_MOST_JUMPS):
            self._solve(fixed, prior)
            chances = self._weights.sum(axis=(0, 1))[1:]
            self.jump_chance = max(self.jump_chance, float(chances.sum()))
            if chances.sum() < CLEAR_JUMP:
                break
            likely = np.flatnonzero(chances >= chances.max() / 10)
            self.jumps.append(Jump(int(likely[0]), int(likely[-1]) + 1))
            if chances.max() < CLEAR_JUMP:
                break
            fixed, prior = (
                np.column_stack([fixed, self._after[:, 1 + chances.argmax()]]),
                np.append(prior, JUMP_SIZE**-2),
            )
        self._has_kept_jump = self._fixed_width > 2 + extra

    def _solve(self, fixed: Floats, prior: Floats) -> None:
        """Integrates out the `fixed` columns. Arrays run over kinds, then tau, then k (0 is no jump), then bends."""
        weight, self._fixed_width = self.precision, len(prior)
        self._fixed_covariance = fixed @ np.linalg.solve(fixed.T * weight @ fixed + np.diag(prior), fixed.T)
        self._rest = np.eye(len(weight)) - self._fixed_covariance * weight
        left = weight[:, None] * self._rest  # the precision that the fixed columns leave
        information, directions = np.linalg.eigh(self._roots.mT @ left @ self._roots)
        self._bends, pull = self._roots @ directions, left @ self._values
        score, self._shared = (pull @ self._bends)[:, None], self._after.T @ left @ self._bends
        self._variance = 1 / (np.maximum(information, 0)[:, None] + _TAU[:, None] ** -2)
        self._smooth = self._variance * score
        evidence = (self._smooth * score + np.log(self._variance / _TAU[:, None] ** 2)).sum(axis=2)
        jump_score = pull @ self._after - self._smooth @ self._shared.mT
        jump_information = (self._after * (left @ self._after)).sum(axis=0) - self._variance @ (self._shared**2).mT
        self._jump_variance = 1 / (np.maximum(jump_information, 0) + JUMP_SIZE**-2)
        self._jump = self._jump_variance * jump_score
        log_weights = (evidence[..., None] + self._jump * jump_score + np.log(self._jump_variance)) / 2
        log_weights += _LOG_PRIOR[..., None]
        log_weights[..., 0] += np.log((1 - JUMP_PRIOR) / JUMP_PRIOR * (log_weights.shape[2] - 1))
        weights = np.exp(log_weights - log_weights.max())
        self._weights = weights / weights.sum()

    @cached_property
    def mean(self) -> Floats:
        jumps = self._weights * self._jump
        bends = (self._weights.sum(axis=2)[..., None] * self._smooth - self._variance * (jumps @ self._shared)).sum(1)
        return self._with_fixed((self._bends @ bends[..., None]).sum(axis=(0, 2)) + self._after @ jumps.sum((0, 1)))

    def moments(self, given_a_jump: bool = False) -> tuple[Floats, Floats]:
        """The mixture's mean and covariance."""
        weights = self._weights.copy()
        if given_a_jump and not self._has_kept_jump:
            weights[..., 0] = 0
        weights[weights < _NEGLIGIBLE * weights.max()] = 0
        weights /= weights.sum()
        mean, squares = np.zeros(len(self._values)), np.zeros_like(self._rest)
        for kind, bends in enumerate(self._bends):
            # Given tau and k, a curve is B (s - J v h_k) + J a_k. Its moments are summed before they meet B and a.
            tau = np.flatnonzero(weights[kind].any(axis=1))
            share, jump, shared = weights[kind, tau], self._jump[kind, tau], self._shared[kind]
            smooth, variance, of_tau = self._smooth[kind, tau], self._variance[kind, tau], share.sum(axis=1)
            first, second = share * jump, share * (jump**2 + self._jump_variance[kind, tau])
            undone = variance * (first @ shared)
            scaled = ((np.sqrt(second)[..., None] * variance[:, None]) * shared).reshape(-1, shared.shape[1])
            of_bends = smooth.T * of_tau @ smooth - smooth.T @ undone - undone.T @ smooth + scaled.T @ scaled
            crossed = bends @ (smooth.T @ first - (variance.T @ second) * shared.T) @ self._after.T
            mean += bends @ (of_tau @ smooth - undone.sum(axis=0)) + self._after @ first.sum(axis=0)
            squares += bends @ (of_bends + np.diag(of_tau @ variance)) @ bends.T + crossed + crossed.T
            squares += self._after * second.sum(axis=0) @ self._after.T
        covariance = self._rest @ (squares - np.outer(mean, mean)) @ self._rest.T + self._fixed_covariance
        return self._with_fixed(mean), covariance

    def _with_fixed(self, curve: Floats) -> Floats:
        return self._rest @ curve + self._fixed_covariance @ (self.precision * self._values)


def working_precision(covariance: Floats, shape: Floats) -> Floats:
    """The multiple of the precisions `shape` that matches the estimates' `covariance` in their changes over time."""
    used = np.count_nonzero(shape)
    if used < 2:
        return (shape > 0) / np.maximum(covariance.diagonal(), 1e-12)
    effect = (shape @ covariance.diagonal() - shape @ covariance @ shape / shape.sum()) / (used - 1)
    return shape / max(effect, 0.01)


def error_map(posterior: Floats, precision: Floats) -> Floats:
    """B, such that B e has the `posterior` covariance P when the T estimates' errors e have the assumed `precision` W.

    It is P W^1/2 (W^1/2 P W^1/2)^-1/2 W^1/2. If e has the covariance V instead, the sandwich is P + B (V - W^-1) B'.
    """
    root = np.sqrt(precision)
    columns = posterior[:, : len(root)] * root
    sizes, directions = np.linalg.eigh(columns[: len(root)] * root[:, None])
    kept = sizes > 1e-10
    return columns @ (directions[:, kept] / np.sqrt(sizes[kept])) @ directions[:, kept].T * root


def excess_covariance(actual: Floats, precision: Floats) -> Floats:
    """V - W^-1, over the estimates that are not missing."""
    return actual - np.diag(np.divide(1, precision, out=np.zeros_like(precision), where=precision > 0))


@lru_cache(maxsize=8)
def _columns(packed_times: bytes, extra: int) -> tuple[Floats, Floats, Floats]:
    """The line; a square root of each kind's covariance; and a step after each time, the first being no step."""
    times = np.frombuffer(packed_times)
    position = (times - times[0]) / np.ptp(times)
    line = np.column_stack([position**0, position - 0.5])
    off_line = np.eye(len(times)) - line @ np.linalg.pinv(line)
    roots = []
    spline = off_line @ np.abs(position - position[:, None]) ** 3 @ off_line
    spline /= max(spline.diagonal().mean(), 1e-12)
    for covariance in (spline, (spline + off_line) / 2):
        sizes, directions = np.linalg.eigh(covariance)
        roots.append(directions * np.sqrt(np.maximum(sizes, 0)) * (len(times) > 2))
    after = np.tril(np.ones((len(times), len(times))))
    after[:, 0] = 0
    rows = ((0, extra), (0, 0))
    return np.pad(line, rows), np.pad(roots, ((0, 0), *rows)), np.pad(after, rows)
