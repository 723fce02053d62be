"""The bootstrap's simulated series, a batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.campaign.model.families import Additive, ZeroInflated
from engine.campaign.model.regression import Regression
from engine.common.arrays import Floats
from engine.work import Work

_BATCH_CELLS = 100_000  # Small enough to stay in the processor's cache.
_FEWEST_IN_BATCH = 64  # With fewer, reading the design would take longer than multiplying by it.
_REGENERATED_CELLS = 4_000_000  # A recursion goes period by period, so it takes many batches at once.
_LARGEST_MEAN = 1e15


@dataclass(frozen=True, eq=False)
class Batch:
    """Replicates by fitted periods. Without `lags`, the observed ones are kept."""

    counts: Floats
    lags: Floats | None = None


def batches(regression: Regression, resampling: str, replicates: int, seed: int, work: Work) -> Iterator[Batch]:
    random = np.random.default_rng(seed)
    size = max(_BATCH_CELLS // len(regression.means), _FEWEST_IN_BATCH)
    if resampling == "parametric":
        for many in _sizes(replicates, max(_REGENERATED_CELLS // len(regression.design.series), size)):
            counts, lags = _regenerated(regression, many, random, work)
            for first in range(0, many, size):
                yield Batch(counts[first : first + size].copy(), lags[first : first + size].copy())
    elif regression.family.extras:  # Resampled residuals would lose the zeros.
        for many in _sizes(replicates, size):
            yield Batch(_drawn(regression, np.tile(regression.predictor, (many, 1)), random))
    else:
        yield from _resampled(regression, _sizes(replicates, size), random)


def _sizes(total: int, size: int) -> list[int]:
    return [min(size, total - first) for first in range(0, total, size)]


def _resampled(regression: Regression, sizes: list[int], random: np.random.Generator) -> Iterator[Batch]:
    """The paper's residual bootstrap, in circular blocks if the residuals are autocorrelated."""
    count, block = len(regression.means), regression.autocorrelation.block
    residuals = (regression.pearson - regression.pearson.mean()) * np.sqrt(count / regression.df)
    residuals, means, deviations = (
        each.astype(precision(regression)) for each in (residuals, regression.means, regression.deviations)
    )
    blocks = np.lib.stride_tricks.sliding_window_view(np.append(residuals, residuals[: block - 1]), block)
    for many in sizes:
        starts = random.integers(count, size=(many, -(-count // block)), dtype=np.int32)
        drawn = residuals.take(starts) if block == 1 else blocks[starts].reshape(many, -1)[:, :count]
        counts = drawn * deviations
        counts += means
        # A negative count would leave the additive fit without a single best answer.
        yield Batch(np.maximum(counts, 0, out=counts) if isinstance(regression.family, Additive) else counts)


def precision(regression: Regression) -> type[np.floating]:
    """Single precision is twice as fast, and ample unless the counts' noise is a tiny share of their size."""
    return np.float32 if regression.means.max() < 1e6 * regression.dispersion else np.float64


def _regenerated(regression: Regression, many: int, random: np.random.Generator, work: Work) -> tuple[Floats, Floats]:
    """The parametric bootstrap: each count is drawn given the drawn one before it, or the observed one after a gap."""
    design = regression.design
    columns, rows = design.columns_of("carry_over"), np.flatnonzero(design.rows)
    carry = design.carry[rows] @ regression.coefficients[columns]
    rest = regression.predictor - design.matrix[:, columns][rows] @ regression.coefficients[columns]
    counts, lags = np.empty((2, len(rows), many))
    for index, row in enumerate(rows):
        if index % (_BATCH_CELLS // (many + 200) + 1) == 0:
            work.progress()
        previous = counts[index - 1] if row and design.rows[row - 1] else design.series.previous_counts[row]
        lags[index] = design.family.lag_feature(previous * design.lag_scale[row])
        counts[index] = _drawn(regression, rest[index] + carry[index] * lags[index], random)
    return counts.T, lags.T


def _drawn(regression: Regression, predictor: Floats, random: np.random.Generator) -> Floats:
    """Poisson counts, mixed over a gamma distribution to give the fitted dispersion."""
    family, excess = regression.family, regression.dispersion - 1
    if isinstance(family, ZeroInflated):
        share, means, _ = family.parts(predictor, regression.extras)
        means = means * (random.random(means.shape) > share)
    else:
        means = family.link.inverse(predictor).clip(0, _LARGEST_MEAN)
        means = random.gamma(means / excess, excess) if excess > 0 else means
    return random.poisson(np.minimum(means, _LARGEST_MEAN)).astype(float)
