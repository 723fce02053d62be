"""Plain text in a figure: single lines, wrapped blocks and legends."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from engine.export.traces import Trace
from gui.plots.marks import paint_box, paint_marker
from gui.plots.style import PlotStyle, font

Align = Qt.AlignmentFlag
Legend = Mapping[str, Sequence[Trace]]

LINE = 20  # The height of a line of text with the space around it.
WRAPPED = Qt.TextFlag.TextWordWrap.value

_KEY = 34  # The width of a legend entry's sample.


def write(painter: QPainter, box: QRectF, align: Align, text: str, lines: int = 1) -> None:
    """Centred upright in the box, on up to that many lines."""
    metrics = QFontMetricsF(painter.font())
    broken = broken_into(metrics, text, box.width(), lines)
    for number, line in enumerate(broken):
        place = box.translated(0, (number - (len(broken) - 1) / 2) * metrics.height())
        painter.drawText(place, (align | Align.AlignVCenter).value | Qt.TextFlag.TextDontClip.value, line)


def broken_into(metrics: QFontMetricsF, text: str, width: float, most: int) -> list[str]:
    """If it is too long for that many lines the last one's middle goes, since labels often differ only at the end."""
    lines: list[str] = []
    for word in text.split():
        if lines and (len(lines) == most or metrics.horizontalAdvance(f"{lines[-1]} {word}") <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, width + 1) for line in lines]


def wrapped_height(lettering: QFont, text: str, width: float) -> float:
    return QFontMetricsF(lettering).boundingRect(QRectF(0, 0, width, 0), WRAPPED, text).height() if text else 0


def legend_height(legend: Legend, width: float) -> float:
    return _legend_boxes(legend, width)[-1].bottom() if legend else 0


def paint_legend(painter: QPainter, legend: Legend, corner: QPointF, width: float, look: PlotStyle) -> None:
    painter.setFont(font())
    for box, (text, traces) in zip(_legend_boxes(legend, width), legend.items(), strict=True):
        box.translate(corner)
        key = QRectF(box.left() + 1, box.top() + 5, _sample_width(traces) - 7, LINE - 10)
        for trace in traces:
            if trace.is_line:
                painter.setPen(look.line_pen(trace))
                painter.drawLine(QLineF(key.left(), key.center().y(), key.right(), key.center().y()))
            elif trace.layer.mark in ("boxes", "bars"):
                paint_box(painter, key, key.center().y(), trace, look)
            else:
                paint_marker(painter, key.center(), 7, trace, look)
        painter.setPen(look.ink)
        write(painter, box.adjusted(_sample_width(traces), 0, 0, 0), Align.AlignLeft, text)


def _sample_width(traces: Sequence[Trace]) -> float:
    return _KEY / 2 if all(trace.layer.mark in ("points", "forest") for trace in traces) else _KEY


def _legend_boxes(legend: Legend, width: float) -> list[QRectF]:
    boxes: list[QRectF] = []
    for text, traces in legend.items():
        needed = _sample_width(traces) + QFontMetricsF(font()).horizontalAdvance(text) + 14
        box = QRectF(0, 0, min(needed, width), LINE)
        if boxes:
            fits = boxes[-1].right() + box.width() <= width
            box.moveTopLeft(boxes[-1].topRight() if fits else QPointF(0, boxes[-1].bottom()))
        boxes.append(box)
    return boxes
