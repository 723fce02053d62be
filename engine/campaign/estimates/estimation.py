"""Every fit behind a count analysis. Each stage is cached, so a new confidence level, cost or period refits nothing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from engine.campaign.estimates.headline import CLEARLY_WORSE, Headline
from engine.campaign.estimates.outliers import Oddity
from engine.campaign.estimates.score_tests import additivity_test
from engine.campaign.estimates.sensitivity import Variant, baseline_variants, odd_periods
from engine.campaign.estimates.wear_out import wear_out_tests
from engine.campaign.inputs.series import Series
from engine.campaign.model.bootstrap import run_bootstrap
from engine.campaign.model.cross_validation import Compared, compare_models
from engine.campaign.model.design import Specification
from engine.campaign.model.regression import Model, Preview
from engine.campaign.model.specification import specify_and_fit
from engine.campaign.model.targets import Target, find_targets
from engine.common.problems import InputError
from engine.fitting.bootstrap import Bootstrap
from engine.recipe.counts import Counts
from engine.results.report import Report
from engine.work import Work

_CACHED_PERIODS = 30_000  # Enough for every region of a repeated analysis of a year or two, but only one long series.
_NOT_ADDITIVE = 0.01  # the p-value under which the multiplicative form is tried


@dataclass(frozen=True, eq=False)
class Fitted:
    specification: Specification
    headline: Headline
    targets: list[Target]
    why: str  # The reason for the form, if the recipe left that open.


@dataclass(frozen=True, eq=False)
class Scrutiny:
    oddities: list[Oddity]
    without_wild: Variant | None
    variants: list[Variant]
    comparison: list[Compared]
    wear_out: dict[str, float]


@dataclass(frozen=True, eq=False)
class Estimation:
    fitted: Fitted
    bootstrap: Bootstrap
    headline: Headline  # with the bootstrap's covariance, if there is one
    scrutiny: Scrutiny


def estimate(
    series: Series, data_key: str, settings: Counts, work: Work, fitting: Preview, banding: Callable[[Model], Report]
) -> Estimation:
    key = (data_key, replace(settings, bootstrap=0, resampling="residual", seed=0, spend={}, periods=()))
    keep = 1 + min(_CACHED_PERIODS // len(series), 60)
    with work.stage("fit", "Fitting the model"):
        fitted = work.cache.get("counts.fit", key, lambda: fit_models(series, settings, work, fitting), keep)
    with work.stage("bootstrap", "Bootstrapping"):
        resampling_key = (key, settings.bootstrap, settings.resampling, settings.seed)
        bootstrap = work.cache.get(
            "counts.bootstrap", resampling_key, lambda: resample(fitted, settings, work, banding), keep
        )
    with work.stage("summarise", "Trying other baselines and models"):
        scrutiny = work.cache.get("counts.scrutiny", key, lambda: _scrutinise(fitted, work), keep)
    headline = fitted.headline
    if bootstrap.usable:
        headline = headline.with_covariance(headline.regression.widened(bootstrap.covariance()))
    return Estimation(fitted, bootstrap, headline, scrutiny)


def fit_models(series: Series, settings: Counts, work: Work, preview: Preview | None = None) -> Fitted:
    """An additive fit leans on the quiet periods, so it understates an effect that is larger in the busy ones."""
    fitted = _fit_both(series, settings, work, preview)
    doubted = settings.form == "auto" and fitted.specification.form == "additive" and fitted.targets
    if doubted and additivity_test(fitted.headline) < _NOT_ADDITIVE:
        with suppress(InputError):
            other = _fit_both(series, replace(settings, form="multiplicative"), work, preview)
            if fitted.headline.lead_over(other.headline) < -CLEARLY_WORSE:
                why = "the multiplicative form, since the effect is not additive and this form fits clearly better"
                return Fitted(other.specification, other.headline, other.targets, why)
    return fitted


def _fit_both(series: Series, settings: Counts, work: Work, preview: Preview | None = None) -> Fitted:
    try:
        specified = specify_and_fit(series, settings, work, preview)
        targets = find_targets(specified.regression)
        headline = Headline.around(specified.regression, specified.specification, work)
    except np.linalg.LinAlgError:
        raise InputError(
            "cannot_fit",
            "The model cannot be fitted: the series holds too little to tell its terms apart. Use fewer exposures, "
            "controls or cycles, a simpler baseline, or longer periods.",
            "counts.exposures",
        ) from None
    return Fitted(specified.specification, headline, targets, specified.why)


def resample(fitted: Fitted, settings: Counts, work: Work, preview: Callable[[Model], Report]) -> Bootstrap:
    headline = fitted.headline
    return run_bootstrap(
        headline.regression, settings, work, lambda covariance: preview(headline.with_covariance(covariance).carry_over)
    )


def _scrutinise(fitted: Fitted, work: Work) -> Scrutiny:
    headline, specification, targets = fitted.headline, fitted.specification, fitted.targets
    return Scrutiny(
        *odd_periods(headline, specification, targets, work),
        baseline_variants(headline, specification, targets, work),
        compare_models(headline.regression, specification, work),
        wear_out_tests(headline, specification, work),
    )
