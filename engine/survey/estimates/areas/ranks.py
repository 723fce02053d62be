"""Where each area stands at one time, against the others and against everyone."""

from dataclasses import dataclass

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.results.intervals import Interval
from engine.survey.estimates.areas.pooling import pooled_draws
from engine.survey.estimates.areas.sources import Areas


@dataclass(frozen=True, eq=False)
class Standing:
    """Arrays have an entry for each area, which is NaN if too little is known of it. Rank 1 is the highest."""

    pooled: Interval
    rank: Interval
    overall: Interval  # Everyone's or, if that is not known, the plain average of the areas.
    vague: Flags  # Its interval fails the NCHS rule's widths.

    @classmethod
    def of(cls, areas: Areas, confidence: float, seed: int) -> "Standing":
        known = areas.waves.size.sum(axis=1) > 0
        draws, tails = pooled_draws(areas.waves, seed)[:, known], [0.5 - confidence / 2, 0.5 + confidence / 2]
        typical = draws.mean(axis=1)

        def for_all(values: Floats) -> Floats:
            filled = np.full(len(known), np.nan)
            filled[known] = values
            return filled

        middle = draws.mean(axis=0)
        limits = np.quantile(_ranks(draws), tails, axis=0, method="inverted_cdf")
        rank = Interval(_ranks(middle), np.minimum(limits[0], _ranks(middle)), np.maximum(limits[1], _ranks(middle)))
        vague = areas.waves.measure.too_wide(for_all(middle), for_all(np.ptp(np.quantile(draws, [0.025, 0.975], 0), 0)))
        pooled = Interval(middle, *np.quantile(draws, tails, axis=0))
        overall = areas.overall or Interval(typical.mean(), *np.quantile(typical, tails))
        return cls(pooled.map(for_all), rank.map(for_all), overall, vague)

    @property
    def side(self) -> Floats:
        """1 or -1 where it is clearly above or below the overall line, and otherwise 0.

        The line has an error too, or a chance move in the largest area would set all the others apart from it.
        """
        (own, own_lower, own_upper), (line, lower, upper) = self.pooled, self.overall
        above = own - line > np.hypot(own - own_lower, upper - line)
        return above * 1.0 - (line - own > np.hypot(own_upper - own, line - lower))


def _ranks(values: Floats) -> Floats:
    return (-values).argsort(axis=-1).argsort(axis=-1) + 1.0
