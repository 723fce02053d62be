"""The core against dense textbook formulas, on a Gaussian model where they are exact."""

import numpy as np
import pytest
from scipy import interpolate, optimize, stats

from engine.common.parallel import side_by_side
from engine.fitting.aliasing import aliased_columns
from engine.fitting.bands import critical_value, simultaneous_critical_value, two_sided_p
from engine.fitting.basis import CurveBasis, b_splines
from engine.fitting.bootstrap import Bootstrap
from engine.fitting.drift import efficient_score
from engine.fitting.links import Identity, Log, Logit
from engine.fitting.matrices import covariance_root
from engine.fitting.penalised import Evaluation, fit_penalised
from engine.fitting.smoothing import Penalty

TIMES = np.linspace(3, 9, 120)


def smooth(y, size=20, **options):
    basis = CurveBasis.over(TIMES, size)
    columns = basis.at(TIMES)

    def likelihood(coefficients):
        residuals = y - columns @ coefficients
        return Evaluation(residuals @ residuals, columns.T @ residuals, columns.T @ columns)

    penalty = Penalty(np.r_[0, 0, basis.roughness], np.r_[-1, -1, np.zeros(size - 2, int)])
    return columns, fit_penalised(likelihood, penalty, np.zeros(size), **options)


def dense(y, log_lambda, size=20):
    """Minus twice the log restricted likelihood, the fit and its covariance, in the plain B-spline basis."""
    splines, differences = b_splines(TIMES, 3, 9, size), np.diff(np.eye(size), 2, axis=0)
    precision = splines.T @ splines + np.exp(log_lambda) * differences.T @ differences
    hat = splines @ np.linalg.solve(precision, splines.T)
    return y @ (y - hat @ y) + np.linalg.slogdet(precision)[1] - (size - 2) * log_lambda, hat @ y, hat


def test_b_splines_and_their_slopes_match_scipy():
    knots = 2.994 + 6.012 / 7 * np.arange(-3, 11)
    reference = interpolate.BSpline(knots, np.eye(10), 3)
    np.testing.assert_allclose(b_splines(TIMES, 3, 9, 10), reference(TIMES), atol=1e-12)
    np.testing.assert_allclose(b_splines(TIMES, 3, 9, 10, slope=True), reference(TIMES, 1), atol=1e-11)


@pytest.mark.parametrize("points", [2, 3, 5])
def test_a_basis_is_never_wider_than_its_time_points(points):
    times = np.arange(points, dtype=float)
    columns = CurveBasis.over(times, 12).at(times)
    np.testing.assert_allclose(columns.T @ columns / points, np.eye(points), atol=1e-9)


@pytest.mark.parametrize("height", [0.0, 0.5, 3.0])
def test_reml_finds_the_dense_optimum(height):
    y = height * np.sin(2 * TIMES) + np.random.default_rng(2).standard_normal(len(TIMES))
    columns, fit = smooth(y)
    rough = min(np.arange(-6.0, 20), key=lambda log_lambda: dense(y, log_lambda)[0])
    best = optimize.minimize_scalar(lambda each: dense(y, each)[0], bounds=(rough - 1, rough + 1)).x
    _, fitted, hat = dense(y, best)
    np.testing.assert_allclose(columns @ fit.coefficients, fitted, atol=0.005)
    assert fit.edf.sum() == pytest.approx(np.trace(hat), abs=0.05)


def test_a_fast_wave_is_not_mistaken_for_a_line():
    wave = np.cos(15 * (TIMES - 6))
    columns, fit = smooth(2 * wave + np.random.default_rng(3).standard_normal(len(TIMES)), size=60)
    assert np.corrcoef(columns @ fit.coefficients, wave)[0, 1] > 0.85


@pytest.mark.parametrize("height", [0.0, 0.5])
def test_covariance_is_the_average_over_lambda(height):
    y = height * np.sin(2 * TIMES) + np.random.default_rng(4).standard_normal(len(TIMES))
    columns, fit = smooth(y)
    grid = np.linspace(-8, 20, 300)
    criteria, fits, hats = map(np.array, zip(*(dense(y, each) for each in grid), strict=True))
    density = np.exp(-(criteria - criteria.min() + grid) / 2)
    errors = hats.diagonal(axis1=1, axis2=2) + (fits - columns @ fit.coefficients) ** 2
    found = (columns @ fit.posterior.covariance() @ columns.T).diagonal()
    np.testing.assert_allclose(found, density @ errors / density.sum(), rtol=0.02)


