"""Controls and sections that both models have."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import asdict

from engine.recipe.analysis import Outcome
from engine.recipe.base import Time, TimeParts
from engine.results.names import Names
from gui.panels.context import Context, Options, Suits, columns, fixed, is_category, is_date, is_number
from gui.panels.display_names import DisplayNames
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice, Ticks, column_choice
from gui.panels.editors.compound import Converted, Either, Part, Parts
from gui.panels.editors.rows import Rows
from gui.panels.editors.simple import Number, Text
from gui.panels.form import Field, Section

_TIME_PARTS = {
    None: "No separate month or week",
    "month": "Month is in",
    "quarter": "Quarter is in",
    "third": "Third of the year is in",
    "half": "Half-year is in",
    "week": "ISO week is in",
    "epi_week": "Epi week is in",
}
_SplitTime = tuple[str, str | None, str]  # The column, which part a second column holds, and that column.


def _split(time: Time) -> _SplitTime:
    if isinstance(time, str):
        return time, None, ""
    parts = ((part, column) for part, column in asdict(time).items() if part != "year" and column is not None)
    part, column = next(parts, (None, ""))
    return time.year, part, column


def _join(split: _SplitTime) -> Time:
    column, part, other = split
    return TimeParts(column, **{part: other}) if part else column


def _may_be_a_year(context: Context) -> bool:
    column = context.column(context.whole[0])
    return bool(context.whole[1] or (column and column.kind != "date"))


def time_editor() -> Editor:
    parts = Parts(
        [Part("0", "", column_choice(is_date))],
        [
            Part("1", "second part", Choice(fixed(_TIME_PARTS)), shown=_may_be_a_year),
            Part("2", "second column", column_choice(is_number), shown=lambda context: context.whole[1]),
        ],
    )
    return Converted(parts, _split, _join)


def automatic_or_ticked(automatic: Mapping[Any, str], options: Options) -> Editor:
    return Either(fixed(automatic), "Those that I tick", lambda _: (), Ticks(options))


def basis_size_editor() -> Editor:
    return Number(4, 200, none="Automatic")


def replicates_editor() -> Editor:
    return Number(0, 100_000, step=500)


def seed_editor() -> Editor:
    return Number(0, 2**32 - 1)


def _confidence_editor() -> Editor:
    return Converted(
        Number(50, 99.9, decimals=3, suffix="%"),
        lambda level: round(100 * level, 3),
        lambda shown: round(shown / 100, 5),
    )


def _gaps(context: Context) -> Mapping[Any, str]:
    names = Names(context.analysis.words)
    return {None: "Let the data choose"} | {name: names.column(name) for name in context.survey.factors}


def closing_sections(outcome_row: Callable[[], Editor], is_outcome: Suits) -> list[Section]:
    """The settings that belong to the analysis, whichever its model."""

    def outcomes() -> Editor:
        return Rows(outcome_row, "Add an outcome…", lambda _, name: Outcome(name), columns(is_outcome, unused=True))

    return [
        Section(
            "Repeat by region or outcome",
            [
                Field("repeat.by", lambda: column_choice(is_category, "Do not repeat")),
                Field("repeat.outcomes", outcomes),
            ],
            opens=lambda context: context.analysis.repeat.by or context.analysis.repeat.outcomes,
        ),
        Section(
            "Names and wording",
            [
                Field("words.gap", lambda: Choice(_gaps), shown=lambda context: context.survey.factors),
                Field("words.noun", lambda: Text("Such as calls, or adults")),
                Field("words.currency", lambda: Text("Such as $, £ or kr"), shown=lambda context: context.counts.spend),
                Field("words.source", lambda: Text("The names of the data files")),
                Field("words.columns", DisplayNames, path="words"),
            ],
        ),
        Section(
            "Title and confidence", [Field("title", lambda: Text("Untitled")), Field("confidence", _confidence_editor)]
        ),
    ]
