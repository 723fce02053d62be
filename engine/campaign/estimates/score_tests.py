"""Score tests of whether the models need further columns, which take no refit."""

import numpy as np

from engine.campaign.estimates.headline import Headline
from engine.campaign.estimates.scenarios import Scenario, effect_of
from engine.common.arrays import Floats
from engine.fitting.drift import drift_p_value, efficient_score
from engine.fitting.penalised import Fit


def score_test(null: Headline, columns: Floats) -> float:
    """The p-value in each model, weighed as the headline weighs them. `columns` run over the fitted periods."""
    regression, adstock = null.regression, null.adstock
    root = np.sqrt(regression.family.weights(regression.means))[:, None]
    first = _p_value(columns * root, regression.matrix * root, regression.scores / root[:, 0], regression.fit)
    whitened = adstock.noise.whiten(columns * adstock.scale[:, None], np.flatnonzero(regression.design.rows))[0]
    second = _p_value(whitened, adstock.whitened[:, :-1], adstock.whitened[:, -1], adstock.pilot)
    return float(null.weights @ [first, second])


def additivity_test(additive: Headline) -> float:
    """Tukey's: does what the exposures add depend on how busy the period would have been without them?"""
    design = additive.regression.design
    effect = effect_of(additive.adstock.model, Scenario.scaled(design.series, design.series.exposures))
    product = effect.extra * (effect.means - effect.extra) / design.series.population
    return score_test(additive, product[design.rows, None])


def _p_value(columns: Floats, matrix: Floats, residuals: Floats, fit: Fit) -> float:
    width, df = matrix.shape[1], max(len(residuals) - float(fit.edf.sum()), 1)
    _, unexplained = efficient_score(columns.T @ columns, columns.T @ matrix, fit.solution.inverse[:width, :width])
    return drift_p_value(residuals @ columns, residuals @ residuals / df * unexplained, df)
