"""Every fit behind an analysis of markets."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.campaign.estimates.estimation import headline_of
from engine.campaign.estimates.headline import Headline
from engine.campaign.estimates.scenarios import Scenario, effect_of
from engine.campaign.inputs.series import interpolated
from engine.campaign.markets.estimates.changes import Changed
from engine.campaign.markets.inputs.panel import Panel
from engine.campaign.markets.model.contrast import Contrast, fit_contrast
from engine.campaign.markets.model.matching import Match, match_controls
from engine.campaign.markets.model.terms import local_terms, plain_term
from engine.campaign.model.averaged import AveragedModel
from engine.campaign.model.specification import specify
from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.fitting.matrices import covariance_root
from engine.recipe.counts import Counts
from engine.work import Work


@dataclass(frozen=True, eq=False)
class Fits:
    """`overall` is the total's own fit, for what was the same everywhere. `leaks` has an entry for each of its models:
    how its coefficients would move with the contrast's, whose effects it took as given."""

    contrast: Contrast
    matches: dict[str, Match]
    overall: Headline | None = None
    leaks: dict[AveragedModel, Floats] = field(default_factory=dict)

    @cached_property
    def root(self) -> Floats:
        return covariance_root(self.contrast.model.uncertainty.covariance)


def fit_markets(panel: Panel, data_key: str, settings: Counts, work: Work) -> Fits:
    """A new confidence level, cost or period refits nothing."""
    key = (data_key, settings.as_fitted())
    with work.stage("fit", "Comparing the markets"):
        try:
            return work.cache.get("markets.fit", key, lambda: _fit(panel, settings, work))
        except np.linalg.LinAlgError:
            raise InputError(
                "cannot_fit",
                "The model cannot be fitted: the markets hold too little to tell its terms apart. Use fewer activities "
                "or controls, longer periods, or larger markets.",
                "counts.exposures",
            ) from None


def _fit(panel: Panel, settings: Counts, work: Work) -> Fits:
    terms = list(local_terms(panel, specify(panel.total, settings, "multiplicative")))
    overall, everywhere = None, panel.found_from("total")
    if everywhere:
        overall = _fit_total(panel, fit_contrast(panel, terms, work) if terms else None, settings, work)
        # The periods absorb such a term, which leaves only the markets' deviations from it to be found.
        for name in everywhere:
            ratios = log_ratios(overall, Scenario.scaled(overall.series, [name]))
            terms.append(plain_term(name, np.outer(ratios, np.ones(len(panel.markets)))))
    contrast = fit_contrast(panel, terms, work)
    matches = {name: match_controls(panel, contrast, name, work) for name in panel.found_from("match")}
    if not overall:
        return Fits(contrast, matches)
    local = Changed(contrast, {name: None for name in contrast.effects.own if name not in everywhere})
    slopes = local.gradients(market_shares(contrast.means * panel.observed), by_market=False)
    weighed = zip(overall.models, overall.weights, strict=True)
    return Fits(contrast, matches, overall, {model: _leak(model, slopes, work) for model, weight in weighed if weight})


def _fit_total(panel: Panel, contrast: Contrast | None, settings: Counts, work: Work) -> Headline:
    """As one series, whose population rises and falls with the markets that have counts and with their own effects."""
    total, factors = panel.total, np.exp(contrast.effects.log_ratio) if contrast else np.ones(panel.counts.shape)
    sizes = (panel.observed * panel.populations * factors) @ (panel.sizes / factors.mean(axis=0))
    sizes = interpolated(np.where(total.observed, sizes, np.nan))
    series = replace(
        total,
        exposures={name: total.exposures[name] for name in panel.found_from("total")},
        controls={name: values for name, values in total.controls.items() if name not in panel.controls},
        population=sizes / sizes.mean(),
    )
    return headline_of(series, settings, work)[0]


def _leak(model: AveragedModel, slopes: Floats, work: Work) -> Floats:
    """`slopes` are the derivatives of the total's log population. What that explains is lost to the model's terms."""
    working = model.working
    columns = working.whiten(model.noise, working.columns(), work)[0][:, :-1]
    explained = slopes[working.design.rows] * (working.means / working.carrier)[:, None]
    return -model.inverse @ (columns.T @ working.whiten(model.noise, explained, work)[0])


def market_shares(counts: Floats) -> Floats:
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)


def log_ratios(overall: Headline, scenario: Scenario) -> Floats:
    """log(with / without) of the total, in each open period."""
    effects = [
        (weight, effect_of(model, scenario))
        for model, weight in zip(overall.models, overall.weights, strict=True)
        if weight
    ]
    means, extra = np.sum([[weight * each.means, weight * each.extra] for weight, each in effects], axis=0)
    return -np.log1p(-(extra / np.maximum(means, 1e-300)).clip(-20, 0.99))
