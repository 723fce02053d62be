"""Value for money: each channel's costs and response curve, one against another, and wear-out."""

from collections.abc import Iterator

import numpy as np

from engine.campaign.estimates.channels import ChannelDifference
from engine.campaign.estimates.impact import Impact
from engine.campaign.report.columns import EXPOSURE, EXTRA, Row, cost_columns, cost_of_each, limit_columns, rates, shown
from engine.results.figures import Figure, Layer
from engine.results.formats import decimals_for
from engine.results.tables import P_VALUE, Column, Table
from engine.text.phrases import confidence_label


def cost_tables(impacts: list[Impact], confidence: float) -> Iterator[Table]:
    rows = [
        {"exposure": each.target.label, **rates(each.extra, each.points, each.spent)}
        | (cost_of_each(each.response.slope, each.spent).cells("next_cost") if each.response else {})
        for each in impacts
        if not np.isnan(each.spent)
    ]
    if not rows:
        return
    columns = [EXPOSURE, *limit_columns(confidence, EXTRA), *cost_columns(confidence)]
    columns += limit_columns(confidence, Column("next_cost", "Cost of the next one"), "next_cost_")
    footnotes = [
        "The next one is what a little more of the same schedule would bring, at the same price.",
        "An empty upper limit means that there is none: the data allow that the exposure added nothing.",
        "Spending in periods whose count is missing or excluded is left out, as are those periods' extra counts.",
    ]
    yield Table.of("cost", "Cost per extra count", "answers", columns, shown(rows, columns), footnotes)


def response_results(impacts: list[Impact], confidence: float) -> Iterator[Table | Figure]:
    rows = [
        {
            "exposure": each.target.label,
            "scale": scale,
            **rates(extra, scale * each.points or np.nan, scale * each.spent),
        }
        for each in impacts
        if each.response
        for scale, extra in each.response.extra.items()
    ]
    if not rows:
        return
    columns = [EXPOSURE, Column("scale", "Activity, as a share of what ran", "percent", 0)]
    columns += [Column("points", "Units of exposure", decimals=0), *limit_columns(confidence, EXTRA)]
    columns += cost_columns(confidence) if any(each.spent > 0 for each in impacts) else ()
    title = "Extra counts with less or more activity"
    footnote = (
        "Every period's activity is scaled alike. Past 100%, the heaviest periods are heavier than any that were seen, "
        "and the curve is an extrapolation."
    )
    yield Table.of("response", title, "answers", columns, shown(rows, columns), [footnote])
    layers = (Layer("line", "response", "scale", "extra", limits=("lower", "upper")),)
    caption = (
        f"A curve that flattens shows diminishing returns. The band is its {confidence_label(confidence)} interval."
    )
    axes = columns[1].title, EXTRA.title
    yield Figure("response", title, "answers", f"{caption} {footnote}", *axes, layers, "exposure", reference=0)


def comparison_table(differences: list[ChannelDifference], confidence: float) -> Table:
    rows: list[Row] = [
        {
            "exposure": each.one,
            "other": each.other,
            "measure": "In the same period" if each.same_period else "In total",
            "per": f"{each.amount:,} {each.unit}",
            "p_value": each.p_value,
            **each.difference.cells("difference", ""),
        }
        for each in differences
    ]
    decimals = decimals_for([each.difference.value for each in differences], 1)
    columns = [
        EXPOSURE,
        Column("other", "Compared with", "text"),
        Column("measure", "Extra counts", "text"),
        Column("per", "Per", "text"),
        *limit_columns(confidence, Column("difference", "Difference", decimals=decimals)),
        P_VALUE,
    ]
    footnote = "Channels are compared by cost if both have one, and otherwise only if their names show the same unit."
    return Table.of("exposure_comparison", "Is one campaign more effective?", "answers", columns, rows, [footnote])


def wear_out_table(p_values: dict[str, float]) -> Table:
    columns = [EXPOSURE, P_VALUE]
    rows: list[Row] = [{"exposure": name, "p_value": p_value} for name, p_value in p_values.items()]
    footnote = "A score test against a constant effect. A large p does not show that the effect held steady."
    return Table.of("wear_out", "Does an exposure's effect change over time?", "answers", columns, rows, [footnote])
