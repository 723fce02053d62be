"""What must be said on the first page, and what must stay hidden."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from engine.recipe.analysis import Analysis, Repeat
from engine.recipe.data import Data, DataFile
from engine.recipe.steps import Filter, OneOf, Recode
from engine.recipe.survey import Factor, Survey
from engine.running.run import run
from engine.work import Work
from tests.survey.simulated import codes, counted, counted_report, report, survey

TRUTHS = {"A": np.full(10, 0.2), "B": np.full(10, 0.3), "C": np.full(10, 0.4)}


def with_cell(frame, asked, smokers, year=2014, group="C"):
    frame = frame.copy()
    frame.loc[(frame.year == year) & frame.group.isin(list(group)), ["asked", "smokers"]] = asked, smokers
    return frame


def results(frame, folder, steps=(), by=None, **settings):
    frame.to_csv(folder / "survey.csv", index=False)
    settings = Survey("smoker", "Yes", "year", {"age": Factor()}, **settings)
    return run(
        Analysis(data=Data((DataFile(str(folder / "survey.csv")),), steps=steps), survey=settings, repeat=Repeat(by)),
        Work(),
    )


@pytest.mark.parametrize("rule", ["nchs", "brfss"])
def test_the_total_less_the_groups_shown_is_not_a_small_cell(rule):
    frame = with_cell(counted(TRUTHS, {"A": 900, "B": 400, "C": 200}), 1, 1)
    direct = counted_report(frame, reliability=rule).table("direct")
    assert direct.where(time=2014)["suppressed"].astype(bool).tolist() == [False, False, True, True]
    assert np.isnan(direct["estimate"]).sum() == 2


def test_months_are_pooled_into_years_that_give_no_small_cell_back():
    frame = survey(36_000, 36)
    frame["year"] = 2005 + (frame.year - 2005) / 12
    thinned = frame.index[(frame.year == 2006) & (frame.age == "65+")][3:]
    frame = frame.drop(thinned)
    table = report(frame, weight="weight").table("by_time")
    young = frame[(frame.age == "18-44") & (frame.year < 2006)]
    (row,) = table.where(level="18-44").rows()
    assert row["estimate 2005"] == pytest.approx(np.average(young.smoker == "Yes", weights=young.weight))
    blank = np.isnan([table[f"estimate {year}"] for year in (2005, 2006, 2007)])
    assert blank.sum(axis=1).tolist() == [0, 2, 0] and "65+" in table["level"][blank[1]]


def test_hidden_groups_that_all_answered_alike_do_not_mask_each_other():
    frame = with_cell(counted(TRUTHS | {"D": np.full(10, 0.3)}, 400), 3, 0)
    for smokers, hidden in ((0, 3), (5, 2)):
        direct = counted_report(with_cell(frame, 20, smokers, group="D")).table("direct")
        assert np.isnan(direct["estimate"]).sum() == hidden


@pytest.mark.parametrize("waves", [2, 3, 10])
def test_a_lone_small_cell_leaves_no_trace_in_its_groups_observed_curve(waves):
    frame = counted(TRUTHS, 400).query(f"year < {2010 + waves}")
    one, other = (counted_report(with_cell(frame, 2, smokers, 2011)) for smokers in (0, 2))
    curves = (each.table("observed_prevalence").where(variable="group")["estimate"] for each in (one, other))
    assert_allclose(*curves)
    if waves < 10:
        for name in ("observed_prevalence", "prevalence"):
            assert np.isnan(one.table(name).where(variable="group", time=2011)["estimate"]).sum() == 2


def test_a_wave_of_a_handful_cannot_be_had_from_the_samples_total():
    found = counted_report(with_cell(counted(TRUTHS, 400), 2, 1, group="ABC"))
    assert np.isnan(found.table("sample")["n"][:2]).all()
    assert np.isnan([found.table("waves").where(time=2014)[key] for key in ("observed", "fitted")]).all()


def test_a_handful_in_one_region_is_left_out_whatever_they_answered(tmp_path):
    frame = survey(8000, 5).assign(region=lambda f: np.where(f.index % 2, "North", "South"))
    handful = frame.index[(frame.region == "North") & (frame.age == "45-64")]
    frame = frame.drop(handful[3:])
    said = []
    for answers in (["No"] * 3, ["Yes", "No", "No"]):
        frame.loc[handful[:3], ["smoker", "year"]] = list(zip(answers, [2006] * 3, strict=True))
        north = results(frame, tmp_path, by="region").parts["North"]
        said.append([note.message for note in north.notes])
        assert np.isnan(north.table("direct").where(time=2006)["estimate"]).sum() == 2
        assert np.isnan(north.table("waves").where(time=2006)["observed"]).all()
        assert np.isnan(north.table("sample")["n"][:2]).all()
        assert any(each.startswith('Left out for too few respondents or events: "45-64"') for each in north.findings)
    assert said[0] == said[1]


def test_the_nchs_size_of_30_is_judged_before_the_degrees_of_freedom():
    """Three clusters of 40 are as good as 120 people, and as 25 after the allowance for two degrees of freedom."""
    row = np.arange(480)
    frame = pd.DataFrame({"year": 2005 + row // 120, "psu": row // 40, "smoker": row % 40 < 18 + row // 40 % 3 * 3})
    found = report(frame, event=True, factors={}, varying=(), cluster="psu")
    assert set(found.table("direct")["suppressed"]) == {"Interval too wide"}


@pytest.mark.parametrize(
    ("smokers", "caution"), [(0, "Review: 0% or 100%"), (95, "Its complement is unreliable"), (50, None)]
)
def test_the_nchs_cautions(smokers, caution):
    found = counted_report(with_cell(counted(TRUTHS, 400), 100, smokers))
    (row,) = found.table("direct").where(level="C", time=2014).rows()
    assert (row["suppressed"], row["caution"]) == (None, caution)
    if not smokers:
        assert row["upper"] == pytest.approx(1 - 0.025 ** (1 / 100))


def test_few_degrees_of_freedom_are_flagged_for_review():
    found = report(survey(6000, 3).assign(psu=lambda f: f.index % 8), cluster="psu")
    assert set(found.table("direct")["caution"]) == {"Review: under 8 degrees of freedom"}


@pytest.mark.parametrize("by", [None, "region"])
def test_no_weight_merged_groups_and_filters_are_among_the_findings(tmp_path, by):
    frame = survey(6000, 4).assign(region=lambda f: f.index % 2)
    steps = (Recode("age", labels={"45-64": "65+"}, keep_others=True), Filter((OneOf("sex", ("F",)),)))
    found = results(frame, tmp_path, steps, by)
    for each in (found.report, *found.parts.values()):
        text = " ".join(each.findings[:5])
        assert all(words in text for words in ("unweighted", '"45-64" counts as "65+"', 'unless "sex" is "F"'))
    assert "unused_weight" in codes(found.report)


def test_a_weighted_run_of_everyone_has_nothing_to_disclose(tmp_path):
    found = results(survey(3000, 4), tmp_path, weight="weight").report
    assert not any(words in " ".join(found.findings) for words in ("unweighted", "merged", "eft out"))
    assert "unused_weight" not in codes(found)
