"""The headline through time: the series with and without each exposure, and the impact by burst or chosen period."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.campaign.estimates.headline import Window
from engine.campaign.estimates.impact import Impact, amounts
from engine.campaign.inputs.series import Series
from engine.campaign.report.impact_tables import EXPOSURE, EXTRA, Row, cost_columns, rate_columns, rates, shown
from engine.campaign.report.model_tables import limit_columns
from engine.common.stretches import runs
from engine.recipe.counts import Span
from engine.results.figures import Figure, Layer
from engine.results.intervals import Interval
from engine.results.tables import Column, Table
from engine.text.phrases import confidence_label, counted
from engine.work import Work

_MOST_BURSTS = 40
_MOST_POINTS = 800  # A longer series is averaged over days, weeks or months, in which the impact can be seen.
_FEWEST_WEEKS = 12
_WEEK_SPANS = (1, 4, 13, 52)


def period_tables(
    series: Series, impacts: list[Impact], chosen: Sequence[Span], confidence: float, work: Work
) -> Iterator[Table]:
    calendar, rows = series.calendar, list[Row]()
    asked = [
        (span.name or "Chosen period", window)
        for span in chosen
        for window in runs(calendar.covering([span], "counts.periods"))
    ]
    for impact in impacts:
        target, headline = impact.target, impact.sums.headline
        periods = asked + (_own_periods(series, target.names[0]) if len(target.names) == 1 else [])
        if not periods:
            continue
        windows = [window for _, window in periods]
        total = headline.extra(target.names, windows, work).mixture()
        at_once = headline.extra(target.names, windows, work, same_period=True).mixture()
        totals = zip(total.estimate, *total.limits(confidence), strict=True)
        same = zip(at_once.estimate, *at_once.limits(confidence), strict=True)
        for (name, (first, last)), extra, same_period in zip(periods, totals, same, strict=True):
            row: Row = {"exposure": target.label, "period": name}
            row |= {"start": calendar.labels[first], "end": calendar.labels[last]}
            row |= Interval(*same_period).cells("same_period")
            rows.append(row | rates(Interval(*extra), *amounts(series, target, first, last)))
    if not rows:
        return
    priced = any(each.spend is not None for each in series.exposures.values())
    columns = [
        EXPOSURE,
        Column("period", "Period", "text"),
        calendar.column("start", "From"),
        calendar.column("end", "To"),
        Column("points", "Units of exposure", decimals=0),
        *limit_columns(confidence, EXTRA),
        *limit_columns(confidence, Column("same_period", "In the same period", decimals=0), "same_period_"),
        *rate_columns(rows, confidence),
        *(cost_columns(confidence) if priced else ()),
    ]
    footnotes = [
        "A burst's period runs until the next burst starts, so that it holds the burst's echo.",
        "Unless an exposure's effect is a curve, bursts share one effect, so this cannot show which worked best.",
        "These intervals are for the model as specified, and are not widened for other baselines or a wild period.",
    ]
    yield Table.of("impact_by_period", "Impact by burst or period", "answers", columns, shown(rows, columns), footnotes)


def _own_periods(series: Series, name: str) -> list[tuple[str, Window]]:
    """Bursts, parted by a week or more without the exposure; failing those, calendar years."""
    calendar, exposure = series.calendar, series.exposures[name]
    running = exposure.values != 0
    starts = [first for first, _ in runs(running, calendar.per_week - 1)]
    names = [f"Burst {number}" for number in range(1, len(starts) + 1)]
    if exposure.is_step or exposure.is_always_on or len(starts) > _MOST_BURSTS:
        if not calendar.per_year > 1:
            return []
        years = calendar.starts.astype("datetime64[Y]")
        starts = [int(np.argmax(years == year)) for year in np.unique(years[running])]
        names = [str(years[first]) for first in starts]
    ends = [*(first - 1 for first in starts[1:]), calendar.length - 1]
    return list(zip(names, zip(starts, ends, strict=True), strict=True))


def counterfactual_results(
    series: Series, impacts: list[Impact], confidence: float, work: Work
) -> Iterator[Table | Figure]:
    """Period by period if the series is not too long. The figure is by week, whose cycle would hide the impact."""
    calendar, drawn = series.calendar, [each for each in impacts if each.target.together or len(each.target.names) == 1]
    week, length = calendar.per_week, calendar.length
    spans = [1, max(week // 7, 1), *(week * weeks for weeks in _WEEK_SPANS), length // _MOST_POINTS + 1]
    finest = next(span for span in spans if length <= _MOST_POINTS * span)
    table = _counterfactual_table("with_and_without", series, drawn, finest, confidence, work)
    if finest < week and length >= _FEWEST_WEEKS * week:
        yield table
        table = _counterfactual_table("with_and_without_weekly", series, drawn, week, confidence, work)
    yield table
    layers = (
        Layer("line", table.name, "time", "with", "With"),
        Layer("dashed", table.name, "time", "without", "Without", ("without_lower", "without_upper")),
    )
    caption = f"The gap between the lines is the impact, and the band its {confidence_label(confidence)} interval."
    y_title = f"Expected count per {calendar.period}"
    yield Figure("with_and_without", table.title, "answers", caption, "", y_title, layers, "exposure", key=True)


def _counterfactual_table(
    name: str, series: Series, impacts: list[Impact], span: int, confidence: float, work: Work
) -> Table:
    calendar, blocks = series.calendar, []
    for impact in impacts:
        groups, sizes = np.unique(series.positions[series.credited(impact.target.names)] // span, return_counts=True)
        whole = groups < calendar.length // span  # Part of a week is not like the others, and would look like a jump.
        groups, sizes = groups[whole], sizes[whole]
        windows = [(group * span, group * span + span - 1) for group in groups]
        found = impact.sums.headline.extra(impact.target.names, windows, work)
        extra = found.mixture()
        counts = replace(extra, values=np.asarray(found.expected)).estimate
        estimate, (lower, upper) = extra.estimate, extra.limits(confidence)
        sums = {"with": counts, "extra": estimate, "lower": lower, "upper": upper}
        ends = {"without": estimate, "without_lower": upper, "without_upper": lower}
        sums |= {key: np.maximum(counts - added, 0) for key, added in ends.items()}
        block: Row = {"exposure": impact.target.label, "time": calendar.labels[groups * span]}
        blocks.append(block | {key: values / sizes for key, values in sums.items()})
    columns = [
        EXPOSURE,
        calendar.column(title="From" if span > 1 else ""),
        Column("with", "Expected with it", decimals=1),
        *limit_columns(confidence, Column("without", "Expected without it", decimals=1), "without_"),
        *limit_columns(confidence, Column("extra", "Extra counts", decimals=1)),
    ]
    weeks, rest = divmod(span, calendar.per_week)
    length = counted(weeks, "week") if calendar.has_weekdays and not rest else counted(span, calendar.period)
    averaged = "" if span == 1 else ", by week" if span == calendar.per_week else f", averaged over {length}"
    return Table.of(name, f"Counts with and without each exposure{averaged}", "answers", columns, blocks)
