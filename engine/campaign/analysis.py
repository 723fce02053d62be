"""A count analysis, from prepared records to its report."""

from collections.abc import Iterator
from functools import partial

from engine.campaign.estimates.estimation import Estimation, estimate
from engine.campaign.estimates.impact import Impact, find_impacts
from engine.campaign.inputs.building import Placed, place_series
from engine.campaign.inputs.roles import checked_roles
from engine.campaign.inputs.series import Series
from engine.campaign.report.checks import check_notes
from engine.campaign.report.description import description_results
from engine.campaign.report.diagnostics import fitted_results, flagged_table, models_table, residual_results
from engine.campaign.report.findings import findings
from engine.campaign.report.impact_over_time import counterfactual_results, period_tables
from engine.campaign.report.impact_tables import (
    by_model_results,
    comparison_figure,
    comparison_tables,
    headline_tables,
    sensitivity_results,
    wear_out_table,
)
from engine.campaign.report.methods import methods_paragraph
from engine.campaign.report.model_tables import band_preview, curve_results, effects_table, fit_preview, fit_table
from engine.data.accounting import accounting_table
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts
from engine.results.figures import Figure
from engine.results.report import Report
from engine.results.tables import Table
from engine.work import Work

_KEY_TABLES = ("impact", "joint_impact", "cost", "impact_by_model", "sensitivity")


def analyse(dataset: Dataset, settings: Counts, confidence: float, work: Work) -> Report:
    with work.stage("prepare", "Laying out the series"):
        settings = checked_roles(dataset, settings)
        placed = place_series(dataset, settings)
    bands = partial(band_preview, confidence=confidence, seed=settings.seed)
    estimation = estimate(placed.series, dataset.key, settings, work, fit_preview, bands)
    with work.stage("summarise", "Working out the impact"):
        impacts, results = find_impacts(estimation, work), []
        for parts in (
            _answers(placed.series, estimation, impacts, settings, confidence, work),
            _model(placed, estimation, settings, confidence, work),
            description_results(placed.series, settings.count),
            _checks(dataset, placed, estimation),
        ):
            for result in parts:
                results.append(result)
                work.progress()
        tables = {result.name: result for result in results if isinstance(result, Table)}
        return Report(
            tuple(tables.values()),
            tuple(result for result in results if isinstance(result, Figure)),
            tuple(findings(estimation.fitted.targets, impacts, tables, settings.count, confidence)),
            (*check_notes(estimation, impacts, settings, placed.notes),),
            methods_paragraph(estimation, settings, confidence),
            tuple(name for name in _KEY_TABLES if name in tables),
            comparison_figure(confidence) if impacts else None,
        )


def _answers(
    series: Series, estimation: Estimation, impacts: list[Impact], settings: Counts, confidence: float, work: Work
) -> Iterator[Table | Figure]:
    yield from headline_tables(series, estimation.fitted.targets, impacts, confidence)
    if impacts:
        yield from counterfactual_results(series, impacts, confidence, work)
        yield from by_model_results(impacts, confidence, work)
        yield from period_tables(series, impacts, settings.periods, confidence, work)
        yield from comparison_tables(series, impacts, confidence, work)
        yield from sensitivity_results(estimation, impacts, confidence)
    if estimation.scrutiny.wear_out:
        yield wear_out_table(estimation.scrutiny.wear_out)


def _model(
    placed: Placed, estimation: Estimation, settings: Counts, confidence: float, work: Work
) -> Iterator[Table | Figure]:
    headline, specification = estimation.headline, estimation.fitted.specification
    model = headline.described(work)
    yield fit_table(headline.regression, specification, placed.always_zero)
    yield effects_table(model, headline.regression, confidence)
    yield from fitted_results(headline.regression)
    yield from curve_results(model, specification, confidence, settings.seed)
    if estimation.scrutiny.comparison:
        yield models_table(estimation.scrutiny.comparison)


def _checks(dataset: Dataset, placed: Placed, estimation: Estimation) -> Iterator[Table | Figure]:
    series, regression = placed.series, estimation.headline.regression
    yield flagged_table(series, estimation.scrutiny.oddities)
    yield from residual_results(regression)
    unfitted = series.observed & ~regression.design.rows
    dropped = [
        *placed.dropped,
        ("An exposure, a control or the population is blank", int((unfitted & ~series.complete).sum())),
        ("First in the series or after a gap: only supplies a lag", int((unfitted & series.complete).sum())),
    ]
    yield accounting_table(dataset, dropped, len(regression.means) + placed.always_zero)
