"""Bayesian model averaging for a linear model whose blocks of columns each have several possible priors.

    y = X b + e,   e ~ N(0, phi V_s),   b_j ~ N(c, phi R R') for one centre c and root R among block j's priors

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

Choice = tuple[int, int]  # a block, and one of its priors

_NEGLIGIBLE = 1e-9  # of the heaviest particle's weight
_FAINT = 1e-9  # added to y'y, so that a perfect fit does not fail
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Block:
    """`roots` is priors by columns by rank, `centres` priors by columns, and `chances` their relative probabilities."""

    roots: Floats
    centres: Floats
    chances: Floats

    @cached_property
    def least_rank(self) -> int:
        return int(self.roots.any(axis=1).sum(axis=1).min())

    @cached_property
    def log_chances(self) -> Floats:
        return np.log(self.chances / self.chances.sum())

    @cached_property
    def pooled(self) -> tuple[Floats, Floats]:
        """A root T of the average prior's second moment, and each prior in its terms, T^+ [R c]."""
        priors = np.dstack([self.roots, self.centres])
        weighed = np.hstack(list(priors * np.exp(self.log_chances / 2)[:, None, None]))
        variances, directions = np.linalg.eigh(weighed @ weighed.T)
        kept = variances > 1e-14 * variances[-1]
        sizes, directions = np.sqrt(variances[kept]), directions[:, kept]
        return directions * sizes, (directions / sizes).T @ priors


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
    conflicts: Sequence[tuple[Choice, Choice]] = (),
) -> Average:
    """`products` is [X y]' V_s^-1 [X y] for each setting s, and `log_chances` is log p(s) - log|V_s| / 2.

    A combination's evidence is |I + R'X'V^-1 X R|^(-1/2) (rss / df)^(-df / 2), with rss the penalised sum of squares.
    Each of `conflicts` is a pair that cannot both hold, the earlier block's first.
    """
    order = np.argsort([len(block.chances) > 1 for block in blocks], kind="stable")
    # Columns go in reverse order of settling, so that the next block is always the one beside y.
    systems = _under_pooled_priors(products, blocks, order[::-1])
    picks = np.zeros((len(products), 1 + len(blocks)), int)
    picks[:, 0], credit = np.arange(len(products)), log_chances
    for index in order:
        watch()
        priors = blocks[index].pooled[1]
        parents: Integers = np.arange(len(systems))
        if len(priors) > 1:
            credits = credit[:, None] + blocks[index].log_chances
            for (earlier, its_prior), (later, prior) in conflicts:
                if later == index:
                    credits[picks[:, 1 + earlier] == its_prior, prior] = -np.inf
            log_weights = credits + _evidence(systems, priors, df)
            parents, options, boost = _resampled(log_weights, particles, index == order[-1])
            picks, credit = picks[parents], credits[parents, options] + boost
            picks[:, 1 + index] = options
        systems, log_determinants = _integrated(systems, parents, priors[picks[:, 1 + index]])
        credit = credit - log_determinants / 2
    dispersions = np.maximum(systems[:, 0, 0], 1e-300) / df
    log_weights = credit - df / 2 * np.log(dispersions)
    weights = np.exp(log_weights - log_weights.max())
    means, covariances = _posteriors(products, blocks, picks)
    log_evidence = float(log_weights.max() + np.log(weights.sum()))
    covariances *= dispersions[:, None, None]
    return Average(weights / weights.sum(), picks, means, covariances, dispersions, log_evidence)


def pooled_evidence(products: Floats, blocks: Sequence[Block], df: float) -> float:
    """The log evidence with every block at the average of its priors: a quick way to rank designs that are alike."""
    (system,) = _under_pooled_priors(products[None], blocks, np.arange(len(blocks)))
    pivots = np.log(factorise(system).diagonal())
    return float(-pivots[:-1].sum() - df * pivots[-1])


def _under_pooled_priors(products: Floats, blocks: Sequence[Block], order: Integers) -> Floats:
    """T' [X y]' V^-1 [X y] T plus the coefficients' unit prior precision, with the blocks in this order."""
    to_pooled = _block_diagonal([*(block.pooled[0] for block in blocks), np.ones((1, 1))])
    owners = np.repeat(np.arange(len(blocks)), [block.pooled[0].shape[1] for block in blocks])
    to_pooled = to_pooled[:, np.append(np.argsort(np.argsort(order)[owners], kind="stable"), -1)]
    systems: Floats = to_pooled.T @ products @ to_pooled
    _diagonals(systems)[:, :-1] += 1
    systems[:, -1, -1] += _FAINT
    return systems


