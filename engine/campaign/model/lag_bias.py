"""What follows for the carry-over model's estimates from each count's noise being part of the next period's lag."""

import numpy as np

from engine.campaign.model.averaged import AveragedModel
from engine.campaign.model.design import Design
from engine.campaign.model.regression import Regression
from engine.common.arrays import Floats
from engine.fitting.chunks import pieces
from engine.fitting.recursion import carried
from engine.work import Work


@np.errstate(over="ignore", invalid="ignore")
def lag_bias(model: AveragedModel, work: Work) -> Floats:
    """The coefficients' bias, to first order.

    It makes the carry-over too small, the more so in a short series with many terms, and with it both the total and
    its standard error. With A the inverse information, x a row, c its derivative in the previous count and u the sum
    of earlier rows weighted by how far their noise reaches that count, it is -phi A sum(w (c x'A u + x c'A u)).
    """
    design, working, inverse = model.design, model.working, model.inverse
    columns, (slopes, response, passed_on) = design.columns_of("carry_over"), _slopes(design, model.coefficients)
    weights, reach = np.zeros(len(response)), np.zeros_like(design.matrix)
    weights[design.rows] = working.scale**2 / working.variances
    for some in pieces(len(inverse), len(response), work):
        reach[1:, some] = carried(passed_on, design.matrix[:, some] * response[:, None])[:-1]
    pull = np.zeros(len(inverse))
    for rows in pieces(len(response), len(inverse), work):
        spread = (inverse @ reach[rows].T * weights[rows]).T
        pull += np.einsum("ij,ij->i", slopes[rows], spread[:, columns]) @ design.matrix[rows]
        pull[columns] += np.einsum("ij,ij->i", design.matrix[rows], spread) @ slopes[rows]
    bias = -model.dispersion * inverse @ pull
    return bias if np.isfinite(bias).all() else np.zeros(len(bias))  # A runaway carry-over overflows.


def covariance_under(regression: Regression, adstock: AveragedModel, work: Work) -> Floats:
    """The coefficients' covariance if the counts have the adstock model's correlated errors."""
    design = regression.design
    periods, matrix = np.flatnonzero(design.rows), regression.matrix
    matrix *= (design.family.link.inverse_derivative(regression.predictor) / regression.deviations**2)[:, None]
    # An error enters its own period's residual and, through the lag, is taken off the next one's.
    matrix[:-1] -= (
        matrix[1:] * (_slopes(design, regression.coefficients)[2][periods[1:]] * (np.diff(periods) == 1))[:, None]
    )
    work.progress()
    working = adstock.working
    scores = adstock.dispersion * adstock.noise.covariance(
        matrix * working.carrier[:, None], periods, working.variances
    )
    return regression.widened(regression.fit.posterior.covariance(scores))


def _slopes(design: Design, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    """Derivatives of the carry-over columns in the lagged count, and of the mean in its predictor and that count."""
    response = design.rows * design.family.link.inverse_derivative(design.matrix @ coefficients + design.offset)
    steepness = design.lag_scale * design.family.lag_slope(design.series.previous_counts * design.lag_scale)
    slopes = design.carry * steepness[:, None]
    return slopes, response, response * (slopes @ coefficients[design.columns_of("carry_over")])
