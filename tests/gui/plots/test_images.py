import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from lxml import etree
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QTransform

from engine.export.drawing import drawing_of
from engine.results.figures import Figure, Layer
from engine.results.report import Report
from engine.results.tables import Column, Table
from gui.plots.images import figure_image, figure_png, figure_svg
from gui.plots.layout import FigureLayout
from gui.plots.marks import View
from tests.export.sample_results import SHOWN, answer, report, results

pytestmark = pytest.mark.usefixtures("qapp")


def single(mark, x, y, lower=None, upper=None, **settings):
    columns = [Column(name, name) for name in ("x", "y", "lower", "upper")]
    table = Table.of("t", "T", "model", columns, [{"x": x, "y": y, "lower": lower, "upper": upper}])
    layer = Layer(mark, "t", "x", "y", limits=("lower", "upper"))
    return Figure("f", "F", "model", "", "", "", (layer,), **settings), Report((table,))


def colour_finder(figure, report):
    """Gives a function that says whether the image is blue at, or within a pixel of, a pair of values."""
    image, (cell,) = (
        figure_image(figure, report),
        FigureLayout(drawing_of(figure, report), 660, 245, alone=True).cells,
    )
    view, scale = View.whole(cell.panel, cell.area), image.width() / 660

    def is_blue(x, y):
        point = view.point(float(view.along(np.array(x))), float(view.heights(np.array(y))))
        colours = [image.pixelColor(((point + QPointF(step / 2, 0)) * scale).toPoint()) for step in range(-2, 3)]
        return any(colour.blue() - colour.red() > 15 for colour in colours)

    return is_blue


@pytest.mark.parametrize("figure", report().figures, ids=lambda figure: figure.name)
def test_every_mark_gives_a_300_dpi_png_on_white_and_valid_svg(figure):
    with ThreadPoolExecutor(1) as other_thread:
        image = QImage.fromData(other_thread.submit(figure_png, figure, report()).result())
    assert (image.width(), round(image.dotsPerMeterX() * 0.0254), image.pixelColor(1, 1).name()) == (
        1950,
        300,
        "#ffffff",
    )
    assert figure.title in [text.text for text in etree.fromstring(figure_svg(figure, report())).iter("{*}text")]


def test_labels_are_drawn_as_they_are():
    svg = etree.fromstring(figure_svg(report().figures[1], report()))
    drawn = "".join(text.text for text in svg.iter("{*}text"))
    assert all(f"{label}:".replace(" ", "") in drawn.replace(" ", "") for label in SHOWN)


def test_a_picture_stands_alone_and_stacked_panels_share_one_time_axis():
    whole = results(answer()).report
    texts = [text.text for text in etree.fromstring(figure_svg(whole.figures[0], whole)).iter("{*}text")]
    key = "Yellow: the difference. Grey shading: 90% interval."
    assert "".join(texts).startswith("Calls rose" + "Calls a week" + key + "Source: опрос.csv")
    assert [texts.count(text) for text in ("Actual calls", "TV", "Feb 2024", "0")] == [1, 1, 1, 1]


def test_named_periods_are_the_ticks():
    labels = ((2015.5, "2015-16"), (2018.6, "2017-2020"))
    columns = [Column("x", "X", "time", labels=labels), Column("y", "Y", "percent")]
    table = Table.of("t", "T", "model", columns, [{"x": [2013, 2015.5, 2018.6], "y": 0.2}])
    svg = figure_svg(Figure("f", "F", "model", "", "", "", (Layer("line", "t", "x", "y"),)), Report((table,)))
    assert [text.text for text in etree.fromstring(svg).iter("{*}text")][-3:] == ["2013", "2015-16", "2017-2020"]


def test_the_periods_of_neighbouring_panels_stay_apart():
    labels = tuple((year + 0.5, f"{year}-{year + 1}") for year in range(1999, 2019, 2))
    columns = [Column("group", "Group", "text"), Column("x", "X", "time", labels=labels), Column("y", "Y")]
    rows = [{"group": group, "x": [time for time, _ in labels], "y": np.arange(10)} for group in "ABC"]
    figure = Figure("f", "F", "model", "", "", "", (Layer("line", "t", "x", "y"),), panels="group")
    image = figure_image(figure, whole := Report((Table.of("t", "T", "model", columns, rows),)))
    cell, scale = FigureLayout(drawing_of(figure, whole), 660, 245, alone=True).cells[0], image.width() / 660
    between = QRectF(cell.bounds.right() - 3, cell.area.bottom() + 6, 4, 14)
    strip = image.copy(QTransform.fromScale(scale, scale).mapRect(between).toRect())
    assert set(bytes(strip.constBits())) == {255}


@pytest.mark.parametrize("ends", [(-3, 0.5), (-4.2, 0.3), (0.001, 0.0071), (-1e6, 5)])
def test_tick_labels_are_never_shortened(ends):
    assert "…".encode() not in figure_svg(*single("line", ends, ends))


def test_a_curve_and_its_band_sit_at_their_values_on_a_log_axis_and_leave_gaps():
    y, upper = [2, 2, np.nan, 2, 2, 2, 2], [4, 4, 4, 4, 4, np.nan, 4]
    is_blue = colour_finder(*single("line", range(7), y, 1.5, upper, log=True, reference=1))
    assert [is_blue(0.5, height) for height in (1.4, 1.6, 3.8, 4.2)] == [False, True, True, False]
    assert (is_blue(5, 2), is_blue(5, 3), is_blue(6, 3)) == (True, False, True)
    assert not colour_finder(*single("line", range(7), y))(2, 2)


def test_thinning_keeps_a_single_wild_value():
    y = np.random.default_rng(0).normal(size=41_640)
    y[20_000] = 50
    is_blue = colour_finder(*single("line", np.arange(len(y)), y))
    assert (is_blue(20_000, 45), is_blue(25_000, 45)) == (True, False)


@pytest.mark.parametrize("mark", ["line", "points"])
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("y", [[], [1], [0, 0], [np.nan] * 3, [-1, np.inf, 2], [1e-300, 1e300], [5, 5 + 1e-13]])
def test_degenerate_values_still_draw(mark, log, y):
    figure, values = single(mark, np.arange(len(y)), y, 0, np.inf, log=log)
    assert etree.fromstring(figure_svg(figure, values)).find(".//{*}text").text == "F"


def test_a_batch_run_needs_no_display():
    script = (
        "from gui.plots.images import figure_png; from tests.export.sample_results import report;"
        "print(figure_png(report().figures[0], report())[1:4])"
    )
    bare = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "QT_QPA_PLATFORM")}
    assert subprocess.check_output([sys.executable, "-c", script], env=bare, text=True) == "b'PNG'\n"
