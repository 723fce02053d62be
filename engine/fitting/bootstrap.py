"""A bootstrap's covariance. Only running sums are kept, so memory does not grow with the number of replicates."""

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.penalised import Fit

_MOST_FAILED = 0.1  # Past this share, the replicates that are left are no fair sample.


class Bootstrap:
    """Of refits of `fit` at fixed smoothing. It is of use once it has the `fewest` replicates."""

    def __init__(self, fit: Fit, fewest: int = 2) -> None:
        self.fit, self.fewest, self.done, self.failed = fit, fewest, 0, 0
        self.total, self.products = np.zeros_like(fit.coefficients), np.zeros_like(fit.solution.factor)

    @property
    def usable(self) -> bool:
        return self.done >= self.fewest and self.failed <= _MOST_FAILED * (self.done + self.failed)

    def add(self, shifts: Floats) -> None:
        """Replicates by coefficients: each refit less the fit, or NaN if it failed."""
        good = shifts[np.isfinite(shifts).all(axis=1)]
        self.total += good.sum(axis=0)
        self.products += good.T @ good
        self.done += len(good)
        self.failed += len(shifts) - len(good)

    def covariance(self) -> Floats:
        """The shifts' sample covariance, plus the doubt about the smoothing that they cannot show."""
        spread = (self.products - np.outer(self.total, self.total) / self.done) / (self.done - 1)
        return spread + self.fit.posterior.smoothing_covariance
