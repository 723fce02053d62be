"""The rival beliefs about one term of a model, among which the headline averages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.averaging import Block

Shape = Literal[
    "absent", "present", "straight", "curved", "saturating", "s_shaped", "negligible", "level", "slope", "both", "fades"
]


@dataclass(frozen=True, eq=False)
class Prior:
    """The term's coefficients are N(centre, root root'), as shares of the level of the counts or on its log."""

    shape: Shape
    chance: float
    root: Floats  # columns by rank
    decay: float = 0.0
    centre: Floats | float = 0.0


def independent(shape: Shape, chance: float, deviations: Floats, sizes: Sequence[float] = (1,)) -> list[Prior]:
    """Independent coefficients, whose standard deviations are multiplied by each of the equally likely `sizes`."""
    return [Prior(shape, chance / len(sizes), np.diag(size * deviations)) for size in sizes]


def absent(chance: float, width: int) -> Prior:
    return Prior("absent", chance, np.zeros((width, 1)))


def block_of(priors: Sequence[Prior]) -> Block:
    roots = np.zeros((len(priors), len(priors[0].root), max(prior.root.shape[1] for prior in priors)))
    centres = np.zeros(roots.shape[:2])
    for root, centre, prior in zip(roots, centres, priors, strict=True):
        root[:, : prior.root.shape[1]], centre[:] = prior.root, prior.centre
    return Block(roots, centres, np.array([prior.chance for prior in priors]))
