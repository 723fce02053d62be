"""REML smoothing parameters, chosen on the small quadratic system that one pass over the data leaves."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.fitting.matrices import divided, factorise, gram, invert, product, solve

_MOST_STEPS = 50
# In units of twice the log restricted likelihood, where a difference of 1 is one standard error.
_SMALLEST_GAIN = 1e-4
# How far a curve's variance may shrink or grow in one step.
_MOST_SHRINKING, _MOST_GROWTH = 0.999, 1000.0
# A bend whose information is a smaller share of its penalty than this barely moves the criterion.
_NEGLIGIBLE_BEND = 2e-3
_BENDS_ALWAYS_KEPT = 6


@dataclass(frozen=True, eq=False)
class Penalty:
    """A diagonal penalty. Each coefficient has a `roughness`, and the index of its `curve` (-1 if unpenalised).

    Curves are numbered from 0, and each one's coefficients are in order of roughness.
    """

    roughness: Floats
    curve: Integers

    @cached_property
    def members(self) -> Floats:
        """Coefficients by curves: 1 where one belongs to the other."""
        return (self.curve[:, None] == np.arange(self.curve.max(initial=-1) + 1)).astype(float)

    @cached_property
    def bends(self) -> Integers:
        """The penalised coefficients."""
        return np.flatnonzero(self.curve >= 0)

    def diagonal(self, log_lambda: Floats) -> Floats:
        return self.roughness * (self.members @ np.exp(log_lambda))

    def limits(self, information: Floats) -> tuple[Floats, Floats, Floats]:
        """For each curve, log lambda where it is as good as unpenalised, gently bent, and as good as straight."""
        balance = self.members * (information.diagonal() / np.where(self.curve < 0, np.inf, self.roughness))[:, None]
        smoothest = np.log(balance.max(axis=0, initial=1e-300))
        spread = np.log((self.members * self.roughness[:, None]).max(axis=0, initial=1.0))
        return smoothest - spread - 9, smoothest - np.minimum(spread / 2, 4), smoothest + 12


@dataclass(frozen=True, eq=False)
class System:
    """The deviance near `coefficients`, as a quadratic: it falls by 2 step' score - step' information step."""

    coefficients: Floats
    score: Floats
    information: Floats
    penalty: Penalty
    dispersion: float

    @cached_property
    def elimination(self) -> "Elimination | None":
        """None unless there are both bends and unpenalised columns."""
        return Elimination(self) if 0 < len(self.penalty.bends) < len(self.score) else None

    def of_bends(self, log_lambda: Floats) -> "System":
        """A far smaller system with nearly the same REML criterion, up to a constant.

        Most bends of a large basis are shrunk to nothing, and are held still. The unpenalised columns are solved for.
        """
        if not self.elimination:
            return self
        members, bends = self.penalty.members, self.elimination.bends
        position = (members.cumsum(axis=0) * members).sum(axis=1)
        matters = self.information.diagonal() > _NEGLIGIBLE_BEND * self.penalty.diagonal(log_lambda)
        matters |= position <= _BENDS_ALWAYS_KEPT
        if matters.mean() > 0.8:  # To hold a few would save nothing.
            return bends
        return bends.only(np.flatnonzero(matters[self.penalty.bends]))

    def only(self, kept: Integers) -> "System":
        """With the other coefficients held still."""
        information, penalty = self.information.take(kept, 0).take(kept, 1), self.penalty
        penalty = Penalty(penalty.roughness[kept], penalty.curve[kept])
        return System(self.coefficients[kept], self.score[kept], information, penalty, self.dispersion)


class Elimination:
    """A system's unpenalised columns, solved for once whatever the smoothing.

    What is left, `bends`, has their optimum and covariance, and the same REML criterion up to a constant.
    """

    def __init__(self, system: System) -> None:
        self._is_free, own = system.penalty.curve < 0, system.penalty.bends
        information, free = system.information, np.flatnonzero(self._is_free)
        self._factor = factorise(information[np.ix_(free, free)])
        shared = divided(self._factor, np.column_stack([information[free][:, own], system.score[free]]))
        self._shared, self._score = shared[:, :-1], shared[:, -1:]
        held = system.only(own)
        left = np.subtract(held.information, gram(self._shared), out=held.information)
        self.bends = replace(held, score=held.score - self._score[:, 0] @ self._shared, information=left)

    def whole_step(self, of_bends: Floats) -> Floats:
        return self.whole_moves(of_bends[:, None], self._score)[:, 0]

    def whole_moves(self, of_bends: Floats, score: Floats | float = 0.0) -> Floats:
        """Each column is a move of the bends, which the unpenalised coefficients follow."""
        moves = np.empty((len(self._is_free), of_bends.shape[1]))
        moves[self._is_free] = divided(self._factor, score - product(self._shared, of_bends), transposed=True)
        moves[~self._is_free] = of_bends
        return moves


class Solution:
    """A system's penalised optimum at given smoothing parameters."""

    def __init__(self, system: System, log_lambda: Floats) -> None:
        self.system, self.log_lambda = system, log_lambda
        self.diagonal = system.penalty.diagonal(log_lambda)
        gradient = system.score - self.diagonal * system.coefficients
        self._of_bends: Solution | None = None
        if system.elimination:
            self._of_bends = Solution(system.elimination.bends, log_lambda)
            self.step: Floats = system.elimination.whole_step(self._of_bends.step)
        else:
            self.step = solve(self.factor, gradient)
        self.coefficients = system.coefficients + self.step
        self.fall = float(self.step @ gradient)  # in the penalised deviance

    @property
    def of_bends(self) -> "Solution":
        """All that smoothing needs, and far cheaper to invert where there are many unpenalised columns."""
        return self._of_bends or self

    @cached_property
    def factor(self) -> Floats:
        return factorise(self.system.information, self.diagonal)

    @cached_property
    def inverse(self) -> Floats:
        return invert(self.factor)

    @cached_property
    def criterion(self) -> float:
        """Minus twice the log restricted likelihood, up to a constant."""
        misfit = self.diagonal @ self.system.coefficients**2 - self.fall
        determinants = 2 * np.log(self.factor.diagonal()).sum() - (self.system.penalty.members @ self.log_lambda).sum()
        return float(misfit / self.system.dispersion + determinants)

    def descent(self, lowest: Floats, highest: Floats) -> tuple[Floats, float]:
        """By what share to shrink each curve's variance 1 / lambda, and the gain to expect.

        Steps in the variance reach a straight line at once, where steps in log lambda only creep towards it.
        With R = I - sqrt(S) A sqrt(S) and b = sqrt(S) beta, the gradient for curve j is |b_j|^2 / phi - tr R_jj,
        the expected curvature is |R_jk|^2, and the observed one is 2 b_j' R_jk b_k / phi less that.
        """
        members, root = self.system.penalty.members, np.sqrt(self.diagonal)
        informed = self.inverse * -root * root[:, None]
        informed.flat[:: len(root) + 1] += 1
        scaled = members * (root * self.coefficients / np.sqrt(self.system.dispersion))[:, None]
        gradient = (scaled**2).sum(axis=0) - informed.diagonal() @ members
        expected = product(members.T, informed**2, members)
        free = np.where(gradient < 0, self.log_lambda < highest, self.log_lambda > lowest)
        shrink = _bounded_step(expected, gradient, free)
        if np.abs(shrink[shrink < _MOST_SHRINKING]).max(initial=0) < 1:  # Near enough for Newton to be quicker.
            observed = 2 * product(scaled.T, informed, scaled) - expected
            inside = free & (shrink < _MOST_SHRINKING)
            if (np.linalg.eigvalsh(observed[inside][:, inside]) > 0).all():
                shrink = _bounded_step(np.where(np.outer(inside, inside), observed, expected), gradient, free)
        return shrink, float(-gradient @ shrink)


