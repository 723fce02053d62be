"""A group's change between two times, and that of its gap from another group. Intervals are by the delta method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.links import Identity, Link, Log
from engine.results.intervals import Interval
from engine.survey.inputs.measure import SHARE, Measure
from engine.survey.model.estimate import Estimate

Verdict = Literal["widened", "narrowed", "reversed"]
_GAP_TIMES = ((1, 0), (0, 1), (-1, 1))  # The start, the end and the change.


@dataclass(frozen=True)
class Gap:
    """A group less its reference, in prevalence or in its log."""

    start: Estimate
    end: Estimate
    change: Estimate

    def verdict(self, confidence: float) -> Verdict | None:
        """None if the change is not clear. A gap that was never clearly on one side did not come from there."""
        if not self.change.interval(confidence).clear:
            return None
        was, now = (each.interval(confidence).clear for each in (self.start, self.end))
        if self.start.value * self.end.value < 0 and (was or now):
            return "reversed" if was and now else "narrowed" if was else "widened"
        return "widened" if abs(self.end.value) > abs(self.start.value) else "narrowed"


@dataclass(frozen=True, eq=False)
class Change:
    """`prevalence` is the group and then any reference, by start and end. `covariance` is that twice over."""

    variable: str
    labels: tuple[str, ...]
    times: tuple[float, float]
    prevalence: Floats
    covariance: Floats
    df: tuple[float, ...]  # of each group
    direct: "Change | None" = None  # The same from the two waves alone, if they may be shown.
    smoothed: bool = True
    measure: Measure = SHARE

    @property
    def has_reference(self) -> bool:
        return len(self.labels) > 1

    @property
    def has_ratios(self) -> bool:
        """Without them, whatever is asked for on the log scale is NaN."""
        return self.measure.has_ratios and bool((self.prevalence > 0).all())

    def own(self, log: bool = False, group: int = 0) -> Estimate:
        return self._of((1 - group, group), (-1, 1), Log() if log else Identity())

    def at_end(self, confidence: float) -> Interval:
        link = self.measure.link
        return self._of((1, 0), (0, 1), link).interval(confidence).map(link.inverse)

    def yearly(self, confidence: float) -> Interval:
        """The constant rate per unit of time that leads from the first prevalence to the last."""
        span = self.times[1] - self.times[0]
        return self.own(log=True).interval(confidence).map(lambda log: log / span).exp().map(lambda ratio: ratio - 1)

    def gap(self, log: bool = False) -> Gap:
        return self._gap_as_ratio if log else self._gap_in_points

    @cached_property
    def _gap_in_points(self) -> Gap:
        return Gap(*self._each_of((1, -1), _GAP_TIMES, Identity()))

    @cached_property
    def _gap_as_ratio(self) -> Gap:
        return Gap(*self._each_of((1, -1), _GAP_TIMES, Log()))

    def effect_change(self) -> Estimate:
        """That of the gap on the link scale, which for a share is the log odds ratio."""
        return self._of((1, -1), (-1, 1), self.measure.link)

    def swapped(self) -> "Change":
        """With the group and its reference the other way round."""
        numbers = self.prevalence[::-1], self.covariance[::-1, :, ::-1]
        labels, df = self.labels[::-1], self.df[::-1]
        return Change(self.variable, labels, self.times, *numbers, df, None, self.smoothed, self.measure)

    def unless_contradicted(self) -> "Change":
        """A curve can smooth over what really happened between two waves. Where it clearly has, they speak instead."""
        if direct := self.direct:
            pairs = [(self.own(), direct.own())]
            pairs += [(self.gap(log).change, direct.gap(log).change) for log in (False, True) if self.has_reference]
            if any(ours.value * theirs.value < 0 and theirs.interval(0.95).clear for ours, theirs in pairs):
                return replace(direct, direct=direct, smoothed=False)
        return self

    def _of(self, groups: tuple[int, int], times: tuple[int, int], scale: Link) -> Estimate:
        return self._each_of(groups, [times], scale)[0]

    def _each_of(self, groups: tuple[int, int], times: Sequence[tuple[int, int]], scale: Link) -> list[Estimate]:
        """Weighted sums of the prevalences on that scale, one for each pair of weights in `times`."""
        df = min(df for df, used in zip(self.df, groups, strict=False) if used)
        if isinstance(scale, Log) and not self.has_ratios:
            return [Estimate(np.nan, np.nan, df)] * len(times)
        weights = np.array([[group * time for group in groups[: len(self.labels)] for time in pair] for pair in times])
        values = scale.link(self.prevalence.ravel())
        gradient = weights / scale.inverse_derivative(values)
        variances = (gradient @ self.covariance.reshape(len(values), -1) * gradient).sum(axis=1)
        sums = zip((weights @ values).tolist(), variances.tolist(), strict=True)
        return [Estimate(value, max(variance, 0) ** 0.5, df) for value, variance in sums]
