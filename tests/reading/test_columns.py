import datetime

import numpy as np
import pytest

from engine.recipe.reading import ColumnReading
from engine.text.numbers import parse_numbers
from engine.timing.date_parts import week_starts
from tests.reading.writers import write_xlsx


def column(cells, name="x", separator=";"):
    return f"id{separator}{name}\n" + "".join(f'{n}{separator}"{cell}"\n' for n, cell in enumerate(cells, 101))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234,5", "2\u00a0000", "3'000"], [1234.5, 2000, 3000]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0.123", "1.234"], [0.123, 1.234]),
        (["12.5%", "7 %"], [12.5, 7]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        ([" $ 1,200.00 ", " $ -   ", " $ (12.00)"], [1200, 0, -12]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["1.5e3", "−2", "+3", "１２"], [1500, -2, 3, 12]),
        (["412 [p]", "7*"], [412, 7]),
        (["892 p", "7.5 bep", ": c", ":"], [892, 7.5, None, None]),
        (["01", "02", "12"], [1, 2, 12]),
        (["5", "NA", "n/a", ".", ""], [5, None, None, None, None]),
    ],
)
def test_numbers(files, cells, numbers):
    assert files.values(column(cells))["x"] == numbers


def test_three_digits_after_a_mark_are_settled_by_other_columns_or_stop_their_own(files):
    assert files.values("n;rate\n4.828;0,2\n35;1,5\n")["n"] == [4828, 35]
    assert files.values("n;rate\n4.828;0.2\n35;1.5\n")["n"] == [4.828, 35]
    alone = "n;other\n4.828;1\n35;2\n"
    assert '"n" are ambiguous: "4.828" could be 4.828 (a fraction) or 4828' in files.refusal(alone).message
    assert files.values(alone, ["other"]) == {"other": [1, 2]}
    assert files.values(alone, decimal=",")["n"] == [4828, 35]


def test_a_comma_separated_file_has_decimal_points_unless_they_look_like_thousands(files):
    assert files.values("id,weight\n1,216.727\n2,324.962\n")["weight"] == [216.727, 324.962]
    assert files.values('id,calls\n1,"1,234"\n2,987\n')["calls"] == [1234, 987]
    assert files.refusal("id,calls\n1,1.234\n2,987\n").code == "ambiguous_number"


@pytest.mark.parametrize("mark", ["<5", "< 10", "*", "X", "[x]", "[c]", "..", "-", "Suppressed"])
def test_suppressed_cells_are_missing_among_numbers_and_categories_among_words(files, mark):
    table = files.table(column(["12", mark, "30"]))
    assert list(table.columns["x"].marks.notna()) == list(np.isnan(table.columns["x"].values)) == [False, True, False]
    assert files.values(column(["25-34", mark, "35+"]))["x"] == ["25-34", mark, "35+"]


@pytest.mark.parametrize("stray", ["about 5", "inf", "None", "1.2.3"])
def test_a_stray_word_is_kept_and_named_and_the_numbers_need_no_dialect_later(files, stray):
    text = column(["1.234,5", stray, "2.000", "7"])
    assert np.array_equal(parse_numbers(files.values(text)["x"]), [1234.5, np.nan, 2000, 7], equal_nan=True)
    assert "except on row 3" in files.notes(text)
    assert f'"{stray}" on row 3' in files.refusal(text, columns={"x": ColumnReading("number")}).message


def test_numbers_on_different_scales_are_not_mixed(files):
    path = write_xlsx(files.folder / "t.xlsx", [["id", "x"], [1, 0.12], [2, "13%"], [3, 0.14]])
    assert files.values(path)["x"] == [0.12, 0.13, 0.14]
    assert files.values(column(["12%", "0.13", "14%", "0"]))["x"] == [0.12, 0.13, 0.14, 0]
    assert files.values(column(["12%", "13", "0.5%"]))["x"] == [12, 13, 0.5]
    assert files.refusal(column(["12%", "1.2", "14%"])).code == "mixed_units"
    assert '"$5" on row 2' in files.refusal(column(["$5", "€6", "€7"])).message


@pytest.mark.parametrize("cells", [["015438", "15438"], ["07", "7"], ["12345678901234567", "12345678901234568"]])
def test_identifiers_never_merge(files, cells):
    assert files.values(column(cells))["x"] == cells


