"""Paints one panel in its place: its title, axes, marks and the labels beside them."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPen

from engine.export.drawing import Panel
from engine.export.scales import Scale
from engine.export.traces import Trace, label_level, spread
from engine.results.formats import cell_texts, number_text, with_minus_signs
from gui.plots.lettering import LINE, Align, Legend, broken_into, paint_legend, write
from gui.plots.marks import View, paint_shading, paint_trace
from gui.plots.style import PlotStyle, font, tinted

LONG_FOREST = 16  # With more rows, the scale is labelled at the top too.
BESIDE = 12  # Between the plotting area and the labels at its right.
LABEL_LINES = 3


@dataclass(frozen=True)
class Cell:
    """A panel's place: `bounds` holds its title, legend and axes, and `area` its marks."""

    panel: Panel
    bounds: QRectF
    area: QRectF
    legend: Legend
    reference_label: str = ""
    labels_places: bool = True  # Of stacked panels, only the last does.
    lists_values: bool = False  # Beside the rows of a forest.


def end_label(trace: Trace) -> str:
    """A series over time gives its last value too."""
    if not trace.layer.series or trace.place_column.kind not in ("time", "month", "day"):
        return trace.label
    return f"{trace.label}: {with_minus_signs(number_text(trace.estimate_column, trace.estimates[trace.last]))}"


def row_values(trace: Trace) -> list[str]:
    return cell_texts(trace.table, trace.estimate_column, trace.rows)


def paint_cell(painter: QPainter, cell: Cell, view: View, look: PlotStyle) -> None:
    panel, area = cell.panel, cell.area
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(look.ink)
    painter.setFont(font(bold=True))
    left = cell.bounds.left() if panel.is_forest else area.left()
    head = QRectF(left, cell.bounds.top() + 4, cell.bounds.right() - left, LINE if panel.title else 0)
    if panel.is_strip:
        painter.setPen(look.text_colour(panel.traces[0]))
        write(painter, _beside(cell, area.bottom() - LINE / 2 - 3), Align.AlignLeft, panel.title, 2)
    else:
        write(painter, head, Align.AlignLeft, panel.title)
        paint_legend(painter, cell.legend, head.bottomLeft(), head.width(), look)
    _paint_upright_axis(painter, cell, view, look)
    _paint_flat_axis(painter, cell, view, look)
    painter.save()
    painter.setClipRect(area.adjusted(-2, -2, 2, 2), Qt.ClipOperation.IntersectClip)
    for trace in panel.traces:
        paint_shading(painter, panel, trace, view, look)
    if panel.reference is not None:
        level = float(view.heights(np.array(panel.reference)))
        ends = view.along(np.array([view.places.low, view.places.high])).tolist()
        painter.setPen(
            QPen(look.faint(0.75), 1, Qt.PenStyle.DashLine if cell.reference_label else Qt.PenStyle.SolidLine)
        )
        painter.drawLine(view.point(ends[0], level), view.point(ends[1], level))
    for trace in panel.traces:
        paint_trace(painter, trace, view, look)
    painter.restore()
    _paint_reference_label(painter, cell, view, look)
    _paint_end_labels(painter, cell, view, look)
    if cell.lists_values:
        _paint_row_values(painter, cell, view, look)
    painter.restore()


def _beside(cell: Cell, y: float) -> QRectF:
    left = cell.area.right() + BESIDE
    return QRectF(left, y - LINE / 2, cell.bounds.right() - left, LINE)


def _paint_upright_axis(painter: QPainter, cell: Cell, view: View, look: PlotStyle) -> None:
    area, panel = cell.area, cell.panel
    if panel.is_strip:
        return
    if view.is_forest:
        bold, ticks = panel.standing_out, _inside(view.places, len(view.places.categories))
    else:
        bold, ticks = set(), _inside(view.estimates, area.height() / 36)
        ticks = ticks if len(ticks) > 1 else _inside(view.estimates, 5)  # One alone gives no scale.
    for position, text in ticks:
        y = float((view.along if view.is_forest else view.across)(np.array(position)))
        painter.setPen(QPen(look.faint(0.05 if view.is_forest else 0.11), 1))
        painter.drawLine(QLineF(area.left(), y, area.right(), y))
        painter.setPen(look.ink if view.is_forest else look.muted)
        painter.setFont(font(bold=position in bold))
        box = QRectF(cell.bounds.left(), y - LINE / 2, area.left() - cell.bounds.left() - 6, LINE)
        if view.is_forest:
            write(painter, box, Align.AlignRight, text, 2)
        else:  # A number is never shortened. Zooming can lengthen it, and it then runs past the margin.
            write(painter, box.adjusted(-200, 0, 0, 0), Align.AlignRight, with_minus_signs(text))


def _paint_flat_axis(painter: QPainter, cell: Cell, view: View, look: PlotStyle) -> None:
    area, scale = cell.area, view.estimates if view.is_forest else view.places
    metrics, axis = QFontMetricsF(font()), QPen(look.faint(0.4), 1)
    painter.setFont(font())
    ticks, room = _fitting_ticks(scale, area.width(), metrics) if cell.labels_places else ([], 0)
    for position, text in ticks:
        x = float((view.across if view.is_forest else view.along)(np.array(position)))
        painter.setPen(QPen(look.faint(0.11), 1) if view.is_forest else axis)
        painter.drawLine(QLineF(x, area.top() if view.is_forest else area.bottom(), x, area.bottom() + 4))
        painter.setPen(look.muted)
        text = text if scale.categories else with_minus_signs(text)
        width = min(metrics.horizontalAdvance(text) + 2, room if scale.categories else math.inf)
        left = max(min(x - width / 2, cell.bounds.right() - 4 - width), cell.bounds.left() + 2)
        box = QRectF(left, area.bottom() + 3, width, LINE)
        write(painter, box, Align.AlignHCenter, text)
        if view.is_forest and len(view.places.categories) > LONG_FOREST:
            write(painter, box.translated(0, -area.height() - LINE - 3), Align.AlignHCenter, text)
    if not view.is_forest:
        painter.setPen(axis)
        painter.drawLine(area.bottomLeft(), area.bottomRight())


