"""Applies a recipe's rules to a grid: which table, and which of its rows are data."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as changed

from engine.common.arrays import Integers
from engine.common.problems import InputError, Note
from engine.reading.formats.cells import filled, kind_of, text_of
from engine.reading.formats.contents import no_rows
from engine.reading.formats.grid import CellGrid
from engine.reading.layout.non_data_rows import BLANK, REPEATED_HEADER, TOTAL, SpareRows, adds_up
from engine.reading.layout.ragged import check_row_lengths
from engine.reading.layout.table_detection import Band, FoundTable, keys_of, main_tables
from engine.reading.source import rows_phrase
from engine.recipe.reading import Reading
from engine.text.names import category_key, name_key
from engine.text.phrases import counted, quoted

_SENTENCE_WORDS = 7
_CELLS_IN_RULE = 3


@dataclass(frozen=True, eq=False)
class Layout:
    table: FoundTable
    rows: Integers  # The data, by place in the file.
    left_out: dict[int, str]
    notes: tuple[Note, ...]


class Tables:
    """Every table in a grid."""

    def __init__(self, grid: CellGrid) -> None:
        self.grid = grid
        self._bands = Band(grid.examined, grid.row_count).side_by_side()
        self.found = main_tables(self._bands)

    def headed(self, header: Sequence[str], header_rows: int | None = None) -> list[FoundTable]:
        """The tables that start on a row with all these cells."""
        wanted = set(map(name_key, header))
        tables: list[FoundTable] = []
        for band in self._bands:
            stop = 0
            for at, row in band.rows.items():
                if at >= stop and filled(row) >= len(wanted) and wanted <= keys_of(row):
                    tables.append(band.table_at(at, header_rows, certain=True))
                    stop = tables[-1].stop
        return sorted(tables, key=lambda table: (table.top, table.left))

    def rule_for(self, table: FoundTable, reading: Reading) -> Reading:
        """Names a table by its header's text, which still finds it when the rows above it change."""
        joined = table.name_row is None or reading.header_rows is not None
        headless = changed(reading, header_rows=0) if not table.heading else reading
        return self.rule_from_row(table.top if joined else table.name_row or 0, table.left, headless)

    def rule_from_row(self, top: int, left: int, reading: Reading) -> Reading:
        starts = [(table.top, table.left) for table in self.found]
        if reading.header_rows == 0 and (top, left) in starts:  # Its first row is data, which will change.
            return changed(reading, header=(), table=starts.index((top, left)) + 1 if starts[1:] else None)
        band = next(band for band in self._bands if band.left == left)
        cells = [cell for cell in band.rows.get(top, []) if cell != ""]
        lasting = [cell for cell in cells if kind_of(cell) == "word"] or cells  # Dates across the top move on.
        header = tuple(dict.fromkeys(map(text_of, lasting)))[:_CELLS_IN_RULE]
        places = [(table.top, table.left) for table in self.headed(header)] if header else []
        if (top, left) not in places:
            raise InputError(
                "no_header", f"No header can start on row {top + 1}. Choose the row with the column names."
            )
        several = len(places) > 1 or len(self.found) > 1
        return changed(reading, header=header, table=places.index((top, left)) + 1 if several else None)

    def choose(self, reading: Reading) -> FoundTable:
        tables = self.headed(reading.header, reading.header_rows) if reading.header else []
        if reading.header and not tables and len(self.found) > 1:
            raise InputError(
                "header_not_found",
                f"No table has the headings {quoted(reading.header)} any more. Choose it again in the import wizard.",
            )
        by_header, tables = bool(tables), tables or self.found
        if not tables:
            raise no_rows()
        if len(tables) > 1 and reading.table is None:
            raise InputError(
                "several_tables",
                f"It holds {len(tables)} tables, starting on {rows_phrase([table.top for table in tables])}. "
                'Choose one in the import wizard, or give its "header" or "table" number in the analysis file.',
            )
        if (reading.table or 1) > len(tables):
            raise InputError(
                "table_not_found",
                f"Table {reading.table} is gone: it holds {counted(len(tables), 'such table')}. "
                "Choose the table again in the import wizard.",
            )
        table = tables[(reading.table or 1) - 1]
        if reading.header_rows is None or by_header:
            return table
        return next(band for band in self._bands if band.left == table.left).table_at(table.top, reading.header_rows)

    def layout(self, reading: Reading) -> Layout:
        table = self.choose(reading)
        if reading.end == "last_row":
            table = replace(table, stop=self.grid.row_count)
        notes = _header_notes(table)
        spare = SpareRows(table.body, table.kinds)
        left_out = spare.reasons | {at: REPEATED_HEADER for at, row in table.body.items() if table.repeats_heading(row)}
        if reading.end == "last_row":
            left_out = {at: reason for at, reason in left_out.items() if reason == BLANK}
        stop, why = _early_stop(table, reading, left_out)
        if unread := [at for at in range(stop, table.stop) if at not in left_out]:
            message = f"The table ends {why}, which leaves out {rows_phrase(unread)}."
            notes.append(Note("table_ends", message, severity="warning" if reading.end != "blank_row" else "info"))
        elif table.stop < self.grid.row_count:
            message = f"Another table starts on row {table.stop + 1}, and is not read."
            notes.append(Note("another_table", message, severity="info" if reading.table else "warning"))
        kept = np.ones(stop - table.first, bool)
        kept[[at - table.first for at in left_out if at < stop]] = False
        rows = np.arange(table.first, stop, dtype=np.int32)[kept]
        if not len(rows):
            raise no_rows()
        left_out = {at: why for at, why in left_out.items() if at < stop and (why != BLANK or rows[0] < at < rows[-1])}
        records = {at: row for at, row in table.body.items() if at < stop and at not in left_out and filled(row)}
        _refuse_prose(table)
        if self.grid.separator:
            notes += check_row_lengths(table.heading, records, reading.short_rows, self.grid.row_count)
        notes += _row_notes(left_out, [at for at in spare.kept_totals if at < stop], rows)
        return Layout(table, rows, left_out, tuple(notes))


