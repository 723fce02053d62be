"""Each market's part: extra counts, spending and cost, and its counts with and without."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.campaign.estimates.impact import Impact
from engine.campaign.markets.estimates.fit import MarketFit
from engine.campaign.markets.estimates.impacts import ByMarket
from engine.campaign.markets.inputs.panel import in_words
from engine.campaign.markets.report.wording import MARKET, MarketWording
from engine.campaign.report.wording import EXPOSURE, Row, rates, shown
from engine.common.arrays import Flags, Floats
from engine.results.figures import Figure, Layer
from engine.results.names import capitalised
from engine.results.tables import P_VALUE, Column, Table

_MOST_IN_ANSWER = 12  # rows of a chart beside the headline
_MOST_PANELS = 12
_ALL = "All markets"


def by_market_table(parts: list[ByMarket], words: MarketWording) -> Table:
    """Market by market: the largest first, and the controls last."""
    singles = [part for part in parts if len(part.target.names) == 1]
    places = sorted(_by_size(words), key=lambda place: not any(part.reached[place] for part in singles))
    rows = [_row(part, place, words) for place in places for part in singles]
    columns = [MARKET, EXPOSURE, *words.extra_columns()]
    columns += words.cost_columns() if any(row["spend"] > 0 for row in rows) else ()
    columns += [replace(column, detail=True) for column in (*_share_columns(words), P_VALUE)]
    if any(row["points"] > 0 for row in rows):
        columns += [Column("points", "Amount", decimals=0, detail=True)]
        columns += [replace(column, detail=True) for column in words.rate_columns(rows)]
    footnote = (
        "A market's figure draws on the others as far as their effects are alike, and the more so the smaller it is. "
        "The limits do not add up to those of the total."
    )
    title = f"Extra {words.noun} by market and activity"
    return Table.of("impact_by_market", title, "answers", columns, shown(rows, columns), [footnote])


def lead_results(part: ByMarket, impact: Impact, words: MarketWording) -> Iterator[Table | Figure]:
    """What leads the answer, in each market and in all."""
    observed = np.nansum(words.panel.counts, axis=0)
    rows = [_row(part, place, words) | {"observed": observed[place]} for place in _by_size(words)]
    whole = {"market": _ALL, "observed": impact.observed, "reached": True} | rates(impact.extra, np.nan, impact.spent)
    whole |= impact.extra.times(1 / impact.observed).cells("share")
    columns = [MARKET, Column("observed", f"All {words.noun}", decimals=0, detail=True), *words.extra_columns()]
    columns += [*_share_columns(words), *(words.cost_columns() if impact.spent > 0 else ())]
    title = f"What {words.subject(part.target)} brought in each market"
    yield Table.of("markets", title, "answers", columns, shown([*rows, whole], columns))

    reached = sorted((row for row in rows if row["reached"]), key=lambda row: -row["share"])
    if len(reached) < 2:
        return
    columns = [MARKET, *_share_columns(words)]
    measure = f"Extra {words.noun}, as a share of the market's {words.noun}"
    yield Table.of("market_shares", measure, "description", columns, shown(reached, columns))
    first, last = reached[0], reached[-1]
    title = "No market clearly gained more than another"
    if first["share_lower"] > max(last["share_upper"], 0):
        title = f"{capitalised(in_words(first['market']))} gained a larger share than {in_words(last['market'])}"
    elif all(row["share_lower"] > 0 for row in reached):
        title = f"{capitalised(words.noun)} rose in every market that had it"
    elif all(row["share_upper"] < 0 for row in reached):
        title = f"{capitalised(words.noun)} fell in every market that had it"
    layer = Layer("forest", "market_shares", "share", "market", limits=("share_lower", "share_upper"))
    caption = "A share depends on how much ran in the market, as well as on how well it worked."
    key = len(reached) <= _MOST_IN_ANSWER
    yield Figure("market_shares", title, "answers", caption, "", "", (layer,), reference=0, key=key, subtitle=measure)


def path_results(fit: MarketFit, part: ByMarket, words: MarketWording) -> Iterator[Table | Figure]:
    """The largest markets' real counts, and those expected without. Controls come first in the choice."""
    panel, calendar = fit.panel, fit.series.calendar
    without, times = fit.without(part.target.names), calendar.labels[fit.series.positions]
    order = _by_size(words)
    controls = [place for place in order if not part.reached[place]][: _MOST_PANELS // 4]
    drawn = [*[place for place in order if part.reached[place]][: _MOST_PANELS - len(controls)], *controls]
    blocks = [
        {
            "market": panel.markets[place],
            "time": times,
            "observed": panel.counts[:, place],
            "without": np.where(panel.observed[:, place] & part.reached[place], without[:, place], np.nan),
        }
        for place in drawn
    ]
    columns = [MARKET, calendar.column(), Column("observed", "Real", decimals=0)]
    columns.append(Column("without", "Expected without it", decimals=1))
    measure = f"{capitalised(words.noun)} per {calendar.period}"
    measure += f", in {len(drawn)} of the {len(order)} markets" * (len(drawn) < len(order))
    yield Table.of("market_paths", measure, "description", columns, blocks)
    layers = (
        Layer("line", "market_paths", "time", "observed", "Real", gap_to="without"),
        Layer("dashed", "market_paths", "time", "without", "Without"),
    )
    caption = "The space between the lines is the effect, give or take chance. A market with one line had none of it."
    title = f"Each market with and without {words.subject(part.target)}"
    yield Figure("market_paths", title, "answers", caption, "", "", layers, "market", subtitle=measure, zero=True)


def control_results(part: ByMarket, words: MarketWording, title: str) -> Iterator[Table | Figure]:
    """The real counts of the markets with and without it, each relative to its own usual."""
    panel, calendar = words.panel, words.series.calendar

    def index(markets: Flags) -> Floats:
        usual = (panel.sizes * panel.populations * panel.observed)[:, markets].sum(axis=1)
        return np.nansum(panel.counts[:, markets], axis=1) / np.where(usual > 0, usual, np.nan)

    columns = [calendar.column(), Column("with", "Markets with it", "percent", 0)]
    columns.append(Column("without", "Markets without it", "percent", 0))
    block = {"time": calendar.labels[words.series.positions], "with": index(part.reached)}
    measure = f"Real {words.noun} per {calendar.period}, as a share of each group's own average"
    yield Table.of("control_markets", measure, "description", columns, [block | {"without": index(~part.reached)}])
    layers = tuple(Layer("line", "control_markets", "time", each.name, each.title) for each in columns[1:])
    caption = "Where both lines rise, something else was at work. The answer rests on how they differ."
    yield Figure("control_markets", title, "answers", caption, "", "", layers, subtitle=measure, zero=True)


def _by_size(words: MarketWording) -> list[int]:
    return [int(place) for place in np.argsort(-words.panel.sizes, kind="stable")]


def _share_columns(words: MarketWording) -> tuple[Column, ...]:
    return words.with_limits(Column("share", f"Share of its {words.noun}", "percent", 1), "share_")


def _row(part: ByMarket, place: int, words: MarketWording) -> Row:
    extra, reached = part.of(place), bool(part.reached[place])
    row: Row = {"market": words.panel.markets[place], "exposure": part.target.label, "reached": reached}
    if not reached:
        return row | extra.cells("extra", "") | {"points": part.points[place], "spend": part.spent[place]}
    row |= rates(extra, float(part.points[place]) or np.nan, float(part.spent[place]))
    share = extra.times(1 / float(np.nansum(words.panel.counts[:, place])))
    return row | share.cells("share") | {"p_value": part.p_values[place]}
