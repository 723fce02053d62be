"""The campaign's intervals against dense formulas, finite differences, exact expectations and plain simulation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.campaign.estimates.mixture import UNBOUNDED, Mixture
from engine.campaign.estimates.scenarios import Scenario, _log_ratios, effect_of
from engine.campaign.estimates.sums import sums_of
from engine.examples.quitline import overdispersed
from engine.work import Work
from tests.campaign.simulated import PLAIN, fitted, report_of, row, steady
from tests.validation import count_truths as truths


def carry_over_model(frame, form):
    return next(model for model in fitted(frame, form=form).headline.models if model.has_carry_over)


def scaled(model, scale=0.0):
    return Scenario.scaled(model.design.series, ["points"], scale)


def scattered_days(seed=0, noise=10):
    """An offer on days picked at random, which nothing can confound, adds 20 calls."""
    random, dates = np.random.default_rng(seed), truths.daily(728)
    offer = 1.0 * (random.random(728) < 0.2)
    spread = np.where(offer, noise, 10) * random.standard_normal(728)
    return pd.DataFrame({"date": dates, "calls": (1000 + 20 * offer + spread).round(), "points": offer})


@pytest.mark.parametrize("noise", [10, 25])
def test_an_unconfounded_impact_has_the_interval_of_a_difference_in_means(noise):
    frame = scattered_days(noise=noise)
    on, off = frame.calls[frame.points > 0], frame.calls[frame.points == 0]
    wanted = stats.ttest_ind(on, off, equal_var=False).confidence_interval(0.9)
    impact = row(report_of(frame, 0.9, **PLAIN, cycles=()), "impact")
    reach = len(on) * (wanted.high - wanted.low) / 2
    assert impact["extra"] == pytest.approx(len(on) * (on.mean() - off.mean()), abs=0.15 * reach)
    assert (impact["upper"] - impact["lower"]) / 2 == pytest.approx(reach, rel=0.07)


def test_the_p_value_is_that_of_the_interval_that_just_reaches_zero():
    frame = scattered_days().assign(calls=lambda d: d.calls - 19.5 * d.points)
    p_value = row(report_of(frame, **PLAIN), "impact")["p_value"]
    edge = row(report_of(frame, 1 - p_value, **PLAIN), "impact")
    assert 0.001 < p_value < 0.5 and min(abs(edge["lower"]), abs(edge["upper"])) < 0.01 * abs(edge["extra"])


@pytest.mark.parametrize("truth", [truths.papers_model, truths.sparse, truths.timed_to_demand])
def test_the_limits_are_those_of_totals_worked_out_for_draws_from_every_model(truth):
    """With no delta method, and so with the doubt about the decay, the smoothness and the confounders all in."""
    headline, random, totals = fitted(truth(np.random.default_rng(3)).frame).headline, np.random.default_rng(0), []
    for weight, model in zip(headline.weights, headline.models, strict=True):
        average = model.average
        for particle, many in enumerate(random.multinomial(round(4000 * weight), average.weights)):
            mean = model.coefficients - average.mean + average.means[particle]
            for each in random.multivariate_normal(mean, average.covariances[particle], many, method="eigh"):
                totals.append(effect_of(replace(model, coefficients=each), scaled(model)).extra.sum())
    (found,) = sums_of(headline, scaled(headline.leader), Work()).mixture().intervals(0.8)
    assert [found.lower, found.upper] == pytest.approx(np.quantile(totals, [0.1, 0.9]), abs=0.2 * found.reach)
    assert found.reach == pytest.approx(np.ptp(np.quantile(totals, [0.1, 0.9])) / 2, rel=0.12)


def test_a_mixtures_limits_are_its_quantiles():
    random, df = np.random.default_rng(0), np.c_[[6.0, 50]]
    mixture = Mixture(np.r_[0.7, 0.3], df, np.c_[[9, 20]], np.c_[[UNBOUNDED, 15]], np.c_[[1, 0]], np.c_[[1, 4]])
    draws = np.append(10 + random.standard_t(6, 700_000), 35 - 15 * np.exp(-4 * random.standard_t(50, 300_000) / 15))
    assert np.ravel(mixture.limits(0.95)) == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.05)


def test_the_additive_total_is_the_plain_recursion():
    model = carry_over_model(truths.papers_model(np.random.default_rng(1)).frame, "additive")
    design, own = model.design, model.design.columns_of("exposure")
    carry = design.carry @ model.coefficients[design.columns_of("carry_over")]
    direct = design.matrix[:, own] @ model.coefficients[own]
    assert effect_of(model, scaled(model)).extra == pytest.approx(truths.echoed(carry, direct))


@pytest.mark.parametrize("scale", [0, 1.4])
@pytest.mark.parametrize("form", ["additive", "multiplicative"])
def test_a_scenarios_gradient_matches_finite_differences(form, scale):
    for model in fitted(truths.papers_model(np.random.default_rng(2)).frame, form=form).headline.models:
        scenario = scaled(model, scale)
        (gradient,) = effect_of(model, scenario).gradients(lambda rows, each: (each * np.ones(len(rows)) @ rows)[None])
        for step in 1e-6 * np.random.default_rng(0).standard_normal((3, len(gradient))):
            up, down = (effect_of(replace(model, coefficients=model.coefficients + s), scenario) for s in (step, -step))
            assert (up.extra - down.extra).sum() / 2 == pytest.approx(gradient @ step, rel=1e-4)


def test_a_thinned_lag_gives_the_exact_expected_counts_without_the_exposure():
    """For small counts, where thinning is far from its mean. The truth carries the count's whole distribution."""
    random, calls = np.random.default_rng(0), [0]
    for _ in range(100_000):
        calls.append(random.poisson(np.exp(0.6) * (1 + calls[-1]) ** 0.3))
    previous = np.array(calls, float)
    ratios = _log_ratios(np.full(len(calls), 0.8), np.full(len(calls), 0.3), previous)[0]
    without = np.exp(0.6 - ratios) * (1 + previous) ** 0.3
    exact = (truths.expected_calls((-0.2,) * 200) - truths.expected_calls((-0.2,) * 100)) / 100
    assert without.mean() == pytest.approx(exact, rel=0.008)


