"""Averages over the terms' priors and over how far the markets' effects differ.

The deviations d have the prior N(0, phi s^2 I). With D = Q diag(l) Q' for their own products, each s takes them out of
the system for the cost of a rescaling, so the averaging sees only the common coefficients b. Given those,

    d ~ N(C (products of d with [X y]) [-b, 1], phi C),   C = Q diag(1 / (l + 1 / s^2)) Q'
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.averaging import Average, Block, average
from engine.work import Work

# The standard deviation s of a market's effect, as a share of the common one, and the prior chance of each.
SPREADS = np.array([0.1, 0.2, 0.4, 0.8])
_CHANCES = np.array([0.25, 0.3, 0.3, 0.15])
_MOST_CELLS = 3e6  # in all of the particles' covariances
_FEWEST_PARTICLES = 6


def pooled_average(products: Floats, blocks: Sequence[Block], df: float, particles: int, work: Work) -> Average:
    """`products` has the blocks' columns, then the deviations', and last y. A particle's setting is its spread."""
    width, size = sum(block.roots.shape[1] for block in blocks), len(products) - 1
    common, own = np.append(np.arange(width), size), slice(width, size)
    sizes, directions = np.linalg.eigh(products[own, own])
    crossed, variances = directions.T @ products[own, common], 1 / (sizes.clip(0) + 1 / SPREADS[:, None] ** 2)
    systems = products[np.ix_(common, common)] - crossed.T * variances[:, None] @ crossed
    log_chances = np.log(_CHANCES) + np.log(variances / SPREADS[:, None] ** 2).sum(axis=1) / 2
    particles = int(np.clip(_MOST_CELLS / size**2, _FEWEST_PARTICLES, particles))
    found = average(systems, log_chances, blocks, df, particles, work.progress)

    means, covariances = np.empty((len(found.weights), size)), np.empty((len(found.weights), size, size))
    for setting in np.unique(found.picks[:, 0]):
        work.progress()
        alike, scaled = found.picks[:, 0] == setting, directions * variances[setting]
        pulls = scaled @ crossed
        following = np.vstack([np.eye(width), -pulls[:, :-1]])
        means[alike] = found.means[alike] @ following.T + np.append(np.zeros(width), pulls[:, -1])
        covariances[alike] = following @ found.covariances[alike] @ following.T
        covariances[alike, own, own] += found.dispersions[alike, None, None] * (scaled @ directions.T)
    return replace(found, means=means, covariances=covariances)
