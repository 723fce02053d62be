import numpy as np
import pytest

from engine.export.scales import Scale
from engine.results.formats import DAY_ZERO, cell_numbers, cell_texts, footnotes, number_format, shown_columns, texts
from engine.results.tables import Column, Table


@pytest.mark.parametrize(
    ("kind", "decimals", "values", "shown"),
    [
        ("number", 2, [1234.5, -0.001, 0.125, np.nan, np.inf, 3e15], ["1,234.50", "0.00", "0.13", "", "∞", "3.00e+15"]),
        ("integer", 2, [185619, 2.5], ["185,619", "3"]),
        ("percent", 1, [0.1234], ["12.3%"]),
        ("points", 1, [-0.034], ["-3.4"]),
        ("p_value", 2, [0.00099, 0.0504, np.nan], ["<0.001", "0.050", ""]),
        ("time", 2, [2015, 2011.5], ["2015", "2011.5"]),
        ("month", 2, [2019 + 11 / 12, np.nan], ["Dec 2019", ""]),
        ("day", 2, [2020 + 59 / 366], ["29 Feb 2020"]),
        ("date", 2, np.array(["1854-08-31", "NaT"], "M8[D]"), ["31 Aug 1854", ""]),
        ("datetime", 2, np.array(["2020-03-29T02"], "M8[s]"), ["29 Mar 2020 02:00"]),
        ("flag", 2, [True, False], ["Yes", "No"]),
        ("text", 2, np.array(["a\x00", None], object), ["a␀", ""]),
    ],
)
def test_values_read_as_people_expect(kind, decimals, values, shown):
    assert texts(Column("x", "X", kind, decimals), np.array(values)) == shown


@pytest.mark.parametrize(
    ("settings", "numbers", "shown"),
    [
        ({"kind": "percent", "decimals": 1}, (0.1384, 0.1312, 0.1451), "13.8% (13.1 to 14.5)"),
        ({"kind": "percent", "decimals": 1}, (0.452, 0.311, 0.594), "45% (31 to 59)"),
        ({"kind": "points", "decimals": 1}, (-0.064, -0.074, 0.0004), "−6.4 (−7.4 to 0.0)"),
        ({"decimals": 0}, (12734, 10911, 14549), "12,700 (10,900 to 14,500)"),
        ({"decimals": 0}, (1262, 3, 2521), "1,262 (3 to 2,521)"),
        ({"unit": "$"}, (253.12, 221.7, np.inf), "$253 ($222 to ∞)"),
        ({"unit": "$"}, (-253.12, -295.2, -221.7), "−$253 (−$295 to −$222)"),
        ({"unit": "kr"}, (253.12, 221.7, 295.2), "253\xa0kr (222 to 295)"),
        ({}, (6.123, 1.04, 36), "6.12 (1.04 to 36.00)"),
        ({}, (1, np.nan, np.nan), "1.00"),
        ({}, (np.nan, 1, 2), ""),
        ({"decimals": 0}, (0, 0, 0), "0"),
        ({"unit": "$"}, (170.2, 81.3, np.nan), "$170 ($80 or more)"),
    ],
)
def test_an_estimate_shares_a_cell_with_its_interval_and_is_rounded_to_it(settings, numbers, shown):
    column = Column("x", "X", **settings)
    row = dict(zip(("x", "lower", "upper"), numbers, strict=True))
    table = Table.of("t", "T", "answers", [column, *column.limits(0.9)], [row])
    assert (shown_columns(table), cell_texts(table, column)) == ((column,), [shown])
    assert (footnotes(table), footnotes(table, brackets=False)) == (("Brackets hold 90% intervals.",), ())


def test_a_unit_is_no_code_in_a_spreadsheets_format():
    assert number_format(Column("x", "X", "integer", unit="US$")) == r"\U\S\$#,##0"
    assert number_format(Column("x", "X", decimals=1, unit="d;")) == "#,##0.0\\\xa0\\d\\;"


def test_dates_are_excels_own_serial_numbers():
    assert cell_numbers(Column("x", "X", "date"), np.array(["2020-01-31"], "M8[D]")) == [43861]


def ticks(kind, low, high, log=False):
    return Scale.spanning(Column("x", "X", kind), [np.array([low, high], float)], log=log).ticks(6)


def test_a_log_axis_is_labelled_with_ratios():
    found = ticks("number", 0.3, 4, log=True)
    assert {"0.5", "1", "2"} <= set(found.labels)
    assert found.positions[found.labels.index("2")] == pytest.approx(np.log10(2))
    assert "1" in ticks("number", 0.93, 1.08, log=True).labels


def test_ticks_suit_the_kind_of_value():
    assert ticks("time", 2015, 2017).labels == ["2015", "2016", "2017"]
    assert ticks("percent", 0.101, 0.119).labels == ["10.0%", "10.5%", "11.0%", "11.5%", "12.0%"]
    assert ticks("number", 0, 0.006).labels[-1] == "0.006"
    start = (np.datetime64("2019-01-01") - np.datetime64(DAY_ZERO, "D")).astype(float)
    assert ticks("date", start, start + 364).labels[:2] == ["Jan 2019", "Mar 2019"]


def test_a_runaway_limit_does_not_flatten_a_log_axis():
    scale = Scale.spanning(Column("x", "X"), [np.array([1.0, 2.0])], [np.array([0, 1e-30, 1e30, np.inf])], log=True)
    assert (10**scale.low, 10**scale.high) == pytest.approx((0.02, 100))