def _bounded_step(curvature: Floats, gradient: Floats, free: Flags) -> Floats:
    """Minimises a quadratic over the free curves, none of whose variances may go below zero."""
    shrink, free = np.zeros(len(gradient)), free.copy()
    ridged = curvature + np.diag(1e-6 * np.abs(curvature.diagonal()) + 1e-300)
    while free.any():
        pull = gradient[free] + ridged[free][:, ~free] @ shrink[~free]
        shrink[free] = -np.linalg.solve(ridged[free][:, free], pull)
        straightened = free & (shrink > _MOST_SHRINKING) & (gradient < 0)
        if not straightened.any():
            break
        shrink[straightened] = _MOST_SHRINKING
        free &= ~straightened
    shrink = np.clip(shrink, -_MOST_GROWTH, _MOST_SHRINKING)
    # Bounds can spoil the direction. Each curve's own step always leads downhill.
    return shrink if gradient @ shrink <= 0 else np.clip(-gradient / np.abs(ridged.diagonal()), -1, 0.9)


def choose_smoothing(start: Solution, lowest: Floats, highest: Floats, enough: float = _SMALLEST_GAIN) -> Solution:
    """Descends the REML criterion until a step promises less than `enough`."""
    best = start
    for _ in range(_MOST_STEPS if len(start.log_lambda) else 0):
        shrink, gain = best.descent(lowest, highest)
        while gain >= enough:
            trial = Solution(best.system, np.clip(best.log_lambda - np.log1p(-shrink), lowest, highest))
            if trial.criterion < best.criterion:
                best = trial
                break
            shrink, gain = shrink / 2, gain / 2
        else:
            break
    return best
