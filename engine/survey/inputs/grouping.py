"""Numbers the combinations of several codes."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.common.arrays import Flags, Integers

FEW_COMBINATIONS = 5000


def combined_code(codes: Sequence[Integers | Flags], sizes: Sequence[int]) -> Integers:
    """Equal where all of `codes` are. It is their mixed-radix number, unless that would overflow."""
    possible = math.prod(sizes)
    key, reach = codes[0].astype(np.min_scalar_type(-possible - 1) if possible < 2**62 else np.int64), sizes[0]
    for code, size in zip(codes[1:], sizes[1:], strict=True):
        if reach * size >= 2**62:
            key, distinct = pd.factorize(key)
            reach = len(distinct)
        key *= size
        key += code
        reach *= size
    return key.astype(np.intp)


def occurring(codes: Sequence[Integers | Flags], sizes: Sequence[int]) -> tuple[Integers, Integers]:
    """Each row's group, counting only the combinations that occur, and one row of each group."""
    group, distinct = pd.factorize(combined_code(codes, sizes))
    example = np.empty(len(distinct), np.intp)
    example[group] = np.arange(len(group))
    return group, example


def combinations(codes: Sequence[Integers | Flags], sizes: Sequence[int]) -> tuple[Integers, list[Integers]]:
    """Each row's group, and each group's codes. Where few are possible, listing them all saves the search."""
    possible = math.prod(sizes)
    if len(codes) == 1 or possible <= max(FEW_COMBINATIONS, len(codes[0]) // 8):
        return combined_code(codes, sizes), list(np.unravel_index(np.arange(possible), sizes))
    group, example = occurring(codes, sizes)
    return group, [code[example].astype(np.intp) for code in codes]
