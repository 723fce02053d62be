"""What a policy changed: at first, in its first year, and by the end of the series."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import Fit, Window, sums_of, takes
from engine.campaign.inputs.series import Series
from engine.results.intervals import Interval
from engine.work import Work


@dataclass(frozen=True)
class PolicyChange:
    """Changes are shares of the counts without the policy. The first year is given if more than that followed."""

    in_force: Interval
    at_first: Interval
    at_last: Interval
    first_year: Interval | None
    if_level: Interval | None  # While in force, had it changed only the level. Given if that is the likeliest.

    @property
    def leading_change(self) -> Interval | None:
        """Doubt about the trend grows with the years, so the first may be clear when the whole is not."""
        return next((each for each in (self.in_force, self.first_year) if each and each.clear), None)


def policy_change(headline: Fit, name: str, confidence: float, work: Work) -> PolicyChange | None:
    """At first and at last are each about a month."""
    series = headline.series
    periods = series.positions[series.credited([name]) & (series.exposures[name].values[series.positions] != 0)]
    if not len(periods):
        return None
    month = max(round(np.nan_to_num(series.calendar.per_year) / 12), 1)
    first, last, year = int(periods[0]), int(periods[-1]), first_year(series, name)
    ends = [(first, min(first + month - 1, last)), (max(last - month + 1, first), last)]
    # The share while in force is made from the whole series' total, so that the two are clear or unclear together.
    windows = [(0, series.calendar.length), *ends, *filter(None, [year]), (first, last)]
    sums = sums_of(headline, Scenario.scaled(series, [name]), work, windows)
    extra, expected = sums.mixture().intervals(confidence)[:-1], [sums.expected[-1], *sums.expected[1:-1]]
    changes = [_relative(*pair) for pair in zip(extra, expected, strict=True)]
    chance, level = sums.given(partial(takes, "exposure", "level", name))
    if_level = _relative(level.intervals(confidence)[0], expected[0]) if chance > 0.5 else None
    return PolicyChange(changes[0], changes[1], changes[2], changes[3] if year else None, if_level)


def _relative(extra: Interval, expected: float) -> Interval:
    return extra.map(lambda each: each / max(expected - each, 1e-9 * abs(expected) + 1e-100))


def first_year(series: Series, name: str) -> Window | None:
    """Of a step that starts within the series and lasts for well over a year."""
    in_force, year = np.flatnonzero(series.exposures[name].values), series.calendar.per_year
    return (
        (int(in_force[0]), int(in_force[0]) + round(year) - 1) if in_force[0] and len(in_force) > 1.5 * year else None
    )
