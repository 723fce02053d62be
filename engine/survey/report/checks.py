"""Checks on a fitted survey model, in plain words."""

from collections.abc import Iterator

import numpy as np

from engine.common.arrays import Flags
from engine.common.problems import Note, doubt
from engine.fitting.bands import two_sided_p
from engine.recipe.survey import Survey
from engine.results.tables import Column, Table
from engine.survey.estimates.direct import Direct
from engine.survey.estimates.effect_scale import EffectScale
from engine.survey.estimates.reliability import PROTECTS, direct_limits, suppression
from engine.survey.inputs.grouping import summed
from engine.survey.inputs.measure import Share
from engine.survey.inputs.predictors import ALL
from engine.survey.inputs.records import Records, outcomes_by_code
from engine.survey.inputs.sample import NO_RESPONDENTS, ZERO_WEIGHT
from engine.survey.model.fitter import LogisticFit
from engine.survey.model.logistic import TREND
from engine.survey.report.description import RESPONDENTS, SUPPRESSED
from engine.text.phrases import counted, listed

_THIN_WAVE = 30
_MUCH_MISSING = 0.1
_FEW_DF = 20
_SURELY_SOME = 15
_WIDE_GAP = 0.05  # of the whole span
_UNEVEN_WEIGHTS = 25
_NEARLY_ALL_BENDS = 0.75


def waves_table(fitted: LogisticFit, observed: Direct, revealing: Flags, rule: str, confidence: float) -> Table:
    """`observed` is the direct estimate among the model's own respondents."""
    records = fitted.model.records
    periods, waves = observed.periods, len(records.timeline)
    chance, measure = fitted.model.fitted(fitted.fit.coefficients), records.measure
    used = observed.n[0] > 0
    by_wave = records.weight_by_wave[ALL][0], summed(records.wave, records.weight * chance, waves)
    total, amount = (summed(records.period_of_wave, each, len(periods))[used] for each in by_wave)
    expected = amount / total
    n, reasons = observed.n[0, used], suppression(observed, rule)[0, used]
    reasons[revealing[used] & ~reasons.astype(bool)] = PROTECTS
    estimate, lower, upper = (
        np.where(reasons.astype(bool), np.nan, values[0, used])
        for values in (observed.estimate, *direct_limits(observed, confidence))
    )
    # An observed error is too small just when the observed prevalence is, so the model's own is its floor.
    squares = summed(records.period_of_wave, summed(records.wave, records.squares, waves), len(periods))[used]
    se = np.maximum(observed.se[0, used], np.sqrt(measure.variance(expected) * squares) / total)
    cells = {"observed": estimate, "lower": lower, "upper": upper, "z": (estimate - expected) / se}
    cells["fitted"] = np.where(revealing[used], np.nan, expected)
    prevalence = measure.column("observed", "Observed")
    columns = (
        *(periods.column(), RESPONDENTS, prevalence),
        *(*prevalence.limits(confidence), measure.column("fitted", "Fitted")),
        *(Column("z", "Difference in standard errors", decimals=1), SUPPRESSED),
    )
    block = {"time": periods.times[used], "n": n, **cells, "suppressed": reasons}
    return Table.of("waves", f"Observed and fitted {measure.noun}", "checks", columns, [block])


def fit_notes(fitted: LogisticFit, waves: Table, settings: Survey, df: float) -> Iterator[Note]:
    model, records = fitted.model, fitted.model.records
    periods = records.sample.timeline.periods()[0]
    if (poor := two_sided_p(waves["z"], df) < 0.01 / len(waves)).any():
        advice = "Let the effects be curves" if settings.shape == "line" else "Try more B-splines"
        message = (
            f"The {EffectScale.of(records.measure).model_name} misses the observed {records.measure.noun} in "
            f"{listed(map(periods.label, waves['time'][poor]))} by more than chance allows. {advice}, or add a step "
            "if the survey's method changed then."
        )
        yield Note("poor_fit", message, "survey.basis_size", "warning")
    if (thin := waves["n"] < _THIN_WAVE).any():
        message = (
            f"There are fewer than {_THIN_WAVE} respondents in {listed(map(periods.label, waves['time'][thin]))}. "
            "The curves there lean on the neighbouring times."
        )
        yield Note("thin_waves", message, "survey.time", "warning")
    size, times, edf = model.form.basis_size, len(records.timeline), fitted.fit.edf
    cramped = [curve for curve, bends in model.bent_curves if size < times and edf[bends].mean() > _NEARLY_ALL_BENDS]
    if cramped:
        names = dict.fromkeys("the common trend" if c.predictor == TREND else f'"{c.predictor}"' for c in cramped)
        message = (
            f"{size} B-splines may be too few for {listed(names)}, which uses nearly all of them. Try twice as many."
        )
        yield Note("small_basis", message, "survey.basis_size", "warning")
    if size > times and not model.form.straight:
        message = f"With {times} time points, each curve has at most {times} degrees of freedom."
        yield Note("basis_reduced", message, "survey.basis_size")


