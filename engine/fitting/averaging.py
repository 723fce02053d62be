"""Bayesian model averaging for a linear model whose blocks of columns each have several possible priors.

    y = X b + e,   e ~ N(0, phi V_s),   b_j ~ N(0, phi R R') for one root R among block j's priors

A root of zeros leaves the block out. There are too many combinations to fit them all, so the blocks are settled one at
a time by a discrete particle filter (Fearnhead and Clifford 2003), in which a block that is still open has the average
of its priors. With enough particles the result is exact.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from engine.common.arrays import Floats, Integers
from engine.fitting.matrices import factorise

_NEGLIGIBLE = 1e-9  # of the heaviest particle's weight
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Block:
    """`roots` is priors by columns by rank, and `chances` gives the priors' relative probabilities."""

    roots: Floats
    chances: Floats

    @cached_property
    def least_rank(self) -> int:
        return int(self.roots.any(axis=1).sum(axis=1).min())

    @cached_property
    def pooled(self) -> tuple[Floats, Floats]:
        """A root T of the average prior, and each prior's root in its terms, T^+ R."""
        weighed = np.hstack(list(self.roots * np.sqrt(self.chances / self.chances.sum())[:, None, None]))
        variances, directions = np.linalg.eigh(weighed @ weighed.T)
        kept = variances > 1e-14 * variances[-1]
        sizes, directions = np.sqrt(variances[kept]), directions[:, kept]
        return directions * sizes, (directions / sizes).T @ self.roots


@dataclass(frozen=True, eq=False)
class Average:
    """A mixture of t distributions, one for each particle. `picks` has its setting s, and then each block's prior."""

    weights: Floats
    picks: Integers
    means: Floats  # particles by coefficients
    covariances: Floats
    dispersions: Floats
    log_evidence: float

    @cached_property
    def mean(self) -> Floats:
        return self.weights @ self.means

    @cached_property
    def within(self) -> Floats:
        return np.tensordot(self.weights, self.covariances, 1)

    @cached_property
    def between(self) -> Floats:
        return (self.means - self.mean).T * self.weights @ (self.means - self.mean)


def average(
    products: Floats,
    log_chances: Floats,
    blocks: Sequence[Block],
    df: float,
    particles: int,
    watch: Callable[[], None] = lambda: None,
) -> Average:
    """`products` is [X y]' V_s^-1 [X y] for each setting s, and `log_chances` is log p(s) - log|V_s| / 2.

    A combination's evidence is |I + R'X'V^-1 X R|^(-1/2) (rss / df)^(-df / 2), with rss the penalised sum of squares.
    """
    # Columns go in reverse order of settling, so that the next block is always the one beside y.
    order = np.argsort([len(block.chances) > 1 for block in blocks], kind="stable")
    to_pooled = _block_diagonal([*(block.pooled[0] for block in blocks), np.ones((1, 1))])
    owners = np.repeat(np.arange(len(blocks)), [block.pooled[0].shape[1] for block in blocks])
    to_pooled = to_pooled[:, np.append(np.argsort(-np.argsort(order)[owners], kind="stable"), -1)]
    systems: Floats = to_pooled.T @ products @ to_pooled
    picks = np.zeros((len(products), 1 + len(blocks)), int)
    picks[:, 0], credit = np.arange(len(products)), log_chances
    for index in order:
        watch()
        roots, chances = blocks[index].pooled[1], blocks[index].chances
        if len(chances) > 1:
            credits = credit[:, None] + np.log(chances / chances.sum())
            parents, options, boost = _resampled(credits + _evidence(systems, roots, df), particles, index == order[-1])
            systems, picks, credit = systems[parents], picks[parents], credits[parents, options] + boost
            picks[:, 1 + index] = options
        systems, log_determinants = _integrated(systems, roots[picks[:, 1 + index]])
        credit = credit - log_determinants / 2
    dispersions = np.maximum(systems[:, 0, 0], 1e-300) / df
    log_weights = credit - df / 2 * np.log(dispersions)
    weights = np.exp(log_weights - log_weights.max())
    means, covariances = _posteriors(products, blocks, picks)
    log_evidence = float(log_weights.max() + np.log(weights.sum()))
    covariances *= dispersions[:, None, None]
    return Average(weights / weights.sum(), picks, means, covariances, dispersions, log_evidence)


