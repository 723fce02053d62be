"""The headline as tables: extra counts with their share and rate, what a policy changed, and each burst's part."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.campaign.estimates.impact import Impact, amounts
from engine.campaign.estimates.policies import first_year
from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import Fit, Window, sums_of
from engine.campaign.inputs.series import Series
from engine.campaign.model.targets import Target
from engine.campaign.report.doubts import CONFOUNDERS
from engine.campaign.report.wording import EXPOSURE, Row, Wording, rates, shown
from engine.common.stretches import runs
from engine.recipe.counts import Span
from engine.results.figures import Figure, Layer
from engine.results.names import capitalised
from engine.results.tables import P_VALUE, Column, Table
from engine.work import Work

_MOST_BURSTS = 40


def headline_tables(series: Series, targets: list[Target], impacts: list[Impact], words: Wording) -> Iterator[Table]:
    found = {impact.target: _headline_row(series, impact) for impact in impacts}
    rows = {each: found.get(each, {"exposure": each.label, "caveat": "Only a joint effect"}) for each in targets}
    for name, title, joint in (
        ("impact", "What each one brought", False),
        ("joint_impact", "What they brought together", True),
    ):
        chosen = [row for target, row in rows.items() if (len(target.names) > 1) == joint]
        if chosen or not joint:
            yield _headline_table(name, title, chosen, words)
    if policies := {each.target.label: each.policy for each in impacts if each.policy}:
        titles = {"at_first": "Change at first", "at_last": "Change by the end"}
        columns = [EXPOSURE]
        for key, title in titles.items():
            columns += words.with_limits(Column(key, title, "percent", 1), f"{key}_")
        lines = [
            {"exposure": name} | policy.at_first.cells("at_first") | policy.at_last.cells("at_last")
            for name, policy in policies.items()
        ]
        span = "about a month" if series.calendar.per_year >= 12 else f"one {series.calendar.period}"
        footnote = f"Each is over {span}, as a share of what was expected without the policy."
        yield Table.of("policy", "What each policy changed", "answers", columns, lines, [footnote])


def _headline_row(series: Series, impact: Impact) -> Row:
    caveats = [f"Hard to tell from {CONFOUNDERS[impact.confounder].name}"] if impact.confounder else []
    row: Row = {"exposure": impact.target.label, "p_value": impact.p_value}
    row |= rates(impact.extra, impact.points, impact.spent) | impact.extra.times(1 / impact.observed).cells("share")
    if (versus := impact.target.versus(series)) is not None:
        row["versus"] = versus
    if impact.policy:  # A step's share of all counts depends on how long the series ran before it.
        row |= impact.policy.in_force.cells("change")
    if impact.wild:
        caveats.append("Leaves out an extreme period")
        row |= impact.wild.with_it.cells("with_wild") | impact.extra.cells("without_wild")
    return row | {"caveat": ". ".join(caveats) or None}


def _headline_table(name: str, title: str, rows: list[Row], words: Wording) -> Table:
    columns = [
        EXPOSURE,
        *words.extra_columns(),
        replace(P_VALUE, detail=True),
        *_share_columns(words),
        *words.rate_columns(rows),
    ]
    if any("change" in row for row in rows):
        columns += words.with_limits(Column("change", "Change while in force", "percent", 1), "change_")
    if held_at := [row["versus"] for row in rows if "versus" in row]:
        columns.append(Column("versus", "Compared with holding it at", decimals=2 * any(each % 1 for each in held_at)))
    columns.append(Column("caveat", "Caveat", "text"))
    if any("without_wild" in row for row in rows):
        for key, heading in (("with_wild", "With the extreme period"), ("without_wild", "Without the extreme period")):
            columns += words.with_limits(Column(key, heading, decimals=0), f"{key}_")
    footnote = (
        f"Extra {words.noun} are those expected with the activity less those expected without it, or with it held at "
        "the value shown, later effects included. A negative number means fewer."
    )
    return Table.of(name, title, "answers", columns, shown(rows, columns), [footnote])


def comparison_figure(words: Wording) -> Figure:
    """For an analysis that is repeated. Shares can be compared between places of different sizes."""
    layer = Layer("forest", "comparison", "share", "part", limits=("share_lower", "share_upper"))
    caption, subtitle = "Each row is analysed on its own.", f"Extra {words.noun}, as a share of all {words.noun}"
    return Figure(
        "comparison",
        "Where it brought most",
        "answers",
        caption,
        "",
        "",
        (layer,),
        "exposure",
        reference=0,
        key=True,
        subtitle=subtitle,
    )


def whole_campaign(impacts: list[Impact], words: Wording) -> Table | None:
    """The lead's share, if it joins several activities, so that regions are ranked by what their headlines quote."""
    if not impacts or len((lead := impacts[0]).target.names) == 1:
        return None
    row = {"exposure": capitalised(words.subject(lead.target)), **lead.extra.times(1 / lead.observed).cells("share")}
    return Table.of("whole", "", "answers", [EXPOSURE, *_share_columns(words)], [row])


