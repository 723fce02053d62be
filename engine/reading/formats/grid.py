"""What text files and sheets have in common."""

from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

from engine.common.arrays import Integers
from engine.reading.formats.cells import RawColumn, Rows
from engine.work import Work

# An unusual row is examined with this many after it, since a header is known by what lies beneath.
ROWS_BENEATH = 12
FIRST_ROWS, LAST_ROWS = 200, 30


class CellGrid(Protocol):
    """A file's cells. Only the rows in `examined` are looked at one by one, which is what makes a large file quick.

    Those are all the rows of a small file. In a large one they are the first, the last, and any that is out of the
    ordinary; the rest can only be plain data.
    """

    examined: Rows
    row_count: int
    scanned: bool  # Until the first `load`, only the start of the file may be known.
    complete: bool  # False if it was opened for a sample, and the file goes on.
    separator: str  # Empty for a sheet.

    def load(self, columns: Collection[int], decimal: str | None, work: Work) -> None:
        """Gets these columns ready for `cells`. With `decimal`, plain numbers can be parsed on the way."""

    def cells(self, columns: Sequence[int], rows: Integers) -> Iterator[RawColumn]: ...
