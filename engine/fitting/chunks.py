"""Cuts work on a long series into pieces, between which it can be cancelled."""

from collections.abc import Iterator

import numpy as np

from engine.common.arrays import Floats
from engine.work import Work

_CELLS = 200_000


def pieces(length: int, across: int, work: Work) -> Iterator[slice]:
    """Slices of one axis of a matrix, whose other axis has the length `across`."""
    step = max(_CELLS // max(across, 1), 1)
    for first in range(0, length, step):
        work.progress()
        yield slice(first, first + step)


def cross_products(matrix: Floats, work: Work, scale: Floats | None = None) -> Floats:
    """With each row multiplied by `scale`."""
    products = np.zeros((matrix.shape[1],) * 2)
    for rows in pieces(len(matrix), matrix.shape[1], work):
        piece = matrix[rows] if scale is None else matrix[rows] * scale[rows, None]
        products += piece.T @ piece
    return products
