"""One table of one file, whose columns are parsed when first asked for and then kept."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from engine.common.problems import Note
from engine.reading.formats.cells import RawColumn, as_cell, text_of
from engine.reading.formats.contents import no_rows
from engine.reading.formats.grid import FIRST_ROWS, JUDGED_COLUMNS, CellGrid
from engine.reading.layout.body import Records
from engine.reading.layout.header_detection import usual_kinds
from engine.reading.layout.table_layout import Tables
from engine.reading.layout.total_levels import find_totals
from engine.reading.source import SourceTable, TypedColumn
from engine.reading.values.dialect import Dialect
from engine.reading.values.type_inference import type_column
from engine.recipe.reading import ColumnReading, Reading
from engine.text.names import matching_names
from engine.text.shapes import Texts
from engine.timing.date_parts import whole_within
from engine.timing.week_ends import with_ends
from engine.work import Work

if TYPE_CHECKING:
    from engine.reading.formats.parquet import ParquetFile
    from engine.reading.formats.sas_spss_stata import PackageFile

_FEW_CODES, _LARGEST_CODE = 50, 10**9


@dataclass(eq=False)
class Reader:
    table: SourceTable
    dialect: Dialect
    _judged: dict[str, RawColumn]  # The cells that were read to find the table's rows and totals,
    _first_row: int  # from this row on.
    _further: Callable[[Sequence[str], Work], Iterator[RawColumn]]  # Every row of any other columns.
    grid: CellGrid | None = None
    _columns: dict[str, tuple[ColumnReading, TypedColumn]] = field(default_factory=dict)
    _first_columns: dict[str, RawColumn] = field(default_factory=dict)

    def release(self) -> None:
        """Frees the cells, and keeps the columns that were made of them. Any other is read from the file again."""
        self._judged = {name: cells for name, cells in self._judged.items() if cells.carried}
        if self.grid:
            self.grid.release()

    def _cells(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]:
        further, rows = self._further([name for name in names if name not in self._judged], work), self.table.rows
        judged_rows = rows - self._first_row
        for name in names:
            work.progress()
            yield name, self._judged[name].take(judged_rows) if name in self._judged else next(further).take(rows)

    def first_columns(self, work: Work) -> dict[str, RawColumn]:
        self._first_columns = self._first_columns or dict(self._cells(self.table.header[:JUDGED_COLUMNS], work))
        return self._first_columns

    def read(self, wanted: Collection[str] | None, reading: Reading, work: Work) -> SourceTable:
        """The table with those columns. One that cannot be read safely is text, and its problem is among the notes."""
        names, rows = matching_names(self.table.header, wanted), self.table.rows
        choices = dict.fromkeys(names, ColumnReading())
        for given, choice in reading.columns.items():
            choices |= dict.fromkeys(matching_names(self.table.header, [given]), choice)
        unread = [name for name in names if name not in self._columns or self._columns[name][0] != choices[name]]
        for name, cells in self._cells(unread, work):
            choice = choices[name]
            column = type_column(name, _labelled(cells) if choice.date_format else cells, rows, choice, self.dialect)
            dated = cells.texts.examples if column.type == "date" else None
            column.clues = with_ends(column.clues, name, self.table.captions.get(name, ""), dated)
            self._columns[name] = choice, column
        columns = {name: self._columns[name][1] for name in names}
        notes = (note for column in columns.values() for note in (column.problem, *column.notes) if note)
        return replace(self.table, columns=columns, notes=(*self.table.notes, *notes))


def grid_reader(grid: CellGrid, reading: Reading, most_rows: int | None, notes: list[Note], work: Work) -> Reader:
    table, body = Tables(grid, work).layout(reading, most_rows)
    places = {name: body.table.left + at for name, at in body.table.columns.items()}

    def further(names: Sequence[str], work: Work) -> Iterator[RawColumn]:
        return iter(grid.cells([places[name] for name in names], None, work))

    table, judged = replace(table, notes=(*table.notes, *notes)), dict(zip(body.names, body.columns, strict=True))
    return Reader(table, body.dialect, judged, body.table.first, further, grid)


def package_reader(
    file: "PackageFile | ParquetFile", reading: Reading, wanted: Collection[str] | None, work: Work
) -> Reader:
    judged = file.header[:JUDGED_COLUMNS]
    names = list(dict.fromkeys([*judged, *matching_names(file.header, wanted)]))
    kept = dict(zip(names, map(_compact, file.columns(names, work)), strict=True))
    columns = [_labelled(kept[name]) for name in judged]
    if not columns or not len(rows := np.arange(len(columns[0].codes), dtype=np.int32)):
        raise no_rows()
    usual = usual_kinds([*map(list, zip(*(each.at(rows[:FIRST_ROWS]) for each in columns), strict=True))])
    usual = ["date" if each.are_times else kind for each, kind in zip(columns, usual, strict=True)]
    records = Records(judged, columns, usual, Dialect([], reading.decimal))
    totals = () if reading.end == "last_row" else find_totals(records, np.ones(len(rows), bool), reading.totals)
    notes, complete = tuple(each.note() for each in totals), len(rows) != file.most_rows
    table = SourceTable(file.header, rows, notes, totals, complete, captions=file.captions)
    return Reader(table, records.dialect, kept, 0, file.columns)


def _compact(cells: RawColumn) -> RawColumn:
    """Codes take less room as text. Among other numbers, NaN becomes a blank cell."""
    if cells.numbers is None or len(cells.texts):
        return cells
    blank = np.isnan(cells.numbers)
    few = not cells.are_times and len(pd.unique(cells.numbers[:: len(blank) // FIRST_ROWS + 1])) <= _FEW_CODES
    if few and (blank | whole_within(cells.numbers, -_LARGEST_CODE, _LARGEST_CODE)).all():
        return replace(cells.as_texts(), labels=cells.labels, missing=cells.missing)
    return replace(cells, texts=Texts([""]), codes=blank.astype(np.int8) - 1)


def _labelled(cells: RawColumn) -> RawColumn:
    """As a spreadsheet would show the column, with "Persons" for its code."""
    if not (labels := {text_of(as_cell(code)): text for code, text in cells.labels.items()}):
        return cells
    cells = cells.as_texts()
    return replace(cells, texts=Texts([labels.get(text, text) for text in cells.texts.at()]))
