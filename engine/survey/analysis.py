"""The survey analysis, stage by stage. Each stage is cached on the settings that it depends on."""

from dataclasses import replace

import numpy as np

from engine.common.arrays import Floats
from engine.data.dataset import Dataset
from engine.fitting.bootstrap import Bootstrap
from engine.recipe.survey import Survey
from engine.results.names import TIDIED, Names
from engine.results.report import Report
from engine.survey.estimates.areas.ranks import Standing
from engine.survey.estimates.areas.sources import Areas, areas_of_records, areas_of_table
from engine.survey.estimates.percentages import Percentages
from engine.survey.estimates.published import PublishedEstimates
from engine.survey.estimates.reliability import without_hidden
from engine.survey.estimates.standard_population import Population
from engine.survey.model.bootstrap import bootstrap
from engine.survey.model.by_wave import ByWave
from engine.survey.model.coded import CodedSurvey
from engine.survey.model.fitter import LogisticFit, cannot_fit
from engine.survey.model.inference import Inference
from engine.survey.model.logistic import LogisticModel
from engine.survey.model.published_selection import select_as_published
from engine.survey.model.selection import Selection
from engine.survey.model.setup import checked_settings
from engine.survey.model.support import Support
from engine.survey.report.answer import Answer
from engine.survey.report.areas import AreaReport
from engine.survey.report.assembly import OddsRatioModel, opening, preview, summarise
from engine.survey.report.inequality import with_inequality
from engine.survey.report.model_tables import selection_table
from engine.survey.report.published import summarise_published
from engine.survey.report.trends.sections import with_trends
from engine.survey.report.wording import Wording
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
    if settings.published:
        return analyse_published(dataset, checked_settings(settings), confidence, work, pooled, names)
    try:
        with work.stage("fit", "Coding the respondents"):
            survey = CodedSurvey.of(dataset, settings, confidence, work, pooled)
        with work.stage("summarise", "Working out prevalences"):
            found = Percentages(survey)
            answer = Answer(found, Wording.of(found, names))
            first = opening(found, answer)
            work.answer(lambda: first)
        selection = select(survey)
        odds = fit_odds_ratios(survey, selection.varying)
        with work.stage("summarise", "Adjusting for the other variables"):
            shown = without_hidden(odds.inference, found.directs, settings.reliability)
            report = summarise(found, answer, first, selection, replace(odds, inference=shown))
            return with_inequality(with_trends(report, answer, work), found, names)
    except np.linalg.LinAlgError as error:
        raise cannot_fit() from error


def analyse_published(
    dataset: Dataset, settings: Survey, confidence: float, work: Work, pooled: Dataset | None, names: Names
) -> Report:
    assert settings.published
    with work.stage("fit", "Reading the estimates"):
        found = PublishedEstimates(dataset, settings, confidence, work, pooled)
    with work.stage("summarise", "Working out the trends"):
        answer = Answer(found, Wording.of(found, names))
        report = summarise_published(found, answer, settings.published)
        return with_inequality(with_trends(report, answer, work), found, names)


def rank_areas(
    dataset: Dataset, settings: Survey, by: str, noun: str, confidence: float, work: Work, names: Names = TIDIED
) -> Report | None:
    """Of the values of the column `by`, whose plural is `noun`. None if there are not two that can be ranked."""
    settings = checked_settings(settings)

    def rank() -> tuple[Areas, Standing] | None:
        areas = (areas_of_table if settings.published else areas_of_records)(dataset, settings, by, confidence)
        return (areas, Standing.of(areas, confidence, settings.seed)) if areas and areas.can_be_ranked else None

    with work.stage("summarise", f"Ranking the {noun}"):
        if (found := work.cache.get("survey areas", (dataset.key, settings, by, confidence), rank)) is None:
            return None
    words = Wording.about(settings, found[0].timeline, confidence, found[0].waves.measure, names)
    return AreaReport(*found, words, by, noun).report()


def select(survey: CodedSurvey) -> Selection:
    settings, fitter, tester, work = survey.settings, survey.fitter, survey.tester, survey.work
    as_published = settings.varying == "as_published"

    def watch(selection: Selection, fraction: float | None) -> None:
        table = (lambda: Report((selection_table(selection, as_published),))) if selection.candidates else None
        work.progress(fraction, table)

    def choose() -> Selection:
        if settings.varying == "auto":
            return tester.select(watch)
        if isinstance(settings.varying, tuple):
            return tester.finish(Selection(fitter.form(settings.varying).varying), [*fitter.records.predictors], watch)
        selection = select_as_published(fitter, settings.basis_size, settings.shape == "line", watch)
        return tester.finish(selection, list(selection.varying), watch)

    with work.stage("select", "Testing which effects change"):
        chosen_with = (settings.basis_size, settings.shape) if as_published else None
        return work.cache.get("survey tests", (survey.key, settings.varying, chosen_with), choose)


def fit_odds_ratios(survey: CodedSurvey, varying: tuple[str, ...]) -> OddsRatioModel:
    settings, fitter, work, cached = survey.settings, survey.fitter, survey.work, survey.work.cache.get
    form = fitter.form(varying, settings.basis_size, settings.shape == "line")
    key, reported = (survey.key, form), (survey.references, survey.confidence, settings.seed)

    def unfinished(model: LogisticModel, coefficients: Floats) -> Report:
        unknown, everywhere = np.broadcast_to(np.nan, (model.size, model.size)), Support(model.records.timeline, {}, ())
        return preview(Inference(model, coefficients, unknown, np.inf, everywhere, *reported))

    def fit() -> tuple[LogisticFit, Floats]:
        fitted = fitter.fit(fitter.model(form), watch=lambda *so_far: work.progress(None, lambda: unfinished(*so_far)))
        return fitted, fitter.covariance(fitted)

    def watch(so_far: Bootstrap) -> None:
        shown = (lambda: preview(_with_bootstrap(inference, so_far))) if so_far.usable else None
        work.progress((so_far.done + so_far.failed) / settings.bootstrap, shown)

    with work.stage("fit", "Fitting the model"):
        fitted, covariance = cached("survey fit", key, fit)
    with work.stage("summarise", "Checking the fit"):
        support = cached("survey support", key, lambda: Support.of(fitted, covariance))
        by_wave = (
            None if form.straight else cached("survey waves", key, lambda: ByWave.of(fitter, fitted, form.varying))
        )
        covered = {name: flags for name, flags in support.covered.items() if name in form.varying}
        people = Population.of_survey(survey, covered)
    coefficients, df, resampled = fitted.fit.coefficients, fitter.variance.df, None
    inference = Inference(fitted.model, coefficients, covariance, df, support, *reported, by_wave)
    if settings.bootstrap:
        with work.stage("bootstrap", "Bootstrapping"):
            bootstrap_key = (key, settings.bootstrap, settings.seed)
            resampled = cached("survey bootstrap", bootstrap_key, lambda: bootstrap(fitted, fitter, settings, watch))
            inference = _with_bootstrap(inference, resampled) if resampled.usable else inference
    return OddsRatioModel(fitted, resampled, inference, people)


def _with_bootstrap(inference: Inference, resampled: Bootstrap) -> Inference:
    return replace(inference, covariance=resampled.covariance(), df=min(inference.df, resampled.done))
