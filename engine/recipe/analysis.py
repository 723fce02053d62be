"""The whole recipe. Results follow from it, the data and the seed alone."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from engine.recipe.base import Level, Record
from engine.recipe.counts import Counts
from engine.recipe.data import Data
from engine.recipe.survey import Answer, Survey

FORMAT = 1


class Outcome(Record, frozen=True):
    """A survey outcome with its event, or a count column."""

    column: str
    event: Level | None = None
    answers: dict[str, Answer] = {}


class Repeat(Record, frozen=True):
    """The same analysis for each value of the column `by`, for each further outcome, or for both."""

    by: str | None = None
    outcomes: tuple[Outcome, ...] = ()


class Analysis(Record, frozen=True):
    format: int = FORMAT
    title: str = ""
    data: Data = Data()
    survey: Survey | None = None
    counts: Counts | None = None
    confidence: Annotated[float, Meta(ge=0.5, le=0.999)] = 0.95
    repeat: Repeat = Repeat()
    figure_titles: dict[str, str] = {}  # By figure name. A display choice: it never makes results stale.
    confirmed: tuple[str, ...] = ()  # The doubts about the data that the user has settled.

    def columns(self) -> tuple[str, ...]:
        """The prepared columns that a run needs, each once."""
        model = self.survey or self.counts
        named = (*(model.columns() if model else ()), self.repeat.by, *(each.column for each in self.repeat.outcomes))
        return tuple(dict.fromkeys(filter(None, named)))

    def named_values(self) -> Iterator[str]:
        """The cells' values that its steps and its outcome name, which may be text typed in the wrong place."""
        for step in self.data.steps:
            yield from map(str, step.named_values())
        for outcome in filter(None, (self.survey, *self.repeat.outcomes)):
            yield from outcome.answers
