"""Periods that deserve a second look: gaps, unlikely runs of zeros, and wild counts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.campaign.estimates.headline import Headline
from engine.campaign.model.regression import Regression
from engine.common.arrays import Flags
from engine.common.stretches import runs

_BRIDGE = 2  # Wild periods this close together are one event.


@dataclass(frozen=True)
class Outlier:
    """`first` and `last` are indices of open periods."""

    kind: Literal["gap", "zeros", "wild"]
    first: int
    last: int
    observed: float = np.nan
    expected: float = np.nan

    @property
    def influence(self) -> tuple[float, int]:
        """A stretch's pull on a fit is its Pearson residual. Gaps have none, and go by their length."""
        pull = abs(self.observed - self.expected) / max(self.expected, 1) ** 0.5
        return float(np.nan_to_num(pull)), self.last - self.first


def find_outliers(headline: Headline, regression: Regression) -> list[Outlier]:
    """The most influential first. They are judged by the pilot fit, which no wild count can bend."""
    series, pilot = headline.series, headline.pilot
    # A quantile, so that the wild counts do not widen their own yardstick. 2.71 is that of a chi-square.
    dispersion = max(float(np.quantile(pilot.design.family.deviances(pilot.counts, pilot.means), 0.9)) / 2.71, 1.0)
    # Zeros with these means would turn up by chance in about one such series in a hundred.
    unlikely = (np.log(len(pilot.means)) + 4.6) * (
        dispersion if dispersion == 1 else (dispersion - 1) / np.log(dispersion)
    )
    zeros = [run for run in _stretches(headline, "zeros", series.counts == 0, 0) if run.expected > unlikely]
    if regression.family.extras:  # This form expects a lone zero anywhere.
        zeros = [run for run in zeros if (run.last - run.first + 1) * np.logaddexp(0, -regression.extras[0]) > unlikely]
    gaps = [Outlier("gap", first, last) for first, last in runs(~series.observed & ~series.excluded)]
    return _by_influence([*gaps, *zeros, *wild_stretches(headline)])


def wild_stretches(headline: Headline) -> list[Outlier]:
    """Spikes and dips are kept apart, since only a dip can be a closure."""
    counts, pilot = headline.series.counts, headline.pilot
    cut_off = np.zeros(len(counts))
    cut_off[pilot.design.rows] = pilot.design.counts - pilot.counts
    spikes, dips = ((sign * cut_off > 0) & (counts > 0) for sign in (1, -1))
    return _by_influence([each for flags in (spikes, dips) for each in _stretches(headline, "wild", flags, _BRIDGE)])


def _stretches(headline: Headline, kind: Literal["zeros", "wild"], flags: Flags, bridge: int) -> list[Outlier]:
    pilot, both = headline.pilot, np.zeros((2, len(flags)))
    both[:, pilot.design.rows] = pilot.design.counts, pilot.means
    return [
        Outlier(kind, first, last, *map(float, both[:, first : last + 1].sum(axis=1)))
        for first, last in runs(flags, bridge)
    ]


def _by_influence(outliers: list[Outlier]) -> list[Outlier]:
    return sorted(outliers, key=lambda outlier: outlier.influence, reverse=True)
