"""What the headline averages over: each model's own answer, and the answer with and without each confounder."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.campaign.estimates.headline import Headline
from engine.campaign.estimates.impact import Confounder, Impact
from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import sums_of, takes
from engine.campaign.model.design import Part
from engine.campaign.model.priors import Shape
from engine.campaign.report.wording import EXPOSURE, Row, Wording
from engine.results.figures import Figure, Layer
from engine.results.tables import Column, Table
from engine.work import Work

LEAST_CHANCE = 0.02
_BOTH = "Both, weighed by fit"


class ConfounderWords(NamedTuple):
    name: str
    remedy: str


CONFOUNDERS: dict[Confounder, ConfounderWords] = {
    "new_year": ConfounderWords(
        "the usual rise at New Year", "A January without it, or more bursts at other times of year, would settle it."
    ),
    "season": ConfounderWords("the season", "More years, with bursts in different months, would settle it."),
    "surge": ConfounderWords(
        "a surge that came on the same dates anyway",
        "More bursts at other times of year, or an area without it, would settle it.",
    ),
    "demand": ConfounderWords(
        "demand that rose or fell around it anyway",
        "More bursts, at times that have nothing to do with demand, or an area without it, would settle it.",
    ),
    "baseline": ConfounderWords(
        "a drift in the underlying trend", "A longer stretch without it, or a similar area without it, would settle it."
    ),
}
_CHOICES: dict[tuple[Part, Shape], str] = {
    ("baseline", "absent"): "No trend",
    ("baseline", "straight"): "A straight trend",
    ("baseline", "curved"): "A trend that bends",
    ("season", "absent"): "No season",
    ("season", "present"): "A season",
    ("new_year", "absent"): "Nothing special at New Year",
    ("new_year", "present"): "A change at New Year",
    ("surge", "absent"): "No surge on the main bursts' dates",
    ("surge", "present"): "A surge on those dates anyway",
    ("demand", "absent"): "No change in demand around bursts",
    ("demand", "present"): "Demand rose or fell around bursts",
    ("exposure", "negligible"): "That change was all, or nearly all",
    ("exposure", "straight"): "Steady returns",
    ("exposure", "saturating"): "Diminishing returns",
    ("exposure", "s_shaped"): "Light doses do little",
    ("exposure", "level"): "A change of level",
    ("exposure", "slope"): "A change of slope",
    ("exposure", "both"): "A change of level and slope",
}


def by_model_results(headline: Headline, impacts: list[Impact], words: Wording, work: Work) -> Iterator[Table | Figure]:
    views = {_BOTH: np.ones(len(headline.models), bool)}
    views |= {"Carry-over model": headline.carry_overs, "Adstock model": ~headline.carry_overs}
    weights = {model: headline.weights_among(chosen) for model, chosen in views.items() if chosen.any()}
    rows, in_use = [], np.max(list(weights.values()), axis=0)
    for target in (impact.target for impact in impacts):
        scenarios = (Scenario.scaled(headline.series, target.names, same_period=at_once) for at_once in (False, True))
        both = [sums_of(headline, scenario, work, weights=in_use) for scenario in scenarios]
        for model in weights:
            total, at_once = (
                each.reweighed(weights[model][in_use > 0]).mixture().intervals(words.confidence)[0] for each in both
            )
            row: Row = {
                "exposure": target.label,
                "model": model,
                **total.cells("extra", ""),
                **at_once.cells("same_period"),
            }
            rows.append(row | {"weight": np.nan if model == _BOTH else headline.weights @ views[model]})
    columns = [
        EXPOSURE,
        Column("model", "Model", "text"),
        Column("weight", "Weight", "percent", 0),
        *words.extra_columns(),
        *words.same_period_columns(),
    ]
    footnote = (
        "The carry-over model lets every count echo into the next period. The adstock model lets only the exposure "
        "linger, and puts other persistence down to the baseline and to correlated noise."
    )
    table = Table.of("impact_by_model", "Impact under each model", "model", columns, rows, [footnote])
    yield from (table, _forest(table, "model", table.title))


def sensitivity_results(impacts: list[Impact], words: Wording) -> Iterator[Table | Figure]:
    """Only where the data leave a real choice."""
    rows = []
    for impact in impacts:
        label = impact.target.label
        own = [{"exposure": label, "choice": "All, averaged", **impact.extra.cells("extra", "")}]
        for (part, shape), choice in _CHOICES.items():
            chance, mixture = impact.sums.given(partial(takes, part, shape, label))
            if LEAST_CHANCE < chance < 1 - LEAST_CHANCE:
                row = {"exposure": label, "choice": choice, "chance": chance}
                own.append(row | mixture.intervals(words.confidence)[0].cells("extra", ""))
        rows += own if len(own) > 1 else []
    if not rows:
        return
    columns = [EXPOSURE, Column("choice", "Supposing", "text"), Column("chance", "Its chance", "percent", 0)]
    footnote = "The answer averages these by their chances. What the data all but settle is not listed."
    columns += words.extra_columns()
    table = Table.of("sensitivity", "The answer under other suppositions", "answers", columns, rows, [footnote])
    yield from (table, _forest(table, "choice", "How the answer moves with what is supposed"))


def _forest(table: Table, labels: str, title: str) -> Figure:
    layers, measure = (
        (Layer("forest", table.name, "extra", labels, limits=("lower", "upper")),),
        table.column("extra").title,
    )
    return Figure(
        table.name, title, table.section, table.footnotes[0], "", "", layers, "exposure", reference=0, subtitle=measure
    )
