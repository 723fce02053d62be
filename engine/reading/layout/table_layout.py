"""Applies a recipe's rules to a grid: which table, and which of its rows are data."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as changed
from numpy.typing import NDArray

from engine.common.arrays import Integers
from engine.common.problems import Ambiguity, InputError, Note, doubt
from engine.reading.formats.cells import BLANK, RawColumn, filled, kind_of, text_of
from engine.reading.formats.contents import no_rows
from engine.reading.formats.grid import ROWS_BENEATH, CellGrid
from engine.reading.formats.limits import refuse_over
from engine.reading.layout.block_labels import fill_block_labels
from engine.reading.layout.body import Body
from engine.reading.layout.header_detection import REMARK_OPENING, reads_both_ways
from engine.reading.layout.non_data_rows import BLANK_ROW, DATA, REASONS, REMARK, TOTAL, classify_rows
from engine.reading.layout.ragged import check_row_lengths
from engine.reading.layout.table_detection import Band, FoundTable, keys_of, main_tables
from engine.reading.layout.total_levels import find_totals
from engine.reading.source import SourceTable, rows_phrase
from engine.recipe.reading import Reading
from engine.text.names import name_key, tidy
from engine.text.phrases import counted, quoted
from engine.work import Work

_SENTENCE_WORDS = 7
_CELLS_IN_RULE = 3


class Tables:
    """Every table in a grid."""

    def __init__(self, grid: CellGrid, work: Work) -> None:
        self.grid, self._work = grid, work
        self._find(())
        if restarts := [row for table in self.found for row in self._restarts(table)]:
            self._find(restarts)

    def _find(self, restarts: Collection[int]) -> None:
        self._bands = Band(self.grid.landmarks, self.grid.row_count, restarts).side_by_side()
        self.found = main_tables(self._bands)

    def _restarts(self, table: FoundTable) -> list[int]:
        """Repeated headers under which the same labels come again. Under a page's header, they would go on."""
        if not any(map(table.repeats_heading, table.body.values())):
            return []
        body = Body(self.grid, table, None, self._work)
        rows = np.flatnonzero(~body.repeated_headers & (body.filled > 1))
        pages = np.cumsum(body.repeated_headers)[rows]
        counters = [at for at in range(len(body.columns)) if at in body.labels or at <= max(body.labels, default=0)]
        labels = body.groups(counters, rows)
        distinct = len(np.unique(labels * (pages.max(initial=0) + 1) + pages))
        again = distinct >= 0.9 * len(rows) and labels.max(initial=0) + 1 <= 0.75 * distinct
        return (np.flatnonzero(body.repeated_headers) + table.first).tolist() if again else []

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
                'Choose or stack them in the import wizard, or give a "header" or "table" number in the analysis file.',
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

    def refuse_doubtful_header(self, reading: Reading) -> None:
        table = self.choose(reading)
        beneath = [row for at, row in table.body.items() if at > table.top and filled(row)][:ROWS_BENEATH]
        settled = reading.header or reading.header_rows is not None or table.heading[1:]
        if not settled and reads_both_ways(table.rows[table.top], beneath):
            raise Ambiguity(
                "ambiguous_header",
                f"Row {table.top + 1} could be the header, or the first row of data.",
                'Say which in the import wizard, or set "header_rows" to 1 or 0 in the analysis file.',
            )

    def layout(self, reading: Reading, most_rows: int | None) -> tuple[SourceTable, Body]:
        """The table, with no column read yet."""
        self.refuse_doubtful_header(reading)
        table, every_row = self.choose(reading), reading.end == "last_row"
        table = replace(table, stop=self.grid.row_count) if every_row else table
        if table.first == table.stop or not table.columns:
            raise no_rows()
        _refuse_prose(table)
        notes, body = _header_notes(table), Body(self.grid, table, reading.decimal, self._work)
        refuse_over(int(np.count_nonzero(body.filled)), self.grid.limits.records, "rows")
        reasons = (body.filled == 0).astype(np.int8) * np.int8(BLANK_ROW) if every_row else classify_rows(body)
        stop, why = _early_stop(body, reading, reasons)
        if len(unread := np.flatnonzero(reasons[stop:] == DATA) + stop + table.first):
            message = f"The table ends {why}, which leaves out {rows_phrase(unread)}."
            notes.append(Note("table_ends", message, severity="warning" if reading.end != "blank_row" else "info"))
        elif table.stop < self.grid.row_count:
            message = f"Another table starts on row {table.stop + 1}, and is not read."
            notes.append(Note("another_table", message, severity="info" if reading.table else "warning"))
        data = (reasons == DATA) & (np.arange(body.size, dtype=np.int32) < stop)
        if not len(rows := np.flatnonzero(data).astype(np.int32) + table.first):
            raise no_rows()
        notes += check_row_lengths(self.grid, table, rows, reading.short_rows, self._work)
        left_out = _left_out(reasons[:stop], table.first, rows)
        for reason, places in left_out.items():
            message = f"{counted(len(places), reason)} left out: {rows_phrase(places)}."
            among_data = reason == REASONS[REMARK] and places[0] < rows[-1]
            notes.append(Note("rows_left_out", message, severity="warning" if among_data else "info"))
        notes += [*_titled_rest(body, reasons[:stop]), *(() if every_row else fill_block_labels(body, data))]
        totals = () if every_row else find_totals(body.with_sections(reasons != DATA), data, reading.totals)
        notes += (each.note() for each in totals)
        complete, rows = self.grid.complete and len(rows) <= (most_rows or len(rows)), rows[:most_rows]
        found = SourceTable(tuple(table.columns), rows, tuple(notes), totals, complete, left_out)
        return replace(found, captions=table.captions(), titles=table.titles()), body


