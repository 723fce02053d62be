"""Finds the stretches over which a condition holds."""

import numpy as np

from engine.common.arrays import Flags


def runs(flags: Flags, bridge: int = 0) -> list[tuple[int, int]]:
    """The first and last index of each run of true values. Breaks of up to `bridge` do not end a run."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    bridged = np.flatnonzero(starts[1:] - stops[:-1] <= bridge)
    return list(zip(np.delete(starts, bridged + 1).tolist(), (np.delete(stops, bridged) - 1).tolist(), strict=True))
