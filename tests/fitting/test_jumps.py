"""The average over smoothness and jumps, against the same mixture with every normal density written out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from engine.fitting.jumps import Jump, SmoothedSeries, error_map, excess_covariance, working_precision

TIMES = np.array([0.0, 1, 2, 3, 5, 6, 7, 8, 9])
PRECISION = np.array([100.0, 200, 150, 0, 300, 100, 250, 90, 120])
NO_STEPS = np.zeros((len(TIMES), 0))


def dense(y, steps):
    """Each component's weight, whether it jumps, and its posterior mean and covariance."""
    position, seen = TIMES / 9, PRECISION > 0
    line = np.column_stack([position**0, position - 0.5])
    off_line = np.eye(9) - line @ np.linalg.pinv(line)
    spline = off_line @ np.abs(position - position[:, None]) ** 3 @ off_line
    spline /= spline.diagonal().mean()
    jumps = [(0.5, np.zeros(9)), *((0.5 / 8, np.arange(9) > k) for k in range(8))]
    for kind_prior, kernel in ((0.8, spline), (0.2, (spline + off_line) / 2)):
        for tau in np.geomspace(1e-3, 4, 20):
            for jump_prior, jump in jumps:
                prior = 1e4 * (line @ line.T + steps @ steps.T) + tau**2 * kernel + 0.25 * np.outer(jump, jump)
                marginal = prior[seen][:, seen] + np.diag(1 / PRECISION[seen])
                gain = np.linalg.solve(marginal, prior[seen]).T
                density = stats.multivariate_normal(cov=marginal).logpdf(y[seen])
                yield (
                    density + np.log(kind_prior * tau * jump_prior),
                    jump.any(),
                    gain @ y[seen],
                    prior - gain @ prior[seen],
                )


@pytest.mark.parametrize("steps", [NO_STEPS, 1.0 * (TIMES[:, None] > 6)])
@pytest.mark.parametrize("given_a_jump", [False, True])
def test_moments_are_those_of_the_whole_mixture(steps, given_a_jump):
    y = -1 + 0.05 * TIMES + 0.3 * (TIMES > 1) + np.random.default_rng(1).normal(0, 0.08, 9)
    log_weights, jumps, means, covariances = map(np.array, zip(*dense(y, steps), strict=True))
    series, weights = SmoothedSeries(TIMES, y, PRECISION, steps), special.softmax(log_weights)
    assert series.jump_chance == pytest.approx(weights @ jumps, abs=1e-4)
    assert_allclose(series.mean[:9], weights @ means, atol=1e-5)
    weights = weights * jumps / (weights @ jumps) if given_a_jump else weights
    mean, covariance = series.moments(given_a_jump)
    apart = means - weights @ means
    assert_allclose(mean[:9], weights @ means, atol=1e-4)
    assert_allclose(covariance[:9, :9], np.tensordot(weights, covariances, 1) + apart.T * weights @ apart, atol=2e-5)


def test_two_clear_jumps_are_both_found_and_a_wave_is_neither():
    times, precision = np.arange(20.0), np.full(20, 2500.0)
    noise = np.random.default_rng(2).normal(0, 0.02, 20)
    jumping, waving = 0.5 * (times > 5) - 0.3 * (times > 13) + noise, 0.4 * np.sin(times / 3) + noise
    assert set(SmoothedSeries(times, jumping, precision, np.zeros((20, 0))).jumps) == {Jump(5, 6), Jump(13, 14)}
    assert not SmoothedSeries(times, waving, precision, np.zeros((20, 0))).jumps


def test_the_sandwich_scales_with_the_actual_errors():
    precision = PRECISION + 50
    posterior = SmoothedSeries(TIMES, np.sin(TIMES), precision, NO_STEPS).moments()[1]
    errors = error_map(posterior, precision)
    excess = excess_covariance(np.diag(3 / precision), precision)
    assert_allclose(posterior + errors @ excess @ errors.T, 3 * posterior, atol=1e-9)


def test_an_error_that_all_times_share_does_not_make_their_changes_less_sure():
    assert_allclose(working_precision(np.diag(2 / (PRECISION + 50)) + 7, PRECISION + 50), (PRECISION + 50) / 2)
