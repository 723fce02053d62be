"""Adds what comes next to a report, whichever model made it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.campaign.estimates.impact import Impact
from engine.campaign.estimates.sums import Fit
from engine.campaign.inputs.series import Series
from engine.campaign.planning.budget import Budget, channels_of
from engine.campaign.planning.chapter import Chapter
from engine.campaign.planning.forecast import Forecasts, forecast
from engine.campaign.planning.forecast_report import forecast_chapter
from engine.campaign.planning.future import Future, future_of
from engine.campaign.planning.quitters import quitters_chapter
from engine.campaign.planning.what_if import all_channels, what_if_chapter
from engine.campaign.report.wording import Wording
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts, Quits
from engine.results.report import Report
from engine.work import Work


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a model found, with the lead first among the `impacts`. `markets` is empty for a single series."""

    headline: Fit | None  # None if there was nothing to estimate
    impacts: Sequence[Impact]
    markets: Sequence[Series] = ()


def with_planning(
    report: Report, evidence: Evidence, dataset: Dataset, settings: Counts, words: Wording, work: Work
) -> Report:
    series = words.series
    with work.stage("summarise", "Trying other budgets"):
        if evidence.headline and (channels := channels_of(evidence.impacts, series, evidence.markets or [series])):
            budget = Budget(evidence.headline, channels, words.confidence)
            together = all_channels(budget, words)
            labels = {together.label: words.label(together)} if len(channels) > 1 else {}
            report = what_if_chapter(budget, settings, words).added_to(
                replace(report, labels={**report.labels, **labels})
            )
        elif settings.what_if or settings.budget is not None:
            message = "No activity has an amount to turn up or down. Choose one, such as rating points, or clear this."
            raise InputError("no_channels", message, "counts.what_if" if settings.what_if else "counts.budget")
    if settings.forecast:
        with work.stage("summarise", "Forecasting"):
            chapter = _forecast(series, dataset, settings, settings.forecast.periods, words, work)
        report = chapter.added_to(report) if evidence.impacts else chapter.leading(report)
    if settings.quits != Quits():
        report = quitters_chapter(evidence.impacts, settings.quits, words).added_to(report)
    return report


def _forecast(series: Series, dataset: Dataset, settings: Counts, periods: int, words: Wording, work: Work) -> Chapter:
    def compute() -> tuple[Future, Forecasts]:
        future = future_of(dataset.with_plan or dataset, series, settings, periods)
        return future, forecast(future, settings, work)

    key = (dataset.key, settings.without_planning(), periods)
    return forecast_chapter(*work.cache.get("counts.forecast", key, compute), words)
