"""Periods that deserve a second look: gaps, unlikely runs of zeros, and wild counts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.campaign.model.regression import Regression
from engine.common.arrays import Flags
from engine.common.stretches import runs

_WILD = 5.5  # robust standard deviations of the deviance residual
_BRIDGE = 2  # Wild periods this close together are one event.


@dataclass(frozen=True)
class Oddity:
    """`first` and `last` are indices of open periods."""

    kind: Literal["gap", "zeros", "wild"]
    first: int
    last: int
    observed: float = np.nan
    expected: float = np.nan


def find_oddities(regression: Regression) -> list[Oddity]:
    design = regression.design
    series, rows = design.series, design.rows
    means, deviances = np.zeros((2, len(series)))
    means[rows] = np.maximum(regression.means, 0)
    deviances[rows] = regression.family.deviances(design.counts, regression.means)
    # A quantile, so that the wild counts do not widen their own yardstick. 2.71 is that of a chi-square.
    dispersion = max(float(np.quantile(deviances[rows], 0.9)) / 2.71, 1.0)

    def summed(kind: Literal["zeros", "wild"], flags: Flags, bridge: int) -> list[Oddity]:
        stretches = [(first, last, slice(first, last + 1)) for first, last in runs(flags, bridge)]
        return [
            Oddity(kind, first, last, float(series.counts[span][rows[span]].sum()), float(means[span].sum()))
            for first, last, span in stretches
        ]

    # Zeros with these means would turn up by chance in about one such series in a hundred.
    unlikely = (np.log(rows.sum()) + 4.6) * (dispersion if dispersion == 1 else (dispersion - 1) / np.log(dispersion))
    zeros = [run for run in summed("zeros", series.counts == 0, 0) if run.expected > unlikely]
    if regression.family.extras:  # This form expects a lone zero anywhere.
        zeros = [run for run in zeros if (run.last - run.first + 1) * np.logaddexp(0, -regression.extras[0]) > unlikely]
    wild = summed("wild", (deviances > _WILD**2 * dispersion) & (series.counts > 0), _BRIDGE)
    gaps = [Oddity("gap", first, last) for first, last in runs(~series.observed & ~series.excluded)]
    return sorted([*gaps, *zeros, *wild], key=lambda oddity: oddity.first)


def most_influential(regression: Regression, oddities: list[Oddity]) -> Oddity | None:
    """The odd stretch whose removal would move an exposure's coefficient by the most standard errors."""
    design, size = regression.design, len(regression.kept)
    candidates = [oddity for oddity in oddities if oddity.kind != "gap"]
    wanted = np.isin(regression.kept, design.columns_of("exposure"))
    if not candidates or not wanted.any():
        return None
    inverse, periods = regression.fit.solution.inverse[:size, :size], np.flatnonzero(design.rows)
    pulls = regression.matrix @ inverse[:, wanted] * regression.scores[:, None] / np.sqrt(inverse.diagonal()[wanted])
    return max(
        candidates, key=lambda odd: np.abs(pulls[(periods >= odd.first) & (periods <= odd.last)].sum(axis=0)).max()
    )
