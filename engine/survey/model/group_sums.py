"""Sums of a value times each feature within groups of records, such as a design's clusters."""

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from engine.common.arrays import Floats
from engine.survey.model.patterns import Patterns, TermName, counted


class Groups:
    """Looking up their members' waves and patterns is slow, so it is done once."""

    def __init__(self, patterns: Patterns, weights: sparse.csr_array) -> None:
        """`weights` is groups by records."""
        self.count, self.members, self.weight = weights.shape[0], weights.indices, weights.data
        self.group = np.repeat(np.arange(self.count, dtype=np.int32), np.diff(weights.indptr))
        self.wave = patterns.wave.take(self.members).astype(np.int16)
        self.patterns = [block.pattern.take(self.members) for block in patterns.blocks]


class GroupSums:
    """`values` has one for each record. Each table is worked out when a model first wants it."""

    def __init__(self, patterns: Patterns, groups: Groups, values: Floats) -> None:
        self._patterns, self._groups = patterns, groups
        weighted = groups.weight * values.take(groups.members, mode="clip")
        self._values = [block.times(weighted, groups.members) for block in patterns.blocks]
        self._by_wave: dict[TermName, Floats] = {}

    @cached_property
    def overall(self) -> Floats:
        """Groups by features."""
        groups = self._groups
        tables = (
            block.collected(counted(groups.group * np.int32(len(block)) + pattern, values, (groups.count, len(block))))
            for block, values, pattern in zip(self._patterns.blocks, self._values, groups.patterns, strict=True)
        )
        return np.hstack([*tables])

    def by_wave(self, name: TermName) -> Floats | sparse.coo_array:
        """Each group's features of this term, by waves. It is sparse where most of it would be empty."""
        if name in self._by_wave:
            return self._by_wave[name]
        patterns, groups, block = self._patterns, self._groups, self._patterns.block_of[name]
        features = patterns.blocks[block].features[:, patterns.within_block(name)]
        row, shape = groups.group, (groups.count * features.shape[1], patterns.waves)
        if features.shape[1] > 1:
            row = row * features.shape[1] + features.argmax(axis=1).astype(np.int32).take(groups.patterns[block])
        if math.prod(shape) > 4 * len(row):
            return sparse.coo_array((self._values[block], (row, groups.wave)), shape)
        self._by_wave[name] = counted(row * patterns.waves + groups.wave, self._values[block], shape)
        return self._by_wave[name]
