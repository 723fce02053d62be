"""Places every figure's charts down one sheet, on a grid of cells, so that none overlap or cross a page."""

import math
from collections.abc import Iterator
from dataclasses import replace

from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor

from engine.export.averaging import thinned
from engine.export.drawing import Drawing, Panel
from engine.export.excel.book import Book
from engine.export.excel.chart_cells import ChartCells
from engine.export.excel.charts import Frame, chart_of, key_of
from engine.export.excel.prose import PAGE_POINTS, ROW_POINTS, ProseSheet
from engine.work import Work

COLUMNS, _COLUMN_WIDTH, _COLUMN_PIXELS = 12, 9, 68
_ROW_PIXELS = 20
_FOREST_ROWS = 35
_MOST_TRACES = 70  # Each takes up to three series, and a chart holds 255.


class ChartSheet(ProseSheet):
    def __init__(self, book: Book, name: str) -> None:
        super().__init__(book, name, [_COLUMN_WIDTH] * COLUMNS)
        self.sheet.sheet_format.defaultRowHeight, self.sheet.sheet_format.customHeight = ROW_POINTS, True

    def add(self, drawing: Drawing, cells: ChartCells, work: Work, heading: str = "") -> int:
        """Returns its first row. Each chart has its own titles, so only several together need a heading's."""
        first_row = self.row + 1
        panels = [piece for panel in drawing.panels for piece in _pieces(panel)]
        across = 1 if len(panels) == 1 or drawing.needs_full_width else 2
        span, lone = COLUMNS // across, sum(not panel.is_strip for panel in panels) == 1
        if title := ". ".join(filter(None, [heading, "" if lone else drawing.figure.title])):
            self.line(title, "Heading")
        if heading and drawing.figure.caption:
            self.line(drawing.figure.caption, "Footnote")
        key = key_of(drawing)
        frames = [Frame(drawing, panel, span * _COLUMN_PIXELS, lone, key) for panel in panels]
        tiers = [frames[first : first + across] for first in range(0, len(frames), across)]
        heights = [math.ceil(max(frame.height for frame in tier) / _ROW_PIXELS) for tier in tiers]
        fits_a_page = self.height(first_row, self.row + sum(heights)) <= PAGE_POINTS
        self.keep_together(first_row, self.row + (sum(heights) if fits_a_page else heights[0]))
        for tier, rows in zip(tiers, heights, strict=True):
            if tier is not tiers[0]:
                self.keep_together(self.row + 1, self.row + rows)
            for column, frame in enumerate(tier):
                work.progress()
                chart = chart_of(frame, cells, rows * _ROW_PIXELS)
                corners = ((column * span, self.row), ((column + 1) * span, self.row + rows))
                chart.anchor = TwoCellAnchor("twoCell", *(AnchorMarker(col=x, row=y) for x, y in corners))
                self.sheet.add_chart(chart)
            self.row += rows
        self.row += 1
        return first_row

    def finish(self) -> None:
        self.sheet.print_area = f"A1:L{self.row}"


def _pieces(panel: Panel) -> Iterator[Panel]:
    """A long forest is cut into pages, and a panel with more series than Excel allows into several charts."""
    if not panel.is_forest:
        for first in range(0, len(panel.traces), _MOST_TRACES):
            yield replace(panel, traces=tuple(map(thinned, panel.traces[first : first + _MOST_TRACES])))
        return
    for first in range(0, len(panel.places.categories), _FOREST_ROWS):
        categories = panel.places.categories[first : first + _FOREST_ROWS]
        traces = []
        for trace in panel.traces:
            if (kept := (trace.places >= first) & (trace.places < first + _FOREST_ROWS)).any():
                traces.append(replace(trace, rows=trace.rows[kept], places=trace.places[kept] - first))
        places = replace(panel.places, high=len(categories) - 0.5, categories=categories)
        yield replace(panel, traces=tuple(traces), places=places)
