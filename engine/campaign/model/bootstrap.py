"""Refits the carry-over model to many replicates at once, at the original smoothing."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.linalg import lapack

from engine.campaign.model.families import LEAST_VARIANCE
from engine.campaign.model.regression import Regression
from engine.campaign.model.replicates import Batch, batches, precision
from engine.common.arrays import Flags, Floats
from engine.common.parallel import side_by_side
from engine.fitting.bootstrap import Bootstrap
from engine.recipe.counts import Counts
from engine.results.report import Report
from engine.work import Work

FEWEST_REPLICATES = 50  # Fewer say less about a standard error than the model's own formula does.
_MOST_STEPS = 200
_TOLERANCE = 0.05  # The length of the last step, in standard errors over all coefficients together.
_NEAR_ENOUGH = 0.15  # The same length, of all steps after the first. It adds at most 1% to a standard error.


class Refitter:
    """Works in coordinates where the original fit's penalised information is the identity.

    There a replicate's gradient is nearly its Newton step, so a step costs two matrix products for a whole batch.
    A fixed step would diverge where a replicate's mean nears zero. Each replicate therefore sets its own step length
    from the curvature along its last step (Barzilai and Borwein), and takes back a step that overshoots.
    """

    def __init__(self, regression: Regression, own_lags: bool = False) -> None:
        self.regression, self.dtype = regression, precision(regression)
        # Among counts of thousands, a floor of 1 is a sharp corner. One under every fitted mean leaves the fit alone.
        floor = max(LEAST_VARIANCE, min(regression.dispersion, float(regression.means.min())))
        self.likelihood = replace(regression.family, least_variance=floor)
        design, solution, kept = regression.design, regression.fit.solution, regression.kept
        self.to_parameters = lapack.dtrtri(solution.factor, lower=True)[0]
        to_coefficients = self.to_parameters[:, : len(kept)]
        matrix, predictor = regression.matrix, regression.predictor
        if own_lags:
            columns = design.columns_of("carry_over")
            lagging = np.isin(kept, columns)
            carry = design.carry[design.rows][:, np.isin(columns, kept)]
            coefficients = regression.coefficients[kept][lagging]
            predictor = predictor - matrix[:, lagging] @ coefficients
            matrix = matrix * ~lagging
            self.carry = (carry @ coefficients).astype(self.dtype)
            self.carry_columns = (to_coefficients[:, lagging] @ carry.T).astype(self.dtype)
        self.predictor = predictor.astype(self.dtype)
        self.columns = to_coefficients.astype(self.dtype) @ matrix.T.astype(self.dtype)
        self.extras = regression.extras.astype(self.dtype)
        self.to_extras = self.to_parameters[:, len(kept) :].astype(self.dtype)
        self.pull = (self.to_parameters @ (solution.diagonal * solution.coefficients)).astype(self.dtype)
        self.penalty = (self.to_parameters * solution.diagonal @ self.to_parameters.T).astype(self.dtype)

    @np.errstate(all="ignore")  # A step that overflows is taken back.
    def shifts(self, batch: Batch) -> Floats:
        """How far each replicate's parameters are from the original ones. Those of a failed replicate are NaN."""
        counts = batch.counts.astype(self.dtype, copy=False)
        lags = None if batch.lags is None else batch.lags.astype(self.dtype)
        found = np.full((len(counts), len(self.columns)), np.nan, self.dtype)
        active, here = np.arange(len(counts)), np.zeros_like(found)
        gradient, length = self._gradient(here[:1], counts, lags), np.ones(len(counts), self.dtype)
        for _ in range(_MOST_STEPS):
            slope = np.vecdot(gradient, gradient)
            done: Flags = slope < _TOLERANCE**2 * self.regression.dispersion
            if done.any():
                found[active[done]] = (here + length[:, None] * gradient)[done]
                going = ~done
                active, counts, lags = active[going], counts[going], None if lags is None else lags[going]
                here, gradient, length, slope = here[going], gradient[going], length[going], slope[going]
                if not len(active):
                    break
            there = here + length[:, None] * gradient
            onward = self._gradient(there, counts, lags)
            left = np.vecdot(onward, gradient) / slope
            overshot = ~(left > -2) | ~np.isfinite(onward.sum(axis=1))
            there[overshot], onward[overshot] = here[overshot], gradient[overshot]
            length = np.minimum(length * np.fmax(1 / np.maximum(1 - left, 0.1), 0.1), 100)
            here, gradient = there, onward
        return found @ self.to_parameters

    def first_steps(self, batch: Batch) -> Floats:
        """The shifts by one Newton step, for a batch that keeps the observed lags. They cost a fifth as much."""
        start = np.zeros((1, len(self.columns)), self.dtype)
        return self._gradient(start, batch.counts.astype(self.dtype, copy=False), None) @ self.to_parameters

    def needs_one_step(self, batch: Batch, shifts: Floats) -> bool:
        """Whether a batch's first steps all but reached its `shifts`, as they do in a long series."""
        if batch.lags is not None:
            return False
        rest = (shifts - self.first_steps(batch)) @ self.regression.fit.solution.factor
        return bool(np.vecdot(rest, rest).mean() < _NEAR_ENOUGH**2 * self.regression.dispersion)

    def _gradient(self, here: Floats, counts: Floats, lags: Floats | None) -> Floats:
        predictor = here @ self.columns
        predictor += self.predictor
        if lags is not None:
            predictor = predictor + lags * (self.carry + here @ self.carry_columns)
        scores, extra_scores = self.likelihood.scores(counts, predictor, self.extras + here @ self.to_extras)
        gradient = scores @ self.columns.T - (self.pull + here @ self.penalty)
        if lags is not None:
            gradient += (scores * lags) @ self.carry_columns.T
        return gradient + extra_scores @ self.to_extras.T if len(self.extras) else gradient


def run_bootstrap(
    regression: Regression, settings: Counts, work: Work, preview: Callable[[Floats], Report] | None = None
) -> Bootstrap:
    resampling, replicates = settings.resampling, settings.bootstrap
    bootstrap = Bootstrap(regression.fit, FEWEST_REPLICATES)
    if not replicates:
        return bootstrap
    refitter = Refitter(regression, own_lags=resampling == "parametric")
    drawn = batches(regression, resampling, replicates, settings.seed, work)
    trial = next(drawn)
    converged = refitter.shifts(trial)
    refit = refitter.first_steps if refitter.needs_one_step(trial, converged) else refitter.shifts
    for shifts in chain([converged], side_by_side(refit, drawn)):
        bootstrap.add(shifts)
        shown = (lambda: preview(regression.widened(bootstrap.covariance()))) if preview and bootstrap.usable else None
        work.progress((bootstrap.done + bootstrap.failed) / replicates, shown)
    return bootstrap
