import numpy as np
import pandas as pd
import pytest

from engine.common.problems import InputError
from engine.recipe.steps import CountRows, Filter, OneOf, ResolveDoubled, SumPeriods
from tests.data.preparing import csv, dates, days, figures, levels, load, refusal, said

MONDAY = "2024-01-01"


def log(path, counts, **columns):
    return csv(path, date=np.repeat(days(MONDAY, len(counts)), counts), id=range(sum(counts)), **columns)


@pytest.mark.parametrize(
    ("action", "expected"), [("sum", [1, 5, 4]), ("last", [1, 3, 4]), ("drop", [1, 4])], ids=lambda each: str(each)
)
def test_doubled_dates(tmp_path, action, expected):
    file = csv(tmp_path / "a.csv", date=days(MONDAY, 2) + days("2024-01-02", 2), calls=[1, 2, 3, 4], people=900)
    dataset = load(file, ResolveDoubled("date", action=action, sums=("calls",)), columns=["calls", "people"])
    assert figures(dataset, "calls") == expected
    assert set(figures(dataset, "people")) == {900}
    assert dataset.accounting[-1][1] == 4 - len(expected)
    assert "2024-01-02, in rows 3 and 4" in said(dataset, "doubled_dates")
    assert dataset.describe_rows([len(expected) - 1]) == 'row 5 of "a.csv"'


def test_doubled_rows_that_disagree_or_are_suppressed_give_no_figure(tmp_path):
    file = csv(
        tmp_path / "a.csv", date=sorted(days(MONDAY, 3) * 2), calls=[9, "<5", 7, 8, 6, 6], price=[1, 1, 1, 2, 2, 2]
    )
    dataset = load(file, ResolveDoubled("date", action="sum", sums=("calls",)), columns=["calls", "price"])
    assert (figures(dataset, "calls"), figures(dataset, "price")) == ([None, 15, 12], [1, None, 2])
    with pytest.raises(InputError, match="suppressed"):
        dataset.refuse_suppressed("calls", "")


@pytest.mark.parametrize(
    ("period", "week_start", "rule"), [("week", "Mon", "W-SUN"), ("week", "Sun", "W-SAT"), ("month", "Mon", "M")]
)
def test_totals_match_pandas_and_partial_periods_are_missing(tmp_path, period, week_start, rule):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"date": pd.date_range("2023-12-20", periods=200), "calls": rng.poisson(30, 200)})
    frame = frame.assign(heat=rng.normal(size=200).round(2)).drop([50, 51]).sample(frac=1, random_state=1)
    step = SumPeriods("date", period=period, week_start=week_start, sums=("calls",), averages=("heat",))
    dataset = load(csv(tmp_path / "a.csv", **frame), step, columns=["calls"])
    grouped = frame.groupby(frame.date.dt.to_period(rule))
    periods = grouped.size().index
    whole = grouped.size() == (periods.end_time - periods.start_time).days + 1
    assert dates(dataset) == periods.start_time.strftime("%Y-%m-%d").tolist()
    np.testing.assert_allclose(dataset.numbers("calls", ""), grouped.calls.sum().where(whole))
    np.testing.assert_allclose(dataset.numbers("heat", ""), grouped.heat.mean().where(whole), atol=1e-12)
    assert figures(dataset, "partial_period") == (~whole).tolist()
    assert said(dataset, "partial_periods")


def test_weekends_that_are_never_listed_do_not_make_weeks_partial(tmp_path):
    file = csv(tmp_path / "a.csv", date=days(MONDAY, 24, "B"), calls=2)
    dataset = load(file, SumPeriods("date", sums=("calls",)), columns=["calls"])
    assert figures(dataset, "calls") == [10, 10, 10, 10, None]
    assert "Sat and Sun" in said(dataset, "closed_days")


def test_a_total_over_a_suppressed_day_is_suppressed_even_if_partial_ones_are_kept(tmp_path):
    file = csv(tmp_path / "a.csv", date=days(MONDAY, 15), calls=[10] * 8 + ["<5"] + [10] * 6)
    dataset = load(file, SumPeriods("date", sums=("calls",), partial="keep"), columns=["calls"])
    assert figures(dataset, "calls") == [70, None, 10]
    with pytest.raises(InputError, match="the week of 2024-01-08"):
        dataset.refuse_suppressed("calls", "")


def test_totals_need_one_row_a_day_in_each_group(tmp_path):
    file = csv(tmp_path / "a.csv", date=days(MONDAY, 7) * 2, region=["N"] * 7 + ["S"] * 7, calls=[1] * 7 + [2] * 7)
    assert refusal(file, SumPeriods("date", sums=("calls",)), columns=["calls"]).code == "doubled_dates"
    dataset = load(file, SumPeriods("date", ("region",), sums=("calls",)), columns=["calls"])
    assert (levels(dataset, "region"), figures(dataset, "calls")) == (["N", "S"], [7, 14])