def _share_columns(words: Wording) -> tuple[Column, Column, Column]:
    return words.with_limits(Column("share", f"Share of all {words.noun}", "percent", 1), "share_")


def period_tables(
    headline: Fit, series: Series, impacts: list[Impact], chosen: Sequence[Span], words: Wording, work: Work
) -> Iterator[Table]:
    calendar, rows = series.calendar, list[Row]()
    asked = [
        (span.name or "Chosen period", window, window[1])
        for span in chosen
        for window in runs(calendar.covering([span], "counts.periods"))
    ]
    for target in (impact.target for impact in impacts):
        periods = asked + (_own_periods(series, target.names[0]) if len(target.names) == 1 else [])
        if not periods:
            continue
        windows = [(first, until) for _, (first, _), until in periods]
        scenarios = (Scenario.scaled(series, target.names, same_period=at_once) for at_once in (False, True))
        found = (sums_of(headline, each, work, windows).mixture().intervals(words.confidence) for each in scenarios)
        for (name, (first, last), until), extra, same_period in zip(periods, *found, strict=True):
            row: Row = {"exposure": target.label, "period": name, **same_period.cells("same_period")}
            row |= {"start": calendar.labels[first], "end": calendar.labels[last]}
            rows.append(row | rates(extra, *amounts(series, target, first, until)))
    if not rows:
        return
    bursts = any(each.comes_in_bursts for each in series.exposures.values())
    priced = any(each.spend is not None for each in series.exposures.values())
    columns = [
        EXPOSURE,
        Column("period", "Period", "text"),
        *words.span_columns(),
        *([Column("points", "Amount", decimals=0)] if any(row["points"] > 0 for row in rows) else ()),
        *words.extra_columns(),
        *words.same_period_columns(),
        *words.rate_columns(rows),
        *(words.cost_columns() if priced else ()),
    ]
    footnotes = [
        "A burst's figure includes what it brought after its end, up to the start of the next.",
        "Bursts differ here by their weight and timing alone. This cannot show which advertisement worked best.",
    ]
    yield Table.of(
        "impact_by_period",
        f"Extra {words.noun} by burst or period",
        "answers",
        columns,
        shown(rows, columns),
        footnotes if bursts else (),
    )


def _own_periods(series: Series, name: str) -> list[tuple[str, Window, int]]:
    """Bursts or, failing those, calendar years. Each has its own dates, and the last position that is summed."""
    calendar, exposure = series.calendar, series.exposures[name]
    windows = series.bursts(exposure)
    names = [f"Burst {number}" for number in range(1, len(windows) + 1)]
    if not exposure.comes_in_bursts or len(windows) > _MOST_BURSTS:
        if not calendar.per_year > 1:
            return []
        years = calendar.starts.astype("datetime64[Y]")
        windows = [runs(years == year)[0] for year in np.unique(years[exposure.values != 0])]
        names = [str(years[first]) for first, _ in windows]
    ends = [*(first - 1 for first, _ in windows[1:]), calendar.length - 1]
    periods = list(zip(names, windows, ends, strict=True))
    year = first_year(series, name) if exposure.is_step else None
    return [("First year", year, year[1]), *periods] if year else periods
