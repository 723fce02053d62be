"""Where the tables are on a sheet or in a text file: one under another, or side by side."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise, zip_longest
from operator import eq

from engine.reading.formats.cells import CellKind, Row, Rows, cell_at, filled, key_of, kind_of, text_of
from engine.reading.formats.grid import ROWS_BENEATH
from engine.reading.layout.header_detection import (
    Likeness,
    continues_heading,
    counts_up,
    description_rows,
    has_no_answer,
    is_data,
    joined_names,
    names_every_column,
    naming_row,
    opens_as_remark,
    usual_kinds,
)
from engine.text.names import name_key, unique_names

_MOST_HEADER_ROWS, _TITLE_ROWS = 10, 6
_MOST_DETAILS = 15


def used_columns(rows: Sequence[Row]) -> list[int]:
    return [at for at, column in enumerate(zip_longest(*rows, fillvalue="")) if column.count("") < len(column)]


def keys_of(row: Row) -> set[str]:
    return {key_of(cell) for cell in row if cell != ""}


@dataclass(frozen=True, eq=False)
class FoundTable:
    """Its header is rows `top` up to `first`, and its data `first` up to `stop`. `rows` start at column `left`."""

    rows: Rows
    left: int
    top: int
    first: int
    stop: int
    join_header: bool = False
    described: bool = False  # Its first row names the columns, and the rest of its header describes them.
    beside_another: bool = False

    @cached_property
    def heading(self) -> list[Row]:
        return [self.rows.get(at, []) for at in range(self.top, self.first)]

    @cached_property
    def body(self) -> Rows:
        return {at: row for at, row in self.rows.items() if self.first <= at < self.stop}

    @cached_property
    def records(self) -> list[Row]:
        """Those of the grid's landmarks that are likely to be data."""
        rows = [row for row in self.body.values() if filled(row)]
        return [row for row in rows if filled(row) > 1 and not opens_as_remark(row)] or rows

    @cached_property
    def kinds(self) -> list[CellKind]:
        return usual_kinds(self.records[:: len(self.records) // 40 + 1])

    @cached_property
    def name_row(self) -> int | None:
        """The row that names the columns, unless several are joined."""
        if len(self.heading) == 1 or self.described:
            return self.top
        found = (
            None if self.join_header else naming_row(self.heading, used_columns(self.heading[-1:] + self.records[:40]))
        )
        return None if found is None else self.top + found

    @cached_property
    def _naming_rows(self) -> list[Row]:
        return self.heading if self.name_row is None else [self.rows.get(self.name_row, [])]

    @cached_property
    def _places(self) -> list[int]:
        return used_columns(self._naming_rows + self.records)

    @cached_property
    def given_names(self) -> list[str]:
        """As the file has them, so perhaps blank or repeated."""
        return joined_names(self._naming_rows, self._places)

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each column's name, and its place in `rows`."""
        return dict(zip(unique_names(self.given_names), self._places, strict=True))

    def captions(self) -> dict[str, str]:
        """What the header says of each column besides its name."""
        rows = [row for at, row in enumerate(self.heading, self.top) if self.name_row not in (at, None)]
        return {name: " ".join(text_of(cell_at(row, place)) for row in rows) for name, place in self.columns.items()}

    def titles(self) -> tuple[str, ...]:
        rows = ((at, set(row) - {""}) for at, row in self.rows.items() if self.top - _TITLE_ROWS <= at < self.stop)
        return tuple(text_of(cell) for at, cells in rows if len(cells) <= 1 + (at < self.top) for cell in cells)

    def repeats_heading(self, row: Row) -> bool:
        """Files joined end to end may spell the same header differently."""
        alike = (upper for upper in self.heading if row and len(upper) == len(row))
        return any(all(map(eq, map(key_of, row), map(key_of, upper))) for upper in alike)

    @property
    def size(self) -> int:
        return self.stop - self.first - len(self.body) + len(self.records)


class Band:
    """Neighbouring columns, in which tables lie one under another."""

    def __init__(self, rows: Rows, row_count: int, restarts: Collection[int] = (), left: int | None = None) -> None:
        """A repeated header in `restarts` opens a new table. `left` is given if there are other bands."""
        self.rows, self._row_count, self._restarts = rows, row_count, restarts
        self.left, self._sliced = left or 0, left is not None
        sizes = {at: size for at, row in rows.items() if (size := filled(row))}
        # Titles and notes fill one cell, unless that is all that the table has.
        least = 2 if 20 * sum(size > 1 for size in sizes.values()) > min(len(sizes), 40) else 1
        self._wide = [at for at, size in sizes.items() if size >= least and not self._is_remark(rows[at], at)]

    def _is_remark(self, row: Row, at: int) -> bool:
        return opens_as_remark(row) and (filled(row) < 3 or filled(row) != filled(self.rows.get(at + 1, [])))

    def _beneath(self, at: int) -> list[Row]:
        """Up to a break of several rows, after which they may belong to another table."""
        start = bisect_left(self._wide, at + 1)
        rows = self._wide[start : start + ROWS_BENEATH]
        count = next((n for n in range(2, len(rows)) if rows[n] - rows[n - 1] > 2), len(rows))
        return [self.rows[below] for below in rows[:count] if self.rows[below] != self.rows.get(at)]

    def _header_height(self, top: int) -> int:
        heading = [self.rows[top]]
        while len(heading) < _MOST_HEADER_ROWS and filled(row := self.rows.get(top + len(heading), [])):
            beneath = self._beneath(top + len(heading))
            if not beneath or not continues_heading(row, heading, beneath, used_columns(beneath)):
                break
            heading.append(row)
        return len(heading)

    def table_at(self, top: int, header_rows: int | None, certain: bool = False) -> FoundTable:
        """`certain` if the user has said that a header starts here."""
        height, described = header_rows, 0
        if height is None:
            described = description_rows([self.rows.get(top + step, []) for step in range(1, 2 * _MOST_DETAILS)])
            height = described + 1 if described else self._header_height(top)
            if height == 1 and not certain and is_data(self.rows[top], self._beneath(top)):
                height = 0
        first, joined = min(top + height, self._row_count), header_rows is not None
        table = FoundTable(self.rows, self.left, top, first, self._row_count, joined, bool(described), self._sliced)
        return replace(table, stop=self._next_header(table))

    def _next_header(self, table: FoundTable) -> int:
        start = bisect_left(self._wide, table.first)
        opening = self._beneath(table.first - 1)
        kinds = usual_kinds(opening)
        anchor = next((at for at, kind in enumerate(kinds) if kind == "number"), None)
        names = keys_of([cell for row in table.heading for cell in row])
        widest = max(map(filled, [*table.heading, self.rows.get(table.first, [])]))
        # Under a header whose height the user chose, the first row is data however it looks.
        for index in range(start + table.join_header, len(self._wide)):
            at, row = self._wide[index], self.rows[self._wide[index]]
            after_gap = at - 1 in self.rows and at > table.first and (index == 0 or self._wide[index - 1] < at - 1)
            wider = filled(row) > widest and index - start < _MOST_DETAILS
            if at in self._restarts:
                return at
            if at == table.first and not wider and has_no_answer(row):
                continue
            if after_gap or wider or (anchor is not None and kind_of(cell_at(row, anchor)) == "word"):
                if table.repeats_heading(row):
                    if after_gap and index > start:
                        return at
                    continue
                above = (cell for other in self._wide[start:index] for cell in self.rows[other])
                details = wider or (after_gap and index - start < _MOST_DETAILS and "number" not in map(kind_of, above))
                if self._starts_table(at, names, after_gap, details and widest <= 2):
                    return at
        return self._row_count

    def _starts_table(self, at: int, names: set[str], after_gap: bool, after_details: bool) -> bool:
        row, beneath = self.rows[at], self._beneath(at)
        if not beneath:  # A header with no rows, after a table that had numbers.
            return after_gap and not after_details and self._is_remark(self.rows.get(at - 1, []), at - 1)
        likeness, complete = Likeness.of(row, beneath), names_every_column(row, used_columns(beneath))
        # Counts near 2,000 look like years across the top, unless they count up.
        like_counts = "year" in map(kind_of, row) and not counts_up(row) and "date" not in map(kind_of, row)
        if likeness.is_heading and (after_details or not like_counts or key_of(row[0]) in names):
            shares_names = 2 * len(names & keys_of(row)) >= filled(row)
            return (
                after_gap
                or after_details
                or shares_names
                or (complete and likeness.unlike > 1 and not likeness.recurring)
            )
        if likeness.alike:
            return after_gap and counts_up(row) and key_of(row[0]) in names
        return after_details and complete and not likeness.recurring

    def tables(self) -> Iterator[FoundTable]:
        index = 0
        while index < len(self._wide):
            table = self.table_at(self._wide[index], None)
            yield table
            index = max(index + 1, bisect_left(self._wide, table.stop))

    def side_by_side(self) -> list["Band"]:
        """Split at each blank column that has a table of its own to the right, and is no mere spacer."""
        used = used_columns([self.rows[at] for at in self._wide])
        runs = [[column for _, column in run] for _, run in groupby(enumerate(used), lambda pair: pair[1] - pair[0])]
        edges = [0]
        for before, run in pairwise(runs):
            if len(run) > 1 and self._are_apart(
                self._slice(edges[-1], before[-1] + 1), self._slice(run[0], run[-1] + 1)
            ):
                edges.append(run[0])
        return [self._slice(*ends) for ends in zip(edges, [*edges[1:], None], strict=True)] if edges[1:] else [self]

    def _slice(self, left: int, right: int | None) -> "Band":
        return Band({at: row[left:right] for at, row in self.rows.items()}, self._row_count, self._restarts, left)

    @staticmethod
    def _are_apart(left: "Band", right: "Band") -> bool:
        one, other = (next(iter(main_tables([band])), None) for band in (left, right))
        if not one or not other or len(one.columns) < 2 or other.kinds[0] not in ("word", "date", "year"):
            return False
        same_key = name_key(next(iter(one.columns))) == name_key(next(iter(other.columns)))
        return same_key or one.top != other.top or (other.kinds[0] != "word" and one.size != other.size)


def _is_details(table: FoundTable) -> bool:
    """A title, or a few lines such as "Exported, 2024-01-31", and no table of data."""
    if table.size > _MOST_DETAILS or any(filled(row) > 2 for row in table.records):
        return False
    values = [kind_of(cell) for row in table.records for cell in row[1:] if cell != ""]
    varied = 3 * (values.count("word") + values.count("date")) >= len(values) and table.kinds[0] == "word"
    return table.size < 2 or not table.heading or varied


def main_tables(bands: Sequence[Band]) -> list[FoundTable]:
    found = sorted((table for band in bands for table in band.tables() if table.size), key=lambda t: (t.top, t.left))
    return [table for table in found if not _is_details(table)] or sorted(found, key=lambda table: -table.size)[:1]
