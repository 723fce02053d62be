"""Gathers a fitted survey's tables, figures, findings and notes."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.common.problems import Note
from engine.data.accounting import accounting_table
from engine.data.dataset import Dataset
from engine.fitting.bootstrap import Bootstrap
from engine.recipe.survey import Survey
from engine.results.report import Report
from engine.results.tables import Table
from engine.survey.estimates.change_window import change_window
from engine.survey.estimates.coefficient_curves import coefficient_curves_table, steps_table
from engine.survey.estimates.direct import Ages, estimate_all, estimate_overall
from engine.survey.estimates.odds_ratios import curves_table, effects_table, interactions_table, periods_table
from engine.survey.estimates.prevalence import Prevalences, PrevalenceTables
from engine.survey.estimates.reliability import without_suppressed
from engine.survey.estimates.standard_population import Population
from engine.survey.inputs.records import Records
from engine.survey.model.fitter import Fitter, LogisticFit
from engine.survey.model.inference import Inference
from engine.survey.model.selection import Selection
from engine.survey.report.checks import fit_notes, sample_notes, waves_table
from engine.survey.report.description import direct_table, sample_table
from engine.survey.report.figures import all_figures, coefficient_figure, comparison_figure, odds_ratio_figures
from engine.survey.report.findings import Findings
from engine.survey.report.methods import methods
from engine.survey.report.model_tables import OVER_SELECTS, fit_table, selection_table, tests_table
from engine.text.phrases import counted
from engine.work import Work


@dataclass(frozen=True, eq=False)
class Estimates:
    """All that the fitting stages found. `key` changes whenever the estimates do; `sample_key` only with the rows."""

    key: object
    sample_key: object
    fitter: Fitter
    selection: Selection
    fitted: LogisticFit
    resampled: Bootstrap | None
    inference: Inference
    standard: Records


def preview(inference: Inference) -> Report:
    if inference.model.form.varying:
        return Report((curves_table(inference),), tuple(odds_ratio_figures(inference)))
    people = Population.of(inference.model.records, inference)
    return Report((coefficient_curves_table(inference, people),), (coefficient_figure(inference),))


def summarise(estimates: Estimates, dataset: Dataset, pooled: Dataset, settings: Survey, work: Work) -> Report:
    inference, records, df = estimates.inference, estimates.fitter.records, estimates.fitter.variance.df
    sample, standard, key, cached = records.sample, estimates.standard, (estimates.key, pooled.key), work.cache.get
    people = cached("survey population", key, lambda: Population.of(standard, inference))
    directs = cached("survey direct", estimates.sample_key, lambda: estimate_all(sample, None, work))
    overall = directs[0]
    if standard is not records:
        overall = cached("survey pooled direct", (pooled.key, settings), lambda: estimate_overall(standard.sample))
    window, window_notes = change_window(records.timeline, standard, overall, settings)
    prevalences = cached("survey prevalences", (key, window), lambda: Prevalences.of(inference, people, *window, work))
    percentages = PrevalenceTables(without_suppressed(inference, directs, settings.reliability), prevalences)
    answers = (percentages.changes(), *_model_tables(estimates, people, settings, work), percentages.levels())
    description = (sample_table(records, settings), direct_table(directs, settings, inference.confidence))
    rest = _sample_tables(estimates, dataset, pooled, settings, work)
    tables = {table.name: table for table in (*answers, percentages.gaps(), *description, *rest)}
    notes = (
        *(*records.sample.notes, *inference.support.notes, *people.notes, *window_notes, *sample_notes(records, df)),
        *(*fit_notes(estimates.fitted, tables["waves"], settings, df), *_procedure_notes(estimates, settings)),
    )
    return Report(
        tables=tuple(tables.values()),
        figures=tuple(all_figures(inference, tables["effects"], "standardised" in tables)),
        findings=tuple(Findings(tables, settings, records.timeline, inference.confidence).sentences(sample.outcome)),
        notes=notes,
        methods=" ".join(methods(inference, settings, estimates.fitter.variance, estimates.resampled)),
        key_tables=("changes", "tests", "effects"),
        comparison=comparison_figure(inference),
    )


def _model_tables(estimates: Estimates, people: Population, settings: Survey, work: Work) -> Iterator[Table]:
    inference, selection, as_published = estimates.inference, estimates.selection, settings.varying == "as_published"
    yield tests_table(selection, tuple(estimates.fitter.records.predictors), as_published)
    yield effects_table(inference, selection.tests)
    if settings.interactions:
        yield interactions_table(inference)
    work.progress()
    yield (curves := curves_table(inference))
    yield periods_table(inference, curves)
    yield fit_table(estimates.fitted, estimates.fitter)
    if selection.candidates:
        yield selection_table(selection, as_published)
    work.progress()
    yield coefficient_curves_table(inference, people)
    if settings.steps:
        yield steps_table(inference)


def _sample_tables(
    estimates: Estimates, dataset: Dataset, pooled: Dataset, settings: Survey, work: Work
) -> Iterator[Table]:
    sample, confidence = estimates.fitter.records.sample, estimates.inference.confidence
    if standard := settings.age_standard:
        ages, key = Ages.of(dataset, sample, standard, pooled), (estimates.sample_key, pooled.key, standard)
        standardised = work.cache.get("survey standardised", key, lambda: estimate_all(sample, ages, work))
        yield direct_table(standardised, settings, confidence, standardised=True)
    yield waves_table(estimates.fitted, estimate_overall(sample, sample.complete), settings.reliability, confidence)
    yield accounting_table(dataset, sample.dropped, sample.rows_used)


def _procedure_notes(estimates: Estimates, settings: Survey) -> Iterator[Note]:
    if settings.varying == "as_published":
        yield Note("as_published", OVER_SELECTS, "survey.varying", "warning")
    if (resampled := estimates.resampled) and resampled.failed:
        effect = "Intervals for small groups may be too narrow" if resampled.usable else "The bootstrap was not used"
        message = (
            f"{counted(resampled.failed, 'bootstrap replicate')} could not be fitted, as some group had no events in "
            f"them. {effect}; consider merging small groups."
        )
        yield Note("failed_replicates", message, "survey.bootstrap", "warning")
