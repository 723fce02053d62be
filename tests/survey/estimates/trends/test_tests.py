"""The last change and the trend tests, against the textbook formulas on every record."""

import numpy as np
import pytest
from scipy.special import expit

from engine.recipe.survey import Target
from tests.survey.simulated import DESIGN, counted, counted_report, report, survey


def design_covariance(frame, scores):
    """Of the total of `scores`, for clusters drawn with replacement within strata."""
    covariance = 0
    for _, stratum in frame.groupby("stratum"):
        totals = np.array([scores[cluster.index].sum(axis=0) for _, cluster in stratum.groupby("psu")])
        covariance = covariance + len(totals) * np.atleast_2d(np.cov(totals.T))
    return covariance


def wald(frame, member, degree, step=None, outcome=None):
    time = frame.year.to_numpy() - 2010
    columns = np.column_stack([*([frame.year >= step] if step else []), np.vander(time, degree + 1, increasing=True)])
    weight, coefficients = frame.weight.to_numpy() * member, np.zeros(columns.shape[1])
    response = frame[outcome].to_numpy() if outcome else (frame.smoker == "Yes").to_numpy()
    for _ in range(12):
        fitted = columns @ coefficients if outcome else expit(columns @ coefficients)
        bread = np.linalg.inv(columns.T * (weight * (1 if outcome else fitted * (1 - fitted))) @ columns)
        scores = columns * (weight * (response - fitted))[:, None]
        coefficients += bread @ scores.sum(axis=0)
    return coefficients[-1] / np.sqrt((bread @ design_covariance(frame, scores) @ bread)[-1, -1])


@pytest.fixture(scope="module")
def frame():
    return survey().query("stratum > 0").reset_index(drop=True)


@pytest.mark.parametrize("step", [None, 2011])
def test_trend_tests_are_those_of_the_records(frame, step):
    tests = report(frame, **DESIGN, steps=(step,) if step else ()).table("trend_tests")
    for level, member in (("All", 1), ("18-44", (frame.age == "18-44").to_numpy())):
        own = tests.where(level=level)
        assert own["term"].tolist() == ["linear", "quadratic", "cubic"]
        assert own["statistic"] == pytest.approx([wald(frame, member, degree, step) for degree in (1, 2, 3)], abs=1e-4)


def test_a_mean_is_tested_on_its_own_scale(frame):
    tests = report(frame, **DESIGN, outcome="bmi", event=None, measure="mean").table("trend_tests").where(level="All")
    assert tests["statistic"] == pytest.approx(
        [wald(frame, 1, degree, outcome="bmi") for degree in (1, 2, 3)], abs=1e-4
    )


def test_the_last_change_allows_for_clusters_that_both_waves_share(frame):
    (row,) = report(frame, **DESIGN).table("last_change").where(level="All").rows()
    smoker, change, scores = (frame.smoker == "Yes").to_numpy(), 0, 0
    for year, sign in ((2015, -1), (2016, 1)):
        share = (frame.weight * (frame.year == year)).to_numpy() / frame.weight[frame.year == year].sum()
        change, scores = change + sign * share @ smoker, scores + sign * share * (smoker - share @ smoker)
    assert (row["from"], row["to"]) == (2015, 2016)
    assert (row["change"], row["se"]) == pytest.approx(
        (change, design_covariance(frame, scores[:, None]).item() ** 0.5)
    )


def test_no_change_is_given_across_a_change_of_method(frame):
    assert "last_change" not in [table.name for table in report(frame, steps=(2016,)).tables]


def test_trends_keep_to_the_chosen_dates(frame):
    found = report(frame, change_from=2008, change_to=2012)
    assert set(found.table("last_change")["to"]) == {2012}
    assert set(found.table("trend_tests")["waves"]) == {5}


def test_estimates_that_are_hidden_for_being_low_still_count_in_a_trend():
    falling = 0.25 * 0.8 ** np.arange(10)
    found = counted_report(counted({"A": np.full(10, 0.2), "B": falling}, 120, exact=True), target=Target(0.05, 2021))
    hidden = found.table("direct").where(level="B")["suppressed"].astype(bool)
    assert hidden.tolist() == [False] * 6 + [True] * 4
    assert found.table("joinpoints").where(level="B")["to"][0] == 2019
    assert found.table("target").where(level="B")["latest"][0] == pytest.approx(falling[-1], abs=0.005)
    assert not len(found.table("last_change").where(level="B"))


def test_a_small_cell_moves_none_of_its_groups_statistics():
    table = counted({"A": np.full(10, 0.2), "B": np.full(10, 0.3), "C": np.linspace(0.4, 0.3, 10)}, 800)
    found = []
    for smokers in (2, 15):
        table.loc[(table.year == 2019) & (table.group == "C"), ["asked", "smokers"]] = 20, smokers
        found.append(counted_report(table))
        assert found[-1].table("direct").where(level="C", time=2019)["suppressed"][0]
        assert not len(found[-1].table("last_change").where(level="C"))
    for name, column in (("trend_tests", "statistic"), ("segments", "apc")):
        first, second = (each.table(name).where(level="C")[column] for each in found)
        assert len(first)
        assert first == pytest.approx(second, abs=1e-4)
