"""Link functions g, with predictor = g(mean) (McCullagh and Nelder 1989). All work element by element."""

import numpy as np
from scipy import special

from engine.common.arrays import Floats

_LARGEST_LOG_MEAN = 50.0


class Identity:
    def link(self, mean: Floats) -> Floats:
        return mean

    def inverse(self, predictor: Floats) -> Floats:
        return predictor

    def inverse_derivative(self, predictor: Floats) -> Floats:
        return np.ones_like(predictor)


class Log:
    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def inverse(self, predictor: Floats) -> Floats:
        return np.exp(np.minimum(predictor, _LARGEST_LOG_MEAN))

    inverse_derivative = inverse


class Logit:
    def link(self, mean: Floats) -> Floats:
        return special.logit(mean)

    def inverse(self, predictor: Floats) -> Floats:
        return 1 / (1 + np.exp(np.minimum(-predictor, 300)))

    def inverse_derivative(self, predictor: Floats) -> Floats:
        mean = self.inverse(predictor)
        return mean * (1 - mean)
