"""The headline as tables: extra counts, their share, rate and cost, each model's own answer, and sensitivity."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from engine.campaign.estimates.estimation import Estimation
from engine.campaign.estimates.impact import Impact, amounts
from engine.campaign.estimates.mixture import Mixture
from engine.campaign.inputs.series import Series
from engine.campaign.model.targets import Target
from engine.campaign.report.model_tables import decimals_for, limit_columns
from engine.results.figures import Figure, Layer
from engine.results.intervals import Interval
from engine.results.tables import P_VALUE, Column, Table
from engine.text.phrases import confidence_label
from engine.work import Work

Row = dict[str, Any]

EXPOSURE = Column("exposure", "Exposure", "text")
EXTRA = Column("extra", "Extra counts", decimals=0)
IN_TOTAL = "In total"
MODELS = ("Carry-over model", "Adstock model")


def shown(rows: list[Row], columns: list[Column]) -> list[Row]:
    """Rows that several tables share, cut down to the columns of one."""
    return [{column.name: row[column.name] for column in columns if column.name in row} for row in rows]


def summarised(mixture: Mixture, confidence: float, name: str = "extra", prefix: str = "") -> Row:
    return Interval(mixture.estimate, *mixture.limits(confidence)).cells(name, prefix)


def rates(extra: Interval, points: float, spent: float) -> Row:
    """Where the extra counts could be none, their cost has no upper limit, and that cell is empty."""
    costs = [spent / each if each > 0 and spent > 0 else np.nan for each in (extra.value, extra.upper, extra.lower)]
    row = {"points": points, "spend": spent, **extra.cells("extra", ""), **Interval(*costs).cells("cost")}
    return row | extra.map(lambda each: 100 * each / points).cells("per_100")


def rate_columns(rows: list[Row], confidence: float) -> tuple[Column, ...]:
    per_100 = np.array([row.get("per_100", np.nan) for row in rows], float)
    column = Column("per_100", "Per 100 of the exposure", decimals=decimals_for(per_100 / 10, 1))
    return () if np.isnan(per_100).all() else limit_columns(confidence, column, "per_100_")


def cost_columns(confidence: float) -> tuple[Column, ...]:
    costs = limit_columns(confidence, Column("cost", "Cost per extra count"), "cost_")
    return Column("spend", "Spent", decimals=0), *(replace(column, detail=False) for column in costs)


def headline_tables(series: Series, targets: list[Target], impacts: list[Impact], confidence: float) -> Iterator[Table]:
    found = {impact.target: _headline_row(series, impact, confidence) for impact in impacts}
    rows = {
        target: found.get(target, {"exposure": target.label, "caveat": "Only a joint effect"}) for target in targets
    }
    for name, title, joint in (("impact", "Impact of each exposure", False), ("joint_impact", "Joint impact", True)):
        chosen = [row for target, row in rows.items() if (len(target.names) > 1) == joint]
        if chosen or not joint:
            yield _headline_table(name, title, chosen, any(each.doubtful for each in impacts), confidence)
    if priced := [row for row in found.values() if not np.isnan(np.asarray(row["spend"]))]:
        columns = [EXPOSURE, *limit_columns(confidence, EXTRA), *cost_columns(confidence)]
        footnotes = [
            "An empty upper limit means that there is none: the data allow that the exposure added nothing.",
            "Spending in periods whose count is missing or excluded is left out, as are those periods' extra counts.",
        ]
        yield Table.of("cost", "Cost per extra count", "answers", columns, shown(priced, columns), footnotes)


def _headline_row(series: Series, impact: Impact, confidence: float) -> Row:
    extra = Interval(float(impact.total.estimate[0]), *impact.limits(confidence))
    everything = float(series.counts[series.credited(impact.target.names)].sum())
    caveats = ["the baseline"] * bool(impact.rivals) + ["one wild period"] * bool(impact.without_wild)
    row: Row = {
        "exposure": impact.target.label,
        "p_value": impact.p_value,
        "caveat": f"Hangs on {' and '.join(caveats)}" if caveats else None,
        **rates(extra, *amounts(series, impact.target)),
        **extra.map(lambda each: each / everything).cells("share"),
    }
    if len(impact.target.names) == 1:
        row |= _yardsticks(series, impact.target.label, extra)
    if impact.without_wild:
        row |= summarised(impact.total, confidence, "with_wild", "with_wild_")
        row |= summarised(impact.without_wild.totals[impact.target], confidence, "without_wild", "without_wild_")
    return row


def _yardsticks(series: Series, name: str, extra: Interval) -> Row:
    """A step's share of all counts depends on how long the series ran before it, so it also gets its own change."""
    exposure, row = series.exposures[name], Row()
    if exposure.origin or exposure.is_always_on:
        row["versus"] = exposure.origin
    during = series.counts[series.credited([name]) & (exposure.values[series.positions] != 0)].sum()
    if exposure.is_step and extra.upper < during:
        row |= extra.map(lambda each: each / (during - each)).cells("change")
    return row


