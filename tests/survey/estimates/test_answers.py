"""Each answer against a dense formula or a known truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from engine.data.dataset import Dataset
from engine.examples import survey as example
from engine.recipe.survey import AgeStandard, Factor
from engine.survey.analysis import analyse
from engine.survey.inputs.age_standard import standard_shares
from engine.work import Work
from tests.survey.simulated import DESIGN, codes, report, survey


def test_parallel_groups_with_an_odds_ratio_of_two_plot_at_two():
    found = report(survey(100_000), varying=("age", "sex"))
    assert_allclose(found.table("curves").where(level="M")["odds_ratio"], 2, rtol=0.08)
    assert not len(found.table("periods").where(variable="sex"))
    falling = found.table("periods").where(level="18-44", direction="falling")
    assert ((falling["from"] <= 2010) & (falling["to"] >= 2011)).any()
    young, middle = found.table("effects").where(variable="age")["drift_p"]
    assert young < 1e-10 < 0.01 < middle


def test_a_changing_mix_of_respondents_is_not_a_trend():
    random = np.random.default_rng(1)
    year = random.integers(2000, 2010, 60_000)
    man = random.random(len(year)) < 0.1 + 0.08 * (year - 2000)
    smoker = np.where(random.random(len(year)) < np.where(man, 0.5, 0.1), "Yes", "No")
    frame = pd.DataFrame({"smoker": smoker, "year": year, "sex": np.where(man, "M", "F")})
    found = report(frame, factors={"sex": Factor()}, varying=())
    assert np.ptp(found.table("direct").where(level="All")["estimate"]) > 0.25
    assert abs(found.table("changes")["change"][0]) < 0.015
    assert any(each.startswith("Overall") and "Adjusted for sex, the change was" in each for each in found.findings)


def test_a_change_of_method_is_not_counted_as_change():
    random = np.random.default_rng(2)
    year = random.integers(2000, 2020, 100_000)
    smoker = np.where(random.logistic(size=len(year)) < -1.5 + 0.5 * (year >= 2011), "Yes", "No")
    frame = pd.DataFrame({"smoker": smoker, "year": year})
    found = report(frame, factors={}, varying=(), steps=(2011,))
    (step,), (change,) = found.table("steps").rows(), found.table("changes").rows()
    assert step["time"] == 2011
    assert step["lower"] < np.exp(0.5) < step["upper"]
    assert change["change_lower"] < 0 < change["change_upper"]
    assert "poor_fit" in codes(report(frame, factors={}, varying=(), shape="line"))


@pytest.mark.parametrize("design", [{}, DESIGN, {"weight": "weight"}])
def test_the_bootstrap_agrees_with_linearisation(design):
    frame = survey(6000)
    usual, resampled = (report(frame, bootstrap=count, **design).table("effects")["se"] for count in (0, 300))
    assert_allclose(resampled, usual, rtol=0.12)
    assert (resampled != usual).all()


def test_previews_show_the_answer_then_the_selection_then_curves_then_bands():
    updates = []
    whole = report(survey(), work=Work(updates.append, live=True), varying="auto", bootstrap=20)
    answer, selection, converging, resampling = {each.label: each.preview for each in updates if each.preview}.values()
    assert (answer.findings, answer.key_numbers) == (whole.findings[:1], whole.key_numbers)
    assert [each.title for each in answer.figures] == [each.title for each in whole.answer_figures]
    assert len(selection.table("selection"))
    assert np.isfinite(converging.table("curves")["odds_ratio"]).all()
    assert np.isnan(converging.table("curves")["lower"]).all()
    assert np.isfinite(resampling.table("curves")["band_lower"]).all()


def test_the_published_procedure_flags_everything_under_a_common_trend():
    frame = survey()
    published = report(frame, varying="as_published")
    assert (published.table("selection").where(null="LM")["p_value"] < 1e-6).all()
    assert "as_published" in codes(published)
    age, sex = report(frame, varying="auto").table("tests")["p_value"]
    assert age < 1e-6 < 0.01 < sex


def test_the_example_has_the_papers_margins_and_odds_ratios():
    found = analyse(Dataset.from_frame(example.simulate()), example.SETTINGS, 0.95, Work())
    assert found.table("sample")["n"][:2].tolist() == [51_696, 133_923]
    assert found.table("fit")["times"] == 55
    assert found.table("tests").where(varies=True)["variable"].tolist() == ["Age", "Alcohol"]
    for row in found.table("effects").rows():
        count, odds_ratio = example.FACTORS[row["variable"]][row["level"]]
        assert abs(row["estimate"] - np.log(odds_ratio)) < 3.5 * row["se"]
        assert found.table("sample").where(variable=row["variable"], level=row["level"])["n"] == count


def test_us_2000_shares_match_the_published_weights():
    shares = standard_shares(AgeStandard("age"), ["65 and over", "18 to 44", "45–64"])
    assert shares == pytest.approx([0.170271, 0.530535, 0.299194], abs=1e-6)


@pytest.mark.parametrize(
    ("rule", "events", "total", "hidden"),
    [
        ("nchs", 10, 29, True),
        ("nchs", 20, 40, True),
        ("nchs", 5, 100, True),
        ("nchs", 1, 200, False),
        ("nchs", 0, 200, False),
        ("nchs", 23, 48, False),
        ("brfss", 23, 48, True),
        ("brfss", 1, 200, True),
        ("brfss", 20, 100, False),
        ("none", 1, 3, False),
    ],
)
def test_reliability_rules_hide_a_number_in_every_table(rule, events, total, hidden):
    frame = pd.DataFrame({"year": range(2000, 2008), "events": [events] + [200] * 7, "total": [total] + [1000] * 7})
    found = report(frame, outcome="events", totals="total", factors={}, varying=(), reliability=rule)
    direct, wave = found.table("direct").rows()[0], found.table("waves").rows()[0]
    numbers = [direct[key] for key in ("estimate", "se", "lower", "upper")] + [
        wave["observed"],
        wave["upper"],
        wave["z"],
    ]
    assert np.isnan(numbers).tolist() == [hidden] * 7
    assert bool(direct["suppressed"]) == hidden
