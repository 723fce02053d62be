"""Fits a design by penalised likelihood, and holds what is known of its coefficients."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.campaign.model.design import Design
from engine.campaign.model.families import Additive, QuasiPoisson
from engine.campaign.model.hac import Autocorrelation, Uncertainty, score_covariance
from engine.common.arrays import Floats, Integers
from engine.fitting.aliasing import aliased_columns
from engine.fitting.chunks import cross_products
from engine.fitting.matrices import factorise, solve
from engine.fitting.penalised import Evaluation, Fit, fit_penalised
from engine.results.report import Report
from engine.work import Work

Preview = Callable[[Design, Floats], Report]


@dataclass(frozen=True, eq=False)
class Model:
    """Coefficients with their uncertainty. An aliased column has a coefficient of zero."""

    design: Design
    coefficients: Floats
    uncertainty: Uncertainty

    @cached_property
    def means(self) -> Floats:
        """The expected count of every open period."""
        return self.design.means(self.coefficients)


@dataclass(frozen=True, eq=False)
class Regression:
    """`fit` has the coefficients of the `kept` columns, and then the likelihood's extra parameters."""

    design: Design
    kept: Integers
    aliased: dict[int, list[int]]
    fit: Fit

    @cached_property
    def coefficients(self) -> Floats:
        return _spread(self.design, self.kept, self.fit.coefficients)

    @property
    def family(self) -> QuasiPoisson:
        return self.design.family

    @property
    def extras(self) -> Floats:
        return self.fit.coefficients[len(self.kept) :]

    @property
    def matrix(self) -> Floats:
        matrix = self.design.fitted_matrix()
        return matrix[:, self.kept] if self.aliased else matrix

    @cached_property
    def predictor(self) -> Floats:
        return (self.design.matrix @ self.coefficients + self.design.offset)[self.design.rows]

    @cached_property
    def means(self) -> Floats:
        return self.family.link.inverse(self.predictor)

    @cached_property
    def scores(self) -> Floats:
        return self.family.scores(self.design.counts, self.predictor, self.extras)[0]

    @cached_property
    def edf(self) -> float:
        return float(self.fit.edf.sum())

    @property
    def df(self) -> float:
        return max(len(self.means) - self.edf, 1.0)

    @cached_property
    def deviations(self) -> Floats:
        """Each count's standard deviation, before the dispersion."""
        return np.sqrt(self.family.variance(self.means, self.extras))

    @cached_property
    def pearson(self) -> Floats:
        return (self.design.counts - self.means) / self.deviations

    @cached_property
    def dispersion(self) -> float:
        return max(float(self.pearson @ self.pearson) / self.df, 1e-12)

    @cached_property
    def deviance(self) -> float:
        """The quasi-Poisson one, in every form."""
        return float(self.family.deviances(self.design.counts, self.means).sum())

    @property
    def r_squared(self) -> float:
        counts, population = self.design.counts, self.design.series.population[self.design.rows]
        null = self.family.deviances(counts, population * counts.sum() / population.sum()).sum()
        return float(1 - self.deviance / max(null, 1e-300))

    @cached_property
    def autocorrelation(self) -> Autocorrelation:
        return Autocorrelation.of(self.pearson, self.design.rows, self.design.series.calendar.per_week)

    def model(self, work: Work) -> Model:
        posterior, size = self.fit.posterior, len(self.kept)
        # REML's dispersion comes from the deviance, which is too low for small counts; Pearson's is not.
        usual = self.fit.solution.system.information * (1 if self.family.extras else self.dispersion)
        robust, inverse = usual.copy(), self.fit.solution.inverse[:size, :size]
        weights, block = self.family.weights(self.means), self.autocorrelation.block
        robust[:size, :size] = score_covariance(self.matrix, weights, self.scores, inverse, block, work)
        usual, robust = (self.widened(posterior.covariance(each)) for each in (usual, robust))
        uncertainty = Uncertainty(usual, (robust,), self.autocorrelation.df(self.df))
        return Model(self.design, self.coefficients, uncertainty)

    def widened(self, covariance: Floats) -> Floats:
        """A covariance of the fit's parameters, as one of all the design's columns."""
        whole = np.zeros((len(self.coefficients),) * 2)
        whole[np.ix_(self.kept, self.kept)] = covariance[: len(self.kept), : len(self.kept)]
        return whole


def regress(design: Design, work: Work, preview: Preview | None = None) -> Regression:
    work.progress()
    matrix, counts, offset = design.fitted_matrix(), design.counts, design.offset[design.rows]
    target, weights = _linearised(design)
    products = cross_products(matrix, work, np.sqrt(weights))
    kept, aliased = independent_columns(design, products)
    scores = weights * target @ matrix
    matrix = matrix[:, kept] if aliased else matrix
    penalty = design.penalty(kept, design.family.extras)

    def evaluate(parameters: Floats) -> Evaluation:
        predictor = matrix @ parameters[: len(kept)] + offset
        return design.family.evaluate(counts, matrix, predictor, parameters[len(kept) :], work)

    def watch(parameters: Floats) -> None:
        if preview:
            work.progress(preview=lambda: preview(design, _spread(design, kept, parameters)))

    # It starts from weighted least squares, with the curves straight.
    start, is_straight = np.zeros(len(kept)), penalty.roughness[: len(kept)] == 0
    straight = kept[is_straight]
    start[is_straight] = solve(factorise(products[np.ix_(straight, straight)]), scores[straight])
    start = np.append(start, np.full(design.family.extras, -1.5))
    fit = fit_penalised(
        evaluate, penalty, start, observations=None if design.family.extras else len(counts), watch=watch
    )
    return Regression(design, kept, aliased, fit)


def independent_columns(design: Design, products: Floats) -> tuple[Integers, dict[int, list[int]]]:
    """The columns to fit, and the others with the earlier ones that they repeat. The penalty tells bends apart."""
    every = np.arange(len(products))
    free = np.flatnonzero(design.penalty(every).curve < 0)
    found = aliased_columns(products[np.ix_(free, free)])
    aliased = {int(free[column]): free[earlier].tolist() for column, earlier in found.items()}
    return np.setdiff1d(every, list(aliased)), aliased


def _linearised(design: Design) -> tuple[Floats, Floats]:
    """The counts on the scale of the predictor, and rough weights for them."""
    softened = design.counts + 0.1 * design.counts.mean()
    if isinstance(design.family, Additive):
        return design.counts, 1 / softened
    return np.log(softened) - design.offset[design.rows], np.ones(len(softened))


def _spread(design: Design, kept: Integers, parameters: Floats) -> Floats:
    coefficients = np.zeros(len(design.owners))
    coefficients[kept] = parameters[: len(kept)]
    return coefficients
