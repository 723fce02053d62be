import numpy as np
import pytest
from scipy import optimize, stats

from engine.fitting.drift import chi_square_mixture_tail


@pytest.mark.parametrize("rank", [1, 3, 8])
@pytest.mark.parametrize("df", [8, 40, 1e8])
@pytest.mark.parametrize("p_value", [0.99, 0.5, 0.05, 1e-3, 1e-12])
def test_equal_weights_give_the_f_distribution(rank, df, p_value):
    # The oldest scipy allowed has no usable f.isf this far out.
    statistic = 7 * rank * optimize.brentq(lambda ratio: stats.f.sf(ratio, rank, df) - p_value, 0, 1e5)
    found = chi_square_mixture_tail(statistic, np.full(rank, 7.0), df)
    assert found == pytest.approx(p_value, rel=0.07 if p_value > 0.01 else 0.2, abs=0)


@pytest.mark.parametrize("share", [0.5, 0.05, 0.005])
def test_unequal_weights_match_simulation(share):
    weights = 1 / np.arange(1, 9) ** 2
    draws = np.random.default_rng(1).chisquare(1, (400_000, 8)) @ weights
    assert chi_square_mixture_tail(np.quantile(draws, 1 - share), weights) == pytest.approx(share, rel=0.08)


def test_the_mean_itself_has_a_p_value():
    assert chi_square_mixture_tail(3, np.ones(3)) == pytest.approx(stats.chi2.sf(3, 3), rel=0.01)
