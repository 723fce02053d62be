"""The adstock model: no lagged count, but a smooth baseline, a fading memory of each exposure and correlated errors.

An exposure enters in its own period and through a tail that decays geometrically. The tail has its own coefficient,
of either sign, so that an exposure with no after-effect is not credited with one. The model is fitted at each decay
of a grid, and the coefficients are averaged by each decay's posterior probability.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.campaign.inputs.series import Series
from engine.campaign.model.design import Design, Specification, Term, background_terms, exposure_term, same_period_term
from engine.campaign.model.families import Additive, QuasiPoisson
from engine.campaign.model.hac import Autocorrelation, Uncertainty, score_covariance
from engine.campaign.model.noise import Noise, estimate_noise
from engine.campaign.model.regression import Model, Regression, complexity, regress
from engine.campaign.model.transforms import adstock, distributed_lag
from engine.common.arrays import Flags, Floats, Integers
from engine.fitting.chunks import cross_products, pieces
from engine.fitting.matrices import factorise, invert
from engine.fitting.penalised import Evaluation, Fit, fit_penalised
from engine.work import Work

_DECAY_STEP = 0.8  # Each decay on the grid loses this much less a period than the one before.
_LONGEST_MEMORY = 1 / 25  # of the series; a longer one is the baseline's to explain
_MOST_PASSES = 8
_SETTLED = 0.02  # the root mean square change in the log weights


@dataclass(frozen=True, eq=False)
class Adstock:
    model: Model
    noise: Noise
    decay: float  # the posterior mean; NaN if no exposure has a tail
    whitened: Floats  # the pilot's columns and, last, its residuals, for score tests
    pilot: Fit
    scale: Floats  # what takes a column to the scale of the errors, before whitening

    @property
    def deviations(self) -> Floats:
        """Each count's standard deviation about its mean."""
        return _deviations(self.model.design, self.scale) * np.sqrt(self.pilot.posterior.dispersion)