def _headline_table(name: str, title: str, rows: list[Row], widened: bool, confidence: float) -> Table:
    columns = [
        EXPOSURE,
        *limit_columns(confidence, EXTRA),
        P_VALUE,
        *limit_columns(confidence, Column("share", "Share of all counts", "percent", 1), "share_"),
        *rate_columns(rows, confidence),
        Column("caveat", "Caveat", "text"),
    ]
    footnotes = [
        "Extra counts are those expected with the exposure less those expected with it at zero, or at the value "
        "shown, over the periods in which both are known, echo included. They weigh two models by fit, and are "
        "not proof of cause."
    ]
    if any("change" in row for row in rows):
        columns[-1:-1] = limit_columns(confidence, Column("change", "Change while in force", "percent", 1), "change_")
    if held_at := [row["versus"] for row in rows if "versus" in row]:
        columns.insert(
            -1, Column("versus", "Compared with holding it at", decimals=2 * any(each % 1 for each in held_at))
        )
    if widened:
        footnotes.append("Where the answer hangs on a choice, the interval spans the answers under each choice.")
    if any("without_wild" in row for row in rows):
        for key, heading in (("with_wild", "With the wild period"), ("without_wild", "Without the wild period")):
            columns += limit_columns(confidence, Column(key, heading, decimals=0), f"{key}_")
    return Table.of(name, title, "answers", columns, shown(rows, columns), footnotes)


def by_model_results(impacts: list[Impact], confidence: float, work: Work) -> Iterator[Table | Figure]:
    rows = []
    for impact in impacts:
        total, at_once = impact.total, impact.sums.headline.total(impact.target.names, work, same_period=True).mixture()
        views = [("Both, weighed by fit", np.nan, total, at_once)]
        views += [
            (name, total.weights[each], total.under(each), at_once.under(each)) for each, name in enumerate(MODELS)
        ]
        for model, weight, whole, same in views:
            row: Row = {"exposure": impact.target.label, "model": model, "weight": weight}
            rows.append(
                row | summarised(whole, confidence) | summarised(same, confidence, "same_period", "same_period_")
            )
    columns = [
        EXPOSURE,
        Column("model", "Model", "text"),
        Column("weight", "Weight", "percent", 0),
        *limit_columns(confidence, EXTRA),
        *limit_columns(confidence, Column("same_period", "In the same period", decimals=0), "same_period_"),
    ]
    title = "Impact under each model"
    footnote = (
        "The carry-over model lets every count echo into the next period. The adstock model lets only the exposure "
        "linger, and puts other persistence down to the baseline and to correlated noise."
    )
    yield Table.of("impact_by_model", title, "answers", columns, rows, [footnote])
    yield _forest("impact_by_model", title, "model", f"{footnote} Lines are {confidence_label(confidence)} intervals.")


