"""How the survey's findings write their numbers and times."""

import math
from dataclasses import dataclass

from engine.results.intervals import Interval
from engine.survey.inputs.timeline import Timeline
from engine.survey.model.estimate import Estimate
from engine.text.phrases import confidence_label


@dataclass(frozen=True, eq=False)
class Wording:
    timeline: Timeline
    confidence: float
    typical: float  # A prevalence, which sets the number of decimals.

    @property
    def decimals(self) -> int:
        return max(1, 1 - math.floor(math.log10(100 * self.typical)))

    def percent(self, share: float) -> str:
        return f"{share:.{self.decimals}%}"

    def points(self, difference: float, sign: str = "") -> str:
        return f"{100 * difference:{sign}z.{self.decimals}f}"

    def change(self, estimate: Estimate) -> str:
        """As in "+1.2 points (95% interval -0.3 to +2.7)"."""
        value, lower, upper = estimate.interval(self.confidence).map(lambda each: self.points(each, "+"))
        return f"{value} points ({confidence_label(self.confidence)} interval {lower} to {upper})"

    def between(self, times: tuple[float, float]) -> str:
        return f"between {self.timeline.label(times[0])} and {self.timeline.label(times[1])}"


def ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}" if 0.1 <= ratio < 10 else f"{ratio:.3g}"


def ratio_with_limits(ratio: Interval) -> str:
    return "{} ({} to {})".format(*ratio.map(ratio_text))
