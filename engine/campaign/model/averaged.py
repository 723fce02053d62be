"""Fits one design under all of its priors, as a working linear model about a pilot fit (Breslow and Clayton 1993).

z = g(m) + (y - m) g'(m) = X b + e, where m is the pilot's mean and e has the covariance of a `Noise`
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.campaign.model.confounders import conflicts
from engine.campaign.model.design import Design, Term
from engine.campaign.model.families import Additive
from engine.campaign.model.hac import Autocorrelation, Uncertainty, score_covariance
from engine.campaign.model.noise import INDEPENDENT, Noise
from engine.campaign.model.priors import Prior
from engine.campaign.model.regression import Model
from engine.common.arrays import Floats
from engine.fitting.averaging import Average, average, pooled_evidence
from engine.fitting.chunks import cross_products, pieces
from engine.work import Work

_PARTICLES, _PILOT_PARTICLES = 36, 2
_MOST_PASSES = 6
_SETTLED = 0.05  # the root mean square change in the log means
WILD = 5.5  # robust standard deviations, on the scale of square roots
_MOST_NOISE_WORK = 4e8  # settings times periods times columns squared


@dataclass(frozen=True, eq=False)
class Working:
    """Over the fitted periods. Hidden noise moves each count by `carrier` times one stationary process."""

    design: Design
    counts: Floats
    means: Floats
    carrier: Floats

    @classmethod
    def about(cls, design: Design, counts: Floats, means: Floats, usual_rates: Floats) -> "Working":
        if isinstance(design.family, Additive):  # An additive mean can fall to nothing, where its noise does not.
            carrier = (usual_rates * design.series.population)[design.rows]
            return cls(design, counts, np.maximum(means, np.maximum(0.1 * carrier, 1)), carrier)
        means = means.clip(1e-3 * counts.mean(), counts.max())
        return cls(design, counts, means, means)

    @cached_property
    def scale(self) -> Floats:
        """Takes a column of the predictor to the units of the hidden process."""
        link = self.design.family.link
        return link.inverse_derivative(link.link(self.means)) / self.carrier

    @cached_property
    def response(self) -> Floats:
        design = self.design
        return (design.family.link.link(self.means) - design.offset[design.rows]) * self.scale + self.residuals

    @cached_property
    def residuals(self) -> Floats:
        return (self.counts - self.means) / self.carrier

    @cached_property
    def variances(self) -> Floats:
        """Of the counting noise, relative to that of a typical period."""
        variances = self.means / self.carrier**2
        return variances * np.mean(1 / variances)

    def columns(self) -> Floats:
        """The scaled design and, last, the response."""
        columns = np.empty((len(self.means), self.design.matrix.shape[1] + 1), order="F")
        self.design.fitted_matrix(out=columns[:, :-1])
        columns[:, :-1] *= self.scale[:, None]
        columns[:, -1] = self.response
        return columns

    def products(self, noise: Noise, columns: Floats, work: Work) -> Floats:
        """columns' V^-1 columns."""
        if not noise.share:
            return cross_products(columns, work, self.variances**-0.5)
        return cross_products(self.whiten(noise, columns, work)[0], work)

    def whiten(self, noise: Noise, columns: Floats, work: Work) -> tuple[Floats, Floats]:
        whitened, periods = np.empty_like(columns, order="F"), np.flatnonzero(self.design.rows)
        for some in pieces(columns.shape[1], len(columns), work):
            whitened[:, some], deviations = noise.whiten(columns[:, some], periods, self.variances)
        return whitened, deviations


@dataclass(frozen=True, eq=False)
class MixedModel(Model):
    """`coefficients` and `uncertainty` are the mean and covariance of the whole `average`."""

    average: Average

    def priors_of(self, term: Term) -> list[Prior]:
        """The one that each particle took."""
        return [term.priors[pick] for pick in self.average.picks[:, 1 + self.design.terms.index(term)]]


@dataclass(frozen=True, eq=False)
class AveragedModel(MixedModel):
    """Of one series."""

    working: Working
    noise: Noise  # the likeliest
    dispersion: float
    inverse: Floats  # of the penalised information at that noise, averaged over the priors
    innovations: Floats
    predictions: Floats  # of each fitted count, from those before it
    complexity: float  # minus twice the log evidence, less the part that is the misfit

    @property
    def has_carry_over(self) -> bool:
        return self.design.terms[0].part == "carry_over"

    @cached_property
    def hidden_counts(self) -> Floats:
        """What the hidden noise added to each open period's count. It would have come with or without an exposure."""
        design, working, counts = self.design, self.working, np.zeros(len(self.design.rows))
        errors = (working.counts - self.means[design.rows]) / working.carrier
        counts[design.rows] = working.carrier * self.noise.hidden(
            errors, np.flatnonzero(design.rows), working.variances
        )
        return counts


def fit_pilot(design: Design, usual_rates: Floats, work: Work) -> Working:
    """Iterates the working model with independent errors, under which the baseline follows every real movement.

    The link must be the log. Wild counts are found too, and are pulled in.
    """
    counts, working = design.counts, _rough_start(design, usual_rates, work)
    for _ in range(_MOST_PASSES):
        earlier = replace(working, counts=winsorised(counts, working.means))
        working = improved(earlier, usual_rates, work)
        if np.sqrt(np.average(np.log(working.means / earlier.means) ** 2, weights=working.means)) < _SETTLED:
            break
    return replace(working, counts=winsorised(counts, working.means))


