import numpy as np
import pytest

from engine.common.problems import InputError
from engine.recipe.survey import Published, Target
from engine.survey.estimates.trends import projection
from tests.survey.published import BY_SEX, by_sex, report, series
from tests.survey.simulated import codes

FALLING = 30 * 0.96 ** np.arange(15)


def test_kriging_matches_the_dense_formula():
    random = np.random.default_rng(1)
    seen, wanted, variances = np.arange(9.0), np.array([3.0, 14]), random.uniform(1e-3, 3e-3, 9)
    values, times = random.normal(0, 0.1, 9), np.append(seen, wanted)
    line = np.column_stack([times**0, times])
    evidence, means, spreads = projection._kriged(seen, wanted, values, variances, line[:9], line[9:], 2.0)
    densities = []
    for at in (5, 15):
        early, late = np.minimum.outer(times, times), np.maximum.outer(times, times)
        prior = 10 * line @ line.T + projection._TAU[at] ** 2 * (early**2 * late / 2 - early**3 / 6 + 4 * early)
        inverse = np.linalg.inv(prior[:9, :9] + np.diag(variances))
        assert means[at, 0] == pytest.approx(prior[9:, :9] @ inverse @ values, abs=1e-4)
        assert spreads[at, 0] == pytest.approx(
            (prior[9:, 9:] - prior[9:, :9] @ inverse @ prior[:9, 9:]).diagonal(), rel=0.02
        )
        densities.append((np.linalg.slogdet(inverse)[1] - values @ inverse @ values) / 2)
    assert evidence[15, 0] - evidence[5, 0] == pytest.approx(densities[1] - densities[0], abs=1e-3)


def outlook(table, target, **changes):
    return report(table, target=target, **changes).table("target").rows()[0]


def test_a_straight_past_is_carried_on_with_room_to_bend():
    row = outlook(series(FALLING, se=0.01), Target(10, 2019), published=Published("rate", "se"))
    assert row["projected"] == pytest.approx(30 * 0.96**19, rel=1e-3)
    assert np.log(row["upper"] / row["lower"]) / 2 == pytest.approx(-1.96 * np.log(0.96) * (5**3 / 30) ** 0.5, rel=0.02)
    assert row["needed"] == pytest.approx((10 / FALLING[-1]) ** (1 / 5) - 1, rel=1e-3)


def test_the_chance_agrees_with_the_interval_in_both_directions():
    upper = outlook(series(FALLING), Target(0.1, 2020))["upper"]
    below, above = (outlook(series(FALLING), Target(upper, 2020, way)) for way in ("at_most", "at_least"))
    assert (below["chance"], above["chance"]) == pytest.approx((0.975, 0.025), abs=1e-4)
    assert (below["status"], above["status"]) == ("on track", "off track")


def test_a_projection_is_on_the_later_survey_method():
    stepped = outlook(series(FALLING * np.where(np.arange(15) >= 8, 1.3, 1), se=0.1), Target(0.1, 2017), steps=(2008,))
    assert stepped["projected"] == pytest.approx(0.3 * 1.3 * 0.96**17, rel=0.03)


def test_the_groups_off_track_are_named():
    table = by_sex().assign(percent=lambda each: each.percent - 8 * (each.sex == "Men"))
    found = report(table, factors=BY_SEX, target=Target(0.125, 2016))
    assert found.table("target").where(variable="sex")["status"].tolist() == ["on track", "off track"]
    assert "1 of 2 groups is off track for 12.5% or less by 2016: Women (sex). On track: Men (sex)." in found.findings


@pytest.mark.parametrize(
    ("target", "says"),
    [
        (Target(6.1, 2030), "0.061 for 6.1%"),
        (Target(0.1, 2010), "must be after the last data, from 2014"),
        (Target(0.1, 20300), "no later than 2064"),
        (Target(0.1, "soon"), 'date, "soon", must be'),
    ],
)
def test_an_impossible_target_is_refused(target, says):
    with pytest.raises(InputError, match=says) as error:
        report(series(FALLING), target=target)
    assert error.value.note.setting == "survey.target"


def test_a_trend_that_turned_gets_neither_one_pace_nor_one_projected_figure():
    found = report(series(np.array([11.3, 8.2, 8.1, 13.8, 20]), se=0.5), target=Target(0.1, 2015))
    assert found.key_numbers[-1].value == "Too uncertain"
    assert any(each.endswith("describes a trend that fell and then rose.") for each in found.findings)


def test_too_few_waves_give_no_projection():
    found = report(series(FALLING[:3]), target=Target(0.1, 2010))
    assert "no_projection" in codes(found)
    assert "target" not in [each.name for each in (*found.tables, *found.figures)]
