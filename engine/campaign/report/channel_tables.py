"""Value for money: each channel's costs and response curve, one against another, and wear-out."""

from collections.abc import Iterator

import numpy as np

from engine.campaign.estimates.channels import ChannelDifference
from engine.campaign.estimates.impact import Impact
from engine.campaign.report.wording import EXPOSURE, Row, Wording, cost_of_each, rates, shown
from engine.results.figures import Figure, Layer
from engine.results.formats import decimals_for
from engine.results.tables import P_VALUE, Column, Table
from engine.text.phrases import listed


def cost_tables(impacts: list[Impact], words: Wording) -> Iterator[Table]:
    rows = [
        {"exposure": each.target.label, **rates(each.extra, each.points, each.spent)}
        | (cost_of_each(each.response.slope, each.spent).cells("next_cost") if each.response else {})
        for each in impacts
        if not np.isnan(each.spent)
    ]
    if not rows:
        return
    columns = [EXPOSURE, *words.extra_columns(), *words.cost_columns(following=True)]
    footnotes = [
        "The next one is what a little more of the same schedule would bring, at the same price.",
        "A cost has no upper limit if the data allow that it added nothing.",
        "Spending in periods whose count is missing or excluded is left out, as is what those periods brought.",
    ]
    yield Table.of("cost", f"What extra {words.noun} cost", "answers", columns, shown(rows, columns), footnotes)


def response_results(impacts: list[Impact], words: Wording) -> Iterator[Table | Figure]:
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
    columns += [Column("points", "Amount", decimals=0), *words.extra_columns()]
    columns += words.cost_columns() if any(each.spent > 0 for each in impacts) else ()
    footnote = (
        "The same schedule throughout, made lighter or heavier. Past 100% it goes beyond anything that was tried."
    )
    table = Table.of(
        "response",
        f"Extra {words.noun} with less or more activity",
        "answers",
        columns,
        shown(rows, columns),
        [footnote],
    )
    yield from (table, _response_figure(table, [each for each in impacts if each.response], words))


def _response_figure(table: Table, channels: list[Impact], words: Wording) -> Figure:
    """Against money if every channel has a cost, since their slopes can then be compared."""
    x = "spend" if all(each.spent > 0 for each in channels) else "scale"
    layers = (
        Layer("line", "response", x, "extra", limits=("lower", "upper"), series="exposure"),
        Layer("points", "response", x, "extra", series="exposure", where={"scale": 1.0}),
    )
    clear = [each for each in channels if each.extra.lower > 0 and each.target.versus(words.series) is None]
    flattening = [words.subject(each.target) for each in clear if each.response and each.response.diminishes]
    title = "What less or more might bring" if not clear else "It is not clear whether more brings less each time"
    title = f"More {listed(flattening, 2)} brings less each time" if flattening else title
    caption, subtitle = f"A dot marks what really ran. {table.footnotes[0]}", table.title
    return Figure(
        "response",
        title,
        "answers",
        caption,
        table.column(x).title,
        "",
        layers,
        subtitle=subtitle,
        zero=True,
        key=bool(clear),
    )


def comparison_table(differences: list[ChannelDifference], words: Wording) -> Table:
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
        Column("other", "Compared with", "text", named="columns"),
        Column("measure", f"Extra {words.noun}", "text"),
        Column("per", "Per", "text"),
        *words.with_limits(Column("difference", "Difference", decimals=decimals)),
        P_VALUE,
    ]
    footnote = "Channels are compared by cost if both have one, and otherwise only if their names show the same unit."
    return Table.of("exposure_comparison", "Does one channel bring more?", "answers", columns, rows, [footnote])


def wear_out_table(p_values: dict[str, float]) -> Table:
    columns = [EXPOSURE, P_VALUE]
    rows: list[Row] = [{"exposure": name, "p_value": p_value} for name, p_value in p_values.items()]
    footnote = "A score test against a constant effect. A large p does not show that the effect held steady."
    return Table.of("wear_out", "Does an effect change over time?", "model", columns, rows, [footnote])
