"""Which gaps between groups changed, and which of them leads? Every verdict allows for how many were compared."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.fitting.bands import critical_value
from engine.survey.estimates.changes import Change, Verdict
from engine.survey.estimates.prevalence import Prevalence
from engine.survey.inputs.predictors import is_unknown

_MOST_PAIRS = 30  # of one factor, that are judged in full


@dataclass(frozen=True, eq=False)
class RankedGap:
    """The first group is the higher one, at the time when the gap was wider. `confidence` is that of the verdicts."""

    observed: Change
    confidence: float
    compared: int  # How many gaps there were to choose from, in all factors.

    @cached_property
    def in_points(self) -> Verdict | None:
        return self.observed.gap().verdict(self.confidence)

    @cached_property
    def as_ratio(self) -> Verdict | None:
        return self.observed.gap(log=True).verdict(self.confidence)


def can_be_named(each: Prevalence, level: int) -> bool:
    """The group is a real one, spans the window, and is known well enough at both ends to pass the NCHS rule."""
    change = each.changes[level]
    if change is None or change.times != each.window or is_unknown(change.labels[0]):
        return False
    if each.small[level] or each.redefined[level]:
        return False
    (ends,), covariance = each.over_time([level], np.array(each.window))
    widths = 2 * critical_value(0.95, each.df[level]) * np.sqrt(covariance[0, :, 0].diagonal())
    return bool(((widths > 0) & ~each.measure.too_wide(ends, widths)).all())


def leading_gaps(factors: Iterable[Prevalence], confidence: float) -> list[RankedGap]:
    """Of every pair of a factor's groups, the one that leads; and of the factors, the leading one first.

    The correction is Bonferroni's. A factor's share of the error rate grows with its groups and not with its pairs,
    so that fifty counties do not drown the gap between the sexes.
    """
    named = [(each, levels) for each in factors if len(levels := _named_levels(each)) > 1]
    shares, compared = sum(len(levels) - 1 for _, levels in named), sum(math.comb(len(at), 2) for _, at in named)
    leaders = []
    for each, levels in named:
        own = 1 - (1 - confidence) * (len(levels) - 1) / shares / math.comb(len(levels), 2)
        changes = (each.change(*pair, np.array(each.window)) for pair in _surest_pairs(each, levels))
        leaders.append(max((RankedGap(_higher_first(change), own, compared) for change in changes), key=_rank))
    return sorted(leaders, key=_rank, reverse=True)


def _named_levels(each: Prevalence) -> list[int]:
    return [level for level in range(len(each.changes)) if can_be_named(each, level)]


def _surest_pairs(each: Prevalence, levels: list[int]) -> list[tuple[int, int]]:
    """Those whose changes differ by most standard errors, in points and as a ratio."""
    ends, covariance = each.over_time(levels, np.array(each.window), each.window[1])
    first, second = np.triu_indices(len(levels), 1)
    surest: set[int] = set()
    scales = [(ends, np.ones_like(ends))]
    if each.measure.has_ratios and (ends > 0).all():
        scales.append((np.log(ends), 1 / ends))
    for values, slopes in scales:
        gradient, moved = slopes * [-1, 1], values[:, 1] - values[:, 0]
        shared = np.einsum("gs,gsht,ht->gh", gradient, covariance, gradient)
        variance = shared[first, first] + shared[second, second] - 2 * shared[first, second]
        surest.update(np.argsort(np.maximum(variance, 0) / ((moved[first] - moved[second]) ** 2 + 1e-30))[:_MOST_PAIRS])
    return [(levels[first[pair]], levels[second[pair]]) for pair in sorted(surest)]


def _higher_first(change: Change) -> Change:
    gap = change.gap()
    return change.swapped() if max(gap.start.value, gap.end.value, key=abs) < 0 else change


def _rank(gap: RankedGap) -> tuple[bool, bool, bool, float]:
    """A clear change leads, a widening one first, and then the one that is most surely large."""
    if gap.in_points:
        limits = gap.observed.gap().change.interval(gap.confidence)
        return True, gap.in_points == "widened", True, min(abs(limits.lower), abs(limits.upper))
    return False, False, bool(gap.as_ratio), abs(gap.observed.gap(log=bool(gap.as_ratio)).change.z)


def widest_gap(factors: Iterable[Prevalence], confidence: float) -> Change | None:
    """A factor's highest group against its lowest at the end of the window, for the factor where that is surest."""
    extremes, pairs = [], 0
    for each in factors:
        ends = {level: change.prevalence[0, 1] for level in _named_levels(each) if (change := each.changes[level])}
        if len(order := sorted(ends, key=ends.__getitem__)) > 1:
            extremes.append(each.change(order[-1], order[0], np.array(each.window)))
            pairs += math.comb(len(order), 2)
    least = {change: change.gap().end.interval(1 - (1 - confidence) / pairs).lower for change in extremes}
    return max((change for change in extremes if least[change] > 0), key=least.__getitem__, default=None)
