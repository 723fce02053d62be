"""The methods paragraphs, ready for a paper: first what made the headline, and then the paper's own model."""

from collections.abc import Iterator

import numpy as np

from engine import __version__
from engine.campaign.estimates.estimation import Estimation
from engine.campaign.estimates.headline import Headline
from engine.campaign.model.averaged import WILD, AveragedModel
from engine.campaign.model.design import Part
from engine.campaign.model.families import Additive
from engine.recipe.counts import Counts
from engine.text.phrases import confidence_label, counted, listed

_FORMS = {
    "additive": "an additive quasi-Poisson regression (identity link)",
    "multiplicative": "a multiplicative quasi-Poisson regression (log link)",
    "zero_inflated": "a zero-inflated Poisson regression (log link, with a constant chance of an extra zero)",
}
_BASELINES = {"curve": "a smooth baseline", "line": "a linear trend", "constant": "a constant"}
_CYCLES = {"weekday": "day of the week", "hour": "hour of the day", "season": "annual harmonics"}
_AVERAGED: dict[Part, str] = {
    "baseline": "the smoothness of the baseline",
    "season": "an annual season",
    "new_year": "a dip and surge at the turn of the year",
    "surge": "a surge on the dates of the main flights",
    "demand": "demand that rose or fell around the flights",
}
_POLICIES = {
    "auto": "a change of level, of slope or of both",
    "level": "a change of level",
    "slope": "a change of slope",
    "both": "a change of level and of slope",
    "fades": "a change that faded exponentially",
}


def allowed_for(headline: Headline) -> list[str]:
    """In a reader's words."""
    rivals: dict[Part, str] = {"baseline": "the trend", "season": "the season", "new_year": "New Year"}
    return [words for part, words in rivals.items() if len(headline.leader.design.columns_of(part))]


def methods_paragraphs(estimation: Estimation, settings: Counts, confidence: float) -> str:
    fitted = estimation.fitted
    series, calendar = fitted.headline.series, fitted.headline.series.calendar
    periods = counted(len(fitted.regression.means), calendar.period)
    opening = [f"We modelled {settings.count} in {periods} ({series.describe(0, -1)})"]
    opening[0] += f", as rates of {settings.population}." if settings.population else "."
    if series.excluded.any():
        opening.append(f"We excluded {counted(series.excluded.sum(), calendar.period)}.")
    paper = [*_paper(estimation), _errors(estimation, settings), f"The analysis used Driftline {__version__}."]
    if not fitted.targets:
        return " ".join([*opening, *paper])
    return " ".join([*opening, *_headline(estimation, settings, confidence)]) + "\n\n" + " ".join(paper)


def _headline(estimation: Estimation, settings: Counts, confidence: float) -> Iterator[str]:
    headline, series = estimation.fitted.headline, estimation.fitted.headline.series
    yield (
        "Impact was the difference between expected counts with each exposure and with it at zero, including effects "
        "carried into later periods, from a Bayesian average of quasi-Poisson regressions."
    )
    order = [index for index in np.argsort(-headline.weights) if headline.weights[index]]
    weighed = (f"{_kind(headline.models[index])} ({headline.weights[index]:.0%})" for index in order)
    yield f"Weighed by how well each predicted the next count, they were {listed(weighed)}."
    cycles = [_CYCLES[cycle] for cycle in estimation.fitted.specification.cycles if cycle != "season"]
    if adjusted := [*cycles, *series.controls]:
        yield f"Each adjusted for {listed(adjusted, 200)}."
    averaged = [words for part, words in _AVERAGED.items() if len(headline.leader.design.columns_of(part))]
    if any(not each.is_step for each in series.exposures.values()):
        averaged.append("each exposure's decay and saturation")
    yield f"Within each we averaged, by marginal likelihood, over {listed(averaged)}."
    for name, exposure in series.exposures.items():
        if exposure.is_step:
            yield f"We allowed {name} {_POLICIES[settings.policies.get(name, 'auto')]}."
        if name in settings.varying:
            yield f"The effect of {name} could vary smoothly over time."
    yield from _wild(headline)
    yield (
        f"The {confidence_label(confidence)} intervals are quantiles of the average's delta-method distribution, "
        "widened by a sandwich estimate where that was clearly larger."
    )


def _kind(model: AveragedModel) -> str:
    form = "an additive" if isinstance(model.design.family, Additive) else "a multiplicative"
    if model.has_carry_over:
        return f"{form} model with carry-over from the previous count"
    return f"{form} adstock model with errors made of an AR(1) process plus independent noise"


def _wild(headline: Headline) -> Iterator[str]:
    if wild := np.count_nonzero(headline.pilot.counts != headline.pilot.design.counts):
        yield f"We winsorised {counted(int(wild), 'wild count')} at {WILD} robust standard deviations."


def _paper(estimation: Estimation) -> Iterator[str]:
    specification, design = estimation.fitted.specification, estimation.fitted.regression.design
    series = design.series
    terms = [_BASELINES[specification.baseline]] if specification.baseline != "none" else []
    if specification.carry_over != "none":
        lag = "the previous count" if specification.form == "additive" else "the log of one plus the previous count"
        how = "that varied smoothly over time" if specification.carry_over == "curve" else "that was constant over time"
        terms.append(f"{lag} (with a coefficient {how})")
    terms += [*(_CYCLES[cycle] for cycle in specification.cycles), *series.controls]
    for name, lags in specification.lags.items():
        details = [f"with {counted(lags, 'lag')}"] * bool(lags) + ["varying smoothly"] * (name in specification.varying)
        terms.append(f"{name} ({', '.join(details)})" if details else name)
    yield f"The coefficients and curves come from {_FORMS[specification.form]} on {listed(terms, 200)}."
    if sum(term.part == "carry_over" for term in design.terms) > 1:
        yield "The previous count's coefficient also differed over the week."
    if any(term.roughness is not None for term in design.terms):
        yield (
            f"Smooth terms were cubic P-splines (up to {specification.basis_size} B-splines, second-order penalty), "
            "with smoothness chosen by REML."
        )
    if len(series) < series.positions[-1] - series.positions[0] + 1:
        yield "After a closed period, the previous count was that of the last open one."


def _errors(estimation: Estimation, settings: Counts) -> str:
    regression, source = estimation.fitted.regression, "the model's covariance"
    if estimation.bootstrap.usable:
        block = regression.autocorrelation.block
        kind = "parametric" if regression.family.extras else settings.resampling
        blocks = f", blocks of {block} periods" if block > 1 and kind == "residual" else ""
        source = f"{estimation.bootstrap.done:,} {kind} bootstrap replicates (seed {settings.seed}{blocks})"
    return (
        f"Their standard errors came from {source}, with the uncertainty of the smoothing, or from a sandwich estimate "
        "that allows for uneven dispersion and autocorrelation where that was clearly larger."
    )
