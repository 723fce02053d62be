"""Numbers the distinct values of a long array."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.common.arrays import Integers, code_type

_EXACT = 2**31 - 1


def factorised(values: NDArray[Any]) -> tuple[Integers, NDArray[Any]]:
    """Each value's place among the distinct ones (-1 if it is missing), and those, in no particular order.

    Years, months and codes are whole numbers in a narrow range. Ticking them off is several times faster than hashing.
    """
    numbers = values.view(np.int64) if values.dtype.kind == "M" else values
    if len(values) and numbers.dtype.kind in "fi":
        low, high = numbers.min().item(), numbers.max().item()
        if low > -_EXACT and high < _EXACT and high - low < 2 * len(values) and low % 1 == 0:
            offsets = numbers.astype(np.intp)
            if numbers.dtype.kind == "i" or (offsets == numbers).all():
                offsets -= int(low)
                present = np.zeros(int(high - low) + 1, bool)
                present[offsets] = True
                distinct = (np.flatnonzero(present) + int(low)).astype(values.dtype)
                places = present.cumsum(dtype=code_type(len(distinct))) - 1
                return places.take(offsets, mode="clip"), distinct
    codes, distinct = pd.factorize(values)
    return codes.astype(code_type(len(distinct))), distinct
