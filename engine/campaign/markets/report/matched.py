"""A policy or an event in some markets, beside its weighted controls."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import special

from engine.campaign.estimates.impact import Impact
from engine.campaign.markets.estimates.fit import MarketFit
from engine.campaign.markets.inputs.panel import in_words
from engine.campaign.markets.model.matching import Match
from engine.campaign.markets.report.wording import MARKET, MarketWording
from engine.campaign.report.answer import signed_number
from engine.campaign.report.counterfactual import chart_title
from engine.campaign.report.wording import EXPOSURE, Row, either_way
from engine.common.arrays import Flags, Floats
from engine.results.figures import Figure, Layer
from engine.results.formats import decimals_for
from engine.results.intervals import Interval
from engine.results.names import capitalised
from engine.results.report import KeyNumber
from engine.results.tables import Column, Table
from engine.text.phrases import counted, listed

_LEAST_WEIGHT = 0.005
_MOST_DRAWN = 10
_PEOPLE = 100_000


@dataclass(frozen=True, eq=False)
class Matched:
    fit: MarketFit
    impact: Impact

    @property
    def name(self) -> str:
        return self.impact.target.label

    @property
    def match(self) -> Match:
        return self.fit.fits.matches[self.name]

    @cached_property
    def compared(self) -> Flags:
        """Periods by treated markets."""
        return self.fit.panel.observed[:, self.match.treated] & ~np.isnan(self.match.without)

    @cached_property
    def paths(self) -> Floats:
        """The treated markets' real counts, and their controls'."""
        both = np.array([self.fit.panel.counts[:, self.match.treated], self.match.without])
        return np.where(self.compared.any(axis=1), np.where(self.compared, both, 0).sum(axis=2), np.nan)

    @property
    def average(self) -> Interval:
        """For one market in one period, which is the figure to quote if the counts are rates."""
        return self.impact.extra.times(1 / self.match.in_force.sum())

    @property
    def change(self) -> Interval:
        observed = self.fit.panel.counts[:, self.match.treated][self.match.in_force].sum()
        return self.impact.extra.map(lambda extra: extra / max(observed - extra, 1e-9 * observed + 1e-100))

    @cached_property
    def miss(self) -> float:
        """The root mean square gap before it began, as a share of the counts."""
        real, controls = self.paths[:, : self.match.in_force.any(axis=1).argmax()]
        return float(np.sqrt(np.nanmean((real - controls) ** 2)) / np.nanmean(real))

    @cached_property
    def weights(self) -> dict[str, float]:
        """Over all of the treated markets, the heaviest first."""
        sizes = self.fit.panel.sizes[self.match.treated] * self.match.in_force.any(axis=0)
        weights = np.average(self.match.weights, axis=0, weights=sizes)
        return {self.fit.panel.markets[each]: float(weights[each]) for each in np.argsort(-weights) if weights[each]}


def matched_results(policies: list[Matched], words: MarketWording, leads: bool) -> Iterator[Table | Figure]:
    yield _summary_table(policies, words)
    yield (paths := _paths_table(policies, words))
    layers: tuple[Layer, ...] = (
        Layer("line", paths.name, "time", "observed", "Real", gap_to="without"),
        Layer("dashed", paths.name, "time", "without", "Weighted controls", ("without_lower", "without_upper")),
    )
    one, panels = len(policies) == 1, None if len(policies) == 1 else "exposure"
    title = chart_title(policies[0].impact, words) if one else "Each policy's markets, and their weighted controls"
    caption = (
        "The controls were mixed to match the time before it began. From then on, the space between the lines is "
        "the effect."
    )
    if one:
        layers += (Layer("bars", paths.name, "time", "in_force", panel="In force", strip=True),)
    yield Figure(
        paths.name, title, "answers", caption, "", "", layers, panels, key=leads, subtitle=paths.title, zero=True
    )

    yield from _weight_results(policies, leads)


def _weight_results(policies: list[Matched], leads: bool) -> Iterator[Table | Figure]:
    rows = [
        [
            {"exposure": policy.name, "market": market, "weight": weight}
            for market, weight in policy.weights.items()
            if weight >= _LEAST_WEIGHT
        ]
        for policy in policies
    ]
    columns = [EXPOSURE, MARKET, Column("weight", "Weight", "percent", 1)]
    footnote = "Each control is first scaled to the size of the market that it stands in for."
    yield Table.of("control_weights", "The controls and their weights", "answers", columns, chain(*rows), [footnote])
    if max(map(len, rows)) > 1:
        name, title, measure = "heaviest_controls", "The controls that count most", "Weight in the comparison"
        yield Table.of(name, title, "description", columns, chain(*(each[:_MOST_DRAWN] for each in rows)))
        layers, panels = (Layer("forest", name, "weight", "market"),), "exposure" if len(rows) > 1 else None
        yield Figure(name, title, "answers", footnote, "", "", layers, panels, key=leads, subtitle=measure, zero=True)


def matched_numbers(policy: Matched, words: MarketWording) -> tuple[KeyNumber, ...]:
    each = "each market's " if len(policy.match.treated) > 1 else ""
    return (
        signed_number(f"{capitalised(words.noun)} while in force", policy.change.times(100), "%"),
        signed_number(f"In {each or 'an '}average {words.series.calendar.period}", policy.average),
        signed_number("In all", policy.impact.extra),
    )


def matched_finding(policy: Matched, words: MarketWording) -> str:
    heaviest = [
        f"{in_words(market)} ({weight:.0%})" for market, weight in policy.weights.items() if weight >= _LEAST_WEIGHT
    ]
    mix = f"a weighted mix of {counted(len(heaviest), 'market')} without it, led by {listed(heaviest[:3])}"
    mix = mix if len(heaviest) > 1 else in_words(next(iter(policy.weights)))
    value, lower, upper = either_way(policy.average)
    period, each = words.series.calendar.period, " in each market" * (len(policy.match.treated) > 1)
    return (
        f"{capitalised(words.subject(policy.impact.target))} is compared with {mix}. Before it began, the two usually "
        f"differed by about {policy.miss:.1%}. While in force, there were on average {value} {words.noun} a {period}"
        f"{each} ({lower} to {upper})."
    )


def _summary_table(policies: list[Matched], words: MarketWording) -> Table:
    rows: list[Row] = [
        {
            "exposure": policy.name,
            "markets": len(policy.match.treated),
            "controls": sum(weight >= _LEAST_WEIGHT for weight in policy.weights.values()),
            "miss": policy.miss,
        }
        | policy.average.cells("average")
        | policy.change.cells("change")
        for policy in policies
    ]
    average = Column("average", f"Average change a {words.series.calendar.period}")
    columns = [
        EXPOSURE,
        Column("markets", "Markets", "integer"),
        Column("controls", "Controls", "integer"),
        *words.with_limits(average, "average_"),
        *words.with_limits(Column("change", "Change while in force", "percent", 1), "change_"),
        Column("miss", "Usual gap before it", "percent", 1),
    ]
    footnote = "The average is for one market in one period. Anything that lasted after it ended is not counted."
    return Table.of("matched", "The change against weighted controls", "answers", columns, rows, [footnote])


def _paths_table(policies: list[Matched], words: MarketWording) -> Table:
    """As rates if there is a population, and averaged over the markets if the counts seem to be rates already."""
    panel, calendar, blocks = words.panel, words.series.calendar, []
    averaged = panel.has_fractions and any(len(policy.match.treated) > 1 for policy in policies)
    for policy in policies:
        match, scale = policy.match, np.ones(len(panel.counts))
        if panel.people is not None:
            scale = ((panel.populations * panel.people)[:, match.treated] * policy.compared).sum(axis=1) / _PEOPLE
        elif averaged:
            scale = policy.compared.sum(axis=1)
        scale = np.where(scale > 0, scale, np.nan)
        real, controls = policy.paths / scale
        reach = special.stdtrit(match.df, (1 + words.confidence) / 2) * np.linalg.norm(match.errors_by_period, axis=1)
        reach = np.where(match.in_force.any(axis=1), reach / scale, np.nan)
        block: Row = {"exposure": policy.name, "time": calendar.labels[words.series.positions], "observed": real}
        block["in_force"] = match.in_force.sum(axis=1)
        blocks.append(block | Interval.around(controls, reach).map(lambda each: each.clip(0)).cells("without"))
    decimals = decimals_for(np.nanmean(blocks[0]["observed"]) / 10, 1)
    columns = [EXPOSURE, calendar.column(), Column("observed", "Real", decimals=decimals)]
    columns += words.with_limits(Column("without", "Weighted controls", decimals=decimals), "without_")
    columns.append(Column("in_force", "Markets in which it applied", "integer"))
    per = f"{_PEOPLE:,} people a " * (panel.people is not None) + calendar.period
    title = f"{capitalised(words.noun)} per {per}{', in the average market' * (averaged and panel.people is None)}"
    return Table.of("match", title, "description", columns, blocks)
