"""CSV, TSV and other separated text. pyarrow parses every line, a few blocks at a time."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from engine.common.arrays import Integers
from engine.common.parallel import side_by_side
from engine.common.problems import InputError
from engine.reading.formats.cells import RawColumn, cell_at, key_of, kind_of
from engine.reading.formats.contents import Contents
from engine.reading.formats.decoding import Decoded
from engine.reading.formats.grid import FIRST_ROWS, JUDGED_COLUMNS, CellGrid
from engine.reading.formats.limits import refuse_over
from engine.reading.formats.separators import (
    find_separator,
    lacks_corner,
    refuse_other_documents,
    split_lines,
    unclosed_quote,
)
from engine.recipe.reading import Reading
from engine.text.names import name_key
from engine.text.shapes import Texts
from engine.work import Work

BLOCK_BYTES = 1 << 22
_HARMLESS_CELLS = 5_000_000
_MANY_TEXTS = 5000
_CODED_TEXT = pa.dictionary(pa.int32(), pa.large_string())

pa.set_memory_pool(pa.system_memory_pool())  # pyarrow's own holds on to what its threads have freed.


@dataclass(frozen=True)
class _Block:
    columns: list[RawColumn]
    lengths: Integers
    lines: int  # More than there are rows, if cells hold line breaks.
    ends_in_quote: bool = False  # Then it has no columns.


class TextGrid(CellGrid):
    """With `most_rows`, it is read only that far. A wide file's further columns wait until they are `wanted`."""

    def __init__(
        self, contents: Contents, reading: Reading, wanted: Collection[str] | None, most_rows: int | None, work: Work
    ) -> None:
        self.decoded, self._contents, self._most_rows = Decoded(contents, reading.encoding), contents, most_rows
        self.limits = contents.limits
        with closing(self.decoded.blocks(BLOCK_BYTES // 4, work)) as blocks:
            text, small = next(blocks, b"").decode(), next(blocks, None) is None
        refuse_other_documents(text)
        self.separator = reading.separator or find_separator(text)
        head = list(islice(split_lines(self._regular(text.encode()).decode(), self.separator), FIRST_ROWS))
        self._corner = self.separator.encode() * lacks_corner(head)
        self._usual = max(Counter(len(row) for row in head if row).most_common(1), default=(1, 0))[0]
        self.width = max(map(len, head), default=1)
        refuse_over(self.width, self.limits.columns, "columns")
        first = set(range(self.width if small or wanted is None else min(self.width, JUDGED_COLUMNS)))
        if len(first) < self.width:
            keys = set(map(name_key, wanted or ()))
            first |= {at for row in head[:JUDGED_COLUMNS] for at, cell in enumerate(row) if key_of(cell) in keys}
        self._uncoded = set[int]()  # Time stamps and weights seldom repeat, and are slow to look up.
        if not small and (start := self._parse(text.encode(), sorted(first))).lines > _MANY_TEXTS:
            distinct = zip(sorted(first), (len(column.texts) for column in start.columns), strict=False)
            self._uncoded = {at for at, count in distinct if count > 0.9 * start.lines}
        blocks_read = list(self._blocks(sorted(first), BLOCK_BYTES, work))
        self._kept = dict(zip(sorted(first), _joined(block.columns for block in blocks_read), strict=True))
        self.lengths = np.concatenate([block.lengths for block in blocks_read])
        self.row_count, self.width = len(self.lengths), int(self.lengths.max(initial=self.width))
        refuse_over(self.width, self.limits.columns, "columns")
        lines = sum(block.lines for block in blocks_read)
        del blocks_read
        pa.default_memory_pool().release_unused()
        if lines > self.row_count:
            self._refuse_swallowed_rows(work)
        self.landmarks = self._find_landmarks(work)

    def _regular(self, block: bytes) -> bytes:
        """Without the spaces that pad a line's cells, which would hide a quotation mark or pass for blank cells."""
        if self.separator == " ":
            return re.sub(rb"(?m)^ +| +$| +(?= )", b"", block)
        mark = self.separator.encode()
        spaced = b'"' in block and mark + b" " in block
        return re.sub(re.escape(mark) + rb' +"(?!"[^\n' + mark + b"])", mark + b'"', block) if spaced else block

    def _parse(self, block: bytes, columns: Sequence[int]) -> _Block:
        """Lines with an unusual number of cells are split apart, and then put back in their places."""
        odd: list[csv.InvalidRow] = []
        lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        if lines * (len(columns) + 1) > max(_HARMLESS_CELLS, 2 * len(block)):
            raise _too_sparse()
        most_odd = len(block) // 2 if self._contents.size == self._contents.packed_size else len(block) // 40 + 20_000

        def set_aside(row: csv.InvalidRow) -> str:
            odd.append(row)
            return "skip" if len(odd) <= most_odd else "error"

        names = [str(column) for column in range(self._usual)]
        chosen = [names[column] for column in columns if column < self._usual]
        types = {name: pa.large_string() if int(name) in self._uncoded else _CODED_TEXT for name in names}
        try:
            table = csv.read_csv(
                pa.BufferReader(self._regular(block) + b"\n"),  # A blank last row shows that every quotation closed.
                csv.ReadOptions(use_threads=False, block_size=len(block) + 2, column_names=names),
                csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False, invalid_row_handler=set_aside),
                csv.ConvertOptions(check_utf8=False, column_types=types, include_columns=list({*chosen, names[-1]})),
            )
        except pa.ArrowInvalid as error:
            raise _too_sparse() from error
        count = table.num_rows + len(odd) - 1
        lengths, places = np.full(count, self._usual, np.int32), [row.number - 1 for row in odd]
        if count in places[-1:] or table[names[-1]][-1].as_py() != "":
            return _Block([], lengths, lines, ends_in_quote=True)
        split, table = [next(split_lines(row.text, self.separator), []) for row in odd], table[:-1]
        lengths[places] = list(map(len, split))
        order = np.argsort(np.append(np.delete(np.arange(count), places), places)) if odd else slice(None)
        parsed = []
        for column in columns:
            usual = table[str(column)].combine_chunks() if column < self._usual else pa.repeat("", table.num_rows)
            uncoded = column in self._uncoded
            cells = RawColumn(Texts(usual), np.arange(len(usual), dtype="i4")) if uncoded else RawColumn.of_texts(usual)
            if odd:
                cells = RawColumn.joined([cells, RawColumn.of_texts(pa.array([cell_at(row, column) for row in split]))])
            parsed.append(RawColumn(cells.texts, cells.codes[order]))
        return _Block(parsed, lengths, lines)

    def _blocks(self, columns: Sequence[int], size: int, work: Work) -> Iterator[_Block]:
        rest, done, rows_before = b"", 0, -1
        with closing(self.decoded.blocks(size, work)) as texts:
            every = chain([self._corner + next(texts, b"\n")], texts)
            for text, parsed in side_by_side(lambda text: (text, self._parse(text, columns)), every):
                block = self._parse(rest + text, columns) if rest else parsed
                if block.ends_in_quote:  # The block was cut inside a cell, unless the cell never ends.
                    if len(block.lengths) == rows_before:
                        break
                    rest, rows_before = rest + text, len(block.lengths)
                    continue
                rest, done, rows_before = b"", done + len(block.lengths), -1
                refuse_over(done, self.limits.lines, "rows")
                yield block
                if done > (self._most_rows or done):
                    self.complete = False
                    return
        if rest:
            raise unclosed_quote(f"on row {done + rows_before + 1} ")

    def _read(self, columns: Sequence[int], work: Work) -> list[RawColumn]:
        return _joined(block.columns for block in self._blocks(columns, BLOCK_BYTES, work))

    def cells(self, columns: Sequence[int], rows: Integers | None, work: Work) -> list[RawColumn]:
        """A few rows are not worth keeping the whole of further columns for."""
        if rows is None or not 0 < 2 * len(rows) < self.row_count or self._kept.keys() >= set(columns):
            return super().cells(columns, rows, work)
        parts, done = [], 0
        for block in self._blocks(columns, BLOCK_BYTES // 16 if rows[-1] <= FIRST_ROWS else BLOCK_BYTES, work):
            if len(own := rows[(rows >= done) & (rows < done + len(block.lengths))] - done):
                parts.append([column.take(own) for column in block.columns])
            if (done := done + len(block.lengths)) > rows[-1]:
                break
        return _joined(parts)

    def release(self) -> None:
        if self._contents.size > BLOCK_BYTES:
            self._kept = {}
            pa.default_memory_pool().release_unused()

    def _refuse_swallowed_rows(self, work: Work) -> None:
        """Between two stray quotation marks, whole rows pass for the lines of one cell."""
        done, mark = 0, self.separator
        for block in self._blocks(range(self._usual), BLOCK_BYTES, work):
            for place, column in enumerate(block.columns):
                rows = np.flatnonzero(column.spread(column.texts.matching(f"\n.*[{mark}]|[{mark}].*\n"), False))
                for row, cell, opening in zip(rows, column.at(rows), block.columns[0].at(rows), strict=True):
                    *whole, last = [line.split(mark) for line in str(cell).split("\n")[1:]] or [[""]]
                    alike = [line for line in whole if len(line) >= self._usual] or [last] * (len(last) == place + 1)
                    if 2 * len(alike) > len(whole) and kind_of(alike[0][0]) == kind_of(str(opening).split(mark)[0]):
                        raise unclosed_quote(f"on row {done + row + 1} ")
            done += len(block.lengths)


def _joined(blocks: Iterable[Sequence[RawColumn]]) -> list[RawColumn]:
    return [RawColumn.joined(parts) for parts in zip(*blocks, strict=True)]


def _too_sparse() -> InputError:
    return InputError(
        "too_large", "Most of its lines are blank, or far shorter than its longest. Delete the stray lines."
    )
