"""A survey's time points, as the recipe writes them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.results.decimal_years import dates_from_years
from engine.results.formats import texts
from gui.panels.context import Context, Options


def time_points(none: str = "") -> Options:
    """From the latest results, or from the time column before there are any. `none` labels the default."""
    return lambda context: {None: none, **_points(context)} if none else _points(context)


def _points(context: Context) -> Mapping[Any, str]:
    direct = context.table("direct")
    if direct is None:
        column = context.column(context.survey.time if isinstance(context.survey.time, str) else None)
        if not column or column.kind == "text":
            return {}
        return {
            float(column.codes.get(text, text)) if column.kind == "number" else text: text for text in column.levels
        }
    times, shown = np.unique(direct["time"]), direct.column("time")
    if shown.kind == "time":
        return dict(zip(times.tolist(), texts(shown, times), strict=True))
    monthly = shown.kind == "month"
    dates = np.datetime_as_string(dates_from_years(times, monthly), "M" if monthly else "D")
    return {date: date for date in dates.tolist()}
