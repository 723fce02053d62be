"""Figures as PNG and SVG, always on white. No widget is involved, so a worker thread can make them."""

import math
import sys

from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from engine.export.drawing import drawing_of
from engine.results.figures import Figure
from engine.results.formats import printable
from engine.results.report import Report
from gui.plots.cells import paint_cell
from gui.plots.layout import FigureLayout
from gui.plots.marks import View
from gui.plots.style import PRINTED

_DPI = 300
_INCHES = 6.5  # The width between the margins of a page.
_MANY_PANELS = 15


def figure_image(figure: Figure, report: Report) -> QImage:
    page = _page(figure, report)
    scale = _DPI * _INCHES / page.width
    image = QImage(round(page.width * scale), math.ceil(page.height * scale), QImage.Format.Format_RGB32)
    image.fill(PRINTED.paper)
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        _paint(painter, page)
    image.setDotsPerMeterX(round(_DPI / 0.0254))
    image.setDotsPerMeterY(round(_DPI / 0.0254))
    return image


def figure_png(figure: Figure, report: Report) -> bytes:
    file = QBuffer()
    figure_image(figure, report).save(file, "PNG")  # type: ignore[call-overload]  # The stub wants bytes, which fail.
    return bytes(file.data().data())


def figure_svg(figure: Figure, report: Report) -> bytes:
    page, file, svg = _page(figure, report), QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    whole = QRectF(0, 0, page.width, math.ceil(page.height))
    svg.setOutputDevice(file)
    svg.setResolution(round(page.width / _INCHES))
    svg.setSize(QSize(round(whole.width()), round(whole.height())))
    svg.setViewBox(whole)
    svg.setTitle(printable(figure.title))
    svg.setDescription(printable(figure.caption))
    with QPainter(svg) as painter:
        painter.fillRect(whole, PRINTED.paper)
        _paint(painter, page)
    return bytes(file.data().data())


def _page(figure: Figure, report: Report) -> FigureLayout:
    if not QApplication.instance():  # Fonts need one. On Windows the offscreen platform finds none.
        QApplication(["driftline", "-platform", "windows" if sys.platform == "win32" else "offscreen"])
    drawing = drawing_of(figure, report)
    many = len(drawing.panels) > _MANY_PANELS and not drawing.panels[0].is_forest
    return FigureLayout(drawing, 1000 if many else 660, 245, alone=True)


def _paint(painter: QPainter, page: FigureLayout) -> None:
    page.paint_surround(painter, PRINTED)
    for cell in page.cells:
        paint_cell(painter, cell, View.whole(cell.panel, cell.area), PRINTED)
