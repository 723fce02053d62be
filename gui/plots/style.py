"""The colours, dashes, markers and lettering of plots."""

from dataclasses import dataclass

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPainterPath, QPalette, QPen

from engine.export.traces import INK, Trace

FONT_PIXELS = 12

_DASHES = ((), (5, 2), (0.5, 2), (6, 2, 0.5, 2), (10, 3), (6, 2, 0.5, 2, 0.5, 2), (2, 2, 2, 5))
_DASHED_MARK = (2.5, 2.5)
_MARKERS = ("o", "s", "t1", "d", "t", "star", "p")


@dataclass(frozen=True)
class PlotStyle:
    paper: QColor
    ink: QColor

    @classmethod
    def of(cls, palette: QPalette) -> "PlotStyle":
        return cls(palette.base().color(), palette.text().color())

    @property
    def muted(self) -> QColor:
        """For axes and notes."""
        return self.faint(0.72)

    def faint(self, opacity: float) -> QColor:
        return tinted(self.ink, opacity)

    def colour(self, trace: Trace) -> QColor:
        if trace.style == "ink":
            return self.ink
        colour = QColor(f"#{trace.colour}")
        if self.paper.lightnessF() < 0.5:
            colour.setHslF(max(colour.hslHueF(), 0), 0.85 * colour.hslSaturationF(), 0.46 + colour.lightnessF() / 2)
        return colour

    def text_colour(self, trace: Trace) -> QColor:
        return self.colour(trace).lighter(112) if self.paper.lightnessF() < 0.5 else QColor(f"#{trace.text_colour}")

    def line_pen(self, trace: Trace) -> QPen:
        pen = QPen(
            self.colour(trace),
            1.6 if len(trace.places) > 80 else 2.2,
            c=Qt.PenCapStyle.RoundCap,
            j=Qt.PenJoinStyle.RoundJoin,
        )
        if dashes := _DASHED_MARK if trace.layer.mark == "dashed" else _DASHES[trace.dashes]:
            pen.setDashPattern(list(dashes))
        return pen


PRINTED = PlotStyle(QColor("white"), QColor(f"#{INK}"))


def tinted(colour: QColor, opacity: float) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), round(255 * opacity))


def marker(trace: Trace) -> QPainterPath:
    """One unit wide, centred on the origin."""
    return Symbols[_MARKERS[trace.variant]]


def font(pixels: int = FONT_PIXELS, bold: bool = False) -> QFont:
    """Sized in pixels and unhinted, so that a layout holds at any resolution."""
    chosen = QFont()
    chosen.setPixelSize(pixels)
    chosen.setBold(bold)
    chosen.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return chosen
