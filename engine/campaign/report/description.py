"""The series as it is, before any model: the paper's Figures 1 and 2."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from engine.campaign.inputs.series import Series
from engine.common.arrays import Floats
from engine.results.figures import Figure, Layer
from engine.results.names import Names
from engine.results.tables import Column, Table
from engine.timing.calendar import WEEKDAYS

_BOX_COLUMNS = (
    Column("variable", "Variable", "text", named="columns"),
    Column("group", "When", "text"),
    Column("periods", "Periods", "integer"),
    Column("mean", "Mean", decimals=1),
    Column("low", "Lower whisker", decimals=1),
    Column("first_quartile", "First quartile", decimals=1),
    Column("median", "Median", decimals=1),
    Column("third_quartile", "Third quartile", decimals=1),
    Column("high", "Upper whisker", decimals=1),
)


def description_results(series: Series, count: str, names: Names) -> Iterator[Table | Figure]:
    calendar = series.calendar
    variables = {count: series.counts}
    for name, exposure in series.exposures.items():
        variables[name] = np.where(exposure.known, exposure.values + exposure.origin, np.nan)[series.positions]
    # A user's column could be called "time", so the keys are our own.
    keys = dict(zip(variables, ["count", *(f"exposure_{place}" for place in range(1, len(variables)))], strict=True))
    columns = [
        Column(keys[name], names.column(name), decimals=2 * bool(np.nansum(each % 1)))
        for name, each in variables.items()
    ]
    block = {"time": calendar.labels[series.positions], **{keys[name]: each for name, each in variables.items()}}
    yield Table.of("series", "The series", "description", [calendar.column(), *columns], [block])
    layers = tuple(Layer("line", "series", "time", keys[name], panel=names.column(name)) for name in variables)
    caption = f"The count and each activity in every open {calendar.period}. A break in a line is missing data."
    yield Figure("series", "Counts and activity", "description", caption, "", "", layers)

    plotted = {name: each for name, each in variables.items() if name == count or not series.exposures[name].is_switch}
    if calendar.has_weekdays:
        yield from _boxes("weekday", plotted, calendar.weekdays[series.positions], WEEKDAYS, names)
    if calendar.unit == "h":
        yield from _boxes("hour", plotted, calendar.hours[series.positions], tuple(f"{h:02}" for h in range(24)), names)


def _boxes(
    cycle: str, variables: dict[str, Floats], groups: ArrayLike, labels: tuple[str, ...], names: Names
) -> Iterator[Table | Figure]:
    name, title = f"by_{cycle}", f"Counts and activity by {cycle}"
    blocks = [
        {"variable": variable, "group": label, **_box(known)}
        for variable, values in variables.items()
        for group, label in enumerate(labels)
        if len(known := values[np.equal(groups, group) & ~np.isnan(values)])
    ]
    yield Table.of(name, title, "description", _BOX_COLUMNS, blocks)
    # An activity that is off air most of the time has nothing but flat boxes.
    drawn = [each for each in variables if any(box["high"] != box["low"] for box in blocks if box["variable"] == each)]
    limits = ("first_quartile", "third_quartile"), ("low", "high")
    layers = tuple(
        Layer("boxes", name, "group", "median", "", *limits, where={"variable": each}, panel=names.column(each))
        for each in drawn
    )
    caption = "A box spans the quartiles, with the median marked. Whiskers reach the last value within 1.5 box lengths."
    if layers:
        yield Figure(name, title, "description", caption, cycle.capitalize(), "", layers)


def _box(values: Floats) -> dict[str, ArrayLike]:
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
    near = values[(values >= first - 1.5 * (third - first)) & (values <= third + 1.5 * (third - first))]
    quartiles = {"first_quartile": first, "median": median, "third_quartile": third}
    return {"periods": len(values), "mean": values.mean(), "low": near.min(), "high": near.max(), **quartiles}
