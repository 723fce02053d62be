"""Each target's impact, with what leaves it in doubt."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from engine.campaign.estimates.estimation import Basis
from engine.campaign.estimates.headline import Headline
from engine.campaign.estimates.outliers import Outlier, wild_stretches
from engine.campaign.estimates.policies import PolicyChange, policy_change
from engine.campaign.estimates.response import Response, response_curve
from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import Fit, Sums, sums_of
from engine.campaign.inputs.series import Series
from engine.campaign.model.targets import Target
from engine.common.problems import InputError
from engine.fitting.bands import standard_errors
from engine.results.intervals import Interval
from engine.work import Work

Confounder = Literal["new_year", "season", "surge", "demand", "baseline"]

_ABSURD_MULTIPLE = 1000  # of all the counts
_TELLING_SHARE = 1 / 3  # of an impact's variance
_PRECISE = 0.25  # An interval that reaches no further than this share of its estimate needs no excuse.


@dataclass(frozen=True)
class WildExcess:
    """Counts in a flight that lie far beyond any fit. They may be an error, other news, or the campaign itself."""

    stretches: tuple[Outlier, ...]
    counts: float
    with_it: Interval  # the impact if they are credited to it


@dataclass(frozen=True, eq=False)
class Impact:
    """`points` and `spent` are NaN where they have no meaning. `observed` is all counts in the periods credited."""

    target: Target
    sums: Sums
    extra: Interval
    p_value: float
    observed: float
    points: float
    spent: float
    confounder: Confounder | None
    wild: WildExcess | None
    response: Response | None
    policy: PolicyChange | None

    @property
    def is_clear(self) -> bool:
        return bool(self.policy.leading_change) if self.policy else self.extra.clear


def find_impacts(series: Series, basis: Basis, confidence: float, work: Work) -> list[Impact]:
    """The one that leads comes first. `series` has the present spending, which the cached fits may not."""
    headline, impacts = basis.headline, []
    for target in (each for each in lead_first(basis.targets) if each.estimable):
        impact = impact_of(headline, series, target, confidence, work)
        confounder = None if target.versus(series) == 0 else main_confounder(impact.sums, impact.extra)
        wild = _wild_excess(headline, target, impact.extra)
        impacts.append(replace(impact, confounder=confounder, wild=wild))
    return impacts


def lead_first(targets: list[Target]) -> list[Target]:
    """The last joint target is all exposures, unless some are always on."""
    joint = [target for target in targets if len(target.names) > 1]
    return [targets[-1], *targets[:-1]] if joint and (not joint[-1].together or len(joint) == 1) else targets


def impact_of(headline: Fit, series: Series, target: Target, confidence: float, work: Work) -> Impact:
    """Without its doubts."""
    sums = sums_of(headline, Scenario.scaled(series, target.names), work)
    total, (points, spent) = sums.mixture(), amounts(series, target)
    (extra,), observed = total.intervals(confidence), float(series.counts[series.credited(target.names)].sum())
    _refuse_impossible(target, extra, observed)
    is_step = len(target.names) == 1 and series.exposures[target.names[0]].is_step
    return Impact(
        *(target, sums, extra, float(total.p_value[0]), observed, points, spent),
        confounder=None,
        wild=None,
        response=response_curve(headline, target.names[0], sums, confidence, work) if points > 0 else None,
        policy=policy_change(headline, target.names[0], confidence, work) if is_step else None,
    )


def _refuse_impossible(target: Target, extra: Interval, observed: float) -> None:
    if not (np.isfinite(extra.reach) and abs(extra.value) < _ABSURD_MULTIPLE * max(observed, 1)):
        raise InputError(
            "no_finite_impact",
            f'The impact of "{target.label}" has no finite estimate: the {observed:,.0f} counts are too few or uneven '
            "for this model. Sum them into longer periods, drop a cycle, or use a constant carry-over and baseline.",
            "counts.exposures",
        )


def main_confounder(sums: Sums, extra: Interval) -> Confounder | None:
    """The term whose true size, if it were known, would narrow the interval most: Cov(T, b) Cov(b)^+ Cov(b, T)."""
    if extra.reach < _PRECISE * abs(extra.value):
        return None
    shares: dict[Confounder, float] = dict.fromkeys(get_args(Confounder), 0.0)
    for part in sums.parts:
        covariance, (gradient,) = part.model.uncertainty.covariance, part.gradients
        variance = max(float(standard_errors(gradient, covariance)) ** 2, 1e-300)
        for name in shares:
            columns = part.model.design.columns_of(name)
            shared = covariance[columns] @ gradient
            explained = shared @ np.linalg.pinv(covariance[np.ix_(columns, columns)], 1e-9, hermitian=True) @ shared
            shares[name] += part.weight * explained / variance
    worst = max(shares, key=lambda name: shares[name])
    return worst if shares[worst] > _TELLING_SHARE else None


def _wild_excess(headline: Headline, target: Target, extra: Interval) -> WildExcess | None:
    """Only if crediting it to the campaign would take the impact outside its interval."""
    series, pilot = headline.series, headline.pilot
    excess, running = np.zeros(len(series)), np.zeros(len(series), bool)
    excess[pilot.design.rows] = pilot.design.counts - pilot.counts
    for exposure in (series.exposures[name] for name in target.names):
        running |= exposure.comes_in_bursts & (exposure.values[series.positions] != 0)
    during = {each: (excess * running)[each.first : each.last + 1].sum() for each in wild_stretches(headline)}
    counts = float(sum(during.values()))
    if abs(counts) <= extra.reach:
        return None
    return WildExcess(tuple(each for each in during if during[each]), counts, extra.map(lambda each: each + counts))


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
