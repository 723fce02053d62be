"""Prevalence over time, for everyone or for one factor's groups, with the changes that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.common.stopping import stop_if_asked
from engine.fitting.bands import standard_errors
from engine.survey.estimates.changes import Change
from engine.survey.estimates.direct import Direct
from engine.survey.estimates.group_curves import GroupCurves, WaveEstimates
from engine.survey.estimates.reliability import FEW_PERIODS, merely_vague, suppression, withheld
from engine.survey.inputs.measure import Measure
from engine.survey.inputs.timeline import Timeline
from engine.survey.model.support import USELESS_ERROR, Support, present_at

_MOST_POINTS = 120


@dataclass(frozen=True, eq=False)
class Smoothed:
    """One factor's curves, whatever its reference and the dates of change. Everyone is a factor of one level."""

    variable: str
    levels: tuple[str, ...]
    curves: GroupCurves
    shown: Flags  # levels by spans: whether the unsmoothed estimate may be quoted
    usable: Flags  # Those, and the ones that a trend may use without quoting them.
    support: Support
    waves: Timeline  # those with data

    @classmethod
    def of(cls, raw: WaveEstimates, levels: tuple[str, ...], direct: Direct, rule: str, waves: Timeline) -> "Smoothed":
        """`raw` has these `levels` of `direct`, which says what is hidden. Its periods may be finer than the spans."""
        spans, rows = raw.spans, [direct.levels.index(level) for level in levels]
        within = np.zeros((len(direct.starts), len(spans)))  # periods by spans: 1 where they share a wave
        within[direct.starts.searchsorted(waves.times, "right") - 1, spans.holding(waves.times)] = 1
        reasons = suppression(direct, rule)
        suppressed = reasons.astype(bool) & (direct.n > 0)
        hidden, barred = (
            each[rows] @ within > 0 for each in (suppressed, suppressed & ~merely_vague(direct, reasons, rule))
        )
        raw = raw.without(withheld(direct.n[rows] @ within, rule))
        return cls.hiding(hidden, barred, direct.variable, levels, raw, waves)

    @classmethod
    def hiding(
        cls, hidden: Flags, barred: Flags, variable: str, levels: tuple[str, ...], raw: WaveEstimates, waves: Timeline
    ) -> "Smoothed":
        spans, curves, has_data = raw.spans, GroupCurves.of(raw), raw.size.sum(axis=0) > 0
        timeline, at_spans = replace(waves, times=spans.times), spans.rows(spans.times)
        errors = np.array([standard_errors(at_spans, curves.covariance[at, :, at]) for at in range(len(levels))])
        covered = present_at(raw.size, timeline) & (errors < USELESS_ERROR)
        if has_data.sum() <= FEW_PERIODS:
            covered &= ~hidden & (raw.size > 0)
        support = Support(timeline, {variable: covered}, ())
        waves = replace(waves, times=waves.times[has_data[spans.holding(waves.times)]])
        return cls(variable, levels, curves, ~hidden & (raw.size > 0), ~barred & (raw.size > 0), support, waves)


@dataclass(frozen=True, eq=False)
class Prevalence:
    """`window` is the two times between which change is measured. What follows it has an entry for each level."""

    smoothed: Smoothed
    reference: int | None
    window: tuple[float, float]
    df: list[float]
    small: Flags
    redefined: Flags  # within the window

    @property
    def variable(self) -> str:
        return self.smoothed.variable

    @property
    def measure(self) -> Measure:
        return self.smoothed.curves.raw.measure

    @cached_property
    def times(self) -> Floats:
        waves = self.smoothed.waves
        return np.union1d(waves.times[waves.shown(_MOST_POINTS)], self.window)

    def covered(self, times: Floats, *levels: int) -> Flags:
        """A small group none of whose estimates may be shown has no curve, which would be as unreliable."""
        unshown = self.small & ~self.smoothed.shown.any(axis=1)
        return self.smoothed.support.at(times, self.variable, *levels) & ~unshown[list(levels)].any()

    def over_time(self, levels: list[int], times: Floats, measured_as: float | None = None) -> tuple[Floats, Floats]:
        """Levels by times, and the covariance. All are as surveyed, or else on the method in use at `measured_as`."""
        stop_if_asked()
        curves = self.smoothed.curves
        return curves.at(levels, curves.raw.spans.rows(times, measured_as))

    def within_window(self, level: int) -> Floats:
        """The times for which the level has a curve."""
        inside = (self.times >= self.window[0]) & (self.times <= self.window[1])
        return self.times[inside & self.covered(self.times, level)]

    @cached_property
    def changes(self) -> list[Change | None]:
        """For each level. One that lacks data at an end of the window is measured over the part that it has."""
        found: list[Change | None] = []
        for level in range(len(self.df)):
            times = self.within_window(level)
            found.append(self.change(level, self.reference, times[[0, -1]]) if len(times) > 1 else None)
        return found

    def change(self, level: int, other: int | None, ends: Floats) -> Change:
        """Both ends are on the survey method in use at the end of the window."""
        levels = [level] if other is None or other == level or not self.covered(ends, other).all() else [level, other]
        labels, raw = tuple(self.smoothed.levels[each] for each in levels), self.smoothed.curves.raw
        numbers, df = self.over_time(levels, ends, self.window[1]), tuple(self.df[each] for each in levels)
        change = Change(self.variable, labels, (float(ends[0]), float(ends[1])), *numbers, df, measure=raw.measure)
        cells = np.ix_(np.array(levels), spans := raw.spans.holding(ends))
        one_method = not np.ptp(raw.spans.methods(np.append(ends, self.window[1])), axis=0).any()
        if one_method and spans[0] < spans[1] and self.smoothed.shown[cells].all():
            estimate = raw.measure.inside(raw.estimate[cells])
            direct = replace(change, prevalence=estimate, covariance=raw.covariance[cells][(..., *cells)])
            change = replace(change, direct=direct)
        return change.unless_contradicted()

    def like(self, other: Change) -> Change | None:
        """Of the same groups between the same times, if all have curves then."""
        ends, levels = np.array(other.times), [self.smoothed.levels.index(label) for label in other.labels]
        return self.change(levels[0], levels[-1], ends) if self.covered(ends, *levels).all() else None

    def jumps(self) -> Iterator[Change]:
        """Across each clear jump in the window: everyone's, or a group's against the largest of the other groups.

        A jump in one group also moves the others' distance from the mean. It belongs to the one that moved most.
        """
        curves = self.smoothed.curves
        unnamed, found = self.small | self.redefined, []
        by_size = [level for level in np.argsort(-curves.raw.size.sum(axis=1)).tolist() if not unnamed[level]]
        for level, jumps in enumerate(curves.jumps):
            other = next((each for each in by_size if each != level), None)
            for jump in jumps:
                ends = curves.raw.spans.starts[[jump.before, jump.after]]
                inside = self.window[0] <= ends[0] and ends[1] <= self.window[1]
                if inside and not unnamed[level] and self.covered(ends, level).all():
                    change = self.change(level, other, ends)
                    moved = [abs(change.own(True, group).value) for group in range(len(change.labels))]
                    found.append((max(moved), change if moved[0] == max(moved) else change.swapped()))
        named: list[Change] = []
        for _, change in sorted(found, key=lambda each: -each[0]):
            if all(change.times[0] >= each.times[1] or change.times[1] <= each.times[0] for each in named):
                named.append(change)
                yield change
