"""The survey analysis, stage by stage. Each stage is cached on the settings that it depends on."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.common.arrays import Floats
from engine.data.dataset import Dataset
from engine.recipe.survey import Survey
from engine.results.report import Report
from engine.survey.model.bootstrap import Bootstrap, bootstrap
from engine.survey.model.fitter import Fitted, Fitter, cannot_fit
from engine.survey.model.inference import Inference
from engine.survey.model.logistic import Model
from engine.survey.model.published_selection import select_as_published
from engine.survey.model.selection import DriftTester, Selection
from engine.survey.model.setup import checked_settings, prepare_fitter, reference_levels
from engine.survey.model.support import Support
from engine.survey.report.assembly import Estimates, preview, summarise
from engine.survey.report.model_tables import selection_table
from engine.work import Work


def analyse(dataset: Dataset, settings: Survey, confidence: float, work: Work, pooled: Dataset | None = None) -> Report:
    """`pooled` is all regions' data, which fixes the default references and the standard population."""
    settings = checked_settings(settings)
    try:
        estimates = estimate(dataset, settings, confidence, work, pooled)
    except np.linalg.LinAlgError as error:
        raise cannot_fit() from error
    with work.stage("summarise", "Working out prevalences"):
        return summarise(estimates, dataset, dataset if pooled is None else pooled, settings, work)


def estimate(
    dataset: Dataset, settings: Survey, confidence: float, work: Work, pooled: Dataset | None = None
) -> Estimates:
    with work.stage("fit", "Coding the respondents"):
        is_region = pooled is not None
        sample_key = (*_records_key(dataset, settings), is_region)
        fitter = standard = work.cache.get(
            "survey records", sample_key, lambda: prepare_fitter(dataset, settings, is_region)
        )
        if pooled is not None:
            pooled_key = _records_key(pooled, settings)
            standard = work.cache.get("survey pooled records", pooled_key, lambda: prepare_fitter(pooled, settings))
        references = reference_levels(dataset if pooled is None else pooled, settings, fitter.records, standard.records)
    with work.stage("select", "Testing which effects change"):
        chosen_with = (settings.basis_size, settings.shape) if settings.varying == "as_published" else None
        selection = work.cache.get(
            "survey tests", (sample_key, settings.varying, chosen_with), lambda: _select(fitter, settings, work)
        )

    def unfinished(model: Model, coefficients: Floats) -> Report:
        everywhere, unknown = (
            Support(model.records.timeline, {}, {}, ()),
            np.broadcast_to(np.nan, (model.size, model.size)),
        )
        return preview(
            Inference(model, coefficients, unknown, np.inf, everywhere, references, confidence, settings.seed)
        )

    with work.stage("fit", "Fitting the model"):
        form = fitter.form(selection.varying, settings.basis_size, settings.shape == "line")
        key: tuple[object, ...] = (sample_key, form)
        fitted, covariance = work.cache.get(
            "survey fit", key, lambda: _fit(fitter, fitter.model(form), unfinished, work)
        )
    with work.stage("summarise", "Checking the fit"):
        support = work.cache.get("survey support", key, lambda: Support.of(fitted, covariance))
    model, coefficients, df = fitted.model, fitted.fit.coefficients, fitter.records.df
    inference = Inference(model, coefficients, covariance, df, support, references, confidence, settings.seed)
    resampled = None
    if settings.bootstrap:
        with work.stage("bootstrap", "Bootstrapping"):
            key = (key, settings.bootstrap, settings.seed)
            resampled = work.cache.get("survey bootstrap", key, lambda: _bootstrap(fitted, inference, settings, work))
            inference = _with_bootstrap(inference, resampled)
    return Estimates(key, sample_key, fitter, selection, fitted, resampled, inference, standard.records)


def _records_key(dataset: Dataset, settings: Survey) -> tuple[object, ...]:
    factors = [(name, factor.keep_unknown) for name, factor in settings.factors.items()]
    outcome = (settings.outcome, settings.event, settings.frequency, settings.totals)
    design = (settings.weight, settings.strata, settings.cluster)
    return dataset.key, outcome, design, settings.time, factors, settings.numbers, settings.interactions, settings.steps


def _select(fitter: Fitter, settings: Survey, work: Work) -> Selection:
    as_published, tester = settings.varying == "as_published", DriftTester(fitter)

    def watch(selection: Selection, fraction: float | None) -> None:
        table = (lambda: Report((selection_table(selection, as_published),))) if selection.candidates else None
        work.progress(fraction, table)

    if settings.varying == "auto":
        return tester.select(watch)
    if isinstance(settings.varying, tuple):
        return tester.finish(Selection(fitter.form(settings.varying).varying), list(fitter.records.predictors), watch)
    selection = select_as_published(fitter, settings.basis_size, settings.shape == "line", watch)
    return tester.finish(selection, list(selection.varying), watch)


def _fit(
    fitter: Fitter, model: Model, unfinished: Callable[[Model, Floats], Report], work: Work
) -> tuple[Fitted, Floats]:
    fitted = fitter.fit(model, watch=lambda *so_far: work.progress(None, lambda: unfinished(*so_far)))
    by_design = fitted.model.score_covariance(fitted.fit.coefficients) if fitter.records.sample.has_design else None
    return fitted, fitted.fit.posterior.covariance(by_design)


def _bootstrap(fitted: Fitted, inference: Inference, settings: Survey, work: Work) -> Bootstrap:
    def watch(fraction: float, so_far: Callable[[], Bootstrap]) -> None:
        work.progress(fraction, lambda: preview(_with_bootstrap(inference, so_far())))

    return bootstrap(fitted, settings.bootstrap, settings.seed, watch)


def _with_bootstrap(inference: Inference, resampled: Bootstrap) -> Inference:
    return replace(inference, covariance=resampled.covariance, df=min(inference.df, max(resampled.replicates, 2)))
