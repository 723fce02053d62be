"""Gathers a survey's tables, figures, findings and notes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.common.problems import Note
from engine.data.accounting import accounting_table
from engine.fitting.bootstrap import Bootstrap
from engine.recipe.survey import Survey
from engine.results.figures import Figure
from engine.results.names import Names
from engine.results.report import Report, Topic
from engine.results.tables import Table
from engine.survey.estimates.coefficient_curves import coefficient_curves_table, steps_table
from engine.survey.estimates.direct import estimate_overall
from engine.survey.estimates.effect_scale import EffectScale
from engine.survey.estimates.odds_ratios import curves_table, effects_table, interactions_table, periods_table
from engine.survey.estimates.percentages import Percentages
from engine.survey.estimates.standard_population import Population
from engine.survey.inputs.predictors import ALL
from engine.survey.model.coded import CodedSurvey
from engine.survey.model.fitter import LogisticFit
from engine.survey.model.inference import Inference
from engine.survey.model.selection import Selection
from engine.survey.report import disclosures
from engine.survey.report.answer import Answer
from engine.survey.report.by_time import by_time_tables
from engine.survey.report.checks import fit_notes, sample_notes, waves_table
from engine.survey.report.description import direct_table, revealing_periods, sample_table
from engine.survey.report.figures import (
    all_figures,
    coefficient_figure,
    comparison_figure,
    movers_table,
    observed_figures,
    odds_ratio_figures,
    shown_factors,
)
from engine.survey.report.findings import Findings
from engine.survey.report.methods import methods
from engine.survey.report.model_tables import OVER_SELECTS, fit_table, selection_table, tests_table
from engine.survey.report.odds_findings import OddsFindings
from engine.survey.report.prevalence_tables import PrevalenceTables
from engine.text.phrases import counted

_CAVEAT = "These are associations among survey respondents. They do not show what caused the differences."


@dataclass(frozen=True, eq=False)
class OddsRatioModel:
    fitted: LogisticFit
    resampled: Bootstrap | None
    inference: Inference
    average_respondent: Population


def preview(inference: Inference) -> Report:
    if inference.model.form.varying:
        return Report((curves_table(inference),), tuple(odds_ratio_figures(inference, inference.model.form.varying)))
    people = Population.of(inference.model.records, inference.model.records, {})
    return Report((coefficient_curves_table(inference, people),), (coefficient_figure(inference),))


def opening(found: Percentages, answer: Answer) -> Report:
    """The first screen. It rests on the direct estimates alone, and so is ready before any model is fitted."""
    records, settings, confidence = found.survey.records, found.settings, found.confidence
    tables = [PrevalenceTables.observed(found.observed, confidence, bool(found.standardised)).levels()]
    tables.append(direct_table(list(found.directs.values()), records, settings, confidence))
    if found.standardised:
        tables.append(direct_table(list(found.standardised.values()), records, settings, confidence, standardised=True))
    movers = movers_table(answer)
    return Report(
        tables=(*tables, movers),
        figures=tuple(figure for figure in observed_figures(answer, movers) if figure.key),
        findings=(answer.headline(),),
        notes=(*records.sample.notes, *found.window[1], *sample_notes(records, found.survey.fitter.variance.df)),
        scope=answer.scope(),
        key_numbers=tuple(answer.key_numbers()),
        disclosures=tuple(disclosures.left_out(records, answer.words.names)),
    )


def summarise(found: Percentages, answer: Answer, first: Report, selection: Selection, odds: OddsRatioModel) -> Report:
    """`first` is the opening, to which this adds all the rest."""
    survey, inference, names = found.survey, odds.inference, answer.words.names
    records, settings, variance = survey.records, survey.settings, survey.fitter.variance
    observed = PrevalenceTables.observed(found.observed, survey.confidence, bool(found.standardised))
    adjusted = PrevalenceTables.adjusted(found.adjusted, survey.confidence)
    tables = {
        table.name: table
        for table in (
            *(observed.changes(), adjusted.changes(), *([observed.jumps(found.jumps)] if found.jumps else [])),
            *([observed.leading_gaps(answer.gaps)] if answer.gaps else []),
            *_model_tables(survey, selection, odds, names),
            *(first.table("observed_prevalence"), observed.gaps(), adjusted.levels(), adjusted.gaps()),
            *_sample_tables(found, first, odds.fitted),
            first.table("movers"),
        )
    }
    sentences = list(Findings(answer).by_variable())
    of_odds = tuple(OddsFindings(inference, selection, found, settings, answer.words).sentences())
    notes = (
        *(*first.notes, *inference.support.notes, *found.people.notes),
        *fit_notes(odds.fitted, tables["waves"], settings, variance.df),
        *_procedure_notes(odds.resampled, settings),
    )
    figures = tuple(all_figures(answer, inference, tables["effects"], tables["movers"]))
    leading, *rest = (sentence for _, sentence in sentences)
    return replace(
        first,
        tables=tuple(tables.values()),
        figures=figures,
        findings=(
            *first.findings,
            leading,
            *first.disclosures,
            *disclosures.of_the_data(records, names),
            *rest,
            *of_odds,
            _CAVEAT,
        ),
        notes=tuple(sorted(notes, key=lambda note: not note.caveat)),
        methods=methods(inference, settings, variance, odds.resampled),
        key_tables=tuple(name for name in ("by_time", "leading_gaps", "observed_changes") if name in tables),
        comparison=comparison_figure(answer),
        compared="changes",
        topics=tuple(_topics(answer, sentences, of_odds, figures)),
    )


def group_topics(answer: Answer, sentences: list[tuple[str | None, str]]) -> Iterator[Topic]:
    factors = shown_factors(answer)
    for name in (*factors[:1], ALL, *factors[1:]):
        title = "Everyone" if name == ALL else f"By {answer.words.variable(name)}"
        own = tuple(sentence for variable, sentence in sentences if variable == name)
        yield Topic(title, (f"prevalence:{name}", f"gaps:{name}"), ("jumps",) if name == ALL else (), own)
    yield Topic("Tables", (), ("by_time", "leading_gaps", "observed_changes", "changes"))


def with_topic(report: Report, topic: Topic) -> Report:
    """It goes before the tables of estimates, and its sentences before the closing one."""
    place = next(at for at, each in enumerate(report.topics) if "observed_changes" in each.tables)
    topics = (*report.topics[:place], topic, *report.topics[place:])
    return replace(report, topics=topics, findings=(*report.findings[:-1], *topic.findings, report.findings[-1]))


def _topics(
    answer: Answer, sentences: list[tuple[str | None, str]], of_odds: tuple[str, ...], figures: tuple[Figure, ...]
) -> Iterator[Topic]:
    yield from group_topics(answer, sentences)
    curves = tuple(each.name for each in figures if each.layers[0].table in ("curves", "effects"))
    yield Topic(
        f"{EffectScale.of(answer.words.kind).title}s", curves, ("tests", "effects", "interactions", "periods"), of_odds
    )


def _model_tables(survey: CodedSurvey, selection: Selection, odds: OddsRatioModel, names: Names) -> Iterator[Table]:
    inference, settings, as_published = odds.inference, survey.settings, survey.settings.varying == "as_published"
    yield tests_table(selection, tuple(survey.records.predictors), as_published)
    yield effects_table(inference, selection.tests, names)
    if settings.interactions:
        yield interactions_table(inference)
    survey.work.progress()
    yield (curves := curves_table(inference))
    yield periods_table(inference, curves)
    yield fit_table(odds.fitted, survey.fitter)
    if selection.candidates:
        yield selection_table(selection, as_published)
    survey.work.progress()
    yield coefficient_curves_table(inference, odds.average_respondent)
    if settings.steps:
        yield steps_table(inference)


def _sample_tables(found: Percentages, first: Report, fitted: LogisticFit) -> Iterator[Table]:
    records, settings, confidence = found.survey.records, found.survey.settings, found.survey.confidence
    directs, complete = list(found.directs.values()), estimate_overall(records.sample, records.sample.complete)
    revealing = revealing_periods(records, complete, directs, settings.reliability)
    yield sample_table(records, settings, hide_outcomes=bool(revealing.any()))
    yield (direct := first.table("direct"))
    yield from by_time_tables(found, direct)
    if found.standardised:
        yield first.table("standardised")
    yield waves_table(fitted, complete, revealing, settings.reliability, confidence)
    yield accounting_table(found.survey.dataset, records.sample.dropped, records.sample.rows_used)


def _procedure_notes(resampled: Bootstrap | None, settings: Survey) -> Iterator[Note]:
    if settings.varying == "as_published":
        yield Note("as_published", OVER_SELECTS, "survey.varying", "warning")
    if resampled and resampled.failed:
        effect = "Intervals for small groups may be too narrow" if resampled.usable else "The bootstrap was not used"
        message = (
            f"{counted(resampled.failed, 'bootstrap replicate')} could not be fitted, as some group had no events in "
            f"them. {effect}; consider merging small groups."
        )
        yield Note("failed_replicates", message, "survey.bootstrap", "warning")
