"""Each table on a sheet of its own, laid out for publication."""

import html
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from engine.common.problems import InputError
from engine.export.excel.book import Book, cell_text, link, wrapped_lines, write
from engine.export.excel.cell_xml import CellLook, Strip, number_xml
from engine.results.formats import (
    DATE_FORMATS,
    WORD_KINDS,
    cell_numbers,
    footnotes,
    number_format,
    number_text,
    telling_rows,
    texts,
)
from engine.results.report import Report
from engine.results.tables import Column, Table
from engine.text.phrases import listed

HEADING_ROW = 3
MOST_ROWS = 1_048_000  # Excel's limit, less room for the title and footnotes.

_WIDEST = 60
_ROOM_FOR_NOTES = 25
_IN_VIEW = 150  # The width in characters past which a title or a footnote would run off a small screen.
_PAGE_WIDTH = 210  # In characters: what a page on its side holds in type that can still be read.
_LONG = 60  # A table with more rows gets filter buttons.
_FIRST_DAY = 61  # 1 March 1900. Excel has no earlier dates that are right.


@dataclass(frozen=True)
class PlacedTable:
    """Where a table's cells are. It may be one of several stacked on the sheet, after a leading column."""

    sheet: Worksheet
    first_row: int
    columns: tuple[Column, ...]

    def letter(self, name: str) -> str:
        return get_column_letter([column.name for column in self.columns].index(name) + 1)


def stacks(parts: Mapping[str, Report], heading: str) -> list[tuple[Table, list[Table]]]:
    """The parts' tables joined under a leading column, each with the tables that it holds.

    Only tables with the same title and headings are joined, since the same name can mean another scale in another part.
    """
    alike: dict[object, list[dict[str, Table]]] = defaultdict(lambda: [{}])
    for name, report in parts.items():
        for table in report.tables:
            sheets = alike[table.name, table.title, *(replace(column, decimals=0) for column in table.columns)]
            if sheets[-1] and sum(map(len, sheets[-1].values())) + len(table) > MOST_ROWS:
                sheets.append({})
            sheets[-1][name] = table
    groups = [group for sheets in alike.values() for group in sheets]
    names = [next(iter(group.values())).name for group in groups]
    ordered = sorted(zip(names, groups, strict=True), key=lambda pair: names.index(pair[0]))
    return [(_joined(group, heading, name_parts=names.count(name) > 1), [*group.values()]) for name, group in ordered]


def _joined(group: Mapping[str, Table], heading: str, name_parts: bool) -> Table:
    tables = list(group.values())
    columns = [max(same, key=lambda column: column.decimals) for same in zip(*(t.columns for t in tables), strict=True)]
    values = {column.name: np.concatenate([table[column.name] for table in tables]) for column in columns}
    values[""] = np.repeat(np.array(list(group), object), [len(table) for table in tables])
    notes = []
    for note in dict.fromkeys(note for table in tables for note in table.footnotes):
        owners = [name for name, table in group.items() if note in table.footnotes]
        notes.append(note if len(owners) == len(group) else f"{listed(owners, len(owners))}: {note}")
    title = f"{tables[0].title} ({listed(group, 3)})" if name_parts else f"{tables[0].title} (each part)"
    return Table(
        tables[0].name, title, tables[0].section, (Column("", heading, "text"), *columns), values, tuple(notes)
    )