def _refuse_prose(table: FoundTable) -> None:
    texts = [text_of(cell) for row in table.heading + table.records[:40] for cell in row[:5] if cell != ""]
    if sum(len(text.split()) >= _SENTENCE_WORDS for text in texts) > len(texts) / 2 and len(table.columns) < 5:
        raise InputError("not_a_table", "It holds sentences, and no table. Choose the file or sheet with your data.")


def _early_stop(table: FoundTable, reading: Reading, left_out: dict[int, str]) -> tuple[int, str]:
    stops = [(table.stop, "")]
    if reading.end_text:
        ending = category_key(reading.end_text)
        firsts = ((at, next((text_of(cell) for cell in row if cell != ""), "")) for at, row in table.body.items())
        stops += [(at, f'at "{text}"') for at, text in firsts if category_key(text).startswith(ending)][:1]
    start = next((at for at, row in table.body.items() if filled(row)), table.stop)
    blank = min((at for at, reason in left_out.items() if reason == BLANK and at > start), default=None)
    if blank and reading.end == "blank_row":
        stops.append((blank, "at its first blank row"))
    elif blank and left_out.get(start) == TOTAL:
        # What follows a complete breakdown of the total is another breakdown, and would count everyone twice.
        parts = [table.body.get(at, []) for at in range(start + 1, blank)]
        if adds_up(table.body[start], parts, table.kinds):
            stops.append((blank, "where its rows add up to the total above them"))
    return min(stops)


def _header_notes(table: FoundTable) -> list[Note]:
    if not table.heading:
        message = (
            "Its first row holds data, so the columns are numbered. If it is a header, say so in the import wizard."
        )
        return [Note("no_header", message, severity="warning")]
    notes = []
    if table.name_row is not None and (beneath := list(range(table.name_row + 1, table.first))):
        message = f"Under the header, {rows_phrase(beneath)} read as units or descriptions, and not as data."
        notes.append(Note("units_row", message))
    if repeated := [name for name, count in Counter(table.given_names).items() if name and count > 1]:
        message = f"Several columns are headed {quoted(repeated)}, so they are numbered (1), (2) and so on."
        notes.append(Note("repeated_name", message, severity="warning"))
    return notes


def _row_notes(left_out: dict[int, str], kept_totals: list[int], rows: Integers) -> list[Note]:
    by_reason = defaultdict(list)
    for at, reason in sorted(left_out.items()):
        by_reason[reason].append(at)
    notes = []
    for reason, places in by_reason.items():
        among_data = reason not in (BLANK, TOTAL, REPEATED_HEADER) and places[0] < rows[-1]
        message = f"{counted(len(places), reason)} left out: {rows_phrase(places)}."
        notes.append(Note("rows_left_out", message, severity="warning" if among_data else "info"))
    if kept_totals:
        message = (
            f'"Total" is kept as a category on {rows_phrase(kept_totals)}. '
            "If these add up other rows, filter them out so that nothing is counted twice."
        )
        notes.append(Note("totals_kept", message, severity="warning"))
    return notes
