"""Which gaps between groups changed, and which of them leads? Every verdict allows for how many were compared."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.fitting.bands import critical_value
from engine.survey.estimates.changes import Change, Verdict
from engine.survey.estimates.prevalence import Prevalence
from engine.survey.estimates.reliability import too_wide
from engine.survey.inputs.predictors import is_unknown


@dataclass(frozen=True, eq=False)
class RankedGap:
    """The first group is the higher one, at the time when the gap was wider. `confidence` is that of the verdicts."""

    observed: Change
    confidence: float

    @cached_property
    def in_points(self) -> Verdict | None:
        return self.observed.gap().verdict(self.confidence)

    @cached_property
    def as_ratio(self) -> Verdict | None:
        return self.observed.gap(log=True).verdict(self.confidence)

    @property
    def rank(self) -> tuple[bool, bool, bool, float]:
        """A clear change leads, a widening one first, and then the one that is most surely large."""
        if self.in_points:
            limits = self.observed.gap().change.interval(self.confidence)
            return True, self.in_points == "widened", True, min(abs(limits.lower), abs(limits.upper))
        return False, False, bool(self.as_ratio), abs(self.observed.gap(log=bool(self.as_ratio)).change.z)


def can_be_named(each: Prevalence, level: int) -> bool:
    """The group is a real one, spans the window, and is known well enough at both ends to pass the NCHS rule."""
    change = each.changes[level]
    if change is None or change.times != each.window or is_unknown(change.labels[0]):
        return False
    if each.small[level] or each.redefined[level]:
        return False
    (ends,), covariance = each.over_time([level], np.array(each.window))
    widths = 2 * critical_value(0.95, each.df[level]) * np.sqrt(covariance[0, :, 0].diagonal())
    return bool(((widths > 0) & ~too_wide(ends, widths)).all())


def ranked_gaps(factors: Iterable[Prevalence], confidence: float) -> list[RankedGap]:
    """Each group against its reference, the leading one first. The correction is Bonferroni's."""
    changes = []
    for each in (each for each in factors if each.reference is not None and can_be_named(each, each.reference)):
        for level, change in enumerate(each.changes):
            if change and change.has_reference and can_be_named(each, level):
                gap = change.gap()
                changes.append(change.swapped() if max(gap.start.value, gap.end.value, key=abs) < 0 else change)
    gaps = [RankedGap(change, 1 - (1 - confidence) / len(changes)) for change in changes]
    return sorted(gaps, key=lambda gap: gap.rank, reverse=True)


def widest_gap(factors: Iterable[Prevalence], confidence: float) -> Change | None:
    """A factor's highest group against its lowest at the end of the window, for the factor where that is surely widest.

    Gaps from the reference will not do: the widest of them may pass over the group that is worst off.
    """
    extremes, pairs = [], 0
    for each in factors:
        ends = {
            level: change.prevalence[0, 1]
            for level, change in enumerate(each.changes)
            if change and can_be_named(each, level)
        }
        if len(order := sorted(ends, key=ends.__getitem__)) > 1:
            extremes.append(each.change(order[-1], order[0], np.array(each.window)))
            pairs += math.comb(len(order), 2)
    least = {change: change.gap().end.interval(1 - (1 - confidence) / pairs).lower for change in extremes}
    return max((change for change in extremes if least[change] > 0), key=least.__getitem__, default=None)