def test_an_estimated_dispersion_scales_the_covariance():
    y = 0.5 * np.sin(2 * TIMES) + np.random.default_rng(4).standard_normal(len(TIMES))
    columns, scaled = smooth(7 * y, observations=len(y))
    dispersion = scaled.posterior.dispersion
    residuals = 7 * y - columns @ scaled.coefficients
    assert dispersion == pytest.approx(residuals @ residuals / (len(y) - scaled.edf.sum()), rel=2e-3)
    known = smooth(7 * y / np.sqrt(dispersion))[1].posterior.covariance()
    np.testing.assert_allclose(scaled.posterior.covariance().diagonal(), dispersion * known.diagonal(), rtol=0.02)


def test_a_sandwich_and_a_bootstrap_replace_only_the_sampling_error():
    random = np.random.default_rng(4)
    columns, fit = smooth(3 * random.standard_normal(len(TIMES)) + 2 * np.sin(2 * TIMES), observations=len(TIMES))
    posterior, information = fit.posterior, fit.posterior.dispersion * columns.T @ columns
    bread = np.linalg.inv(columns.T @ columns + posterior.penalty)
    sampling = bread @ information @ bread
    np.testing.assert_allclose(posterior.covariance(3 * information), posterior.covariance() + 2 * sampling, atol=1e-10)
    bootstrap, shifts = Bootstrap(fit, fewest=20), 1 + random.standard_normal((18, 20))
    bootstrap.add(shifts[:5])
    bootstrap.add(np.vstack([shifts[5:], np.full((2, 20), np.nan)]))
    np.testing.assert_allclose(bootstrap.covariance(), np.cov(shifts.T) + posterior.covariance() - sampling, atol=1e-10)
    assert not bootstrap.usable
    bootstrap.add(shifts[:2])
    assert bootstrap.usable
    bootstrap.add(np.full((1, 20), np.nan))
    assert not bootstrap.usable


def test_the_efficient_score_is_that_of_the_columns_residuals():
    old, new = np.split(np.random.default_rng(6).standard_normal((40, 5)) + 1, [3], axis=1)
    rows, information = efficient_score(new.T @ new, new.T @ old, np.linalg.inv(old.T @ old))
    left = new - old @ np.linalg.lstsq(old, new)[0]
    np.testing.assert_allclose(np.hstack([old, new]) @ rows.T, left)
    np.testing.assert_allclose(information, left.T @ left)


@pytest.mark.parametrize("link", [Identity(), Log(), Logit()])
def test_a_link_has_its_inverse_and_that_ones_derivative(link):
    predictor = np.linspace(-4, 4, 9)
    np.testing.assert_allclose(link.link(link.inverse(predictor)), predictor, atol=1e-12)
    slope = (link.inverse(predictor + 1e-6) - link.inverse(predictor - 1e-6)) / 2e-6
    np.testing.assert_allclose(link.inverse_derivative(predictor), slope, rtol=1e-6)


def test_critical_values_and_p_values_follow_students_t():
    assert critical_value(0.9, 4) == pytest.approx(2.1318, abs=1e-4)
    assert two_sided_p(-2.1318, 4) == pytest.approx(0.1, abs=1e-4)
    angles = np.linspace(0, np.pi, 150)  # A band over every direction of a plane is Scheffé's.
    found = simultaneous_critical_value(np.column_stack([np.cos(angles), np.sin(angles)]), np.diag([1, 4]), 0.9, 1, 6)
    assert found == pytest.approx(np.sqrt(2 * stats.f.ppf(0.9, 2, 6)), rel=0.03)


def test_steps_out_of_range_are_halved():
    def likelihood(mean):
        if mean[0] <= 0:
            return Evaluation(np.inf, mean, np.eye(1))
        return Evaluation(2 * (mean[0] - np.log(mean[0])), 1 / mean - 1, np.array([1 / mean**2]))

    fit = fit_penalised(likelihood, Penalty(np.zeros(1), np.array([-1])), np.array([50.0]))
    assert fit.converged
    assert fit.coefficients == pytest.approx([1], abs=1e-4)


def test_a_band_over_independent_points_is_sidak():
    found = simultaneous_critical_value(np.eye(10), np.eye(10), 0.95, seed=1)
    assert found == pytest.approx(critical_value(0.95 ** (1 / 10)), abs=0.06)


def test_aliased_columns_name_their_partners():
    x = np.random.default_rng(5).standard_normal((50, 3))
    x = np.column_stack([x, x[:, 0] - 1000 * x[:, 2], np.zeros(50)])
    assert aliased_columns(x.T @ x) == {3: [0, 2], 4: []}


def test_work_side_by_side_keeps_its_order():
    assert list(side_by_side(lambda n: n * n, range(30))) == [n * n for n in range(30)]


def test_a_covariance_that_rounding_left_indefinite_has_a_root():
    covariance = np.array([[1e12, 1e6, 0], [1e6, 1, 1e-4], [0, 1e-4, 1]])
    root = covariance_root(covariance)
    np.testing.assert_allclose((root @ root.T).diagonal(), covariance.diagonal(), rtol=1e-6)
