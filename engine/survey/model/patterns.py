"""Sums over records, as small tables that every model of those records can use.

Terms are packed into a few blocks, and a record has one pattern of levels in each. Tables of a value by wave and
pattern, and by wave and two patterns, then hold all that a score or an information matrix needs.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.survey.inputs.grouping import combined_code, packed, summed

_SMALLEST_TABLE, _LARGEST_TABLE = 20_000, 150_000  # Cells. Past the latter, a table leaves the processor's cache.
_PAIRS_HELD = 6  # Each pair of blocks has an index as long as the records.

TermName = str | tuple[str, str]


@dataclass(frozen=True, eq=False)
class Coding:
    """A code has at most one feature that is not zero."""

    codes: Integers  # per record
    features: Floats  # codes by features


def consecutive_slices(widths: Sequence[int], start: int = 0) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=start))]


@dataclass(frozen=True, eq=False)
class Block:
    """A record's features are its pattern's, times its `multiplier` if the term is a number."""

    pattern: Integers
    features: Floats  # patterns by features
    multiplier: Floats | None = None

    @classmethod
    def of_factors(cls, terms: Sequence[Coding]) -> "Block":
        sizes = [len(term.features) for term in terms]
        levels = np.unravel_index(np.arange(math.prod(sizes)), sizes)
        features = np.hstack([term.features[own] for term, own in zip(terms, levels, strict=True)])
        return cls(combined_code([term.codes for term in terms], sizes), features)

    @classmethod
    def of_number(cls, term: Coding) -> "Block":
        feature, value = np.abs(term.features).argmax(axis=1), term.features.sum(axis=1)
        return cls(feature.astype(np.int16)[term.codes], np.eye(term.features.shape[1]), value[term.codes])

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def _is_plain(self) -> bool:
        return np.array_equal(self.features, np.eye(len(self)))

    def collected(self, table: Floats) -> Floats:
        """With features in place of patterns on the last axis."""
        return (
            table if self._is_plain else (table.reshape(-1, len(self)) @ self.features).reshape(*table.shape[:-1], -1)
        )

    def times(self, values: Floats, records: Integers | slice = slice(None)) -> Floats:
        return values if self.multiplier is None else values * self.multiplier[records]


class Patterns:
    """All terms' features are numbered block by block. `features_of` a term are its own among those."""

    def __init__(self, wave: Integers, waves: int, terms: Mapping[TermName, Coding]) -> None:
        self.wave, self.waves = wave, waves
        self.table_size = min(max(len(wave) // 2, _SMALLEST_TABLE), _LARGEST_TABLE)
        numbers = [name for name, term in terms.items() if (term.features * (1 - term.features)).any()]
        sizes = {name: len(term.features) for name, term in terms.items() if name not in numbers}
        packs = packed(sizes, math.isqrt(self.table_size // waves))
        self.blocks = [Block.of_factors([terms[name] for name in pack]) for pack in packs]
        self.blocks += [Block.of_number(terms[name]) for name in numbers]
        packs += [[name] for name in numbers]
        self.block_of = {name: block for block, pack in enumerate(packs) for name in pack}
        widths = [terms[name].features.shape[1] for name in self.block_of]
        self.features_of = dict(zip(self.block_of, consecutive_slices(widths), strict=True))
        self.block_features = consecutive_slices([block.features.shape[1] for block in self.blocks])
        self.width = sum(widths)
        self.cells = [wave * np.intp(len(block)) + block.pattern for block in self.blocks]
        self._pair_cells: dict[tuple[int, int], Integers] = {}

    def spread(self, effects: Floats) -> Floats:
        """Each record's sum of its features times their `effects`, which are waves by features."""
        parts = (
            block.times((effects[:, own] @ block.features.T).take(cell, mode="clip"))
            for block, own, cell in zip(self.blocks, self.block_features, self.cells, strict=True)
        )
        total = next(parts)
        for part in parts:
            total += part
        return total

    def totals(self, values: Floats) -> Floats:
        """Of each feature times `values`, as waves by features."""
        return np.hstack([each.collected(self.table(at, each.times(values))) for at, each in enumerate(self.blocks)])

    def table(self, block: int, values: Floats) -> Floats:
        """Waves by patterns."""
        return summed(self.cells[block], values, self.waves, len(self.blocks[block]))

    def pair_table(self, first: int, second: int, values: Floats, by_wave: bool) -> Floats:
        """Waves, or else all of them as one, by the first block's patterns by the second's."""
        rows, columns = self.blocks[first], self.blocks[second]
        shape = len(rows), len(columns)
        if not by_wave:
            return summed(combined_code([rows.pattern, columns.pattern], shape), values, 1, *shape)
        if (cell := self._pair_cells.get((first, second))) is None:
            cell = combined_code([self.wave, rows.pattern, columns.pattern], [self.waves, *shape])
            if len(self._pair_cells) < _PAIRS_HELD:
                self._pair_cells[first, second] = cell
        return summed(cell, values, self.waves, *shape)

    def within_block(self, name: TermName) -> slice:
        own, first = self.features_of[name], self.block_features[self.block_of[name]].start
        return slice(own.start - first, own.stop - first)


class Products:
    """The sums of `weight` times every two features. Each part is worked out when a model first wants it."""

    def __init__(self, patterns: Patterns, weight: Floats) -> None:
        self.patterns, self.weight = patterns, weight
        self._small: dict[tuple[int, int], Floats] = {}
        self._margins: dict[int, Floats] = {}  # Waves by a block's patterns, where a pair's table has given that.

    @cached_property
    def overall(self) -> Floats:
        """Features by features."""
        patterns = self.patterns
        product = np.empty((patterns.width, patterns.width))
        for second, columns in enumerate(patterns.block_features):
            for first, rows in enumerate(patterns.block_features[:second]):
                product[rows, columns] = sums = self._of_blocks(first, second, by_wave=False).sum(axis=0)
                product[columns, rows] = sums.T
        for block, own in enumerate(patterns.block_features):
            product[own, own] = self._of_blocks(block, block, by_wave=False).sum(axis=0)
        return product

    def by_wave(self, name: TermName, block: int) -> Floats:
        """Waves by this term's features by that block's."""
        own = self.patterns.block_of[name]
        pair = self._of_blocks(own, block, True) if own <= block else self._of_blocks(block, own, True).mT
        return pair[:, self.patterns.within_block(name)]

    def _of_blocks(self, first: int, second: int, by_wave: bool) -> Floats:
        if (first, second) in self._small:
            return self._small[first, second]
        patterns, rows, columns = self.patterns, self.patterns.blocks[first], self.patterns.blocks[second]
        small = patterns.waves * len(rows) * len(columns) <= patterns.table_size
        values = rows.times(columns.times(self.weight))
        if first == second:
            table = self._margins[first] if first in self._margins else patterns.table(first, values)
            sums = (table if by_wave or small else table.sum(axis=0, keepdims=True))[..., None] * rows.features
        else:
            table = patterns.pair_table(first, second, values, by_wave or small)
            if small and rows.multiplier is None and columns.multiplier is None:
                self._margins[first], self._margins[second] = table @ np.ones(len(columns)), np.ones(len(rows)) @ table
            sums = columns.collected(table)
        sums = rows.collected(sums.mT).mT
        if small:
            self._small[first, second] = sums
        return sums
