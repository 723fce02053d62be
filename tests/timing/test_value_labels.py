import pytest

from engine.recipe.base import TimeParts
from tests.timing.files import dates, package, stop, times


def labelled(folder, labels, codes=None, kind="dta", **choice):
    labels = labels if isinstance(labels, dict) else dict(enumerate(labels, 1))
    return package(folder, {"t": codes or list(labels)}, kind, {"t": choice}, variable_value_labels={"t": labels})


@pytest.mark.parametrize("kind", ["dta", "sav"])
@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        (["2005", "2007", "2015"], [2005, 2007, 2015]),
        (["2005-06", "2007-08", "2015-16"], [2005.5, 2007.5, 2015.5]),
        (["Wave 1 (2005)", "Wave 2 (2007)", "Wave 3 (2015)"], [2005, 2007, 2015]),
        (["Cycle 2005-2006", "Cycle 2009-2010"], [2005.5, 2009.5]),
        (["FY05", "FY09"], [2005, 2009]),
        (["Apr 2020", "Feb 2020", "Jan 2020"], ["2020-04-01", "2020-02-01", "2020-01-01"]),
        (["Q1 19", "Q1 20", "Q2 19"], ["2019-01-01", "2020-01-01", "2019-04-01"]),
        (["Wave 1", "Wave 10", "Wave 2"], [1, 10, 2]),
        (["Baseline", "6 months", "Exit"], [1, 2, 3]),
        (["Nov", "Dec", "Jan"], [1, 2, 3]),
        ({3: "Visit 1", 6: "Visit 2", 12: "Visit 3"}, [3, 6, 12]),
        ({202011: "Month 1", 202012: "Month 2"}, ["2020-11-01", "2020-12-01"]),
        ({2005: "Wave 1", 2009: "Wave 2"}, [2005, 2009]),
    ],
)
def test_labels_that_tell_the_time_are_used(tmp_path, kind, labels, wanted):
    assert times(labelled(tmp_path, labels, kind=kind), "t") == wanted


@pytest.mark.parametrize(
    ("labels", "codes"),
    [(["2005", "2007", "2010"], [1, 2, 3, 4]), (["2005", "2007", "Unknown"], None), (["Apr", "Feb", "Jan"], None)],
)
def test_a_code_is_never_mixed_with_labels(tmp_path, labels, codes):
    assert stop(times, labelled(tmp_path, labels, codes), "t") in ("bad_cells", "no_year")


def test_labels_that_cannot_be_read_stop_until_the_codes_are_chosen(tmp_path):
    seasons = ["Spring 2019", "Fall 2019", "Spring 2020"]
    assert stop(times, labelled(tmp_path, seasons), "t") == "bad_cells"
    assert times(labelled(tmp_path, seasons, type="number"), "t") == [1, 2, 3]
    assert times(labelled(tmp_path, ["2005", "2009"], type="number"), "t") == [1, 2]
    assert times(labelled(tmp_path, {1: "Wave 1 (2005)"}, [1, 2, 3], type="number"), "t") == [1, 2, 3]


def test_a_date_format_applies_to_the_labels(tmp_path):
    halves = ["2019-1", "2019-2", "2020-1"]
    assert stop(times, labelled(tmp_path, halves), "t") == "doubtful_time"
    assert times(labelled(tmp_path, halves, date_format="year_half"), "t") == dates("2019-01", 3, "6MS")


@pytest.mark.parametrize(("part", "labels"), [("month", ["Apr", "Jan"]), ("quarter", ["Apr-Jun", "Jan-Mar"])])
def test_a_labelled_year_beside_a_labelled_part(tmp_path, part, labels):
    named = {"y": {1: "2005", 2: "2009"}, "p": dict(enumerate(labels, 1))}
    data = package(tmp_path, {"y": [1, 2], "p": [1, 2]}, variable_value_labels=named)
    assert times(data, TimeParts("y", **{part: "p"})) == ["2005-04-01", "2009-01-01"]
