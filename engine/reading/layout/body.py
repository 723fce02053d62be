"""The rows under a header, as columns, from which each row is judged."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError
from engine.reading.formats.cells import BLANK, WORD
from engine.reading.formats.grid import JUDGED_COLUMNS, CellGrid
from engine.reading.layout.table_detection import FoundTable
from engine.reading.values.dialect import Dialect
from engine.recipe.reading import DecimalMark
from engine.text.names import name_key
from engine.work import Work

_MOST_MEASURES = 8
_MOST_SPARSE_CELLS = 2


def are_large(total: Any, count: Any, rest: Any, rest_count: Any) -> Any:
    """Whether `count` rows with that sum are large enough to be totals of the rest. Most are soon ruled out."""
    return (total * rest_count > 1.2 * rest * count) & (total > rest / 100)


class Body:
    """Rows count from the table's first row of data, and `kinds` is columns by rows."""

    def __init__(self, grid: CellGrid, table: FoundTable, decimal: DecimalMark | None, work: Work) -> None:
        self.table, self.size, self.width = table, table.stop - table.first, len(table.columns)
        own = list(table.columns.values())
        places, rows = [table.left + place for place in own], np.arange(table.first, table.stop)
        self.names = list(table.columns)[:JUDGED_COLUMNS]
        self.columns = grid.cells(places[:JUDGED_COLUMNS], rows, work)
        self.kinds = np.array([column.kinds for column in self.columns])
        self.filled = (self.kinds != BLANK).sum(0, dtype=np.int16)
        if places[JUDGED_COLUMNS:] and len(sparse := np.flatnonzero(self.filled <= _MOST_SPARSE_CELLS)):
            further = grid.cells(places[JUDGED_COLUMNS:], rows[sparse], work)
            self.filled[sparse] += sum(column.kinds != BLANK for column in further)
        self.usual = np.array([[*table.kinds, "blank"][min(at, len(table.kinds))] for at in own[:JUDGED_COLUMNS]])
        self.valued = np.isin(self.usual, ("number", "year", "date"))
        self.labels: list[int] = np.flatnonzero(self.usual != "number").tolist()
        self.key = int(np.argmax(self.usual != "blank"))
        texts = [(column.texts, str(kind)) for column, kind in zip(self.columns, self.usual, strict=True)]
        self.dialect = Dialect(texts, decimal, grid.separator == ",", grid.serial_offset)

    def words_matching(self, column: int, pattern: str) -> Flags:
        cells = self.columns[column]
        if self.usual[column] == "word":
            return cells.spread(cells.texts.matching(pattern), False) & (self.kinds[column] == WORD)
        found, rows = np.zeros(self.size, bool), np.flatnonzero(self.kinds[column] == WORD)
        found[rows] = cells.texts.take(cells.codes[rows]).matching(pattern)
        return found

    @cached_property
    def repeated_headers(self) -> Flags:
        """Files joined end to end may spell the same header differently."""
        found = np.zeros(self.size, bool)
        for heading in self.table.heading:
            cells = [name_key(str(cell)) for cell in heading]
            names = [[*cells, ""][min(at, len(cells))] for at in self.table.columns.values()]
            rows = np.flatnonzero((self.kinds[self.valued] == WORD).any(0) if self.valued.any() else self.filled)
            for column, name in zip(self.columns, names, strict=False):
                _, firsts, which = np.unique(column.codes[rows], return_index=True, return_inverse=True)
                rows = rows[np.array([name_key(str(cell)) == name for cell in column.at(rows[firsts])], bool)[which]]
            found[rows] = True
        return found

    @cached_property
    def measures(self) -> dict[int, Floats]:
        """The first columns of amounts, as opposed to codes, whose largest value many rows share."""
        return dict(islice(self._measures(), _MOST_MEASURES))

    @cached_property
    def amounts(self) -> dict[int, Floats]:
        """The measures, with 0 where they are missing or negative."""
        return {at: np.fmax(values, 0) for at, values in self.measures.items()}

    def _measures(self) -> Iterator[tuple[int, Floats]]:
        for at in np.flatnonzero(self.usual == "number").tolist():
            with suppress(InputError):  # A column in doubt stops only a run that uses it.
                values = self.columns[at].with_stored(self.dialect.numbers(self.columns[at].texts, "")[0])
                most = np.fmax.reduce(values, initial=0)
                if most > 0 and np.count_nonzero(values == most) <= (0.34 if most > 99 else 0.01) * self.size + 10:
                    yield at, values

    def groups(self, columns: list[int], rows: Integers) -> Integers:
        """A number from 0 for each combination of those columns' cells."""
        groups = np.zeros(len(rows), np.int64)
        for at in columns:
            levels = self.columns[at].levels[rows]
            groups = pd.factorize(groups * (int(levels.max(initial=0)) + 1) + levels)[0]
        return groups
