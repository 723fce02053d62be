"""What is said of the markets, and the checks on them."""

from collections.abc import Iterator

import numpy as np

from engine.campaign.markets.estimates.fit import MarketFit
from engine.campaign.markets.estimates.impacts import ByMarket
from engine.campaign.markets.inputs.panel import in_words
from engine.campaign.markets.report.wording import MarketWording
from engine.campaign.report.wording import cost_of_each
from engine.common.problems import Note
from engine.results.names import capitalised
from engine.text.phrases import counted, listed
from engine.text.vocabulary import unit_named

_NOTICEABLE = 0.05
_FEWEST_COMFORTABLE_PERIODS = 16


def closing(words: MarketWording) -> str:
    if words.panel.found_from("total"):
        return (
            "This was not an experiment. For what ran the same everywhere, anything else that began and ended with "
            "it, such as news, prices or offers, is counted too."
        )
    return (
        "Whatever moved all markets at once, such as New Year or the news, is not counted. Anything else that came and "
        "went with it, in the same markets, is counted too."
    )


def in_controls(part: ByMarket, rises: tuple[float, float], words: MarketWording) -> tuple[str, str]:
    """A chart's title and a finding, on whether the markets without it rose too."""
    controls, others = (f"{abs(rise):.0%} {'higher' if rise >= 0 else 'lower'}" for rise in rises)
    places, period = words.places(~part.reached), words.series.calendar.period
    finding = (
        f"{capitalised(places)} had none of it. In the {period}s with the most of it elsewhere, {words.noun} there "
        f"were {controls} than in those with the least, against {others} in the markets that had it."
    )
    if rises[0] < _NOTICEABLE:
        return "Markets without it show little or no rise", finding
    return "Markets without it rose too", f"{finding} A rise that all shared is not credited."


def between_markets(part: ByMarket, words: MarketWording) -> Iterator[str]:
    """Markets are set against each other only if their intervals part."""
    places = np.flatnonzero(part.reached).tolist()
    if len(places) < 2 or not (part.extra.lower[places] > 0).any():
        return
    markets, most = [*map(in_words, words.panel.markets)], int(part.extra.value.argmax())
    value, lower, upper = part.of(most).texts()
    yield f"{capitalised(markets[most])} had the most extra {words.noun}: about {value} ({lower} to {upper})."
    costs = {markets[place]: cost_of_each(part.of(place), part.spent[place]) for place in places}
    ranked = sorted((market for market in costs if costs[market].value > 0), key=lambda market: costs[market].value)
    if len(ranked) > 1:
        ends = [f"{words.money(costs[market])[0]} in {market}" for market in (ranked[0], ranked[-1])]
        clear = costs[ranked[0]].upper < costs[ranked[-1]].lower
        yield f"The cost of each ran from {ends[0]} to {ends[1]}{'' if clear else ', though their ranges overlap'}."


def market_notes(fit: MarketFit, words: MarketWording) -> Iterator[Note]:
    """The worst first."""
    panel, calendar = fit.panel, fit.series.calendar
    if everywhere := panel.found_from("total"):
        caveat = (
            f"{capitalised(words.activities(everywhere))} ran much the same in every market, so the markets cannot "
            "check each other. Its effect comes from the total over time."
        )
        message = f"{caveat} Other dates or weights in some markets, or a market without it, would give a surer answer."
        yield Note("same_everywhere", message, "counts.markets", "warning", caveat=caveat)
    if (periods := int(fit.series.observed.sum())) < _FEWEST_COMFORTABLE_PERIODS:
        caveat = f"With only {counted(periods, calendar.period)} of data, the answer may be less certain than it looks."
        yield Note("short_series", f"{caveat} Add earlier data.", "counts.time", "warning", caveat=caveat)
    if panel.has_fractions:
        message = (
            f'"{words.count}" has fractions. If it is a rate, sums over markets have no meaning: read the percentages '
            "and each market's own figure, or give the counts and a population column."
        )
        summed = any(np.count_nonzero(each.reached) > 1 for each in panel.exposures.values())
        caveat = "The figures have fractions. If they are rates, totals over several markets have no meaning."
        yield Note(
            "fractional_counts", message, "counts.count", "warning" if summed else "info", caveat=caveat * summed
        )
    yield from _wild(fit)
    for name in panel.channels:
        if not (unit_named(name) or panel.exposures[name].is_switch):
            kind = "per head, like rating points" if panel.exposures[name].audiences is None else "a volume, like money"
            message = f'"{name}" is taken to be {kind}. If not, put its unit (GRPs, impressions, spend) in its heading.'
            yield Note("dose_scale", message, "counts.exposures")


def _wild(fit: MarketFit) -> Iterator[Note]:
    panel = fit.panel
    pulled = np.nan_to_num(np.abs(panel.counts - fit.fits.contrast.counts))
    if cells := sorted(np.argwhere(pulled).tolist(), key=lambda cell: -pulled[*cell]):
        where = listed(
            (f"{in_words(panel.markets[place])} in {panel.total.describe(period, period)}" for period, place in cells),
            4,
        )
        message = (
            f"One market's count is far from that expected in {counted(len(cells), 'place')}: {where}. The model "
            "limits how far these can pull it. Exclude an error, or enter the event for that market."
        )
        yield Note("wild_periods", message, "counts.exclude", "warning")
