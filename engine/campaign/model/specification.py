"""Settles what the recipe leaves open, checks that it can be fitted, and fits the paper's carry-over model."""

from dataclasses import replace

import numpy as np
from scipy import special

from engine.campaign.inputs.series import Series
from engine.campaign.model.design import Design, Form, Specification, active_rows, carry_over_design, fitted_rows
from engine.campaign.model.regression import Preview, Regression, regress
from engine.common.arrays import Flags
from engine.common.problems import InputError
from engine.recipe.counts import Counts
from engine.text.phrases import counted
from engine.work import Work

_FEWEST_ROWS = 12
_FEWEST_SPARE_ROWS = 6
FEWEST_ACTIVE_ROWS = 8
_MOST_COLUMNS = 600
_MOST_CELLS = 20_000_000


def specify(series: Series, settings: Counts, form: Form) -> Specification:
    # The headline's baseline must follow whatever drift the paper's model can.
    rigid = settings.baseline if settings.carry_over != "curve" and settings.baseline else "curve"
    observed = int(series.observed.sum())
    return Specification(
        form,
        settings.carry_over,
        settings.baseline or ("constant" if form == "additive" and settings.carry_over != "none" else "curve"),
        "constant" if rigid == "none" else rigid,
        settings.policies,
        _cycles(series, settings),
        {
            name: int(not exposure.is_step) if settings.exposure_lags is None else settings.exposure_lags
            for name, exposure in series.exposures.items()
        },
        settings.varying,
        min(settings.basis_size or _basis_size(series, observed), max(observed // 2, 4)),
    )


def fit_carry_over(
    series: Series, specification: Specification, work: Work, preview: Preview | None = None
) -> Regression:
    return regress(checked_design(series, specification), work, preview)


def checked_design(series: Series, specification: Specification) -> Design:
    rows = _checked_rows(series, specification)
    design = carry_over_design(series, specification, rows)
    width = len(design.owners)
    if not width:
        raise InputError(
            "empty_model", "The model has no terms. Choose a baseline or a campaign activity.", "counts.baseline"
        )
    if width > _MOST_COLUMNS or width * len(series) > _MOST_CELLS:
        message = f"A model of {width:,} coefficients is too large for this series. Use fewer lags or B-splines."
        raise InputError("too_large", message, "counts.basis_size")
    unpenalised = int((design.penalty(np.arange(width)).curve < 0).sum())
    if rows.sum() < unpenalised + _FEWEST_SPARE_ROWS:
        raise _too_short(series, rows, unpenalised + _FEWEST_SPARE_ROWS)
    if specification.form == "zero_inflated" and (design.counts % 1).any():
        raise InputError("not_whole", "The zero-inflated form needs whole counts. Choose another form.", "counts.form")
    return design


def _checked_rows(series: Series, specification: Specification) -> Flags:
    if max(specification.lags.values(), default=0) > min(len(series) // 2, _MOST_COLUMNS):
        message = "There are more periods of delayed effect than this series can support. Use fewer."
        raise InputError("too_many_lags", message, "counts.exposure_lags")
    rows = fitted_rows(series, specification)
    if rows.sum() < _FEWEST_ROWS:
        raise _too_short(series, rows, _FEWEST_ROWS)
    if np.ptp(series.counts[rows]) == 0:
        raise InputError("constant_count", "The count is the same in every period that can be fitted.", "counts.count")
    for name, exposure in series.exposures.items():
        values = exposure.values[series.positions][rows]
        if np.ptp(values) == 0:
            message = f'"{name}" is the same in every period in use, so its effect cannot be estimated. Remove it.'
            raise InputError("constant_exposure", message, "counts.exposures")
        if specification.form != "additive" and np.ptp(busy := values[series.counts[rows] > 0]) == 0:
            message = (
                f'Every count is zero except where "{name}" is {busy[0]:g}, so its rate ratio has no finite estimate. '
                "If the service was shut or not yet open, mark those periods as closed, or use the additive form."
            )
            raise InputError("separation", message, "counts.exposures")
        if name in specification.varying and active_rows(series, name, rows).sum() < FEWEST_ACTIVE_ROWS:
            message = f'"{name}" ran in too few periods for its effect to be a curve. Hold it constant.'
            raise InputError("too_few_active", message, "counts.varying")
    return rows


def _too_short(series: Series, rows: Flags, needed: int) -> InputError:
    blanks = int((series.observed & ~series.complete).sum())
    cause = f"An activity, a control or the population is blank in {counted(blanks, series.calendar.period)}. "
    return InputError(
        "too_short",
        f"The series is too short: {counted(rows.sum(), series.calendar.period)} can be fitted, and this model needs "
        f"at least {needed}. {cause * bool(blanks)}Add data, fill the gaps, or use fewer activities, lags and cycles.",
        "counts.time",
    )


def _basis_size(series: Series, observed: int) -> int:
    """20 for up to five years, and then more slowly than the series grows."""
    years = np.nan_to_num(series.calendar.length / series.calendar.per_year)
    return int(np.clip(min(observed // 6, max(20, 9 * np.sqrt(years))), 4, 40))


def _cycles(series: Series, settings: Counts) -> tuple[str, ...]:
    calendar = series.calendar
    possible = {"hour": calendar.unit == "h", "weekday": calendar.has_weekdays, "season": calendar.per_year >= 4}
    if settings.cycles is None:
        possible["season"] &= calendar.length > 2 * calendar.per_year + 1
        return tuple(cycle for cycle in possible if possible[cycle])
    for cycle in settings.cycles:
        if not possible[cycle]:
            message = f'Each row is a {calendar.period}, so the series has no "{cycle}" cycle. Remove that cycle.'
            raise InputError("no_such_cycle", message, "counts.cycles")
    return tuple(dict.fromkeys(settings.cycles))


def zero_inflated_if_better(
    poisson: Regression, specification: Specification, work: Work, preview: Preview | None
) -> Regression | None:
    if not _has_extra_zeros(poisson):
        return None
    design = poisson.design
    inflated = fit_carry_over(design.series, replace(specification, form="zero_inflated"), work, preview)
    return inflated if _zeros_explain_the_spread(inflated, poisson) else None


def _has_extra_zeros(poisson: Regression) -> bool:
    counts, chances = poisson.design.counts, np.exp(-poisson.means)
    excess = (counts == 0).sum() - chances.sum()
    return not (counts % 1).any() and excess > 2 * np.sqrt(chances @ (1 - chances)) + 2


def _zeros_explain_the_spread(inflated: Regression, poisson: Regression) -> bool:
    """Overdispersion also makes zeros. The zero-inflated fit must beat a negative binomial of the same spread."""
    counts, means = poisson.design.counts, poisson.means
    excess = max(poisson.dispersion - 1, 1e-6)
    sizes = np.maximum(means, 1e-10) / excess
    binomial = special.gammaln(counts + sizes) - special.gammaln(sizes) + special.xlogy(counts, excess / (1 + excess))
    saturated = special.xlogy(counts, counts) - counts
    deviance = -2 * (binomial - sizes * np.log1p(excess) - saturated).sum()
    better = inflated.fit.deviance + 2 * inflated.edf + 4 < deviance + 2 * (poisson.edf + 1)
    return inflated.fit.converged and inflated.dispersion < 1.25 and better
