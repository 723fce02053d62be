"""The count models' likelihoods, as functions of the linear predictor.

`scores` also takes replicates by periods, so the bootstrap refits solve the same equations as the fit.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.common.arrays import Floats
from engine.fitting.chunks import cross_products
from engine.fitting.penalised import Evaluation
from engine.work import Work

LEAST_VARIANCE = 1.0  # An additive mean can reach zero. Holding its variance here keeps the deviance convex.
_LARGEST_LOG_MEAN = 50.0
_ZERO_LOGIT_PRECISION = 0.01  # A faint prior, so that the logit stays finite when there are no extra zeros.


@dataclass(frozen=True)
class QuasiPoisson:
    additive: bool
    least_variance: float = LEAST_VARIANCE
    extras = 0  # parameters besides the coefficients

    def mean(self, predictor: Floats) -> Floats:
        return predictor if self.additive else np.exp(np.minimum(predictor, _LARGEST_LOG_MEAN))

    def variance(self, mean: Floats, extras: Floats | None = None) -> Floats:
        """Before the dispersion."""
        return np.maximum(mean, self.least_variance if self.additive else 1e-10)

    def weights(self, mean: Floats) -> Floats:
        return 1 / self.variance(mean) if self.additive else self.variance(mean)

    def deviances(self, counts: Floats, mean: Floats) -> Floats:
        held = self.variance(mean)
        deviances = 2 * (special.xlogy(counts, counts / held) - counts + held)
        if self.additive:  # Below the floor, the deviance is that of least squares.
            floor = self.least_variance
            nearest = np.maximum(counts, floor)
            deviances -= 2 * (special.xlogy(counts, counts / nearest) - counts + nearest)
            deviances += ((counts - mean) ** 2 - (counts - held) ** 2 + (counts - nearest) ** 2) / floor
        return np.maximum(deviances, 0)

    def scores(self, counts: Floats, predictor: Floats, extras: Floats) -> tuple[Floats, Floats]:
        """Each period's score for its predictor, and the score of the extra parameters."""
        mean = self.mean(predictor)
        residuals = counts - mean
        if self.additive:
            residuals /= self.variance(mean)
        return residuals, extras

    def evaluate(self, counts: Floats, matrix: Floats, predictor: Floats, extras: Floats, work: Work) -> Evaluation:
        mean = self.mean(predictor)
        information = cross_products(matrix, work, np.sqrt(self.weights(mean)))
        score = self.scores(counts, predictor, extras)[0] @ matrix
        return Evaluation(float(self.deviances(counts, mean).sum()), score, information)


@dataclass(frozen=True)
class ZeroInflated(QuasiPoisson):
    """A count is zero with probability p, and otherwise Poisson. The extra parameter is the logit of p.

    The predictor is the log of the overall mean, so the Poisson part's mean is exp(predictor) / (1 - p), and impact is
    worked out as for the multiplicative form. Only the constant differs from the usual way of writing it.
    """

    additive: bool = False
    extras = 1

    def variance(self, mean: Floats, extras: Floats | None = None) -> Floats:
        return super().variance(mean) * (1 if extras is None else 1 + mean * np.exp(extras))

    def parts(self, predictor: Floats, logit: Floats) -> tuple[Floats, Floats, Floats]:
        """The share of extra zeros, the Poisson mean, and the chance that a zero is an extra one."""
        logit = logit.clip(-30, 30)
        poisson_mean = self.mean(predictor) * (1 + np.exp(logit))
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
        mean = self.mean(predictor)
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


def likelihood_of(form: str) -> QuasiPoisson:
    return ZeroInflated() if form == "zero_inflated" else QuasiPoisson(form == "additive")
