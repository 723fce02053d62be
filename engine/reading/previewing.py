"""Reads a file for the import wizard: its cells as they lie, and the table that the current choices make of them."""

from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine.common.problems import InputError
from engine.reading.formats.cells import text_of
from engine.reading.formats.contents import archive_members
from engine.reading.formats.delimited import TextGrid
from engine.reading.formats.grid import CellGrid
from engine.reading.layout.sheets import choose_sheet, data_sheets, other_periods
from engine.reading.layout.table_detection import FoundTable
from engine.reading.layout.table_layout import Layout, Tables
from engine.reading.opening import OpenFile, open_file, plain_errors
from engine.reading.preview import Preview, Request, ShownColumn, ShownRow
from engine.reading.readers import GridReader, Reader
from engine.reading.values.categories import are_codes
from engine.reading.values.type_inference import TypedColumn
from engine.recipe.reading import ColumnReading, Reading
from engine.text.numbers import spell_number
from engine.text.phrases import listed
from engine.timing.date_parts import spell_dates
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
    readings = [reading] if shown.kind == "package" else _find_tables(shown, file, reading, request, sample, work)
    reader = file.reader(readings[0], None, sample, work)
    if isinstance(reader, GridReader):
        shown.rows = _rows(file.grid(reading, sample, work), reader.layout.table, reader.layout)
    columns = _show_columns(shown, file, reader, readings[0], work)
    # Next month's file may be too short to show which of day and month comes first.
    proven = {name: ColumnReading("date", each.date_format) for name, each in columns.items() if each.date_format}
    readings = [replace(each, columns=each.columns | proven) for each in readings]
    if request.more_sheets is None and request.reading.sheet is None and shown.kind == "workbook":
        shown.more_sheets = other_periods(book, shown.sheet or "", work)
    for sheet in shown.more_sheets:
        readings.append(replace(readings[0], sheet=sheet))
        try:
            file.reader(readings[-1], (), sample, work)
        except InputError as error:
            raise InputError(error.note.code, f'The sheet "{sheet}" cannot be stacked. {error}') from error
    order = {sheet: place for place, sheet in enumerate(shown.sheets)}
    shown.readings = tuple(sorted(readings, key=lambda each: order.get(each.sheet or "", 0)))


def _find_tables(
    shown: Preview, file: OpenFile, reading: Reading, request: Request, sample: bool, work: Work
) -> list[Reading]:
    grid = file.grid(reading, sample, work)
    if isinstance(grid, TextGrid):
        shown.rows = _rows(grid)
        shown.separator = grid.separator
        grid.load((), None, work)
        shown.encoding = grid.decoded.encoding or "utf_8"
    shown.rows = _rows(grid)
    tables = Tables(grid)
    shown.tables = tuple(f"Row {table.top + 1}: {listed(table.columns, 2)}" for table in tables.found)
    if request.table is not None:
        reading = replace(reading, header=(), table=request.table + 1)
    table = tables.choose(replace(reading, table=reading.table or 1))
    shown.header_row = table.top if request.header_row is None else request.header_row
    if request.header_row is not None:
        reading = tables.rule_from_row(request.header_row, table.left, reading)
    elif not reading.header or not tables.headed(reading.header):
        reading = tables.rule_for(table, reading)
    table = tables.choose(replace(reading, table=reading.table or 1))
    shown.header_row, shown.header_rows = table.top, len(table.heading)
    shown.table_columns = range(table.left, table.left + max(table.columns.values(), default=0) + 1)
    shown.table = next(
        (at for at, each in enumerate(tables.found) if each.left == table.left and each.top <= table.top < each.stop),
        None,
    )
    shown.rows = _rows(grid, table)
    more = (tables.found[at] for at in request.more_tables if at != shown.table and at < len(tables.found))
    return [reading, *(tables.rule_for(other, reading) for other in more)]


def _rows(grid: CellGrid, table: FoundTable | None = None, layout: Layout | None = None) -> list[ShownRow]:
    """The start of the file, both ends of the table, and the rows that are left out."""
    width = max(map(len, grid.examined.values()), default=0)
    reach = max(20, min(_SHOWN_ROWS, _SHOWN_CELLS // (width + 1) // 4))
    last = int(layout.rows[-1]) if layout else table.stop if table else 0
    left_out = layout.left_out if layout else {}
    marked = set(sorted(left_out)[:reach])
    rows = []
    for at, cells in grid.examined.items():
        if at < reach or at in marked or (table and (abs(at - table.top) < reach or abs(at - last) < reach)):
            texts = tuple(_brief(cell) if isinstance(cell, float) else text_of(cell) for cell in cells)
            if table and table.top <= at < table.first:
                rows.append(ShownRow(at + 1, texts, "header", "header"))
            elif table and (at in left_out or not table.first <= at <= last or not any(texts)):
                rows.append(ShownRow(at + 1, texts, "unused", left_out.get(at, "").partition(" ")[0]))
            else:
                rows.append(ShownRow(at + 1, texts))
    return rows


def _show_columns(
    shown: Preview, file: OpenFile, reader: Reader, reading: Reading, work: Work
) -> dict[str, TypedColumn]:
    columns = reader.columns(None, reading, work)
    if not reader.complete and (doubtful := [name for name, column in columns.items() if column.problem]):
        # The rest of the file may settle what its first rows cannot.
        columns |= file.reader(reading, doubtful, False, work).columns(doubtful, reading, work)
    count = max(5, min(_SHOWN_ROWS, _SHOWN_CELLS // max(1, len(columns))))
    shown.columns = tuple(_column(name, column, reader, count, work) for name, column in columns.items())
    shown.row_numbers = tuple((reader.rows[:count] + 1).tolist())
    shown.row_count, shown.complete, shown.notes = len(reader.rows), reader.complete, reader.notes
    shown.decimal = reader.dialect.decimal
    if shown.kind == "package":
        values = zip(shown.row_numbers, zip(*(column.values for column in shown.columns), strict=True), strict=False)
        shown.rows = [ShownRow(0, reader.header, "header", "header"), *(ShownRow(*row) for row in values)]
    return columns


def _brief(number: float) -> str:
    return spell_number(number if number.is_integer() else float(f"{number:.9g}"))


def _column(name: str, column: TypedColumn, reader: Reader, count: int, work: Work) -> ShownColumn:
    work.progress()
    values, labels = column.values[:count], column.labels(reader.value_labels.get(name, {}))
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
        repeated = column.suppressed is None and 2 * len(distinct) <= len(column.values)
        codes = (repeated and are_codes(distinct)) or (bool(labels) and all(value in labels for value in distinct))
    missing = int(pd.isna(column.values).sum())
    return ShownColumn(name, column.type, codes, missing, tuple(texts), tuple(column.notes), column.problem)
