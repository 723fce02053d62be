"""Prevalences, gaps and changes: against dense formulas where two waves leave nothing to smooth, and known truths."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from engine.recipe.survey import AgeStandard, Factor
from tests.survey.dense import Logistic, cells
from tests.survey.simulated import DESIGN, counted, counted_report, report, survey

FRAME = survey(20_000, 2).assign(stratum=lambda f: f.index % 5, psu=lambda f: f.index // 5 % 3)
YEARS = np.arange(2010, 2020)


def rows(people, adjusted):
    """Most of the young are men, so sex seems to drift with them, and gets a line."""
    men = people.sex == "M"
    by_wave = [
        (people.age == age) & (people.year == year) for age in ("18-44", "45-64", "65+") for year in (2005, 2006)
    ]
    return np.column_stack(by_wave + adjusted * [men, men & (people.year == 2006), people.bmi]).astype(float)


def assert_interval(found, wanted):
    """Within 4% of its half-width, since each estimate's design effect is drawn a little towards its group's."""
    assert_allclose(found, wanted, atol=0.04 * (wanted[2] - wanted[0]))


@pytest.mark.parametrize("design", [{}, DESIGN], ids=["plain", "design"])
@pytest.mark.parametrize("prefix", ["observed_", ""])
def test_two_waves_give_the_saturated_models_intervals(design, prefix):
    frame = FRAME.assign(sex=FRAME.sex.where((FRAME.age != "18-44") | (FRAME.index % 4 == 0), "M"))
    found = report(frame, 0.9, numbers=("bmi",), **design)
    dense = Logistic(frame, partial(rows, adjusted=not prefix), design)
    levels, gaps, changes = (
        found.table(prefix + name).where(level="18-44") for name in ("prevalence", "gaps", "changes")
    )

    def at(b, year, age="18-44", scale=lambda p: p):
        return scale(dense.margin(b, age=age, year=year))

    def gap(b, year, scale=lambda p: p):
        return at(b, year, scale=scale) - at(b, year, "65+", scale)

    logit = dense.interval(lambda b: at(b, 2006, scale=special.logit))
    assert_interval(cells(levels, "estimate", "", time=2006), special.expit(logit))
    assert levels["se"][1] == pytest.approx(dense.se(lambda b: at(b, 2006)), rel=0.04)
    assert_interval(cells(gaps, "gap", time=2005), dense.interval(lambda b: gap(b, 2005)))
    assert_interval(np.log(cells(gaps, "ratio", time=2005)), dense.interval(lambda b: gap(b, 2005, np.log)))
    assert_interval(cells(changes, "change"), dense.interval(lambda b: at(b, 2006) - at(b, 2005)))
    assert_interval(np.log1p(cells(changes, "aapc")), dense.interval(lambda b: np.log(at(b, 2006) / at(b, 2005))))
    assert_interval(cells(changes, "gap_change"), dense.interval(lambda b: gap(b, 2006) - gap(b, 2005)))
    ratio = dense.interval(lambda b: gap(b, 2006, np.log) - gap(b, 2005, np.log))
    assert_interval(np.log(cells(changes, "ratio_change")), ratio)


def test_the_yearly_change_compounds_to_the_whole_one():
    (row,) = report(survey()).table("observed_changes").where(level="All").rows()
    assert row["start"] * (1 + row["aapc"]) ** 11 == pytest.approx(row["end"])


def test_a_standard_for_age_leads_to_the_standardised_estimates():
    frame = FRAME[(FRAME.age != "18-44") | (FRAME.sex == "M") | (FRAME.index % 5 == 0)]
    found = report(frame, age_standard=AgeStandard("age"), **DESIGN)
    men, direct, crude = (
        found.table(name).where(level="M") for name in ("observed_prevalence", "standardised", "direct")
    )
    assert_allclose(men["estimate"], direct["estimate"], atol=1e-4)
    assert_allclose(men["se"], direct["se"], rtol=0.02)
    assert abs(men["estimate"][0] - crude["estimate"][0]) > 0.03
    young = (found.table(name).where(level="18-44")["estimate"] for name in ("observed_prevalence", "direct"))
    assert_allclose(*young, atol=1e-4)


def test_no_setting_of_the_odds_ratio_model_moves_a_percentage():
    frame = survey(6000)
    usual = report(frame, varying="auto")
    for settings in ({"varying": ()}, {"varying": ("sex",), "shape": "line"}, {"basis_size": 5, "bootstrap": 5}):
        other = report(frame, **settings)
        for name in ("changes", "observed_changes"):
            assert_allclose(other.table(name)["gap_change_upper"], usual.table(name)["gap_change_upper"], atol=1e-6)
        assert other.findings[0] == usual.findings[0]


def test_another_variables_drift_does_not_pass_for_the_adjusted_gaps():
    """Group B is mostly poor, and only the poor's odds rise."""
    sizes = {("A", "rich"): 24_000, ("A", "poor"): 6000, ("B", "rich"): 2000, ("B", "poor"): 8000}
    frame = counted(
        {key: special.expit(-1.5 + (key[1] == "poor") * (YEARS - 2010) / 8) for key in sizes},
        sizes,
        ["group", "income"],
    )
    found = counted_report(frame, factors={"group": Factor("A"), "income": Factor()})
    assert cells(found.table("observed_changes"), "gap_change", level="B")[1] > 0.1
    value, lower, upper = cells(found.table("changes"), "gap_change", level="B")
    assert lower < 0 < upper
    assert abs(value) < 0.015