def _evidence(systems: Floats, priors: Floats, df: float) -> Floats:
    """Particles by priors: the log evidence with the last block settled, and the others still open."""
    count, width, size = priors.shape
    factors = np.linalg.cholesky(systems)
    own = factors[:, -width - 1 :, -width - 1 :]
    cavities = own @ own.mT
    _diagonals(cavities)[:, :-1] -= 1
    padded = np.zeros((count, width + 1, size))  # It takes [X y] to [X R, X c - y].
    padded[:, :-1], padded[:, -1, -1] = priors, -1
    settled = (padded.mT.reshape(-1, width + 1) @ cavities).reshape(-1, count, size, width + 1) @ padded
    _diagonals(settled)[..., :-1] += 1
    others, pivots = np.log(_diagonals(factors)), np.log(_diagonals(np.linalg.cholesky(settled)))
    return -others[:, : -width - 1].sum(axis=1)[:, None] - pivots[..., :-1].sum(axis=-1) - df * pivots[..., -1]


def _integrated(systems: Floats, parents: Integers, priors: Floats) -> tuple[Floats, Floats]:
    """Each parent with its last block integrated out under a child's prior, and the log determinant of doing so.

    `systems` is overwritten: y takes the place of the block's first column, so that what remains is one slice.
    """
    roots, centres = priors[..., :-1], priors[..., -1]
    first = systems.shape[1] - roots.shape[1] - 1
    own_rows = systems[parents, first:-1]
    _diagonals(own_rows[:, :, first:-1])[:] -= 1
    centred = np.vecmat(centres, own_rows)  # y gives way to y - X c.
    own_rows[:, :, -1] -= centred[:, first:-1]
    centred[:, first] = (centred[:, -1] + np.vecdot(centres, own_rows[:, :, -1])) / 2
    rows = roots.mT @ own_rows
    information = rows[:, :, first:-1] @ roots
    _diagonals(information)[:] += 1
    factors = np.linalg.cholesky(information)
    rows[:, :, first], systems[:, first] = rows[:, :, -1], systems[:, -1]
    systems[:, :, first] = systems[:, :, -1]
    explained = np.linalg.inv(factors) @ rows[:, :, : first + 1]
    remaining = systems[parents, : first + 1, : first + 1]
    remaining[:, first] -= centred[:, : first + 1]
    remaining[:, :, first] -= centred[:, : first + 1]
    remaining -= explained.mT.copy() @ explained
    return remaining, 2 * np.log(_diagonals(factors)).sum(axis=1)


def _diagonals(matrices: Floats) -> Floats:
    """A view that can be written to."""
    view: Floats = np.einsum("...ii->...i", matrices)
    return view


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
    times = np.bincount(drawn, minlength=len(chances)) + (chances == 1)
    (taken,) = times.nonzero()
    return *np.divmod(taken, log_weights.shape[1]), np.log(times[taken] / chances[taken])


def _posteriors(products: Floats, blocks: Sequence[Block], picks: Integers) -> tuple[Floats, Floats]:
    """Each particle's mean, and its covariance before the dispersion: R (I + R'X'V^-1 X R)^-1 R'."""
    roots = _block_diagonal([block.roots[picked] for block, picked in zip(blocks, picks.T[1:], strict=True)])
    covariances = np.empty((len(picks), roots.shape[1], roots.shape[1]))
    for covariance, padded, setting in zip(covariances, roots, picks[:, 0], strict=True):
        root = padded[:, padded.any(axis=0)]
        factor = factorise(root.T @ products[setting, :-1, :-1] @ root, 1.0)
        spread = lapack.dtrtri(factor, lower=True)[0] @ root.T
        np.matmul(spread.T.copy(), spread, out=covariance)
    centres = np.hstack([block.centres[picked] for block, picked in zip(blocks, picks.T[1:], strict=True)])
    scores = products[picks[:, 0], -1, :-1] - (centres @ products[:, :-1, :-1])[picks[:, 0], np.arange(len(picks))]
    return centres + np.matvec(covariances, scores), covariances


def _block_diagonal(matrices: Sequence[Floats]) -> Floats:
    """Over the last two axes. scipy's `block_diag` takes longer over its checks than a small fit does."""
    rows, columns = (np.cumsum([0, *(each.shape[axis] for each in matrices)]) for axis in (-2, -1))
    whole = np.zeros((*matrices[0].shape[:-2], rows[-1], columns[-1]))
    for index, each in enumerate(matrices):
        whole[..., rows[index] : rows[index + 1], columns[index] : columns[index + 1]] = each
    return whole
