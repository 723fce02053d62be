"""One table of one file, whose columns are parsed when first asked for and then kept."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from engine.common.arrays import Integers
from engine.common.problems import Note
from engine.reading.formats.cells import RawColumn, as_cell, text_of
from engine.reading.formats.contents import no_rows
from engine.reading.formats.grid import FIRST_ROWS, JUDGED_COLUMNS, CellGrid
from engine.reading.layout.body import Records
from engine.reading.layout.header_detection import usual_kinds
from engine.reading.layout.table_layout import Tables
from engine.reading.layout.total_levels import find_totals
from engine.reading.source import Totals
from engine.reading.values.dialect import Dialect
from engine.reading.values.type_inference import TypedColumn, type_column
from engine.recipe.reading import ColumnReading, Reading
from engine.text.names import matching_names
from engine.text.shapes import Texts
from engine.work import Work

if TYPE_CHECKING:
    from engine.reading.formats.parquet import ParquetFile
    from engine.reading.formats.sas_spss_stata import PackageFile

_FEW_CODES = 50


class Reader(ABC):
    header: tuple[str, ...]
    dialect: Dialect

    def __init__(self) -> None:
        self.rows: Integers = np.zeros(0, int)  # By place in the file.
        self.complete = True
        self.notes: tuple[Note, ...] = ()
        self.left_out: Mapping[int, Integers] = {}
        self.totals: tuple[Totals, ...] = ()
        self.value_labels: Mapping[str, Mapping[Any, str]] = {}
        self._column_notes: Mapping[str, Note] = {}
        self._judged: dict[str, RawColumn] = {}  # The cells that were read to find the table's rows and totals.
        self._columns: dict[str, tuple[ColumnReading, TypedColumn]] = {}

    @abstractmethod
    def _cells(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]: ...

    def release(self) -> None:
        """Frees the cells, and keeps the columns that were made of them. Any other is read from the file again."""
        self._judged = {}

    def columns(self, wanted: Collection[str] | None, reading: Reading, work: Work) -> dict[str, TypedColumn]:
        names = matching_names(self.header, wanted)
        choices = dict.fromkeys(names, ColumnReading())
        for given, choice in reading.columns.items():
            choices |= dict.fromkeys(matching_names(self.header, [given]), choice)
        unread = [name for name in names if name not in self._columns or self._columns[name][0] != choices[name]]
        for name, cells in self._cells(unread, work):
            work.progress()
            column = type_column(name, cells, self.rows, choices[name], self.dialect)
            column.notes += [self._column_notes[name]] if name in self._column_notes else []
            self._columns[name] = choices[name], column
        return {name: self._columns[name][1] for name in names}


class GridReader(Reader):
    def __init__(self, grid: CellGrid, reading: Reading, most_rows: int | None, work: Work) -> None:
        super().__init__()
        layout, body = Tables(grid, work).layout(reading)
        self._grid, self.table, self.left_out, self.dialect = grid, layout.table, layout.left_out, body.dialect
        self.header, self.rows = tuple(layout.table.columns), layout.rows[:most_rows]
        self.complete = grid.complete and len(self.rows) == len(layout.rows)
        self.totals, self.notes = layout.totals, (*layout.notes, *(each.note() for each in layout.totals))
        self._judged = dict(zip(body.names, body.columns, strict=True))  # Their numbers are already parsed.

    def _cells(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]:
        further = [name for name in names if name not in self._judged]
        columns = self._grid.cells([self.table.left + self.table.columns[name] for name in further], None, work)
        yield from ((name, cells.take(self.rows)) for name, cells in zip(further, columns, strict=True))
        rows = self.rows - self.table.first
        yield from ((name, cells.take(rows)) for name, cells in self._judged.items() if name in names)

    def release(self) -> None:
        super().release()
        self._grid.release()


class PackageReader(Reader):
    def __init__(
        self,
        file: "PackageFile | ParquetFile",
        reading: Reading,
        wanted: Collection[str] | None,
        most_rows: int | None,
        work: Work,
    ) -> None:
        super().__init__()
        self._file, self.dialect = file, Dialect([], reading.decimal)
        self.header, self.value_labels, self._column_notes = file.header, file.value_labels, file.notes
        judged, used = self.header[:JUDGED_COLUMNS], matching_names(self.header, wanted)
        columns = []
        for name, cells in file.columns(list(dict.fromkeys([*judged, *used])), work):
            columns += [self._as_shown(name, cells)] if name in judged else []
            self._judged |= {name: cells} if name in used else {}
        if not columns or not len(columns[0].codes):
            raise no_rows()
        self.rows = np.arange(len(columns[0].codes))
        self.complete = len(self.rows) != most_rows
        if reading.end != "last_row":
            usual = [usual_kinds([[cell] for cell in each.at(self.rows[:FIRST_ROWS])])[0] for each in columns]
            records = Records(judged, columns, usual, self.dialect)
            self.totals = find_totals(records, np.ones(records.size, bool), reading.totals)
            self.notes = tuple(each.note() for each in self.totals)

    def _as_shown(self, name: str, cells: RawColumn) -> RawColumn:
        """As a spreadsheet would show the column: "Persons" for its code, dates as dates, and NaN as a blank."""
        labels = {text_of(as_cell(code)): text for code, text in self.value_labels.get(name, {}).items()}
        if cells.numbers is not None and not len(cells.texts) and not (labels or cells.are_times):
            spaced = cells.numbers[:: len(cells.numbers) // FIRST_ROWS + 1]
            if len(pd.unique(spaced)) > _FEW_CODES or (spaced % 1 > 0).any():  # Codes take less room as text.
                return RawColumn(Texts([""]), np.isnan(cells.numbers).astype(np.int8) - 1, cells.numbers)
        cells = cells.as_texts()
        return replace(cells, texts=Texts([labels.get(text, text) for text in cells.texts.at()])) if labels else cells

    def _cells(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]:
        yield from ((name, self._judged[name]) for name in names if name in self._judged)
        if further := [name for name in names if name not in self._judged]:
            yield from self._file.columns(further, work)
