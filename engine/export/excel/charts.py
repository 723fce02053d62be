"""One panel of a figure as a native Excel chart, with the titles and source that let it be pasted alone."""

from dataclasses import dataclass, replace
from functools import cached_property

from openpyxl.chart import ScatterChart
from openpyxl.chart.axis import NumericAxis
from openpyxl.chart.layout import Layout, ManualLayout
from openpyxl.chart.legend import Legend, LegendEntry
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.text import CharacterProperties

from engine.export.drawing import Drawing, Panel
from engine.export.excel.book import wrapped_lines
from engine.export.excel.chart_axes import SMALL_TEXT, lettering, set_up_axis, title
from engine.export.excel.chart_cells import ChartCells
from engine.export.excel.chart_series import SeriesMaker, has_bands
from engine.export.traces import INK

Lines = list[tuple[str, CharacterProperties]]

_CHARACTER = 7  # Pixels, at 10 points.
_UNFRAMED = GraphicalProperties(solidFill="FFFFFF", ln=LineProperties(noFill=True))


@dataclass(frozen=True)
class Frame:
    """The words around a chart's plotting area, and the pixels that they need.

    A `lone` panel is its figure's only one, but for strips. Those line up under its time axis, and have none.
    """

    drawing: Drawing
    panel: Panel
    width: int
    lone: bool
    key: str  # The same for all of a drawing's panels: see `key_of`.

    @cached_property
    def head(self) -> Lines:
        figure, panel = self.drawing.figure, self.panel
        if panel.is_strip:
            return [(panel.title, lettering(10, panel.traces[0].text_colour, bold=True))]
        if self.lone:
            lesser = (figure.subtitle, panel.title)
            return [(figure.title, lettering(13, INK, bold=True)), *((text, lettering(11)) for text in lesser)]
        about = ". ".join(filter(None, [figure.title, figure.subtitle]))
        return [(panel.title, lettering(10, INK, bold=True)), (about, lettering(9))]

    @cached_property
    def foot(self) -> Lines:
        if self.panel.is_strip:
            return []
        notes = (self.key, self.drawing.report.source_line)
        return [(self.drawing.figure.x_title, lettering()), *((note, lettering(8.5)) for note in notes)]

    @property
    def top(self) -> float:
        labelled = self.panel.is_forest and bool(self.drawing.figure.reference_label)
        return self._height_of(self.head) + (10 if self.panel.is_strip else 22) + 16 * labelled

    @property
    def bottom(self) -> float:
        legend = [("".join(f"{label:10}{' ' * 8}" for label in self.panel.legend), lettering())]
        legend_height = self._height_of(legend) + 12 if self.panel.legend else 0
        return self._height_of(self.foot) + legend_height + (14 if self.panel.is_strip else 44)

    @property
    def left(self) -> float:
        if self.panel.is_forest:
            return min(_CHARACTER * max(map(len, self.panel.places.categories)) + 20, 0.55 * self.width)
        return _CHARACTER * max(self.drawing.longest_tick, 5) + 18 + 28 * bool(self.drawing.figure.y_title)

    @property
    def right(self) -> float:
        longest = max((len(trace.label) for panel in self.drawing.panels for trace in panel.named), default=0)
        return min(1.1 * _CHARACTER * longest + 30, 0.4 * self.width)

    @property
    def height(self) -> float:
        panel = self.panel
        if panel.is_forest:
            return self.top + 22 * len(panel.places.categories) + self.bottom
        return self.top + (30 if panel.is_strip else 230 if self.lone else 150) + self.bottom

    def _height_of(self, lines: Lines) -> float:
        """Excel wraps a title at about four fifths of the chart's width. LibreOffice gives all of it one size."""
        size = max(((font.sz or 0) / 100 for text, font in lines if text), default=1)
        return sum(1.65 * size * wrapped_lines(text, 0.8 * self.width / (0.62 * size)) for text, _ in lines if text)


def key_of(drawing: Drawing) -> str:
    bands = ("thin lines", "thin dashed lines") if all(map(has_bands, drawing.panels)) else ("", "")
    return drawing.key(*bands)


def chart_of(frame: Frame, cells: ChartCells, height: int) -> ScatterChart:
    """`height` is in pixels."""
    chart = ScatterChart(scatterStyle="lineMarker", varyColors=False)
    chart.roundedCorners, chart.visible_cells_only = False, False  # Filtering a table leaves its charts whole.
    chart.graphical_properties = _UNFRAMED
    if heading := title(*frame.head, side="l"):
        heading.layout = Layout(ManualLayout(xMode="edge", yMode="edge", x=6 / frame.width, y=4 / height))
        chart.title = heading
    across, down = frame.width - frame.left - frame.right, height - frame.top - frame.bottom
    x, y = frame.left / frame.width, frame.top / height
    chart.layout = Layout(ManualLayout("inner", "edge", "edge", x=x, y=y, w=across / frame.width, h=down / height))

    panel = _add_axes(chart, frame, across)
    maker, listed = SeriesMaker(panel, cells, across, down), {traces[-1] for traces in panel.legend.values()}
    series, in_legend = list(maker.gaps()), set()
    for trace in panel.traces:
        series += maker.marks(trace)
        if trace in listed:
            in_legend.add(len(series) - 1)
    series += maker.end_labels()
    if (panel.places.categories or panel.places.periods) and not panel.is_strip:
        series += maker.axis_labels()
    if panel.reference is not None and frame.drawing.figure.reference_label:
        series.append(maker.reference_label(frame.drawing.figure.reference_label))
    chart.series = series
    entries = [LegendEntry(place, delete=True) for place in range(len(series)) if place not in in_legend]
    chart.legend = Legend("b", entries, overlay=False, txPr=SMALL_TEXT) if listed else None
    return chart


def _add_axes(chart: ScatterChart, frame: Frame, width: float) -> Panel:
    """Returns the panel with its scales as they are shown."""
    panel = frame.panel
    flat = chart.x_axis = NumericAxis(axId=10, crossAx=20, axPos="b")
    place_axis, estimate_axis = (chart.y_axis, flat) if panel.is_forest else (flat, chart.y_axis)
    places = set_up_axis(place_axis, panel.places, min(int(width) // 70, 9), grid=False)
    estimates = set_up_axis(estimate_axis, panel.estimates, 8 if frame.lone else 6, grid=not panel.is_strip)
    flat.title = title(*frame.foot)
    if panel.is_forest:
        place_axis.scaling.orientation, estimate_axis.crosses, estimate_axis.tickLblPos = "maxMin", "max", "high"
    elif panel.is_strip:
        estimate_axis.delete, place_axis.numFmt = True, ";;;"
    else:
        estimate_axis.title = title((frame.drawing.figure.y_title, lettering()))
    if panel.reference is not None:  # The other axis, moved there, is the reference line.
        place_axis.crosses, place_axis.crossesAt = None, panel.reference
    return replace(panel, places=places, estimates=estimates)
