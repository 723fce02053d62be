"""The odds ratios' and direct estimates' intervals against dense formulas, at 90% and with few clusters."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from engine.recipe.survey import Factor
from tests.survey.dense import Logistic, cells, taylor
from tests.survey.simulated import DESIGN, report, survey

FRAME = survey(3000, 6).assign(stratum=lambda f: f.index % 5, psu=lambda f: f.index // 5 % 3)
YEARS = np.arange(2005, 2011)
SETTINGS = {"numbers": ("bmi",), "varying": ("age", "bmi"), "interactions": (("age", "sex"),), "steps": (2008,)}
close = partial(pytest.approx, abs=2e-4)


def rows(people):
    t, young, middle, man = people.year - 2007, people.age == "18-44", people.age == "45-64", people.sex == "M"
    columns = [t**0, t, young, middle, man, people.bmi, young * t, middle * t, people.bmi * t]
    return np.column_stack([*columns, young & man, middle & man, people.year >= 2008]).astype(float)


@pytest.fixture(scope="module", params=[{}, DESIGN], ids=["plain", "design"])
def pair(request):
    found = report(FRAME, 0.9, shape="line", **SETTINGS, **request.param)
    return found, Logistic(FRAME, rows, request.param)


def young(dense, year):
    """Averaged over the sexes."""
    return lambda b: dense.log_odds(b, year=year, age="18-44") - dense.log_odds(b, year=year, age="65+")


def test_odds_ratios_and_their_change(pair):
    found, dense = pair
    effects, average = found.table("effects"), young(dense, 2007.5)
    assert np.log(cells(effects, "odds_ratio", "", level="18-44")) == close(dense.interval(average))
    assert effects.where(level="18-44")["p_value"] == pytest.approx(dense.p_value(average), rel=1e-2)
    men = dense.interval(lambda b: dense.log_odds(b, sex="M") - dense.log_odds(b, sex="F"))
    assert np.log(cells(effects, "odds_ratio", "", level="M")) == close(men)
    assert np.log(cells(effects, "change", level="18-44")) == close(dense.interval(lambda b: 5 * b[6]))
    assert np.log(cells(effects, "change", variable="bmi")) == close(dense.interval(lambda b: 5 * b[8]))


def test_interactions_and_changes_of_method(pair):
    found, dense = pair
    within = found.table("interactions").where(level="M", within="age: 18-44")
    assert np.log(cells(within, "odds_ratio", "")) == close(dense.interval(lambda b: b[4] + b[9]))
    assert np.log(within["ratio"]) == close(dense.beta[9])
    assert within["ratio_p"] == close(dense.p_value(lambda b: b[9]))
    assert np.log(cells(found.table("steps"), "odds_ratio", "")) == close(dense.interval(lambda b: b[11]))
    assert found.table("steps")["p_value"] == close(dense.p_value(lambda b: b[11]))


def test_curves_with_their_bands_and_slopes(pair):
    found, dense = pair
    curve = found.table("curves").where(level="18-44")
    assert np.log(cells(curve, "odds_ratio", "", time=2006)) == close(dense.interval(young(dense, 2006)))
    band = dense.band([young(dense, year) for year in YEARS])
    assert np.log(curve["band_upper"]) - curve["estimate"] == pytest.approx(band, rel=0.03)
    assert curve["estimate"] - np.log(curve["band_lower"]) == pytest.approx(band, rel=0.03)
    assert cells(curve, "slope", time=2006) == pytest.approx(dense.interval(lambda b: b[6]), abs=4e-3)


def test_coefficient_curves(pair):
    found, dense = pair
    trend, own = (found.table("coefficient_curves").where(level=level) for level in ("Common trend", "45-64"))
    average = [partial(dense.log_odds, year=year) for year in YEARS]
    assert cells(trend, "estimate", "", time=2009) == close(dense.interval(average[4]))
    assert trend["band_upper"] - trend["estimate"] == pytest.approx(dense.band(average), rel=0.03)
    distance = dense.interval(
        lambda b: dense.log_odds(b, year=2009, age="45-64", sex="F") - dense.log_odds(b, year=2009, sex="F")
    )
    assert cells(own, "estimate", "", time=2009) == close(distance)


def test_direct_estimates_and_their_distance_from_the_fit(pair):
    found, dense = pair
    inside, y = (FRAME.year == 2007).to_numpy(), (FRAME.smoker == "Yes").to_numpy()
    weight, n = dense.weight * inside / (dense.weight @ inside), inside.sum()
    p, fitted = weight @ y, weight @ dense.chance
    variance = taylor(FRAME, weight * (y - p)) if dense.design else np.var(weight * (y - p), ddof=1) * len(y)
    few_df = stats.t.ppf(0.95, n - 1) / stats.t.ppf(0.95, min(dense.df, n - 1))
    size = min(p * (1 - p) / variance * few_df**2, n)
    limits = stats.beta.ppf([0.05, 0.95], size * p + np.array([0, 1]), size * (1 - p) + np.array([1, 0]))
    assert cells(found.table("direct"), "estimate", "", level="All", time=2007) == close([p, *limits])
    assert cells(found.table("waves"), "observed", "", time=2007) == close([p, *limits])
    error = np.sqrt(max(variance, fitted * (1 - fitted) * weight @ weight))
    assert found.table("waves").where(time=2007)["z"] == pytest.approx((p - fitted) / error, abs=1e-3)


def test_a_group_in_few_clusters_has_their_degrees_of_freedom():
    frame = FRAME.assign(sex=FRAME.sex.where(FRAME.stratum < 2, "F"))
    found = report(frame, 0.9, factors={"sex": Factor("F")}, varying=(), shape="line", **DESIGN)
    dense = Logistic(frame, lambda f: np.column_stack([f.year**0, f.year - 2007, f.sex == "M"]), DESIGN)
    assert np.log(cells(found.table("effects"), "odds_ratio", "")) == close(dense.interval(lambda b: b[2], df=5))
