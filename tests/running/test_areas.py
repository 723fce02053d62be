"""The ranking of a repeated survey's regions. The data are simulated."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose

from engine.common.problems import InputError
from engine.recipe.analysis import Analysis, Outcome, Repeat
from engine.recipe.data import Data, DataFile
from engine.recipe.survey import Factor, Published, Survey
from engine.running.run import run
from engine.work import Work
from tests.survey.simulated import counted

COUNTS = Survey("smokers", None, "year", totals="asked")
YEARS = range(2018, 2022)
LEVELS = {"Ash": 0.32, "Birch": 0.2, "Cedar": 0.19, "Elm": 0.21, "Fir": 0.1}


def table(levels=LEVELS, sizes=1000, years=YEARS):
    return counted({name: np.full(len(years), each) for name, each in levels.items()}, sizes, ("county",), years, True)


def by_county(frame, folder, survey=COUNTS, outcomes=()):
    frame.to_csv(folder / "survey.csv", index=False)
    data = Data((DataFile(str(folder / "survey.csv")),))
    return run(Analysis(data=data, survey=survey, repeat=Repeat("county", outcomes)), Work())


def row(results, area):
    return results.report.table("areas").where(area=area).rows()[0]


def test_areas_are_ranked_against_the_overall_line(tmp_path):
    results = by_county(table(), tmp_path)
    report, areas = results.report, results.report.table("areas")
    assert report.findings[0] == (
        "In 2021, smokers prevalence was clearly above the overall 20.4% in Ash, and below it in Fir."
    )
    assert areas["area"].tolist() == ["Ash", "Elm", "Birch", "Cedar", "Fir"]
    assert areas["rank_lower"].tolist() == [1, 2, 2, 2, 5]
    assert areas["rank_upper"].tolist() == [1, 4, 4, 4, 5]
    assert report.answer_figures[0].reference == pytest.approx(0.204)
    assert_allclose(areas["estimate"], areas["direct"], atol=0.005)


def test_a_small_area_is_drawn_in_further_and_has_a_vaguer_rank(tmp_path):
    results = by_county(pd.concat([table(), table({"Oak": 0.325}, 40, [2021])]), tmp_path)
    oak, ash = row(results, "Oak"), row(results, "Ash")
    assert 0.22 < oak["estimate"] < ash["estimate"] - 0.01
    assert oak["rank_upper"] - oak["rank_lower"] >= 3


def test_an_area_with_one_wave_gets_its_prevalence(tmp_path):
    results = by_county(pd.concat([table(), table({"Oak": 0.25}, 800, [2019])]), tmp_path)
    assert "Oak" not in results.parts
    assert results.report.table("areas_by_time").where(area="Oak")["estimate 2019"][0] == pytest.approx(0.25)
    assert row(results, "Oak")["lower"] < 0.25 < row(results, "Oak")["upper"]


def test_a_survey_of_one_wave_is_ranked(tmp_path):
    results = by_county(table(years=[2021]), tmp_path)
    assert row(results, "Ash")["direct"] == pytest.approx(0.32)
    assert not results.parts


def test_no_part_is_changed_by_the_other_areas(tmp_path):
    first, second = (by_county(table(LEVELS | {"Ash": level}), tmp_path).parts["Elm"] for level in (0.32, 0.6))
    assert first.findings == second.findings
    assert_allclose(first.table("observed_prevalence")["upper"], second.table("observed_prevalence")["upper"])


@pytest.mark.parametrize("people", [6, 20])
def test_nothing_depends_on_the_answers_of_a_tiny_area(tmp_path, people):
    first, second = (
        by_county(pd.concat([table(), table({"Oak": level}, people, [2021])]), tmp_path).report for level in (0.2, 0.8)
    )
    assert (first.findings[0], first.key_numbers) == (second.findings[0], second.key_numbers)
    for name in ("areas", "areas_by_time"):
        assert repr(first.table(name).rows()) == repr(second.table(name).rows())
    assert "Too little is known to rank Oak." in first.findings


def test_a_total_is_not_an_area(tmp_path):
    frame = table()
    total = frame.groupby("year", as_index=False)[["asked", "smokers"]].sum().assign(county="Total")
    assert sorted(by_county(pd.concat([frame, total]), tmp_path).report.table("areas")["area"]) == sorted(LEVELS)


def test_areas_that_do_not_differ_are_not_named(tmp_path):
    report = by_county(table(dict.fromkeys(LEVELS, 0.2)), tmp_path).report
    assert report.findings[0].endswith("not clearly different from the overall 20.0% in any of the 5 counties.")
    assert not any(each.label.startswith(("Highest:", "Lowest:")) for each in report.key_numbers)


def test_each_outcome_has_a_ranking(tmp_path):
    frame = table().assign(others=lambda frame: frame.asked - frame.smokers)
    report = by_county(frame, tmp_path, outcomes=(Outcome("others"),)).report
    assert report.table("areas_2")["area"].tolist() == report.table("areas")["area"].tolist()[::-1]


@pytest.mark.parametrize(("whole", "total"), [("Overall", None), ("The state", "The state")])
def test_a_published_table_of_one_year_is_ranked_against_its_own_total(tmp_path, whole, total):
    levels = LEVELS | {whole: 0.22}
    frame = pd.DataFrame({"county": list(levels), "year": 2021, "share": list(levels.values()), "se": 0.01})
    survey = Survey(
        "share", time="year", factors={"county": Factor(total=total)}, published=Published("proportion", "se")
    )
    report = by_county(frame, tmp_path, survey).report
    assert report.table("areas")["area"].tolist() == ["Ash", "Elm", "Birch", "Cedar", "Fir"]
    assert report.answer_figures[0].reference == 0.22
    assert_allclose(report.table("areas")["estimate"], report.table("areas")["direct"], atol=0.005)


def test_a_chance_move_in_the_largest_area_does_not_set_the_rest_apart(tmp_path):
    frame = table({f"County {number}": 0.2 for number in range(30)}, 500).assign(weight=1)
    city = table({"City": 0.2}, 500).assign(weight=30, smokers=[100, 100, 100, 117])
    report = by_county(pd.concat([frame, city]), tmp_path, replace(COUNTS, weight="weight")).report
    assert not report.table("areas")["differs"].any()


def test_one_change_among_many_is_not_called_clear_if_chance_would_give_it(tmp_path):
    levels = {f"County {number}": np.full(2, 0.2) for number in range(11)} | {"Ash": np.array([0.22, 0.18])}
    report = by_county(counted(levels, 1000, ("county",), [2020, 2021], True), tmp_path).report
    assert report.table("ranking").where(part="Ash")["change_upper"][0] < 0
    assert report.findings[1].startswith("Prevalence did not clearly change in any of the 12 counties")


def published_year(**columns):
    frame = pd.DataFrame({"county": list(LEVELS), "year": 2021, "share": list(LEVELS.values()), "n": 900} | columns)
    return frame, Survey("share", time="year", published=Published("proportion", n="n"))


def test_a_ranking_carries_the_caveat_of_its_table(tmp_path):
    frame, survey = published_year()
    assert "sample sizes alone" in by_county(frame, tmp_path, survey).report.caveats[0]


def test_without_a_total_two_areas_are_set_against_their_average(tmp_path):
    frame, survey = published_year()
    report = by_county(frame.iloc[[0, -1]], tmp_path, survey).report
    assert report.table("areas")["against_overall"].tolist() == ["Higher", "Lower"]
    assert report.answer_figures[0].reference == pytest.approx(0.21, abs=0.002)


def test_a_ranking_that_fails_says_why(tmp_path):
    frame, survey = published_year(share=[0.3, 0.2, 12, 0.1, 0.2])
    with pytest.raises(InputError, match=r'counties could not be ranked\. "share" is over 1 in row 4'):
        by_county(frame, tmp_path, survey)
