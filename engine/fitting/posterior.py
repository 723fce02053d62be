"""The coefficients' covariance, averaged over what the data allow each smoothing parameter to be.

When REML picks a straight line, the plug-in covariance pretends that no bend is possible, and bands are too narrow.
Each curve's lambda is therefore integrated out, under a flat prior on the curve's standard deviation, with the
other curves' held at their optimum. One eigendecomposition per curve gives the whole path in closed form.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from engine.common.arrays import Floats
from engine.fitting.matrices import factorise, gram, invert, product
from engine.fitting.smoothing import Solution

_GRID = np.linspace(0, 1, 160)


class SmoothingPath:
    """One curve as its lambda is multiplied by each of `multiples`, in coordinates where its bends are independent."""

    def __init__(self, solution: Solution, curve: int) -> None:
        penalty = solution.system.penalty
        self.among_bends = own = np.flatnonzero(penalty.curve[penalty.bends] == curve)
        self.bends = bends = penalty.bends[own]
        root = np.sqrt(solution.diagonal[bends])
        variances, directions = np.linalg.eigh(solution.of_bends.inverse[np.ix_(own, own)] * root * root[:, None])
        self.rotation = directions * root[:, None]
        self.information = np.maximum(1 / np.maximum(variances, 1e-16) - 1, 0)  # relative to the present penalty
        self.score = solution.coefficients[bends] @ self.rotation * (self.information + 1)
        # Other columns can take all of a bend's information, as for a group seen twice, and leave rounding error.
        noise = 1e-9 * (solution.system.information.diagonal()[bends] / solution.diagonal[bends]).max() + 1e-14
        real = self.information[self.information > noise]
        low, high = (min(real.min() / 100, 0.1), max(real.max() * 1e4, 10)) if len(real) else (1, 1)
        self.multiples = np.append(low * (high / low) ** _GRID, 1.0)
        self.variances = 1 / (self.information + self.multiples[:, None])
        misfit = -self.variances @ self.score**2 / solution.system.dispersion
        criterion = misfit - np.log(self.multiples[:, None] * self.variances).sum(axis=1)
        self.gains = criterion[-1] - criterion  # over the present lambda, which is last

    @cached_property
    def weights(self) -> Floats:
        log_density = (self.gains - np.log(self.multiples))[:-1] / 2
        density = np.exp(log_density - log_density.max())
        return np.append(density / density.sum(), 0.0)

    def average_penalty(self) -> Floats:
        """The penalty under which each bend has its average posterior variance."""
        multiple = (self.weights * self.multiples) @ self.variances / (self.weights @ self.variances)
        return (self.rotation * multiple) @ self.rotation.T

    def pulls(self) -> Floats:
        """A few rows P, where P'P is the mean square of the change in score that moves the estimate as lambda does."""
        moves = self.score * (self.variances * (self.information + 1) - 1)
        factor, order, rank, _ = lapack.dpstrf(moves.T * self.weights @ moves)
        return np.triu(factor[:rank]) @ self.rotation.T[order - 1]


@dataclass(frozen=True, eq=False)
class Posterior:
    """With the average `penalty` S and its `inverse` A = (H + S)^-1, the covariance is A (M + phi S) A + `between`.

    M is the score's covariance: phi H under the model, or a design-based or robust estimate.
    """

    penalty: Floats
    inverse: Floats
    between: Floats  # from the estimate itself moving with lambda
    dispersion: float

    @classmethod
    def around(cls, solution: Solution, paths: list[SmoothingPath]) -> "Posterior":
        system, penalty = solution.system, np.zeros_like(solution.system.information)
        for path in paths:
            penalty[np.ix_(path.bends, path.bends)] = path.average_penalty()
        of_bends = solution.of_bends.inverse
        moved = np.vstack([of_bends[:0], *(path.pulls() @ of_bends[path.among_bends] for path in paths)])
        if system.elimination:
            moved = system.elimination.whole_moves(moved.T).T
        return cls(penalty, invert(factorise(system.information + penalty)), gram(moved), system.dispersion)

    @cached_property
    def smoothing_covariance(self) -> Floats:
        """The part that refits at fixed smoothing cannot show. Add it to a bootstrap's covariance."""
        return self.dispersion * product(self.inverse, self.penalty, self.inverse) + self.between

    def covariance(self, score_covariance: Floats | None = None) -> Floats:
        if score_covariance is None:
            return self.dispersion * self.inverse + self.between
        return product(self.inverse, score_covariance + self.dispersion * self.penalty, self.inverse) + self.between