def test_weeks_are_not_summed_into_months(tmp_path):
    file = csv(tmp_path / "a.csv", date=days(MONDAY, 9, "7D"), calls=1)
    assert (
        refusal(file, SumPeriods("date", period="month", sums=("calls",)), columns=["calls"]).code
        == "periods_do_not_nest"
    )


def test_empty_days_of_a_quiet_log_are_zeros(tmp_path):
    counts = [1, *np.random.default_rng(2).poisson(0.8, 300).tolist(), 1]
    dataset = load(log(tmp_path / "a.csv", counts), CountRows("date", period="day"), columns=["calls"])
    assert figures(dataset, "calls") == counts
    assert sum(count for _, count in dataset.accounting[1:]) == sum(counts) - len(counts)


def test_in_a_busy_log_closed_weekends_are_zeros_and_an_outage_is_a_gap(tmp_path):
    counts = ([40] * 5 + [0, 0]) * 8
    counts[16] = 0
    file = log(tmp_path / "a.csv", counts)
    dataset = load(file, CountRows("date", period="day"), columns=["calls"])
    assert figures(dataset, "calls") == [*counts[:16], None, *counts[17:-2]]
    assert "2024-01-17" in said(dataset, "log_gaps")
    assert figures(load(file, CountRows("date", period="day", empty="zero"), columns=["calls"]), "calls") == counts[:-2]
    assert figures(load(file, CountRows("date"), columns=["calls"]), "calls") == [200, 200, 160, *[200] * 5]


def test_weeks_that_a_log_does_not_cover_are_not_whole(tmp_path):
    counts = [0] * 2 + [30] * 22 + [0] * 10 + [30] * 25
    dataset = load(log(tmp_path / "a.csv", counts), CountRows("date"), columns=["calls"])
    assert figures(dataset, "calls") == [None, 210, 210, None, None, 210, 210, 210, None]


def test_a_mistyped_year_does_not_fill_a_quiet_log_with_zeros(tmp_path):
    file = csv(tmp_path / "a.csv", date=["2014-01-01", *days(MONDAY, 60, "3D")], id=range(61))
    counts = load(file, CountRows("date", period="day"), columns=["calls"]).numbers("calls", "")
    assert (counts == 0).sum() == 2 * 59


def test_an_outage_shows_in_a_small_group_and_after_a_filter(tmp_path):
    counts = [50] * 20 + [0] + [50] * 20
    file = log(tmp_path / "a.csv", counts, region=(["North"] * 49 + ["South"]) * 40)
    expected = [1] * 20 + [None] + [1] * 20
    assert figures(load(file, CountRows("date", ("region",), "day"), columns=["calls"]), "calls")[41:] == expected
    south = Filter((OneOf("region", ("South",)),))
    assert figures(load(file, south, CountRows("date", period="day"), columns=["calls"]), "calls") == expected


def test_a_log_that_stops_at_noon_does_not_give_a_whole_last_day(tmp_path):
    file = csv(tmp_path / "a.csv", at=pd.date_range(MONDAY, "2024-01-30 12:00", freq="15min"), line="A")
    assert figures(load(file, CountRows("at", period="day"), columns=["calls"]), "calls") == [96] * 29 + [None]


@pytest.mark.parametrize("clock", [["9:05", "09:59:30", "12:00"], ["9:05 AM", "9:59 am", "12:00 PM"], [9, 9, 12]])
def test_counting_by_hour_with_the_time_in_its_own_column(tmp_path, clock):
    file = csv(tmp_path / "a.csv", date=[MONDAY] * 3, time=clock)
    assert figures(load(file, CountRows("date", period="hour", clock="time"), columns=["calls"]), "calls") == [
        2,
        0,
        0,
        1,
    ]
    assert refusal(file, CountRows("date", period="hour"), columns=["calls"]).code == "no_clock"


def test_a_day_of_zero_inside_a_total_is_named_unless_zeros_are_usual(tmp_path):
    calls, points = np.tile([60] * 5 + [0, 0], 12), np.repeat([0, 90, 0], 28)
    calls[16] = 0
    file = csv(tmp_path / "a.csv", date=days(MONDAY, 84), calls=calls, points=points)
    message = said(load(file, SumPeriods("date", sums=("calls", "points")), columns=["calls"]), "zeros_in_totals")
    assert 'of "calls" take in an unusual zero on 2024-01-17.' in message
    assert "points" not in message


@pytest.mark.parametrize(("second", "warned"), [(50, True), (7, False)])
def test_adding_up_exact_copies_is_questioned(tmp_path, second, warned):
    file = csv(tmp_path / "a.csv", date=[MONDAY, *days(MONDAY, 2)], calls=[50, second, 40])
    dataset = load(file, ResolveDoubled("date", action="sum", sums=("calls",)), columns=["calls"])
    assert bool(said(dataset, "doubled_copies")) == warned
