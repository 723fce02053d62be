"""Paints one trace: its line, bands, markers, whiskers or boxes. Long series are thinned to what can be seen."""

from dataclasses import dataclass

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from engine.common.arrays import Floats
from engine.common.stretches import runs
from engine.export.drawing import Panel
from engine.export.scales import Scale
from engine.export.traces import GAP, Trace
from gui.plots.style import PlotStyle, marker, tinted

_FAR = 30_000  # Pixels. Anything further, an infinite limit included, is drawn this far off the edge.
_MOST_MARKERS = 400  # Past this they are dots.


@dataclass(frozen=True)
class View:
    """A panel's plotting area, and the part of each scale that it shows."""

    area: QRectF
    places: Scale
    estimates: Scale
    is_forest: bool

    @classmethod
    def whole(cls, panel: Panel, area: QRectF) -> "View":
        return cls(area, panel.places.padded(0.02), panel.estimates.padded(0.06), panel.is_forest)

    def along(self, places: Floats) -> Floats:
        start, end = (self.area.top(), self.area.bottom()) if self.is_forest else (self.area.left(), self.area.right())
        return _pixels(places, self.places, start, end)

    def across(self, positions: Floats) -> Floats:
        start, end = (self.area.left(), self.area.right()) if self.is_forest else (self.area.bottom(), self.area.top())
        return _pixels(positions, self.estimates, start, end)

    def heights(self, numbers: Floats) -> Floats:
        return self.across(self.estimates.positions(numbers))

    def point(self, along: float, across: float) -> QPointF:
        return QPointF(across, along) if self.is_forest else QPointF(along, across)


def _pixels(positions: Floats, scale: Scale, start: float, end: float) -> Floats:
    return (start + (positions - scale.low) / (scale.high - scale.low) * (end - start)).clip(-_FAR, _FAR)


def paint_shading(painter: QPainter, panel: Panel, trace: Trace, view: View, look: PlotStyle) -> None:
    """A line's bands and gap, which go under every other mark of the panel."""
    if not trace.is_line:
        return
    layer, band = trace.layer, look.colour(panel.band_colour(trace))
    if layer.gap_to:
        _shade(painter, trace, (layer.gap_to, layer.y), view, tinted(QColor(f"#{GAP}"), 0.45))
    for names, opacity in ((layer.outer_limits, 0.1), (layer.limits, 0.16)):
        if names:
            _shade(painter, trace, names, view, tinted(band, opacity))


def _shade(painter: QPainter, trace: Trace, names: tuple[str, str], view: View, colour: QColor) -> None:
    seen = _seen(trace, view)
    lower, upper = (view.heights(trace.numbers(name)[seen]) for name in names)
    missing = np.isnan(lower + upper)
    x, top, bottom = _envelope(view.along(trace.places[seen]), *np.where(missing, np.nan, [upper, lower]))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, not _is_jagged(top, view))
    for run in (slice(first, last + 1) for first, last in runs(~np.isnan(top))):
        # A lone value has no neighbour to reach, so it is given a width.
        edge = x[run] if run.stop - run.start > 1 else x[run] + [-1.5, 1.5]
        above, below = np.resize(top[run], len(edge)), np.resize(bottom[run], len(edge))
        painter.fillPath(arrayToQPath(np.r_[edge, edge[::-1]], np.r_[above, below[::-1]]), colour)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def _paint_bars(painter: QPainter, trace: Trace, view: View, colour: QColor) -> None:
    """As one outline, so that neighbours show no seam."""
    heights = view.heights(np.r_[0, np.nan_to_num(trace.estimates).repeat(2), 0])
    painter.fillPath(arrayToQPath(view.along(trace.bar_edges).repeat(2), heights), colour)


def paint_trace(painter: QPainter, trace: Trace, view: View, look: PlotStyle) -> None:
    seen = _seen(trace, view)
    along, estimates = view.along(trace.places[seen]), view.heights(trace.estimates[seen])
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if trace.is_line:
        _paint_line(painter, along, estimates, view, look.line_pen(trace))
        return
    if trace.layer.mark == "bars":
        _paint_bars(painter, trace, view, tinted(look.colour(trace), 0.6))
        return
    colour, is_boxes = look.colour(trace), trace.layer.mark == "boxes"
    for names, width in ((trace.layer.outer_limits, 1.0), (None if is_boxes else trace.layer.limits, 1.4)):
        if names:
            lower, upper = (view.heights(trace.numbers(name)[seen]) for name in names)
            crowded = len(along) > view.area.width() / 8 and not view.is_forest
            pen = QPen(tinted(colour, 0.55), width * (1.8 if view.is_forest else 1), c=Qt.PenCapStyle.FlatCap)
            painter.setPen(QPen(tinted(colour, 0.3), 1) if crowded else pen)
            _paint_whiskers(
                painter, *((along, lower, upper) if view.is_forest else _envelope(along, upper, lower)), view
            )
    if is_boxes and trace.layer.limits:
        lower, upper = (view.heights(trace.numbers(name)[seen]) for name in trace.layer.limits)
        half = min(22, 0.14 * view.area.width() / (view.places.high - view.places.low))
        for x, median, bottom, top in _complete(along, estimates, lower, upper):
            paint_box(painter, QRectF(x - half, top, 2 * half, bottom - top), median, trace, look)
    elif len(along) > _MOST_MARKERS and not view.is_forest:
        _paint_dots(painter, along, estimates, QPen(tinted(colour, 0.6), 2))
    else:
        size = 9 if view.is_forest or len(along) == 1 else float(np.clip(view.area.width() / len(along) / 3, 3.5, 6))
        for place, estimate in _complete(along, estimates):
            paint_marker(painter, view.point(place, estimate), size, trace, look)


