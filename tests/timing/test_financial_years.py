import numpy as np
import pandas as pd
import pytest

from engine.recipe.base import TimeParts
from engine.recipe.data import Across
from tests.timing.files import asked, column, dates, package, sheet, stop, times

MONTHS = pd.date_range("2020-07", periods=28, freq="MS")
TRUTH = dates("2020-07", 28)
PAIRS = [[day.year + (day.month > 6), day.month, at] for at, day in enumerate(MONTHS)]
BESIDE = TimeParts("Year", "Month")


@pytest.mark.parametrize(
    "rows",
    [PAIRS[:24][::-1], PAIRS[:12], PAIRS[:24] * 3, sorted(PAIRS), PAIRS[12:24] + PAIRS[:12]],
    ids=["newest first", "one year", "by site", "sorted", "newest year first"],
)
def test_the_rows_show_that_years_are_financial(tmp_path, rows):
    table = [["Year", "Month", "n"], *rows]
    assert stop(times, sheet(tmp_path, table), BESIDE) == "financial_year"
    assert times(sheet(tmp_path, table, choices={"Year": {"year_start": 7}}), BESIDE) == [TRUTH[row[2]] for row in rows]


def test_calendar_years_are_not_asked_about_in_any_order(tmp_path):
    rows, random = [[day.year, day.month, 5] for day in MONTHS], np.random.default_rng(1)
    shuffled = [random.permutation(rows).tolist() for _ in range(10)]
    for each in (rows, rows[::-1], rows[6:18] * 3, rows[12:] + rows, rows[:9] + rows[14:], *shuffled):
        assert len(times(sheet(tmp_path, [["Year", "Month", "n"], *each]), BESIDE)) == len(each)


@pytest.mark.parametrize("form", ["{}{:02}", "{}-{:02}", "{}M{:02}", "{}.{}", "{1:02}/{0}"])
def test_periods_count_from_the_years_start(tmp_path, form):
    cells = [form.format(year, (month - 7) % 12 + 1) for year, month, _ in PAIRS]
    assert asked(column(tmp_path, "Fiscal period", cells)) == {"Fiscal period": "financial_year"}
    assert times(column(tmp_path, "Fiscal period", cells, year_start=7), "Fiscal period") == TRUTH
    assert times(column(tmp_path, "Fiscal period", cells, year_start=1), "Fiscal period")[0] == "2021-01-01"


def test_whole_dates_under_a_financial_heading_are_left_alone(tmp_path):
    for form in ("%Y-%m-%d", "%b %Y", "%Y%m%d"):
        assert times(column(tmp_path, "Fiscal month", dates("2020-07", 28, form=form)), "Fiscal month") == TRUTH


QUARTERS = [[2016, quarter, 5] for quarter in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("year", "quarter"),
    [("FinYear", "Q"), ("fyear", "Q"), ("Program year", "Q"), ("GRANT_YR", "Q"), ("ReportFY", "Q"), ("Year", "FinQtr")],
)
def test_headings_that_name_a_financial_year(tmp_path, year, quarter):
    table, time = [[year, quarter, "n"], *QUARTERS], TimeParts(year, quarter=quarter)
    assert stop(times, sheet(tmp_path, table), time) == "financial_year"
    for name in {year, "FinQtr"} & {year, quarter}:
        assert times(sheet(tmp_path, table, choices={name: {"year_start": 7}}), time) == dates("2015-07", 4, "QS")


@pytest.mark.parametrize(("year", "month"), [("IYEAR", "FMONTH"), ("Year of diagnosis", "m"), ("Survey year", "m")])
def test_headings_that_do_not(tmp_path, year, month):
    table = [["Financial incentives to quit"], [], [year, month, "n"], *QUARTERS]
    assert times(sheet(tmp_path, table), TimeParts(year, month))[0] == "2016-01-01"
    assert times(sheet(tmp_path, table), TimeParts(year, quarter=month))[0] == "2016-01-01"


def test_a_title_or_a_label_may_say_so(tmp_path):
    time = TimeParts("y", quarter="q")
    assert stop(times, sheet(tmp_path, [["By fiscal year"], [], ["y", "q", "n"], *QUARTERS]), time) == "financial_year"
    data = package(tmp_path, {"y": [2016, 2016], "q": [1, 2]}, column_labels=["Fiscal year", "Quarter"])
    assert stop(times, data, time) == "financial_year"


@pytest.mark.parametrize("form", ["{0}", "FY{0}", "FY {0}", "{1}/{2}"])
def test_a_year_above_its_months(tmp_path, form):
    years = [form.format(year, year - 1, year % 100) if month == 7 else "" for year, month, _ in PAIRS]
    table, across = [["", *years], ["site", *MONTHS.strftime("%b")], ["A", *range(50, 78)]], Across(("site",))
    assert stop(times, sheet(tmp_path, table, across), "date") == "financial_year"
    ((name, code),) = asked(sheet(tmp_path, table)).items()
    assert code == "financial_year"
    answered = sheet(tmp_path, table, across, {name: {"year_start": 7}})
    assert (times(answered, "date"), asked(answered)) == (TRUTH, {})


@pytest.mark.parametrize("form", ["{1:%b} {0}", "{0}-{1:%m}"])
def test_one_column_in_which_january_follows_december(tmp_path, form):
    cells = [form.format(row[0], day) for row, day in zip(PAIRS, MONTHS, strict=True)]
    assert asked(column(tmp_path, "t", cells)) == {"t": "financial_year"}
    assert times(column(tmp_path, "t", cells, year_start=7), "t") == TRUTH
    assert times(column(tmp_path, "t", dates("2020-07", 28, form="%b %Y")[::-1], year_start=7), "t") == TRUTH[::-1]


@pytest.mark.parametrize(
    ("part", "order", "code"),
    [("quarter", [3, 4, 1, 2], "mixed_years"), ("week", [*range(40, 53), *range(1, 40)], "financial_year")],
)
def test_quarters_and_weeks_that_start_again_within_a_year(tmp_path, part, order, code):
    table = [["Year", "p", "n"], *([year, each, 5] for year in (2022, 2023) for each in order)]
    time = TimeParts("Year", **{part: "p"})
    assert stop(times, sheet(tmp_path, table), time) == code
    assert times(sheet(tmp_path, table, choices={"Year": {"year_start": 1}}), time)[0].startswith("2022")
