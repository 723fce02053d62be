"""A count analysis, from prepared records to its report."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from engine.campaign.estimates.channels import ChannelDifference, compare_channels
from engine.campaign.estimates.estimation import Basis, Estimation, Stages
from engine.campaign.estimates.impact import Impact, find_impacts
from engine.campaign.inputs.building import Placed, place_series
from engine.campaign.inputs.roles import checked_roles
from engine.campaign.inputs.series import Series
from engine.campaign.planning.outlook import Evidence, with_planning
from engine.campaign.report.answer import answer, key_numbers, scope
from engine.campaign.report.channel_tables import comparison_table, cost_tables, response_results, wear_out_table
from engine.campaign.report.checks import answer_notes, check_notes
from engine.campaign.report.counterfactual import counterfactual_results
from engine.campaign.report.description import description_results
from engine.campaign.report.diagnostics import fitted_results, flagged_table, models_table, residual_results
from engine.campaign.report.doubts import by_model_results, sensitivity_results
from engine.campaign.report.findings import findings_and_topics, wear_out_findings
from engine.campaign.report.impact_tables import comparison_figure, headline_tables, period_tables, whole_campaign
from engine.campaign.report.methods import allowed_for, methods_paragraphs
from engine.campaign.report.model_tables import band_preview, curve_results, effects_table, fit_preview, fit_table
from engine.campaign.report.wording import Wording
from engine.data.accounting import accounting_table
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts
from engine.results.figures import Figure
from engine.results.names import TIDIED, Names
from engine.results.report import Report
from engine.results.tables import Table
from engine.work import Work

_KEY_TABLES = ("impact", "joint_impact", "policy", "cost")


def analyse(dataset: Dataset, settings: Counts, confidence: float, work: Work, names: Names = TIDIED) -> Report:
    with work.stage("prepare", "Laying out the series"):
        settings = checked_roles(dataset, settings)
        placed = place_series(dataset, settings)
    stages, words = (
        Stages(placed.series, dataset.key, settings, work),
        Wording(placed.series, names, settings.count, confidence),
    )
    basis = stages.basis()
    headline = basis.headline
    with work.stage("summarise", "Working out the impact"):
        impacts = find_impacts(placed.series, basis, confidence, work)
        first = _opening(placed, basis, impacts, settings, words, work)
        if impacts:
            work.answer(lambda: first)
    estimation = stages.estimation(basis, fit_preview, partial(band_preview, confidence=confidence, seed=settings.seed))
    with work.stage("summarise", "Working out the detail"):
        differences = compare_channels(headline, impacts, confidence, work)
        results: list[Table | Figure] = [*first.tables, *first.figures]
        for parts in (
            _details(placed.series, estimation, impacts, differences, settings, words, work),
            _model(placed, estimation, settings, confidence, work),
            description_results(placed.series, settings.count, words.names),
            _checks(dataset, placed, estimation),
        ):
            for result in parts:
                results.append(result)
                work.progress()
        tables = {result.name: result for result in results if isinstance(result, Table)}
        wear = wear_out_findings(estimation, words)
        findings, topics = findings_and_topics(basis.targets, impacts, differences, words, wear)
        report = replace(
            first,
            tables=tuple(tables.values()),
            figures=tuple(result for result in results if isinstance(result, Figure)),
            findings=findings,
            notes=(*check_notes(estimation, settings, words), *placed.notes),
            methods=methods_paragraphs(estimation, settings, confidence),
            key_tables=tuple(name for name in _KEY_TABLES if name in tables),
            comparison=comparison_figure(words) if impacts else None,
            compared_whole=whole_campaign(impacts, words),
            topics=topics,
        )
    return with_planning(report, Evidence(basis.headline, impacts), dataset, settings, words, work)


def _opening(
    placed: Placed, basis: Basis, impacts: list[Impact], settings: Counts, words: Wording, work: Work
) -> Report:
    """The first screen. It rests on the headline alone, and so is ready before the paper's model is fitted."""
    results: list[Table | Figure] = [*headline_tables(placed.series, basis.targets, impacts, words)]
    if impacts:
        results += cost_tables(impacts, words)
        results += counterfactual_results(basis.headline, impacts, settings, words, work)
        results += response_results(impacts, words)
    return Report(
        tuple(result for result in results if isinstance(result, Table)),
        tuple(result for result in results if isinstance(result, Figure)),
        (answer(impacts[0], words),) if impacts else (),
        (*answer_notes(basis.headline, basis.targets, words), *placed.notes),
        scope=scope(words, allowed_for(basis.headline)),
        key_numbers=key_numbers(impacts, words) if impacts else (),
        labels={target.label: words.label(target) for target in basis.targets if len(target.names) > 1},
    )


def _details(
    series: Series,
    estimation: Estimation,
    impacts: list[Impact],
    differences: list[ChannelDifference],
    settings: Counts,
    words: Wording,
    work: Work,
) -> Iterator[Table | Figure]:
    headline = estimation.fitted.headline
    if not impacts:
        return
    yield from period_tables(headline, series, impacts, settings.periods, words, work)
    if differences:
        yield comparison_table(differences, words)
    yield from by_model_results(headline, impacts, words, work)
    yield from sensitivity_results(impacts, words)
    if estimation.diagnostics.wear_out:
        yield wear_out_table(estimation.diagnostics.wear_out)


def _model(
    placed: Placed, estimation: Estimation, settings: Counts, confidence: float, work: Work
) -> Iterator[Table | Figure]:
    regression, specification, model = (
        estimation.fitted.regression,
        estimation.fitted.specification,
        estimation.paper(work),
    )
    yield fit_table(regression, specification, placed.always_zero)
    yield effects_table(model, regression, confidence)
    yield from fitted_results(regression)
    yield from curve_results(model, specification, confidence, settings.seed)
    if estimation.diagnostics.comparison:
        yield models_table(estimation.diagnostics.comparison)


def _checks(dataset: Dataset, placed: Placed, estimation: Estimation) -> Iterator[Table | Figure]:
    series, regression = placed.series, estimation.fitted.regression
    yield flagged_table(series, estimation.diagnostics.outliers)
    yield from residual_results(regression)
    unfitted = series.observed & ~regression.design.rows
    dropped = [
        *placed.dropped,
        ("An activity, a control or the population is blank", int((unfitted & ~series.complete).sum())),
        ("First in the series or after a gap: only supplies a lag", int((unfitted & series.complete).sum())),
    ]
    yield accounting_table(dataset, dropped, len(regression.means) + placed.always_zero)
