"""The headline for each exposure, widened where it hangs on the baseline or on one wild period."""

from dataclasses import dataclass

import numpy as np

from engine.campaign.estimates.estimation import Estimation
from engine.campaign.estimates.headline import Sums
from engine.campaign.estimates.mixture import Mixture
from engine.campaign.estimates.sensitivity import ABSURD_MULTIPLE, Variant, differs_materially
from engine.campaign.inputs.series import Series
from engine.campaign.model.design import Design
from engine.campaign.model.targets import Target
from engine.common.problems import InputError
from engine.work import Work


@dataclass(frozen=True, eq=False)
class Impact:
    target: Target
    sums: Sums
    total: Mixture
    rivals: list[Variant]  # Baselines that fit as well and give another answer.
    without_wild: Variant | None  # Only if the answer hangs on that period.

    @property
    def doubtful(self) -> bool:
        return bool(self.rivals or self.without_wild)

    @property
    def answers(self) -> list[Mixture]:
        return [self.total, *(each.totals[self.target] for each in (*self.rivals, self.without_wild) if each)]

    def limits(self, confidence: float) -> tuple[float, float]:
        """They span every answer that the data cannot rule out."""
        limits = np.array([answer.limits(confidence) for answer in self.answers])
        return float(limits.min()), float(limits.max())

    @property
    def p_value(self) -> float:
        """The largest among the answers, and 1 if they differ in sign, so that it agrees with the limits."""
        if len({bool(answer.estimate[0] > 0) for answer in self.answers}) > 1:
            return 1.0
        return max(float(answer.p_value[0]) for answer in self.answers)


def find_impacts(estimation: Estimation, work: Work) -> list[Impact]:
    scrutiny, targets = estimation.scrutiny, [target for target in estimation.fitted.targets if target.estimable]
    sums = {target: estimation.headline.total(target.names, work) for target in targets}
    totals, wild, impacts = {target: each.mixture() for target, each in sums.items()}, scrutiny.without_wild, []
    for target in targets:
        _refuse_impossible(target, totals[target], estimation.headline.regression.design)
        plausible = (variant for variant in scrutiny.variants if variant.plausible)
        rivals = [variant for variant in plausible if differs_materially(totals[target], variant.totals[target])]
        # A wild period that decides one exposure's impact is also in any joint impact that includes it.
        parts = (each for each in targets if {*each.names} <= {*target.names})
        hangs = wild and any(differs_materially(wild.totals[part], totals[part]) for part in parts)
        impacts.append(Impact(target, sums[target], totals[target], rivals, wild if hangs else None))
    return impacts


def _refuse_impossible(target: Target, total: Mixture, design: Design) -> None:
    """A multiplicative impact is a part of the counts. One far beyond them comes from a fit that diverged."""
    counts, extra = float(np.nansum(design.series.counts)), float(total.estimate[0])
    most = np.inf if total.ceilings is None else 2 * counts
    if not (np.isfinite(total.error[0]) and -ABSURD_MULTIPLE * counts < extra < most):
        raise InputError(
            "no_finite_impact",
            f'The impact of "{target.label}" has no finite estimate: the {counts:,.0f} counts are too few or uneven '
            "for this model. Sum them into longer periods, drop a cycle, or use a constant carry-over and baseline.",
            "counts.exposures",
        )


def amounts(series: Series, target: Target, first: int = 0, last: int | None = None) -> tuple[float, float]:
    """The exposure and the spending between two positions on the calendar. NaN where they have no meaning."""
    counted = series.counted & (np.arange(series.calendar.length) >= first)
    counted[series.calendar.length if last is None else last + 1 :] = False
    exposures = [series.exposures[name] for name in target.names]
    counted &= np.all([each.known for each in exposures], axis=0)
    spent = sum(np.nan if each.spend is None else float(each.spend[counted].sum()) for each in exposures)
    own = exposures[0]
    if len(exposures) > 1 or own.is_switch or own.is_step or own.is_signed:
        return np.nan, spent
    return float(own.values[counted].sum()) or np.nan, spent
