"""The particle filter against every combination, each worked out from the dense covariance of y."""

from itertools import product

import numpy as np
import pytest
from scipy import linalg, special

from engine.fitting.averaging import Block, average

ROWS, DF = 60, 58


def problem(seed):
    random = np.random.default_rng(seed)
    matrix = np.column_stack([np.ones(ROWS), random.standard_normal((ROWS, 9)) + random.standard_normal((ROWS, 1))])
    response = matrix @ [2, 0.2, 0, 0.1, 0.3, 0.3, 0, 0.15, 0, 0] + random.standard_normal(ROWS)
    blocks = [
        Block(np.multiply.outer([0, 0.1, 0.3, 1], np.eye(4)), np.zeros((4, 4)), np.array([3.0, 1, 1, 1])),
        Block(np.full((1, 1, 1), 10.0), np.zeros((1, 1)), np.ones(1)),
        Block(random.standard_normal((12, 3, 1)) / 3, np.zeros((12, 3)), random.random(12)),
        Block(np.multiply.outer([0, 0.2, 0.6], np.eye(2)), np.array([[0, 0], [0.25, -0.1], [0.3, 0]]), np.ones(3)),
    ]
    noises = [rho ** np.abs(np.subtract.outer(range(ROWS), range(ROWS))) for rho in (0.0, 0.2)]
    return matrix[:, [1, 2, 3, 4, 0, 5, 6, 7, 8, 9]], response, blocks, noises


def filtered(matrix, response, blocks, noises, particles, conflicts=()):
    columns = np.column_stack([matrix, response])
    products = np.array([columns.T @ np.linalg.solve(noise, columns) for noise in noises])
    log_chances = np.array([-np.linalg.slogdet(noise)[1] / 2 for noise in noises])
    return average(products, log_chances, blocks, DF, particles, conflicts=conflicts)


def enumerated(matrix, response, blocks, noises, conflicts=()):
    evidence, means, covariances = [], [], []
    for noise, *picks in product(noises, *(range(len(block.chances)) for block in blocks)):
        if any(all(picks[block] == prior for block, prior in pair) for pair in conflicts):
            continue
        root = linalg.block_diag(*(block.roots[pick] for block, pick in zip(blocks, picks, strict=True)))
        centre = np.hstack([block.centres[pick] for block, pick in zip(blocks, picks, strict=True)])
        prior, errors = root @ root.T, response - matrix @ centre
        marginal = noise + matrix @ prior @ matrix.T
        gain, scale = prior @ matrix.T @ np.linalg.inv(marginal), errors @ np.linalg.solve(marginal, errors) / DF
        chance = np.prod([block.chances[pick] / block.chances.sum() for block, pick in zip(blocks, picks, strict=True)])
        evidence.append(np.log(chance) - np.linalg.slogdet(marginal)[1] / 2 - DF / 2 * np.log(scale))
        means.append(centre + gain @ errors)
        covariances.append(scale * (prior - gain @ matrix @ prior))
    weights = special.softmax(evidence)
    covariance = np.tensordot(weights, covariances, 1) + np.cov(np.transpose(means), aweights=weights, bias=True)
    return special.logsumexp(evidence), weights @ means, covariance


@pytest.mark.parametrize("conflicts", [[], [((0, 2), (3, 0)), ((2, 5), (3, 1))]])
def test_with_enough_particles_it_is_exact(conflicts):
    found, (evidence, mean, covariance) = filtered(*problem(1), 1000, conflicts), enumerated(*problem(1), conflicts)
    assert found.log_evidence == pytest.approx(evidence, abs=1e-5)
    assert found.mean == pytest.approx(mean, abs=1e-6)
    assert found.within + found.between == pytest.approx(covariance, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_with_few_particles_it_errs_by_a_small_part_of_a_standard_error(seed):
    found, (evidence, mean, covariance) = filtered(*problem(seed), 36), enumerated(*problem(seed))
    errors = np.sqrt(covariance.diagonal())
    assert len(found.weights) <= 36
    assert found.log_evidence == pytest.approx(evidence, abs=0.3)
    assert (np.abs(found.mean - mean) < 0.25 * errors).all()
    assert np.sqrt((found.within + found.between).diagonal()) == pytest.approx(errors, rel=0.25)
