"""Sentences against the story that was put into the data."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import special

from engine.data.dataset import Dataset
from engine.recipe.analysis import Words
from engine.recipe.survey import Factor
from engine.results.names import Names
from engine.survey.analysis import analyse
from engine.work import Work
from tests.survey.dense import Logistic, cells
from tests.survey.simulated import SETTINGS, counted, counted_report, report, survey

STEADY = np.ones(10)


def line(start, end):
    return np.linspace(start, end, 10)


def findings(truths, size=20_000, **settings):
    return counted_report(counted(truths, size, exact=True), **settings).findings


@pytest.mark.parametrize(
    ("own", "headline"),
    [
        (line(0.25, 0.3), "between B and A (group) widened from 5.0 to 10.0 points."),
        (line(0.15, 0.1), "fell, but not clearly for A (group): their gap with B widened from 5.0 to"),
        (line(0.3, 0.23), "between B and A (group) narrowed from 10.0 to 3.0 points"),
        (line(0.28, 0.15), "reversed from 8.0 to -"),
        (0.3 * STEADY, "no clear change in any gap"),
    ],
)
def test_the_headline_says_what_became_of_the_gap(own, headline):
    first = findings({"A": 0.2 * STEADY, "B": own})[0]
    assert headline in first
    assert len(first.split()) <= 25


def test_the_headline_names_the_group_that_a_fall_left_behind():
    found = counted_report(counted({"A": line(0.3, 0.15), "B": line(0.34, 0.3)}, 20_000, exact=True))
    assert re.search(
        r"fell, but less for B \(group\): their gap with A widened from (3\.9|4\.0) to (14\.9|15\.0)", found.findings[0]
    )
    since, gap = (float(each.value.split()[-2]) for each in found.key_numbers[1:])
    assert [each.value.split()[0] for each in found.key_numbers[1:]] == ["Down", "Widened"]
    assert (since, gap) == pytest.approx((9.5, 11), abs=0.2)
    assert found.table("movers")["level"].tolist() == ["B", "A"]
    assert [each.title for each in found.answer_figures] == ["The gap between B and A widened", "Who moved least?"]


def test_the_gap_that_the_user_cares_about_leads_in_their_words():
    dataset, words = Dataset.from_frame(survey(40_000)), Words({"sex": "gender"}, {"sex": {"M": "men"}}, gap="sex")
    usual, chosen = (analyse(dataset, SETTINGS, 0.95, Work(), names=Names(each)) for each in (Words(), words))
    assert usual.key_numbers[2].label == "Gap by age" and chosen.key_numbers[2].label == "Gap by gender"
    assert "men" in chosen.findings[0] and chosen.topics[0].title == "By gender"


def test_points_and_ratios_can_disagree():
    first, second, *_ = findings({"A": line(0.2, 0.05), "B": line(0.3, 0.11)})
    assert re.search("narrowed from .* but widened as a ratio", first)
    assert "the two measures disagree" in second


def test_a_widening_gap_leads_a_larger_narrowing_one():
    assert (
        "but rose for C (group): their gap with A widened"
        in findings({"A": 0.2 * STEADY, "B": line(0.4, 0.2), "C": line(0.2, 0.25)})[0]
    )


def test_a_change_that_is_clear_alone_is_not_when_picked_from_many():
    pair = {"A": 0.2 * STEADY, "B": line(0.25, 0.29)}
    assert "widened" in findings(pair, 1700)[0]
    first, second, *_ = findings(pair | {f"C{each}": 0.2 * STEADY for each in range(19)}, 1700)
    assert "no clear change" in first
    assert "could be chance among 210 gaps" in second


def test_a_gap_between_two_groups_is_found_though_neither_clearly_left_the_reference():
    truths = {"A": 0.3 * STEADY, "B": line(0.2, 0.225), "C": line(0.4, 0.375)}
    found = counted_report(counted(truths, 3000, exact=True))
    changes = found.table("observed_changes").where(variable="group")
    assert not (np.abs(changes["gap_change"]) > 1.2 * (changes["gap_change_upper"] - changes["gap_change"])).any()
    assert "between C and B (group) narrowed from 20.0 to 15.0" in found.findings[0]
    (row,) = found.table("leading_gaps").rows()
    assert (row["level"], row["reference"], row["in_points"]) == ("C", "B", "narrowed")


def test_the_pair_that_changed_is_found_among_sixty_groups():
    truths = {"A" + "x" * each: 0.3 * STEADY for each in range(58)} | {"Up": line(0.3, 0.4), "Down": line(0.3, 0.2)}
    assert re.search("Up.* Down.* widened", findings(truths, 3000)[0])


def test_a_fall_and_then_a_rise_is_not_a_yearly_rate():
    frame = counted({"A": np.array([0.113, 0.082, 0.081, 0.138, 0.2])}, 5000, years=np.arange(2015, 2020), exact=True)
    headline, *rest = counted_report(frame, factors={}).findings
    first = next(each for each in rest if each.startswith("Overall"))
    assert "fell and then rose" in headline
    assert re.search(r"fell from 11\.\d% in 2015 to 8\.\d% in 201[67], then rose to (19|20)\.\d% in 2019", first)
    assert "a year" not in first
    assert "a year" in findings({"A": 0.3 * 0.95 ** np.arange(10)}, factors={})[1]


def test_every_sentence_keeps_to_the_chosen_dates():
    found = report(survey(40_000), change_from=2008, change_to=2012)
    assert "odds ratio for 18-44" in (text := " ".join(found.findings))
    assert {2008, 2012} <= {int(year) for year in re.findall(r"\b20\d\d\b", text)} <= set(range(2008, 2013))


def test_a_tiny_group_drives_no_finding_and_is_in_no_chart():
    frame = counted(
        {"A": 0.2 * STEADY, "B": 0.3 * STEADY, "C": line(0.05, 0.95)}, {"A": 5000, "B": 5000, "C": 20}, exact=True
    )
    found = counted_report(frame, varying=("group",))
    assert found.table("tests")["p_value"] > 0.5
    assert found.table("effects").where(level="C")["drift_p"] < 1e-6
    assert [each for each in found.findings if re.search(r"\bC\b", each)] == [
        'Too small to show, and so left out of the findings and charts: "C" of group.'
    ]
    for layer in (layer for figure in found.figures for layer in figure.layers if layer.table != "waves"):
        assert "C" not in found.table(layer.table).where(**layer.where)["level"]


def test_a_group_that_loses_members_to_a_new_one_is_not_said_to_have_changed():
    frame = counted({"A": 0.2 * STEADY, "Asian": 0.1 * STEADY, "Other": 0.3 * STEADY}, 3000, exact=True)
    frame.loc[(frame.group == "Asian") & (frame.year < 2015), "group"] = "Other"
    text = " ".join(counted_report(frame).findings)
    assert '"Other" seems to include "Asian"' in text
    assert not re.search("widened|for Other", text)
    assert "for Other" in counted_report(frame, change_from=2015).findings[1]


def test_odds_ratios_in_an_interaction_do_not_depend_on_the_partners_reference():
    sizes = {(group, sex): size for group in "AB" for sex, size in (("F", 3000), ("M", 1000))}
    truths = {key: special.expit(-1.5 + 0.1 * (key[0] == "B") + 0.4 * (key == ("B", "M"))) * STEADY for key in sizes}
    frame = counted(truths, sizes, ["group", "sex"], exact=True)
    for reference in "FM":
        factors = {"group": Factor("A"), "sex": Factor(reference)}
        found = counted_report(frame, factors=factors, interactions=(("group", "sex"),))
        assert np.log(cells(found.table("effects"), "odds_ratio", "", level="B"))[0] == pytest.approx(0.2, abs=5e-3)
        assert re.search(r"group depends on sex .* 1\.1\d .* among F and 1\.6\d .* among M", " ".join(found.findings))


def test_the_whole_interaction_has_walds_p_value():
    def rows(people):
        ages, man = pd.get_dummies(people.age).to_numpy(float), (people.sex == "M").to_numpy()[:, None]
        return np.column_stack([people.year - 2005, ages, man, man * ages[:, 1:]])

    frame = survey(3000, 4)
    found, dense = report(frame, varying=(), shape="line", interactions=(("age", "sex"),)), Logistic(frame, rows, {})
    statistic = dense.beta[5:] @ np.linalg.solve(dense.covariance[5:, 5:], dense.beta[5:])
    assert found.table("interactions")["joint_p"] == pytest.approx(np.exp(-statistic / 2), rel=1e-3)


def test_a_steady_headline_names_the_highest_and_lowest_groups_whatever_the_reference():
    headline = findings({"A": 0.3 * STEADY, "B": 0.38 * STEADY, "C": 0.2 * STEADY})[0]
    assert "18.0 points higher for B than C" in headline
