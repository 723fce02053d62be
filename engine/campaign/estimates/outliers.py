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
    series, pilot, rows = headline.series, headline.pilot, headline.pilot.design.rows
    means, tamed = np.zeros((2, len(series)))
    means[rows], tamed[rows] = pilot.means, pilot.counts
    # A quantile, so that the wild counts do not widen their own yardstick. 2.71 is that of a chi-square.
    dispersion = max(float(np.quantile(pilot.design.family.deviances(pilot.counts, pilot.means), 0.9)) / 2.71, 1.0)

    def summed(kind: Literal["zeros", "wild"], flags: Flags, bridge: int) -> list[Outlier]:
        stretches = [(first, last, slice(first, last + 1)) for first, last in runs(flags, bridge)]
        return [
            Outlier(kind, first, last, float(series.counts[span][rows[span]].sum()), float(means[span].sum()))
            for first, last, span in stretches
        ]

    # Zeros with these means would turn up by chance in about one such series in a hundred.
    unlikely = (np.log(rows.sum()) + 4.6) * (dispersion if dispersion == 1 else (dispersion - 1) / np.log(dispersion))
    zeros = [run for run in summed("zeros", series.counts == 0, 0) if run.expected > unlikely]
    if regression.family.extras:  # This form expects a lone zero anywhere.
        zeros = [run for run in zeros if (run.last - run.first + 1) * np.logaddexp(0, -regression.extras[0]) > unlikely]
    # Spikes and dips are kept apart, since only a dip can be a closure.
    spikes, dips = (rows & (sign * (series.counts - tamed) > 0) & (series.counts > 0) for sign in (1, -1))
    wild = [*summed("wild", spikes, _BRIDGE), *summed("wild", dips, _BRIDGE)]
    gaps = [Outlier("gap", first, last) for first, last in runs(~series.observed & ~series.excluded)]
    return sorted([*gaps, *zeros, *wild], key=lambda outlier: outlier.influence, reverse=True)
