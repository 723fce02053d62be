"""CSV, TSV and other separated text. Python's `csv` splits the examined lines, and pandas parses the plain rest."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import chain, islice, pairwise

import numpy as np

from engine.common.arrays import Flags, Integers
from engine.common.stretches import runs
from engine.reading.formats.cells import Pile, RawColumn, Rows, cell_at
from engine.reading.formats.contents import Contents
from engine.reading.formats.decoding import Decoded
from engine.reading.formats.grid import FIRST_ROWS, LAST_ROWS, ROWS_BENEATH
from engine.reading.formats.limits import MOST_COLUMNS, MOST_ROWS, refuse_over
from engine.reading.formats.lines import Lines
from engine.reading.formats.plain_lines import PlainParser, Plan
from engine.reading.formats.separators import find_separator, refuse_other_documents, split_lines, unclosed_quote
from engine.recipe.reading import Reading
from engine.work import Work

SMALL_BYTES = 1 << 18  # Every line of a file this small is examined.
BLOCK_BYTES = 1 << 22
_PARSING_THREADS = 2
_MOST_EXPLORED = 100  # Unusual lines in a block that have those beneath them examined too.


class TextGrid:
    """With `most_rows`, a large file is read only that far."""

    def __init__(self, contents: Contents, reading: Reading, most_rows: int | None, work: Work) -> None:
        self.decoded, self._most_rows = Decoded(contents, reading.encoding), most_rows
        with closing(self.decoded.blocks(SMALL_BYTES, work)) as blocks:
            start, self.scanned = next(blocks), next(blocks, None) is None
        text = start.decode()
        refuse_other_documents(text)
        self.separator: str = reading.separator or find_separator(text)
        self.complete = self.scanned
        self._plain: dict[int, Pile] = {}  # Columns that are loaded, until `cells` hands them over.
        self._plain_decimal: str | None = None
        self.examined = self._split_start(text.replace("\0", "").replace("\r\r\n", "\n"))
        self.row_count = len(self.examined)
        widths = Counter(map(len, self.examined.values()))
        refuse_over(max(widths, default=0), MOST_COLUMNS, "columns")
        self._expected_rows = 0 if self.scanned or contents.gzipped else contents.size * text.count("\n") // len(start)
        # Half the estimate, since later lines may be longer. They are counted exactly as they are read.
        refuse_over(self._expected_rows / 2, MOST_ROWS, "rows")
        self._widths = {width for width, lines in widths.items() if lines > self.row_count / 50} or {1}
        self._header_opening = b"" if self.scanned else self._find_header_opening(start)

    def _find_header_opening(self, start: bytes) -> bytes:
        """How a repeated header would start, unless the lines of data start like that too."""
        lines = start.splitlines()[:FIRST_ROWS]
        openings = [line[:8] for line in lines if line.count(self.separator.encode()) + 1 in self._widths]
        return openings[0] if openings and openings.count(openings[0]) < FIRST_ROWS / 10 else b""

    def _split_start(self, text: str) -> Rows:
        if self.scanned:
            *rows, last = split_lines(text.rstrip("\r\n") + "\n\n", self.separator)
            if last:  # The blank line that was added has been swallowed.
                raise unclosed_quote()
            return dict(enumerate(rows))
        return dict(enumerate(list(islice(split_lines(text, self.separator), FIRST_ROWS + 1))[:-1]))  # It may be cut.

    def _line_blocks(self, work: Work) -> Iterator[Lines]:
        rest = b""
        size = SMALL_BYTES if self._most_rows else BLOCK_BYTES
        size *= min(4, 1 + max(self._widths) // 100)  # pandas' cost for each call grows with the columns.
        for block in self.decoded.blocks(size, work):
            lines = self._lines(rest + block)
            rest = lines.block[lines.ends[-1] + 1 :] if len(lines.ends) else lines.block
            if len(rest) > BLOCK_BYTES:
                raise unclosed_quote()
            yield lines
        if rest:
            lines = self._lines(rest + b"\n")
            if not len(lines.ends) or lines.ends[-1] + 1 < len(lines.block):
                raise unclosed_quote()
            yield lines

    def _lines(self, block: bytes) -> Lines:
        """Rare forms are rewritten as usual ones, so that the count of cells here and pandas' agree."""
        lines = Lines(block.replace(b"\0", b"") if b"\0" in block else block, self.separator)
        if lines.has_bare_return():
            lines = Lines(re.sub(rb"\r+\n|\r(?!$)", b"\n", lines.block), self.separator)
        if lines.has_stray_quote or self.separator == " ":
            whole, feed, rest = lines.block.rpartition(b"\n")
            rewritten = io.StringIO()
            rows = split_lines((whole + feed).decode(), self.separator)
            csv.writer(rewritten, delimiter=self.separator, lineterminator="\n").writerows(rows)
            lines = Lines(rewritten.getvalue().encode() + rest, self.separator)
        return lines

    def _to_examine(self, lines: Lines, done: int, following: Lines | None) -> Flags:
        examine = lines.unusual(self._widths, self._header_opening)
        for line in np.flatnonzero(examine)[:_MOST_EXPLORED]:
            examine[line : line + ROWS_BENEATH + 2] = True
        examine[: max(0, FIRST_ROWS - done)] = True
        if following is None or len(following.ends) < LAST_ROWS:
            examine[-LAST_ROWS:] = True
        return examine

    def _set_aside(self, lines: Lines, examine: Flags, done: int, examined: Rows) -> list[memoryview]:
        """Splits the lines to examine into `examined`, and returns the stretches between them."""
        view, plain, offset = memoryview(lines.block), [], 0
        for first, last in runs(examine):
            start, end = lines.starts[first], lines.ends[last] + 1
            rows = split_lines(lines.block[start:end].decode(), self.separator)
            examined.update(zip(range(done + first, done + last + 1), rows, strict=False))
            plain.append(view[offset:start])
            offset = end
        return [*plain, view[offset : lines.ends[-1] + 1]] if len(examine) else []

    def load(self, columns: Collection[int], decimal: str | None, work: Work) -> None:
        if decimal != self._plain_decimal:
            self._plain, self._plain_decimal = {}, decimal
        wanted = [column for column in columns if column not in self._plain and column < max(self._widths)]
        if self.scanned and (not wanted or len(self.examined) == self.row_count):
            return
        first_rows = list(islice(self.examined.values(), ROWS_BENEATH, FIRST_ROWS))
        plans = {column: Plan.of([str(cell_at(row, column)) for row in first_rows], decimal) for column in wanted}
        parser = PlainParser(plans, self.separator, max(self._widths), decimal)
        room = self._most_rows or (self.row_count if self.scanned else int(1.1 * self._expected_rows))
        piles = {column: Pile(room) for column in wanted}
        parsing: deque[Future[dict[int, RawColumn]]] = deque()

        def collect(leave: int) -> None:
            while len(parsing) > leave:
                for column, part in parsing.popleft().result().items():
                    piles[column].add(part)

        with ThreadPoolExecutor(_PARSING_THREADS) as pool:
            for plain, lines, count in self._scan(work):
                if wanted and count:
                    parsing.append(pool.submit(parser.parse, plain, lines, count))
                    collect(leave=_PARSING_THREADS)
            collect(leave=0)
        self._plain |= piles

    def _scan(self, work: Work) -> Iterator[tuple[list[memoryview], Lines, int]]:
        """Gives each block's plain lines and their number, and at the end sets what is known of the whole file."""
        examined: Rows = {}
        done = 0
        for lines, following in pairwise(chain(self._line_blocks(work), [None])):
            assert lines is not None
            examine = self._to_examine(lines, done, following)
            yield self._set_aside(lines, examine, done, examined), lines, int(np.count_nonzero(~examine))
            done += len(examine)
            refuse_over(done, MOST_ROWS, "rows")
            self.complete = following is None
            if done > (self._most_rows or done):
                break
        self.examined, self.row_count, self.scanned = examined, done, True

    def cells(self, columns: Sequence[int], rows: Integers) -> Iterator[RawColumn]:
        examined = np.fromiter(self.examined, int, len(self.examined))
        plain_count = self.row_count - len(examined)
        # A column is held as its plain cells, then its examined ones. This is where each row falls in that.
        gaps = np.diff(examined, prepend=0, append=self.row_count)
        places = np.arange(self.row_count)
        places -= np.repeat(np.arange(len(gaps), dtype=np.int32), gaps)
        places[examined] = plain_count + np.arange(len(examined))
        places = places.take(rows)
        for column in columns:
            pile = self._plain.pop(column, None) or Pile(self.row_count)
            if pile.size < plain_count:  # The column lies beyond the end of the plain lines.
                pile.add(RawColumn([""], np.zeros(plain_count, np.int8)))
            pile.add(RawColumn.of([cell_at(row, column) for row in self.examined.values()]))
            yield pile.cells().take(places)
