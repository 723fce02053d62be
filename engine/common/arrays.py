"""Short names for the array types in use, and small whole numbers that stand for values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Dates = NDArray[np.datetime64]

_CODES_AT_ONCE = 1 << 16


def code_type(count: int) -> np.dtype[Any]:
    """The smallest signed type that numbers `count` values."""
    return np.min_scalar_type(-count - 2)


def count_codes(codes: Integers, count: int) -> Integers:
    """How often each of so many codes occurs, without -1. In pieces, since bincount makes a wide copy of its input."""
    pieces = np.array_split(codes, len(codes) // max(_CODES_AT_ONCE, 10 * count) + 1)
    return np.sum([np.bincount(np.add(piece, 1, dtype=np.intp), minlength=count + 1)[1:] for piece in pieces], axis=0)
