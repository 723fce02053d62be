"""What to say about the mark under the pointer."""

import numpy as np
from PySide6.QtCore import QPointF

from engine.export.drawing import Panel
from engine.export.traces import Trace
from engine.results.formats import cell_texts, number_text
from gui.plots.marks import View


def nearest_mark(panel: Panel, view: View, pointer: QPointF) -> tuple[QPointF, list[str]] | None:
    """Where it is, and its row of the table as lines of text."""
    along, across = (pointer.y(), pointer.x()) if view.is_forest else (pointer.x(), pointer.y())
    weight = 1000 if view.is_forest else 4  # So that the read-out follows the row or time that is pointed at.
    best, least = None, np.inf
    for trace in panel.traces:
        places, heights = view.along(trace.places), view.heights(trace.estimates)
        distances = np.nan_to_num(weight * np.abs(places - along) + np.abs(heights - across), nan=np.inf)
        row = int(distances.argmin())
        if distances[row] < least:
            least = distances[row]
            best = trace, row, view.point(float(places[row]), float(heights[row]))
    if best is None:
        return None
    trace, row, centre = best
    heading = ", ".join(filter(None, [panel.title, trace.label]))
    return centre, [*filter(None, [heading]), *_lines(trace, row)]


def _lines(trace: Trace, row: int) -> list[str]:
    place, estimate = trace.place_column, trace.estimate_column
    if trace.bins is not None:
        ends = cell_texts(trace.table, place, np.split(trace.rows, trace.bins[1:])[row][[0, -1]])
        return [" to ".join(ends), f"{estimate.title}, average: {number_text(estimate, trace.estimates[row])}"]
    paired = trace.table.limits_of(estimate.name)
    others = (column for column in map(trace.table.column, trace.limit_names) if column not in paired)
    return [
        f"{each.title}: {cell_texts(trace.table, each, trace.rows[[row]])[0]}" for each in (place, estimate, *others)
    ]
