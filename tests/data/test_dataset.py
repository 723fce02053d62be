import numpy as np
import pandas as pd
import pytest

from engine.common.problems import InputError
from engine.data.accounting import accounting_table
from engine.data.dataset import Dataset
from engine.recipe.base import TimeParts
from tests.data.preparing import dates, levels


def of(**columns):
    return Dataset.from_frame(pd.DataFrame(columns))


@pytest.mark.parametrize(
    "order",
    [
        ["<5", "5-9", "10-14", "100+"],
        ["Under 18", "18 to 44", "45 to 64", "65 or more"],
        ["<25", "25 to <30", "30 to <35", "35+"],
        ["Under $15k", "$15k to $25k", "$50k or more"],
        ["$9,000", "$10,000", "$100,000"],
        ["Grade 6", "Grade 9", "grade 10"],
        ["-9", "-1", "2", "10", "Refused"],
    ],
)
def test_levels_come_in_natural_order(order):
    assert list(of(x=order[::-1]).categories("x", "").categories) == order


def test_numbers_are_written_plainly_and_spellings_merge():
    dataset = of(code=[2.0, 1.0, np.nan, 10.0], word=["Yes", "YES", "No", None])
    assert levels(dataset, "code") == ["2", "1", None, "10"]
    assert dataset.codes("code").tolist() == [1, 0, -1, 2]
    assert len(dataset.categories("word", "").categories) == 2


@pytest.mark.parametrize("level", [1, 1.0, "1", "1.0", " 01 ", True])
def test_a_level_is_found_however_it_is_written(level):
    assert of(x=[1, 2]).find_level("X", level, "") == "1"


def test_an_absent_level_lists_those_present():
    with pytest.raises(InputError, match=r'no value "Maybe".*"No" and "Yes"') as caught:
        of(x=["Yes", "No"]).find_level("x", "Maybe", "survey.event")
    assert caught.value.note.setting == "survey.event"


def test_an_id_is_refused_as_a_factor_unless_a_filter_leaves_few_values():
    dataset = of(id=np.arange(1000))
    with pytest.raises(InputError, match="1,000 different values"):
        dataset.categories("id", "")
    assert list(dataset.restricted(np.arange(1000) < 2, "").categories("id", "").categories) == ["0", "1"]


def test_text_among_numbers_is_named_with_its_rows_unless_filtered_out():
    dataset = of(calls=["4", "closed", "6", "closed"])
    with pytest.raises(InputError, match='"closed", in rows 3 and 5'):
        dataset.numbers("calls", "")
    kept = dataset.restricted(np.array([True, False, True, False]), "")
    np.testing.assert_array_equal(kept.numbers("calls", ""), [4, np.nan, 6, np.nan])
    assert kept.key != dataset.key


@pytest.mark.parametrize(
    ("part", "values", "expected"),
    [
        ("month", [1, 12], ["2020-01-01", "2021-12-01"]),
        ("month", ["feb", "September"], ["2020-02-01", "2021-09-01"]),
        ("quarter", ["Q2", "4"], ["2020-04-01", "2021-10-01"]),
        ("week", [53, 1], ["2020-12-28", "2021-01-04"]),
        ("epi_week", [53, 1], ["2020-12-27", "2021-01-03"]),
    ],
)
def test_time_from_a_year_and_a_part(part, values, expected):
    assert dates(of(year=[2020, 2021], part=values), TimeParts("year", **{part: "part"})) == expected


def test_a_missing_part_is_a_missing_time_and_an_impossible_one_is_refused():
    time = TimeParts("year", month="month")
    assert dates(of(year=[2020, None, 2020], month=[None, 1, 2]), time) == ["NaT", "NaT", "2020-02-01"]
    with pytest.raises(InputError, match='month: "77", in row 3'):
        of(year=[2020, 2020], month=[1, 77]).times(time, "")
    with pytest.raises(InputError, match="week 53 to a year that has 52, in row 2"):
        of(year=[2021], week=[53]).times(TimeParts("year", week="week"), "")


def test_spans_give_their_midpoints():
    spans = ["1999-2000", "2011–12", "2017-March 2020", "2021"]
    assert of(cycle=spans).times("cycle", "").tolist() == [1999.5, 2011.5, 2018.5, 2021]


def test_numbers_can_be_dates():
    dataset = of(serial=[43861], digits=[20200131], year=[2020], index=[3])
    assert dates(dataset, "serial") == dates(dataset, "digits") == ["2020-01-31"]
    assert dates(dataset, "year") == ["2020-01-01"]
    with pytest.raises(InputError, match="cannot be read as a date"):
        dataset.dates("index", "")


def test_the_accounting_adds_up():
    dataset = of(x=range(10)).restricted(np.arange(10) < 7, "Outside")
    table = accounting_table(dataset, [("No outcome", 2), ("No weight", 0)], 5)
    assert table["step"].tolist() == ["Rows read", "Outside", "No outcome", "Rows used"]
    assert table["rows"].tolist() == [10, 7, 5, 5]


@pytest.mark.parametrize(
    ("name", "numbers", "expected"),
    [
        ("time", [202012, 202101], ["2020-12-01", "2021-01-01"]),
        ("time", [20201231, 20210101], ["2020-12-31", "2021-01-01"]),
        ("time", [20204, 20211], ["2020-10-01", "2021-01-01"]),
        ("time", [202053, 202101], ["2020-12-28", "2021-01-04"]),
        ("epiweek", [202101, 202102], ["2021-01-03", "2021-01-10"]),
    ],
)
def test_time_spelled_as_one_number_is_a_date(name, numbers, expected):
    assert np.datetime_as_string(of(**{name: numbers}).times(name, ""), "D").tolist() == expected


def test_other_large_numbers_are_asked_about_and_a_slip_is_named():
    assert of(time=[201112, 201213]).times("time", "").tolist() == [2011.5, 2012.5]
    with pytest.raises(InputError, match="do not look like years"):
        of(time=[43831, 43862]).times("time", "")
    with pytest.raises(InputError, match='"202013", in row 4'):
        of(time=[202011, 202012, 202013]).times("time", "")
