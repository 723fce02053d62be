"""One number with its sampling error, from which findings and tables take an interval at any confidence."""

from typing import NamedTuple

from engine.fitting.bands import critical_value
from engine.results.intervals import Interval


class Estimate(NamedTuple):
    value: float
    se: float
    df: float

    @property
    def z(self) -> float:
        return self.value / max(self.se, 1e-300)

    def interval(self, confidence: float) -> Interval:
        return Interval.around(self.value, critical_value(confidence, self.df) * self.se)
