"""Places every figure's charts down one sheet, on a grid of cells, so that none overlap or cross a page."""

from collections.abc import Iterator
from dataclasses import replace

from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.worksheet.pagebreak import Break

from engine.export.drawing import Drawing, Panel
from engine.export.excel.book import Book, write
from engine.export.excel.chart_cells import ChartCells
from engine.export.excel.charts import chart_of
from engine.work import Work

_COLUMNS, _COLUMN_WIDTH, _COLUMN_PIXELS = 12, 11, 82
_ROW_POINTS, _ROW_PIXELS = 15, 20
_PAGE_POINTS = 940  # What fits on A4 or Letter once the sheet is scaled to one page wide.
_FOREST_ROWS = 35
_MOST_TRACES = 70  # Each takes up to three series, and a chart holds 255.


class ChartSheet:
    def __init__(self, book: Book, name: str) -> None:
        self.sheet = book.add_sheet(name, [_COLUMN_WIDTH] * _COLUMNS)
        self.sheet.sheet_format.defaultRowHeight, self.sheet.sheet_format.customHeight = _ROW_POINTS, True
        self._row, self._page_used = 1, 0.0

    def add(self, drawing: Drawing, cells: ChartCells, work: Work) -> int:
        """Returns the row of its heading."""
        figure, heading_row = drawing.figure, self._row
        panels = [piece for panel in drawing.panels for piece in _pieces(panel)]
        across = 1 if len(panels) == 1 or drawing.needs_full_width else 2 if len(panels) in (2, 4) else 3
        span = _COLUMNS // across
        write(self.sheet, heading_row, 1, figure.title, "Heading", _COLUMNS)
        write(self.sheet, heading_row + 1, 1, figure.caption, "Footnote", _COLUMNS)
        self._row += 2
        for first in range(0, len(panels), across):
            rows = 7 if panels[first].is_strip else 21 if sum(not each.is_strip for each in panels) == 1 else 15
            rows = len(panels[first].places.categories) + 7 if panels[first].is_forest else rows
            self._keep_together(self._row if first else heading_row, self._row + rows)
            for column, panel in enumerate(panels[first : first + across]):
                work.progress()
                chart = chart_of(panel, figure, cells, span * _COLUMN_PIXELS, rows * _ROW_PIXELS)
                corners = ((column * span, self._row - 1), ((column + 1) * span, self._row - 1 + rows))
                chart.anchor = TwoCellAnchor("twoCell", *(AnchorMarker(col=x, row=y) for x, y in corners))
                self.sheet.add_chart(chart)
            self._row += rows
        self.sheet.print_area = f"A1:L{self._row}"
        self._row += 1
        self._page_used += _ROW_POINTS
        return heading_row

    def _keep_together(self, first_row: int, end_row: int) -> None:
        sized = self.sheet.row_dimensions
        points = sum(sized[row].height if row in sized else _ROW_POINTS for row in range(first_row, end_row))
        if self._page_used and self._page_used + points > _PAGE_POINTS:
            self.sheet.row_breaks.append(Break(first_row - 1))
            self._page_used = 0
        self._page_used += points


def _pieces(panel: Panel) -> Iterator[Panel]:
    """A long forest is cut into pages, and a panel with more series than Excel allows into several charts."""
    if not panel.is_forest:
        for first in range(0, len(panel.traces), _MOST_TRACES):
            yield replace(panel, traces=panel.traces[first : first + _MOST_TRACES])
        return
    for first in range(0, len(panel.places.categories), _FOREST_ROWS):
        categories = panel.places.categories[first : first + _FOREST_ROWS]
        traces = []
        for trace in panel.traces:
            if (kept := (trace.places >= first) & (trace.places < first + _FOREST_ROWS)).any():
                traces.append(replace(trace, rows=trace.rows[kept], places=trace.places[kept] - first))
        places = replace(panel.places, high=len(categories) - 0.5, categories=categories)
        yield replace(panel, traces=tuple(traces), places=places)
