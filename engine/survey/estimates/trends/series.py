"""One group's unsmoothed estimates over time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.survey.estimates.group_curves import WaveEstimates
from engine.survey.estimates.prevalence import Prevalence
from engine.survey.inputs.timeline import SAME_TIME
from engine.survey.model.estimate import Estimate


@dataclass(frozen=True, eq=False)
class Series:
    """It holds no estimate that is hidden for being of few people, or to mask one, and so cannot give those away."""

    factor: Prevalence
    level: int
    whole: bool = False  # Otherwise it keeps to the dates of change.

    @property
    def variable(self) -> str:
        return self.factor.variable

    @property
    def label(self) -> str:
        return self.factor.smoothed.levels[self.level]

    @property
    def raw(self) -> WaveEstimates:
        return self.factor.smoothed.curves.raw

    @property
    def df(self) -> float:
        return self.factor.df[self.level]

    @cached_property
    def _in_range(self) -> Flags:
        times, (start, end) = self.raw.spans.times, self.factor.window
        slack = SAME_TIME * (end - start)
        return self.whole | ((times >= start - slack) & (times <= end + slack))

    @cached_property
    def places(self) -> Integers:
        """Among the factor's spans."""
        return np.flatnonzero(self.factor.smoothed.usable[self.level] & self._in_range)

    @cached_property
    def times(self) -> Floats:
        return self.raw.spans.times[self.places]

    @cached_property
    def estimate(self) -> Floats:
        return self.raw.estimate[self.level, self.places]

    @cached_property
    def shown(self) -> Flags:
        return self.factor.smoothed.shown[self.level, self.places]

    @property
    def quotable(self) -> Floats:
        """The estimates, with NaN for those that are hidden."""
        return np.where(self.shown, self.estimate, np.nan)

    @cached_property
    def covariance(self) -> Floats:
        return self.own_block(self.raw.covariance)

    def own_block(self, covariance: Floats) -> Floats:
        return covariance[self.level, :, self.level][np.ix_(self.places, self.places)]

    @cached_property
    def steps(self) -> Floats:
        """Times by the changes of method that fall among them: 1 from that change on."""
        method = self.raw.spans.steps.searchsorted(self.times, "right")
        return (method[:, None] >= np.unique(method)[1:]).astype(float)

    @property
    def mostly_shown(self) -> bool:
        """A group whose estimates are mostly too unreliable to show has no trend worth giving."""
        surveyed, shown = self.raw.size if self.raw.weight is None else self.raw.weight, int(self.shown.sum())
        hidden = int(np.count_nonzero(surveyed[self.level, self._in_range])) - shown
        return not hidden or shown > hidden

    @cached_property
    def last_change(self) -> Estimate | None:
        """Between the factor's last two waves, if both may be shown and one method was used for both."""
        last_two = np.flatnonzero(self.raw.size.any(axis=0) & self._in_range)[-2:]
        if self.factor.smoothed.shown[self.level, last_two].sum() < 2 or (self.steps[-1] != self.steps[-2]).any():
            return None
        contrast = np.array([-1.0, 1.0])
        variance = float(contrast @ self.covariance[-2:, -2:] @ contrast)
        df = self.df if self.raw.df is None else min(self.df, max(self.raw.df[self.level, last_two].sum(), 1))
        return Estimate(float(contrast @ self.estimate[-2:]), variance**0.5, df) if variance > 0 else None
