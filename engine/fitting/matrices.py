"""Symmetric positive definite systems, straight from LAPACK: at these sizes the wrappers' checks dominate.

scipy's routines hold Python's lock, so a large matrix in one of them would freeze the window. numpy's do not, but
Cancel cannot reach into them either. So large matrices are worked on in pieces.
"""

import math
from functools import reduce
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import blas, lapack

from engine.common.arrays import Floats
from engine.common.parallel import side_by_side
from engine.common.stopping import stop_if_asked

_MOST_AT_ONCE = 800  # rows, which scipy inverts in about 20 ms
_PRODUCTS_AT_ONCE = 2_000_000_000  # which take about a tenth of a second


def product(first: Floats, *others: Floats) -> Floats:
    """Of matrices, from left to right."""
    return reduce(_product_of_two, others, first)


def _product_of_two(left: Floats, right: Floats) -> Floats:
    step = _PRODUCTS_AT_ONCE // max(right.size, 1) + 1
    if len(left) <= step:
        stop_if_asked()
        return left @ right
    whole = np.empty((len(left), right.shape[1]), np.result_type(left, right))

    def fill(start: int) -> None:
        stop_if_asked()
        np.matmul(left[start : start + step], right, out=whole[start : start + step])

    list(side_by_side(fill, range(0, len(left), step)))
    return whole


def gram(columns: Floats) -> Floats:
    """X'X, whose symmetry halves the work."""
    width = columns.shape[1]
    if columns.size * width <= 2 * _PRODUCTS_AT_ONCE:
        stop_if_asked()
        return columns.T @ columns
    whole, step = np.empty((width, width)), math.isqrt(_PRODUCTS_AT_ONCE // len(columns)) + 1

    def fill(tile: tuple[slice, slice]) -> None:
        stop_if_asked()
        whole[tile] = columns[:, tile[0]].T @ columns[:, tile[1]]
        whole[tile[::-1]] = whole[tile].T

    pieces = [slice(start, start + step) for start in range(0, width, step)]
    list(side_by_side(fill, combinations_with_replacement(pieces, 2)))
    return whole


def factorise(matrix: Floats, diagonal: Floats | float = 0.0) -> Floats:
    """The lower Cholesky factor of `matrix` plus a diagonal. Raises LinAlgError if there is none."""
    total = matrix.copy()
    total.flat[:: len(total) + 1] += diagonal
    if len(total) <= _MOST_AT_ONCE:
        return _factor_of(total.T)
    factor, width = total.T, _MOST_AT_ONCE // 2
    for start in range(0, len(factor), width):
        own, below = slice(start, start + width), slice(start + width, None)
        factor[start:, own] -= product(factor[own, :start], factor[start:, :start].T).T
        factor[own, own], factor[own, below] = _factor_of(factor[own, own]), 0
        factor[below, own] = blas.dtrsm(1, factor[own, own], factor[below, own], side=1, lower=True, trans_a=True)
    return factor


def _factor_of(matrix: Floats) -> Floats:
    stop_if_asked()
    factor, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True)  # In place, which halves the time.
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return factor


def solve(factor: Floats, right: Floats) -> Floats:
    return lapack.dpotrs(factor, right, lower=True)[0]


def divided(factor: Floats, right: Floats, transposed: bool = False) -> Floats:
    """L^-1 B for a Cholesky factor L, or with L `transposed`. So B' (L L')^-1 B is the `gram` of it."""
    answer, width = np.array(right, float, order="C"), _MOST_AT_ONCE // 4
    starts = range(0, len(factor) if answer.size else 0, width)
    for start in reversed(starts) if transposed else starts:
        own, done = slice(start, start + width), slice(start + width, None) if transposed else slice(start)
        if len(known := answer[done]):
            answer[own] -= product(known.T, factor[done, own] if transposed else factor[own, done].T).T
        answer[own] = blas.dtrsm(1, factor[own, own], answer[own].T, side=1, lower=True, trans_a=not transposed).T
    return answer


def invert(factor: Floats) -> Floats:
    """Of the matrix that has this Cholesky factor. A large one is done by halves, through its Schur complement."""
    stop_if_asked()
    if len(factor) <= _MOST_AT_ONCE:
        lower = lapack.dpotri(factor, lower=True)[0]
        inverse = lower + lower.T
        inverse.flat[:: len(inverse) + 1] /= 2
        return inverse
    half = len(factor) // 2
    first, rest = invert(factor[:half, :half]), invert(factor[half:, half:])
    explained = divided(factor[:half, :half], factor[half:, :half].T, transposed=True).T
    shared = -product(rest, explained)
    return np.block([[first - product(explained.T, shared), shared.T], [shared, rest]])


def covariance_root(covariance: Floats) -> Floats:
    """L with L L' = covariance, which may be singular. It is unique, so a seed gives the same draws anywhere."""
    scale = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    correlation = np.clip((covariance + covariance.T) / 2 / scale / scale[:, None], -1, 1)
    try:
        return scale[:, None] * factorise(correlation, 1e-10)
    except np.linalg.LinAlgError:  # Rounding has left a sandwich slightly indefinite.
        values, vectors = np.linalg.eigh(correlation)
        return scale[:, None] * (vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T)
