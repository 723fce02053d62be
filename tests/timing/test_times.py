"""Time from a file to the calendar."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from engine.campaign.inputs.row_periods import place_rows
from engine.common.problems import InputError
from engine.data.loading import prepare
from engine.export.workbook import workbook_bytes
from engine.recipe.analysis import Analysis
from engine.recipe.base import TimeParts
from engine.recipe.data import Across, Data, DataFile, Join
from engine.recipe.reading import ColumnReading, Reading
from engine.recipe.survey import Survey
from engine.results.formats import texts
from engine.running.run import run
from engine.timing.calendar import period_of
from engine.work import Work


@pytest.fixture
def data(tmp_path):
    def write(columns, name="t.csv", **choice):
        frame = pd.DataFrame(columns)
        frame.assign(n=frame.get("n", 1)).to_csv(tmp_path / name, index=False)
        return Data((DataFile(str(tmp_path / name), Reading(columns={frame.columns[0]: ColumnReading(**choice)})),))

    return write


def times(data, time=None):
    dataset = prepare(data, None, Work())
    found = dataset.times(time or next(iter(dataset.variables)), "")
    return np.datetime_as_string(found, "D").tolist() if found.dtype.kind == "M" else found.tolist()


def question(data, time=None):
    with pytest.raises(InputError) as raised:
        times(data, time)
    return raised.value.note.code


def test_two_digit_years_pass_2000(data):
    assert times(data({"year": ["97", "99", "00", "02"]})) == [1997, 1999, 2000, 2002]
    assert times(data({"yr": ["99", "00"], "m": [12, 1]}), TimeParts("yr", "m")) == ["1999-12-01", "2000-01-01"]
    assert question(data({"t": [97, 99, 0, 2]})) == "doubtful_time"
    assert times(data({"wave": [1, 2, 3, 60]})) == [1, 2, 3, 60]


def test_a_year_and_month_in_one_number(data):
    months = [f"2019.{month}" for month in range(1, 13)]
    assert times(data({"t": months})) == [f"2019-{month:02}-01" for month in range(1, 13)]
    assert question(data({"t": list(map(float, months))})) == "doubtful_time"
    assert question(data({"t": list(map(float, months))}, date_format="year_month")) == "lost_october"
    for written, form in (([1912, 2001, 2002], "year_month"), ([122019, 12020, 22020], "month_year")):
        assert question(data({"t": written})) == "doubtful_time"
        assert times(data({"t": written}, date_format=form)) == ["2019-12-01", "2020-01-01", "2020-02-01"]
        assert times(data({"t": written}, type="number")) == written
    for packed in ([1119, 1219, 120], [193, 194, 201, 202], [2019 + week / 100 for week in range(1, 53)]):
        assert question(data({"t": packed})) == "doubtful_time"
    for plain in ([2001, 2005, 2012], [2019, 2019.25, 2019.5], [2019.5, 2020.5], list(range(1995, 2012))):
        assert times(data({"t": plain})) == plain


def test_spans_of_any_length_are_midpoints_and_keep_their_labels(data, tmp_path):
    spans = ["2001-02", "2003-04", "2005-08", "2009-12"]
    assert times(data({"t": spans})) == [2001.5, 2003.5, 2006.5, 2010.5]
    assert times(data({"t": ["2001-02", "2001-03"]})) == ["2001-02-01", "2001-03-01"]
    assert times(data({"t": ["2003-06", "2004-06"]})) == ["2003-06-01", "2004-06-01"]
    assert times(data({"year": ["98/99", "99/00"]})) == [1998.5, 1999.5]
    survey = data({"t": spans * 100, "smoker": np.random.default_rng(1).choice(["Yes", "No"], 400)})
    results = run(Analysis(data=survey, survey=Survey(outcome="smoker", event="Yes", time="t")), Work())
    direct = next(table for table in results.report.tables if table.name == "direct")
    assert texts(direct.column("time"), direct["time"]) == spans
    (tmp_path / "out.xlsx").write_bytes(workbook_bytes(results, Work()))
    assert set(spans) <= {
        cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx")["Direct"].values for cell in row
    }


@pytest.mark.parametrize(
    "written", [["2014/15 Q3", "2014/15 Q4"], ["Q3 2014-15", "Q4 2014-15"], ["FY15Q3", "FY2015 Q4"]]
)
def test_financial_quarters_need_their_first_month(data, written):
    assert question(data({"t": written})) == "financial_year"
    assert times(data({"t": written}, year_start=4)) == ["2014-10-01", "2015-01-01"]
    assert times(data({"FY": 2015, "t": written}, year_start=4), "t") == ["2014-10-01", "2015-01-01"]


@pytest.mark.parametrize("name", ["Fiscal year", "year"])
def test_months_of_a_financial_year_are_in_order(data, name):
    columns, time = {name: [2020] * 12 + [2021], "month": [*range(7, 13), *range(1, 8)]}, TimeParts(name, "month")
    assert question(data(columns), time) == "financial_year"
    months = pd.date_range("2019-07-01", periods=13, freq="MS").strftime("%Y-%m-%d").tolist()
    assert times(data(columns, year_start=7), time) == months
    assert times(data(columns, year_start=7, year_named_by="start"), time)[0] == "2020-07-01"


SATURDAYS = ["2024-01-06", "2024-01-13", "2024-01-20"]


@pytest.mark.parametrize(
    ("columns", "choice"),
    [
        ({"Week ending": SATURDAYS}, {}),
        ({"t": [f"w/e {day}" for day in SATURDAYS]}, {}),
        ({"t": SATURDAYS}, {"ends": True}),
    ],
)
def test_a_week_ending_moves_the_calendar_and_joins_alike(data, columns, choice):
    weeks, name = data(columns, **choice), next(iter(columns))
    calendar = place_rows(prepare(weeks, None, Work()), name)[0]
    assert (str(calendar.starts[0])[:10], calendar.label(0)) == ("2023-12-31", "2024-01-06")
    assert calendar.covering(["2024-01-01"], "").tolist() == [True, False, False]
    days = data({"day": pd.date_range("2023-12-31", periods=28), "tv": range(28)}, "days.csv")
    joined = prepare(weeks.with_steps(0, 0, [Join(days, name, "day", sums=("tv",))]), ["tv"], Work())
    assert joined.numbers("tv", "").tolist() == [21, 70, 119]


def test_an_order_of_day_and_month_is_not_borrowed_if_it_bunches_the_dates(data):
    months = [f"{month:02}/01/{year}" for year in (2019, 2020) for month in range(1, 13)]
    assert question(data({"t": months, "born": "25/03/1970"})) == "ambiguous_date"
    assert times(data({"t": months, "born": "03/25/1970"}))[1] == "2019-02-01"


def test_midnights_stamped_in_utc_are_asked_about(data):
    stamps = ["2024-03-30T00:00:00Z", "2024-03-31T00:00:00Z", "2024-03-31T23:00:00Z", "2024-04-01T23:00:00Z"]
    assert question(data({"t": stamps})) == "shifted_midnight"
    assert times(data({"t": stamps}, date_format="local_midnight"))[1:] == ["2024-03-31", "2024-04-01", "2024-04-02"]


def test_a_heading_with_a_footnote_in_its_year_is_named(data):
    wide = data({"area": ["North", "South"], "Jan-193": [5, 6], "Feb-19": [7, 8]})
    with pytest.raises(InputError, match='"Jan-193" cannot be read as a period'):
        prepare(Data(wide.files, Across(("area", "n"))), None, Work())


@pytest.mark.parametrize(
    ("kind", "form", "number", "date"),
    [
        ("dta", "%tm", 660, "2015-01-01"),
        ("dta", "%tq", 221, "2015-04-01"),
        ("dta", "%tw", 2861, "2015-01-08"),
        ("dta", "%tdnn/dd/CCYY", 23011, "2023-01-01"),
        ("dta", "%tc", 23011 * 86_400_000, "2023-01-01"),
        ("xport", "MONYY7.", 23011, "2023-01-01"),
        ("xport", "YYQ6.", 23011, "2023-01-01"),
        ("xport", "DATETIME20.", 23011 * 86_400, "2023-01-01"),
        ("sav", "MOYR8", 13_891_910_400, "2023-01-01"),
        ("sav", "QYR8", 13_891_910_400, "2023-01-01"),
    ],
)
def test_the_format_that_a_file_declares(tmp_path, kind, form, number, date):
    path = tmp_path / "t"
    getattr(pyreadstat, f"write_{kind}")(
        pd.DataFrame({"t": [float(number), np.nan]}), path, variable_format={"t": form}
    )
    assert times(Data((DataFile(str(path)),))) == [date, "NaT"]


def test_serials_in_a_workbook_that_counts_from_1904(tmp_path):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    for row in (["date", "n"], [43830, 1], [43831, 2]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert times(Data((DataFile(str(tmp_path / "t.xlsx")),))) == ["2024-01-01", "2024-01-02"]


@pytest.mark.parametrize(("days", "period"), [([0, 7, 14, 35], "week"), ([0, 14, 28], None), ([0, 1, 2, 5], "day")])
def test_the_period_that_dates_step_by(days, period):
    assert period_of(np.array([datetime.date(2024, 1, 1) + datetime.timedelta(n) for n in days], "M8[s]")) == period


@pytest.mark.parametrize("form", ["Q%q %y", "%qQ%Y", "%yQ%q", "Q%q'%y", "%Y-%q"])
def test_quarters_in_short_forms(data, form):
    quarters = pd.period_range("1999Q1", periods=8, freq="Q")
    assert times(data({"Quarter": quarters.strftime(form)})) == list(quarters.start_time.strftime("%Y-%m-%d"))


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        (["2019 H1", "2019 H2"], ["2019-01-01", "2019-07-01"]),
        (["Nov 99", "Dec 99", "Jan 00"], ["1999-11-01", "1999-12-01", "2000-01-01"]),
        (["Aug-Oct 2019", "Nov-Jan 2020"], ["2019-08-01", "2019-11-01"]),
        (["06/01/2020 - 12/01/2020", "13/01/2020 - 19/01/2020"], ["2020-01-06", "2020-01-13"]),
        ([1819, 1920, 2021], [2018.5, 2019.5, 2020.5]),
        ([20182019, 20192020], [2018.5, 2019.5]),
        (["98-99", "99-00"], [1998.5, 1999.5]),
    ],
)
def test_periods_that_only_a_time_column_can_hold(data, written, wanted):
    assert times(data({"when": written})) == wanted


@pytest.mark.parametrize(
    ("written", "answer", "second"),
    [
        (["2019-1", "2019-2", "2019-3", "2020-1"], "year_quarter", "2019-04-01"),
        (["2019-1", "2019-2", "2019-3", "2020-1"], "year_month", "2019-02-01"),
        (["2019.1", "2019.2", "2019.3", "2020.1"], "year_quarter", "2019-04-01"),
        (["11.2019", "12.2019", "01.2020"], "month_year", "2019-12-01"),
        (["11/19", "12/19", "01/20"], "month_year", "2019-12-01"),
    ],
)
def test_a_year_and_an_unnamed_part_are_asked_about(data, written, answer, second):
    with pytest.raises(InputError) as raised:
        times(data({"when": written}))
    assert raised.value.note.code == "doubtful_time"
    assert times(data({"when": written}, date_format=answer))[1] == second


@pytest.mark.parametrize("stray", [9999, 20191, 0])
def test_a_stray_number_among_years_is_named(data, stray):
    with pytest.raises(InputError, match=f'"{stray}", in row 4'):
        times(data({"year": [2017, 2018, stray, 2020]}))


HALVES = ["2019-01-01", "2019-07-01", "2020-01-01", "2020-07-01"]
NUMBERED = ["{0}-{1}", "{0}/{1}", "{0}-0{1}", "{1}/{0}", "0{1}-{0}", "{0}{1}", "{0}.{1}", "{0}-T{1}"]


def numbered(form, count=2, years=(2019, 2020)):
    return [form.format(year, part) for year in years for part in range(1, count + 1)]


@pytest.mark.parametrize("form", NUMBERED)
def test_halves_and_thirds_that_nothing_names_are_asked_about(data, form):
    for name in ("Period", "Term"):
        assert question(data({name: numbered(form)})) == question(data({name: numbered(form, 3)})) == "doubtful_time"
    assert times(data({"t": numbered(form)}, date_format="year_half")) == HALVES
    thirds = times(data({"t": numbered(form, 3)}, date_format="year_third"))
    assert thirds[:4] == ["2019-01-01", "2019-05-01", "2019-09-01", "2020-01-01"]


@pytest.mark.parametrize("form", ["{0}-{1}", "{0}-0{1}", "{1}/{0}", "{0}{1}", "{0}0{1}"])
@pytest.mark.parametrize(
    ("name", "month"), [("Half-year", 7), ("Semester", 7), ("Six-month period", 7), ("Quarter", 4), ("Month", 2)]
)
def test_a_heading_says_what_the_numbers_count(data, form, name, month):
    assert times(data({name: numbered(form)}))[1:3] == [f"2019-0{month}-01", "2020-01-01"]


@pytest.mark.parametrize("form", ["{0}H{1}", "{0}-S{1}", "S{1} {0}", "{1}H{0}", "{0} h{1}"])
def test_halves_that_a_letter_names(data, form):
    assert times(data({"t": numbered(form)})) == HALVES


def test_one_year_of_halves_is_asked_about_but_its_first_months_are_not(data):
    assert question(data({"t": ["2019-1", "2019-2", "NA"]})) == "doubtful_time"
    assert times(data({"t": ["2019-01", "2019-02"]})) == ["2019-01-01", "2019-02-01"]
    assert times(data({"Quarter": [201901, 201904, 201907]})) == ["2019-01-01", "2019-04-01", "2019-07-01"]
    assert times(data({"t": ["2019-03", "2020-03"]})) == ["2019-03-01", "2020-03-01"]
    assert times(data({"t": ["2000-01", "2001-02", "2002-03"]})) == [2000.5, 2001.5, 2002.5]


@pytest.mark.parametrize(("name", "form"), [("t", "FY{0} H{1}"), ("Fiscal half", "{0}-{1}"), ("FY", "{0} H{1}")])
def test_halves_of_a_financial_year(data, name, form):
    assert question(data({name: numbered(form)})) == "financial_year"
    assert times(data({name: numbered(form)}, year_start=4))[:3] == ["2018-04-01", "2018-10-01", "2019-04-01"]


@pytest.mark.parametrize("written", [[1, 2], ["H1", "H2"], ["1st half", "2nd half"]])
def test_a_year_beside_its_half(data, written):
    assert times(data({"year": [2019, 2019, 2020, 2020], "p": written * 2}), TimeParts("year", half="p")) == HALVES


def stop_of(data, time):
    try:
        run(Analysis(data=data, survey=Survey(outcome="smoker", event="Yes", time=time)), Work())
    except InputError as error:
        return error.note.code
    return None


def test_times_that_bunch_at_the_start_of_each_year_stop_a_run(data):
    smoker = np.random.default_rng(1).choice(["Yes", "No"], 400)
    parts = {"year": np.repeat([2019, 2020, 2021, 2022], 100), "p": [1, 2] * 200, "Month": [1, 2] * 200}
    beside = data(parts | {"smoker": smoker})
    assert stop_of(beside, TimeParts("year", month="p")) == "bunched_times"
    assert stop_of(beside, TimeParts("year", quarter="p")) == "bunched_times"
    assert stop_of(beside, TimeParts("year", half="p")) is stop_of(beside, TimeParts("year", month="Month")) is None

    def yearly(**choice):
        years = {year: numbered("{0}-0{1}", years=[year]) * 50 for year in range(2019, 2023)}
        files = (
            data({"t": t, "smoker": smoker[year - 2019 :: 4]}, f"{year}.csv", **choice) for year, t in years.items()
        )
        return Data(tuple(each.files[0] for each in files))

    assert stop_of(yearly(), "t") == "bunched_times"
    assert stop_of(yearly(date_format="year_half"), "t") is stop_of(yearly(date_format="year_month"), "t") is None


def test_halves_across_the_columns_are_told_by_the_new_columns_name(data):
    files = data({"area": ["North", "South"], **{heading: [5, 6] for heading in numbered("{0}-0{1}")}}).files
    assert question(Data(files, Across(("area", "n"), "when")), "when") == "doubtful_headings"
    assert times(Data(files, Across(("area", "n"), "Half-year")), "Half-year")[::2] == HALVES
