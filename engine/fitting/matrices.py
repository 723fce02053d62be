"""Symmetric positive definite systems, straight from LAPACK: at these sizes the wrappers' checks dominate."""

import numpy as np
from scipy.linalg import lapack

from engine.common.arrays import Floats


def factorise(matrix: Floats, diagonal: Floats | float = 0.0) -> Floats:
    """The lower Cholesky factor of `matrix` plus a diagonal. Raises LinAlgError if there is none."""
    total = matrix.copy()
    total.flat[:: len(total) + 1] += diagonal
    factor, failed = lapack.dpotrf(total.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The information matrix is singular.")
    return factor


def solve(factor: Floats, right: Floats) -> Floats:
    return lapack.dpotrs(factor, right, lower=True)[0]


def invert(factor: Floats) -> Floats:
    lower = lapack.dpotri(factor, lower=True)[0]
    inverse = lower + lower.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse


def covariance_root(covariance: Floats) -> Floats:
    """L with L L' = covariance, which may be singular. It is unique, so a seed gives the same draws anywhere."""
    scale = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    correlation = np.clip((covariance + covariance.T) / 2 / scale / scale[:, None], -1, 1)
    try:
        return scale[:, None] * factorise(correlation, 1e-10)
    except np.linalg.LinAlgError:  # Rounding has left a sandwich slightly indefinite.
        values, vectors = np.linalg.eigh(correlation)
        return scale[:, None] * (vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T)
