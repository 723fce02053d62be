import numpy as np
import pytest

from engine.campaign.model.noise import Noise

PERIODS, RANDOM = np.array([0, 1, 2, 5, 6, 7, 8, 20, 21]), np.random.default_rng(0)
VALUES, VARIANCES = RANDOM.standard_normal((9, 2)), RANDOM.uniform(0.3, 3, 9)
HIDDEN = 0.6 * 0.8 ** np.abs(PERIODS - PERIODS[:, None])
COVARIANCE, NOISE = HIDDEN + np.diag(0.4 * VARIANCES), Noise(0.8, 0.6)


def test_whitening_matches_the_dense_covariance_across_gaps():
    whitened, deviations = NOISE.whiten(VALUES, PERIODS, VARIANCES)
    assert whitened == pytest.approx(np.linalg.solve(np.linalg.cholesky(COVARIANCE), VALUES))
    assert deviations == pytest.approx(np.linalg.cholesky(COVARIANCE).diagonal())


def test_the_covariance_of_sums_matches_the_dense_one():
    assert NOISE.covariance(VALUES, PERIODS, VARIANCES) == pytest.approx(VALUES.T @ COVARIANCE @ VALUES)


def test_the_hidden_process_is_the_dense_conditional_mean():
    wanted = HIDDEN @ np.linalg.solve(COVARIANCE, VALUES[:, 0])
    assert NOISE.hidden(VALUES[:, 0], PERIODS, VARIANCES) == pytest.approx(wanted)
