"""Every fit behind a count analysis. Each stage is cached, so a new confidence level, cost or period refits nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from engine.campaign.estimates.headline import Headline, fit_headline
from engine.campaign.estimates.outliers import Outlier, find_outliers
from engine.campaign.estimates.wear_out import wear_out_tests
from engine.campaign.inputs.series import Series
from engine.campaign.model.bootstrap import run_bootstrap
from engine.campaign.model.cross_validation import Compared, compare_models
from engine.campaign.model.design import Specification
from engine.campaign.model.regression import Model, Preview, Regression
from engine.campaign.model.specification import checked_design, fit_carry_over, specify, zero_inflated_if_better
from engine.campaign.model.targets import Target, find_targets
from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.fitting.bootstrap import Bootstrap
from engine.recipe.counts import Counts
from engine.results.report import Report
from engine.work import Work

_CACHED_PERIODS = 5_000  # Enough for a dozen regions of a repeated analysis of a year, but only one long series.
_CLEAR_LEAD = 10  # in minus twice the log evidence


@dataclass(frozen=True, eq=False)
class Fitted:
    """`specification`, `regression` and `paper` are the paper's model, which has its own tables and figures."""

    headline: Headline
    specification: Specification
    regression: Regression
    paper: Model
    targets: list[Target]

    def with_covariance(self, covariance: Floats) -> Model:
        return replace(self.paper, uncertainty=replace(self.paper.uncertainty, covariance=covariance))


@dataclass(frozen=True, eq=False)
class Diagnostics:
    outliers: list[Outlier]
    comparison: list[Compared]
    wear_out: dict[str, float]


@dataclass(frozen=True, eq=False)
class Estimation:
    fitted: Fitted
    bootstrap: Bootstrap
    diagnostics: Diagnostics

    def paper(self, work: Work) -> Model:
        """With the bootstrap's covariance, if there is one."""
        fitted = self.fitted
        model = (
            fitted.with_covariance(fitted.regression.widened(self.bootstrap.covariance()))
            if self.bootstrap.usable
            else fitted.paper
        )
        return fitted.headline.with_hidden_noise(model, fitted.regression, work)


def estimate(
    series: Series, data_key: str, settings: Counts, work: Work, fitting: Preview, banding: Callable[[Model], Report]
) -> Estimation:
    key = (data_key, structs.replace(settings, bootstrap=0, resampling="residual", seed=0, spend={}, periods=()))
    keep = 1 + min(_CACHED_PERIODS // len(series), 12)
    with work.stage("fit", "Fitting the model"):
        fitted = work.cache.get("counts.fit", key, lambda: fit_models(series, settings, work, fitting), keep)
    with work.stage("bootstrap", "Bootstrapping"):
        resampling_key = (key, settings.bootstrap, settings.resampling, settings.seed)
        bootstrap = work.cache.get(
            "counts.bootstrap", resampling_key, lambda: resample(fitted, settings, work, banding), keep
        )
    with work.stage("summarise", "Checking the fit"):
        diagnostics = work.cache.get("counts.diagnostics", key, lambda: diagnose(fitted, settings, work), keep)
    return Estimation(fitted, bootstrap, diagnostics)


def headline_of(series: Series, settings: Counts, work: Work) -> tuple[Headline, Specification]:
    specification = specify(series, settings, "additive" if settings.form == "auto" else settings.form)
    rows = checked_design(series, specification).rows
    return fit_headline(series, specification, rows, settings.form, work), specification


def fit_models(series: Series, settings: Counts, work: Work, preview: Preview | None = None) -> Fitted:
    """Left to choose, the paper's model keeps its additive form unless multiplying predicts clearly better."""
    try:
        headline, specification = headline_of(series, settings, work)
        multiplies = settings.form == "auto" and headline.lead_of_multiplying() > _CLEAR_LEAD
        specification = specify(series, settings, "multiplicative") if multiplies else specification
        regression = fit_carry_over(series, specification, work, preview)
        if multiplies and (inflated := zero_inflated_if_better(regression, specification, work, preview)):
            specification, regression = replace(specification, form="zero_inflated"), inflated
        return Fitted(headline, specification, regression, regression.model(work), find_targets(regression))
    except np.linalg.LinAlgError:
        raise InputError(
            "cannot_fit",
            "The model cannot be fitted: the series holds too little to tell its terms apart. Use fewer activities, "
            "controls or cycles, a simpler baseline, or longer periods.",
            "counts.exposures",
        ) from None


def resample(fitted: Fitted, settings: Counts, work: Work, preview: Callable[[Model], Report]) -> Bootstrap:
    return run_bootstrap(
        fitted.regression, settings, work, lambda covariance: preview(fitted.with_covariance(covariance))
    )


def diagnose(fitted: Fitted, settings: Counts, work: Work) -> Diagnostics:
    return Diagnostics(
        find_outliers(fitted.headline, fitted.regression),
        compare_models(fitted.regression, fitted.specification, work),
        wear_out_tests(fitted.headline, fitted.specification, settings.form, work),
    )
