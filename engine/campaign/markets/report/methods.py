"""The methods paragraph for markets, ready for a paper."""

from collections.abc import Iterator

import numpy as np

from engine import __version__
from engine.campaign.markets.estimates.fit import MarketFit
from engine.campaign.model.averaged import WILD
from engine.recipe.counts import Counts
from engine.text.phrases import confidence_label, counted, listed


def methods_paragraph(fit: MarketFit, settings: Counts, confidence: float) -> str:
    return " ".join(_sentences(fit, settings, confidence))


def _sentences(fit: MarketFit, settings: Counts, confidence: float) -> Iterator[str]:
    panel, series = fit.panel, fit.series
    rates = f", as rates of {settings.population}" if settings.population else ""
    yield (
        f"We modelled {settings.count} in {len(panel.markets)} markets over "
        f"{counted(series.observed.sum(), series.calendar.period)} ({series.describe(0, -1)}){rates}, by a "
        f"quasi-Poisson regression with a log link and a free effect for each {series.calendar.period}."
    )
    yield (
        "Each market had its own level, slow trend, cycles, response to the shared effects, and errors made of an "
        "AR(1) process plus independent noise, whose variances were estimated by restricted Whittle likelihood."
    )
    if panel.controls:
        yield f"We adjusted for {listed(panel.controls, 200)}."
    if names := panel.found_from("contrast"):
        yield (
            f"The impact of {listed(names, 20)} came from differences between markets in the same period. It was the "
            "difference between expected counts with each exposure and with it at zero, averaged by marginal "
            "likelihood over the shape of the response. Markets' own effects were partly pooled, with an estimated "
            f"standard deviation of {fit.fits.contrast.spread:.0%} of the common effect."
        )
    if names := panel.found_from("total"):
        yield (
            f"Since {listed(names, 20)} hardly differed between markets, the impact came from their total, as a "
            "Bayesian average of adstock and carry-over regressions that allowed for trend, season and New Year."
        )
    if names := panel.found_from("match"):
        yield (
            f"For {listed(names, 20)}, each affected market was compared with a synthetic control: the unaffected "
            "markets, scaled to its size, with non-negative ridge-penalised weights fitted to the earlier periods. The "
            "remaining gap was carried forward by its best linear prediction, whose error gave the interval."
        )
    if wild := np.count_nonzero(np.nan_to_num(panel.counts - fit.fits.contrast.counts)):
        yield f"We winsorised {counted(int(wild), 'wild count')} at {WILD} robust standard deviations."
    yield f"Intervals are {confidence_label(confidence)}. The analysis used Driftline {__version__}."