def _rough_start(design: Design, usual_rates: Floats, work: Work) -> Working:
    """A fit to the logs of the counts, with equal weights, which no wild count can bend."""
    counts, level = design.counts, np.full(len(design.counts), design.counts.mean())
    logs = level * (1 + np.log((counts + 0.1 * np.median(counts) + 0.5 * min(level[0], 1)) / level))
    return Working.about(design, counts, _means(Working(design, logs, level, level), work), usual_rates)


def improved(working: Working, usual_rates: Floats, work: Work) -> Working:
    """About its own fit, with independent errors."""
    return Working.about(working.design, working.counts, _means(working, work), usual_rates)


def _means(working: Working, work: Work) -> Floats:
    found = _average(working, working.columns(), INDEPENDENT, _PILOT_PARTICLES, work)[0]
    return working.design.means(found.mean)[working.design.rows]


def rough_evidence(working: Working, work: Work) -> float:
    """On the log scale, with independent errors. It ranks designs that share their pilot and their carrier."""
    products = working.products(Noise(), working.columns(), work)
    guess = max(float(np.mean(working.residuals**2 / working.variances)), 1e-12)
    return pooled_evidence(products / guess, [term.block for term in working.design.terms], len(working.counts))


def winsorised(counts: Floats, means: Floats) -> Floats:
    """Square roots have about one variance at any level. 1.645 is the 90% point of a normal's absolute value."""
    roots, centres = np.sqrt(counts + 0.25), np.sqrt(means + 0.25)
    reach = WILD * max(float(np.quantile(np.abs(roots - centres), 0.9)) / 1.645, 0.5)
    return np.where(np.abs(roots - centres) > reach, roots.clip(centres - reach, centres + reach) ** 2 - 0.25, counts)


def fit_averaged(working: Working, noises: Mapping[Noise, float], work: Work) -> AveragedModel:
    design = working.design
    columns = working.columns()
    found, tried, products, guesses, df = _average(working, columns, noises, _PARTICLES, work)
    # Particles often weigh the same, and rounding error must not be what breaks a tie.
    likeliest = int(np.bincount(found.picks[:, 0], found.weights).round(8).argmax())
    whitened, deviations = working.whiten(tried[likeliest], columns, work)
    matrix, innovations = whitened[:, :-1], whitened[:, -1] - whitened[:, :-1] @ found.mean
    alike = found.weights * (found.picks[:, 0] == likeliest)
    inverse = np.tensordot(alike / alike.sum() / found.dispersions / guesses[likeliest], found.covariances, 1)
    information = products[likeliest, :-1, :-1]
    dispersion = float(innovations @ innovations / max(len(matrix) - (inverse * information).sum(), 1)) + 1e-300

    # The sandwich adds what the residuals show beyond the model's own variance: uneven dispersion, say.
    autocorrelation = Autocorrelation.of(innovations, design.rows, design.series.calendar.per_week)
    middle = score_covariance(matrix, np.ones(len(matrix)), innovations, inverse, autocorrelation.block, work)
    covariance = found.within + found.between
    robust = covariance + inverse @ (middle - dispersion * information) @ inverse
    predictions = np.maximum(working.counts - innovations * deviations * working.carrier, 0.2 * working.means)
    misfit = len(matrix) * np.log(innovations @ innovations / df + 1e-300) + 2 * np.log(deviations).sum()
    return AveragedModel(
        design,
        found.mean,
        Uncertainty(covariance, (robust,), autocorrelation.df(df)),
        average=found,
        working=working,
        noise=tried[likeliest],
        dispersion=dispersion,
        inverse=inverse,
        innovations=innovations,
        predictions=predictions,
        complexity=float(-2 * found.log_evidence - misfit),
    )


def _average(
    working: Working, columns: Floats, noises: Mapping[Noise, float], particles: int, work: Work
) -> tuple[Average, list[Noise], Floats, Floats, float]:
    """With the noises that were tried, the products and the dispersion that each gives, and the degrees of freedom.

    The pilot's residuals put the priors on the scale of the errors. In a long series they also all but settle the
    noise, so only the few that suit them best are tried.
    """
    design, residuals, count = working.design, working.residuals, len(working.counts)
    fits = {noise: working.whiten(noise, residuals[:, None], work) for noise in noises}
    guesses = {noise: max(float(np.mean(errors**2)), 1e-12) for noise, (errors, _) in fits.items()}
    df = max(count - sum(term.block.least_rank for term in design.terms), 2.0)
    # Each guess scales the whole covariance, so it enters the determinant once for every period.
    log_chances = {
        noise: np.log(noises[noise]) - np.log(deviations).sum() - count / 2 * np.log(guesses[noise])
        for noise, (_, deviations) in fits.items()
    }
    most = max(int(_MOST_NOISE_WORK / count / columns.shape[1] ** 2), 2)
    best = sorted(noises, key=lambda noise: -log_chances[noise])[:most]
    tried = [noise for noise in noises if noise in best]
    products = np.array([working.products(noise, columns, work) for noise in tried])
    blocks, chances = [term.block for term in design.terms], np.array([log_chances[noise] for noise in tried])
    scales = np.array([guesses[noise] for noise in tried])
    found = average(
        products / scales[:, None, None], chances, blocks, df, particles, work.progress, conflicts(design.terms)
    )
    return found, tried, products, scales, df