def _paint_reference_label(painter: QPainter, cell: Cell, view: View, look: PlotStyle) -> None:
    if cell.panel.reference is None or not cell.reference_label:
        return
    area, level = cell.area, float(view.heights(np.array(cell.panel.reference)))
    painter.setFont(font())
    painter.setPen(look.ink)
    width = min(QFontMetricsF(font()).horizontalAdvance(cell.reference_label), area.width())
    if view.is_forest and area.left() <= level <= area.right():
        top = area.top() - LINE * (1 + (len(view.places.categories) > LONG_FOREST))
        box = QRectF(min(level - width / 2, area.right() - width), top, width, LINE)
        write(painter, box, Align.AlignLeft, cell.reference_label)
    elif not view.is_forest and area.top() <= level <= area.bottom():
        box = _box_at(painter, QPointF(area.left() + 4, level - LINE / 2), cell.reference_label)
        _write_over_marks(painter, box, cell.reference_label, look)


def _paint_end_labels(painter: QPainter, cell: Cell, view: View, look: PlotStyle) -> None:
    """In the margin, moved apart where they would overlap. A line that ends early is labelled where it ends."""
    area, metrics = cell.area, QFontMetricsF(font(bold=True))
    painter.setFont(font(bold=True))
    ends, levels, taken = [], [], list[QRectF]()
    for trace in cell.panel.named:
        along, heights = view.along(trace.places), view.heights(trace.estimates)
        seen = np.flatnonzero((along >= area.left() - 1) & (along <= area.right() + 1) & np.isfinite(heights))
        if not len(seen):
            continue
        end = QPointF(along[seen[-1]], np.clip(heights[seen[-1]], area.top(), area.bottom()))
        text = end_label(trace) if seen[-1] == trace.last else trace.label
        if end.x() + metrics.horizontalAdvance(text) + BESIDE < area.right():  # A long pointer would pass for data.
            painter.setPen(look.text_colour(trace))
            box = _box_at(painter, end + QPointF(8, 0 if trace.is_line else 12), text)
            while any(map(box.intersects, taken)):
                box.translate(0, 2 if end.y() < area.center().y() else -2)
            taken.append(box)
            _write_over_marks(painter, box, text, look)
        else:
            ends.append((trace, end, text))
            levels.append(label_level(heights[seen].clip(area.top(), area.bottom())))
    if not ends:
        return
    room = _beside(cell, 0).width()
    sizes = np.array([len(broken_into(metrics, text, room, LABEL_LINES)) * metrics.height() + 2 for *_, text in ends])
    centres = spread(np.array(levels), sizes, area.top() - 6, area.bottom() + 6)
    for (trace, end, text), y in zip(ends, centres.tolist(), strict=True):
        box = _beside(cell, y)
        if abs(y - end.y()) > 4 or end.x() < area.right() - 0.05 * area.width():
            painter.setPen(QPen(tinted(look.colour(trace), 0.6), 0.8))
            painter.drawLine(QLineF(end + QPointF(3, 0), QPointF(box.left() - 2, y)))
        painter.setPen(look.text_colour(trace))
        write(painter, box, Align.AlignLeft, text, LABEL_LINES)


def _box_at(painter: QPainter, left: QPointF, text: str) -> QRectF:
    return QRectF(left.x(), left.y() - 7, QFontMetricsF(painter.font()).horizontalAdvance(text), 14)


def _write_over_marks(painter: QPainter, box: QRectF, text: str, look: PlotStyle) -> None:
    painter.fillRect(box, tinted(look.paper, 0.7))
    write(painter, box, Align.AlignLeft, text)


def _paint_row_values(painter: QPainter, cell: Cell, view: View, look: PlotStyle) -> None:
    for trace in cell.panel.traces:
        painter.setPen(look.ink if trace.stands_out else look.muted)
        painter.setFont(font())
        for y, text in zip(view.along(trace.places).tolist(), row_values(trace), strict=True):
            write(painter, _beside(cell, y), Align.AlignRight, text)


def _fitting_ticks(scale: Scale, width: float, metrics: QFontMetricsF) -> tuple[list[tuple[float, str]], float]:
    """As many ticks as have room for their labels, and that room. Categories are shortened, not skipped."""
    most = width / (24 if scale.categories else 48)
    while True:
        ticks = _inside(scale, most)
        gaps = np.diff([position for position, _ in ticks]) * width / (scale.high - scale.low)
        room = float(gaps.min(initial=width))
        widest = max((metrics.horizontalAdvance(text) for _, text in ticks), default=0)
        if scale.categories or widest + 14 <= room or most < 2:
            return ticks, room
        most *= 0.8


def _inside(scale: Scale, most: float) -> list[tuple[float, str]]:
    ticks = scale.ticks(most)
    return [tick for tick in zip(ticks.positions, ticks.labels, strict=True) if scale.low <= tick[0] <= scale.high]
