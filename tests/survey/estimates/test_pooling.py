"""Pooling areas, against the same model with every matrix written out."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

from engine.survey.estimates.areas import pooling
from engine.survey.inputs.measure import Mean


def test_the_draws_are_from_the_dense_posterior(monkeypatch):
    monkeypatch.setattr(pooling, "_JUMP_CHANCE", 1e-12)
    random, times, areas = np.random.default_rng(1), np.array([0.0, 1, 3]), 6
    size = random.integers(20, 400, (areas, 3)) * (random.random((areas, 3)) > 0.2)
    values = random.normal(0, 0.4, (areas, 1)) + random.normal(0, 0.2, (areas, 3))
    waves = pooling.AreaWaves(times, values, size * 1.0, Mean(0, 2, signed=True), correlation=0.3)
    seen, last = size.ravel() > 0, np.arange(2, 3 * areas, 3)
    errors = 2 / np.sqrt(np.maximum(size, 1))
    noise = block_diag(*(np.outer(own, own) * (0.3 + 0.7 * np.eye(3)) for own in errors))
    weights, means, squares = [], [], []
    for kernel in pooling._kernels(times):
        for spread, prior in zip(pooling._SPREADS, pooling._LOG_PRIOR, strict=True):
            truth = np.kron(np.ones((areas, areas)), 1e4 * np.eye(3)) + np.kron(np.eye(areas), spread**2 * kernel)
            inverse, y = np.linalg.inv((truth + noise)[seen][:, seen]), values.ravel()[seen]
            weights.append(np.exp(prior + (np.linalg.slogdet(inverse)[1] - y @ inverse @ y) / 2))
            shared = truth[last][:, seen]
            means.append(shared @ inverse @ y)
            squares.append(truth[last][:, last] - shared @ inverse @ shared.T + np.outer(means[-1], means[-1]))
    mean = np.average(means, axis=0, weights=weights)
    covariance = np.average(squares, axis=0, weights=weights) - np.outer(mean, mean)
    draws, scale = pooling.pooled_draws(waves, 1), np.sqrt(covariance.diagonal())
    assert_allclose(draws.mean(axis=0) / scale, mean / scale, atol=0.05)
    assert_allclose(np.cov(draws.T) / np.outer(scale, scale), covariance / np.outer(scale, scale), atol=0.08)
