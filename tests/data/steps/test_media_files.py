"""Joins of files with markets, channels and metrics."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from engine.data.profiling.catalogue import catalogue
from engine.data.profiling.join_proposal import propose_join
from engine.data.profiling.proposals import is_call_log
from engine.recipe.data import Across, Data, Join
from engine.work import Work
from tests.data.preparing import csv, days, figures, load, refusal, said

WEEKS = days("2024-01-01", 12, "7D")


def plan(markets=("North", "South")):
    index = pd.MultiIndex.from_product([WEEKS, markets, ["TV", "Radio"], ["GRPs", "Spend"]])
    frame = index.to_frame(index=False, name=["week", "Market", "Channel", "Metric"])
    return frame.assign(value=np.random.default_rng(0).integers(100, 900, len(frame)))


def proposed(tmp_path, main, frame):
    source = Data((csv(tmp_path / "plan.csv", **frame),))
    return propose_join(Data((main,)), Join(source, "date", ""), True, Work()).join


@pytest.fixture
def statewide(tmp_path):
    return csv(tmp_path / "calls.csv", date=WEEKS, calls=range(50, 62))


@pytest.fixture
def by_market(tmp_path):
    return csv(tmp_path / "calls.csv", date=WEEKS * 3, DMA=np.repeat(["NORTH", "South", "Isle"], 12), calls=range(36))


def test_markets_are_added_up_but_rating_points_are_never_added_to_dollars(tmp_path, statewide):
    join = proposed(tmp_path, statewide, plan())
    expected = plan().query("Channel == 'TV' and Metric == 'GRPs'").groupby("week").value.sum()
    assert figures(load(statewide, join, columns=["TV GRPs"]), "TV GRPs") == expected.tolist()
    assert refusal(statewide, replace(join, split_by="Channel"), columns=["TV"]).code == "mixed_units"


def test_totals_in_another_file_are_asked_about_or_counted_once(tmp_path, statewide):
    join = proposed(tmp_path, statewide, plan())
    totals = plan().groupby(["week", "Channel", "Metric"], as_index=False).value.sum().assign(Market="Everywhere")
    join = replace(join, source=Data((*join.source.files, csv(tmp_path / "all.csv", **totals))))
    assert any(note.confirmation for note in load(statewide, join, columns=["TV Spend"]).notes)
    once = load(statewide, replace(join, skip_totals=True), columns=["TV Spend"])
    assert sum(figures(once, "TV Spend")) == plan().query("Channel == 'TV' and Metric == 'Spend'").value.sum()


def test_a_market_that_the_plan_lacks_is_zero_but_a_misspelt_one_is_asked_about(tmp_path, by_market):
    join = proposed(tmp_path, by_market, plan())
    dataset = load(by_market, join, columns=["TV GRPs"])
    assert (join.by, join.source_by, figures(dataset, "TV GRPs")[24:]) == ("DMA", "Market", [0] * 12)
    assert not any(note.confirmation for note in dataset.notes)
    assert figures(load(by_market, replace(join, absent_is_zero=False), columns=["TV GRPs"]), "TV GRPs")[24] is None
    misspelt = load(by_market, proposed(tmp_path, by_market, plan(("North", "Suoth"))), columns=["TV GRPs"])
    assert [note.confirmation for note in misspelt.notes if note.confirmation] == ["join_unmatched: Suoth"]


def test_a_row_entered_twice_is_not_proposed_for_adding(tmp_path, by_market):
    join = proposed(tmp_path, by_market, pd.concat([plan(), plan()[:1]]))
    assert refusal(by_market, join, columns=["TV GRPs"]).code == "doubled_dates"


def test_a_code_that_sharing_out_would_hide_is_found(tmp_path):
    main = csv(tmp_path / "calls.csv", date=days("2024-01-01", 84), calls=5)
    source = Data((csv(tmp_path / "plan.csv", week=WEEKS, tv=[9999, *range(100, 111)]),))
    assert "9999" in said(load(main, Join(source, "date", "week", ("tv",)), columns=["tv"]), "suspect_codes")


def test_a_longer_period_among_the_columns_must_be_their_sum(tmp_path):
    months = {"Jan 2024": [1, 2], "Feb 2024": [3, 4], "Mar 2024": [5, 6]}
    file = csv(tmp_path / "a.csv", area=["N", "S"], **months, **{"2024 Q1": [9, 12]})
    assert sum(figures(load(file, columns=["value"], across=Across(("area",))), "value")) == 21
    file = csv(tmp_path / "b.csv", area=["N", "S"], **months, **{"2024 Q1": [3, 4]})
    assert refusal(file, columns=["value"], across=Across(("area",))).code == "mixed_periods"


def test_a_log_is_told_from_tables_with_repeated_dates(tmp_path):
    rng = np.random.default_rng(0)
    dates = np.sort(rng.choice(days("2024-01-01", 60), 900))
    files = {
        "log": csv(tmp_path / "a.csv", date=dates, seconds=rng.integers(30, 900, 900)),
        "counts by age": csv(tmp_path / "b.csv", date=dates, count=rng.integers(1, 9, 900)),
        "markets": csv(tmp_path / "c.csv", date=WEEKS * 3, sales=range(36)),
        "hours": csv(tmp_path / "d.csv", date=pd.date_range("2024-01-01", periods=99, freq="h"), arrivals=3),
    }
    assert [name for name, file in files.items() if is_call_log(catalogue(Data((file,)), Work()))] == ["log"]


@pytest.mark.parametrize(("heading", "ends"), [("Week ending", True), ("WE", True), ("Week", False)])
def test_only_the_heading_of_the_dates_makes_them_week_endings(tmp_path, statewide, heading, ends):
    frame = pd.DataFrame({heading: WEEKS, "GRPs": np.arange(12) % 5 * 40, "Weekend spots": np.arange(12) % 3 * 2})
    assert proposed(tmp_path, statewide, frame).source_ends == ends


@pytest.mark.parametrize(("opening", "ends"), [("w/e", True), ("WE", True), ("w/c", False)])
def test_a_flowchart_says_in_its_headings_whether_weeks_end_or_start(tmp_path, statewide, opening, ends):
    weeks = {f"{opening} {week}": [at * 7, 50 - at] for at, week in enumerate(WEEKS)}
    assert proposed(tmp_path, statewide, pd.DataFrame({"Channel": ["TV", "Radio"], **weeks})).source_ends == ends
