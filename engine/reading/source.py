"""What reading a file gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import Note, Question
from engine.reading.formats.cells import RawColumn
from engine.recipe.reading import ColumnReading, ColumnType
from engine.text.phrases import listed, quoted


@dataclass(frozen=True, eq=False)
class Totals:
    """`rows` have one of the `labels` in `column`, and their `amounts` add up the `parts` in the same group."""

    column: str
    labels: tuple[str, ...]
    rows: Flags
    parts: Flags
    groups: Integers
    amounts: Floats
    certain: bool
    start: int = 0  # The place of its table's first row, among stacked tables.

    def take(self, at: Integers) -> "Totals":
        return replace(self, rows=self.rows[at], parts=self.parts[at], groups=self.groups[at], amounts=self.amounts[at])

    def among(self, rows: Integers) -> "Totals":
        """Where only those of the stacked rows, which ascend, are left."""
        first, last = np.searchsorted(rows, [self.start, self.start + len(self.rows)])
        return replace(self.take(rows[first:last] - self.start), start=int(first))

    def describe(self) -> str:
        return f'The rows where "{self.column}" is {quoted(self.labels, 3) if any(self.labels) else "blank"}'

    def note(self) -> Note:
        """If they are not certain, the question that a run would stop on."""
        if self.certain:
            return Note("total_levels", f"{self.describe()} add up others, and are never added to them.")
        cause = f"{self.describe()} may be totals of the other rows, which would then count twice."
        advice = f'Say whether they are in the import wizard, or set "totals" to {{"{self.labels[0]}": true}} or false.'
        return Question("doubtful_totals", f"{cause} {advice}", cause=cause)


@dataclass(eq=False)
class TypedColumn:
    """With a `problem`, the values are only the cells' text, which is fit for a preview but not for a model."""

    values: Any  # float64, datetime64 or a Categorical.
    marks: pd.Categorical | None = None  # The text of each suppressed cell, if there are any.
    notes: list[Note] = field(default_factory=list)
    problem: Note | None = None
    clues: ColumnReading = field(default_factory=ColumnReading)  # The user's choices, and what the cells proved.
    labels: Mapping[float | str, str] = field(default_factory=dict)  # By code, as the values hold it.

    @property
    def type(self) -> ColumnType:
        kinds: dict[str, ColumnType] = {"f": "number", "M": "date"}
        return kinds.get(self.values.dtype.kind, "text")


@dataclass(frozen=True, eq=False)
class SourceTable:
    header: tuple[str, ...]  # Every column, read or not.
    rows: Integers  # Each row's place in the file, from 0.
    notes: tuple[Note, ...]
    totals: tuple[Totals, ...]  # Rows that are kept, so that a filter can choose them.
    complete: bool  # False for a sample that is not the whole file.
    left_out: Mapping[str, Integers] = field(default_factory=dict)  # The places of rows that are not data, by reason.
    columns: Mapping[str, TypedColumn] = field(default_factory=dict)
    first_columns: Mapping[str, RawColumn] = field(default_factory=dict)  # To compare with other files' rows.
    sha256: str = ""  # Empty for a sample.
    captions: Mapping[str, str] = field(default_factory=dict)  # By column: its label, or the rest of its header.
    titles: tuple[str, ...] = ()  # And footnotes.


def rows_phrase(places: Sequence[int] | Integers) -> str:
    """From places counted from 0, as in "row 5", "rows 5 and 9" or "rows 5 to 40"."""
    if len(places) > 2 and places[-1] - places[0] == len(places) - 1:
        return f"rows {places[0] + 1} to {places[-1] + 1}"
    return f"row{'s' if len(places) > 1 else ''} {listed(np.add(places, 1).tolist())}"
