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
    counts = np.zeros(count + 1, np.int32)
    if count > _CODES_AT_ONCE:
        np.add.at(counts, codes, np.int32(1))
        return counts[:-1]
    for start in range(0, len(codes), _CODES_AT_ONCE):
        counts += np.bincount(np.add(codes[start : start + _CODES_AT_ONCE], 1, dtype=np.intp), minlength=count + 1)
    return counts[1:]