def sample_notes(records: Records, df: float) -> Iterator[Note]:
    sample = records.sample
    periods = sample.timeline.periods()[0]
    reason, most = max(sample.dropped, key=lambda each: each[1] * (each[0] not in (ZERO_WEIGHT, NO_RESPONDENTS)))
    if len(lost := np.setdiff1d(np.arange(len(periods)), records.period_of_wave)):
        message = (
            f"No respondent in {listed(map(periods.label, periods.times[lost]))} has all the values that the model "
            f"needs, so it has no data there. The commonest lack overall: {reason}. See whether a column was renamed "
            "or not asked then."
        )
        yield Note("empty_waves", message, "survey.factors", "warning")
    gaps = np.diff(periods.times)
    if len(gaps) and len(wide := np.flatnonzero(gaps > max(1.9 * float(np.median(gaps)), _WIDE_GAP * periods.span))):
        spans = (f"{periods.label(periods.times[at])} and {periods.label(periods.times[at + 1])}" for at in wide)
        message = f"The curves run across gaps with no data, between {'; '.join(list(spans)[:5])}."
        yield Note("gaps", message, "survey.time")
    if len(periods) < len(sample.timeline):
        yield Note("pooled_times", f"Direct estimates pool the times into {len(periods)} periods.", "survey.time")
    missing = sum(rows for why, rows in sample.dropped if why not in (ZERO_WEIGHT, NO_RESPONDENTS))
    if (share := missing / (missing + sample.rows_used)) > _MUCH_MISSING:
        message = (
            f"{share:.0%} of the rows are left out of the model for a missing value ({reason}: {most:,}). They may "
            'differ from the rest. For a group, consider keeping "Unknown".'
        )
        yield Note("much_missing", message, "survey.factors", "warning")
    yield from _one_sided_wave_notes(records)
    yield from _design_notes(records, df)


def _one_sided_wave_notes(records: Records) -> Iterator[Note]:
    periods, period = records.sample.timeline.periods()[0], records.period_of_wave[records.wave]
    outcomes = outcomes_by_code(period, len(periods), records.events, records.respondents)
    expected = np.outer(outcomes.sum(axis=1), outcomes.sum(axis=0)) / outcomes.sum()
    if (odd := ((outcomes == 0) & (expected > _SURELY_SOME)).sum(axis=1) > 0).any():
        is_share = isinstance(records.measure, Share)
        alike = "has the same outcome" if is_share else "is on one side of the usual value"
        message = (
            f"Everyone {alike} in {listed(map(periods.label, periods.times[odd]))}, unlike at other "
            "times. Check whether the outcome was coded differently then: the results depend on it."
        )
        setting = "survey.event" if is_share else "survey.outcome"
        yield doubt("one_sided_wave", listed(map(periods.label, periods.times[odd]), 50), message, setting)


def _design_notes(records: Records, df: float) -> Iterator[Note]:
    if lonely := int((records.sample.design.clusters_by_stratum == 1).sum()):
        message = (
            f"{counted(lonely, 'stratum', 'strata')} had only one cluster, which was centred at the grand mean "
            '(the "adjust" rule of R\'s survey package).'
        )
        yield Note("lonely_strata", message, "survey.strata")
    if df < _FEW_DF:
        message = f"The design has only {df:.0f} degrees of freedom, so the intervals and tests are rough."
        yield Note(
            "few_clusters",
            message,
            "survey.cluster",
            "warning",
            caveat="The survey sampled few areas, so the ranges are rough.",
        )
    weights = records.sample.design.weight[records.sample.complete]
    if (heaviest := weights.max() * records.scale / records.weight.sum()) > max(0.05, 100 / records.respondents.sum()):
        message = f"One respondent has {heaviest:.0%} of all the weight, so no result is reliable. Check the weights."
        yield doubt("dominant_weight", f"{weights.max():g}", message, "survey.weight")
    periods, period_of_wave = records.timeline.periods()
    n, weight = (
        np.bincount(period_of_wave, each[ALL][0]) for each in (records.respondents_by_wave, records.weight_by_wave)
    )
    times, mean = periods.times[n >= _THIN_WAVE], (weight / n)[n >= _THIN_WAVE]
    if len(mean) and mean.max() > _UNEVEN_WEIGHTS * mean.min():
        message = (
            f"Weights in {periods.label(times[mean.argmax()])} are on average {mean.max() / mean.min():,.0f} times "
            f"those in {periods.label(times[mean.argmin()])}, which then hardly counts. Put all waves' on one scale."
        )
        yield doubt("uneven_weights", periods.label(times[mean.argmin()]), message, "survey.weight")