def fit_adstock(series: Series, specification: Specification, rows: Flags, work: Work) -> Adstock:
    base = list(background_terms(series, specification, specification.adstock_baseline, rows))
    for name in series.exposures:
        base += [same_period_term(series, specification, name, rows), *_free_lags(series, specification, name)]
    lags = {name: max(lag, 1) for name, lag in specification.lags.items() if _has_tail(series, specification, name)}
    decays = _decays(series) if lags else np.zeros(1)
    tails = [[exposure_term(series, n, adstock(series.positions, d, lag)) for n, lag in lags.items()] for d in decays]
    # Between them, a quick and a slow tail mimic any other, so the errors are estimated free of the choice of decay.
    trial = sorted({len(decays) // 6, 2 * len(decays) // 3})
    family = Additive() if specification.form == "additive" else QuasiPoisson()
    design = Design(series, family, (*base, *(term for index in trial for term in tails[index])), rows)
    independent = regress(design, work)
    others = (term for index, terms in enumerate(tails) if index not in trial for term in terms)
    whole = replace(design, terms=(*design.terms, *others))
    noise, pilot, scale, response = _fit_pilot(independent, work)

    whitened, deviations = _whiten(noise, whole.matrix[rows], scale, response, rows, work)
    dropped = [design.terms[design.owners[column]] for column in independent.aliased]
    repeats = {term.exposure for term in dropped if term in tails[trial[0]]}
    shared = np.intersect1d(independent.kept, design.columns(*base))
    choices = [np.append(shared, whole.columns(*(t for t in terms if t.exposure not in repeats))) for terms in tails]
    # A prior density that falls in a straight line to a decay of 1, times each grid step's width.
    average = _Average(cross_products(whitened, work), choices, 2 * np.log(1 - decays), pilot, independent.kept)
    work.progress()

    residuals = whitened[:, -1] - whitened[:, :-1] @ average.coefficients
    means = whole.means(average.coefficients)[rows]
    predictions = np.maximum(whole.counts - residuals * deviations * _deviations(design, scale), 0.2 * means)
    uncertainty = average.uncertainty(whitened[:, :-1], residuals, rows, series.calendar.per_week, work)
    # The pilot's second tails give way to the one decay, and the errors have two parameters.
    parameters = len(choices[0]) - len(independent.kept) + bool(lags) + 2 * (noise.share > 0)
    tested = whitened[:, independent.kept]
    return Adstock(
        Model(whole, average.coefficients, uncertainty, predictions, complexity(pilot) + 2 * parameters),
        noise,
        float(average.weights @ decays) if lags else np.nan,
        np.column_stack([tested, whitened[:, -1] - tested @ pilot.coefficients]),
        pilot,
        scale,
    )


def _deviations(design: Design, scale: Floats) -> Floats:
    return 1 / scale if isinstance(design.family, Additive) else scale


def _has_tail(series: Series, specification: Specification, name: str) -> bool:
    """Without carry-over or lags, the recipe says that nothing outlasts its period."""
    lasts = specification.carry_over != "none" or specification.lags[name] > 0
    return lasts and not series.exposures[name].is_step


def _decays(series: Series) -> Floats:
    calendar = series.calendar
    longest = min(_LONGEST_MEMORY * calendar.length, 21 * max(calendar.per_week / 7, 1))
    return 1 - _DECAY_STEP ** np.arange(1 + round(np.log(max(longest, 2)) / -np.log(_DECAY_STEP)))


def _free_lags(series: Series, specification: Specification, name: str) -> list[Term]:
    """The tail takes the place of the last lag."""
    last = specification.lags[name] - _has_tail(series, specification, name)
    return [exposure_term(series, name, distributed_lag(series.positions, lag)) for lag in range(1, last + 1)]


def _whiten(
    noise: Noise, matrix: Floats, scale: Floats, response: Floats, rows: Flags, work: Work
) -> tuple[Floats, Floats]:
    """The scaled columns and, last, the response."""
    whitened, periods = np.empty((len(response), matrix.shape[1] + 1), order="F"), np.flatnonzero(rows)
    for columns in pieces(matrix.shape[1], len(matrix), work):
        whitened[:, :-1][:, columns] = noise.whiten(matrix[:, columns] * scale[:, None], periods)[0]
    whitened[:, -1:], deviations = noise.whiten(response[:, None], periods)
    return whitened, deviations


def _fit_pilot(independent: Regression, work: Work) -> tuple[Noise, Fit, Floats, Floats]:
    """Penalised quasi-likelihood: refits the working linear model, with correlated errors, until its weights settle."""
    design, matrix, fit = independent.design, independent.matrix, independent.fit
    scale, response = _working(design, matrix @ fit.coefficients)
    noise = estimate_noise(matrix, scale, response, _penalties_to_try(independent), work)
    for _ in range(_MOST_PASSES):
        fit = _fit_linear(_whiten(noise, matrix, scale, response, design.rows, work)[0], fit, work)
        earlier, (scale, response) = scale, _working(design, matrix @ fit.coefficients)
        if 2 * np.sqrt(np.mean(np.log(scale / earlier) ** 2)) < _SETTLED:
            break
    return noise, fit, scale, response


def _working(design: Design, predictor: Floats) -> tuple[Floats, Floats]:
    """The root of each row's weight, and the working response times it."""
    counts = design.counts
    if isinstance(design.family, Additive):
        # An additive level can drift down to nothing, where the hidden noise does not.
        scale = np.maximum(predictor, max(0.1 * counts.mean(), 1)) ** -0.5
        return scale, counts * scale
    means = design.family.link.inverse(predictor + design.offset[design.rows]).clip(1e-3 * counts.mean(), counts.max())
    return np.sqrt(means), (np.log(means) - design.offset[design.rows] + counts / means - 1) * np.sqrt(means)


def _penalties_to_try(independent: Regression) -> list[Floats]:
    """The baseline's smoothing is chosen anew with the errors, since either can explain a slow wave."""
    solution = independent.fit.solution
    if independent.design.terms[0].roughness is None or not len(solution.log_lambda):
        return [solution.diagonal]
    lowest, _, highest = solution.system.penalty.limits(solution.system.information)
    grid = np.linspace(lowest[0] + 6, highest[0] - 9, 8)
    return [solution.system.penalty.diagonal(np.append(each, solution.log_lambda[1:])) for each in grid]


def _fit_linear(whitened: Floats, start: Fit, work: Work) -> Fit:
    matrix, response = whitened[:, :-1], whitened[:, -1]
    information = cross_products(matrix, work)

    def evaluate(coefficients: Floats) -> Evaluation:
        residuals = response - matrix @ coefficients
        return Evaluation(float(residuals @ residuals), residuals @ matrix, information)

    return fit_penalised(evaluate, start.solution.system.penalty, start.coefficients, observations=len(response))


class _Average:
    """The posterior mean and covariance over `choices` of columns, each fitted at the pilot's smoothing."""

    def __init__(self, products: Floats, choices: list[Integers], log_prior: Floats, pilot: Fit, kept: Integers):
        information, score = products[:-1, :-1], products[-1, :-1]
        self.penalty, smoothing_doubt = np.zeros((2, *information.shape))
        self.penalty[np.ix_(kept, kept)] = pilot.posterior.penalty
        smoothing_doubt[np.ix_(kept, kept)] = pilot.posterior.between
        inverses = np.zeros((len(choices), *information.shape))
        for inverse, columns in zip(inverses, choices, strict=True):
            system = (information + self.penalty)[np.ix_(columns, columns)]
            inverse[np.ix_(columns, columns)] = invert(factorise(system, 1e-11 * system.diagonal() + 1e-200))
        estimates = inverses @ score
        log_weights = log_prior + estimates @ score / (2 * pilot.posterior.dispersion)
        weights = np.exp(log_weights - log_weights.max())
        self.weights, self.inverses = weights / weights.sum(), inverses
        self.inverse = np.tensordot(self.weights, inverses, 1)
        self.coefficients = self.weights @ estimates
        apart = estimates - self.coefficients
        self.between = apart.T * self.weights @ apart + smoothing_doubt
        self.edf = float((self.inverse * information).sum())

    def uncertainty(self, matrix: Floats, residuals: Floats, rows: Flags, per_week: int, work: Work) -> Uncertainty:
        df = max(len(residuals) - self.edf, 1.0)
        dispersion = residuals @ residuals / df
        autocorrelation, weights = Autocorrelation.of(residuals, rows, per_week), np.ones(len(residuals))
        middle = score_covariance(matrix, weights, residuals, self.inverse, autocorrelation.block, work)
        robust = np.tensordot(self.weights, self.inverses @ (middle + dispersion * self.penalty) @ self.inverses, 1)
        return Uncertainty(dispersion * self.inverse + self.between, (robust + self.between,), autocorrelation.df(df))
