"""The settings for what comes next: a forecast, another budget, and quitters."""

from collections.abc import Mapping
from typing import Any

from engine.recipe.counts import MOST_FORECAST_PERIODS, Forecast, Quits, Rate
from gui.panels.context import Context
from gui.panels.editors.base import Editor
from gui.panels.editors.compound import Converted, Part, Parts
from gui.panels.editors.rows import Rows
from gui.panels.editors.simple import Name, Number
from gui.panels.form import Field, Section


def _as_percent(number: Number) -> Editor:
    return Converted(
        number,
        lambda share: None if share is None else round(100 * share, 6),
        lambda percent: None if percent is None else round(percent / 100, 8),
    )


def _forecast_editor() -> Editor:
    periods = Number(1, MOST_FORECAST_PERIODS, none="No forecast")
    return Converted(periods, lambda each: each and each.periods, lambda each: each and Forecast(each))


def _plan_editor() -> Editor:
    def row() -> Editor:
        scale = _as_percent(Number(0, 1000, 10, decimals=1, suffix="% of what ran"))
        return Parts([Part("0", "", Name(lambda _, name: name))], [Part("1", "amount", scale)])

    def unchanged(context: Context) -> Mapping[Any, str]:
        return {name: name for name in context.counts.exposures if name not in context.counts.what_if}

    return Rows(row, "Change the budget of…", lambda _, name: (name, 1.0), unchanged)


def _rate_editor() -> Editor:
    def percent(none: str) -> Editor:
        return _as_percent(Number(0.1, 100, decimals=1, none=none, suffix="%"))

    def has_value(context: Context) -> bool:
        return bool(context.whole.value)

    parts = Parts(
        [Part("value", "rate", percent("Not given"))],
        [
            Part("low", "lowest", percent("Same"), "from", has_value),
            Part("high", "highest", percent("Same"), "to", has_value),
        ],
    )
    return Converted(
        parts, lambda each: each if isinstance(each, Rate) else Rate(each), lambda rate: rate.value and rate
    )


def planning_section() -> Section:
    def has_campaign(context: Context) -> object:
        return context.counts.exposures or context.counts.events or context.counts.quits != Quits()

    fields = [
        Field("counts.forecast", _forecast_editor),
        Field("counts.what_if", _plan_editor, shown=lambda context: context.counts.exposures or context.counts.what_if),
        Field(
            "counts.budget",
            lambda: Number(1, 1e12, 1000, none="What was spent"),
            shown=lambda context: context.counts.spend or context.counts.budget is not None,
        ),
        Field("counts.quits.enrolment", _rate_editor, shown=has_campaign),
        Field("counts.quits.quit", _rate_editor, shown=has_campaign),
    ]
    return Section("Forecast, budget and quitters", fields)
