"""What reading a file gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import Note, Question
from engine.recipe.reading import ColumnReading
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
            return Note("total_levels", f"{self.describe()} add up others, and are left out wherever those are used.")
        cause = f"{self.describe()} may be totals of the other rows, which would then count twice."
        advice = f'Say whether they are in the import wizard, or set "totals" to {{"{self.labels[0]}": true}} or false.'
        return Question("doubtful_totals", f"{cause} {advice}", cause=cause)


@dataclass(frozen=True, eq=False)
class SourceTable:
    """`frame` holds numbers as float64, dates as datetime64 and text as Categorical, under the header's own names."""

    frame: pd.DataFrame
    header: tuple[str, ...]  # Every column, loaded or not.
    row_numbers: Integers  # Each row's place in the file, as a spreadsheet would number it.
    suppressed: Mapping[str, Flags]  # Only for columns that have such cells.
    value_labels: Mapping[str, Mapping[float | str, str]]
    notes: tuple[Note, ...]
    sha256: str  # Empty for a sample.
    complete: bool = True  # False for a sample that is not the whole file.
    left_out: tuple[tuple[str, int], ...] = ()  # Rows in or under the table that are not data, by reason.
    totals: tuple[Totals, ...] = ()  # Rows that are kept, so that a filter can choose them.
    marks: Mapping[str, pd.Categorical] = field(default_factory=dict)  # Each suppressed cell's own text.
    clues: Mapping[str, ColumnReading] = field(default_factory=dict)  # What is known of each column's times.


def rows_phrase(places: Sequence[int] | Integers) -> str:
    """From places counted from 0, as in "row 5", "rows 5 and 9" or "rows 5 to 40"."""
    if len(places) > 2 and places[-1] - places[0] == len(places) - 1:
        return f"rows {places[0] + 1} to {places[-1] + 1}"
    return f"row{'s' if len(places) > 1 else ''} {listed(np.add(places, 1).tolist())}"
