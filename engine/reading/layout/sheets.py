"""Which sheet of a workbook to read."""

import re
from typing import TYPE_CHECKING

from engine.common.problems import InputError, Note
from engine.reading.layout.table_detection import FoundTable
from engine.reading.layout.table_layout import Tables
from engine.text.names import name_key
from engine.text.phrases import quoted
from engine.timing.date_parts import month_number
from engine.work import Work

if TYPE_CHECKING:
    from engine.reading.formats.workbooks import Workbook

_ABOUT_THE_DATA = re.compile(
    r"\b(?:cover|contents|index|notes?|read ?me|about|info(?:rmation)?|metadata|definitions|glossary|instructions"
    r"|codebook|dictionary)\b",
    re.IGNORECASE,
)
_NUMBERED_PERIOD = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\b(?:q|week ?|month ?)\d", re.IGNORECASE)
_QUICK_BYTES = 500_000  # A workbook this small can have all its sheets looked at.


def _first_table(book: "Workbook", sheet: str, work: Work) -> FoundTable | None:
    """A sheet that cannot be read stops only a run that uses it."""
    try:
        return next(iter(Tables(book.grid(sheet, work), work).found), None)
    except InputError:
        return None


def _has_values(table: FoundTable | None) -> bool:
    return bool(table and len(table.columns) > 1 and table.size > 1 and {"number", "date", "year"} & set(table.kinds))


def data_sheets(book: "Workbook") -> list[str]:
    return [sheet for sheet in book.visible_sheets if not _ABOUT_THE_DATA.search(sheet.replace("_", " "))]


def choose_sheet(book: "Workbook", wanted: str | None, work: Work) -> tuple[str, list[Note]]:
    """By default, the first with a table of values, passing over covers and notes."""
    sheets = book.visible_sheets
    if wanted is not None:
        return _named_sheet(book, wanted)
    if len(sheets) == 1:
        return sheets[0], []
    if not sheets:
        raise InputError("not_a_table", "It has no worksheet. Choose the workbook that holds your table.")
    likely = data_sheets(book) or list(sheets)
    book.grid(likely[0], work)  # If the likeliest cannot be read, another must not take its place.
    chosen = next((sheet for sheet in likely if _has_values(_first_table(book, sheet, work))), None)
    if chosen is None:
        chosen = max(sheets, key=lambda sheet: table.size if (table := _first_table(book, sheet, work)) else 0)
    others = [sheet for sheet in likely if sheet != chosen]
    if book.size <= _QUICK_BYTES:
        others = [sheet for sheet in others if _has_values(_first_table(book, sheet, work))]
    message = f'Only the sheet "{chosen}" is read, and not {quoted(others)}. To stack sheets, use the import wizard.'
    return chosen, [Note("other_sheets", message, severity="warning")] if others else []


def other_periods(book: "Workbook", sheet: str, work: Work) -> tuple[str, ...]:
    """In a workbook with a sheet a month or a year, the rest: those named as periods, with the same header."""

    def header(name: str) -> list[str] | None:
        words = re.findall(r"[^\W\d_]+", name)
        is_period = any(map(month_number, words)) or _NUMBERED_PERIOD.search(name)
        table = _first_table(book, name, work) if is_period else None
        return sorted(map(name_key, table.columns)) if table else None

    own = header(sheet)
    return tuple(other for other in data_sheets(book) if own and other != sheet and header(other) == own)


def _named_sheet(book: "Workbook", wanted: str) -> tuple[str, list[Note]]:
    alike = [sheet for sheet in book.all_sheets if name_key(sheet) == name_key(wanted)]
    if alike:
        return wanted if wanted in alike else alike[0], []
    if len(book.all_sheets) == 1:  # An export's only sheet is often named for its date.
        message = f'There is no sheet "{wanted}", so its only sheet, "{book.all_sheets[0]}", is read.'
        return book.all_sheets[0], [Note("sheet_renamed", message, severity="warning")]
    raise InputError(
        "sheet_not_found", f'It has no sheet "{wanted}". Choose one of its sheets: {quoted(book.visible_sheets, 12)}.'
    )
