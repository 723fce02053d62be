import pytest

from engine.data.loading import prepare
from engine.recipe.base import TimeParts
from engine.recipe.data import Across
from engine.work import Work
from tests.timing.files import asked, column, dates, ends, sheet, stop, times


@pytest.mark.parametrize(("count", "step"), [(36, "MS"), (14, "MS"), (12, "QS")])
def test_months_that_a_spreadsheet_turned_into_days(tmp_path, count, step):
    cells = dates("2020-01", count, step, "2026-%m-%y")
    assert asked(column(tmp_path, "t", cells)) == {"t": "years_as_days"}
    assert times(column(tmp_path, "t", cells, day_is_year=True), "t") == dates("2020-01", count, step)
    assert times(column(tmp_path, "t", cells, day_is_year=False), "t") == cells
    wide, across = [["site", *cells], ["A", *range(50, 50 + count)]], Across(("site",))
    assert stop(times, sheet(tmp_path, wide, across), "date") == asked(sheet(tmp_path, wide))[cells[0]]
    assert times(sheet(tmp_path, wide, across, {cells[0]: {"day_is_year": True}}), "date")[0] == "2020-01-01"


@pytest.mark.parametrize(("count", "step"), [(20, "D"), (360, "D"), (250, "B"), (52, "7D"), (12, "ME"), (24, "SMS")])
def test_ordinary_dates_of_one_year_are_not_asked_about(tmp_path, count, step):
    assert times(column(tmp_path, "t", dates("2023-01-01", count, step)), "t") == dates("2023-01-01", count, step)


@pytest.mark.parametrize("count", [12, 36])
def test_months_with_a_short_year_first_are_asked_about(tmp_path, count):
    cells = dates("2020-01", count, form="%y/%m/%d")
    assert asked(column(tmp_path, "t", cells)) == {"t": "ambiguous_date"}
    assert times(column(tmp_path, "t", cells, date_format="year_first"), "t") == dates("2020-01", count)


@pytest.mark.parametrize("form", ["%G-%V", "%G.%V"])
def test_weeks_that_nothing_names_are_asked_about(tmp_path, form):
    cells = dates("2023-01-02", 60, "7D", form)
    assert asked(column(tmp_path, "period", cells)) == {"period": "doubtful_time"}
    assert times(column(tmp_path, "period", cells, date_format="iso_week"), "period") == dates("2023-01-02", 60, "7D")


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (dates("2020-01", 14, form="%y-%b"), dates("2020-01", 14)),
        (["Dec 26 - Jan 1, 2023", "Dec 25, 2023 - Jan 1, 2024"], ["2022-12-26", "2023-12-25"]),
        (["Mon Jan 02 08:28:15 EST 2023", "Tue Jan 3 23:00:00 2023"], ["2023-01-02", "2023-01-03"]),
        (["Year ending June 2015", "Year ending June 2016"], [2015, 2016]),
    ],
)
def test_further_forms(tmp_path, cells, wanted):
    assert times(column(tmp_path, "t", cells), "t") == wanted


def test_forms_that_only_look_like_those(tmp_path):
    assert stop(times, column(tmp_path, "t", dates("2020-01-10", 20, "D", "%d-%b")), "t") == "bad_cells"
    assert stop(times, column(tmp_path, "t", ["4 W/E 01/28/23", "4 W/E 02/25/23"]), "t") == "bad_cells"
    assert ends(column(tmp_path, "t", ["1 W/E 01/22/23", "1 W/E 01/29/23"]), "t")
    years = prepare(column(tmp_path, "t", ["Year ending June 2015", "Year ending June 2016"]), None, Work())
    assert stop(years.dates, "t", "") == "financial_year"


def test_years_down_and_months_across(tmp_path):
    data = sheet(tmp_path, [["Year", "Jan", "Feb"], [2020, 5, 6], [2021, 7, 8]], Across(("Year",)))
    assert stop(times, data, "date") == "no_year"
    assert times(data, TimeParts("Year", "date"))[:2] == ["2020-01-01", "2021-01-01"]


def test_a_column_that_adds_up_the_periods_is_left_out(tmp_path):
    def wide(last):
        return sheet(tmp_path, [["site", "Jan-20", "Feb-20", "Mar-20", "YTD"], ["A", 5, 6, 8, last]], Across(("site",)))

    assert prepare(wide(19), None, Work()).numbers("value", "").tolist() == [5, 6, 8]
    assert stop(times, wide(25), "date") == "not_a_period"
