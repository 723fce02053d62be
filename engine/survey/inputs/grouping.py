"""Numbers the combinations of several codes, and sums over them."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.common.factorising import factorised
from engine.common.stopping import stop_if_asked

Name = TypeVar("Name")

_MOST_CELLS = 30_000  # of a table that stays in the processor's cache


def combined_code(codes: Sequence[Integers | Flags], sizes: Sequence[int]) -> Integers:
    """Equal where all of `codes` are. It is their mixed-radix number in the smallest type, unless none can hold it."""
    possible = math.prod(sizes)
    key, reach = codes[0].astype(np.min_scalar_type(-possible - 1) if possible < 2**62 else np.int64), sizes[0]
    for code, size in zip(codes[1:], sizes[1:], strict=True):
        if reach * size >= 2**62:
            key, distinct = factorised(key)
            key, reach = key.astype(np.int64), len(distinct)
        key *= size
        key += code
        reach *= size
    return key


def occurring(codes: Sequence[Integers | Flags], sizes: Sequence[int]) -> tuple[Integers, Integers]:
    """Each row's group, counting the combinations in the order in which they occur, and each group's first row."""
    group, distinct = factorised(combined_code(codes, sizes))
    first, is_first = np.full(len(distinct), len(group), np.int32), np.zeros(len(group), bool)
    np.minimum.at(first, group, np.arange(len(group), dtype=np.int32))
    is_first[first] = True
    example, place = np.flatnonzero(is_first), np.empty(len(distinct), np.int32)
    place[group[example]] = np.arange(len(example))
    return place[group], example


def summed(cell: Integers, values: Floats, *shape: int) -> Floats:
    """A table of the totals of `values`, whose cells are numbered row by row. bincount would copy and scan `cell`."""
    stop_if_asked()
    table = np.zeros(math.prod(shape))
    np.add.at(table, cell, values)
    return table.reshape(shape)


def summed_by_each(
    codes: Sequence[Integers], sizes: Sequence[int], across: Integers | Flags, width: int, values: Floats
) -> list[Floats]:
    """For each of `codes`, the totals of `values` by it and by `across`. One pass serves several of them."""
    tables = {}
    for pack in packed(dict(enumerate(sizes)), min(_MOST_CELLS, len(values) // 8) // width):
        shape = [*(sizes[each] for each in pack), width]
        rest = summed(combined_code([*(codes[each] for each in pack), across], shape), values, *shape)
        for each in pack:
            tables[each], rest = np.einsum("ijk->ik", rest.reshape(sizes[each], -1, width)), rest.sum(axis=0)
    return [tables[each] for each in range(len(codes))]


def packed(sizes: Mapping[Name, int], most: int) -> list[list[Name]]:
    """Largest first, each joins the first pack that then has at most `most` combinations."""
    packs: list[list[Name]] = []
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        room = (pack for pack in packs if math.prod(sizes[each] for each in (*pack, name)) <= most)
        if (pack := next(room, None)) is None:
            packs.append(pack := [])
        pack.append(name)
    return packs
