"""One table of one file, whose columns are parsed when first asked for and then kept."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.common.arrays import Integers
from engine.common.problems import Note
from engine.reading.formats.cells import RawColumn
from engine.reading.formats.grid import CellGrid
from engine.reading.layout.table_layout import Tables, left_out
from engine.reading.source import Totals
from engine.reading.values.dialect import Dialect
from engine.reading.values.type_inference import TypedColumn, type_column
from engine.recipe.reading import ColumnReading, Reading
from engine.text.names import matching_names
from engine.work import Work

if TYPE_CHECKING:
    from engine.reading.formats.parquet import ParquetFile
    from engine.reading.formats.sas_spss_stata import PackageFile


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
        self._columns: dict[str, tuple[ColumnReading, TypedColumn]] = {}

    @abstractmethod
    def _cells(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]: ...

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
        self._grid, self.layout = grid, (layout := Tables(grid, work).layout(reading))
        self.header, self.rows = tuple(layout.table.columns), layout.rows[:most_rows]
        self.notes, self.dialect = layout.notes, layout.body.dialect
        self.complete = grid.complete and len(self.rows) == len(layout.rows)
        self.totals = layout.totals if self.complete else ()
        self.left_out = left_out(layout.reasons, layout.table.first, layout.rows)

    def _cells(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]:
        table, body = self.layout.table, self.layout.body
        further = [name for name in names if name not in body.names]
        columns = self._grid.cells([table.left + table.columns[name] for name in further], None, work)
        yield from ((name, cells.take(self.rows)) for name, cells in zip(further, columns, strict=True))
        rows = self.rows - table.first
        yield from (
            (name, cells.take(rows)) for name, cells in zip(body.names, body.columns, strict=True) if name in names
        )


class PackageReader(Reader):
    def __init__(self, file: "PackageFile | ParquetFile", reading: Reading, most_rows: int | None) -> None:
        super().__init__()
        self._file, self._most_rows = file, most_rows
        self.header, self.value_labels, self._column_notes = file.header, file.value_labels, file.notes
        self.dialect = Dialect([], reading.decimal)

    def _cells(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]:
        if not names and len(self.rows):
            return
        for name, cells in self._file.columns(names or self.header[:1], work):  # Only a column tells the row count.
            self.rows = np.arange(len(cells.codes))
            self.complete = len(self.rows) != self._most_rows
            if names:
                yield name, cells
