"""Connected straight lines through a group's log estimates, and the annual percent change along each."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.bands import critical_value, standard_errors
from engine.results.intervals import Interval
from engine.survey.estimates.trends.join_search import Joins, choose_joins
from engine.survey.estimates.trends.series import Series

FEWEST_WAVES, FEWEST_FOR_A_JOIN = 3, 7
Obstacle = Literal["few", "hidden", "zero"]

_Logs = tuple[Floats, Floats]  # Log values at the knots, and their covariance.
_MOST_ROUNDS = 5


def obstacle(series: Series) -> Obstacle | None:
    """Why the series has no joinpoint regression, if it has none."""
    if not series.mostly_shown:
        return "hidden"
    if len(series.times) - series.steps.shape[1] < FEWEST_WAVES:
        return "few"
    positive = series.raw.measure.has_ratios and (series.estimate > 0).all()
    if positive and (series.covariance.diagonal() > 0).all():
        return None
    return "hidden" if (series.estimate[~series.shown] == 0).any() else "zero"


class Segment(NamedTuple):
    start: float
    end: float
    yearly: Interval  # the change for each unit of time, as a proportion


@dataclass(frozen=True, eq=False)
class Joinpoints:
    series: Series
    segments: list[Segment]
    average: Segment  # From end to end: the segments' slopes, weighted by their lengths.
    fitted: Floats  # at each of the series' times, on the method then in use

    @classmethod
    def of(cls, series: Series, confidence: float, most_places: int) -> "Joinpoints":
        """The errors are the design's, inflated if the estimates scatter about the line by more than those allow."""
        values, errors = np.log(series.estimate), series.covariance / np.outer(series.estimate, series.estimate)
        weights = 1 / errors.diagonal()
        joins = _joins(series, values, weights, most_places)
        knots = series.times[[0, *joins, -1]]
        columns, solver = _regression(series, knots, weights)
        fitted, spare = columns @ solver @ values, len(values) - columns.shape[1] - len(joins)
        inflation = max(1.0, float(weights @ (values - fitted) ** 2) / max(spare, 1)) ** 0.5

        (curve,), curve_errors = series.factor.over_time([series.level], knots, series.factor.window[1])
        curve = np.maximum(curve, series.estimate.min() / 100)  # That of a mean may dip below zero.
        on_line = solver[: len(knots)] @ values, solver[: len(knots)] @ errors @ solver[: len(knots)].T
        on_curve = np.log(curve), curve_errors[0, :, 0] / np.outer(curve, curve)
        critical = inflation * critical_value(confidence, series.df)
        ends = [*pairwise(range(len(knots))), (0, len(knots) - 1)]
        *segments, average = (_segment(knots, *pair, on_line, on_curve, critical) for pair in ends)
        return cls(series, segments, average, np.exp(fitted))

    @property
    def joins(self) -> list[float]:
        return [segment.start for segment in self.segments[1:]]

    @property
    def clear_joins(self) -> list[float]:
        """Those at which the intervals of the two segments do not overlap."""
        return [
            join
            for (_, join, before), (*_, after) in pairwise(self.segments)
            if before.lower > after.upper or after.lower > before.upper
        ]


def _segment(knots: Floats, first: int, last: int, on_line: _Logs, on_curve: _Logs, critical: float) -> Segment:
    """The limits span those of the line and those of the smoothed curve, between the same two knots.

    The line's own are too narrow, since the search puts the joins where chance made the series steepest. The curve
    chooses no join.
    """
    contrast = np.zeros(len(knots))
    contrast[[first, last]] = np.array([-1, 1]) / (knots[last] - knots[first])
    line, curve = (
        Interval.around(contrast @ logs, critical * standard_errors(contrast, covariance))
        for logs, covariance in (on_line, on_curve)
    )
    slope = Interval(line.value, min(line.lower, curve.lower), max(line.upper, curve.upper))
    return Segment(knots[first], knots[last], slope.exp().map(lambda ratio: float(ratio - 1)))


def _regression(series: Series, knots: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The columns, and the matrix that takes values to coefficients: the line's value at each knot, then the steps."""
    hats = [np.interp(series.times, knots, unit) for unit in np.eye(len(knots))]
    columns, root = np.column_stack([*hats, series.steps]), np.sqrt(weights)
    return columns, np.linalg.pinv(columns * root[:, None]) * root


def _joins(series: Series, values: Floats, weights: Floats, most_places: int) -> Joins:
    """Steps for changes of method are estimated in turn with the joins, starting from those of the smoothed curve."""
    if not series.steps.size:
        return choose_joins(series.times, values, weights, most_places)
    surveyed, alike = (
        series.factor.over_time([series.level], series.times, at)[0][0] for at in (None, series.times[0])
    )
    shift = np.log(np.maximum(surveyed, 1e-300) / np.maximum(alike, 1e-300))
    tried: list[Joins] = []
    while (
        len(tried) < _MOST_ROUNDS
        and (joins := choose_joins(series.times, values - shift, weights, most_places)) not in tried
    ):
        tried.append(joins)
        shift = (
            series.steps @ (_regression(series, series.times[[0, *joins, -1]], weights)[1] @ values)[len(joins) + 2 :]
        )
    return tried[-1]
