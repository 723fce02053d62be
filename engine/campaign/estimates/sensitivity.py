"""Refits under other defensible choices, to find a headline that hangs on the baseline or on one wild period."""

from dataclasses import dataclass, replace

import numpy as np

from engine.campaign.estimates.headline import CLEARLY_WORSE, Headline
from engine.campaign.estimates.mixture import Mixture
from engine.campaign.estimates.outliers import Oddity, find_oddities, most_influential
from engine.campaign.inputs.series import Series
from engine.campaign.model.design import Specification
from engine.campaign.model.specification import fit_carry_over
from engine.campaign.model.targets import Target, find_targets
from engine.common.problems import InputError
from engine.work import Work

_LARGEST_BASIS = 120
_MOST_SPLINE_CELLS = 2_000_000  # periods times B-splines, past which one more refit takes too long
ABSURD_MULTIPLE = 1000  # of all the counts
_MATERIAL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Variant:
    description: str
    totals: dict[Target, Mixture]
    plausible: bool = True  # It does not fit clearly worse than the headline.
    left_out: str = ""  # the wild period


def baseline_variants(headline: Headline, own: Specification, targets: list[Target], work: Work) -> list[Variant]:
    series, variants = headline.regression.design.series, []
    for description, specification in _alternatives(series, own).items() if targets else ():
        if refit := _refit(series, specification, targets, work):
            other, totals = refit
            variants.append(Variant(description, totals, headline.lead_over(other) < CLEARLY_WORSE))
    return variants


def odd_periods(
    headline: Headline, specification: Specification, targets: list[Target], work: Work
) -> tuple[list[Oddity], Variant | None]:
    """The periods to look at, and the impact without the one that matters most."""
    series, oddities = headline.regression.design.series, find_oddities(headline.regression)
    worst = most_influential(headline.regression, oddities)
    refit = worst and _refit(series.without(worst.first, worst.last), specification, targets, work)
    if not (worst and refit):
        return oddities, None
    other, totals = refit
    when = series.describe(worst.first, worst.last)
    # A very wild count bends the fit, so that ordinary ones look odd. The rest are judged without it.
    oddities = sorted([worst, *find_oddities(other.regression)], key=lambda oddity: oddity.first)
    return oddities, Variant(f"Without {when}", totals, left_out=when)


def differs_materially(own: Mixture, other: Mixture) -> bool:
    """By a fifth, and by a standard error, or by half of one if only one of the two is clearly not zero."""
    first, second = own.estimate[0], other.estimate[0]
    changes_verdict = (own.p_value[0] < 0.05) != (other.p_value[0] < 0.05)
    enough = own.error[0] / (2 if changes_verdict else 1)
    return bool(abs(first - second) > max(enough, _MATERIAL_SHARE * max(abs(first), abs(second))))


def _alternatives(series: Series, own: Specification) -> dict[str, Specification]:
    straight = "constant" if own.carry_over == "curve" else own.carry_over
    curved = replace(own, baseline="curve", adstock_baseline="curve")
    alternatives = {
        "Straight-line baseline": replace(own, baseline="line", adstock_baseline="line", carry_over=straight),
        f"Curved baseline, {own.basis_size} B-splines": curved,
    }
    observed = int(series.observed.sum())
    largest = min(_LARGEST_BASIS, max(observed // 10, min(observed // 4, 40)), _MOST_SPLINE_CELLS // len(series))
    for size in (own.basis_size // 2, min(2 * own.basis_size, largest), min(4 * own.basis_size, largest)):
        if 4 <= size < own.basis_size or size > 1.4 * own.basis_size:
            bendable = own if own.adstock_baseline == "curve" else curved
            alternatives[f"Curves of {size} B-splines"] = replace(bendable, basis_size=size)
    return {description: each for description, each in alternatives.items() if each != own}


def _refit(
    series: Series, specification: Specification, targets: list[Target], work: Work
) -> tuple[Headline, dict[Target, Mixture]] | None:
    """None if the data cannot support this variant, as when an exposure ran only in the period left out."""
    try:
        regression = fit_carry_over(series, specification, work)
        estimable = {target for target in find_targets(regression) if target.estimable}
        if any(target.estimable and len(target.names) == 1 and target not in estimable for target in targets):
            return None
        headline = Headline.around(regression, specification, work)
    except (InputError, np.linalg.LinAlgError):
        return None
    totals = {target: headline.total(target.names, work).mixture() for target in targets if target.estimable}
    # A curve that dives towards a long run of zeros can give an impact of any size, which says nothing.
    size = sum(abs(total.estimate[0]) + total.error[0] for total in totals.values())
    return (headline, totals) if size < ABSURD_MULTIPLE * np.nansum(series.counts) else None
