"""Residual autocorrelation, and standard errors that allow for it and for uneven dispersion."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.common.arrays import Flags, Floats, Integers
from engine.fitting.bands import standard_errors
from engine.fitting.chunks import pieces
from engine.work import Work

_BARELY_LARGER, _CLEARLY_LARGER = 1.05, 1.2


@dataclass(frozen=True, eq=False)
class Autocorrelation:
    values: Floats  # from lag 1
    noise: float  # the standard error of each, if there is none
    p_value: float  # Ljung and Box's
    block: int  # how many periods to keep together; 1 if they are as good as independent

    @classmethod
    def of(cls, residuals: Floats, rows: Flags, per_week: int) -> "Autocorrelation":
        """`residuals` belong to the marked `rows`. No pair is formed across a gap."""
        count = len(residuals)
        # One wild period would otherwise hide the correlation of all the rest.
        limit = 6 * np.quantile(np.abs(residuals), 0.68)
        spread = np.zeros(len(rows))
        spread[rows] = residuals.clip(-limit, limit) - residuals.clip(-limit, limit).mean()
        lags = np.arange(1, max(min(count // 5, max(28, 2 * per_week)), 1) + 1)
        values = np.array([spread[lag:] @ spread[:-lag] for lag in lags]) / max(float(spread @ spread), 1e-300)
        tested = lags <= 10
        statistic = count * (count + 2) * (values**2 / (count - lags))[tested].sum()
        p_value = float(special.chdtrc(tested.sum(), statistic))
        reach = lags[values > 2.5 / np.sqrt(count)].max(initial=1)
        block = int(min(max(count ** (1 / 3), 3 * reach), count / 10)) if p_value < 0.05 else 1
        return cls(values, count**-0.5, p_value, max(block, 1))

    def df(self, residual_df: float) -> float:
        """A variance that is estimated from a few long blocks is itself uncertain."""
        return min(residual_df, 1.5 * residual_df / self.block)


def score_covariance(
    matrix: Floats, weights: Floats, scores: Floats, inverse: Floats, block: int, work: Work
) -> Floats:
    """Newey and West's estimate from each period's score: with Bartlett's weights, that of sums over moving blocks.

    A fit is drawn towards each count, the more so where few periods inform a coefficient, which HC2 makes up for.
    """
    count, width = matrix.shape
    totals = np.zeros((count + 2 * block - 1, width), order="F")
    for rows in pieces(count, width, work):
        leverage = weights[rows] * np.einsum("ji,ji->i", inverse @ matrix[rows].T, matrix[rows].T)
        own = matrix[rows] * (scores[rows] / np.sqrt(np.maximum(1 - leverage, 0.05)))[:, None]
        first = block + rows.start
        totals[first : first + len(own)] = totals[first - 1] + own.cumsum(axis=0)
    totals[block + count :] = totals[block + count - 1]
    products = np.zeros((width, width))
    for rows in pieces(count + block - 1, width, work):
        sums = totals[block:][rows] - totals[:-block][rows]
        products += sums.T @ sums
    return products / block / (1 - (block - 1) / count)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """`covariance` is the model's or the bootstrap's. Each of `robust` drops one of its assumptions."""

    covariance: Floats
    robust: tuple[Floats, ...]
    df: float

    def of(self, columns: Integers) -> "Uncertainty":
        chosen = np.ix_(columns, columns)
        # Where a curve runs through a long stretch of zeros, rounding can leave its covariance short of positive.
        sizes, directions = np.linalg.eigh(self.covariance[chosen])
        return Uncertainty(
            directions * np.maximum(sizes, 0) @ directions.T, tuple(each[chosen] for each in self.robust), self.df
        )

    def errors(self, gradients: Floats) -> Floats:
        """A robust error is noisy, so it is used only where it is clearly the larger, and phased in below that."""
        usual = standard_errors(gradients, self.covariance)
        robust = np.max([standard_errors(gradients, each) for each in self.robust], axis=0)
        trust = np.interp(robust / np.maximum(usual, 1e-100), (_BARELY_LARGER, _CLEARLY_LARGER), (0, 1))
        return usual + trust * (robust - usual)