def test_a_missing_identifier_is_no_cluster_of_its_own(files):
    assert files.values(column(["015438", "NA", "15438"]))["x"] == ["015438", None, "15438"]


def test_one_doubtful_date_among_words_raises_no_question(files):
    cells = ["Quit", "Relapsed", "03/04/2020", "Moved", "Declined"]
    assert files.values(column(cells))["x"] == cells


def test_spellings_of_a_category_merge_and_na_is_one(files):
    cells = ["Female", " female ", "FEMALE.", "Female", "Caf\u00e9", "Cafe\u0301", "NA", "None", "No\u00a0 answer"]
    assert files.values(column(cells))["x"] == ["Female"] * 4 + ["Café", "Café", "NA", "None", "No answer"]
    assert 'other spellings of "Female"' in files.notes(column(cells))


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["31/01/2024", "01/02/2024"], ["2024-01-31", "2024-02-01"]),
        (["1/31/24", "2/1/24"], ["2024-01-31", "2024-02-01"]),
        (["31.01.2024", "2024/02/01"], ["2024-01-31", "2024-02-01"]),
        (["31 Jan 2024", "February 1st, 2024", "02FEB2024"], ["2024-01-31", "2024-02-01", "2024-02-02"]),
        (["Wed, 31-Jan-24", "w/c 5 Feb 2024"], ["2024-01-31", "2024-02-05"]),
        (["2024-01-31T09:30:00Z", "1/31/2024 12:05 AM"], ["2024-01-31 09:30:00", "2024-01-31 00:05:00"]),
        (["1/31/2024 3:05 PM EST", "July 1, 2024 at 9:00 AM"], ["2024-01-31 15:05:00", "2024-07-01 09:00:00"]),
        (["Dec-23", "Jan-24", "Feb-24"], ["2023-12-01", "2024-01-01", "2024-02-01"]),
        (["2021-04-01", "May 2021 [provisional]", "Jun-21"], ["2021-04-01", "2021-05-01", "2021-06-01"]),
        (["2018/01", "Feb., 2018", "2018M03"], ["2018-01-01", "2018-02-01", "2018-03-01"]),
        (["2020 Q1", "Q3 2020", "2020q4"], ["2020-01-01", "2020-07-01", "2020-10-01"]),
        (["2020-W05", "2020W53", "Week 1 2021"], ["2020-01-27", "2020-12-28", "2021-01-04"]),
        (["2020 EW05", "MMWR week 53 2020"], ["2020-01-26", "2020-12-27"]),
        (["2024-01-30", "45322", "2024-02-01", "NA"], ["2024-01-30", "2024-01-31", "2024-02-01", None]),
    ],
)
def test_dates(files, cells, dates):
    assert files.values(column(cells))["x"] == dates


@pytest.mark.parametrize(
    "cells",
    [
        ["2011-2012", "2013-2014"],
        ["2010-11", "2011-12"],
        ["2010-11", "2011-12 [p]"],
        ["May", "June"],
        ["10-14", "15-19"],
    ],
)
def test_spans_and_bands_stay_text(files, cells):
    assert files.values(column(cells))["x"] == cells


def test_the_heading_tells_weeks_from_months_and_serials_from_counts(files):
    assert files.values(column(["2020-05", "2020-06"], "Week"))["Week"] == ["2020-01-27", "2020-02-03"]
    assert files.values(column(["2020-W05", "2020-W06"], "Epi week"))["Epi week"] == ["2020-01-26", "2020-02-02"]
    assert files.values(column(["45322", "20240201"], "CallDate"))["CallDate"] == ["2024-01-31", "2024-02-01"]
    assert files.values(column(["45322", "45400"], "Cases to date"))["Cases to date"] == [45322, 45400]
    assert files.values(column(["2020-05"], "Month (weekly mean)"))["Month (weekly mean)"] == ["2020-05-01"]


def test_days_counted_from_1960_are_not_taken_for_excel_serials(files):
    text = column(["21915", "21916"], "date")
    assert files.refusal(text).code == "doubtful_serials"
    assert files.values(text, columns={"date": ColumnReading("date")})["date"] == ["1959-12-31", "1960-01-01"]


