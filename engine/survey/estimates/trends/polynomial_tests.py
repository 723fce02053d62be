"""Linear, quadratic and cubic trend tests, as CDC reports them.

Each is the design-based Wald test of the highest power of time, in an unadjusted model within the group: logistic for
a share. Time is all that varies in such a model, so the waves' estimates and total weights give the records' own fit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.common.arrays import Floats
from engine.survey.estimates.trends.series import Series
from engine.survey.model.estimate import Estimate

FEWEST_WAVES = {"linear": 3, "quadratic": 4, "cubic": 11}
_MOST_STEPS, _SETTLED = 25, 1e-5
_RUN_AWAY = 1e-10  # One respondent's information, in a fit that is heading for 0% or 100%.


class _Fit(NamedTuple):
    fitted: Floats
    coefficient: float
    gradient: Floats  # of that coefficient, in the estimates


def polynomial_tests(groups: Sequence[Series]) -> list[dict[str, Estimate]]:
    """For each of one factor's groups, the highest coefficient of each model that it has enough waves for."""
    raw = groups[0].raw
    found: list[dict[str, Estimate]] = [{} for _ in groups]
    for degree, (term, fewest) in enumerate(FEWEST_WAVES.items(), 1):
        enough = (each for each in groups if each.mostly_shown and len(each.times) - each.steps.shape[1] >= fewest)
        fits = {each: fit for each in enough if (fit := _fit(each, degree))}
        misfit = np.zeros_like(raw.estimate)
        for each, fit in fits.items():
            misfit[each.level, each.places] = each.estimate - fit.fitted
        covariance = raw.covariance_with_misfit(misfit) if fits and raw.covariance_with_misfit else raw.covariance
        for each, fit in fits.items():
            if (variance := float(fit.gradient @ each.own_block(covariance) @ fit.gradient)) > 0:
                found[each.level][term] = Estimate(fit.coefficient, variance**0.5, each.df)
    return found


def _fit(series: Series, degree: int) -> _Fit | None:
    """Solves X' W (estimate - p) g(p) = 0 by Fisher scoring, where g is 1 for the logit. None if nothing does."""
    raw, estimate, times = series.raw, series.estimate, series.times
    measure, link = raw.measure, raw.measure.link
    weight = (raw.size if raw.weight is None else raw.weight)[series.level, series.places]
    position = 2 * (times - times[0]) / (times[-1] - times[0]) - 1
    columns = np.column_stack([series.steps, np.vander(position, degree + 1, increasing=True)])
    linked = series.factor.smoothed.curves.linked[series.level, series.places]
    for _ in range(_MOST_STEPS):
        fitted, slope = link.inverse(linked), link.inverse_derivative(linked)
        if (information := measure.information(linked)).min() < _RUN_AWAY:
            break
        weighted = columns.T * (weight * information)
        solver = np.linalg.solve(weighted @ columns, weighted)
        coefficients = solver @ (linked + (estimate - fitted) / slope)
        step = columns @ coefficients - linked
        if np.abs(step).max() < _SETTLED:
            return _Fit(fitted, float(coefficients[-1]), solver[-1] / slope)
        linked = linked + np.clip(step, -1, 1)
    return None
