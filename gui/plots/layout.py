"""Lays out a whole figure at a given width, and paints it. The screen, PNG and SVG all use this one layout."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen

from engine.export.drawing import Drawing, Panel, Trace
from engine.export.scales import Scale
from engine.results.formats import printable
from gui.plots.marks import View, paint_bands, paint_box, paint_marker, paint_trace
from gui.plots.style import PlotStyle, font

Align = Qt.AlignmentFlag

_EDGE = 10
_LINE = 20  # The height of a line of text, and of a row of a forest plot.
_STRIP = 40
_KEY = 34  # The width of a legend entry's sample.
_LONG_FOREST = 16  # With more rows, the scale is labelled at the top too.
_WRAPPED = Qt.TextFlag.TextWordWrap.value


@dataclass(frozen=True)
class Cell:
    """A panel's place: `bounds` holds its title, legend and axes, and `area` its marks."""

    panel: Panel
    bounds: QRectF
    area: QRectF


class FigureLayout:
    """`tallest` is the height of the plotting area when there is one panel."""

    def __init__(self, drawing: Drawing, width: float, tallest: float, title: str = "") -> None:
        self.drawing, self.width, self._title = drawing, width, printable(title)
        self._font, self._bold, self._title_font = font(), font(bold=True), font(15, bold=True)
        self._metrics = QFontMetricsF(self._font)
        inner = width - 2 * _EDGE
        self._title_box = QRectF(_EDGE, _EDGE, inner, _wrapped_height(self._title_font, self._title, inner))
        self._legend_corner = self._title_box.bottomLeft() + QPointF(0, 4 if title else 0)
        top = self._legend_corner.y() + self._legend_height(drawing.shared_legend or {}, inner)
        self.cells: list[Cell] = []
        bottom = self._add_cells(top, tallest) if drawing.panels else top + 3 * _LINE
        self._grid = QRectF(0, top, width, bottom - top)
        self.height = bottom + (_LINE if drawing.figure.x_title else 0) + _EDGE / 2

    def _add_cells(self, top: float, tallest: float) -> float:
        """Returns where they end."""
        panels, is_forest = self.drawing.panels, self.drawing.panels[0].is_forest
        left = _EDGE + (_LINE if self.drawing.figure.y_title and not is_forest else 0)
        across = 1 if self.drawing.needs_full_width else _columns(len(panels), self.width)
        width = (self.width - left - _EDGE) / across
        strips = sum(panel.is_strip for panel in panels)
        full = max(
            (tallest - 0.2 * tallest * bool(strips)) / math.ceil((len(panels) - strips) / across) ** 0.85,
            0.42 * width if across > 1 else 120,
        )
        scales = {panel.places if is_forest else panel.estimates.padded(0.06) for panel in panels}
        labels = {label for scale in scales for label in scale.categories or scale.ticks(12).labels}
        margin = min(max(map(self._metrics.horizontalAdvance, labels)) + 14, 0.55 * width)
        for first in range(0, len(panels), across):
            row = panels[first : first + across]
            legends = (self._legend_height(self._own_legend(panel), width - margin) for panel in row)
            head = 8 + (_LINE if any(panel.title for panel in row) else 0) + max(legends)
            height = _STRIP if row[0].is_strip else min(full, 0.8 * width)
            if is_forest:
                count = len(row[0].places.categories)
                head += _LINE if count > _LONG_FOREST else 0
                height = count * (_LINE + (10 if count < 8 else 0))
            for column, panel in enumerate(row):
                bounds = QRectF(left + column * width, top, width, head + height + _LINE + 4)
                self.cells.append(Cell(panel, bounds, bounds.adjusted(margin, head, -10, -_LINE - 4)))
            top = self.cells[-1].bounds.bottom()
        return top

    def paint_surround(self, painter: QPainter, look: PlotStyle) -> None:
        """Everything outside the cells."""
        figure = self.drawing.figure
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(look.ink)
        painter.setFont(self._title_font)
        painter.drawText(self._title_box, _WRAPPED, self._title)
        painter.setFont(self._font)
        if not self.cells:
            painter.drawText(self._grid, Align.AlignCenter, "There are no values to draw.")
            return
        first = self.cells[0]
        below = QRectF(first.area.left(), self._grid.bottom(), self.width - first.area.left() - _EDGE, _LINE)
        self._write(painter, below, Align.AlignHCenter, printable(figure.x_title))
        if not first.panel.is_forest:
            painter.save()
            beside = QRectF(0, 0, min(self._grid.height() - _LINE, 600), _LINE)  # In view, even above many rows.
            painter.translate(_EDGE / 2, self._grid.top() + beside.width())
            painter.rotate(-90)
            self._write(painter, beside, Align.AlignHCenter, printable(figure.y_title))
            painter.restore()
        self._paint_legend(painter, self.drawing.shared_legend or {}, self._legend_corner, self.width - 2 * _EDGE, look)

    def paint_cell(self, painter: QPainter, cell: Cell, view: View, look: PlotStyle) -> None:
        panel, area = cell.panel, cell.area
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(look.ink)
        painter.setFont(self._bold)
        head = QRectF(area.left(), cell.bounds.top() + 4, area.width() + 8, _LINE if panel.title else 0)
        self._write(painter, head, Align.AlignLeft, panel.title)
        painter.setFont(self._font)
        self._paint_legend(painter, self._own_legend(panel), head.bottomLeft(), area.width() + 10, look)
        self._paint_axes(painter, cell, view, look)
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        for trace in panel.traces:
            paint_bands(painter, trace, view, look)
        if panel.reference is not None:
            level = float(view.heights(np.array(panel.reference)))
            ends = view.along(np.array([view.places.low, view.places.high])).tolist()
            painter.setPen(QPen(look.faint(0.75), 1))
            painter.drawLine(view.point(ends[0], level), view.point(ends[1], level))
        for trace in panel.traces:
            paint_trace(painter, trace, view, look)
        painter.restore()

    def _paint_axes(self, painter: QPainter, cell: Cell, view: View, look: PlotStyle) -> None:
        area, is_forest = cell.area, view.is_forest
        flat, upright = (view.estimates, view.places) if is_forest else (view.places, view.estimates)
        to_x, to_y = (view.across, view.along) if is_forest else (view.along, view.across)
        grid, axis = QPen(look.faint(0.09), 1), QPen(look.faint(0.5), 1)
        for position, text in _inside(
            upright, area.height() / (_LINE - 1 if is_forest else 14 if cell.panel.is_strip else 34)
        ):
            y = float(to_y(np.array(position)))
            painter.setPen(grid)
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            painter.setPen(look.ink)
            box = QRectF(cell.bounds.left(), y - _LINE / 2, area.left() - cell.bounds.left() - 6, _LINE)
            # A number is never shortened. Zooming can lengthen it, and it then runs past the margin.
            self._write(painter, box if is_forest else box.adjusted(-200, 0, 0, 0), Align.AlignRight, text)
        ticks, room = self._fitting_ticks(flat, area.width())
        for position, text in ticks:
            x = float(to_x(np.array(position)))
            if is_forest:
                painter.setPen(grid)
                painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            painter.setPen(axis)
            painter.drawLine(QLineF(x, area.bottom(), x, area.bottom() + 4))
            painter.setPen(look.ink)
            width = min(self._metrics.horizontalAdvance(text) + 2, room if flat.categories else math.inf)
            box = QRectF(min(x - width / 2, cell.bounds.right() + 6 - width), area.bottom() + 3, width, _LINE)
            self._write(painter, box, Align.AlignHCenter, text)
            if is_forest and len(view.places.categories) > _LONG_FOREST:
                self._write(painter, box.translated(0, -area.height() - _LINE - 3), Align.AlignHCenter, text)
        painter.setPen(axis)
        painter.drawLine(area.bottomLeft(), area.bottomRight())

    def _fitting_ticks(self, scale: Scale, width: float) -> tuple[list[tuple[float, str]], float]:
        """As many ticks as have room for their labels, and that room. Categories are shortened, not skipped."""
        most = width / (24 if scale.categories else 44)
        while True:
            ticks = _inside(scale, most)
            gaps = np.diff([position for position, _ in ticks]) * width / (scale.high - scale.low)
            room = float(gaps.min(initial=width))
            widest = max((self._metrics.horizontalAdvance(text) for _, text in ticks), default=0)
            if scale.categories or widest + 12 <= room or most < 2:
                return ticks, room
            most *= 0.8

    def _own_legend(self, panel: Panel) -> dict[str, list[Trace]]:
        return panel.legend if self.drawing.shared_legend is None else {}

    def _legend_boxes(self, legend: dict[str, list[Trace]], width: float) -> list[QRectF]:
        boxes: list[QRectF] = []
        for text in legend:
            box = QRectF(0, 0, min(_KEY + self._metrics.horizontalAdvance(text) + 14, width), _LINE)
            if boxes:
                fits = boxes[-1].right() + box.width() <= width
                box.moveTopLeft(boxes[-1].topRight() if fits else QPointF(0, boxes[-1].bottom()))
            boxes.append(box)
        return boxes

    def _legend_height(self, legend: dict[str, list[Trace]], width: float) -> float:
        return self._legend_boxes(legend, width)[-1].bottom() if legend else 0

    def _paint_legend(
        self, painter: QPainter, legend: dict[str, list[Trace]], corner: QPointF, width: float, look: PlotStyle
    ) -> None:
        for box, (text, traces) in zip(self._legend_boxes(legend, width), legend.items(), strict=True):
            box.translate(corner)
            key = QRectF(box.left() + 1, box.top() + 5, _KEY - 7, _LINE - 10)
            for trace in traces:
                if trace.is_line:
                    painter.setPen(look.line_pen(trace))
                    painter.drawLine(QLineF(key.left(), key.center().y(), key.right(), key.center().y()))
                elif trace.layer.mark == "boxes":
                    paint_box(painter, key, key.center().y(), trace, look)
                else:
                    paint_marker(painter, key.center(), 7, trace, look)
            painter.setPen(look.ink)
            self._write(painter, box.adjusted(_KEY, 0, 0, 0), Align.AlignLeft, text)

    @staticmethod
    def _write(painter: QPainter, box: QRectF, align: Align, text: str) -> None:
        """One line of plain text. If it is too long its middle goes, since labels often differ only at the end."""
        line = QFontMetricsF(painter.font()).elidedText(
            " ".join(text.split()), Qt.TextElideMode.ElideMiddle, box.width()
        )
        painter.drawText(box, (align | Align.AlignVCenter).value | Qt.TextFlag.TextDontClip.value, line)


def _wrapped_height(lettering: QFont, text: str, width: float) -> float:
    return QFontMetricsF(lettering).boundingRect(QRectF(0, 0, width, 0), _WRAPPED, text).height() if text else 0


def _columns(panels: int, width: float) -> int:
    """As many as fit, less any that would leave the last row nearly empty."""
    most = max(1, int(width // (200 if panels > 12 else 235)))
    return math.ceil(panels / math.ceil(panels / most))


def _inside(scale: Scale, most: float) -> list[tuple[float, str]]:
    ticks = scale.ticks(most)
    return [tick for tick in zip(ticks.positions, ticks.labels, strict=True) if scale.low <= tick[0] <= scale.high]
