import numpy as np

from engine.export.drawing import drawing_of
from engine.results.figures import Figure, Layer
from engine.results.report import Report
from engine.results.tables import Column, Table

COLUMNS = (Column("variable", "V", "text"), Column("level", "L", "text"), Column("x", "X"), Column("y", "Y", "points"))
BLOCKS = [
    {"variable": "sex", "level": "Yes", "x": [3, 1, np.nan], "y": [0.3, 0.1, 0.2]},
    {"variable": "sex", "level": "No", "x": 1, "y": 0.5},
    {"variable": "age", "level": "Yes", "x": 1, "y": 0.9},
    {"variable": "age", "level": "Old", "x": 1, "y": 0.7},
]


def drawn(*layers, **settings):
    figure = Figure("f", "F", "model", "", "", "", layers, **settings)
    return drawing_of(figure, Report((Table.of("t", "T", "model", COLUMNS, BLOCKS),)))


def test_a_curve_is_filtered_and_put_in_order():
    (trace,) = drawn(Layer("line", "t", "x", "y", where={"variable": "sex", "level": "Yes"})).panels[0].traces
    assert trace.places.tolist() == [1, 3]
    assert trace.estimates.tolist() == [10, 30]


def test_a_series_keeps_its_style_across_layers():
    layers = (Layer(mark, "t", "x", "y", series="level") for mark in ("points", "line"))
    legend = drawn(*layers).shared_legend
    assert {label: [trace.style for trace in traces] for label, traces in legend.items()} == {
        "Yes": [0, 0],
        "No": [1, 1],
        "Old": [2, 2],
    }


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
