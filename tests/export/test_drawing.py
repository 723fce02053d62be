from dataclasses import replace

import numpy as np
import pandas as pd

from engine.export.drawing import drawing_of
from engine.export.traces import label_level, spread
from engine.results.figures import Figure, Layer
from engine.results.report import Report
from engine.results.tables import Column, Table

COLUMNS = (Column("variable", "V", "text"), Column("level", "L", "text"), Column("x", "X"), Column("y", "Y", "points"))
BLOCKS = [
    {"variable": "sex", "level": "Yes", "x": [3, 1, np.nan], "y": [0.3, 0.1, 0.2]},
    {"variable": "sex", "level": "No", "x": 1, "y": 0.5},
    {"variable": "age", "level": "Yes", "x": 1, "y": 0.9},
    {"variable": "age", "level": "Old", "x": 1, "y": 0.7, "flag": True},
]
TABLE = Table.of("t", "T", "model", (*COLUMNS, Column("flag", "Flag", "flag")), BLOCKS)


def drawn(*layers, **settings):
    figure = Figure("f", "F", "model", "", "", "", layers, **settings)
    return drawing_of(figure, Report((TABLE,)))


def test_a_curve_is_filtered_and_put_in_order():
    (trace,) = drawn(Layer("line", "t", "x", "y", where={"variable": "sex", "level": "Yes"})).panels[0].traces
    assert trace.places.tolist() == [1, 3]
    assert trace.estimates.tolist() == [10, 30]


def test_lines_are_named_at_their_ends_and_keep_their_style_across_layers():
    (panel,) = drawn(*(Layer(mark, "t", "x", "y", series="level") for mark in ("points", "line"))).panels
    assert [trace.style for trace in panel.traces] == [0, 1, 2] * 2
    assert (set(panel.named), panel.legend) == (set(panel.traces[3:]), {})


def test_a_group_has_one_colour_in_every_figure_and_never_its_neighbours():
    def figure(mark="line", panels=None, **layer):
        x, y = ("y", "level") if mark == "forest" else ("x", "y")
        return Figure("f", "F", "model", "", "", "", (Layer(mark, "t", x, y, **layer),), panels)

    figures = (
        figure(series="level", where={"y": 0.5}),
        figure(series="level", where={"variable": "age"}),
        figure(series="level", where={"variable": "sex"}),
        figure(panels="level"),
        figure("forest", series="level", highlight="flag"),
    )
    report = Report((TABLE,), figures)
    *whole, forest = ([(p.title, t) for p in drawing_of(each, report).panels for t in p.traces] for each in figures)
    assert {(title or trace.label, trace.style) for each in whole for title, trace in each} == {
        *(("No", 0), ("Yes", 1), ("Old", 2))
    }
    assert [(trace.label, trace.style) for _, trace in forest] == [("Yes", "grey"), ("No", "grey"), ("Old", 2)]


def test_a_groups_panel_has_its_colour_and_the_legend_has_none():
    layers = (Layer("line", "t", "x", "y", "Observed"), Layer("dashed", "t", "x", "y", "Adjusted"))
    figure = Figure("f", "F", "model", "", "", "", layers, "level")
    drawing = drawing_of(figure, Report((TABLE,), (figure,)))
    assert [[trace.style for trace in panel.traces] for panel in drawing.panels] == [[n, "ink"] for n in range(3)]
    assert {trace.style for traces in drawing.shared_legend.values() for trace in traces} == {"ink"}


def test_an_axis_starts_at_zero_when_asked():
    line = Layer("line", "t", "x", "y")
    assert [drawn(line, zero=zero).panels[0].estimates.padded(0.1).low for zero in (True, False)] == [0, 2]


def test_a_long_daily_series_is_averaged_over_whole_weeks_or_months_until_zoomed():
    days = np.arange("2020-01-01", "2027-01-01", dtype="M8[D]")
    counts = pd.Series(np.random.default_rng(0).poisson(20, len(days)), days, float).mask(days == days[40])
    columns = [Column("day", "Day", "date"), Column("calls", "Calls")]
    report = Report((Table.of("t", "T", "model", columns, [{"day": days, "calls": counts}]),))
    figure = Figure("f", "F", "model", "", "", "", (Layer("line", "t", "day", "calls"),))
    months, weeks, each = (drawing_of(figure, report, seen) for seen in (1, 0.5, 0.1))
    np.testing.assert_allclose(months.panels[0].traces[0].estimates, counts.resample("MS").mean())
    np.testing.assert_allclose(weeks.panels[0].traces[0].estimates, counts.resample("W-SUN").mean()[1:-1])
    assert [drawing.key("", "") for drawing in (months, weeks, each)] == ["Monthly averages.", "Weekly averages.", ""]
    assert months.panels[0].places == each.panels[0].places
    assert not drawing_of(replace(figure, every_value=True), report).averaged_by


def test_labels_move_apart_no_further_than_they_must():
    assert spread(np.array([50.0, 10, 52, 99]), np.full(4, 10.0), 0, 100).tolist() == [46, 10, 56, 95]


def test_panels_share_a_scale_and_have_their_own_legends_if_their_series_differ():
    drawing = drawn(Layer("line", "t", "x", "y", series="level"), panels="variable", reference=0)
    assert drawing.shared_legend is None
    assert [list(panel.legend) for panel in drawing.panels] == [["Yes", "No"], ["Yes", "Old"]]
    assert {(panel.estimates.low, panel.estimates.high) for panel in drawing.panels} == {(0, 90)}


def test_a_forest_keeps_rows_with_the_same_label_apart():
    (panel,) = drawn(Layer("forest", "t", "y", "level", series="variable", where={"x": 1})).panels
    assert panel.places.categories == ("Yes", "No", "Yes", "Old")
    assert [trace.places.tolist() for trace in panel.traces] == [[0, 1], [2, 3]]


def test_a_figure_with_no_rows_has_no_panels():
    assert drawn(Layer("line", "t", "x", "y", where={"level": "None"})).panels == ()


def test_lines_that_end_together_are_labelled_in_their_usual_order():
    with_it, without = np.array([150, 120, 89.75, np.nan]), np.array([100, 95, 89.76, np.nan])
    assert label_level(with_it) > label_level(without)
    assert label_level(with_it) < label_level(np.array([100, 95, 90.5]))
