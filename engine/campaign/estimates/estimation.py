"""Every fit behind a count analysis. Each stage is cached, so a new confidence level, cost or period refits nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from engine.campaign.estimates.headline import Headline, fit_headline
from engine.campaign.estimates.outliers import Outlier, find_outliers
from engine.campaign.estimates.wear_out import wear_out_tests
from engine.campaign.inputs.series import Series
from engine.campaign.model.bootstrap import run_bootstrap
from engine.campaign.model.cross_validation import Compared, compare_models
from engine.campaign.model.design import Design, Specification
from engine.campaign.model.regression import Model, Preview, Regression, regress
from engine.campaign.model.specification import checked_design, specify, zero_inflated_if_better
from engine.campaign.model.targets import Target, find_targets
from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.fitting.bootstrap import Bootstrap
from engine.recipe.counts import Counts
from engine.results.report import Report
from engine.work import Work

T = TypeVar("T")

_CACHED_PERIODS = 5_000  # Enough for a dozen regions of a repeated analysis of a year, but only one long series.
_CLEAR_LEAD = 10  # in minus twice the log evidence


@dataclass(frozen=True, eq=False)
class Basis:
    """All that the answer rests on. `specification` and `design` are those of the paper's model, not yet fitted."""

    headline: Headline
    specification: Specification
    design: Design
    targets: list[Target]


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


@dataclass(frozen=True, eq=False)
class Stages:
    """The headline's stage stands alone, so that the answer can be shown before the others have run."""

    series: Series
    data_key: str
    settings: Counts
    work: Work

    def basis(self) -> Basis:
        with self.work.stage("fit", "Fitting the model"):
            return self._cached("basis", lambda: fit_basis(self.series, self.settings, self.work))

    def estimation(self, basis: Basis, fitting: Preview, banding: Callable[[Model], Report]) -> Estimation:
        settings, work = self.settings, self.work
        with work.stage("fit", "Fitting the carry-over model"):
            fitted = self._cached("fit", lambda: fit_paper(basis, settings, work, fitting))
        with work.stage("bootstrap", "Bootstrapping"):
            resampling = settings.bootstrap, settings.resampling, settings.seed
            bootstrap = self._cached("bootstrap", lambda: resample(fitted, settings, work, banding), resampling)
        with work.stage("summarise", "Checking the fit"):
            return Estimation(fitted, bootstrap, self._cached("diagnostics", lambda: diagnose(fitted, settings, work)))

    def _cached(self, stage: str, compute: Callable[[], T], own_settings: object = None) -> T:
        fitted_with = self.settings.as_fitted()
        keep = 1 + min(_CACHED_PERIODS // len(self.series), 12)
        return self.work.cache.get(f"counts.{stage}", (self.data_key, fitted_with, own_settings), compute, keep)


@contextmanager
def _refusing_singular() -> Iterator[None]:
    try:
        yield
    except np.linalg.LinAlgError:
        raise InputError(
            "cannot_fit",
            "The model cannot be fitted: the series holds too little to tell its terms apart. Use fewer activities, "
            "controls or cycles, a simpler baseline, or longer periods.",
            "counts.exposures",
        ) from None


@_refusing_singular()
def headline_of(series: Series, settings: Counts, work: Work) -> tuple[Headline, Specification, Design]:
    """With the paper's model in its first form, whose design settles which periods are fitted."""
    specification = specify(series, settings, "additive" if settings.form == "auto" else settings.form)
    design = checked_design(series, specification)
    return fit_headline(series, specification, design.rows, settings.form, work), specification, design


def fit_basis(series: Series, settings: Counts, work: Work) -> Basis:
    """Left to choose, the paper's model keeps its additive form unless multiplying predicts clearly better."""
    headline, specification, design = headline_of(series, settings, work)
    if settings.form == "auto" and headline.lead_of_multiplying() > _CLEAR_LEAD:
        specification = specify(series, settings, "multiplicative")
        design = checked_design(series, specification)
    return Basis(headline, specification, design, find_targets(design, work))


@_refusing_singular()
def fit_paper(basis: Basis, settings: Counts, work: Work, preview: Preview | None = None) -> Fitted:
    specification, regression = basis.specification, regress(basis.design, work, preview)
    may_inflate = settings.form == "auto" and specification.form == "multiplicative"
    if may_inflate and (inflated := zero_inflated_if_better(regression, specification, work, preview)):
        specification, regression = replace(specification, form="zero_inflated"), inflated
    return Fitted(basis.headline, specification, regression, regression.model(work), basis.targets)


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
