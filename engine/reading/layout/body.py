"""The rows under a header, as columns, from which each row is judged."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError
from engine.reading.formats.cells import BLANK, WORD, RawColumn, text_of, value_of
from engine.reading.formats.grid import FIRST_ROWS, JUDGED_COLUMNS, CellGrid
from engine.reading.layout.table_detection import FoundTable
from engine.reading.values.dialect import Dialect
from engine.recipe.reading import DecimalMark
from engine.text.names import name_key
from engine.text.shapes import Texts
from engine.text.vocabulary import SUMMARY_WORD
from engine.work import Work

SECTION = "Section title"
LABEL_COLUMNS = 4
_MOST_MEASURES = 8
_MOST_SPARSE_CELLS = 2


def are_large(total: Any, count: Any, rest: Any, rest_count: Any) -> Any:
    """Whether `count` rows with that sum are large enough to be totals of the rest. Most are soon ruled out."""
    return (total * rest_count > 1.2 * rest * count) & (total > rest / 100)


class Records:
    """A table's judged columns, each with the kind of cell that it `usual`ly holds. `kinds` is columns by rows."""

    def __init__(
        self, names: Sequence[str], columns: Sequence[RawColumn], usual: Sequence[str], dialect: Dialect
    ) -> None:
        self.names, self.columns, self.usual, self.dialect = names, list(columns), np.array(usual), dialect
        self.kinds, self.size = np.array([column.kinds for column in columns]), len(columns[0].codes)
        self.valued = np.isin(self.usual, ("number", "year", "date"))
        self.labels: list[int] = np.flatnonzero(self.usual != "number").tolist()

    def words_matching(self, column: int, pattern: str) -> Flags:
        cells = self.columns[column]
        if self.usual[column] == "word":
            return cells.spread(cells.texts.matching(pattern), False) & (self.kinds[column] == WORD)
        found, rows = np.zeros(self.size, bool), np.flatnonzero(self.kinds[column] == WORD)
        found[rows] = cells.texts.take(cells.codes[rows]).matching(pattern)
        return found

    @cached_property
    def measures(self) -> dict[int, Floats]:
        """The first columns of amounts, as opposed to codes, whose largest value many rows share."""
        found: dict[int, Floats] = {}
        for at in np.flatnonzero(self.usual == "number").tolist():
            with suppress(InputError):  # A column in doubt stops only a run that uses it.
                values = self.columns[at].with_stored(self.dialect.numbers(self.columns[at].texts, "")[0])
                most = np.fmax.reduce(values, initial=0)
                if most > 0 and np.count_nonzero(values == most) <= (0.34 if most > 99 else 0.01) * self.size + 10:
                    found[at] = values
            if len(found) == _MOST_MEASURES:
                break
        return found

    @cached_property
    def amounts(self) -> dict[int, Floats]:
        """The measures, with 0 where they are missing or negative."""
        return {at: each if each.min() >= 0 else np.fmax(each, 0) for at, each in self.measures.items()}

    def has_fractions(self, column: int) -> bool:
        """Then it holds no codes."""
        return any(value_of(cell) % 1 > 0 for cell in self.columns[column].at(np.arange(min(self.size, FIRST_ROWS))))

    def groups(self, columns: list[int], rows: Integers, within: Integers | None = None) -> Integers:
        """A number from 0 for each combination of those columns' cells, `within` any groups so far."""
        groups = np.zeros(len(rows), np.int64) if within is None else within
        for at in columns:
            levels = self.columns[at].levels[rows]
            groups = pd.factorize(groups * (int(levels.max(initial=0)) + 1) + levels)[0]
        return groups


class Body(Records):
    """Of a text file or a sheet. Rows count from the table's first row of data."""

    def __init__(self, grid: CellGrid, table: FoundTable, decimal: DecimalMark | None, work: Work) -> None:
        self.table, self.width, own = table, len(table.columns), list(table.columns.values())
        places, rows = [table.left + place for place in own], np.arange(table.first, table.stop, dtype=np.int32)
        columns = grid.cells(places[:JUDGED_COLUMNS], rows, work)
        usual = [table.kinds[at] if at < len(table.kinds) else "blank" for at in own[:JUDGED_COLUMNS]]
        texts = [(column.texts, kind) for column, kind in zip(columns, usual, strict=True)]
        dialect = Dialect(texts, decimal, grid.separator == ",", grid.serial_offset)
        super().__init__(list(table.columns)[:JUDGED_COLUMNS], columns, usual, dialect)
        self.key = int(np.argmax(self.usual != "blank"))
        self.filled = sum((kinds != BLANK for kinds in self.kinds), np.zeros(self.size, np.int8)).astype(np.int16)
        if places[JUDGED_COLUMNS:] and len(sparse := np.flatnonzero(self.filled <= _MOST_SPARSE_CELLS)):
            further = grid.cells(places[JUDGED_COLUMNS:], rows[sparse], work)
            self.filled[sparse] += sum(column.kinds != BLANK for column in further)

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

    def with_sections(self, left_out: Flags) -> Records:
        """Titles and gaps label the rows beneath them as a column would, so they are added as one."""
        titles = (self.filled == 1) & (self.width > 1)
        titles[titles] = (self.kinds[:, titles] == WORD).any(0)
        breaks = titles | (left_out & (self.filled < 2)) | self.repeated_headers
        starts = np.flatnonzero(breaks[:-1] & ~breaks[1:]) + 1
        if not len(starts) or breaks[: starts[-1]].all():
            return self
        # Notes go into exports, so a title is quoted only if it says that it is a total.
        labels = [f"from row {self.table.first + start + 1}" for start in (0, *starts)]
        for at, column in enumerate(self.columns):
            for place in np.flatnonzero((titles & self.words_matching(at, SUMMARY_WORD))[starts - 1]):
                labels[place + 1] = text_of(column.at(starts[[place]] - 1)[0])
        sections = RawColumn(Texts(labels), starts.searchsorted(np.arange(self.size), "right"))
        return Records([*self.names, SECTION], [*self.columns, sections], [*self.usual, "word"], self.dialect)
