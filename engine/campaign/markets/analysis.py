"""An analysis of several markets, from prepared records to its report."""

from collections.abc import Iterator
from dataclasses import replace

from engine.campaign.estimates.channels import compare_channels
from engine.campaign.estimates.impact import Impact
from engine.campaign.inputs.roles import checked_roles
from engine.campaign.markets.estimates.estimation import fit_markets
from engine.campaign.markets.estimates.fit import MarketFit
from engine.campaign.markets.estimates.impacts import by_market, market_impacts, market_targets, rise_in_controls
from engine.campaign.markets.inputs.building import PlacedMarkets, as_one_series, place_panel, whole_total
from engine.campaign.markets.report import findings as said
from engine.campaign.markets.report.by_market import by_market_table, control_results, lead_results, path_results
from engine.campaign.markets.report.matched import Matched, matched_finding, matched_numbers, matched_results
from engine.campaign.markets.report.methods import methods_paragraph
from engine.campaign.markets.report.wording import MarketWording
from engine.campaign.model.targets import Target
from engine.campaign.planning.outlook import Evidence, with_planning
from engine.campaign.report.answer import key_numbers, scope
from engine.campaign.report.channel_tables import comparison_table, cost_tables, response_results
from engine.campaign.report.checks import exposure_notes
from engine.campaign.report.counterfactual import counterfactual_results
from engine.campaign.report.description import description_results
from engine.campaign.report.doubts import sensitivity_results
from engine.campaign.report.findings import findings_and_topics
from engine.campaign.report.impact_tables import comparison_figure, headline_tables, period_tables, whole_campaign
from engine.campaign.report.methods import allowed_for
from engine.data.accounting import accounting_table
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts
from engine.results.figures import Figure
from engine.results.names import TIDIED, Names
from engine.results.report import Report, Topic
from engine.results.tables import Table
from engine.work import Work

_KEY_TABLES = ("impact", "joint_impact", "matched", "policy", "cost", "markets", "impact_by_market")
_MOST_KEY_ROWS = 30

Result = Table | Figure


def analyse(dataset: Dataset, settings: Counts, confidence: float, work: Work, names: Names = TIDIED) -> Report:
    with work.stage("prepare", "Laying out the markets"):
        settings = checked_roles(dataset, settings)
        placed = place_panel(dataset, settings)
    panel = placed.panel
    words = MarketWording(panel.total, names, settings.count, confidence, panel)
    results = [*_description(words), _rows(dataset, placed)]
    report, evidence = Report(findings=findings_and_topics([], [], [], words)[0]), Evidence(None, ())
    if panel.exposures:
        fit = MarketFit(panel, fit_markets(panel, dataset.key, settings, work))
        with work.stage("summarise", "Working out the impact"):
            targets = market_targets(panel)
            impacts = market_impacts(fit, targets, confidence, work)
            report, answers = _answer(fit, targets, impacts, settings, words, work)
        results = [*answers, *results]
        evidence = Evidence(fit, impacts, [panel.series_of(place) for place in range(len(panel.markets))])
    tables = {each.name: each for each in results if isinstance(each, Table)}
    report = replace(
        report,
        tables=tuple(tables.values()),
        figures=tuple(each for each in results if isinstance(each, Figure)),
        notes=(*report.notes, *placed.notes),
        key_tables=tuple(name for name in _KEY_TABLES if name in tables and len(tables[name]) <= _MOST_KEY_ROWS),
    )
    if panel.exposures:
        work.answer(lambda: report)
    total = whole_total(dataset.with_plan or dataset, settings) if settings.forecast else dataset
    return with_planning(report, evidence, total, as_one_series(settings), words, work)


def _description(words: MarketWording) -> Iterator[Result]:
    for result in description_results(words.series, words.count, words.names):
        yield replace(result, title=f"{result.title}, all markets together")


def _rows(dataset: Dataset, placed: PlacedMarkets) -> Table:
    return accounting_table(dataset, placed.dropped, int(dataset.keep.sum()) - sum(each for _, each in placed.dropped))


def _answer(
    fit: MarketFit, targets: list[Target], impacts: list[Impact], settings: Counts, words: MarketWording, work: Work
) -> tuple[Report, list[Result]]:
    panel, confidence = fit.panel, words.confidence
    parts = [by_market(fit, impact.target, confidence) for impact in impacts]
    policies = [Matched(fit, impact) for impact in impacts if impact.target.label in fit.fits.matches]
    campaign = impacts[: len(impacts) - len(policies)]
    differences = compare_channels(fit, campaign, confidence, work)

    results: list[Result] = [*headline_tables(fit.series, targets, impacts, words), *cost_tables(impacts, words)]
    in_markets = list(said.between_markets(parts[0], words))
    if campaign:
        results += counterfactual_results(fit, campaign, settings, words, work)
        results += [*lead_results(parts[0], campaign[0], words), *path_results(fit, parts[0], words)]
        if rises := rise_in_controls(fit, campaign[0].target.names):
            title, finding = said.in_controls(parts[0], rises, words)
            results += control_results(parts[0], words, title)
            in_markets.append(finding)
        results += [*response_results(campaign, words), *_sensitivity(fit, campaign, words)]
    if policies:
        results += matched_results(policies, words, leads=not campaign)
    results += [by_market_table(parts, words), *period_tables(fit, fit.series, impacts, settings.periods, words, work)]
    results += [comparison_table(differences, words)] if differences else []

    findings, (first, *topics) = findings_and_topics(targets, impacts, differences, words, closing=said.closing(words))
    compared = tuple(matched_finding(policy, words) for policy in policies)
    of_markets = (
        Topic("The controls", ("match", "heaviest_controls"), ("matched", "control_weights"), compared),
        Topic(
            "By market",
            ("market_shares", "control_markets", "market_paths"),
            ("markets", "impact_by_market"),
            tuple(in_markets),
        ),
    )
    everyone = "both" if len(panel.markets) == 2 else f"all {len(panel.markets)}"
    allowed = allowed_for(fit.fits.overall) if fit.fits.overall else [f"whatever {everyone} markets shared"]
    report = Report(
        findings=(*findings, *compared, *in_markets),
        notes=(*exposure_notes(targets, words), *said.market_notes(fit, words)),
        methods=methods_paragraph(fit, settings, confidence),
        comparison=comparison_figure(words),
        compared_whole=whole_campaign(impacts, words),
        scope=scope(words, allowed),
        key_numbers=key_numbers(impacts, words) if campaign else matched_numbers(policies[0], words),
        topics=(first, *of_markets, *topics),
        labels={target.label: words.label(target) for target in targets if len(target.names) > 1},
    )
    return report, results


def _sensitivity(fit: MarketFit, impacts: list[Impact], words: MarketWording) -> Iterator[Result]:
    """With a fit of the total, the suppositions are that fit's, which bear only on what ran everywhere."""
    everywhere = set(fit.panel.found_from("total"))
    yield from sensitivity_results(
        [each for each in impacts if not everywhere or everywhere & {*each.target.names}], words
    )
