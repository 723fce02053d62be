"""Labels that are written once for a block of rows, as a pivot table writes its dates and a yearbook its years."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.common.arrays import Flags, Integers
from engine.common.problems import Note
from engine.reading.formats.cells import BLANK, text_of
from engine.reading.formats.grid import FIRST_ROWS
from engine.reading.layout.body import LABEL_COLUMNS, Body
from engine.text.shapes import Texts
from engine.timing.dates import possible_readings


def fill_block_labels(body: Body, data: Flags) -> Iterator[Note]:
    """Gives each to the rows beneath it. Blanks among records are missing values, and form no such blocks."""
    for at in (at for at in sorted({0, *body.labels}) if at < min(LABEL_COLUMNS, len(body.columns) - 1)):
        written = (body.kinds[at] != BLANK)[data]
        if not written[0] or written.mean() > 0.75:
            continue
        rows, blocks = np.flatnonzero(data), np.cumsum(written)
        # A label changes wherever one to its left does, and is not written twice running, except on a new page.
        outer, heads = body.groups([*range(at)], rows), body.groups([*range(at + 1)], rows[written])
        if np.diff(outer)[~written[1:]].any() or np.count_nonzero(np.diff(heads) == 0) > len(heads) / 4:
            continue
        # Any label may mark an event, unless the rows need it: most of the same labels come once in every block.
        inner = body.groups([at + 1, *(later for later in body.labels if later > at)], rows)
        pairs = len(np.unique(blocks * len(rows) + inner))
        needed = inner.max() < 0.75 * len(rows) and pairs > max(0.9 * len(rows), 0.6 * blocks[-1] * (inner.max() + 1))
        if needed or _is_the_tables_time(body, at, rows[written]):
            cells, source = body.columns[at], np.arange(body.size)
            source[rows] = rows[written][blocks - 1]
            numbers = None if cells.numbers is None else cells.numbers[source]
            body.columns[at] = replace(cells, codes=cells.codes[source], numbers=numbers, carried=True)
            body.kinds[at] = body.kinds[at, source]
            yield Note("carried_down", f'A blank in "{body.names[at]}" is read as the label above it.')


def _is_the_tables_time(body: Body, at: int, heads: Integers) -> bool:
    """It runs in order, and the rows have no dates of their own. The dates on which some callers enrolled do not."""
    if body.usual[at] not in ("date", "year") or "date" in body.usual[at + 1 :]:
        return False
    texts = Texts([*map(text_of, body.columns[at].at(heads[:FIRST_ROWS]))])
    readings = [texts.array.to_numpy(False)] if body.usual[at] == "year" else possible_readings(texts, "").values()
    ways = (way for each in readings if len(each) > 1 for way in (each, each[::-1]))
    return any(np.mean(way[1:] > way[:-1]) > 0.9 for way in ways)
