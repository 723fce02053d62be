"""What another budget would have brought, and the split of a budget that brings most.

A plan gives each channel a scale: the same schedule at the same prices, made that much lighter or heavier.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from engine.campaign.estimates.impact import Impact
from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import Fit, Sums, sums_of
from engine.campaign.inputs.series import Series
from engine.common.arrays import Floats, Integers
from engine.results.intervals import Interval
from engine.work import Work

Scales = Mapping[str, float]  # A channel that is not named stays as it ran.

MOST_SCALE = 2.0
_KNOTS = np.array([0, 0.2, 0.5, 0.8, 1, 1.2, 1.5, MOST_SCALE])
SURE = 0.8  # the chance with which a gain must be reached, for it to count towards a split
_PARTS_OF_THE_WAY = (0.1, 0.2, 0.35, 0.5, 0.75, 1)
_STEP = 0.01  # of a channel's activity
_REMEMBERED_PLANS = 64


@dataclass(frozen=True, eq=False)
class Channel:
    """`spent` is NaN without a cost. `doses` has each market's by week or, if periods are longer, by period."""

    name: str
    spent: float
    doses: Sequence[Floats]

    def untried(self, scale: float) -> float:
        """The share of its time on air with a dose outside the range that its market has seen."""
        beyond = sum(int(((scale * own > own.max()) | (scale * own < own.min())).sum()) for own in self.doses)
        return beyond / max(sum(int(np.count_nonzero(own)) for own in self.doses), 1)


@dataclass(frozen=True)
class Gain:
    """The counts that one plan brings over another, and the chance that it brings more."""

    extra: Interval
    chance: float


def channels_of(impacts: Sequence[Impact], series: Series, markets: Sequence[Series]) -> list[Channel]:
    """Those with an amount to turn up or down. One that never stops, like temperature, must have a cost too."""
    return [
        Channel(name, each.spent or np.nan, [_doses(own, name) for own in markets])
        for each in impacts
        for name in each.target.names
        if each.points > 0 and (each.target.versus(series) is None or each.spent > 0)
    ]


def _doses(series: Series, name: str) -> Floats:
    """A week's worth, since one heavy day says little about keeping that up. Any pause shows what none does."""
    values = series.exposures[name].values[series.positions[0] : series.positions[-1] + 1]
    week = min(series.calendar.per_week, len(values))
    doses = values[len(values) % week :].reshape(-1, week).sum(axis=1).clip(0)
    return np.append(doses, 0) if series.exposures[name].comes_in_bursts else doses


class Budget:
    def __init__(self, headline: Fit, channels: Sequence[Channel], confidence: float) -> None:
        self.channels, self._headline, self._confidence = channels, headline, confidence
        self.priced = [each for each in channels if each.spent > 0]
        self._lost = lru_cache(_REMEMBERED_PLANS)(self._sums)

    def spend(self, plan: Scales) -> float:
        """On the channels that have a cost."""
        return sum(each.spent * plan.get(each.name, 1) for each in self.priced)

    def at_todays_shares(self, plan: Scales) -> dict[str, float]:
        """The same money, split as it was."""
        return {**plan, **{each.name: round(self.spend(plan) / self.spend({}), 9) for each in self.priced}}

    def is_todays_split(self, plan: Scales) -> bool:
        return len({round(plan.get(each.name, 1), 6) for each in self.priced}) < 2

    def gain(self, plan: Scales, over: Scales, confidence: float | None = None) -> Gain:
        own, other = _changes(plan), _changes(over)
        if own and not other:
            loss = self.gain(over, plan, confidence)
            return Gain(loss.extra.times(-1), 1 - loss.chance)
        # Unlike a contrast, sums against what ran know that no more can be lost than there was.
        mixture = (self._lost(other).contrast(1, self._lost(own), 1) if own else self._lost(other)).mixture()
        return Gain(mixture.intervals(confidence or self._confidence)[0], 1 - float(mixture.below(np.zeros(1))[0]))

    def best_split(self, plan: Scales) -> dict[str, float]:
        """Of the splits of the plan's money between today's and the boldest, the one that is sure of the most.

        The boldest favours whichever channel was lucky in the data, and so gains less than it promises, or loses.
        """
        today, boldest = self.at_todays_shares(plan), self._boldest_split(plan)
        best, most = today, 0.0
        for part in _PARTS_OF_THE_WAY:
            split = {name: round(today[name] + part * (boldest[name] - today[name]), 12) for name in today}
            if not self.is_todays_split(split) and (sure := self.gain(split, today, 2 * SURE - 1).extra.lower) > most:
                best, most = split, sure
        return best

    def _boldest_split(self, plan: Scales) -> dict[str, float]:
        """The money goes a step at a time to the channel whose next step is expected to bring most."""
        channels, costs = self._steps
        bought = ((self.spend(plan) - (costs.cumsum() - costs)) / costs).clip(0, 1)
        scales = _STEP * np.bincount(channels, bought)
        return {**plan, **{each.name: float(scale) for each, scale in zip(self.priced, scales, strict=True)}}

    @cached_property
    def _steps(self) -> tuple[Integers, Floats]:
        """Every step of every channel, the best value first: its channel and its cost."""
        middles, returns = np.arange(_STEP / 2, MOST_SCALE, _STEP), []
        for each in self.priced:
            slopes = np.diff([self._expected_gain({each.name: scale}) for scale in _KNOTS]) / np.diff(_KNOTS)
            # No step can be bought before the one below it.
            returns.append(
                np.minimum.accumulate(np.interp(middles, (_KNOTS[1:] + _KNOTS[:-1]) / 2, slopes / each.spent))
            )
        channels = np.argsort(-np.concatenate(returns), kind="stable") // len(middles)
        return channels, _STEP * np.array([each.spent for each in self.priced])[channels]

    def _expected_gain(self, plan: Scales) -> float:
        return -sum(part.weight * float(part.extra[0]) for part in self._lost(_changes(plan)).parts)

    def _sums(self, changes: tuple[tuple[str, float], ...]) -> Sums:
        own = self._headline.series.exposures
        scenario = Scenario({name: replace(own[name], values=scale * own[name].values) for name, scale in changes})
        return sums_of(self._headline, scenario, Work())  # It is asked long after the run's own work has ended.


def _changes(plan: Scales) -> tuple[tuple[str, float], ...]:
    return tuple(sorted((name, float(scale)) for name, scale in plan.items() if scale != 1))
