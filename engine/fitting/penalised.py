"""Penalised (quasi-)likelihood with REML smoothing: the one fitting loop behind every model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.posterior import Posterior, SmoothingPath
from engine.fitting.smoothing import Penalty, Solution, System, choose_smoothing

_MOST_PASSES = 80
_PASSES_WITH_SMOOTHING = 40  # Smoothing and weights can chase each other in a cycle; after this, lambda is held.
_MOST_HALVINGS = 30
TOLERANCE = 1e-7  # of the deviance; the step that meets it is still taken
_WORTH_ANOTHER_PASS = 0.02  # in the REML criterion


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One pass over the data. `score` is minus half the deviance's gradient, and `information` half its curvature.

    Coefficients outside the model's range have an infinite deviance, and the step to them is halved.
    """

    deviance: float
    score: Floats
    information: Floats


Likelihood = Callable[[Floats], Evaluation]


@dataclass(frozen=True, eq=False)
class Fit:
    solution: Solution
    deviance: float
    converged: bool

    @property
    def coefficients(self) -> Floats:
        return self.solution.coefficients

    @property
    def log_lambda(self) -> Floats:
        return self.solution.log_lambda

    @property
    def edf(self) -> Floats:
        """Each coefficient's effective degrees of freedom."""
        edf = np.ones(len(self.coefficients))
        if len(bends := self.solution.system.penalty.bends):
            edf[bends] -= self.solution.of_bends.inverse.diagonal() * self.solution.of_bends.diagonal
        return edf

    @cached_property
    def paths(self) -> list[SmoothingPath]:
        return [SmoothingPath(self.solution, curve) for curve in range(len(self.log_lambda))]

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior.around(self.solution, self.paths)


def fit_penalised(
    likelihood: Likelihood,
    penalty: Penalty,
    start: Floats,
    *,
    at_start: Evaluation | None = None,
    observations: int | None = None,
    log_lambda: Floats | None = None,
    hold_smoothing: bool = False,
    tolerance: float = TOLERANCE,
    watch: Callable[[Floats], None] = lambda coefficients: None,
) -> Fit:
    """Fisher scoring from `start`, which must be in range, choosing the smoothing anew after each pass.

    The dispersion is 1, or estimated from the deviance as in mgcv's REML if the number of `observations` is given.
    `log_lambda` is a warm start, with NaN where there is none, or the smoothing itself with `hold_smoothing`.
    `watch` sees each pass's coefficients. Raises LinAlgError if unpenalised columns are aliased.
    """
    coefficients, evaluation = start, at_start or likelihood(start)
    lowest, gentle, highest = penalty.limits(evaluation.information)
    if log_lambda is None:
        log_lambda = gentle
    elif not hold_smoothing:
        log_lambda = np.where(np.isnan(log_lambda), gentle, np.clip(log_lambda, lowest, highest))
    for passes in range(_MOST_PASSES):
        smoothing = not hold_smoothing and passes < _PASSES_WITH_SMOOTHING
        misfit = evaluation.deviance + float(penalty.diagonal(log_lambda) @ coefficients**2)
        dispersion = max(misfit, 1e-12) / max(observations - int((penalty.curve < 0).sum()), 1) if observations else 1.0
        system = System(coefficients, evaluation.score, evaluation.information, penalty, dispersion)
        if smoothing:
            quick = Solution(system.of_bends(log_lambda), log_lambda)
            log_lambda = choose_smoothing(quick, lowest, highest).log_lambda
        solution = Solution(system, log_lambda)
        if solution.fall < tolerance * (abs(evaluation.deviance) + 0.1):
            fit = Fit(solution, _deviance_after(solution, evaluation), converged=True)
            better = _better_smoothing(fit, lowest, highest) if smoothing else None
            if better is None:
                return fit
            solution, log_lambda = better, better.log_lambda
        watch(solution.coefficients)
        moved = _step_downhill(likelihood, solution, evaluation)
        if moved is None:
            break
        coefficients, evaluation = moved
    # The last full step was not accepted, so the fit stays where the deviance is known.
    stuck = System(coefficients, solution.diagonal * coefficients, evaluation.information, penalty, dispersion)
    return Fit(Solution(stuck, log_lambda), evaluation.deviance, converged=False)


def _deviance_after(solution: Solution, evaluation: Evaluation) -> float:
    step = solution.step
    return float(evaluation.deviance - step @ (2 * evaluation.score - evaluation.information @ step))


def _better_smoothing(fit: Fit, lowest: Floats, highest: Floats) -> Solution | None:
    """REML can have several optima, such as a line and a seasonal wave. The paths show the best, using every bend."""
    paths = fit.paths
    gains = [path.gains.max() for path in paths]
    if max(gains, default=0) < _WORTH_ANOTHER_PASS:
        return None
    solution, curve = fit.solution.of_bends, int(np.argmax(gains))
    log_lambda = solution.log_lambda.copy()
    log_lambda[curve] += np.log(paths[curve].multiples[paths[curve].gains.argmax()])
    better = choose_smoothing(Solution(solution.system, np.clip(log_lambda, lowest, highest)), lowest, highest)
    is_better = better.criterion < solution.criterion - _WORTH_ANOTHER_PASS
    return Solution(fit.solution.system, better.log_lambda) if is_better else None


def _step_downhill(likelihood: Likelihood, solution: Solution, here: Evaluation) -> tuple[Floats, Evaluation] | None:
    start = solution.system.coefficients
    level = here.deviance + solution.diagonal @ start**2
    for halvings in range(_MOST_HALVINGS):
        trial = start + solution.step / 2**halvings
        evaluation = likelihood(trial)
        if evaluation.deviance + solution.diagonal @ trial**2 <= level + 1e-12 * abs(level):
            return trial, evaluation
    return None
