"""Each mark of a figure as the series of an Excel scatter chart."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumRef
from openpyxl.chart.error_bar import ErrorBars
from openpyxl.chart.label import DataLabelList
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import SeriesLabel, XYSeries
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.drawing.line import LineProperties

from engine.common.arrays import Floats
from engine.export.drawing import Panel
from engine.export.excel.book import cell_text
from engine.export.excel.chart_axes import label_style, line, shared, translucent_line
from engine.export.excel.chart_cells import ChartCells
from engine.export.traces import GAP, INK, Trace, label_level, spread

_DASHES = ("solid", "dash", "sysDot", "lgDashDot", "lgDash", "lgDashDotDot", "sysDashDot")
_MARKERS: tuple[Any, ...] = ("circle", "square", "triangle", "diamond", "x", "star", "plus")
_NO_MARKER = shared(Marker("none"))
_NO_LINE = shared(GraphicalProperties(ln=LineProperties(noFill=True)))
_LABEL_PIXELS = 17
_MOST_BANDS = 4  # With more curves in one chart, lines for their limits would hide them.
_HALF_BOX = 0.14
# The file format's order. openpyxl puts "minus" before "plus".
_ERROR_BAR_ORDER = ("errDir", "errBarType", "errValType", "noEndCap", "plus", "minus", "spPr")
_ONLY_THE_NAME = dict.fromkeys(["showLegendKey", "showVal", "showCatName", "showPercent", "showBubbleSize"], False)


def has_bands(panel: Panel) -> bool:
    return sum(bool(trace.is_line and trace.layer.limits) for trace in panel.traces) <= _MOST_BANDS


class SeriesMaker:
    """For one panel, whose scales are as the chart's axes show them, in a plotting area of that many pixels."""

    def __init__(self, panel: Panel, cells: ChartCells, width: float, height: float) -> None:
        self._panel, self._scale, self._cells, self._width, self._height = panel, panel.estimates, cells, width, height

    def gaps(self) -> Iterator[XYSeries]:
        """These go under the rest."""
        for trace in self._panel.traces:
            if trace.layer.gap_to:
                yield self._filled(trace, "Gap", trace.places, trace.layer.gap_to, GAP)

    def marks(self, trace: Trace) -> list[XYSeries]:
        """The last one stands for the trace in the legend."""
        name = trace.label or trace.estimate_column.title
        if trace.layer.mark == "boxes":
            return [self._boxes(trace, name)]
        if trace.layer.mark == "bars":
            return [self._filled(trace, name, trace.places + np.diff(trace.bar_edges) / 2, 0, trace.colour)]
        estimates = self._cells.of(trace, trace.estimate_column.name, self._scale.log)
        return list((self._curve if trace.is_line else self._points)(trace, name, self._places(trace), estimates))

    def axis_labels(self) -> Iterator[XYSeries]:
        """A scatter chart has no axis of words. An unseen point at the edge, showing its name, writes each one."""
        places, is_forest = self._panel.places, self._panel.is_forest
        ticks = places.ticks(len(places.categories) if is_forest else self._width / (75 if places.periods else 50))
        # A point exactly on the edge can be rounded out of the chart.
        edge = self._cells.add("Edge", self._numbers([self._scale.low + 1e-6 * (self._scale.high - self._scale.low)]))
        bold = self._panel.standing_out
        ranges = self._cells.add_each("Position", np.array(ticks.positions, float))
        for position, place, text in zip(ticks.positions, ranges, ticks.labels, strict=True):
            yield self._label(text, place, edge, _name_shown("l" if is_forest else "b", INK, position in bold))

    def end_labels(self) -> Iterator[XYSeries]:
        """Likewise, moved apart where they would overlap."""
        named, scale = self._panel.named, self._scale
        if not named:
            return
        wanted = scale.positions(np.array([label_level(trace.estimates) for trace in named]))
        sizes = np.full(len(named), _LABEL_PIXELS / self._height * (scale.high - scale.low))
        heights = self._cells.add_each(
            "Label", self._numbers(spread(np.nan_to_num(wanted), sizes, scale.low, scale.high))
        )
        ends, axis = np.array([trace.places[trace.last] for trace in named]), self._panel.places
        places = self._cells.add_each("Position", np.minimum(ends + 0.01 * (axis.high - axis.low), axis.high - 1e-6))
        for trace, place, height in zip(named, places, heights, strict=True):
            yield self._label(trace.label, place, height, _name_shown("r", trace.text_colour, True))

    def reference_label(self, text: str) -> XYSeries:
        places, is_forest = self._panel.places, self._panel.is_forest
        place = self._cells.add(
            "Position", np.array([places.low + (1e-6 if is_forest else 0.06) * (places.high - places.low)])
        )
        return self._label(
            text, place, self._cells.add("Label", np.array([self._panel.reference])), _name_shown("t", INK, False)
        )

    def _numbers(self, positions: ArrayLike) -> Floats:
        return np.power(10.0, positions) if self._scale.log else np.array(positions, float)

    def _label(self, text: str, place: str, estimate: str, shown: DataLabelList) -> XYSeries:
        label = self._series(text or " ", place, estimate)
        label.dLbls = shown
        return label

    def _places(self, trace: Trace) -> str:
        if self._panel.places.categories or trace.bins is not None:
            return self._cells.add("Position", trace.places)
        return self._cells.of(trace, trace.place_column.name)

    def _filled(self, trace: Trace, name: str, places: Floats, base: str | int, colour: str) -> XYSeries:
        """A scatter chart cannot fill an area, but upright strokes as wide as each period do.

        Lines must show through them, since LibreOffice draws the first series over the rest.
        """
        share = np.diff(trace.bar_edges)[-1] / (self._panel.places.high - self._panel.places.low)
        strokes = self._cells.in_turn(trace, [base, trace.estimate_column.name, None])
        look = translucent_line(colour, 0.75 * share * self._width, 0.5)
        return self._series(name, self._cells.add("Position", places.repeat(3)), strokes, look)

    def _curve(self, trace: Trace, name: str, places: str, estimates: str) -> Iterator[XYSeries]:
        if has_bands(self._panel):
            colour = _paler(self._panel.band_colour(trace).colour)
            for limit in trace.limit_names:
                look = line(colour, 0.75, "solid" if limit in (trace.layer.limits or ()) else "sysDash")
                limits = self._cells.of(trace, limit, self._scale.log)
                yield self._series(f"{name}: {trace.table.column(limit).title}", places, limits, look)
        dash = "sysDash" if trace.layer.mark == "dashed" else _DASHES[trace.dashes]
        yield self._series(name, places, estimates, line(trace.colour, 1 if trace.is_long else 2, dash))

    def _points(self, trace: Trace, name: str, places: str, estimates: str) -> Iterator[XYSeries]:
        for names, width in ((trace.layer.outer_limits, 0.5), (trace.layer.limits, 2 if self._panel.is_forest else 1)):
            if names:
                bars = self._series(" to ".join(trace.table.column(each).title for each in names), places, estimates)
                minus, plus = (NumDataSource(NumRef(self._cells.distances(trace, each, self._scale))) for each in names)
                direction: Any = "x" if self._panel.is_forest else "y"
                look = line(_paler(trace.colour), width)
                bars.errBars = ErrorBars(direction, "both", "cust", True, plus, minus, spPr=look)
                vars(bars.errBars)["__elements__"] = _ERROR_BAR_ORDER
                yield bars
        points = self._series(name, places, estimates)
        size = 7 if self._panel.is_forest else 2 if trace.is_long else 3 if len(trace.places) > 40 else 5
        points.marker = _marker(trace.variant, size, trace.colour)
        yield points

    def _boxes(self, trace: Trace, name: str) -> XYSeries:
        """One line traces them all, lifting at each None. A corner is a side of the box, and a column."""
        median = trace.estimate_column.name
        lower, upper = trace.layer.limits or (median, median)
        least, most = trace.layer.outer_limits or (lower, upper)
        corners = [
            *((-1, median), (1, median), (1, upper), (-1, upper), (-1, lower), (1, lower), (1, median), (0, None)),
            *((0, upper), (0, most), (0, None), (0, lower), (0, least), (0, None)),
        ]
        sides, columns = zip(*corners, strict=True)
        places = self._cells.add("Position", np.add.outer(trace.places, _HALF_BOX * np.array(sides)).ravel())
        return self._series(name, places, self._cells.in_turn(trace, columns), line(trace.colour, 1.25))

    def _series(self, name: str, places: str, estimates: str, look: GraphicalProperties = _NO_LINE) -> XYSeries:
        x, y = (estimates, places) if self._panel.is_forest else (places, estimates)
        series = XYSeries(tx=SeriesLabel(v=cell_text(name)[:255]), spPr=look, marker=_NO_MARKER, smooth=False)
        series.xVal, series.yVal = AxDataSource(NumRef(x)), NumDataSource(NumRef(y))
        return series


@cache
def _name_shown(side: Any, colour: str, bold: bool) -> DataLabelList:
    return shared(DataLabelList(dLblPos=side, txPr=label_style(colour, bold), showSerName=True, **_ONLY_THE_NAME))


@cache
def _marker(variant: int, size: int, colour: str) -> Marker:
    fill = GraphicalProperties(solidFill=colour, ln=LineProperties(solidFill=colour))
    return shared(Marker(_MARKERS[variant], size, fill))


def _paler(colour: str) -> str:
    return bytes((part + 255) // 2 for part in bytes.fromhex(colour)).hex().upper()
