"""Forecasts the counts, and makes the same forecast from earlier dates to see how it would have done.

    log mean[t] = level[t] + calendar[t] + response(activity)[t] + hidden[t]

The terms and their rival priors are those of the headline's multiplicative adstock model, but for the level. A smooth
curve says little past its end, so here the level is a random walk, whose steps are the coefficients.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from engine.campaign.estimates.scenarios import Scenario, effect_of
from engine.campaign.inputs.series import Series
from engine.campaign.model.averaged import AveragedModel, fit_averaged, fit_pilot
from engine.campaign.model.candidates import Candidates
from engine.campaign.model.design import Term
from engine.campaign.model.families import QuasiPoisson
from engine.campaign.model.noise import ANY_NOISE
from engine.campaign.model.priors import Prior
from engine.campaign.model.specification import specify
from engine.campaign.planning.future import Future
from engine.common.arrays import Flags, Floats, Integers
from engine.fitting.bands import standard_errors
from engine.recipe.counts import Counts
from engine.results.intervals import Interval
from engine.work import Work

_YEARS_REMEMBERED, _FEWEST_REMEMBERED, _MOST_REMEMBERED = 5, 120, 10_000
_MOST_STEPS, _COUNTS_PER_STEP = 24, 10  # With fewer counts to a step, the level would follow the noise.
_LEAST_DF = 4
_WALK_SIZES = (0.02, 0.06, 0.2, 0.6)  # the standard deviation of the log level's change over all that is remembered
_TREND_SIZE = 0.3
_MOMENTUM = 0.8  # the correlation of neighbouring steps, if a rise tends to go on
_BACKTESTS = 6
_FEWEST_TO_LEARN_FROM = 12


@dataclass(frozen=True, eq=False)
class Counted:
    """The mean and variance of counts that are yet to come. `df` is that of the variance's estimate."""

    means: Floats
    variances: Floats
    df: float

    def interval(self, confidence: float, whole: bool) -> Interval:
        """From a negative binomial, or a gamma if the counts are not whole or vary less than Poisson's.

        The tails are those of a t distribution, since the variance was estimated.
        """
        tails = special.ndtr(special.stdtrit(self.df, np.array([[1 - confidence], [1 + confidence]]) / 2))
        means, variances = np.maximum(self.means, 1e-9), np.maximum(self.variances, 1e-12)
        limits = special.gammaincinv(means**2 / variances, tails) * variances / means
        if whole:
            success = np.minimum(means / variances, 1 - 1e-6)
            discrete = np.ceil(special.nbdtrik(tails, means * success / (1 - success), success) - 1e-9)
            limits = np.where((variances > means) & (means < 1e4), discrete, limits.round()).clip(0)
        return Interval(self.means, np.minimum(limits[0], self.means), np.maximum(limits[1], self.means))


@dataclass(frozen=True, eq=False)
class Prediction:
    """For the open periods `rows`. `unadvertised` is their means if no more activity ran."""

    origin: int  # The position of the last count that it knew.
    rows: Integers
    each: Counted
    total: Counted
    unadvertised: Floats
    whole: bool  # The counts are whole numbers.

    def intervals(self, confidence: float) -> tuple[Interval, Interval]:
        """For each period, and for their total."""
        total = self.total.interval(confidence, self.whole).map(lambda each: float(each[0]))
        return self.each.interval(confidence, self.whole), total


@dataclass(frozen=True, eq=False)
class Forecasts:
    coming: Prediction
    backtests: list[Prediction]  # of the periods that have a count


def forecast(future: Future, settings: Counts, work: Work) -> Forecasts:
    series = future.series
    coming = predict(series, future.last, np.flatnonzero(future.ahead), settings, work)
    backtests: list[Prediction] = []
    for origin in _origins(future):
        work.progress(len(backtests) / _BACKTESTS)
        following = (series.positions > origin) & (series.positions <= origin + future.periods)
        if len(rows := np.flatnonzero(following & _usable(series))) and not _meets_a_newcomer(series, origin, rows[-1]):
            backtests.append(predict(series, origin, rows, settings, work))
    return Forecasts(coming, backtests)


def _usable(series: Series) -> Flags:
    return series.observed & series.complete


def _meets_a_newcomer(series: Series, origin: int, end: int) -> bool:
    """Nothing could have been known of an activity or a policy that first came after the origin."""
    own = (each.values[series.positions[0] : series.positions[end] + 1] for each in series.exposures.values())
    return any(np.ptp(values) > 0 and np.ptp(values[: origin + 1 - series.positions[0]]) == 0 for values in own)


