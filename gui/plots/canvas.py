"""A figure on screen: a pyqtgraph view with a box for each panel. Zooming one zooms them all."""

import html
import math
from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QGraphicsEllipseItem, QGraphicsItem, QSizePolicy, QToolTip, QWidget

from engine.export.drawing import Drawing, drawing_of
from engine.export.scales import Scale
from gui.plots.cells import Cell, paint_cell
from gui.plots.layout import FigureLayout
from gui.plots.marks import View
from gui.plots.readout import nearest_mark
from gui.plots.style import PlotStyle

_WHOLE = QRectF(0, 0, 1, 1)
_BOXES_AT_ONCE = 9  # More would hold up the window, so the rest follow in later turns of the event loop.
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
_PAN_KEYS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}


class PanelBox(pg.ViewBox):  # type: ignore[misc]  # pyqtgraph has no types.
    """Its range is a share of the panel's scales, from 0 to 1, so a zoom outlasts a change of the numbers."""

    cell: Cell | None = None
    zooms_upright = True

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.setMouseMode(self.RectMode)
        self.setLimits(xMin=0, xMax=1, yMin=0, yMax=1, minXRange=1e-4, minYRange=1e-3)
        self.setRange(_WHOLE)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)  # Scrolling and hovering redraw nothing.
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIsFocusable, False)

    def show_cell(self, page: FigureLayout, cell: Cell, averages: bool) -> None:
        """With `averages`, a zoom changes the values, and the upright scale then fits those."""
        self.prepareGeometryChange()
        self.zooms_upright = not (page.drawing.stacked or averages)
        self.cell = cell
        self.setGeometry(cell.area)
        self.update()

    def view(self) -> View:
        assert self.cell
        whole, (across, up) = View.whole(self.cell.panel, self.cell.area), self.viewRange()
        if whole.is_forest:
            return replace(whole, estimates=_part(whole.estimates, *across))
        estimates = _part(whole.estimates, *up) if self.zooms_upright else whole.estimates
        return replace(whole, places=_part(whole.places, *across), estimates=estimates)

    def boundingRect(self) -> QRectF:
        return self.cell.bounds.adjusted(-30, -8, 8, 8).translated(-self.cell.area.topLeft()) if self.cell else QRectF()

    def paint(self, painter: QPainter, *_: object) -> None:
        if self.cell:
            painter.translate(-self.cell.area.topLeft())
            paint_cell(painter, self.cell, self.view(), PlotStyle.of(self.getViewWidget().palette()))


def _part(scale: Scale, start: float, end: float) -> Scale:
    span = scale.high - scale.low
    return replace(scale, low=scale.low + start * span, high=scale.low + end * span)


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    """As tall as its figure needs. `zoom_changed` says whether it is zoomed in."""

    zoom_changed = Signal(bool)
    drawing: Drawing  # As it was given. The page's has more detail while a long series is zoomed.
    page: FigureLayout | None = None

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, background=None)
        self.boxes: list[PanelBox] = []
        self.tallest = 300.0
        self._zoom = _WHOLE
        self._ring = QGraphicsEllipseItem(-6, -6, 12, 12)
        self._ring.hide()
        self.addItem(self._ring)
        self._more_boxes = QTimer(self, singleShot=True)
        self._more_boxes.timeout.connect(self._add_boxes)
        self.setAntialiasing(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_drawing(self, drawing: Drawing) -> None:
        """The boxes are kept and redrawn, so that a live update does not flicker."""
        self.drawing = drawing
        if drawing.averaged_by and self._zoom != _WHOLE:
            drawing = drawing_of(drawing.figure, drawing.report, self._zoom.width())
        self.page = FigureLayout(drawing, max(self.width(), 300), self.tallest)
        while len(self.boxes) > len(self.page.cells):
            self.removeItem(box := self.boxes.pop())
            box.deleteLater()
        for box, cell in zip(self.boxes, self.page.cells, strict=False):
            box.show_cell(self.page, cell, bool(self.drawing.averaged_by))
        self._add_boxes()
        self._ring.hide()
        self.setFixedHeight(round(self.page.height))
        self.resetCachedContent()
        self.viewport().update()

    def reset_zoom(self) -> None:
        self._zoom_to(_WHOLE)

    def _add_boxes(self) -> None:
        assert self.page
        for cell in self.page.cells[len(self.boxes) :][:_BOXES_AT_ONCE]:
            box = PanelBox()
            self.addItem(box)
            box.show_cell(self.page, cell, bool(self.drawing.averaged_by))
            box.setRange(self._zoom)
            box.sigRangeChanged.connect(self._follow)
            self.boxes.append(box)
        if len(self.boxes) < len(self.page.cells):
            self._more_boxes.start()

    def _follow(self, box: PanelBox) -> None:
        self._zoom_to(box.viewRect())

    def _zoom_to(self, part: QRectF) -> None:
        resized, self._zoom = not math.isclose(part.width(), self._zoom.width()), part
        if resized and self.page and self.drawing.averaged_by:
            self.show_drawing(self.drawing)
        for box in self.boxes:
            box.blockSignals(True)
            box.setRange(part)
            box.blockSignals(False)
            box.update()
        self._ring.hide()
        self.zoom_changed.emit(part != _WHOLE)

    def drawBackground(self, painter: QPainter, exposed: QRectF) -> None:
        look = PlotStyle.of(self.palette())
        painter.fillRect(exposed, look.paper)
        if self.page:
            self.page.paint_surround(painter, look)

    def event(self, event: QEvent) -> bool:
        """Not in `resizeEvent`, during which a scroll area ignores a change of height and would cut the figure off."""
        handled: bool = super().event(event)
        if event.type() == QEvent.Type.Resize and self.page and self.page.width != max(self.width(), 300):
            self.show_drawing(self.drawing)
        return handled

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self.page and event.type() == QEvent.Type.PaletteChange:
            self.resetCachedContent()
            for box in self.boxes:
                box.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        pointer, mark = event.position(), None
        for box in self.boxes:
            if box.cell and box.cell.area.contains(pointer) and not event.buttons():
                mark = nearest_mark(box.cell.panel, box.view(), pointer)
        self._ring.setVisible(mark is not None)
        if mark:
            self._ring.setPos(mark[0])
            self._ring.setPen(QPen(self.palette().text(), 1.5))
            lines = "<br>".join(map(html.escape, mark[1]))
            QToolTip.showText(event.globalPosition().toPoint(), f"<p style='white-space:pre'>{lines}</p>", self)
        else:
            QToolTip.hideText()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._ring.hide()

    def mouseDoubleClickEvent(self, event: Any) -> None:
        self.reset_zoom()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
        else:
            event.ignore()  # It scrolls the page.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.boxes and key in _ZOOM_KEYS:
            self.boxes[0].scaleBy((_ZOOM_KEYS[key],) * 2)
        elif self.boxes and key in _PAN_KEYS and self._zoom != _WHOLE:
            across, up = _PAN_KEYS[key]
            self.boxes[0].translateBy((across * self._zoom.width() / 5, up * self._zoom.height() / 5))
        elif key == Qt.Key.Key_0:
            self.reset_zoom()
        else:
            event.ignore()
