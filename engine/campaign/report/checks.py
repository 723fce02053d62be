"""Checks on a count analysis, in plain words."""

from collections.abc import Iterable, Iterator

import numpy as np

from engine.campaign.estimates.estimation import Estimation
from engine.campaign.estimates.impact import Impact
from engine.campaign.model.bootstrap import FEWEST_REPLICATES
from engine.common.problems import Note
from engine.recipe.counts import Counts
from engine.text.phrases import counted, listed, p_phrase, quoted

_ROWS_PER_COEFFICIENT = 4
_FEWEST_COMFORTABLE_ROWS = 36
_ODDITIES = {
    "gap": ("gaps", "There is no count for", "No lag crosses a gap. If there was no service, mark it as closed."),
    "zeros": (
        "zero_runs",
        "The count is zero, where many were expected, in",
        "Mark days without service as closed, add public holidays, or exclude an outage.",
    ),
    "wild": ("wild_periods", "The count is far from that expected in", "Exclude an error, or enter the event."),
}


def check_notes(
    estimation: Estimation, impacts: list[Impact], settings: Counts, placing: Iterable[Note]
) -> Iterator[Note]:
    if estimation.fitted.why:
        yield Note("form", f"Driftline chose {estimation.fitted.why}.", "counts.form")
    yield from placing
    yield from _series_notes(estimation, settings)
    yield from _oddity_notes(estimation)
    yield from _fit_notes(estimation, settings)
    yield from _exposure_notes(estimation, impacts)
    yield from _bootstrap_notes(estimation, settings)


def _warning(code: str, message: str, key: str) -> Note:
    return Note(code, message, f"counts.{key}", "warning")


def _series_notes(estimation: Estimation, settings: Counts) -> Iterator[Note]:
    regression = estimation.headline.regression
    series, rows = regression.design.series, len(regression.means)
    period = series.calendar.period
    if rows < max(_ROWS_PER_COEFFICIENT * regression.edf, _FEWEST_COMFORTABLE_ROWS):
        yield _warning(
            "short_series",
            f"The series is short: {counted(rows, period)} for about {regression.edf:.0f} coefficients. The intervals "
            "may be too narrow. Add data from before or after the campaign, or simplify the model.",
            "time",
        )
    if incomplete := int((series.observed & ~series.complete).sum()):
        yield _warning(
            "missing_values",
            f"An exposure, a control or the population is blank in {counted(incomplete, period)}, which could not be "
            "fitted. Where an exposure is blank, no extra counts are credited to it. If a blank means none, recode "
            "it to 0 on the Prepare page.",
            "exposures",
        )
    if (regression.design.counts % 1).any():
        message = f'"{settings.count}" has fractions. If it is a rate, give the counts and a population column instead.'
        yield _warning("fractional_counts", message, "count")
    if settings.basis_size and estimation.fitted.specification.basis_size < settings.basis_size:
        message = f"The series supports only {estimation.fitted.specification.basis_size} B-splines a curve."
        yield Note("basis_reduced", message, "counts.basis_size")


def _oddity_notes(estimation: Estimation) -> Iterator[Note]:
    series = estimation.headline.regression.design.series
    for kind, (code, fault, advice) in _ODDITIES.items():
        found = [each for each in estimation.scrutiny.oddities if each.kind == kind]
        found.sort(key=lambda each: -np.nan_to_num(abs(each.observed - each.expected)))
        if found:
            size = counted(sum(each.last - each.first + 1 for each in found), series.calendar.period)
            dates = listed((series.describe(each.first, each.last) for each in found), 3)
            yield _warning(code, f'{fault} {size}: {dates}. {advice} See "Periods to look at".', "exclude")


def _fit_notes(estimation: Estimation, settings: Counts) -> Iterator[Note]:
    headline = estimation.headline
    regression, design = headline.regression, headline.regression.design
    if not regression.fit.converged:
        message = "The fit did not converge, so its numbers are not to be relied on. Try another form or fewer terms."
        yield _warning("not_converged", message, "form")
    if negative := int((regression.means < 0).sum()):
        message = f"The additive form expects a negative count in {counted(negative, 'period')}. "
        yield _warning("negative_means", message + "The multiplicative form cannot do so.", "form")
    if headline.runaway:
        yield _warning(
            "runaway_carry_over",
            "The carry-over reaches 1 or more for part of the series, where an echo would grow instead of fading. The "
            "impact therefore rests on the adstock model alone. A curved baseline often cures this.",
            "baseline",
        )
    autocorrelation = regression.autocorrelation
    if autocorrelation.block > 1:
        yield Note(
            "autocorrelation",
            f"The residuals are autocorrelated ({p_phrase(autocorrelation.p_value)}): some persistence is left "
            f"unexplained. The intervals allow for it, using blocks of {autocorrelation.block} periods.",
            "counts.carry_over",
        )
    if regression.dispersion > 1.25:
        kind = "zero-inflated" if regression.family.extras else "Poisson"
        message = f"The variance is {regression.dispersion:,.1f} times that of {kind} counts. Intervals allow for it."
        yield Note("overdispersion", message, "counts.form")
    left_out = [design.terms[design.owners[column]] for column in regression.aliased]
    if names := [term.name for term in left_out if not term.exposure]:
        message = f"Left out of the model, since each never varies or repeats other terms: {quoted(names)}."
        yield Note("aliased_terms", message, "counts.controls")


def _exposure_notes(estimation: Estimation, impacts: list[Impact]) -> Iterator[Note]:
    series, targets = estimation.headline.regression.design.series, estimation.fitted.targets
    for target in targets:
        if target.together:
            exact = any(not each.estimable and each.names[0] in target.names for each in targets)
            how = "exactly together, so only their joint impact can be found"
            how = (
                how if exact else "closely together, so their separate impacts are poorly known. Rely on the joint one"
            )
            yield _warning("exposures_together", f"{quoted(target.names)} move {how}.", "exposures")
    if names := [name for name, each in series.exposures.items() if each.is_always_on]:
        yield _warning(
            "always_on",
            f"There are almost no periods without {quoted(names)}. The impact compares with zero throughout, "
            "which the data say little about. The coefficients are the better guide.",
            "exposures",
        )
    if names := [each.target.label for each in impacts if _models_disagree(each)]:
        yield _warning(
            "models_disagree",
            f"The two models fit about equally well but disagree on {quoted(names)}. The interval carries that doubt.",
            "carry_over",
        )


def _models_disagree(impact: Impact) -> bool:
    total = impact.total
    return bool(total.weights.min() > 0.1 and np.ptp(total.values) > 2 * total.errors.max())


def _bootstrap_notes(estimation: Estimation, settings: Counts) -> Iterator[Note]:
    bootstrap = estimation.bootstrap
    instead = "The intervals come from the model's own formula instead."
    if bootstrap.failed:
        message = f"{bootstrap.failed:,} of {counted(settings.bootstrap, 'bootstrap replicate')} did not converge. "
        if bootstrap.usable:
            yield Note("failed_replicates", message + "They were left out.", "counts.bootstrap")
        else:
            yield _warning("failed_replicates", message + instead, "bootstrap")
    elif 0 < settings.bootstrap < FEWEST_REPLICATES:
        message = f"A bootstrap needs at least {FEWEST_REPLICATES} replicates. {instead}"
        yield Note("few_replicates", message, "counts.bootstrap")