def _refuse_prose(table: FoundTable) -> None:
    texts = [text_of(cell) for row in table.heading + table.records[:40] for cell in row[:5] if cell != ""]
    if sum(len(text.split()) >= _SENTENCE_WORDS for text in texts) > len(texts) / 2 and len(table.columns) < 5:
        raise InputError("not_a_table", "It holds sentences, and no table. Choose the file or sheet with your data.")


def _early_stop(body: Body, reading: Reading, reasons: NDArray[np.int8]) -> tuple[int, str]:
    stops = [(body.size, "")]
    if reading.end_text:
        opening, firsts = r"^\s*" + re.escape(tidy(reading.end_text)), np.argmax(body.kinds != BLANK, 0)
        for at, column in enumerate(map(RawColumn.as_texts, body.columns)):
            rows = np.flatnonzero(column.spread(column.texts.matching(opening), False) & (firsts == at))
            stops += [(int(row), f'at "{reading.end_text}"') for row in rows[:1]]
    start = int(np.argmax(body.filled > 0))
    for blank in np.flatnonzero(reasons[start:] == BLANK_ROW)[:1] + start:
        # What follows a complete breakdown of the total is another breakdown, and would count everyone twice.
        sums = (np.isclose(each[start], np.nansum(each[start + 1 : blank])) for each in body.measures.values())
        if reading.end == "blank_row":
            stops.append((blank, "at its first blank row"))
        elif reasons[start] == TOTAL and 2 * sum(sums) >= len(body.measures) > 0:
            stops.append((blank, "where its rows add up to the total above them"))
    return min(stops)


def _titled_rest(body: Body, reasons: NDArray[np.int8]) -> Iterator[Note]:
    """Where sections have titles, the first has one too. A later title alone may head targets, or another measure."""
    starts = np.flatnonzero((reasons[1:-1] == REMARK) & (reasons[:-2] != DATA) & (reasons[2:] == DATA)) + 1
    if len(starts) and REMARK not in reasons[: np.argmax(reasons == DATA)]:
        for row in starts[~body.words_matching(0, REMARK_OPENING)[starts]][:1] + body.table.first:
            cause = f"Row {row + 1} is a title after a gap, so the rows beneath it may be another table."
            advice = "To leave them out, set Table ends to the first blank row in the import wizard."
            yield doubt("titled_rows", next(iter(body.table.columns)), f"{cause} {advice}")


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


def _left_out(reasons: NDArray[np.int8], first: int, rows: Integers) -> dict[str, Integers]:
    """By reason. Blank rows count only among the data."""
    places = np.flatnonzero(reasons).astype(np.int32)
    found = {reason: places[reasons[places] == reason] + first for reason in range(DATA + 1, len(REASONS))}
    found[BLANK_ROW] = found[BLANK_ROW][(found[BLANK_ROW] > rows[0]) & (found[BLANK_ROW] < rows[-1])]
    return {REASONS[reason]: places for reason, places in found.items() if len(places)}
