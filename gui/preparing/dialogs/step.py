"""A dialog that makes or changes one step."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from engine.common.problems import Note
from engine.data.summary import ColumnSummary
from engine.recipe.data import Data, Step
from engine.recipe.steps import ColumnStep
from engine.text.phrases import counted
from engine.work import Work
from gui.panels.context import Suits
from gui.panels.editors.choice import column_choice
from gui.panels.editors.simple import Text
from gui.preparing import jobs
from gui.preparing.dialogs.base import Draft, DraftDialog, Line, Trial, require
from gui.worker import Worker

if TYPE_CHECKING:
    from engine.data.profiling.review import Review

OnColumn = TypeVar("OnColumn", bound=ColumnStep)

_MOST_LEVELS_SHOWN = 12


class StepDialog(DraftDialog[Draft]):
    """`data` holds the steps before this one, and `columns` are what they leave."""

    replaces = 0  # How many of the steps just before it give way to its own.

    def __init__(self, worker: Worker, data: Data, draft: Draft, columns: jobs.Columns, parent: QWidget) -> None:
        self.data = data
        super().__init__(worker, draft, columns, parent)
        self.revise(self.counted_in_full())

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> Draft:
        """A new step, for the column that is selected on the page."""
        raise NotImplementedError

    def listed_columns(self) -> Sequence[str]:
        """The columns whose values the dialog lists, which must come from every row."""
        return ()

    def with_values(self) -> Draft:
        """The draft, made to cover the values of the listed columns."""
        return self.draft

    def check(self) -> None:
        """Raises InputError while the draft is unfinished."""

    def steps(self) -> tuple[Step, ...]:
        return (cast(Step, self.draft),)

    def markets(self) -> str | None:
        """A column that the user has said holds markets, for the model to take up."""
        return None

    def counted_in_full(self) -> Draft:
        names = self.listed_columns()
        if not any(column.sampled for column in map(self.column, names) if column):
            return self.with_values()
        self.load(partial(jobs.columns, self.data, names), self._take_columns)
        return self.draft

    def settled(self, before: Draft, path: str) -> Draft:
        return self.counted_in_full()

    def require_free(self, name: str | None) -> None:
        require(not self.column(name), f'There is already a column "{name}". Give the new one another name.')

    def trial(self) -> Trial:
        self.check()
        steps = self.steps()
        doubts = [
            _doubt(column) for column in map(self.column, steps[-1].amounts()) if column and column.suspect_codes()
        ]
        return partial(_try, replace(self.data, steps=(*self.data.steps, *steps)), len(steps), doubts)

    def _take_columns(self, columns: jobs.Columns) -> None:
        self.columns = columns
        self.revise(self.with_values())


class ColumnDialog(StepDialog[OnColumn]):
    """For a step that lists one column's values, and starts afresh when another is chosen."""

    record: type[OnColumn]

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> OnColumn:
        return cls.record(chosen.name if chosen else "")

    def listed_columns(self) -> Sequence[str]:
        return [self.draft.column]

    def settled(self, before: OnColumn, path: str) -> OnColumn:
        if path == "column":
            self.draft = self.record(self.draft.column, self.draft.into)
        return self.counted_in_full()


def column_line(suits: Suits) -> Line:
    return Line("column", "Column", "The column to work on.", column_choice(suits))


def into_line() -> Line:
    explanation = "Name a new column for the result, and the old one stays as it is. The file itself never changes."
    return Line("into", "New column", explanation, Text("Leave blank to change this column", blank=None))


def _doubt(column: ColumnSummary) -> Note:
    advice = "If they are codes, mark them as missing or label them 0: that step will be put before this one."
    return Note("suspect_codes", f"{column.suspect_codes()} Here they count as amounts. {advice}", severity="warning")


def _try(data: Data, count: int, doubts: Sequence[Note], work: Work) -> list[Note]:
    review = jobs.try_last_steps(data, count, work)
    totals_first = sorted(review.notes, key=lambda note: note.code != "join_totals")
    is_said = any(note.code == "suspect_codes" for note in review.notes)
    return [Note("result", _result(review)), *totals_first, *(() if is_said else doubts)]


def _result(review: "Review") -> str:
    assert review.dataset is not None
    if not review.columns:
        return f"Result: {counted(int(review.dataset.keep.sum()), 'row')}."
    (column,) = review.columns
    parts = [f"{level}: {count:,}" for level, count in column.levels.items()]
    if column.mean is not None and not column.categorical:
        parts = [f"from {column.minimum:.6g} to {column.maximum:.6g}"]
    elif not 0 < len(parts) <= _MOST_LEVELS_SHOWN:
        parts = [counted(column.distinct, "different value")]
    return f"Result{', in rows' * column.categorical}.  {'  ·  '.join([*parts, f'missing: {column.missing:,}'])}"
