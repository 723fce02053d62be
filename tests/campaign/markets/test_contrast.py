"""The quick algebra against dense textbook formulas and numerical derivatives."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg

from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import sums_of
from engine.campaign.markets.estimates.estimation import fit_markets
from engine.campaign.markets.estimates.fit import MarketFit
from engine.campaign.markets.inputs.building import place_panel
from engine.campaign.markets.model.contrast import fit_contrast
from engine.campaign.markets.model.effects import Effects
from engine.campaign.markets.model.errors import Errors, Precision, Sizes, estimate_sizes
from engine.campaign.markets.model.pooling import SPREADS, pooled_average
from engine.campaign.markets.model.terms import plain_term
from engine.data.dataset import Dataset
from engine.fitting.averaging import Block, average
from engine.work import Work
from tests.campaign.markets.hands import advertising


def panel_of(truth):
    return place_panel(Dataset.from_frame(truth.frame), truth.settings).panel


def test_a_markets_precision_and_draws_match_its_covariance():
    random, periods = np.random.default_rng(0), np.array([0, 1, 2, 5, 6, 9])
    errors = Errors(random.uniform(0.5, 2, 10), 0.7, 0.8, random.normal(0, 0.5, (10, 2)))
    covariance = errors.covariance(periods, periods)
    assert Precision(errors, periods).times(covariance) == pytest.approx(np.eye(6), abs=1e-10)
    assert np.cov(errors.draws(random, 100_000)[periods]) == pytest.approx(covariance, abs=0.06)


def test_the_sizes_of_the_errors_are_found_beneath_what_the_markets_share():
    random, means = np.random.default_rng(0), np.tile(np.geomspace(20, 2000, 30), (300, 1))
    hidden = [Errors(2 / own, 0.01, 0.7, np.zeros((300, 0))).draws(random, 1)[:, 0] for own in means.T]
    residuals, rows = np.transpose(hidden) + random.normal(0, 1, (300, 1)).cumsum(0) / 20, np.ones(means.shape, bool)
    sizes = estimate_sizes(residuals, means, rows, Sizes.guessed(residuals, means, rows))
    errors = sizes.errors(means, rows, np.zeros((300, 0)))
    assert sizes.persistence == pytest.approx(0.7, abs=0.08)
    assert [each.own[0] + each.lingering for each in errors] == pytest.approx(2 / means[0] + 0.01, rel=0.35)


def test_the_fit_is_generalised_least_squares_with_a_dummy_for_each_period():
    panel = panel_of(advertising(sizes=(9000, 7000, 5000, 6000), weeks=40, ragged=True))
    dose = panel.exposures["tv_grp"].amounts / 500
    found = fit_contrast(panel, [plain_term("tv", dose)], Work())
    (piece,), rows = found.pieces, [np.flatnonzero(each) for each in panel.observed.T]
    market, period = panel.observed.T.nonzero()
    covariance = linalg.block_diag(*(each.covariance(own, own) for each, own in zip(found.errors, rows, strict=True)))
    x, means = dose[period, market], found.means[period, market]
    response = np.log(means / panel.sizes[market]) + panel.counts[period, market] / means - 1
    design = np.column_stack([x, np.eye(40)[period]])
    weights, estimates, variances = found.model.average.weights, [], []
    for pick in found.model.average.picks[:, 0]:
        deviation = SPREADS[pick] * piece.direction * x
        weighed = linalg.solve(covariance + np.outer(deviation, deviation) * (market[:, None] == market), design)
        inverse = linalg.inv(design.T @ weighed + np.diag(np.append(1, np.full(40, 1e-4))))
        estimates.append((inverse @ weighed.T @ response)[0])
        variances.append(inverse[0, 0])
    assert found.model.coefficients[0] == pytest.approx(weights @ estimates, rel=2e-3)
    assert found.model.average.within[0, 0] == pytest.approx(weights * found.model.average.dispersions @ variances)


@pytest.mark.parametrize("scale", [0, 1.5])
def test_gradients_are_the_derivatives_of_the_extra_counts(scale):
    truth = advertising(combine="multiply")
    panel = panel_of(truth)
    fit = MarketFit(panel, fit_markets(panel, "", truth.settings, Work()))
    contrast, scenario = fit.fits.contrast, Scenario.scaled(panel.total, ["tv_grp"], scale)
    step = np.random.default_rng(0).normal(0, 1e-6, len(contrast.model.coefficients))
    model = replace(contrast.model, coefficients=contrast.model.coefficients + step)
    moved = replace(contrast, model=model, effects=Effects.of(contrast.pieces, model.coefficients))
    both = fit, MarketFit(panel, replace(fit.fits, contrast=moved))
    for summing in (lambda each: sums_of(each, scenario, Work()), lambda each: each.by_market(("impressions",))):
        before, after = (summing(each).leader for each in both)
        assert after.extra - before.extra == pytest.approx(before.gradients @ step, rel=1e-3, abs=1e-9)


def test_taking_the_deviations_out_first_gives_the_plain_average():
    random = np.random.default_rng(0)
    columns = random.normal(size=(40, 8))
    columns[:, -1] += columns[:, :-1] @ random.normal(0, 0.4, 7)
    products, own = columns.T @ columns, Block(np.array([np.eye(2), 0.1 * np.eye(2)]), np.zeros((2, 2)), np.ones(2))
    deviations = Block(np.multiply.outer(SPREADS, np.eye(5)), np.zeros((4, 5)), np.array([0.25, 0.3, 0.3, 0.15]))
    quick, plain = (
        pooled_average(products, [own], 38, 50, Work()),
        average(products[None], np.zeros(1), [own, deviations], 38, 50),
    )
    assert quick.mean == pytest.approx(plain.mean)
    assert quick.within + quick.between == pytest.approx(plain.within + plain.between)
