"""The adstock model's errors: a hidden AR(1) process, seen through independent counting noise."""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.linalg import lapack

from engine.common.arrays import Floats, Integers
from engine.fitting.chunks import cross_products, pieces
from engine.fitting.recursion import carried
from engine.work import Work

_PERSISTENCES = 1 - np.geomspace(0.8, 0.02, 10)
_SHARES = np.array([0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 1.0])
_FREQUENCY_BANDS = 40


@dataclass(frozen=True)
class Noise:
    """Errors `lag` periods apart have the correlation share * persistence ** lag."""

    persistence: float
    share: float

    def whiten(self, values: Floats, periods: Integers) -> tuple[Floats, Floats]:
        """Each row's standardised error of prediction from the rows before it, and that error's standard deviation.

        Taking out the AR(1) part leaves a tridiagonal covariance, so this is exact, gaps included, in linear time.
        """
        carry = np.append(0.0, self.persistence ** np.diff(periods))
        variances = self.share * (1 - carry**2) + (1 - self.share) * (1 + carry**2)
        variances, below, _ = lapack.dpttrf(variances, -carry[1:] * (1 - self.share))
        filtered = np.array(values, order="F")
        filtered[1:] -= carry[1:, None] * values[:-1]
        deviations = np.sqrt(variances)
        return carried(np.append(0.0, -below), filtered) / deviations[:, None], deviations

    def covariance(self, weights: Floats, periods: Integers) -> Floats:
        """Of the sums of the errors that the columns of `weights` make."""
        earlier = weights.T @ carried(np.append(0.0, self.persistence ** np.diff(periods)), weights)
        return self.share * (earlier + earlier.T) + (1 - 2 * self.share) * weights.T @ weights


def estimate_noise(matrix: Floats, scale: Floats, response: Floats, penalties: list[Floats], work: Work) -> Noise:
    """By REML over a grid, jointly with the smoothing. The rows of `matrix` are still to be multiplied by `scale`.

    `penalties` are the diagonal penalties to try. A cosine transform makes stationary errors nearly independent, so
    each candidate's cross-products are a weighted sum of those of a few bands of frequency.
    """
    count, width = matrix.shape
    transformed = np.empty((count, width + 1), order="F")
    for columns in pieces(width, count, work):
        transformed[:, :-1][:, columns] = fft.dct(matrix[:, columns] * scale[:, None], axis=0, norm="ortho")
    transformed[:, -1] = fft.dct(response, norm="ortho")
    edges = np.unique(np.geomspace(1, count + 1, _FREQUENCY_BANDS).round().astype(int)) - 1
    products = np.array([cross_products(band, work) for band in np.split(transformed, edges[1:-1])])
    cosines = np.cos(np.pi * (edges[:-1] + edges[1:] - 1) / 2 / count)
    best = (np.inf, Noise(0.0, 0.0))
    for persistence in (0.0, *_PERSISTENCES):
        work.progress()
        shares = _SHARES if persistence else np.zeros(1)
        hidden = (1 - persistence**2) / (1 - 2 * persistence * cosines + persistence**2)
        spectra = 1 + shares[:, None] * (hidden - 1)
        criteria = _restricted_criteria(np.tensordot(1 / spectra, products, 1), np.array(penalties), count)
        criteria += np.log(spectra) @ np.diff(edges)
        if criteria.min() < best[0]:
            best = (criteria.min(), Noise(float(persistence), float(shares[criteria.argmin()])))
    return best[1]


def _restricted_criteria(products: Floats, penalties: Floats, count: int) -> Floats:
    """For each matrix of cross-products, minus twice the log restricted likelihood at the best of the penalties."""
    width, penalised = products.shape[-1], penalties[0] > 0
    systems = np.repeat(products[:, None], len(penalties), axis=1)
    diagonals = systems.reshape(len(products), len(penalties), -1)[..., :: width + 1]
    diagonals += 1e-10 * diagonals + np.column_stack([penalties, np.zeros(len(penalties))]) + 1e-200
    # With the response last, the factor's last pivot is the root of the penalised residual sum of squares.
    logs = 2 * np.log(np.linalg.cholesky(systems).diagonal(axis1=-2, axis2=-1))
    misfit = (count - np.count_nonzero(~penalised)) * logs[..., -1]
    return (misfit + logs[..., :-1].sum(axis=-1) - np.log(penalties[:, penalised]).sum(axis=1)).min(axis=1)
