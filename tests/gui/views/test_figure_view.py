import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QToolTip

from engine.export.drawing import drawing_of
from gui.plots.canvas import Canvas
from gui.theme import apply_theme
from tests.export.sample_results import report, results

LEFT = Qt.MouseButton.LeftButton


def test_hovering_reads_out_the_tables_row(go_to, qtbot):
    canvas = go_to("figure:forest").canvas
    view = canvas.boxes[0].view()
    qtbot.mouseMove(canvas.viewport(), QPointF(view.area.center().x(), float(view.along(np.array(1.0)))).toPoint())
    qtbot.waitUntil(lambda: bool(QToolTip.text()))
    assert (
        "&lt;b&gt;bold&lt;/b&gt; &amp; more<br>Odds ratio: 2.71<br>Lower 95%: 2.09<br>Upper 95%: 3.52"
        in QToolTip.text()
    )


def test_dragging_zooms_every_panel_and_reset_undoes_it(view, go_to, qtbot):
    figure = go_to("figure:bands")
    canvas, whole = figure.canvas, figure.canvas.boxes[3].view().places
    area = canvas.boxes[0].cell.area
    qtbot.mousePress(canvas.viewport(), LEFT, pos=area.center().toPoint())
    for step in (0.2, 0.3, 0.4):
        qtbot.wait(20)
        qtbot.mouseMove(canvas.viewport(), corner := (area.center() + QPointF(area.width() * step, 30)).toPoint())
    qtbot.mouseRelease(canvas.viewport(), LEFT, pos=corner)
    view.show_results(results())
    go_to("figure:bands")
    zoomed = canvas.boxes[3].view().places
    assert (zoomed.high - zoomed.low) / (whole.high - whole.low) == pytest.approx(0.4, abs=0.02)
    figure.reset_button.click()
    assert (canvas.boxes[3].view().places.low, figure.reset_button.isVisible()) == (pytest.approx(whole.low), False)
    qtbot.keyClick(canvas, Qt.Key.Key_Plus)
    assert canvas.boxes[3].view().places.low > whole.low


def test_zooming_a_long_series_brings_back_each_value(view, go_to, qtbot):
    view.show_results(results(report(periods=24 * 30)))
    canvas = go_to("figure:stack").canvas

    def values():
        return len(canvas.boxes[0].cell.panel.traces[0].places)

    assert values() == 30
    qtbot.mouseMove(canvas.viewport(), (canvas.boxes[0].cell.area.topLeft() + QPointF(2, 20)).toPoint())
    qtbot.waitUntil(lambda: "1 Jan 2020 00:00 to 1 Jan 2020 23:00<br>Calls, average: " in QToolTip.text())
    for _ in range(3):
        qtbot.keyClick(canvas, Qt.Key.Key_Plus)
    assert values() == 24 * 30
    qtbot.keyClick(canvas, Qt.Key.Key_0)
    assert values() == 30


def test_a_figure_that_grows_with_its_width_is_not_cut_off(qtbot):
    qtbot.addWidget(canvas := Canvas())
    canvas.resize(300, 100)
    canvas.show()
    canvas.show_drawing(drawing_of(report().figures[1], report()))
    before = canvas.height()
    canvas.resize(900, before)
    assert canvas.viewport().height() == canvas.height() == round(canvas.page.height) > before
    assert canvas.mapFromScene(canvas.boxes[0].cell.area.bottomLeft()).y() == round(canvas.boxes[0].cell.area.bottom())


def test_fifty_panels_all_arrive_without_overlapping(view, go_to, qtbot):
    view.show_results(results(report([f"Level {number}" for number in range(50)])))
    canvas = go_to("figure:bands").canvas
    qtbot.waitUntil(lambda: len(canvas.boxes) == 50)
    areas = [box.geometry() for box in canvas.boxes]
    assert all(sum(area.intersects(other) for other in areas) == 1 for area in areas)
    assert max(area.bottom() for area in areas) < canvas.height()


def test_the_screen_follows_the_theme_and_copies_stay_white(view, go_to, qtbot, qapp, request):
    figure = go_to("figure:forest")
    request.addfinalizer(lambda: apply_theme("light"))
    apply_theme("dark")
    qtbot.waitUntil(lambda: figure.canvas.grab().toImage().pixelColor(2, 2).lightness() < 60)
    figure.copy_button.click()
    qtbot.waitUntil(lambda: not qapp.clipboard().image().isNull())
    assert qapp.clipboard().image().pixelColor(2, 2).name() == "#ffffff"


def test_saving_writes_either_format_or_says_why_not(go_to, qtbot, worker, tmp_path):
    figure = go_to("figure:forest")
    for name in ("a.svg", "a.png", "gone/a.png"):
        figure.save(tmp_path / name)
    qtbot.waitUntil(lambda: not worker.busy)
    assert b"<svg" in (tmp_path / "a.svg").read_bytes()
    assert QImage(str(tmp_path / "a.png")).width() == 1950
    assert "could not be written" in figure.problem.text()
