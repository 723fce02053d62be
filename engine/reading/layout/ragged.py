"""Lines of a text file with too many or too few cells, whose values may have slid into the wrong columns."""

import numpy as np

from engine.common.arrays import Integers
from engine.common.problems import InputError, Note
from engine.reading.formats.cells import BLANK
from engine.reading.formats.grid import CellGrid
from engine.reading.layout.table_detection import FoundTable
from engine.reading.source import rows_phrase
from engine.work import Work

_HABIT = 3  # So many short lines are the way that the file was written, and no accident.


def check_row_lengths(grid: CellGrid, table: FoundTable, rows: Integers, allow_short: bool, work: Work) -> list[Note]:
    if grid.lengths is None or table.beside_another:
        return []
    lengths = grid.lengths[rows]
    width = max(map(len, table.heading), default=lengths[0])
    named = max((at + 1 for row in table.heading for at, cell in enumerate(row) if cell != ""), default=width)
    if len(long := rows[lengths > width]):
        long = long[np.any([cells.kinds != BLANK for cells in grid.cells(range(named, lengths.max()), long, work)], 0)]
    if len(long):
        raise InputError(
            "long_rows",
            f"There are more cells than the header's {named} on {rows_phrase(long)}. A value there may hold the "
            "separator, as in 1,5 or Smith, J. Put it in quotation marks, or choose another separator.",
        )
    if not len(short := rows[lengths < named]):
        return []
    writes_last_blanks = (grid.cells([named - 1], rows[lengths == named], work)[0].kinds == BLANK).any()
    if allow_short or (len(short) >= _HABIT and not writes_last_blanks):
        return [Note("short_rows", f"The last cells are left off {rows_phrase(short)}, and count as missing.")]
    cause = f"There are fewer cells than the header's {named} on {rows_phrase(short)}, so values may be in the wrong"
    code, cause = "short_rows", f"{cause} columns. Correct the file"
    if short[0] == grid.row_count - 1:
        cause = f"Its last line, row {grid.row_count}, has {lengths[-1]} of {named} cells, so the file seems to be"
        code, cause = "cut_off", f"{cause} cut off. Export it again"
    raise InputError(code, f'{cause}, or tick "Lines may end early" in the import wizard.')
