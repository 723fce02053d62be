"""How the forecasts from earlier dates did, beside a rule that needs no model."""

from dataclasses import dataclass

import numpy as np

from engine.campaign.inputs.series import Series
from engine.campaign.planning.forecast import Prediction
from engine.common.arrays import Flags, Floats, Integers
from engine.results.intervals import Interval


@dataclass(frozen=True, eq=False)
class Backtest:
    """Over the periods with a count. `repeated` is the last count before the origin at the same time of the week."""

    positions: Integers
    observed: Floats
    each: Interval
    total: Interval
    repeated: Floats

    @classmethod
    def of(cls, series: Series, prediction: Prediction, confidence: float) -> "Backtest":
        positions, week = series.positions[prediction.rows], series.calendar.per_week
        earlier = series.observed & (series.positions <= prediction.origin)
        latest = np.full(week, series.counts[earlier][-1])
        latest[series.positions[earlier] % week] = series.counts[earlier]
        each, total = prediction.intervals(confidence)
        return cls(positions, series.counts[prediction.rows], each, total, latest[positions % week])

    @property
    def held(self) -> Flags:
        return np.asarray((self.each.lower <= self.observed) & (self.observed <= self.each.upper))

    @property
    def errors(self) -> Floats:
        return np.asarray(np.abs(self.observed - self.each.value))

    @property
    def errors_of_repeating(self) -> Floats:
        return np.abs(self.observed - self.repeated)
