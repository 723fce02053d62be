"""Cuts a curve into the stretches in which it clearly rose or fell."""

from itertools import pairwise

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.bands import critical_value


def stretches(values: Floats, covariance: Floats, confidence: float, df: float) -> list[tuple[int, int, int]]:
    """Each one's first and last place, and its direction: 1, -1, or 0 if that is not clear.

    A stretch is cut at its largest clear move against its own direction. To be clear, that must allow for the number
    of places at which it could have begun (Bonferroni).
    """
    moves, variances = values - values[:, None], covariance.diagonal()
    errors = np.sqrt(np.maximum(variances + variances[:, None] - 2 * covariance, 0))
    found_by_search = np.triu(np.abs(moves) > critical_value(1 - (1 - confidence) / (len(values) - 1), df) * errors, 1)

    def cut(first: int, last: int) -> list[tuple[int, int, int]]:
        own = slice(first, last + 1)
        against = -np.sign(moves[first, last]) * moves[own, own] * found_by_search[own, own]
        if against.max() <= 0:
            clear = abs(moves[first, last]) > critical_value(confidence, df) * errors[first, last]
            return [(first, last, int(np.sign(moves[first, last])) * int(clear))]
        start, end = np.unravel_index(against.argmax(), against.shape)
        places = sorted({first, first + int(start), first + int(end), last})
        return [each for pair in pairwise(places) for each in cut(*pair)]

    joined: list[tuple[int, int, int]] = []
    for first, last, direction in cut(0, len(values) - 1):
        joined.append((joined.pop()[0] if joined and joined[-1][2] == direction else first, last, direction))
    return joined
