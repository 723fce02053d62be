"""One table of one file, whose columns are parsed when first asked for and then kept."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from engine.common.problems import Note
from engine.reading.formats.cells import RawColumn, as_cell, cell_at, text_of
from engine.reading.formats.contents import no_rows
from engine.reading.formats.grid import FIRST_ROWS, JUDGED_COLUMNS, CellGrid
from engine.reading.layout.body import Records
from engine.reading.layout.header_detection import usual_kinds
from engine.reading.layout.table_detection import FoundTable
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

_FEW_CODES, _LARGEST_CODE, _TITLE_ROWS = 50, 10**9, 6


class Reader(ABC):
    def __init__(self, table: SourceTable, dialect: Dialect, judged: dict[str, RawColumn], first_row: int = 0) -> None:
        """`judged` are the cells from `first_row` on that were read to find the table's rows and totals."""
        self.table, self.dialect, self._judged, self._first_row = table, dialect, judged, first_row
        self._columns: dict[str, tuple[ColumnReading, TypedColumn]] = {}
        self._first_columns: dict[str, RawColumn] = {}

    @abstractmethod
    def _further(self, names: Sequence[str], work: Work) -> Iterator[RawColumn]:
        """Every row of columns that were not judged."""

    def release(self) -> None:
        """Frees the cells, and keeps the columns that were made of them. Any other is read from the file again."""
        self._judged = {name: cells for name, cells in self._judged.items() if cells.carried}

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


class GridReader(Reader):
    def __init__(self, grid: CellGrid, reading: Reading, most_rows: int | None, notes: list[Note], work: Work) -> None:
        table, body = Tables(grid, work).layout(reading, most_rows)
        table = replace(table, notes=(*table.notes, *notes), captions=_captions(body.table), titles=_titles(body.table))
        super().__init__(table, body.dialect, dict(zip(body.names, body.columns, strict=True)), body.table.first)
        self._grid, self._places = grid, {name: body.table.left + at for name, at in body.table.columns.items()}

    def _further(self, names: Sequence[str], work: Work) -> Iterator[RawColumn]:
        return iter(self._grid.cells([self._places[name] for name in names], None, work))

    def release(self) -> None:
        super().release()
        self._grid.release()


class PackageReader(Reader):
    def __init__(
        self, file: "PackageFile | ParquetFile", reading: Reading, wanted: Collection[str] | None, work: Work
    ) -> None:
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
        super().__init__(table, records.dialect, kept)
        self._file = file

    def _further(self, names: Sequence[str], work: Work) -> Iterator[RawColumn]:
        return self._file.columns(names, work)


def _captions(table: FoundTable) -> dict[str, str]:
    rows = [row for at, row in enumerate(table.heading, table.top) if table.name_row not in (at, None)]
    return {name: " ".join(text_of(cell_at(row, place)) for row in rows) for name, place in table.columns.items()}


def _titles(table: FoundTable) -> tuple[str, ...]:
    rows = ((at, set(row) - {""}) for at, row in table.rows.items() if table.top - _TITLE_ROWS <= at < table.stop)
    return tuple(text_of(cell) for at, cells in rows if len(cells) <= 1 + (at < table.top) for cell in cells)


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
