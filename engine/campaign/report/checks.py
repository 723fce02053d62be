"""Checks on a count analysis, in plain words."""

from collections.abc import Iterator

import numpy as np

from engine.campaign.estimates.estimation import Estimation
from engine.campaign.estimates.headline import Headline, runs_away
from engine.campaign.model.bootstrap import FEWEST_REPLICATES
from engine.campaign.model.targets import Target
from engine.campaign.report.wording import Wording
from engine.common.arrays import Floats
from engine.common.problems import Note
from engine.recipe.counts import Counts
from engine.results.names import capitalised
from engine.text.phrases import counted, listed, p_phrase, quoted

_ROWS_PER_COEFFICIENT = 4
_FEWEST_COMFORTABLE_ROWS = 36
_STRETCHES = 12
_MOST_MISS = 0.15  # the root mean square share by which a fit may miss them
_FORM_REASONS = {
    "additive": "the paper's additive form, since the counts are large enough and multiplying predicts no better",
    "multiplicative": "the multiplicative form, since the counts are too small to add, or it predicts clearly better",
    "zero_inflated": "the zero-inflated form, since there are more zeros than Poisson counts allow",
}
_OUTLIERS = {
    "gap": ("gaps", "There is no count for", "If there was no service, mark it as closed."),
    "zeros": (
        "zero_runs",
        "The count is zero, where many were expected, in",
        "Mark days without service as closed, add public holidays, or exclude an outage.",
    ),
    "wild": ("wild_periods", "The count is far from that expected in", "Exclude an error, or enter the event."),
}


def check_notes(estimation: Estimation, settings: Counts, words: Wording) -> Iterator[Note]:
    """The worst first."""
    if settings.form == "auto":
        yield Note(
            "form",
            f"The coefficients and curves are in {_FORM_REASONS[estimation.fitted.specification.form]}.",
            "counts.form",
        )
    yield from answer_notes(estimation.fitted.headline, estimation.fitted.targets, words)
    yield from _paper_baseline_notes(estimation)
    yield from _series_notes(estimation, settings)
    yield from _outlier_notes(estimation)
    yield from _fit_notes(estimation, settings)
    yield from _bootstrap_notes(estimation, settings)


def _warning(code: str, message: str, key: str, caveat: str = "") -> Note:
    return Note(code, message, f"counts.{key}", "warning", caveat=caveat)


def _series_notes(estimation: Estimation, settings: Counts) -> Iterator[Note]:
    regression = estimation.fitted.regression
    series, rows = regression.design.series, len(regression.means)
    period = series.calendar.period
    if rows < max(_ROWS_PER_COEFFICIENT * regression.edf, _FEWEST_COMFORTABLE_ROWS):
        yield _warning(
            "short_series",
            f"The series is short: {counted(rows, period)} for about {regression.edf:.0f} coefficients. The intervals "
            "may be too narrow. Add data from before or after the campaign, or simplify the model.",
            "time",
            f"With only {counted(rows, period)} of data, the answer may be less certain than it looks.",
        )
    if incomplete := int((series.observed & ~series.complete).sum()):
        yield _warning(
            "missing_values",
            f"An activity, a control or the population is blank in {counted(incomplete, period)}, which could not be "
            "fitted. Where an activity is blank, nothing is credited to it. If a blank means none, recode "
            "it to 0 on the Prepare page.",
            "exposures",
        )
    if (regression.design.counts % 1).any():
        message = f'"{settings.count}" has fractions. If it is a rate, give the counts and a population column instead.'
        yield _warning(
            "fractional_counts", message, "count", "The figures have fractions, so they may be rates and not counts."
        )
    if settings.basis_size and estimation.fitted.specification.basis_size < settings.basis_size:
        message = f"The series supports only {estimation.fitted.specification.basis_size} B-splines a curve."
        yield Note("basis_reduced", message, "counts.basis_size")


def _outlier_notes(estimation: Estimation) -> Iterator[Note]:
    series = estimation.fitted.regression.design.series
    for kind, (code, fault, advice) in _OUTLIERS.items():
        found = [each for each in estimation.diagnostics.outliers if each.kind == kind]
        if found:
            size = counted(sum(each.last - each.first + 1 for each in found), series.calendar.period)
            dates = listed((series.describe(each.first, each.last) for each in found), 3)
            yield _warning(code, f'{fault} {size}: {dates}. {advice} See "Periods to look at".', "exclude")


def _fit_notes(estimation: Estimation, settings: Counts) -> Iterator[Note]:
    headline, regression = estimation.fitted.headline, estimation.fitted.regression
    design = regression.design
    if not regression.fit.converged:
        message = (
            "The carry-over model did not converge, so its coefficients are not to be relied on. Try another form or "
            "fewer terms."
        )
        yield _warning("not_converged", message, "form")
    if negative := int((regression.means < 0).sum()):
        message = f"The additive form expects a negative count in {counted(negative, 'period')}. "
        yield _warning("negative_means", message + "The multiplicative form cannot do so.", "form")
    if any(map(runs_away, headline.models)) and not headline.weights[headline.carry_overs].any():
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


def answer_notes(headline: Headline, targets: list[Target], words: Wording) -> Iterator[Note]:
    """Those that are known as soon as the answer is."""
    if miss := level_missed(headline.pilot.counts, headline.means):
        message = (
            f"The expected counts drift {miss:.0%} from the real ones. Enter sudden changes as events, or allow more "
            "detail in a curve."
        )
        yield _warning(
            "baseline_misses",
            message,
            "baseline",
            "The analysis does not follow the real figures closely, so do not rely on this answer.",
        )
    yield from exposure_notes(targets, words)


def _paper_baseline_notes(estimation: Estimation) -> Iterator[Note]:
    if miss := level_missed(estimation.fitted.headline.pilot.counts, estimation.fitted.regression.means):
        message = (
            f"The carry-over model drifts {miss:.0%} from the real counts, so do not rely on its coefficients. Choose "
            "a smooth curve for the baseline."
        )
        yield _warning("baseline_misses", message, "baseline")


def level_missed(counts: Floats, means: Floats) -> float:
    """By what share the means miss the counts over long stretches, if it is large and beyond chance; or else 0."""
    stretch = np.arange(len(counts)) * min(_STRETCHES, len(counts) // 4) // len(counts)
    residuals, level = counts - means, counts.sum() / (stretch[-1] + 1)
    miss = float(np.sqrt(np.mean(np.bincount(stretch, residuals) ** 2))) / level
    # Successive differences show the noise, whatever the level does.
    chance = np.sqrt((np.diff(residuals) ** 2).sum() / 2 / (stretch[-1] + 1)) / level
    return miss if miss > max(_MOST_MISS, 3 * chance) else 0.0


def exposure_notes(targets: list[Target], words: Wording) -> Iterator[Note]:
    for target in (target for target in targets if target.together):
        exact = any(not each.estimable and each.names[0] in target.names for each in targets)
        how = (
            "exactly together, so only their joint effect can be found"
            if exact
            else "closely together, so their joint effect is far surer than either's own"
        )
        message = f"{capitalised(listed(map(words.names.within, target.names)))} ran {how}."
        yield _warning("exposures_together", message, "exposures", message)
    if names := [words.names.within(name) for name, each in words.series.exposures.items() if each.is_always_on]:
        caveat = f"There was almost no time without {listed(names)}, so the data say little about having none."
        yield _warning(
            "always_on", f"{caveat} The response curve and the coefficients are better guides.", "exposures", caveat
        )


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