def add_table(book: Book, table: Table, contents: Worksheet) -> PlacedTable:
    if len(table) > MOST_ROWS:
        raise InputError(
            "too_long_for_excel",
            f'The table "{table.title}" has {len(table):,} rows, more than an Excel sheet holds. '
            "Use a shorter series or longer periods, or write the results as JSON.",
        )
    widths = [_width(table, column) for column in table.columns]
    widths += [max(70 - sum(widths), 1)] * (sum(widths) < 70)  # Room for the title and footnotes of a narrow table.
    sheet = book.add_sheet(table.name.capitalize(), widths)
    labels = len(list(takewhile(lambda column: column.kind == "text", table.columns[:2])))
    # In a wide table the rows' labels stay in view and are printed on each page, with the title and footnotes whole.
    repeats_labels = sum(widths) > _PAGE_WIDTH and sum(widths[:labels]) >= _ROOM_FOR_NOTES
    in_view = labels if repeats_labels else int(np.searchsorted(np.cumsum(widths), _IN_VIEW, "right")) or 1
    write(sheet, 1, 1, table.title, "Heading", in_view)
    link(write(sheet, 2, 1, "Contents", "Link"), contents)
    strips, last_row = [], HEADING_ROW + len(table)
    for place, (column, width) in enumerate(zip(table.columns, widths, strict=False), 1):
        in_words = column.kind in WORD_KINDS
        indent = int(not in_words or place > 1)
        heading = "Number heading" if not in_words else "Text heading" if indent else "First heading"
        write(sheet, HEADING_ROW, place, column.title, heading)
        look = CellLook(number_format(column), "left" if in_words else "right", indent, width == _WIDEST)
        strips.append(Strip(len(table), look, partial(_xml, column, table[column.name])))
        sheet.cell(last_row + 1, place).style = "Rule"
    book.add_body(sheet, HEADING_ROW + 1, strips, _lines(table, widths))
    for row, footnote in enumerate(footnotes(table, brackets=False), last_row + 2):
        write(sheet, row, 1, footnote, "Footnote", in_view)
    sheet.row_dimensions[last_row + 1].height = 6
    sheet.freeze_panes = f"A{HEADING_ROW + 1}"
    if repeats_labels:
        sheet.freeze_panes = f"{get_column_letter(labels + 1)}{HEADING_ROW + 1}"
        sheet.print_title_cols = f"A:{get_column_letter(labels)}"
        sheet.page_setup.fitToWidth = math.ceil(sum(widths[labels:]) / max(_PAGE_WIDTH - sum(widths[:labels]), _WIDEST))
    sheet.print_title_rows = f"{HEADING_ROW}:{HEADING_ROW}"
    sheet.page_setup.orientation = "landscape" if sum(widths) > 110 else "portrait"
    if len(table) > _LONG:
        sheet.auto_filter.ref = f"A{HEADING_ROW}:{get_column_letter(len(table.columns))}{last_row}"
        sheet.row_dimensions[HEADING_ROW].height += 14  # The buttons go under the headings.
    return PlacedTable(sheet, HEADING_ROW + 1, table.columns)


def _width(table: Table, column: Column) -> float:
    """In characters, with room for the cells, and for the heading on about two lines."""
    heading = max([len(column.title) / 2, *map(len, column.title.split())])
    longest = max(map(len, texts(column, table[column.name][telling_rows(table, column)])), default=0)
    return min(max(1.1 * longest, 1.2 * heading, 6) + 4, _WIDEST)


def _lines(table: Table, widths: list[float]) -> list[int]:
    wrapping = [each for each, width in zip(table.columns, widths, strict=False) if width == _WIDEST]
    count = cache(partial(wrapped_lines, width=_WIDEST))
    return [max(map(count, row)) for row in zip(*(texts(each, table[each.name]) for each in wrapping), strict=True)]


def _xml(column: Column, values: NDArray[Any], rows: slice) -> pa.StringArray:
    if column.kind in WORD_KINDS:
        cells = values[rows].tolist()
        places = {cell: place for place, cell in enumerate(set(cells))}
        written = pa.array([*map(_text_xml, texts(column, np.array(list(places), object)))], pa.string())
        return written.take(np.fromiter(map(places.__getitem__, cells), np.intp, len(cells)))
    numbers = cell_numbers(column, values[rows])
    xml, in_words = number_xml(numbers), _in_words(column, numbers)
    if not in_words.any():
        return xml
    words = [_text_xml(number_text(column, number)) for number in numbers[in_words].tolist()]
    return pc.replace_with_mask(xml, pa.array(in_words), pa.array(words, pa.string()))


def _in_words(column: Column, numbers: NDArray[Any]) -> NDArray[np.bool_]:
    """The cells that hold text, such as ∞."""
    labelled = np.isin(numbers, [number for number, _ in column.labels])
    return np.isinf(numbers) | ((numbers < _FIRST_DAY) & (column.kind in DATE_FORMATS)) | labelled


def _text_xml(text: str) -> str:
    if not text:
        return "/>"
    return f' t="inlineStr"><is><t xml:space="preserve">{html.escape(cell_text(text), quote=False)}</t></is></c>'
