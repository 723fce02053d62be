"""Critical values for intervals, and for bands that hold a whole curve.

`df` is the degrees of freedom of the standard errors; it is infinite unless they rest on few clusters or periods.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from engine.common.arrays import Floats
from engine.fitting.matrices import covariance_root

_DRAWS = 4000
_MOST_POINTS = 200  # A smooth curve's largest error is found as well on these as on thousands.


def critical_value(confidence: float, df: float = np.inf) -> float:
    return float(special.stdtrit(df, 0.5 + confidence / 2))


def two_sided_p(z: Floats | float, df: float = np.inf) -> Floats:
    return 2 * special.stdtr(df, -np.abs(z))


def standard_errors(rows: Floats, covariance: Floats) -> Floats:
    """Of `rows @ coefficients`."""
    return np.sqrt(np.maximum((rows @ covariance * rows).sum(axis=-1), 0))


@lru_cache(maxsize=4)
def _standard_draws(size: int, seed: int, df: float) -> Floats:
    random = np.random.default_rng(seed)
    scale = np.sqrt(df / random.chisquare(df, _DRAWS)) if np.isfinite(df) else 1.0
    return (random.standard_normal((size, _DRAWS)) * scale).astype(np.float32)


def simultaneous_critical_value(
    rows: Floats, covariance: Floats, confidence: float, seed: int, df: float = np.inf
) -> float:
    """How many standard errors hold all of `rows @ coefficients` at once. Pass only the curve's own coefficients."""
    # A variance that is only rounding error has correlations that differ by processor, and so would the draws.
    real = covariance.diagonal() > 1e-22 * covariance.diagonal().max(initial=0)
    spread = rows[:: 1 + len(rows) // _MOST_POINTS] @ covariance_root(covariance * np.outer(real, real))
    spread /= np.maximum(np.linalg.norm(spread, axis=1, keepdims=True), 1e-300)
    errors = spread.astype(np.float32) @ _standard_draws(len(covariance), seed, df)
    largest = np.abs(errors, out=errors).max(axis=0, initial=0)
    return max(float(np.quantile(largest, confidence)), critical_value(confidence, df))