def paint_marker(painter: QPainter, centre: QPointF, size: float, trace: Trace, look: PlotStyle) -> None:
    colour = tinted(look.colour(trace), 0.5 if size < 4.5 and trace.layer.series else 1)  # Many would hide the lines.
    painter.fillPath(QTransform(size, 0, 0, size, centre.x(), centre.y()).map(marker(trace)), colour)


def paint_box(painter: QPainter, box: QRectF, median: float, trace: Trace, look: PlotStyle) -> None:
    colour = look.colour(trace)
    painter.fillRect(box, look.paper)
    painter.fillRect(box, tinted(colour, 0.25))
    painter.setPen(QPen(colour, 1))
    painter.drawRect(box)
    painter.fillRect(QRectF(box.left(), median - 1, box.width(), 2), colour)


def _seen(trace: Trace, view: View) -> slice:
    """The rows in view, and one more on each side so that lines reach the edges."""
    if view.places.categories:
        return slice(None)
    first, last = np.searchsorted(trace.places, [view.places.low, view.places.high])
    return slice(max(first - 1, 0), last + 1)


def _complete(*arrays: Floats) -> list[list[float]]:
    rows = np.column_stack(arrays)
    return rows[~np.isnan(rows).any(axis=1)].tolist()


def _envelope(x: Floats, top: Floats, bottom: Floats) -> tuple[Floats, Floats, Floats]:
    """The extremes in each column of pixels, so that no peak is lost."""
    starts = np.flatnonzero(np.diff(np.floor(x), prepend=-np.inf))
    if 2 * len(starts) > len(x):
        return x, top, bottom
    return x[starts], np.fmin.reduceat(top, starts), np.fmax.reduceat(bottom, starts)


def _is_jagged(y: Floats, view: View) -> bool:
    return len(y) > 150 and bool(np.nansum(np.abs(np.diff(y))) > 8 * view.area.height())


def _paint_line(painter: QPainter, x: Floats, y: Floats, view: View, pen: QPen) -> None:
    columns, top, bottom = _envelope(x, y, y)
    if _is_jagged(y, view):
        pen.setWidthF(1)  # A wide pen takes seconds over such a line, and blots it.
        if len(x) > view.area.width():  # Nor can dashes be made out.
            pen.setStyle(Qt.PenStyle.SolidLine)
        painter.setPen(pen)
        if len(columns) < len(x):
            _paint_whiskers(painter, columns, top, bottom, view)
        y = (top + bottom) / 2
        painter.drawLines([QLineF(*ends) for ends in _complete(columns[:-1], y[:-1], columns[1:], y[1:])])
    else:
        y = (top + bottom) / 2
        painter.strokePath(arrayToQPath(columns, y, connect="finite"), pen)
    alone = [first for first, last in runs(~np.isnan(y)) if first == last]
    _paint_dots(painter, columns[alone], y[alone], QPen(pen.color(), 1.5 * pen.widthF(), c=Qt.PenCapStyle.RoundCap))


def _paint_whiskers(painter: QPainter, along: Floats, starts: Floats, ends: Floats, view: View) -> None:
    whiskers = _complete(along, starts, ends)
    painter.drawLines([QLineF(view.point(place, start), view.point(place, end)) for place, start, end in whiskers])


def _paint_dots(painter: QPainter, x: Floats, y: Floats, pen: QPen) -> None:
    """One dot stands for all that would cover it."""
    x, y = x[~np.isnan(y)], y[~np.isnan(y)]
    kept = np.unique(np.rint(x / 1.5) * 2 * _FAR + np.rint(y / 1.5), return_index=True)[1]
    if len(kept):
        painter.setPen(pen)
        painter.drawPointsNp(x[kept], y[kept])  # type: ignore[arg-type]  # It does take arrays.
