"""Errors for a table that gives none, judged from how each series scatters about its neighbours."""

import numpy as np

from engine.common.arrays import Floats
from engine.survey.inputs.spans import Spans

FEWEST_TIMES = 5
_DF_FOR_EACH_RESIDUAL = (
    18 / 35
)  # Neighbouring residuals share estimates. This is Satterthwaite's figure for even times.
_LEAST_ERROR = 1e-4  # of the estimate, for a series that has been rounded to a straight line


def errors_from_scatter(estimate: Floats, spans: Spans) -> tuple[Floats, Floats]:
    """Standard errors as levels by times, like `estimate`, and each level's degrees of freedom.

    An estimate less the straight line between its neighbours, y - a y_before - b y_after, has the variance
    s^2 (1 + a^2 + b^2) (Gasser, Sroka and Jennen-Steinmetz 1986). In a positive series y is the log, so that errors
    are in proportion to the estimates, as Joinpoint takes them to be when it is given none.
    """
    se, df = np.full_like(estimate, np.nan), np.zeros(len(estimate))
    for level, series in enumerate(estimate):
        known = np.isfinite(series)
        times, own = spans.times[known], series[known]
        values, scale = (np.log(own), own) if (own > 0).all() else (own, np.ones_like(own))
        onward = (times[1:-1] - times[:-2]) / (times[2:] - times[:-2])
        residuals = values[1:-1] - (1 - onward) * values[:-2] - onward * values[2:]
        squares, method = residuals**2 / (1 + (1 - onward) ** 2 + onward**2), spans.steps.searchsorted(times)
        if (one_method := method[2:] == method[:-2]).any():
            squares = squares[one_method]
        se[level, known] = np.maximum(np.sqrt(squares.mean()) * scale, _LEAST_ERROR * np.abs(own).mean())
        df[level] = max(1, _DF_FOR_EACH_RESIDUAL * len(squares))
    return se, df