def _evidence(systems: Floats, roots: Floats, df: float) -> Floats:
    """Particles by priors: the log evidence with the last block settled, and the others still open."""
    width, rank = roots.shape[1:]
    factors = np.linalg.cholesky(systems + _unit_prior(systems.shape[1]))
    own = factors[:, -width - 1 :, -width - 1 :]
    cavities = own @ own.mT - _unit_prior(width + 1)
    padded = np.zeros((len(roots), width + 1, rank + 1))
    padded[:, :-1, :-1], padded[:, -1, -1] = roots, 1
    settled = np.linalg.cholesky(padded.mT @ cavities[:, None] @ padded + _unit_prior(rank + 1))
    others, pivots = (np.log(each.diagonal(axis1=-2, axis2=-1)) for each in (factors, settled))
    return -others[:, : -width - 1].sum(axis=1)[:, None] - pivots[..., :-1].sum(axis=-1) - df * pivots[..., -1]


def _unit_prior(size: int) -> Floats:
    """For coefficients and, last, y, whose faint share keeps a perfect fit from failing."""
    return np.diag(np.append(np.ones(size - 1), 1e-9))


def _integrated(systems: Floats, roots: Floats) -> tuple[Floats, Floats]:
    """Each system with its last block integrated out under its own prior, and the log determinant of doing so."""
    size = systems.shape[1]
    first = size - roots.shape[1] - 1
    rest, rows = np.append(np.arange(first), size - 1), roots.mT @ systems[:, first:-1]
    factors = np.linalg.cholesky(rows[:, :, first:-1] @ roots + np.eye(roots.shape[2]))
    explained = np.linalg.inv(factors) @ rows[:, :, rest]
    remaining = systems.take(rest, axis=1).take(rest, axis=2) - explained.mT @ explained
    return remaining, 2 * np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)


def _resampled(log_weights: Floats, most: int, last: bool) -> tuple[Integers, Integers, Floats]:
    """The rows and columns of about `most` entries, each taken at most once, and minus the log of its chance.

    Until the `last` block the weights are only provisional, so light entries are taken more often than they merit.
    """
    weights = np.exp(log_weights - log_weights.max()).ravel()
    merits = np.where(weights > _NEGLIGIBLE, weights if last else np.sqrt(weights), 0)
    chances = np.sign(merits)
    if chances.sum() > most:
        ordered = np.sort(merits)[::-1]
        scale = ((most - np.arange(most)) / ordered[::-1].cumsum()[::-1][:most]).max()
        chances = np.minimum(scale * merits, 1)
    light = np.where(chances < 1, chances, 0).cumsum()
    strata = np.arange(round(light[-1]))
    drawn = light.searchsorted(np.minimum(strata + (0.5 + strata * _GOLDEN) % 1, light[-1]))
    taken, times = np.unique(np.append(np.flatnonzero(chances == 1), drawn), return_counts=True)
    return *np.divmod(taken, log_weights.shape[1]), np.log(times / chances[taken])


def _posteriors(products: Floats, blocks: Sequence[Block], picks: Integers) -> tuple[Floats, Floats]:
    """Each particle's mean, and its covariance before the dispersion: R (I + R'X'V^-1 X R)^-1 R'."""
    roots = _block_diagonal([block.roots[picked] for block, picked in zip(blocks, picks.T[1:], strict=True)])
    covariances = np.empty((len(picks), roots.shape[1], roots.shape[1]))
    for covariance, padded, setting in zip(covariances, roots, picks[:, 0], strict=True):
        root = padded[:, padded.any(axis=0)]
        factor = factorise(root.T @ products[setting, :-1, :-1] @ root, 1.0)
        spread = lapack.dtrtri(factor, lower=True)[0] @ root.T
        np.matmul(spread.T, spread, out=covariance)
    return np.matvec(covariances, products[picks[:, 0], -1, :-1]), covariances


def _block_diagonal(matrices: Sequence[Floats]) -> Floats:
    """Over the last two axes. scipy's `block_diag` takes longer over its checks than a small fit does."""
    rows, columns = (np.cumsum([0, *(each.shape[axis] for each in matrices)]) for axis in (-2, -1))
    whole = np.zeros((*matrices[0].shape[:-2], rows[-1], columns[-1]))
    for index, each in enumerate(matrices):
        whole[..., rows[index] : rows[index + 1], columns[index] : columns[index + 1]] = each
    return whole
