"""Each group's chance of meeting a target."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from engine.common.problems import InputError
from engine.data.levels import level_text
from engine.recipe.survey import Target
from engine.results.intervals import Interval
from engine.survey.estimates.trends.projection import Projection
from engine.survey.estimates.trends.series import Series
from engine.survey.inputs.measure import Measure, Share
from engine.survey.inputs.timeline import Timeline

SETTING = "survey.target"
ON_TRACK, OFF_TRACK = 0.8, 0.2  # chances
_MOST_YEARS_AHEAD, _MOST_POINTS_AHEAD = 50, 24

Status = Literal["on track", "off track", "too close to call"]


@dataclass(frozen=True)
class Goal:
    """A target, checked against the data."""

    value: float
    time: float
    at_most: bool

    @classmethod
    def of(cls, target: Target, timeline: Timeline, measure: Measure) -> "Goal":
        time, last = timeline.read(target.time), timeline.times[-1]
        if not 0 < time - last <= _MOST_YEARS_AHEAD * timeline.year:
            latest = timeline.label(last + _MOST_YEARS_AHEAD * timeline.year)
            message = (
                f'The target\'s date, "{level_text(target.time)}", must be after the last data, from '
                f"{timeline.label(last)}, and no later than {latest}. Give one such as 2030 or 2030-06."
            )
            raise InputError("target_time", message, SETTING)
        if not measure.bounds[0] < target.value < measure.bounds[1]:
            allowed = (
                "between 0% and 100%. An analysis file has 0.061 for 6.1%" if isinstance(measure, Share) else "above 0"
            )
            raise InputError(
                "target_value", f"The target is {measure.text(target.value)}. Give one {allowed}.", SETTING
            )
        return cls(target.value, time, target.direction == "at_most")


@dataclass(frozen=True, eq=False)
class Outlook:
    """`projection` is at the series' own times, and then at times up to the goal's."""

    goal: Goal
    projection: Projection

    @classmethod
    def of(cls, series: Series, goal: Goal) -> "Outlook":
        last = series.times[-1]
        steps = np.clip(round((goal.time - last) / series.factor.smoothed.waves.year), 1, _MOST_POINTS_AHEAD)
        return cls(goal, Projection.of(series, np.append(series.times, np.linspace(last, goal.time, steps + 1)[1:])))

    @property
    def series(self) -> Series:
        return self.projection.series

    @property
    def latest(self) -> float:
        """The trend's value at the series' last time."""
        return float(self.projection.trend[len(self.series.times) - 1])

    def projected(self, confidence: float) -> Interval:
        return self.projection.interval(confidence, slice(-1, None)).map(lambda each: float(each[0]))

    @cached_property
    def chance(self) -> float:
        below = self.projection.chance_below(self.goal.value)
        return below if self.goal.at_most else 1 - below

    @property
    def status(self) -> Status:
        return (
            "on track" if self.chance >= ON_TRACK else "off track" if self.chance <= OFF_TRACK else "too close to call"
        )

    @property
    def needed(self) -> float | None:
        """The constant change for each unit of time, as a proportion, that leads to a target not yet met."""
        if (self.latest <= self.goal.value) == self.goal.at_most or not self.series.raw.measure.has_ratios:
            return None
        return float((self.goal.value / self.latest) ** (1 / (self.goal.time - self.series.times[-1])) - 1)