def test_a_jump_in_one_group_is_followed_named_and_inside_the_bands():
    truth = np.where(YEARS > 2014, 0.3, 0.2)
    found = counted_report(counted({"A": 0.2 + 0 * YEARS, "B": truth, "C": 0.15 + 0 * YEARS}, 8000))
    for name in ("observed_prevalence", "prevalence"):
        assert_allclose(found.table(name).where(level="B")["estimate"], truth, atol=0.01)
    curve, ratio = found.table("curves").where(level="B"), truth / (1 - truth) * 4
    assert ((curve["band_lower"] < ratio) & (ratio < curve["band_upper"])).all()
    assert (curve["band_upper"] / curve["band_lower"]).max() < 1.35
    (jump,) = found.table("jumps").where(variable="group").rows()
    assert (jump["level"], jump["from"], jump["to"]) == ("B", 2014, 2015)
    assert jump["change_lower"] < 0.1 < jump["change_upper"]
    assert any("sudden rise for B (group) between 2014 and 2015" in each for each in found.findings)
    assert "sudden" not in " ".join(
        counted_report(counted({"A": 0.2 + 0 * YEARS, "B": truth}, 8000), change_from=2016).findings
    )


def test_a_jump_that_all_share_is_no_groups_own():
    log_odds = -1 - 0.02 * (YEARS - 2010) - 0.4 * (YEARS > 2016)
    found = counted_report(counted({"A": special.expit(log_odds), "B": special.expit(log_odds + 0.5)}, 8000))
    assert found.table("jumps")["variable"].tolist() == ["All"]
    trend = found.table("coefficient_curves").where(variable="All")
    assert ((trend["band_lower"] < log_odds + 0.25) & (log_odds + 0.25 < trend["band_upper"])).all()


def test_two_waves_that_contradict_the_curve_speak_for_themselves():
    truth = np.linspace(0.1, 0.5, 30)
    truth[[14, 15]] = 0.315, 0.275
    frame = counted({"A": truth}, 1500, years=np.arange(1990, 2020), exact=True)
    found = counted_report(frame, factors={}, change_from=2004, change_to=2005)
    assert np.diff(found.table("observed_prevalence")["estimate"])[14] > 0
    (row,) = found.table("observed_changes").rows()
    margin = stats.norm.ppf(0.975) * np.sqrt((0.315 * 0.685 + 0.275 * 0.725) / 1500)
    assert (row["change"], row["change_upper"]) == pytest.approx((-0.04, margin - 0.04), abs=1e-3)
    assert row["unsmoothed"]
    assert "fell from 31.5% in 2004 to 27.5% in 2005" in " ".join(found.findings)
