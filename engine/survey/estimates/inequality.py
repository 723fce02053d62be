"""The slope and relative indices of inequality, for a factor whose groups run from the most advantaged to the least.

In each wave, a group with the share w of the population stands at its midpoint rank r, from 0 to 1. The line through
the groups' estimates p, weighted by w, has the slope SII = sum(w (r - m) p) / sum(w (r - m)^2), where m = sum(w r).
RII is the line's value at 1 over its value at 0 (Kunst and Mackenbach's index).

With k the slope over the line's value at a half, RII = (2 + k) / (2 - k). Intervals and tests are of k, which stays
near normal when the value at 0 nears zero, as the ratio does not. The ranks are taken as known.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from engine.common.arrays import Flags, Floats
from engine.fitting.bands import standard_errors
from engine.results.intervals import Interval
from engine.survey.estimates.changes import Gap
from engine.survey.estimates.prevalence import Prevalence
from engine.survey.inputs.predictors import is_unknown
from engine.survey.model.estimate import Estimate
from engine.text.vocabulary import is_non_answer


@dataclass(frozen=True, eq=False)
class Index:
    """Values at some times, which are NaN where they may not be shown, and their covariance."""

    values: Floats
    covariance: Floats
    df: Floats

    def interval(self, confidence: float) -> Interval:
        errors = np.sqrt(np.maximum(self.covariance.diagonal(), 0))
        return Interval.around(self.values, special.stdtrit(self.df, 0.5 + confidence / 2) * errors)

    def as_gap(self) -> Gap:
        """Of a series of two times."""
        rows = np.array([[1, 0], [0, 1], [-1, 1]])
        pairs = zip((rows @ self.values).tolist(), standard_errors(rows, self.covariance).tolist(), strict=True)
        return Gap(*(Estimate(value, se, float(self.df.min())) for value, se in pairs))


@dataclass(frozen=True, eq=False)
class Indices:
    times: Floats
    slope: Index
    relative: Index  # k

    def ratio(self, confidence: float) -> Interval:
        """The RII. It has no upper limit if the line's value at 0 could be zero, and no value if that is negative."""
        relative = self.relative.interval(confidence)
        unknown = np.where(np.abs(relative.value) < 2, 0, np.nan)
        with np.errstate(divide="ignore"):
            return relative.map(lambda k: np.maximum(2 + k, 0) / np.maximum(2 - k, 0) + unknown)


@dataclass(frozen=True, eq=False)
class Inequality:
    """`population` is the size of each of the factor's groups in each span, on any scale."""

    groups: Prevalence
    population: Floats

    @cached_property
    def ranked(self) -> Flags:
        """People who gave no answer have no rank."""
        return np.array([not (is_unknown(level) or is_non_answer(level)) for level in self.groups.smoothed.levels])

    @cached_property
    def levels(self) -> list[int]:
        """Those that the line goes through. A group that is too small to show only takes up its share of the ranks."""
        return np.flatnonzero(self.ranked & ~self.groups.small).tolist()

    @cached_property
    def direct(self) -> Indices:
        """Each wave's own. With the total, the indices would give back a hidden estimate, so they are hidden too."""
        smoothed, levels = self.groups.smoothed, self.levels
        raw = smoothed.curves.raw
        df = np.inf if raw.df is None else np.maximum(raw.df[levels].min(axis=0), 1)
        numbers = raw.estimate[levels], raw.covariance[levels][:, :, levels]
        return self._indices(raw.spans.times, *numbers, smoothed.shown[levels].min(axis=0), df)

    @cached_property
    def smoothed(self) -> Indices:
        return self._of_curves(self.groups.times)

    @cached_property
    def ends(self) -> Indices | None:
        """At the first and last times of the window at which every group has a curve, on the later survey method."""
        times, (start, end) = self.smoothed.times, self.groups.window
        times = times[(times >= start) & (times <= end) & np.isfinite(self.smoothed.slope.values)]
        return self._of_curves(times[[0, -1]], end) if len(times) > 1 else None

    def _of_curves(self, times: Floats, measured_as: float | None = None) -> Indices:
        numbers = self.groups.over_time(self.levels, times, measured_as)
        return self._indices(times, *numbers, self.groups.covered(times, *self.levels))

    def _indices(
        self, times: Floats, estimates: Floats, covariance: Floats, shown: Flags, df: Floats | float = np.inf
    ) -> Indices:
        """`estimates` are levels by times, and `covariance` that twice over."""
        sizes = self.population[:, self.groups.smoothed.curves.raw.spans.holding(times)] * self.ranked[:, None]
        fewest = np.minimum(df, np.full(len(times), min(self.groups.df[level] for level in self.levels)))

        def series(values: Floats, gradient: Floats, known: Flags) -> Index:
            gradient = np.where(known, gradient, 0)
            shared = np.einsum("gs,gsht,ht->st", gradient, covariance, gradient)
            return Index(np.where(known, values, np.nan), shared, fewest)

        with np.errstate(invalid="ignore", divide="ignore"):
            rank = ((sizes.cumsum(axis=0) - sizes / 2) / sizes.sum(axis=0))[self.levels]
            share = sizes[self.levels] / sizes[self.levels].sum(axis=0)
            mean_rank = (share * rank).sum(axis=0)
            of_slope = share * (rank - mean_rank) / (share * (rank - mean_rank) ** 2).sum(axis=0)
            of_middle = share + (0.5 - mean_rank) * of_slope
            slope, middle = (of_slope * estimates).sum(axis=0), (of_middle * estimates).sum(axis=0)
            relative, of_relative = slope / middle, (of_slope - slope / middle * of_middle) / middle
        shown = shown & ((share > 0).sum(axis=0) > 1)
        has_ratio = shown & (middle > 0) & self.groups.measure.has_ratios
        return Indices(times, series(slope, of_slope, shown), series(relative, of_relative, has_ratio))
