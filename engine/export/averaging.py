"""Long series in fewer values: averages, where a daily or weekly cycle would hide all else, and thinned curves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.export.traces import Trace
from engine.results.formats import DAY_ZERO

AVERAGES = {"day": "Daily averages", "week": "Weekly averages", "month": "Monthly averages"}

_DAYS = {"day": 1, "week": 7, "month": 30.4}
_MOST_VALUES = 300
_MONDAY = 2  # As a spreadsheet counts days.


def averaging_period(traces: Sequence[Trace], seen: float) -> str:
    """The shortest that leaves few enough values in the share of the axis that is `seen`, or "" if none is needed.

    Intervals are never averaged, since the average of limits is no limit of the average.
    """
    longest = max(traces, key=lambda trace: len(trace.rows))
    dated = longest.place_column.kind in ("date", "datetime")
    if not dated or len(longest.rows) * seen <= _MOST_VALUES or any(trace.limit_names for trace in traces):
        return ""
    if (step := np.median(np.diff(longest.places))) > 1:
        return ""
    days = np.ptp(longest.places) * seen
    return next((name for name, length in _DAYS.items() if length > step and days <= _MOST_VALUES * length), "month")


def thinned(trace: Trace) -> Trace:
    """A long, smooth curve through fewer of its rows, if no line then moves by a thousandth of its range."""
    if not trace.is_line or trace.layer.gap_to or trace.bins is not None or len(trace.rows) <= 3 * _MOST_VALUES:
        return trace
    kept = np.linspace(0, len(trace.rows) - 1, _MOST_VALUES).round().astype(int)
    for name in (trace.estimate_column.name, *trace.limit_names):
        numbers = trace.numbers(name)
        if not np.isfinite(numbers).all():
            return trace
        moved = np.abs(np.interp(trace.places, trace.places[kept], numbers[kept]) - numbers).max()
        if moved > 1e-3 * np.ptp(numbers) + 1e-12 * np.abs(numbers).max():
            return trace
    return replace(trace, rows=trace.rows[kept], places=trace.places[kept])


def averaged(trace: Trace, period: str) -> Trace:
    """Each period is placed at its start. A part of one at either end would look like a jump, and is left out."""
    days, zero = np.floor(trace.places).astype(int), np.datetime64(DAY_ZERO, "D")
    if period == "month":
        days = ((zero + days.astype("m8[D]")).astype("M8[M]").astype("M8[D]") - zero).astype(int)
    elif period == "week":
        days -= (days - _MONDAY) % 7
    starts, offsets, sizes = np.unique(days, return_index=True, return_counts=True)
    known = np.add.reduceat(1 * np.isfinite(trace.estimates), offsets)
    whole = known >= 0.9 * np.median(known)
    whole[1:-1] = True
    bins = np.cumsum(sizes[whole]) - sizes[whole]
    return replace(trace, rows=trace.rows[np.repeat(whole, sizes)], places=starts[whole].astype(float), bins=bins)
