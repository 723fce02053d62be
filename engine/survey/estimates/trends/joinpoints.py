"""Connected straight lines through a group's log estimates, and the annual percent change along each."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.bands import standard_errors
from engine.results.intervals import Interval
from engine.survey.estimates.trends.join_search import Joins, choose_joins
from engine.survey.estimates.trends.series import Series
from engine.survey.model.estimate import Estimate

FEWEST_WAVES, FEWEST_FOR_A_JOIN = 3, 7
Obstacle = Literal["few", "hidden", "zero"]

_MOST_PLACES = 80
_SCREENING_PLACES = 10
_MOST_ROUNDS = 5


def obstacle(series: Series) -> Obstacle | None:
    """Why the series has no joinpoint regression, if it has none."""
    if not series.mostly_shown:
        return "hidden"
    if len(series.times) - series.steps.shape[1] < FEWEST_WAVES:
        return "few"
    positive = series.raw.measure.has_ratios and (series.estimate > 0).all()
    return None if positive and (series.covariance.diagonal() > 0).all() else "zero"


@dataclass(frozen=True, eq=False)
class Joinpoints:
    """`logs` is the line's value at each of the `knots`: the first time, the joins and the last time."""

    series: Series
    knots: Floats
    logs: Floats
    covariance: Floats  # of the logs, had the joins been known
    fitted: Floats  # at each of the series' times, on the method then in use

    @classmethod
    def of(cls, series: Series) -> "Joinpoints":
        """The errors are the design's, inflated if the estimates scatter about the line by more than those allow."""
        values, errors = np.log(series.estimate), series.covariance / np.outer(series.estimate, series.estimate)
        weights = 1 / errors.diagonal()
        joins = _joins(series, values, weights)
        knots = series.times[[0, *joins, -1]]
        columns, solver = _regression(series, knots, weights)
        coefficients, own = solver @ values, solver[: len(knots)]
        fitted, spare = columns @ coefficients, len(values) - columns.shape[1] - len(joins)
        dispersion = max(1.0, float(weights @ (values - fitted) ** 2) / max(spare, 1))
        return cls(series, knots, coefficients[: len(knots)], dispersion * own @ errors @ own.T, np.exp(fitted))

    @property
    def joins(self) -> Floats:
        return self.knots[1:-1]

    def segments(self, confidence: float) -> list[tuple[float, float, Interval]]:
        places = pairwise(range(len(self.knots)))
        return [(self.knots[first], self.knots[last], self._yearly(first, last, confidence)) for first, last in places]

    def clear_joins(self, confidence: float) -> list[float]:
        """Those at which the intervals of the two segments do not overlap."""
        return [
            join
            for (_, join, before), (*_, after) in pairwise(self.segments(confidence))
            if before.lower > after.upper or after.lower > before.upper
        ]

    def average(self, confidence: float) -> Interval:
        """The average annual percent change: the segments' slopes, weighted by their lengths."""
        return self._yearly(0, len(self.knots) - 1, confidence)

    def _yearly(self, first: int, last: int, confidence: float) -> Interval:
        """The change for each unit of time between two knots, as a proportion.

        Limits that take the joins as known are too narrow, since the search puts them where chance made the series
        steepest. The smoothed curve chooses no join, so the limits reach as far as its own do between the same times.
        """
        ends, contrast = self.knots[[first, last]], np.zeros(len(self.knots))
        contrast[[first, last]] = np.array([-1, 1]) / (ends[1] - ends[0])
        slope = Estimate(float(contrast @ self.logs), float(standard_errors(contrast, self.covariance)), self.series.df)
        known = slope.interval(confidence).exp().map(lambda ratio: float(ratio - 1))
        smoothed = self.series.factor.change(self.series.level, None, ends).yearly(confidence)
        return Interval(known.value, min(known.lower, smoothed.lower), max(known.upper, smoothed.upper))


def _regression(series: Series, knots: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The columns, and the matrix that takes values to coefficients: the line's value at each knot, then the steps."""
    hats = [np.interp(series.times, knots, unit) for unit in np.eye(len(knots))]
    columns, root = np.column_stack([*hats, series.steps]), np.sqrt(weights)
    return columns, np.linalg.pinv(columns * root[:, None]) * root


def _joins(series: Series, values: Floats, weights: Floats) -> Joins:
    """Steps for changes of method are estimated in turn with the joins, starting from those of the smoothed curve."""
    if not series.steps.size:
        return _search(series, values, weights)
    surveyed, alike = (
        series.factor.over_time([series.level], series.times, at)[0][0] for at in (None, series.times[0])
    )
    shift = np.log(np.maximum(surveyed, 1e-300) / np.maximum(alike, 1e-300))
    tried: list[Joins] = []
    while len(tried) < _MOST_ROUNDS and (joins := _search(series, values - shift, weights)) not in tried:
        tried.append(joins)
        shift = (
            series.steps @ (_regression(series, series.times[[0, *joins, -1]], weights)[1] @ values)[len(joins) + 2 :]
        )
    return tried[-1]


def _search(series: Series, values: Floats, weights: Floats) -> Joins:
    """Most monthly series have no join, which a search at a few places shows for a tenth of the work."""
    monthly = series.factor.smoothed.waves.kind != "time" and np.median(np.diff(series.times)) < 0.2
    if monthly and not choose_joins(series.times, values, weights, _SCREENING_PLACES):
        return ()
    return choose_joins(series.times, values, weights, _MOST_PLACES)
