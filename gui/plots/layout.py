"""Lays out a whole figure at a given width. The screen, PNG and SVG all use this one layout."""

import math
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from engine.export.drawing import Drawing, Panel
from engine.results.formats import number_text, printable
from gui.plots.cells import BESIDE, LABEL_LINES, LONG_FOREST, Cell, end_label, row_values
from gui.plots.lettering import LINE, WRAPPED, Align, broken_into, legend_height, paint_legend, wrapped_height, write
from gui.plots.style import PlotStyle, font

_STRIP, _TALLEST_ROW = 26, 48
_ROOM_FOR_VALUES = 560  # A narrower forest does without its column of numbers.


class FigureLayout:
    """`tallest` is the height of the plotting area when there is one panel.

    A figure that stands `alone` carries its own title, subtitle, key and source.
    """

    def __init__(self, drawing: Drawing, width: float, tallest: float, alone: bool = False) -> None:
        figure = drawing.figure
        self.drawing, self.width, self._edge = drawing, width, 12 if alone else 4
        self._plain, self._bold = QFontMetricsF(font()), QFontMetricsF(font(bold=True))
        self._inner, self.height = width - 2 * self._edge, self._edge if alone else 0.0
        self._blocks: list[tuple[QRectF, QFont, str]] = []
        self.cells: list[Cell] = []
        if alone:
            self._add_text(figure.title, font(16, bold=True))
            self._add_text(figure.subtitle, font(13))
        self._legend_corner = QPointF(self._edge, self.height)
        self.height += legend_height(drawing.shared_legend or {}, self._inner)
        top = self.height
        if drawing.panels:
            self._add_cells(tallest)
        else:
            self._add_text("There are no values to draw.", font())
        self._grid = QRectF(0, top, width, self.height - top)
        self.height += 4 + LINE * bool(figure.x_title)
        if alone:
            self._add_text(self.key, font(11))
            self._add_text(drawing.report.source_line, font(11))
            self.height += self._edge / 2

    @property
    def key(self) -> str:
        return self.drawing.key("shading", "paler shading")

    def _add_text(self, text: str, lettering: QFont) -> None:
        if text := printable(text):
            box = QRectF(self._edge, self.height, self._inner, wrapped_height(lettering, text, self._inner))
            self._blocks.append((box, lettering, text))
            self.height = box.bottom() + lettering.pixelSize() / 4

    def _add_cells(self, tallest: float) -> None:
        drawing = self.drawing
        panels, is_forest = drawing.panels, drawing.panels[0].is_forest
        left = self._edge + (LINE if drawing.figure.y_title and not is_forest else 0)
        across = 1 if drawing.needs_full_width else _columns(len(panels), self.width)
        width = (self.width - left - self._edge) / across
        strips = sum(panel.is_strip for panel in panels)
        full = max(
            (tallest - min(strips * _STRIP, 0.25 * tallest)) / math.ceil((len(panels) - strips) / across or 1) ** 0.85,
            0.42 * width if across > 1 else 110,
        )
        lists_values = is_forest and width >= _ROOM_FOR_VALUES
        before, after = self._left_margin(width, lists_values), self._right_margin(width, lists_values)
        reference_label = printable(drawing.figure.reference_label)
        shares_axis = across == 1 and not is_forest and len({panel.places for panel in panels}) == 1
        for first in range(0, len(panels), across):
            row = panels[first : first + across]
            legends = [panel.legend if drawing.shared_legend is None else {} for panel in row]
            head = 8.0 + LINE * any(panel.title for panel in row)
            head += max(legend_height(legend, width - before) for legend in legends)
            height = max(min(full, 0.8 * width), self._end_labels_height(row[0], after - BESIDE))
            if row[0].is_strip:
                head, height = 8, _STRIP
            elif is_forest:
                head += LINE * ((len(row[0].places.categories) > LONG_FOREST) + bool(reference_label))
                height = self._forest_height(row[0], before, tallest / len(panels))
            labelled = not shares_axis or row[0] is panels[-1]
            foot = LINE + 4 if labelled else 2
            for column, (panel, legend) in enumerate(zip(row, legends, strict=True)):
                bounds = QRectF(left + column * width, self.height, width, head + height + foot)
                area = bounds.adjusted(before, head, -after, -foot)
                self.cells.append(Cell(panel, bounds, area, legend, reference_label, labelled, lists_values))
            self.height = self.cells[-1].bounds.bottom()

    def _left_margin(self, width: float, lists_values: bool) -> float:
        panels = self.drawing.panels
        if panels[0].is_forest:
            return min(
                max(max(self._label_widths(panel)) for panel in panels) + 10, (0.38 if lists_values else 0.48) * width
            )
        scales = {panel.estimates.padded(0.06) for panel in panels if not panel.is_strip}
        labels = [label for scale in scales for label in scale.ticks(12).labels]
        return min(max(map(self._plain.horizontalAdvance, labels), default=0) + 12, 0.4 * width)

    def _right_margin(self, width: float, lists_values: bool) -> float:
        panels = self.drawing.panels
        if lists_values:
            values = [text for panel in panels for trace in panel.traces for text in row_values(trace)]
            return min(max(map(self._plain.horizontalAdvance, values)) + BESIDE + 2, 0.3 * width)
        labels = [end_label(trace) for panel in panels for trace in panel.named]
        labels += [panel.title for panel in panels if panel.is_strip]
        lines = [
            line for label in labels for line in broken_into(self._bold, label, max(0.2 * width, 105), LABEL_LINES)
        ]
        periods = (number_text(panel.places.column, time) for panel in panels for time in panel.places.periods[-1:])
        overhang = max(map(self._plain.horizontalAdvance, periods), default=0) / 2  # Of the last period's name.
        return max(max(map(self._bold.horizontalAdvance, lines), default=0) + BESIDE + 2, overhang)

    def _end_labels_height(self, panel: Panel, width: float) -> float:
        lines = (len(broken_into(self._bold, end_label(trace), width, LABEL_LINES)) for trace in panel.named)
        return sum(count * self._bold.height() + 2 for count in lines)

    def _label_widths(self, forest: Panel) -> list[float]:
        bold, labels = forest.standing_out, enumerate(forest.places.categories)
        return [(self._bold if place in bold else self._plain).horizontalAdvance(text) for place, text in labels]

    def _forest_height(self, forest: Panel, margin: float, room: float) -> float:
        """Rows spread out to fill the room, and are far enough apart for neighbours whose labels need two lines."""
        lines = [1 + (width > margin - 6) for width in self._label_widths(forest)]
        least = max(map(sum, pairwise([1, *lines]))) / 2 * self._bold.height() + 3
        return len(lines) * max(least, LINE, min(room / len(lines), _TALLEST_ROW))

    def paint_surround(self, painter: QPainter, look: PlotStyle) -> None:
        """Everything outside the cells."""
        figure = self.drawing.figure
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for box, lettering, text in self._blocks:
            painter.setPen(look.ink if lettering.bold() else look.muted)
            painter.setFont(lettering)
            painter.drawText(box, WRAPPED, text)
        if not self.cells:
            return
        painter.setPen(look.muted)
        painter.setFont(font())
        left, right = self.cells[0].area.left(), max(cell.area.right() for cell in self.cells)
        width = min(max(right - left, self._plain.horizontalAdvance(figure.x_title)), self._inner)
        below = QRectF(min((left + right - width) / 2, self.width - width), self._grid.bottom(), width, LINE)
        write(painter, below, Align.AlignHCenter, printable(figure.x_title))
        if not self.cells[0].panel.is_forest:
            painter.save()
            beside = QRectF(0, 0, min(self._grid.height() - LINE, 600), LINE)  # In view, even above many rows.
            painter.translate(self._edge / 2, self._grid.top() + beside.width())
            painter.rotate(-90)
            write(painter, beside, Align.AlignHCenter, printable(figure.y_title))
            painter.restore()
        paint_legend(painter, self.drawing.shared_legend or {}, self._legend_corner, self._inner, look)


def _columns(panels: int, width: float) -> int:
    """As many as fit, less any that would leave the last row nearly empty."""
    most = max(1, int(width // 200))
    return math.ceil(panels / math.ceil(panels / most))
