import math

import pytest

from engine.recipe.analysis import Analysis, Words
from engine.results.figures import Figure, Layer
from engine.results.intervals import Interval
from engine.results.names import Names, tidied
from engine.results.report import Report, Results
from engine.results.tables import Column, Table


@pytest.mark.parametrize(
    ("column", "shown", "within"),
    [
        ("age_group", "Age group", "age group"),
        ("tv_grp", "TV GRP", "TV GRP"),
        ("AgeGroup", "Age group", "age group"),
        ("_SMOKER3", "SMOKER3", "SMOKER3"),
        ("calls_NSW", "Calls NSW", "calls NSW"),
        ("Calls to Quit Victoria", "Calls to Quit Victoria", "calls to Quit Victoria"),
        ("Quit Now ads", "Quit Now ads", "Quit Now ads"),
        ("eCig", "eCig", "eCig"),
        ("_", "_", "_"),
    ],
)
def test_column_names_are_tidied(column, shown, within):
    assert (tidied(column), Names().within(column)) == (shown, within)


@pytest.mark.parametrize(("currency", "text"), [("", "-5"), ("£", "-£5"), ("A$", "-A$5"), ("kr", "-5\xa0kr")])
def test_money(currency, text):
    assert Names(Words(currency=currency)).money("-5") == text


@pytest.mark.parametrize(
    ("interval", "texts"),
    [
        ((12_683.2, 10_871.0, 14_512.9), ("12,700", "10,900", "14,500")),
        ((253.27, 221.9, 295.2), ("253", "222", "295")),
        ((13.812, 13.094, 14.53), ("13.8", "13.1", "14.5")),
        ((5_210, 31, 10_420), ("5,210", "30", "10,420")),
        ((253.27, 121.9, math.inf), ("250", "120", "inf")),
        ((6.012, 0.002, 11.66), ("6.0", "0.0", "11.7")),
        ((0, 0, 0), ("0", "0", "0")),
    ],
)
def test_an_estimate_is_rounded_to_what_its_interval_supports(interval, texts):
    assert Interval(*interval).texts() == texts


def test_cells_are_shown_under_their_names_and_figures_follow():
    columns = [Column("variable", "", "text", named="columns"), Column("level", "", "text", named="groups")]
    rows = [{"variable": "sex_at_birth", "level": "F"}, {"variable": "grade", "level": "F"}]
    table = Table.of("levels", "", "answers", columns, rows)
    layer = Layer("forest", "levels", "x", "level", where={"variable": "sex_at_birth", "level": "F"})
    report = Report((table,), (Figure("forest", "", "answers", "", "", "", (layer,)),))
    results = Results(Analysis(words=Words(groups={"sex_at_birth": {"F": "Women"}})), report, (), {})
    shown = results.shown.report
    assert shown.tables[0].rows() == [
        {"variable": "Sex at birth", "level": "Women"},
        {"variable": "Grade", "level": "F"},
    ]
    assert len(shown.tables[0].where(**shown.figures[0].layers[0].where)) == 1
    assert results.report.tables[0].rows() == rows


def test_two_groups_given_one_name_stay_apart():
    columns = [Column("variable", "", "text", named="columns"), Column("level", "", "text", named="groups")]
    table = Table.of("levels", "", "answers", columns, [{"variable": "sex", "level": ["F", "M", "X"]}])
    words = Words().naming("sex", "F", "Adults").naming("sex", "M", "Adults").naming("sex", "X", "")
    shown = Results(Analysis(words=words), Report((table,)), (), {}).shown.report
    assert shown.tables[0]["level"].tolist() == ["Adults (F)", "Adults (M)", "X"]


def test_two_regions_given_one_name_both_reach_the_exports():
    comparison = Report(part_names={"N": "East", "East": "East", "S": "South"})
    results = Results(Analysis(), comparison, (), {}, dict.fromkeys(comparison.part_names, Report()))
    assert list(results.shown.parts) == ["East (N)", "East", "South"]