def test_the_carry_overs_bias_is_taken_off():
    """Kendall's bias for an AR(1) with a constant and a line is -(2 + 4 alpha) / n.

    Numbered periods and a dose that is always on keep out the season and demand, each of which would add to it.
    """
    random, dates, corrections = np.random.default_rng(1), truths.daily(120), []
    for _ in range(6):
        points = random.gamma(2, 5, 120)
        frame = truths.with_echo(random, dates, points, np.full(120, 0.5), np.full(120, 200.0)).frame
        frame["date"] = np.arange(1, 121)
        found = fitted(frame, form="additive", carry_over="constant", baseline="line", cycles=())
        model = found.headline.models[-1]
        corrections.append(model.coefficients[0] - model.average.mean[0])
    assert np.mean(corrections) == pytest.approx((2 + 4 * 0.5) / 120, rel=0.2)


def test_the_papers_coefficients_have_quasi_poisson_intervals():
    frame = steady().assign(calls=lambda d: overdispersed(np.random.default_rng(2), 100 * np.exp(0.004 * d.points), 3))
    matrix, coefficients = np.column_stack([np.ones(364), frame.points]), np.array([4.6, 0])
    for _ in range(20):
        means = np.exp(matrix @ coefficients)
        coefficients += np.linalg.solve(matrix.T * means @ matrix, matrix.T @ (frame.calls - means))
    se = np.sqrt(((frame.calls - means) ** 2 / means).sum() / 362 * np.linalg.inv(matrix.T * means @ matrix)[1, 1])
    effect = row(report_of(frame, 0.9, **PLAIN, form="multiplicative", cycles=()), "effects", term="points")
    limits = coefficients[1] + stats.t.ppf([0.05, 0.95], 362) * effect["se"]
    assert effect["se"] == pytest.approx(se, rel=0.05)
    assert [effect["lower"], effect["upper"]] == pytest.approx(limits, rel=1e-4)
    assert [effect["ratio_lower"], effect["ratio_upper"]] == pytest.approx(np.exp(limits))
    assert effect["p_value"] == pytest.approx(2 * stats.t.sf(effect["z"], 362), rel=1e-3)


def test_the_carry_over_curves_bands_hold_their_share_of_posterior_draws():
    frame = truths.papers_model(np.random.default_rng(5)).frame
    model, curve = fitted(frame).paper, report_of(frame, 0.9).table("carry_over")
    term = next(term for term in model.design.terms if term.part == "carry_over")
    columns = model.design.columns(term)
    covariance = model.uncertainty.covariance[np.ix_(columns, columns)]
    draws = (
        np.random.default_rng(0).multivariate_normal(model.coefficients[columns], covariance, 4000) @ term.values[1:].T
    )
    assert ((curve["lower"] < draws) & (draws < curve["upper"])).mean() == pytest.approx(0.91, abs=0.025)
    assert ((curve["band_lower"] < draws) & (draws < curve["band_upper"])).all(axis=1).mean() == pytest.approx(
        0.91, abs=0.03
    )


def test_mildly_persistent_noise_is_not_taken_for_a_random_walk():
    """The reference is the exact error of the least-squares step, under the covariance that made the data."""
    periods, persistence, spread = np.arange(60), 0.5, 0.06
    step = (periods >= 36) * 1.0
    solver = np.linalg.pinv(np.column_stack([np.ones(60), periods, step]))[-1]
    covariance = spread**2 * persistence ** np.abs(periods - periods[:, None]) + np.eye(60) / 5000
    textbook = {"form": "multiplicative", "carry_over": "none", "baseline": "line", "cycles": (), "exposure_lags": 0}
    errors = []
    for random in map(np.random.default_rng, range(11)):
        calls = random.poisson(5000 * truths.hidden_noise(random, 60, persistence) ** (spread / 0.2))
        frame = pd.DataFrame({"date": truths.weekly()[:60], "calls": calls, "points": step})
        errors.append(row(report_of(frame, **textbook), "effects", term="points")["se"])
    assert np.median(errors) == pytest.approx(np.sqrt(solver @ covariance @ solver), rel=0.3)
