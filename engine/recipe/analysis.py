"""The whole recipe. Results follow from it, the data and the seed alone."""

from collections.abc import Iterator
from typing import Annotated, TypeVar

from msgspec import Meta
from msgspec.structs import replace

from engine.recipe.base import Level, Record
from engine.recipe.counts import Counts
from engine.recipe.data import Data
from engine.recipe.survey import Answer, Survey

FORMAT = 1
PRESENTATION = ("title", "figure_titles", "words", "briefing", "close_ups")  # These never make results stale.

T = TypeVar("T")


class Outcome(Record, frozen=True):
    """A survey outcome with its event, or a count column."""

    column: str
    event: Level | None = None
    answers: dict[str, Answer] = {}


class Repeat(Record, frozen=True):
    """The same analysis for each value of the column `by`, for each further outcome, or for both."""

    by: str | None = None
    outcomes: tuple[Outcome, ...] = ()


class Words(Record, frozen=True):
    """The user's own words for the results, and what leads. They change no estimate."""

    columns: dict[str, str] = {}  # The outcome, the exposures and the events too.
    groups: dict[str, dict[str, str]] = {}  # By column, and then by level.
    noun: str = ""  # What is counted or who was asked, in the plural: "calls", "adults".
    currency: str = ""
    source: str = ""
    gap: str | None = None  # The column whose gap leads the answer. None lets the data choose.

    def naming(self, column: str, level: str | None, name: str) -> "Words":
        """With another name for a column, or for one of its levels. An empty one restores the usual name."""
        if level is None:
            return replace(self, columns=_filled(self.columns | {column: name}))
        levels = _filled(self.groups.get(column, {}) | {level: name})
        return replace(self, groups=_filled(self.groups | {column: levels}))


def _filled(entries: dict[str, T]) -> dict[str, T]:
    return {key: value for key, value in entries.items() if value}


class Analysis(Record, frozen=True):
    format: int = FORMAT
    title: str = ""
    data: Data = Data()
    survey: Survey | None = None
    counts: Counts | None = None
    confidence: Annotated[float, Meta(ge=0.5, le=0.999)] = 0.95
    repeat: Repeat = Repeat()
    figure_titles: dict[str, str] = {}  # By figure name.
    confirmed: tuple[str, ...] = ()  # The doubts about the data that the user has settled.
    words: Words = Words()
    briefing: dict[str, bool] = {}  # By "figure:NAME" or "table:NAME": whether it goes in, where not as usual.
    close_ups: tuple[str, ...] = ()  # Figures whose axis need not reach zero.

    def presented_as(self, other: "Analysis") -> "Analysis":
        return replace(self, **{key: getattr(other, key) for key in PRESENTATION})

    def columns(self) -> tuple[str, ...]:
        """The prepared columns that a run needs, each once."""
        model = self.survey or self.counts
        named = (*(model.columns() if model else ()), self.repeat.by, *(each.column for each in self.repeat.outcomes))
        return tuple(dict.fromkeys(filter(None, named)))

    def named_values(self) -> Iterator[str]:
        """The cells' values that its steps, outcome and words name, which may be text typed in the wrong place."""
        for step in self.data.steps:
            yield from map(str, step.named_values())
        for outcome in filter(None, (self.survey, *self.repeat.outcomes)):
            yield from outcome.answers
        for levels in self.words.groups.values():
            yield from levels
