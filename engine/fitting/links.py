"""Link functions g, with predictor = g(mean) (McCullagh and Nelder 1989). All work element by element."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.common.arrays import Floats

_LARGEST_LOG_MEAN = 50.0


@dataclass(frozen=True)
class Identity:
    """The mean itself, or its distance from `origin` in multiples of `unit`."""

    origin: float = 0.0
    unit: float = 1.0

    def link(self, mean: Floats) -> Floats:
        return (mean - self.origin) / self.unit

    def inverse(self, predictor: Floats) -> Floats:
        return self.origin + self.unit * predictor

    def inverse_derivative(self, predictor: Floats) -> Floats:
        return np.full_like(predictor, self.unit)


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


Link = Identity | Log | Logit
