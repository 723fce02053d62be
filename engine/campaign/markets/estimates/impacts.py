"""Each target's impact in total, and in each market."""

from dataclasses import dataclass, replace

import numpy as np

from engine.campaign.estimates.impact import Impact, impact_of, lead_first, main_confounder
from engine.campaign.estimates.policies import policy_change
from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import sums_of
from engine.campaign.markets.estimates.fit import MarketFit
from engine.campaign.markets.inputs.panel import Panel
from engine.campaign.model.targets import Target, grouped_targets
from engine.common.arrays import Flags, Floats
from engine.results.intervals import Interval
from engine.work import Work

_EXACT = 1 - 1e-9  # the correlation of exposures that only have a joint effect


@dataclass(frozen=True, eq=False)
class ByMarket:
    """Arrays over the markets. `points` and `spent` are NaN where they have no meaning."""

    target: Target
    reached: Flags
    extra: Interval
    p_values: Floats
    points: Floats
    spent: Floats

    def of(self, place: int) -> Interval:
        return self.extra.map(lambda each: float(each[place]))


def market_targets(panel: Panel) -> list[Target]:
    """A policy with controls of its own concerns only its own markets, so it is in no joint total. It comes last."""
    names, positions = panel.found_from("contrast", "total"), panel.total.positions
    doses = [panel.exposures[name].doses.values[positions] for name in names]
    values = [(each - each.mean(axis=0))[panel.observed] for each in doses]
    series = replace(panel.total, exposures={name: panel.total.exposures[name] for name in names})
    exact = np.argwhere(np.triu(np.corrcoef(values), 1) > _EXACT) if len(names) > 1 else ()
    together = grouped_targets(series, values, [{names[one], names[other]} for one, other in exact])
    return [*lead_first(together), *(Target((name,)) for name in panel.found_from("match"))]


def market_impacts(fit: MarketFit, targets: list[Target], confidence: float, work: Work) -> list[Impact]:
    impacts = []
    for target in (each for each in targets if each.estimable):
        impact = impact_of(fit, fit.series, target, confidence, work)
        bases = {fit.panel.bases[name] for name in target.names}
        if impact.policy and bases == {"contrast"}:
            in_force = replace(fit, only_in_force=True)
            impact = replace(impact, policy=policy_change(in_force, target.names[0], confidence, work))
        if bases == {"match"}:  # Its share is of its own markets' counts.
            own = fit.panel.counts[:, fit.panel.exposures[target.label].reached]
            impact = replace(impact, observed=float(np.nansum(own)))
        if fit.fits.overall and bases == {"total"} and target.versus(fit.series) != 0:
            alone = sums_of(fit.fits.overall, Scenario.scaled(fit.series, target.names), work)
            impact = replace(impact, confounder=main_confounder(alone, impact.extra))
        impacts.append(impact)
    return impacts


def by_market(fit: MarketFit, target: Target, confidence: float) -> ByMarket:
    reached = np.any([fit.panel.exposures[name].reached for name in target.names], axis=0)
    mixture = fit.by_market(target.names).mixture()
    extra = Interval(mixture.estimate, *mixture.limits(confidence)).map(lambda each: np.where(reached, each, 0))
    p_values = np.where(reached, mixture.p_value, np.nan)
    return ByMarket(target, reached, extra, p_values, *fit.panel.amounts(target.names))


def rise_in_controls(fit: MarketFit, names: tuple[str, ...]) -> tuple[float, float] | None:
    """The real counts in the third of periods with the most advertising, over those in the third with the least.

    For the markets that had none, and then for the others.
    """
    panel, activities = fit.panel, [fit.panel.exposures[name] for name in names]
    reached = np.any([each.reached for each in activities], axis=0)
    totals = [np.abs(panel.total.exposures[name].values[panel.total.positions]) for name in names]
    weight = np.sum([each / max(each.mean(), 1e-300) for each in totals], axis=0)
    little, much = np.quantile(weight[panel.total.observed], [1 / 3, 2 / 3])
    light, heavy = weight <= little, (weight >= much) & (weight > little)

    def level(periods: Flags, markets: Flags) -> float:
        cells = np.outer(periods, markets) & panel.observed
        return float(panel.counts[cells].sum() / (panel.sizes * panel.populations)[cells].sum()) if cells.any() else 0.0

    levels = np.array([[level(periods, markets) for markets in (~reached, reached)] for periods in (heavy, light)])
    if not levels.all():
        return None
    controls, others = levels[0] / levels[1] - 1
    return float(controls), float(others)
