"""A mean as the outcome, against textbook formulas on simulated data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.common.problems import InputError
from engine.recipe.survey import AgeStandard, Factor
from tests.survey.simulated import DESIGN, codes, report, survey

MEAN = {"outcome": "daily", "measure": "mean", "event": None}


@pytest.fixture(scope="module")
def frame():
    """Skewed amounts. The young fall by 4 against the old, and men are 3 higher throughout."""
    frame = survey(8000, 8)
    truth = 12 + 3 * (frame.sex == "M") - 4 * (frame.age == "18-44") * (frame.year - 2005) / 7
    return frame.assign(daily=truth * np.random.default_rng(2).gamma(4, 1 / 4, len(frame)))


@pytest.fixture(scope="module")
def found(frame):
    return report(frame, **MEAN, **DESIGN)


def test_direct_means_have_the_usual_errors(frame):
    direct = report(frame, **MEAN).table("direct").where(level="M")
    men = frame[frame.sex == "M"].groupby("year").daily
    assert_allclose(direct["estimate"], men.mean())
    assert_allclose(direct["se"], men.sem(), rtol=0.002)
    assert_allclose(direct["upper"] - direct["estimate"], 1.965 * direct["se"], rtol=0.002)


def test_straight_lines_are_least_squares_with_a_sandwich(frame):
    effects = report(frame, **MEAN, varying=(), shape="line", weight="weight", numbers=("bmi",)).table("effects")
    columns = [frame.age == "18-44", frame.age == "45-64", frame.sex == "M", frame.bmi, frame.year - 2008, frame.bmi**0]
    x, weight, y = np.column_stack(columns).astype(float), frame.weight.to_numpy(), frame.daily.to_numpy()
    bread = np.linalg.inv(x.T * weight @ x)
    coefficients = bread @ x.T @ (weight * y)
    influence = x * (weight * (y - x @ coefficients))[:, None] @ bread
    assert_allclose(effects["difference"], coefficients[:4], rtol=1e-6)
    assert_allclose(effects["se"], np.sqrt((influence**2).sum(axis=0))[:4], rtol=1e-3)


def test_curves_and_gaps_follow_the_truth(found):
    curve = found.table("curves").where(level="18-44")
    truth = -4 * (curve["time"] - 2005) / 7
    assert ((curve["band_lower"] < truth) & (truth < curve["band_upper"])).all()
    for name in ("observed_changes", "changes"):
        (young,) = found.table(name).where(level="18-44").rows()
        assert young["gap_change_lower"] < -4 < young["gap_change_upper"] < -2
    assert found.findings[0].startswith("Mean daily fell")
    assert "widened" in found.findings[0]


def test_nothing_speaks_of_a_percentage_or_of_odds(found):
    titles = [each.title for table in found.tables for each in (table, *table.columns)]
    titles += [f"{each.title} {each.subtitle} {each.caption}" for each in found.figures]
    text = " ".join([*found.findings, *titles, found.scope, *(" ".join(vars(k).values()) for k in found.key_numbers)])
    assert not [word for word in ("revalence", "dds", " points", "nan") if word in text.replace("Time points", "")]
    assert "linear regression" in found.methods


def test_another_unit_only_rescales_and_a_negative_value_has_no_ratios(frame, found):
    shifted = report(frame.assign(daily=1000 * (frame.daily - 15)), **MEAN, **DESIGN)
    for table, column in (("observed_changes", "gap_change_upper"), ("changes", "change"), ("curves", "upper")):
        assert_allclose(shifted.table(table)[column], 1000 * found.table(table)[column], rtol=1e-4)
    assert np.isnan(shifted.table("observed_gaps")["ratio"]).all()
    assert not any("As a ratio" in each or "nan" in each for each in shifted.findings)


def test_a_mean_is_standardised_for_age(frame):
    standard = AgeStandard("age", {"18-44": 5, "45-64": 3, "65+": 2})
    table = report(frame, **MEAN, age_standard=standard).table("standardised").where(level="All")
    assert_allclose(table["estimate"], frame.groupby(["year", "age"]).daily.mean().unstack() @ [0.5, 0.3, 0.2])


def test_a_handful_of_people_have_no_mean_of_their_own(frame):
    tiny = report(frame.assign(sex=frame.sex.where(frame.index > 3, "X")), **MEAN)
    assert "one_sided_group" in codes(tiny)
    assert "X" not in tiny.table("effects")["level"]


def test_a_wave_in_other_units_is_asked_about(frame):
    assert "one_sided_wave" in codes(
        report(frame.assign(daily=frame.daily / np.where(frame.year == 2008, 20, 1)), **MEAN)
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"outcome": "smoker"}, "cannot be read as a number"),
        ({"outcome": "same"}, "is the same for all"),
        ({"event": 1}, "A mean has no event"),
        ({"totals": "bmi"}, "Remove the totals"),
        ({"measure": "share"}, "Choose the mean"),
        ({"factors": {"pair": Factor()}, "varying": ()}, "would disclose their answers"),
    ],
)
def test_bad_input_is_named(frame, changes, words):
    with pytest.raises(InputError, match=words):
        report(frame.assign(same=3.0, pair=frame.index // 2).iloc[:300], **MEAN | changes)
