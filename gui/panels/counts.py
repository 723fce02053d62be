"""The count model's settings."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from engine.recipe.analysis import Analysis
from engine.recipe.base import time_columns
from engine.recipe.counts import Event, Span
from gui.panels import shared
from gui.panels.context import Context, columns, fixed, is_category, is_number, is_quantity
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice, Ticks, column_choice
from gui.panels.editors.compound import Converted, Either, Part, Parts
from gui.panels.editors.rows import Rows, column_list
from gui.panels.editors.simple import Check, Date, Name, Number, Text
from gui.panels.flagged import FlaggedPeriods, undecided
from gui.panels.form import Field, Section
from gui.panels.holidays import Holidays
from gui.panels.planning import planning_section
from gui.worker import Worker

_WEEKDAYS = {day: day for day in ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")}
_CYCLES = {"weekday": "Day of the week", "hour": "Hour of the day", "season": "Time of year"}
_FORMS = {
    "auto": "Automatic",
    "additive": "Additive: adds a number",
    "multiplicative": "Multiplicative: adds a percentage",
    "zero_inflated": "Zero-inflated: for many zeros",
}
_CARRY_OVER = {"curve": "Changes over time", "constant": "Constant", "none": "None"}
_BASELINES = {
    None: "Automatic",
    "curve": "Smooth curve",
    "line": "Straight line",
    "constant": "Constant",
    "none": "None",
}
_POLICIES = {
    "auto": "The level, the slope or both",
    "level": "Only the level",
    "slope": "Only the slope",
    "both": "The level and the slope",
    "fades": "An effect that fades",
}
_RESAMPLING = {"residual": "Resample the residuals", "parametric": "Simulate from the model"}


def _exposures(context: Context) -> Mapping[Any, str]:
    """Events whose impact is wanted are exposures too."""
    events = (event.name for event in context.counts.events if event.exposure)
    return {name: name for name in (*context.counts.exposures, *events)}


def _first_date(context: Context) -> str:
    column = context.column(next(iter(time_columns(context.counts.time)), None))
    return str(column.minimum) if column else ""


def _dates(has_end: Callable[[Context], object] = lambda _: True) -> list[Part]:
    end = Date("Same day", lambda context: context.whole.start, blank=None)
    return [Part("start", "from", Date("YYYY-MM-DD", _first_date)), Part("end", "to", end, "to", has_end)]


def _spans(name_prompt: str) -> Editor:
    def row() -> Editor:
        parts = Parts(_dates(), [Part("name", "name", Text(name_prompt))])
        return Converted(parts, lambda each: Span(each) if isinstance(each, str) else each, lambda span: span)

    return Rows(row, "+ Add a period", lambda *_: Span(""))


def _one_series(context: Context) -> bool:
    return not context.counts.markets


def _markets(context: Context) -> Mapping[Any, str]:
    return {name: name for name in context.levels(context.counts.markets)}


def _event_row() -> Editor:
    def unchosen(context: Context) -> Mapping[Any, str]:
        return {name: name for name in _markets(context) if name not in places.value}

    places = Rows(lambda: Name(lambda _, name: name), "Only in the market…", lambda _, name: name, unchosen)
    return Parts(
        [Part("name", "name", Text("Name"))],
        _dates(has_end=lambda context: not context.whole.lasting or context.whole.end),
        [Part("lasting", "lasting", Check("Lasts from then on"))],
        [Part("exposure", "impact wanted", Check("Estimate its impact too"))],
        [Part("markets", "markets", places, shown=lambda context: context.counts.markets or context.whole.markets)],
    )


def _events_editor() -> Editor:
    return Rows(_event_row, "+ Add an event", lambda context, _: Event(f"Event {len(context.counts.events) + 1}", ""))


def _spend_editor() -> Editor:
    def row() -> Editor:
        amount = Either(columns(is_quantity), "A total that I type", lambda _: 0.0, Number(0, 1e12, 1000, decimals=2))
        return Parts([Part("0", "", Name(lambda _, name: name))], [Part("1", "spending", amount)])

    def unpriced(context: Context) -> Mapping[Any, str]:
        return {name: name for name in _exposures(context) if name not in context.counts.spend}

    return Rows(row, "Add the cost of…", lambda _, name: (name, ""), unpriced)


def _steps(context: Context) -> Mapping[Any, str]:
    """Lasting events, and columns with only two values, which may be steps."""
    counts = context.counts
    named = (
        name for name in (*counts.exposures, *counts.controls) if (each := context.column(name)) and each.distinct == 2
    )
    return {name: name for name in (*named, *(event.name for event in counts.events if event.lasting))}


def _policies_editor() -> Editor:
    def row() -> Editor:
        return Parts([Part("0", "", Name(lambda _, name: name))], [Part("1", "effect", Choice(fixed(_POLICIES)))])

    def unsettled(context: Context) -> Mapping[Any, str]:
        return {name: name for name in _steps(context) if name not in context.counts.policies}

    return Rows(row, "Choose for…", lambda _, name: (name, "auto"), unsettled)


def _forget_removed(before: Context, after: Context) -> Analysis:
    """An exposure that leaves the model leaves the lists that name it."""
    counts, gone = after.counts, _exposures(before).keys() - _exposures(after).keys()
    varying = tuple(name for name in counts.varying if name not in gone)
    spend = {name: amount for name, amount in counts.spend.items() if name not in gone}
    ended = _steps(before).keys() - _steps(after).keys()
    policies = {name: effect for name, effect in counts.policies.items() if name not in ended}
    what_if = {name: scale for name, scale in counts.what_if.items() if name not in gone}
    counts = replace(counts, varying=varying, spend=spend, policies=policies, what_if=what_if)
    return replace(after.analysis, counts=counts)


def counts_sections(worker: Worker) -> list[Section]:
    main = [
        Field("counts.count", lambda: column_choice(is_quantity)),
        Field("counts.time", shared.time_editor),
        Field("counts.markets", lambda: column_choice(is_category, "Only one")),
        Field("counts.exposures", lambda: column_list(is_quantity), then=_forget_removed),
        Field("counts.controls", lambda: column_list(is_number), then=_forget_removed),
        Field("counts.spend", _spend_editor),
    ]
    unusual = [
        Field("counts.flagged", FlaggedPeriods, shown=undecided, path="counts"),
        Field("counts.exclude", lambda: _spans("Reason (optional)")),
        Field("counts.closed", lambda: _spans("Reason (optional)")),
        Field("counts.closed_weekdays", lambda: Ticks(fixed(_WEEKDAYS), across=4)),
    ]
    calendar = [
        Field("counts.holidays", lambda: Holidays(worker)),
        Field("counts.events", _events_editor, then=_forget_removed),
        Field("counts.policies", _policies_editor, shown=lambda context: _steps(context) or context.counts.policies),
    ]
    impact = [
        Field("counts.periods", lambda: _spans("Name (optional)")),
        Field(
            "counts.varying",
            lambda: Ticks(_exposures),
            shown=lambda context: _exposures(context) or context.counts.varying,
        ),
        Field("counts.exposure_lags", lambda: Number(0, 1000, none="Automatic")),
    ]
    advanced = [
        Field("counts.form", lambda: Choice(fixed(_FORMS))),
        Field("counts.carry_over", lambda: Choice(fixed(_CARRY_OVER))),
        Field("counts.baseline", lambda: Choice(fixed(_BASELINES))),
        Field("counts.cycles", lambda: shared.automatic_or_ticked({None: "Automatic"}, fixed(_CYCLES))),
        Field("counts.population", lambda: column_choice(is_quantity, "None")),
        Field("counts.basis_size", shared.basis_size_editor),
        Field("counts.bootstrap", shared.replicates_editor, shown=_one_series),
        Field("counts.resampling", lambda: Choice(fixed(_RESAMPLING)), shown=_one_series),
        Field("counts.seed", shared.seed_editor),
    ]
    return [
        Section("Counts and advertising", main, opens=lambda _: True),
        Section("Gaps and closed days", unusual, opens=lambda c: undecided(c) or c.counts.exclude or c.counts.closed),
        Section("Holidays and events", calendar, opens=lambda context: context.counts.events),
        planning_section(),
        Section("Impact in detail", impact),
        Section("Advanced", advanced),
        *shared.closing_sections(lambda: Parts([Part("column", "", Name())]), is_quantity),
    ]
