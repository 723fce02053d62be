"""The survey analysis, stage by stage. Each stage is cached on the settings that it depends on."""

from dataclasses import replace

import numpy as np

from engine.common.arrays import Floats
from engine.data.dataset import Dataset
from engine.fitting.bootstrap import Bootstrap
from engine.recipe.survey import Survey
from engine.results.names import TIDIED, Names
from engine.results.report import Report
from engine.survey.model.bootstrap import bootstrap
from engine.survey.model.fitter import Fitter, LogisticFit, cannot_fit
from engine.survey.model.inference import Inference
from engine.survey.model.logistic import LogisticModel
from engine.survey.model.published_selection import select_as_published
from engine.survey.model.selection import DriftTester, Selection
from engine.survey.model.setup import checked_settings, prepare_fitter, reference_levels
from engine.survey.model.support import Support
from engine.survey.report.assembly import Estimates, preview, summarise
from engine.survey.report.model_tables import selection_table
from engine.work import Work


def analyse(
    dataset: Dataset,
    settings: Survey,
    confidence: float,
    work: Work,
    pooled: Dataset | None = None,
    names: Names = TIDIED,
) -> Report:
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
    is_region, seed = pooled is not None, settings.seed
    with work.stage("fit", "Coding the respondents"):
        sample_key = (*_records_key(dataset, settings), is_region)
        fitter = work.cache.get("survey records", sample_key, lambda: prepare_fitter(dataset, settings, is_region))
        standard = fitter
        if pooled is not None:
            pooled_key = _records_key(pooled, settings)
            standard = work.cache.get("survey pooled records", pooled_key, lambda: prepare_fitter(pooled, settings))
        references = reference_levels(dataset if pooled is None else pooled, settings, fitter.records, standard.records)
    with work.stage("select", "Testing which effects change"):
        chosen_with = (settings.basis_size, settings.shape) if settings.varying == "as_published" else None
        tests_key = (sample_key, settings.varying, chosen_with)
        selection = work.cache.get("survey tests", tests_key, lambda: _select(fitter, settings, work))

    def unfinished(model: LogisticModel, coefficients: Floats) -> Report:
        unknown = np.broadcast_to(np.nan, (model.size, model.size))
        everywhere = Support(model.records.timeline, {}, {}, ())
        return preview(Inference(model, coefficients, unknown, np.inf, everywhere, references, confidence, seed))

    def fit() -> tuple[LogisticFit, Floats]:
        fitted = fitter.fit(fitter.model(form), watch=lambda *so_far: work.progress(None, lambda: unfinished(*so_far)))
        return fitted, fitted.fit.posterior.covariance(fitter.score_covariance(fitted))

    with work.stage("fit", "Fitting the model"):
        form = fitter.form(selection.varying, settings.basis_size, settings.shape == "line")
        key: tuple[object, ...] = (sample_key, form)
        fitted, covariance = work.cache.get("survey fit", key, fit)
    with work.stage("summarise", "Checking the fit"):
        support = work.cache.get("survey support", key, lambda: Support.of(fitted, covariance))
    model, coefficients, df = fitted.model, fitted.fit.coefficients, fitter.variance.df
    inference = Inference(model, coefficients, covariance, df, support, references, confidence, seed)
    resampled = None

    def watch(so_far: Bootstrap) -> None:
        shown = (lambda: preview(_with_bootstrap(inference, so_far))) if so_far.usable else None
        work.progress((so_far.done + so_far.failed) / settings.bootstrap, shown)

    if settings.bootstrap:
        with work.stage("bootstrap", "Bootstrapping"):
            key = (key, settings.bootstrap, seed)
            resampled = work.cache.get("survey bootstrap", key, lambda: bootstrap(fitted, fitter, settings, watch))
            inference = _with_bootstrap(inference, resampled) if resampled.usable else inference
    return Estimates(key, sample_key, fitter, selection, fitted, resampled, inference, standard.records)


def _records_key(dataset: Dataset, settings: Survey) -> tuple[object, ...]:
    factors = [(name, factor.keep_unknown) for name, factor in settings.factors.items()]
    outcome = (settings.outcome, settings.event, settings.answers, settings.frequency, settings.totals)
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


def _with_bootstrap(inference: Inference, resampled: Bootstrap) -> Inference:
    return replace(inference, covariance=resampled.covariance(), df=min(inference.df, resampled.done))
