"""How one file is read: as rules and never as row numbers, so that next month's longer file is read whole."""

from typing import Annotated, Literal

from msgspec import Meta

from engine.recipe.base import Record

ColumnType = Literal["number", "date", "text"]
DateFormat = Literal[
    "day_first",
    "month_first",
    "year_first",
    "iso_week",
    "epi_week",
    "year_month",
    "month_year",
    "year_quarter",
    "year_third",
    "year_half",
    "local_midnight",
]
DecimalMark = Literal[".", ","]
Separator = Literal[",", ";", "\t", "|", " "]
TableEnd = Literal["totals_and_notes", "blank_row", "last_row"]


class ColumnReading(Record, frozen=True):
    type: ColumnType | None = None
    date_format: DateFormat | None = None
    ends: bool | None = None  # Each date is the last day of its week. None goes by the file.
    year_start: Annotated[int, Meta(ge=1, le=12)] | None = None  # The first month of a financial year.
    year_named_by: Literal["end", "start"] = "end"  # Whether 2014/15 is called 2015 or 2014.
    day_is_year: bool | None = None  # A spreadsheet has turned the month "Jan-20" into 20 January.


class Reading(Record, frozen=True):
    """A choice left as None is made as the wizard's defaults would make it."""

    member: str | None = None  # The file to take from a zip archive.
    sheet: str | None = None
    encoding: str | None = None
    separator: Separator | None = None
    decimal: DecimalMark | None = None
    header: tuple[str, ...] = ()  # Some of the cells in the table's first row.
    table: Annotated[int, Meta(ge=1)] | None = None  # Which table, counting only those that match `header`.
    header_rows: Annotated[int, Meta(ge=0, le=10)] | None = None
    end: TableEnd = "totals_and_notes"
    end_text: str | None = None  # The table stops before the first row that starts with this.
    short_rows: bool = False  # Lines of a text file may leave off their last cells.
    columns: dict[str, ColumnReading] = {}
    totals: dict[str, bool] = {}  # By label: whether rows that seem to add up the others are totals.
