"""A score test of whether an effect changes over time. It needs only the fit in which it does not.

The effect's feature is multiplied by cos(pi j u) / j for j = 1 to 8, where u is time scaled to (0, 1), and the
statistic is the squared length of those columns' score. Under the null it is a weighted sum of chi-squares.
"""

import numpy as np
from scipy import special

from engine.common.arrays import Floats
from engine.fitting.matrices import product

_MOST_WAVES = 8


def drift_waves(times: Floats) -> Floats:
    """The test's functions of time, at the distinct, sorted `times`."""
    half_step = (times[-1] - times[0]) / (len(times) - 1) / 2
    position = (times - times[0] + half_step) / (times[-1] - times[0] + 2 * half_step)
    frequency = np.arange(1, min(_MOST_WAVES, len(times) - 1) + 1)
    return np.cos(np.pi * np.outer(position, frequency)) / frequency


def efficient_score(own: Floats, shared: Floats, inverse: Floats) -> tuple[Floats, Floats]:
    """What a null model's columns o leave of the score u of added columns n (Cox and Hinkley 1974, section 9.3).

    From the information's blocks I_nn and I_no, and A = (I_oo + S)^-1 under the null's penalty S. Gives R, such that
    R (u_o - S beta, u_n) = u_n - I_no A (u_o - S beta) is the efficient score, and its information I_nn - I_no A I_on.
    """
    explained = product(shared, inverse)
    return np.hstack([-explained, np.eye(len(own))]), own - product(explained, shared.T)


def drift_p_value(score: Floats, covariance: Floats, df: float = np.inf) -> float:
    """From the efficient score and its covariance under the null, which is estimated on `df` degrees of freedom."""
    return chi_square_mixture_tail(float(score @ score), np.linalg.eigvalsh(covariance), df)


def chi_square_mixture_tail(statistic: float, weights: Floats, df: float = np.inf) -> float:
    """P(sum of weights times chi-squares on 1 df > statistic times a chi-square on `df`, over `df`).

    By Barndorff-Nielsen's saddlepoint, whose relative error is about 3% near p = 0.05, and small far into the tail.
    """
    largest = weights.max(initial=0)
    if largest <= 0 or statistic <= 1e-10 * largest:
        return 1.0
    weights = np.append(np.maximum(weights / largest, 0), -statistic / largest / (df := min(df, 1e9)))
    copies = np.append(np.ones(len(weights) - 1), df)
    # The largest weight alone gives a point right of the saddle, from which Newton's steps fall to it monotonically.
    saddle = (1 - largest / statistic) / (2 + 2 / df)
    for _ in range(200):
        tilted = weights / (1 - 2 * saddle * weights)
        slope, curvature = copies @ tilted, 2 * copies @ tilted**2
        if slope < 1e-12 * statistic / largest:
            break
        saddle -= slope / (curvature - 2 * tilted[-1] * slope)
    standardised = saddle * np.sqrt(curvature)
    if abs(standardised) < 1e-3:  # At the mean the formula is 0 / 0, and this is its limit.
        return float(special.ndtr(-8 * copies @ tilted**3 / curvature**1.5 / 6))
    root = np.sign(saddle) * np.sqrt(copies @ np.log1p(-2 * saddle * weights))
    return float(special.ndtr(-root - np.log(standardised / root) / root))
