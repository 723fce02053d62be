"""One table of one file, whose columns are parsed when first asked for and then kept."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from engine.common.arrays import Integers
from engine.common.problems import InputError, Note
from engine.reading.formats.cells import RawColumn
from engine.reading.formats.grid import CellGrid
from engine.reading.layout.table_layout import Layout, Tables
from engine.reading.values.dialect import Dialect
from engine.reading.values.type_inference import TypedColumn, type_column
from engine.recipe.reading import ColumnReading, Reading
from engine.text.names import matching_names
from engine.work import Work

if TYPE_CHECKING:
    from engine.reading.formats.sas_spss_stata import PackageFile


class Reader(ABC):
    header: tuple[str, ...]
    dialect: Dialect

    def __init__(self) -> None:
        self.rows: Integers = np.zeros(0, int)  # By place in the file.
        self.complete = True
        self.notes: tuple[Note, ...] = ()
        self.left_out: Counter[str] = Counter()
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
    """`first_wanted` are parsed in the same pass that finds the end of a large text file."""

    def __init__(
        self, grid: CellGrid, reading: Reading, first_wanted: Collection[str] | None, most_rows: int | None, work: Work
    ) -> None:
        super().__init__()
        self._grid, self._reading = grid, reading
        if not grid.scanned:
            places: list[int] = []
            decimal = None
            with suppress(InputError):  # The start of a file may not hold the table. The whole is judged below.
                self._adopt(Tables(grid).layout(replace(reading, table=reading.table or 1)))
                places, decimal = self._places(matching_names(self.header, first_wanted)), self.dialect.decimal
            grid.load(places, decimal, work)
        self._adopt(Tables(grid).layout(reading))
        self.complete = grid.complete and len(self.rows) <= (most_rows or len(self.rows))
        self.rows = self.rows[:most_rows]

    def _adopt(self, layout: Layout) -> None:
        self.layout, self.header, self.rows = layout, tuple(layout.table.columns), layout.rows
        self.notes, self.left_out = layout.notes, Counter(layout.left_out.values())
        records = [row for at, row in layout.table.body.items() if at <= layout.rows[-1] and at not in layout.left_out]
        self.dialect = Dialect(records, self._reading.decimal, self._grid.separator == ",")

    def _places(self, names: Sequence[str]) -> list[int]:
        return [self.layout.table.left + self.layout.table.columns[name] for name in names]

    def _cells(self, names: Sequence[str], work: Work) -> Iterator[tuple[str, RawColumn]]:
        places = self._places(names)
        if places and self._grid.separator and len(self._grid.examined) < self._grid.row_count:
            self._grid.load(places, self.dialect.decimal, work)
        if places:
            yield from zip(names, self._grid.cells(places, self.rows), strict=True)


class PackageReader(Reader):
    def __init__(self, file: "PackageFile", reading: Reading, most_rows: int | None) -> None:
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
