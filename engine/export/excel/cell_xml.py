"""A sheet's long run of plain cells. openpyxl is slow over many cells, so these are written straight as XML."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np
from openpyxl.utils import get_column_letter

from engine.common.arrays import Floats
from engine.common.parallel import side_by_side

_ROWS_AT_ONCE = 2000


def row_height(lines: float) -> float:
    """In points, up to the most that Excel allows."""
    return min(15 * lines + 3, 409)


def cache_xml(numbers: Floats) -> bytes:
    """A chart's own copy of a range, which Protected View and previews draw from. A missing value is left out."""
    known = np.flatnonzero(np.isfinite(numbers))
    # One template for all the points is twice as fast as one each.
    points = b'<pt idx="%d"><v>%.10g</v></pt>' * len(known) % tuple(np.c_[known, numbers[known]].ravel().tolist())
    return b'<numCache><formatCode>General</formatCode><ptCount val="%d"/>%s</numCache>' % (len(numbers), points)


class CellLook(NamedTuple):
    number_format: str = "General"
    side: Literal["left", "right"] = "right"
    indent: int = 0
    wraps: bool = False


@dataclass(frozen=True)
class Strip:
    """A column of cells. `xml` gives, for a slice of them, what follows each cell's opening attributes."""

    length: int
    look: CellLook
    xml: Callable[[slice], list[str]]


@dataclass(frozen=True)
class Body:
    first_row: int
    length: int
    strips: Sequence[Strip]
    styles: Sequence[int]
    lines: Sequence[int]

    def put_into(self, sheet: bytes) -> Iterator[tuple[bytes, int]]:
        """The sheet's XML with these rows in place of the stand-in, in pieces, each with its number of rows."""
        before, after = re.split(rb'<row r="%d".*?</row>' % (self.first_row + self.length - 1), sheet)
        yield before, 0
        starts = range(0, self.length, _ROWS_AT_ONCE)
        parts = [slice(start, min(start + _ROWS_AT_ONCE, self.length)) for start in starts]
        # The next pieces are written while the caller compresses this one.
        for part, xml in zip(parts, side_by_side(self._xml, parts), strict=True):
            yield xml, part.stop - part.start
        yield after, 0

    def _xml(self, part: slice) -> bytes:
        rows = [str(self.first_row + row) for row in range(part.start, part.stop)]
        heights = [f' ht="{row_height(count)}" customHeight="1"' for count in self.lines[part]]
        columns = [[f'<row r="{row}"{height}>' for row, height in zip_longest(rows, heights, fillvalue="")]]
        for place, (strip, style) in enumerate(zip(self.strips, self.styles, strict=True), 1):
            start, middle = f'<c r="{get_column_letter(place)}', f'" s="{style}"'
            columns.append([f"{start}{row}{middle}{rest}" for row, rest in zip(rows, strip.xml(part), strict=False)])
        return ("</row>".join(map("".join, zip_longest(*columns, fillvalue=""))) + "</row>").encode()
