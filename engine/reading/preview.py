"""What the import wizard asks for, and what it is shown. Light: it needs no pandas."""

from dataclasses import dataclass, field
from typing import Literal

from engine.common.problems import Note
from engine.recipe.reading import ColumnType, Reading

RowRole = Literal["header", "data", "unused"]


@dataclass(frozen=True)
class Request:
    """`table` and `header_row` count from 0, and override the reading's own rule for finding the header."""

    reading: Reading
    table: int | None = None
    header_row: int | None = None
    more_sheets: tuple[str, ...] | None = None  # None asks for a proposal.
    more_tables: tuple[int, ...] = ()


@dataclass(frozen=True)
class ShownRow:
    number: int
    cells: tuple[str, ...]
    role: RowRole = "data"
    reason: str = ""  # Why it is not data.


@dataclass(frozen=True)
class ShownColumn:
    name: str
    type: ColumnType
    codes: bool  # Numbers that are better taken as categories.
    missing: int
    values: tuple[str, ...]
    notes: tuple[Note, ...]
    problem: Note | None
    ends: bool = False  # Each date is its week's last day.


@dataclass
class Preview:
    """Filled in as far as reading got, so that the choice that stopped it can be changed."""

    problem: Note | None = None
    readings: tuple[Reading, ...] = ()  # The table shown, then those to stack under it.
    kind: Literal["text", "workbook", "package"] | None = None
    members: tuple[str, ...] = ()
    member: str | None = None
    sheets: tuple[str, ...] = ()
    data_sheets: tuple[str, ...] = ()  # Without covers and notes.
    sheet: str | None = None
    more_sheets: tuple[str, ...] = ()  # Those to stack under it.
    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    tables: tuple[str, ...] = ()
    table: int | None = None
    header_row: int = 0
    header_rows: int = 1
    table_columns: range | None = None
    rows: list[ShownRow] = field(default_factory=list)
    columns: tuple[ShownColumn, ...] = ()
    row_numbers: tuple[int, ...] = ()  # Of the columns' values.
    row_count: int = 0
    complete: bool = True
    notes: tuple[Note, ...] = ()
    doubtful_totals: tuple[tuple[str, Note], ...] = ()  # By label.

    def value_rows(self) -> list[ShownRow]:
        values = zip(*(column.values for column in self.columns), strict=False)
        return [ShownRow(*row) for row in zip(self.row_numbers, values, strict=False)]
