"""Finds columns that the data cannot tell apart."""

import numpy as np

from engine.common.arrays import Floats
from engine.common.stopping import stop_if_asked

_TOLERANCE = 1e-9  # of a column's own sum of squares


def aliased_columns(information: Floats) -> dict[int, list[int]]:
    """Each column that is a combination of earlier ones, with those earlier ones. An empty column has none."""
    scale = 1 / np.sqrt(np.maximum(information.diagonal(), 1e-300))
    correlation = information * scale * scale[:, None]
    factor = np.zeros_like(correlation)
    kept: list[int] = []
    aliased = {}
    for column in range(len(correlation)):
        stop_if_asked()
        rest = correlation[column:, column] - factor[column:, :column] @ factor[column, :column]
        if rest[0] > _TOLERANCE:
            factor[column:, column] = rest / np.sqrt(rest[0])
            kept.append(column)
        else:
            shares = np.linalg.solve(correlation[np.ix_(kept, kept)], correlation[kept, column])
            aliased[column] = [earlier for earlier, share in zip(kept, shares, strict=True) if abs(share) > 1e-5]
    return aliased
