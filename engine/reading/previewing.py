"""Reads a file for the import wizard: its cells as they lie, and the table that the current choices make of them."""

from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine.common.problems import InputError, Note, concerning
from engine.reading.formats.cells import text_of
from engine.reading.formats.contents import archive_members
from engine.reading.formats.delimited import TextGrid
from engine.reading.formats.grid import CellGrid
from engine.reading.layout.sheets import choose_sheet, data_sheets, other_periods
from engine.reading.layout.table_detection import FoundTable
from engine.reading.layout.table_layout import Tables
from engine.reading.opening import open_file, plain_errors
from engine.reading.preview import Preview, Request, ShownColumn, ShownRow
from engine.reading.source import SourceTable, TypedColumn
from engine.reading.values.categories import are_codes
from engine.recipe.reading import Reading
from engine.text.numbers import spell_number
from engine.text.phrases import listed
from engine.timing.date_parts import spell_dates
from engine.timing.questions import across_question, as_time
from engine.work import Work

_MOST_BYTES_IN_FULL = 40_000_000
_SHOWN_ROWS, _SHOWN_CELLS = 200, 50_000


def preview(path: Path, request: Request, work: Work) -> Preview:
    shown = Preview()
    try:
        with plain_errors(path):
            _fill(shown, path, request, work)
    except InputError as error:
        shown.problem, shown.readings = error.note, ()
    return shown


def _fill(shown: Preview, path: Path, request: Request, work: Work) -> None:
    reading, shown.more_sheets = request.reading, request.more_sheets or ()
    if len(members := archive_members(path)) > 1:
        shown.members, shown.member = members, reading.member if reading.member in members else members[0]
    reading = replace(reading, member=shown.member)
    file = open_file(path, reading.member, work)
    sample = file.contents.size > _MOST_BYTES_IN_FULL
    shown.kind = file.contents.format if file.contents.format in ("text", "workbook") else "package"
    if shown.kind == "workbook":
        book = file.workbook(work)
        shown.sheets, shown.data_sheets = book.visible_sheets, tuple(data_sheets(book))
        shown.sheet = choose_sheet(book, reading.sheet, work)[0]
        reading = replace(reading, sheet=shown.sheet)
    found, readings = None, [reading]
    if shown.kind != "package":
        found, readings = _find_tables(shown, file.grid(reading, sample, work), reading, request, work)
    reader = file.reader(readings[0], None, sample, work)
    table, columns = reader.table, dict(reader.read(None, readings[0], work).columns)
    if not table.complete and (doubtful := [name for name, column in columns.items() if column.problem]):
        # The rest of the file may settle what its first rows cannot.
        columns |= file.reader(readings[0], doubtful, False, work).read(doubtful, readings[0], work).columns
    _show_columns(shown, table, columns, work)
    shown.decimal = reader.dialect.decimal
    if found:
        shown.rows = _rows(file.grid(reading, sample, work), found, table, work)
    else:
        shown.rows = [ShownRow(0, table.header, "header", "header"), *shown.value_rows()]
    # Next month's file may be too short to show which of day and month comes first.
    proven = {name: each.clues for name, each in columns.items() if each.clues.date_format}
    readings = [replace(each, columns=each.columns | proven) for each in readings]
    if request.more_sheets is None and request.reading.sheet is None and shown.kind == "workbook":
        shown.more_sheets = other_periods(book, shown.sheet or "", work)
    for sheet in shown.more_sheets:
        readings.append(replace(readings[0], sheet=sheet))
        with concerning("data", f'The sheet "{sheet}" cannot be stacked. '):
            file.reader(readings[-1], (), sample, work)
    order = {sheet: place for place, sheet in enumerate(shown.sheets)}
    shown.readings = tuple(sorted(readings, key=lambda each: order.get(each.sheet or "", 0)))


