"""The count models' likelihoods, as functions of the linear predictor.

`scores` also takes replicates by periods, so the bootstrap refits solve the same equations as the fit.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from engine.common.arrays import Floats
from engine.fitting.chunks import cross_products
from engine.fitting.links import Identity, Log
from engine.fitting.penalised import Evaluation
from engine.work import Work

LEAST_VARIANCE = 1.0  # An additive mean can reach zero. Holding its variance here keeps the deviance convex.
_ZERO_LOGIT_PRECISION = 0.01  # A faint prior, so that the logit stays finite when there are no extra zeros.


@dataclass(frozen=True)
class QuasiPoisson:
    """Var(y) = phi mean (Wedderburn 1974). With the log link, this is the multiplicative form."""

    least_variance: float = 1e-10
    link: ClassVar[Identity | Log] = Log()
    extras = 0  # parameters besides the coefficients

    def population_terms(self, population: Floats) -> tuple[Floats, Floats]:
        """What multiplies every column, and the offset, in a model of the rate."""
        return np.ones(len(population)), np.log(population)

    def lag_feature(self, previous: Floats) -> Floats:
        return np.log1p(previous)

    def lag_slope(self, previous: Floats) -> Floats:
        """The derivative of `lag_feature`."""
        return 1 / (1 + previous)

    def variance(self, mean: Floats, extras: Floats | None = None) -> Floats:
        """Before the dispersion."""
        return np.maximum(mean, self.least_variance)

    def weights(self, mean: Floats) -> Floats:
        """(d mean / d predictor)^2 / variance."""
        return self.variance(mean)

    def deviances(self, counts: Floats, mean: Floats) -> Floats:
        """2 (y log(y / mean) - y + mean)."""
        return 2 * special.kl_div(counts, np.maximum(mean, self.least_variance))

    def scores(self, counts: Floats, predictor: Floats, extras: Floats) -> tuple[Floats, Floats]:
        """Each period's score for its predictor, and the score of the extra parameters."""
        return counts - self.link.inverse(predictor), extras

    def evaluate(self, counts: Floats, matrix: Floats, predictor: Floats, extras: Floats, work: Work) -> Evaluation:
        mean = self.link.inverse(predictor)
        information = cross_products(matrix, work, np.sqrt(self.weights(mean)))
        score = self.scores(counts, predictor, extras)[0] @ matrix
        return Evaluation(float(self.deviances(counts, mean).sum()), score, information)


@dataclass(frozen=True)
class Additive(QuasiPoisson):
    """The identity link. Below the least variance, the deviance is that of least squares."""

    least_variance: float = LEAST_VARIANCE
    link = Identity()

    def population_terms(self, population: Floats) -> tuple[Floats, Floats]:
        return population, np.zeros(len(population))

    def lag_feature(self, previous: Floats) -> Floats:
        return previous

    def lag_slope(self, previous: Floats) -> Floats:
        return np.ones(len(previous))

    def weights(self, mean: Floats) -> Floats:
        return 1 / self.variance(mean)

    def deviances(self, counts: Floats, mean: Floats) -> Floats:
        held, nearest = self.variance(mean), self.variance(counts)
        below = ((counts - mean) ** 2 - (counts - held) ** 2 + (counts - nearest) ** 2) / self.least_variance
        return np.maximum(super().deviances(counts, held) - super().deviances(counts, nearest) + below, 0)

    def scores(self, counts: Floats, predictor: Floats, extras: Floats) -> tuple[Floats, Floats]:
        return (counts - predictor) / self.variance(predictor), extras


@dataclass(frozen=True)
class ZeroInflated(QuasiPoisson):
    """A count is zero with probability p, and otherwise Poisson. The extra parameter is the logit of p.

    The predictor is the log of the overall mean, so the Poisson part's mean is exp(predictor) / (1 - p), and impact is
    worked out as for the multiplicative form. Only the constant differs from the usual way of writing it.
    """

    extras = 1

    def variance(self, mean: Floats, extras: Floats | None = None) -> Floats:
        return super().variance(mean) * (1 if extras is None else 1 + mean * np.exp(extras))

    def parts(self, predictor: Floats, logit: Floats) -> tuple[Floats, Floats, Floats]:
        """The share of extra zeros, the Poisson mean, and the chance that a zero is an extra one."""
        logit = logit.clip(-30, 30)
        poisson_mean = self.link.inverse(predictor) * (1 + np.exp(logit))
        return special.expit(logit), poisson_mean, 1 / (1 + np.exp(-logit - poisson_mean))

    def scores(self, counts: Floats, predictor: Floats, extras: Floats) -> tuple[Floats, Floats]:
        share, poisson_mean, extra_if_zero = self.parts(predictor, extras)
        is_extra = extra_if_zero * (counts == 0)
        residuals = (1 - is_extra) * (counts - poisson_mean)
        unexplained = residuals.sum(axis=-1, keepdims=True) - counts.shape[-1]
        logit_score = is_extra.sum(axis=-1, keepdims=True) + share * unexplained
        return residuals, logit_score - _ZERO_LOGIT_PRECISION * extras

    def evaluate(self, counts: Floats, matrix: Floats, predictor: Floats, extras: Floats, work: Work) -> Evaluation:
        share, poisson_mean, extra_if_zero = self.parts(predictor, extras)
        mean = self.link.inverse(predictor)
        zero = np.logaddexp(extras, -poisson_mean)
        positive = -super().deviances(counts, poisson_mean) / 2
        log_likelihood = (np.where(counts == 0, zero, positive) - np.logaddexp(0, extras)).sum()
        # The expected information of the log Poisson mean and the logit, and then the change to the overall mean.
        own = mean * (1 - poisson_mean * np.exp(-poisson_mean) * extra_if_zero)
        mixed = -share * (1 - extra_if_zero) * poisson_mean
        corner = (share * (extra_if_zero - share + 2 * mixed + share * own)).sum() + _ZERO_LOGIT_PRECISION
        edge = ((mixed + share * own) @ matrix)[:, None]
        residuals, logit_score = self.scores(counts, predictor, extras)
        return Evaluation(
            float(_ZERO_LOGIT_PRECISION * extras @ extras - 2 * log_likelihood),
            np.append(residuals @ matrix, logit_score),
            np.block([[cross_products(matrix, work, np.sqrt(own)), edge], [edge.T, corner]]),
        )


FAMILIES = {"additive": Additive(), "multiplicative": QuasiPoisson(), "zero_inflated": ZeroInflated()}
