"""Sums of a value times each feature within groups of records, such as a design's clusters."""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from engine.common.arrays import Floats, Integers
from engine.common.stopping import stop_if_asked
from engine.survey.inputs.sample_design import Batch
from engine.survey.model.patterns import Patterns, TermName


class Groups:
    """Looking up their members' waves and patterns is slow, so it is done once."""

    def __init__(self, patterns: Patterns, batch: Batch) -> None:
        self.members, self.weight, self.starts = batch
        self.count = len(self.starts) - 1
        self.wave = patterns.wave.take(self.members)
        self.patterns = [block.pattern.take(self.members) for block in patterns.blocks]

    def table(self, column: Integers, values: Floats, width: int) -> sparse.csr_array:
        """Groups by columns, from each member's column and value. Members that share a cell add up."""
        stop_if_asked()
        return sparse.csr_array(
            (values, column.astype(self.starts.dtype, copy=False), self.starts), (self.count, width)
        )


class GroupSums:
    """`values` has one for each record. Each table is worked out when a model first wants it."""

    def __init__(self, patterns: Patterns, groups: Groups, values: Floats) -> None:
        self._patterns, self._groups = patterns, groups
        weighted = values.take(groups.members, mode="clip")
        weighted *= groups.weight
        self._values = [block.times(weighted, groups.members) for block in patterns.blocks]
        self._by_wave: dict[TermName, Floats] = {}

    @cached_property
    def overall(self) -> Floats:
        """Groups by features."""
        groups = self._groups
        tables = (
            block.collected(groups.table(pattern, values, len(block)).toarray())
            for block, values, pattern in zip(self._patterns.blocks, self._values, groups.patterns, strict=True)
        )
        return np.hstack([*tables])

    def by_wave(self, name: TermName) -> Floats | sparse.coo_array:
        """Each group's features of this term, by waves. It is sparse where most of it would be empty."""
        if name in self._by_wave:
            return self._by_wave[name]
        patterns, groups, block = self._patterns, self._groups, self._patterns.block_of[name]
        features, column = patterns.blocks[block].features[:, patterns.within_block(name)], groups.wave
        if (width := features.shape[1]) > 1:
            column = (features.argmax(axis=1) * patterns.waves).astype(np.int32)[groups.patterns[block]]
            column += groups.wave
        table = groups.table(column, self._values[block], width * patterns.waves)
        if math.prod(table.shape) > 4 * len(column):
            return table.tocoo().reshape(-1, patterns.waves)
        self._by_wave[name] = table.toarray().reshape(-1, patterns.waves)
        return self._by_wave[name]
