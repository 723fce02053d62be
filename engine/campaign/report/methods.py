"""The methods paragraph, ready for a paper."""

import numpy as np

from engine import __version__
from engine.campaign.estimates.estimation import Estimation
from engine.recipe.counts import Counts
from engine.text.phrases import confidence_label, counted, listed

_FORMS = {
    "additive": "an additive quasi-Poisson regression (identity link)",
    "multiplicative": "a multiplicative quasi-Poisson regression (log link)",
    "zero_inflated": "a zero-inflated Poisson regression (log link, with a constant chance of an extra zero)",
}
_BASELINES = {"curve": "a smooth baseline", "line": "a linear trend", "constant": "a constant"}
_CYCLES = {"weekday": "day of the week", "hour": "hour of the day", "season": "annual harmonics"}


def methods_paragraph(estimation: Estimation, settings: Counts, confidence: float) -> str:
    sentences = [*_model(estimation, settings), _errors(estimation, settings)]
    if estimation.fitted.targets:
        sentences += _impact(estimation, confidence)
    return " ".join([*sentences, f"The analysis used Driftline {__version__}."])


def _model(estimation: Estimation, settings: Counts) -> list[str]:
    specification, design = estimation.fitted.specification, estimation.headline.regression.design
    series, calendar = design.series, design.series.calendar
    terms = [_BASELINES[specification.baseline]] if specification.baseline != "none" else []
    if specification.carry_over != "none":
        lag = "the previous count" if specification.form == "additive" else "the log of one plus the previous count"
        how = "that varied smoothly over time" if specification.carry_over == "curve" else "that was constant over time"
        terms.append(f"{lag} (with a coefficient {how})")
    terms += [*(_CYCLES[cycle] for cycle in specification.cycles), *series.controls]
    for name, lags in specification.lags.items():
        details = [f"with {counted(lags, 'lag')}"] * bool(lags) + ["varying smoothly"] * (name in specification.varying)
        terms.append(f"{name} ({', '.join(details)})" if details else name)
    sentences = [
        f"We modelled {settings.count} in {counted(len(design.counts), calendar.period)} "
        f"({series.describe(0, -1)}) by {_FORMS[specification.form]} "
        f"on {listed(terms, 200)}."
    ]
    if sum(term.part == "carry_over" for term in design.terms) > 1:
        sentences.append("The previous count's coefficient also differed over the week.")
    if settings.population:
        sentences.append(f"Counts were modelled as rates of {settings.population}.")
    if any(term.roughness is not None for term in design.terms):
        sentences.append(
            f"Smooth terms were cubic P-splines (up to {specification.basis_size} B-splines, second-order penalty), "
            "with smoothness chosen by REML."
        )
    if series.excluded.any():
        sentences.append(f"We excluded {counted(series.excluded.sum(), calendar.period)}.")
    if len(series) < series.positions[-1] - series.positions[0] + 1:
        sentences.append("After a closed period, the previous count was that of the last open one.")
    return sentences


def _errors(estimation: Estimation, settings: Counts) -> str:
    regression, source = estimation.headline.regression, "the model's covariance"
    if estimation.bootstrap.usable:
        block = regression.autocorrelation.block
        kind = "parametric" if regression.family.extras else settings.resampling
        blocks = f", blocks of {block} periods" if block > 1 and kind == "residual" else ""
        source = f"{estimation.bootstrap.done:,} {kind} bootstrap replicates (seed {settings.seed}{blocks})"
    return (
        f"Standard errors came from {source}, with the uncertainty of the smoothing, or from a sandwich estimate that "
        "allows for uneven dispersion and autocorrelation where that was clearly larger."
    )


def _impact(estimation: Estimation, confidence: float) -> list[str]:
    headline, specification = estimation.headline, estimation.fitted.specification
    decay = headline.adstock.decay
    memory = "" if np.isnan(decay) else f", geometric adstock (mean decay {decay:.2f} a period)"
    return [
        "Impact was the difference between expected counts with each exposure and with it at zero, including effects "
        "carried into later periods.",
        f"We also estimated it by a model with no lagged count, {_BASELINES[specification.adstock_baseline]}{memory} "
        "and errors made of an AR(1) process plus independent noise.",
        f"The estimates were averaged with weights of {headline.weights[0]:.2f} and {headline.weights[1]:.2f}, from "
        f"the quasi-AIC of their one-step predictions, and {confidence_label(confidence)} intervals are quantiles of "
        "the mixture of their delta-method distributions.",
        "Where another baseline that fitted as well, or leaving out one wild period, changed an estimate materially, "
        "its interval was widened to span both.",
    ]