def _find_tables(
    shown: Preview, grid: CellGrid, reading: Reading, request: Request, work: Work
) -> tuple[FoundTable, list[Reading]]:
    if isinstance(grid, TextGrid):
        shown.separator, shown.encoding = grid.separator, grid.decoded.encoding or "utf_8"
    shown.rows = _rows(grid, None, None, work)
    tables = Tables(grid, work)
    shown.tables = tuple(f"Row {table.top + 1}: {listed(table.columns, 2)}" for table in tables.found)
    if request.table is not None:
        reading = replace(reading, header=(), table=request.table + 1)
    table = tables.choose(replace(reading, table=reading.table or 1))
    shown.header_row = table.top if request.header_row is None else request.header_row
    if request.header_row is not None:
        reading = tables.rule_from_row(request.header_row, table.left, reading)
    elif not reading.header or not tables.headed(reading.header):
        tables.refuse_doubtful_header(replace(reading, header=(), table=reading.table or 1))
        reading = tables.rule_for(table, reading)
    table = tables.choose(replace(reading, table=reading.table or 1))
    shown.header_row, shown.header_rows = table.top, len(table.heading)
    shown.table_columns = range(table.left, table.left + max(table.columns.values(), default=0) + 1)
    own = (at for at, each in enumerate(tables.found) if each.left == table.left and each.top <= table.top < each.stop)
    shown.table = next(own, None)
    shown.rows = _rows(grid, table, None, work)
    more = (tables.found[at] for at in request.more_tables if at != shown.table and at < len(tables.found))
    return table, [reading, *(tables.rule_for(other, reading) for other in more)]


def _rows(grid: CellGrid, table: FoundTable | None, read: SourceTable | None, work: Work) -> list[ShownRow]:
    """The start of the file, both ends of the table, and the rows that are left out."""
    reach = max(20, min(_SHOWN_ROWS, _SHOWN_CELLS // (grid.width + 1) // 4))
    last = int(read.rows[-1]) if read else table.stop if table else 0
    reasons = read.left_out if read else {}
    left_out = {int(at): why for why, rows in reasons.items() for at in (*rows[:reach], *rows[-reach:])}
    near = [np.arange(at - reach, at + reach) for at in (0, table.top if table else 0, last)]
    places = np.unique(np.concatenate([*near, np.array([*left_out], int)]))
    rows = []
    for at, cells in grid.rows(places[(places >= 0) & (places < grid.row_count)], work).items():
        texts = tuple(_brief(cell) if isinstance(cell, float) else text_of(cell) for cell in cells)
        if table and table.top <= at < table.first:
            rows.append(ShownRow(at + 1, texts, "header", "header"))
        elif table and (at in left_out or not table.first <= at <= last or not any(texts)):
            rows.append(ShownRow(at + 1, texts, "unused", left_out.get(at, "").partition(" ")[0]))
        else:
            rows.append(ShownRow(at + 1, texts))
    return rows


def _show_columns(shown: Preview, table: SourceTable, columns: dict[str, TypedColumn], work: Work) -> None:
    count = max(5, min(_SHOWN_ROWS, _SHOWN_CELLS // len(columns)))
    asked = across_question({name: column.clues for name, column in columns.items()}, table.titles)
    shown.columns = tuple(_column(*each, count, table, asked.get(each[0]), work) for each in columns.items())
    shown.row_numbers = tuple((table.rows[:count] + 1).tolist())
    shown.row_count, shown.complete, shown.notes = len(table.rows), table.complete, table.notes
    shown.doubtful_totals = tuple((each.labels[0], each.note()) for each in table.totals if not each.certain)


def _brief(number: float) -> str:
    return spell_number(number if number.is_integer() else float(f"{number:.9g}"))


def _column(name: str, column: TypedColumn, count: int, of: SourceTable, asked: Note | None, work: Work) -> ShownColumn:
    work.progress()
    values, labels = column.values[:count], column.labels
    codes = False
    if column.type == "date":
        texts = spell_dates(values)
    else:
        spell = _brief if column.type == "number" else str
        texts = [
            "" if pd.isna(value) else spell(value) + (f" = {labels[value]}" if value in labels else "")
            for value in values
        ]
    if column.type == "number":
        distinct = pd.unique(column.values[~np.isnan(column.values)])
        repeated = column.marks is None and 2 * len(distinct) <= len(column.values)
        codes = (repeated and are_codes(distinct)) or (bool(labels) and all(value in labels for value in distinct))
    question, ends = as_time(name, column.values, column.clues, of.titles)
    missing, problem = int(pd.isna(column.values).sum()), column.problem or question or asked
    return ShownColumn(name, column.type, codes, missing, tuple(texts), tuple(column.notes), problem, ends)
