"""One panel of a figure as a native Excel chart."""

from openpyxl.chart import ScatterChart
from openpyxl.chart.axis import NumericAxis
from openpyxl.chart.layout import Layout, ManualLayout
from openpyxl.chart.legend import Legend, LegendEntry

from engine.export.drawing import Panel
from engine.export.excel.chart_axes import SMALL_TEXT, set_up_axis, title
from engine.export.excel.chart_cells import ChartCells
from engine.export.excel.chart_series import SeriesMaker
from engine.results.figures import Figure


def chart_of(panel: Panel, figure: Figure, cells: ChartCells, width: int, height: int) -> ScatterChart:
    """`width` and `height` are its size on the sheet, in pixels."""
    chart = ScatterChart(scatterStyle="lineMarker", varyColors=False)
    chart.title = title(panel.title or figure.title, heading=True)
    chart.roundedCorners, chart.visible_cells_only = False, False  # Filtering a table leaves its charts whole.
    flat = chart.x_axis = NumericAxis(axId=10, crossAx=20, axPos="b")
    place_axis, estimate_axis = (chart.y_axis, flat) if panel.is_forest else (flat, chart.y_axis)
    if panel.is_forest:
        set_up_axis(place_axis, panel.places, "", 0, grid=False)
        estimates = set_up_axis(estimate_axis, panel.estimates, figure.x_title, 8, grid=True)
        place_axis.scaling.orientation, estimate_axis.crosses, estimate_axis.tickLblPos = "maxMin", "max", "high"
    else:
        set_up_axis(place_axis, panel.places, figure.x_title, min(width // 90, 9), grid=False)
        estimates = set_up_axis(estimate_axis, panel.estimates, figure.y_title, 6, grid=True)
    if panel.reference is not None:  # The other axis, moved there, is the reference line.
        place_axis.crosses, place_axis.crossesAt = None, panel.reference

    maker, listed = SeriesMaker(panel, estimates, cells), {traces[-1] for traces in panel.legend.values()}
    series, in_legend = [], set()
    for trace in panel.traces:
        series += maker.marks(trace)
        if trace in listed:
            in_legend.add(len(series) - 1)
    if panel.places.categories:
        series += maker.category_labels(len(panel.places.categories) if panel.is_forest else width / 60)
        chart.layout = _room_for_labels(panel, width, height)
    chart.series = series
    entries = [LegendEntry(place, delete=True) for place in range(len(series)) if place not in in_legend]
    chart.legend = Legend("b", entries, overlay=False, txPr=SMALL_TEXT) if listed else None
    return chart


def _room_for_labels(panel: Panel, width: int, height: int) -> Layout:
    left = min(6.5 * max(map(len, panel.places.categories)) + 30, width / 2) if panel.is_forest else 80
    top, bottom = 42, 62 + 26 * bool(panel.legend)
    across, down = 1 - (left + 25) / width, 1 - (top + bottom) / height
    return Layout(ManualLayout("inner", "edge", "edge", x=left / width, y=top / height, w=across, h=down))
