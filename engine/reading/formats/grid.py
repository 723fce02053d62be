"""What text files and sheets have in common: every row, parsed into columns of cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from engine.common.arrays import Integers
from engine.reading.formats.cells import DATE, NUMBER, WORD, RawColumn, Rows
from engine.reading.formats.limits import Limits
from engine.work import Work

JUDGED_COLUMNS = 32  # A row's labels, and enough of its values to tell what it is, lie among the first so many.
ROWS_BENEATH = 12  # A header is known by so many rows under it.
FIRST_ROWS, _LAST_ROWS = 200, 30
_MOST_REPEATS = 100  # A word that a column holds more often is no title.
_MOST_LANDMARKS = 500


class CellGrid(ABC):
    row_count: int
    width: int
    limits: Limits
    landmarks: Rows  # The rows from which tables are found.
    _kept: dict[int, RawColumn]
    complete = True  # False if it was opened for a sample, and the file goes on.
    separator = ""  # Empty for a sheet.
    lengths: Integers | None = None  # How many cells each line of a text file has.
    serial_offset = 0  # Days to add to a serial date, in a workbook that counts from 1904.

    @abstractmethod
    def _read(self, columns: Sequence[int], work: Work) -> Iterable[RawColumn]: ...

    def cells(self, columns: Sequence[int], rows: Integers | None, work: Work) -> list[RawColumn]:
        """`rows` ascend, and None is all of them."""
        if new := [column for column in columns if column not in self._kept]:
            self._kept |= zip(new, self._read(new, work), strict=True)
        return [self._kept[column] if rows is None else self._kept[column].take(rows) for column in columns]

    def release(self) -> None:  # noqa: B027
        """Frees whatever cells are large and can be read again."""

    def rows(self, places: Integers, work: Work) -> Rows:
        lengths = np.full(len(places), self.width) if self.lengths is None else self.lengths[places]
        every = self.row_count <= 2 * len(places)  # Then it is quicker not to cut the columns down first.
        columns = self.cells(range(lengths.max(initial=0)), None if every else places, work)
        rows = zip(*(column.at(places if every else np.arange(len(places))) for column in columns), strict=True)
        return {at: list(row[:length]) for at, row, length in zip(places.tolist(), rows, lengths, strict=False)}

    def _find_landmarks(self, work: Work) -> Rows:
        """The first rows, and those round any that could head another table.

        That is a row with a rare word, which follows a nearly empty row or has words where its neighbours have values.
        """
        chosen = np.arange(self.row_count) < FIRST_ROWS
        chosen[-_LAST_ROWS:] |= self.width <= JUDGED_COLUMNS  # They tell whether tables side by side end together.
        if not chosen.all():
            columns = self.cells(range(min(self.width, JUDGED_COLUMNS)), None, work)
            rare = np.zeros(self.row_count, bool)
            for column in columns:
                rare |= column.spread((column.text_kinds == WORD) & (column.counts <= _MOST_REPEATS), False)
            rows = np.flatnonzero(rare[:-1])
            above, own, below = (np.array([column.kinds_at(rows + step) for column in columns]) for step in (-1, 0, 1))
            misplaced = ((own == WORD) & (np.maximum(above, below) >= DATE)).sum(0)
            heads = misplaced >= np.maximum(1, (own == NUMBER).sum(0))
            after_gap = np.count_nonzero(above, axis=0) < min(2, self.width)
            for row in np.append(rows[heads], rows[after_gap & ~heads])[:_MOST_LANDMARKS]:
                chosen[max(0, row - 2) : row + ROWS_BENEATH + 2] = True
        return self.rows(np.flatnonzero(chosen), work)