def _origins(future: Future) -> list[int]:
    """The latest stretches of the forecast's length, each with at least half of the series before it."""
    series = future.series
    learned = series.positions[_usable(series) & (np.nan_to_num(series.counts).cumsum() > 0)]
    earliest = learned[min(max(len(learned) // 2, _FEWEST_TO_LEARN_FROM), len(learned)) - 1]
    origins = future.last - future.periods * np.arange(_BACKTESTS, 0, -1)
    return origins[origins >= earliest].tolist()


def predict(series: Series, origin: int, rows: Integers, settings: Counts, work: Work) -> Prediction:
    """From the counts up to the position `origin`, and from no later one."""
    remembered = np.clip(
        np.nan_to_num(_YEARS_REMEMBERED * series.calendar.per_year), _FEWEST_REMEMBERED, _MOST_REMEMBERED
    )
    known = _usable(series) & (series.positions <= origin)
    known &= series.positions > series.positions[known][-1] - remembered
    blind = replace(series, counts=np.where(known, series.counts, np.nan))
    candidates = Candidates(blind, specify(blind, settings, "multiplicative"), known)
    design = candidates.design(blind, QuasiPoisson(), carry_over=False)
    walk = _random_walk(series.positions, known, rows[-1])
    terms = (walk if term.part == "baseline" else _as_seen(term, known) for term in design.terms)
    design = replace(design, terms=tuple(terms))
    model = fit_averaged(fit_pilot(design, candidates.usual_rates, work), ANY_NOISE, work)
    each, total = _predicted(model, rows, work)
    unadvertised = each.means * _share_without_activity(model, origin)[rows]
    return Prediction(origin, rows, each, total, unadvertised, whole=not (design.counts % 1).any())


def _as_seen(term: Term, known: Flags) -> Term:
    """A rise in demand around one flight alone explains the past, and says nothing of a flight that is yet to run."""
    if term.part not in ("demand", "surge"):
        return term
    return replace(term, values=term.values * (term.values[known].max(axis=0) > term.values.max(axis=0) / 2))


def _random_walk(positions: Integers, known: Flags, end: int) -> Term:
    """Each column rises from 0 to 1 between two knots. Steps are independent, or have momentum or a trend."""
    first, last = positions[known][[0, -1]]
    width = (last - first) / np.clip(known.sum() // _COUNTS_PER_STEP, 1, _MOST_STEPS)
    back, on = round((last - first) / width), int(np.ceil((positions[end] - last) / width))
    starts = last + width * np.arange(-back, on)
    lags = np.abs(np.subtract.outer(*[np.arange(len(starts))] * 2))
    momentum = _MOMENTUM**lags * (1 - _MOMENTUM) / (1 + _MOMENTUM) + 1e-9 * (lags == 0)
    priors = [
        Prior("curved", 1, np.linalg.cholesky(size**2 * steps / back + (trend / back) ** 2))
        for size in _WALK_SIZES
        for steps, trend in ((1.0 * (lags == 0), 0), (1.0 * (lags == 0), _TREND_SIZE), (momentum, _TREND_SIZE / 3))
    ]
    return Term(
        "Level", "baseline", ((positions[:, None] - starts) / width).clip(0, 1) - (starts < last), priors=priors
    )


def _predicted(model: AveragedModel, rows: Integers, work: Work) -> tuple[Counted, Counted]:
    """Each count and their total, by universal kriging (Goldberger 1962).

    With k the weights that filter the last hidden state from the residuals, the log mean h periods on is
    x'b + persistence^h k'(z - X b). Its error comes from b, from that state, and from the hidden noise to come.
    """
    design, working, noise = model.design, model.working, model.noise
    fitted = np.flatnonzero(design.rows)
    with_last = noise.share * noise.persistence ** (fitted[-1] - fitted)
    whitened = working.whiten(noise, np.column_stack([with_last, working.columns()]), work)[0]
    weights, fading = whitened[:, 0], noise.persistence ** (rows - fitted[-1])
    gradients = design.matrix[rows] - np.outer(fading, weights @ whitened[:, 1:-1])
    means = np.exp(gradients @ model.coefficients + design.offset[rows] + fading * (weights @ whitened[:, -1]))

    covariance, scale = model.uncertainty.covariance, model.dispersion
    counting = scale * (1 - noise.share) * float(np.mean(working.variances * working.means))
    hidden = scale * (noise.share - fading**2 * (weights @ weights))
    variances = means**2 * np.expm1(standard_errors(gradients, covariance) ** 2 + hidden) + counting * means
    together = noise.covariance(means[:, None], rows, np.zeros(len(rows)))[0, 0] - (means @ fading) ** 2 * (
        weights @ weights
    )
    variance = standard_errors(means @ gradients, covariance) ** 2 + scale * together + counting * means.sum()
    df = max(len(fitted) - sum(term.block.least_rank for term in design.terms), _LEAST_DF)
    return Counted(means, variances, df), Counted(means.sum(keepdims=True), np.atleast_1d(variance), df)


def _share_without_activity(model: AveragedModel, origin: int) -> Floats:
    series = model.design.series
    before = np.arange(series.calendar.length) <= origin
    stopped = {
        name: replace(each, values=each.values * before)
        for name, each in series.exposures.items()
        if each.comes_in_bursts
    }
    effect = effect_of(model, Scenario(stopped))
    return 1 - effect.extra / effect.means