@pytest.mark.parametrize(
    "cells",
    [
        ["Jan-01", "Jan-08", "Jan-15"],
        [f"{datetime.date(2023, 1, 1) + datetime.timedelta(n):%b-%d}" for n in range(365)],
    ],
)
def test_days_with_no_year_are_not_taken_for_months(files, cells):
    assert files.refusal(column(cells)).code == "no_year"
    assert files.values(column(cells), columns={"x": ColumnReading("date", "month_first")})["x"][0] == "2001-01-01"


@pytest.mark.parametrize(
    ("date_format", "cell", "date"),
    [
        ("month_first", "01152020", "2020-01-15"),
        ("day_first", "1022020", "2020-02-01"),
        ("year_first", "202003", "2020-03-01"),
        ("epi_week", "202005", "2020-01-26"),
        (None, "43831", "2020-01-01"),
    ],
)
def test_digits_are_dates_when_the_user_says_so(files, date_format, cell, date):
    assert files.values(column([cell]), columns={"x": ColumnReading("date", date_format)})["x"] == [date]


def test_the_order_of_day_and_month_is_settled_by_other_columns_or_stops_its_own(files):
    text = column(["03/04/2020", "04/04/2020"])
    assert '"03/04/2020" could be 3 April 2020 or 4 March 2020' in files.refusal(text).message
    assert files.values(text, ["id"]) == {"id": [101, 102]}
    assert files.values(text, columns={"X": ColumnReading("date", "month_first")})["x"] == ["2020-03-04", "2020-04-04"]
    assert files.values("start,end\n03/04/2020,13/04/2020\n")["start"] == ["2020-04-03"]


def test_a_date_that_does_not_exist_is_named(files):
    text = column(["30/01/2020", "31/02/2020", "01/03/2020"])
    assert files.values(text)["x"] == ["2020-01-30", "31/02/2020", "2020-03-01"]
    assert "except on row 3" in files.notes(text)


def test_dates_that_a_spreadsheet_half_swapped_are_refused(files):
    swapped = [[datetime.date(2024, day, 1), day] for day in (10, 11, 12)]
    path = write_xlsx(files.folder / "t.xlsx", [["date", "n"], *swapped, ["13/01/2024", 13], ["14/01/2024", 14]])
    assert files.refusal(path).code == "half_swapped_dates"


def test_weeks_agree_with_the_calendar():
    mondays = [datetime.date(1999, 1, 4) + datetime.timedelta(weeks=n) for n in range(1500)]
    years, weeks, _ = zip(*(day.isocalendar() for day in mondays), strict=True)
    assert week_starts(years, weeks, False).tolist() == mondays
    # An MMWR week belongs to the year that holds its Wednesday.
    wednesdays = [day + datetime.timedelta(2) for day in mondays]
    numbers = [(day.timetuple().tm_yday - 1) // 7 + 1 for day in wednesdays]
    sundays = week_starts([day.year for day in wednesdays], numbers, True)
    assert sundays.tolist() == [day - datetime.timedelta(1) for day in mondays]
    assert np.isnat(week_starts([2021, 2021, np.nan], [53, 0, 1], False)).all()


def test_garbled_letters_and_other_dashes_make_no_new_category(files, as_if_large):
    assert set(files.values(column(["Québec", "QuÃ©bec", "Québec"]))["x"]) == {"Québec"}
    assert set(files.values(column(["18-24", "18–24", "18 - 24", "18-24"]))["x"]) == {"18-24"}
    joined = b"n,place\n" + "1,Québec\n".encode() * 500 + "2,Québec\n".encode("cp1252") * 500
    assert set(files.values(joined)["place"]) == {"Québec"}


def test_lists_of_answers_are_no_sign_of_a_decimal_comma(files):
    text = "id;weight;reasons\n1;1.050;1,3\n2;1.900;2\n3;1.125;2,4\n"
    assert files.refusal(text, ["weight"]).code == "ambiguous_number"
    assert files.values(text, decimal=".") == {
        "id": [1, 2, 3],
        "weight": [1.05, 1.9, 1.125],
        "reasons": ["1,3", "2", "2,4"],
    }
    assert files.values(text + "4;2.000;1,2,4\n")["weight"] == [1.05, 1.9, 1.125, 2]
