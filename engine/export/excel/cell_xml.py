"""A sheet's long run of plain cells. openpyxl is slow over many cells, so these are written straight as XML."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.utils import get_column_letter

from engine.common.arrays import Floats
from engine.common.parallel import side_by_side

_ROWS_AT_ONCE = 4000
_NOTHING = pa.scalar("")


def row_height(lines: float) -> float:
    """In points, up to the most that Excel allows."""
    return min(15 * lines + 3, 409)


def cache_xml(numbers: Floats) -> bytes:
    """A chart's own copy of a range, which Protected View and previews draw from. A missing value is left out."""
    known = np.flatnonzero(np.isfinite(numbers))
    # One template for all the points is twice as fast as one each.
    points = b'<pt idx="%d"><v>%.10g</v></pt>' * len(known) % tuple(np.c_[known, numbers[known]].ravel().tolist())
    return b'<numCache><formatCode>General</formatCode><ptCount val="%d"/>%s</numCache>' % (len(numbers), points)


def joined(*pieces: pa.StringArray | str) -> pa.StringArray:
    """Cell by cell. Arrow does this, and writes numbers, several times faster than Python, and outside its lock."""
    typed = (pa.scalar(each, pa.string()) if isinstance(each, str) else each for each in (*pieces, ""))
    return pc.binary_join_element_wise(*typed)


def number_xml(numbers: Floats, formulas: pa.StringArray | str = "") -> pa.StringArray:
    """A missing value stays blank, since a formula that points at a blank gives zero."""
    digits = pa.array(numbers, pa.float64(), mask=~np.isfinite(numbers)).cast(pa.string())
    return joined(">", formulas, "<v>", digits, "</v></c>").fill_null("/>")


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
    xml: Callable[[slice], pa.StringArray]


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
        rows = pa.array(np.arange(part.start, part.stop) + self.first_row).cast(pa.string())
        heights = [f' ht="{row_height(count)}" customHeight="1"' for count in self.lines[part]]
        pieces = ['<row r="', rows, '"', pa.array(heights, pa.string()) if heights else "", ">"]
        for place, (strip, style) in enumerate(zip(self.strips, self.styles, strict=True), 1):
            if strip.length > part.start:
                rest = strip.xml(part)
                cells = joined(f'<c r="{get_column_letter(place)}', rows[: len(rest)], f'" s="{style}"', rest)
                pieces.append(pa.concat_arrays([cells, pa.repeat(_NOTHING, len(rows) - len(cells))]))
        lines = pa.ListArray.from_arrays([0, len(rows)], joined(*pieces, "</row>"))
        return bytes(pc.binary_join(lines, "")[0].as_buffer())