def sensitivity_results(estimation: Estimation, impacts: list[Impact], confidence: float) -> Iterator[Table | Figure]:
    scrutiny, rows = estimation.scrutiny, []
    for impact in impacts:
        answers = [("As specified", impact.total, True)]
        for variant in (*scrutiny.variants, *filter(None, [scrutiny.without_wild])):
            answers.append((variant.description, variant.totals[impact.target], variant.plausible))
        for choice, total, plausible in answers:
            row: Row = {"exposure": impact.target.label, "choice": choice, "fits_worse": not plausible}
            rows.append(row | summarised(total, confidence))
    columns = [EXPOSURE, Column("choice", "Choice", "text"), *limit_columns(confidence, EXTRA)]
    columns.append(Column("fits_worse", "Fits clearly worse", "flag"))
    title = "How the impact moves with the baseline and the smoothness"
    footnote = "Each line refits both models. More B-splines let a curve bend more sharply."
    yield Table.of("sensitivity", title, "answers", columns, rows, [footnote])
    yield _forest("sensitivity", title, "choice", f"{footnote} Lines are {confidence_label(confidence)} intervals.")


def comparison_figure(confidence: float) -> Figure:
    """For an analysis that is repeated. Shares can be compared between places of different sizes."""
    layer = Layer("forest", "comparison", "share", "part", limits=("share_lower", "share_upper"))
    caption = f"Each exposure's extra counts as a share of all counts, with {confidence_label(confidence)} intervals."
    title, axis = "Impact, compared", "Share of all counts"
    return Figure("comparison", title, "answers", caption, axis, "", (layer,), "exposure", reference=0, key=True)


def _forest(table: str, title: str, labels: str, caption: str) -> Figure:
    layer = Layer("forest", table, "extra", labels, limits=("lower", "upper"))
    return Figure(table, title, "answers", caption, EXTRA.title, "", (layer,), panels="exposure", reference=0)


def comparison_tables(series: Series, impacts: list[Impact], confidence: float, work: Work) -> Iterator[Table]:
    """Whether one campaign brings more per unit than another, at once and in all."""
    rated = {each: points for each in impacts if (points := amounts(series, each.target)[0]) > 0}
    rated = {each: points for each, points in rated.items() if not series.exposures[each.target.label].is_always_on}
    if len(rated) < 2:
        return
    at_once = {each: each.sums.headline.total(each.target.names, work, same_period=True) for each in rated}
    rows: list[Row] = []
    for one, other in combinations(rated, 2):
        for measure, sums in ((IN_TOTAL, {each: each.sums for each in rated}), ("In the same period", at_once)):
            difference = sums[one].contrast(100 / rated[one], sums[other], 100 / rated[other]).mixture()
            row: Row = {"exposure": one.target.label, "other": other.target.label, "measure": measure}
            rows.append(row | {"p_value": difference.p_value} | summarised(difference, confidence, "difference"))
    decimals = decimals_for(np.array([row["difference"] for row in rows]), 1)
    columns = [
        EXPOSURE,
        Column("other", "Compared with", "text"),
        Column("measure", "Extra counts", "text"),
        *limit_columns(confidence, Column("difference", "Difference per 100 units", decimals=decimals)),
        P_VALUE,
    ]
    footnote = "The comparison has meaning only if the two exposures are measured in the same units."
    yield Table.of("exposure_comparison", "Is one campaign more effective?", "answers", columns, rows, [footnote])


def wear_out_table(p_values: dict[str, float]) -> Table:
    columns = [EXPOSURE, P_VALUE]
    rows: list[Row] = [{"exposure": name, "p_value": p_value} for name, p_value in p_values.items()]
    footnote = "A score test against a constant effect. A large p does not show that the effect held steady."
    return Table.of("wear_out", "Does an exposure's effect change over time?", "answers", columns, rows, [footnote])
