"""Finds columns that the data cannot tell apart."""

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.matrices import divided, product

_TOLERANCE = 1e-9  # of a column's own sum of squares
_PANEL = 128  # Columns that are cleared of all earlier ones in one product, which is far quicker than one by one.


def aliased_columns(information: Floats) -> dict[int, list[int]]:
    """Each column that is a combination of earlier ones, with those earlier ones. An empty column has none."""
    scale = 1 / np.sqrt(np.maximum(information.diagonal(), 1e-300))
    correlation = information * scale * scale[:, None]
    factor = np.zeros_like(correlation)
    kept: list[int] = []
    aliased = {}
    for column in range(len(correlation)):
        if not (place := column % _PANEL):
            own = slice(column, column + _PANEL)
            panel = correlation[column:, own] - product(factor[column:, :column], factor[own, :column].T)
        recent = slice(column - place, column)
        rest = panel[place:, place] - factor[column:, recent] @ factor[column, recent]
        if rest[0] > _TOLERANCE:
            factor[column:, column] = rest / np.sqrt(rest[0])
            kept.append(column)
        else:
            shares = divided(factor[np.ix_(kept, kept)], factor[column, kept, None], transposed=True)[:, 0]
            aliased[column] = [earlier for earlier, share in zip(kept, shares, strict=True) if abs(share) > 1e-5]
    return aliased
