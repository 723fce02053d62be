"""The indices of inequality, against a weighted line through the groups. The data are simulated."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.common.problems import InputError
from engine.recipe.analysis import Analysis
from engine.recipe.data import Data, DataFile
from engine.recipe.steps import Order
from engine.recipe.survey import Factor, Published, Survey
from engine.running.run import run
from engine.work import Work
from tests.survey.simulated import codes, counted, counted_report, report

RANKED = {"factors": {"group": Factor("A", ranked=True)}}
SIZES = {"A": 4000, "B": 3000, "C": 2000, "D": 1000}
RANKS, TIME = np.array([0.2, 0.55, 0.8, 0.95]), np.linspace(0, 1, 10)


def on_a_line(top, slope, sizes=SIZES, **more):
    truths = {name: top + slope * rank for name, rank in zip(SIZES, RANKS, strict=True)}
    return counted(truths | more, sizes, exact=True)


def test_the_indices_and_their_errors_are_those_of_the_weighted_line():
    truths = dict(zip(SIZES, np.outer([0.1, 0.12, 0.2, 0.4], 1 - TIME / 3), strict=True))
    frame = counted(truths, SIZES)
    (row,) = counted_report(frame, **RANKED).table("inequality").where(time=2013).rows()
    wave = frame[frame.year == 2013]
    shares, n = (wave.smokers / wave.asked).to_numpy(), wave.asked.to_numpy()
    of_slope, of_top = np.polyfit(RANKS, np.eye(4), 1, w=n**0.5)
    assert_allclose([row["sii"], row["rii"]], [of_slope @ shares, (of_top + of_slope) @ shares / (of_top @ shares)])
    assert_allclose(row["sii_upper"] - row["sii"], 1.96 * (of_slope**2 @ (shares * (1 - shares) / n)) ** 0.5, rtol=2e-3)


def test_a_gradient_that_is_steady_in_points_widens_as_a_ratio():
    found = counted_report(on_a_line(0.2 - 0.15 * TIME, 0.2), **RANKED)
    (row,) = found.table("inequality_changes").rows()
    assert_allclose([row["sii_start"], row["sii_end"], row["rii_start"], row["rii_end"]], [0.2, 0.2, 2, 5], rtol=0.1)
    assert row["sii_p"] > 0.3 > 0.001 > row["rii_p"]
    (sentence,) = next(topic for topic in found.topics if topic.title == "Inequality").findings
    assert sentence.startswith("Inequality by group, ranked from A to D, showed no clear change between 2010 and 2019")
    assert "As a ratio it widened" in sentence


def test_a_line_that_falls_below_zero_has_no_ratio():
    found = counted_report(on_a_line(-0.03 + 0 * TIME, 0.3), **RANKED)
    assert np.isnan(found.table("inequality")["rii"]).all()
    assert not any("nan" in each or "relative index" in each for each in found.findings)


def test_people_who_gave_no_answer_have_no_rank():
    frame = on_a_line(
        0.1 + 0 * TIME, 0.2, SIZES | {"Unknown": 900, "Refused": 500}, Unknown=TIME**0 / 2, Refused=TIME / 2
    )
    assert_allclose(counted_report(frame, **RANKED).table("inequality")["sii"], 0.2)


def test_a_wave_with_a_hidden_group_has_no_index_of_its_own():
    frame = on_a_line(0.1 + 0 * TIME, 0.2)
    frame.loc[(frame.year == 2014) & (frame.group == "D"), ["asked", "smokers"]] = 20, 7
    table = counted_report(frame, **RANKED).table("inequality")
    assert all(table["time"][np.isnan(table[name])].tolist() == [2014] for name in ("sii", "rii", "sii_upper"))


def test_one_large_group_is_not_a_ranking():
    found = counted_report(counted({"A": TIME**0 / 4, "B": TIME**0 / 2}, {"A": 900, "B": 8}, exact=True), **RANKED)
    assert "no_inequality" in codes(found)


def test_labels_in_alphabetical_order_are_asked_about(tmp_path):
    names = {"A": "Degree", "B": "College", "C": "School", "D": "Nothing"}
    on_a_line(0.1 + 0 * TIME, 0.2).replace(names).to_csv(tmp_path / "table.csv", index=False)
    files, survey = (
        (DataFile(str(tmp_path / "table.csv")),),
        Survey("smokers", None, "year", totals="asked", factors={"group": Factor(ranked=True)}),
    )
    with pytest.raises(InputError, match="only sorted by their labels"):
        run(Analysis(data=Data(files), survey=survey), Work())
    ordered = Data(files, steps=(Order("group", levels=tuple(names.values())),))
    assert_allclose(run(Analysis(data=ordered, survey=survey), Work()).report.table("inequality")["sii"], 0.2)


def test_a_published_table_needs_its_groups_sizes_unless_they_are_quantiles():
    frame = on_a_line(0.1 + TIME / 10, 0.2).assign(share=lambda rows: rows.smokers / rows.asked, se=0.01)

    def of(column, **more):
        settings = {"outcome": "share", "event": None, "varying": "auto", "factors": {column: Factor(ranked=True)}}
        return report(frame.assign(quartile=frame.group), **settings, published=Published("proportion", "se", **more))

    assert "no_inequality" in codes(of("group"))
    assert_allclose(of("group", n="asked").table("inequality")["sii"], 0.2, atol=1e-3)
    assert_allclose(of("quartile").table("inequality")["sii"], 0.2, atol=2e-3)
