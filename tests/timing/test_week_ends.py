import datetime

import pytest

from engine.recipe.base import TimeParts
from engine.recipe.data import Across
from tests.timing.files import asked, column, dates, ends, package, sheet, stop, times

FRIDAYS, SATURDAYS, SUNDAYS, MONDAYS = (dates(f"2024-01-0{day}", 6, "7D") for day in (5, 6, 7, 8))


@pytest.mark.parametrize(
    "name", ["End Date", "Reporting ends", "Week to", "weekend", "7 days to", "WkEndDt", "Week Thru", "DATE_TO"]
)
def test_a_heading_that_names_an_end(tmp_path, name):
    assert ends(column(tmp_path, name, SUNDAYS), name)


@pytest.mark.parametrize(
    "name", ["Week", "date", "Attended", "Stop smoking week", "Week (Sunday to Saturday)", "Date sent to clinic"]
)
def test_a_heading_that_does_not(tmp_path, name):
    assert not ends(column(tmp_path, name, SUNDAYS), name)
    assert not ends(column(tmp_path, name, MONDAYS), name)


@pytest.mark.parametrize("days", [FRIDAYS, SATURDAYS])
def test_fridays_and_saturdays_are_asked_about(tmp_path, days):
    assert stop(ends, column(tmp_path, "Week", days), "Week") == "week_ending"
    assert asked(column(tmp_path, "Week", days)) == {"Week": "week_ending"}
    for answer in (True, False):
        assert ends(data := column(tmp_path, "Week", days, ends=answer), "Week") is answer
        assert not asked(data)
    assert not ends(column(tmp_path, "Week starting", days), "Week starting")
    assert not ends(column(tmp_path, "Week", dates(days[0], 30, "D")), "Week")


def test_serial_numbers_are_dates_too(tmp_path):
    assert stop(ends, column(tmp_path, "Week", [45297, 45304, 45311]), "Week") == "week_ending"
    assert ends(column(tmp_path, "Week ending", [45298, 45305, 45312]), "Week ending")


def under(folder, heading, days):
    return sheet(folder, [*heading, *([day, 5] for day in days)])


def test_a_title_a_second_row_or_a_label_may_say_so(tmp_path):
    assert ends(under(tmp_path, [["Calls by week ending Sunday"], [], ["Week", "n"]], SUNDAYS), "Week")
    assert ends(under(tmp_path, [["Week", "n"], ["ending", "(number)"]], MONDAYS), "Week")
    days = list(map(datetime.date.fromisoformat, SUNDAYS))
    assert ends(package(tmp_path, {"wk": days}, column_labels=["Week ending"]), "wk")


@pytest.mark.parametrize("days", [SUNDAYS, MONDAYS])
@pytest.mark.parametrize(
    "words",
    [
        "Calls in the 26 weeks to June",
        "All weeks through March",
        "Week end calls are left out",
        "Week in which the call ended",
        "Weekly calls, up to the end of June",
    ],
)
def test_other_talk_of_ends_moves_no_week(tmp_path, words, days):
    assert not ends(under(tmp_path, [[words], [], ["Week", "n"]], days), "Week")
    if not words.startswith("Week end"):  # As the label of the dates, that is what they are.
        days = list(map(datetime.date.fromisoformat, days))
        assert not ends(package(tmp_path, {"wk": days}, column_labels=[words]), "wk")


def test_a_heading_that_names_both_means_the_first(tmp_path):
    for name, wanted in (("Week start (ending Saturday)", False), ("Week ending (starts Monday)", True)):
        assert ends(column(tmp_path, name, SUNDAYS), name) is wanted


def test_a_title_that_may_mean_something_else(tmp_path):
    assert stop(ends, under(tmp_path, [["To the week ending in June"], [], ["Week", "n"]], SUNDAYS), "Week")
    dated = [["Up to the week ending 17 February"], []]
    assert stop(ends, under(tmp_path, [*dated, ["Week", "n"]], SUNDAYS), "Week") == "week_ending"
    assert not ends(under(tmp_path, [*dated, ["Week of", "n"]], SUNDAYS), "Week of")
    assert not ends(under(tmp_path, [["Ending the tobacco epidemic"], [], ["Week", "n"]], SUNDAYS), "Week")


@pytest.mark.parametrize(
    "cells",
    [
        ["Dec 25 - Dec 31, 2023", "Jan 1 - 7, 2024"],
        ["2023-12-25 to 2023-12-31", "2024-01-01 to 2024-01-07"],
        ["2023-W52", "2024-W01"],
        [202352, 202401],
    ],
)
def test_a_week_that_is_given_whole_starts_on_its_date(tmp_path, cells):
    data = column(tmp_path, "Week ending", cells)
    assert (times(data, "Week ending"), ends(data, "Week ending")) == (["2023-12-25", "2024-01-01"], False)


def test_weeks_across_the_columns(tmp_path):
    def wide(days, above=(), choices=None, corner="site"):
        rows = [*above, [corner, *days], ["A", *range(6)], ["B", *range(9, 15)]]
        return sheet(tmp_path, rows, Across((corner,)), choices)

    assert ends(wide(SUNDAYS, [["", "Week ending"]]), "date")
    assert not ends(wide(SUNDAYS, corner="End market"), "date")
    assert stop(ends, wide(SATURDAYS), "date") == "week_ending"
    assert asked(wide(SATURDAYS)) == {SATURDAYS[0]: "week_ending"}
    assert not asked(wide(SATURDAYS, corner="Week ending"))
    for answer in (True, False):
        assert ends(data := wide(SATURDAYS, choices={SATURDAYS[0]: {"ends": answer}}), "date") is answer
        assert not asked(data)


def test_mmwr_weeks_start_on_sunday(tmp_path):
    data = sheet(tmp_path, [["MMWR Year", "Week", "n"], [2023, 1, 5], [2023, 2, 5]])
    assert times(data, TimeParts("MMWR Year", week="Week")) == ["2023-01-01", "2023-01-08"]
