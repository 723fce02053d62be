"""The briefing's tables, fitted to the page so that no number wraps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from docx.document import Document
from docx.enum.section import WD_ORIENTATION
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches

from engine.results.formats import WORD_KINDS, footnotes, printable, texts, widest_text
from engine.results.tables import Column, Table
from engine.work import Work

MOST_ROWS = 60
TABLE_TEXT, TABLE_NUMBER, NOTE = "Table Text", "Table Number", "Note"  # Styles

_UPRIGHT, _SIDEWAYS = 6.5, 9.8  # In inches, between the margins.
_CHARACTER, _BOLD_CHARACTER, _PADDING = 0.08, 0.088, 0.1  # Enough for a wider font than Calibri, where that is missing.
_MARGINS = (
    f'<w:tblCellMar {nsdecls("w")}><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>'
)


def add_tables(document: Document, tables: Sequence[Table], work: Work) -> None:
    """They end the document, on pages turned sideways if one needs it."""
    tops = [_abridged(table) for table in tables]
    room = _UPRIGHT
    if any(_least_width(table, table.columns) > _UPRIGHT for table in tops):
        page, room = document.add_section(), _SIDEWAYS
        page.orientation, page.page_width, page.page_height = (
            WD_ORIENTATION.LANDSCAPE,
            page.page_height,
            page.page_width,
        )
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Inches(0.6)
    if tables:
        document.add_heading("Tables")
    for number, (table, top) in enumerate(zip(tables, tops, strict=True), 1):
        for continued, columns in enumerate(_blocks(top, room)):
            work.progress()
            caption = f"Table {number}{', continued' if continued else ''}. {table.title}"
            document.add_paragraph(printable(caption), "Caption")
            _add_grid(document, top, columns, room)
        cut = f"These are the first {len(top)} of {len(table):,} rows. The workbook has them all."
        for footnote in [cut] * (len(top) < len(table)) + list(footnotes(table)):
            document.add_paragraph(printable(footnote), NOTE)


def _abridged(table: Table) -> Table:
    """Its first rows, without the columns of detail."""
    columns = tuple(column for column in table.columns if not column.detail)
    return replace(table, columns=columns, values={name: cells[:MOST_ROWS] for name, cells in table.values.items()})


def _blocks(table: Table, room: float) -> Iterator[list[Column]]:
    """As many columns as fit, then the rest, each time after the labels of the rows."""
    labels = list(takewhile(lambda column: column.kind == "text", table.columns))[:3]
    block = list(labels)
    for column in table.columns[len(labels) :]:
        if block != labels and _least_width(table, [*block, column]) > room:
            yield block
            block = list(labels)
        block.append(column)
    yield block


def _add_grid(document: Document, table: Table, columns: Sequence[Column], room: float) -> None:
    """python-docx has no calls for cell margins, a style's options or a repeated heading, so those go in as XML."""
    grid = document.add_table(len(table) + 1, len(columns), "Medium List 1 Accent 1")
    grid.autofit = False
    options = grid._tbl.tblPr.find(qn("w:tblLook"))
    options.attrib.update({qn("w:firstColumn"): "0", qn("w:val"): "0420"})  # The first column is not bold.
    options.addprevious(parse_xml(_MARGINS))
    for place, row in enumerate(grid.rows):
        row._tr.get_or_add_trPr().extend(map(OxmlElement, ["w:cantSplit"] if place else ["w:cantSplit", "w:tblHeader"]))
    rows = [row.cells for row in grid.rows]
    for place, (column, width) in enumerate(zip(columns, _widths(table, columns, room), strict=True)):
        style = document.styles[TABLE_TEXT if column.kind in WORD_KINDS else TABLE_NUMBER].style_id
        grid.columns[place].width = Inches(width)
        for cells, text in zip(rows, [printable(column.title), *texts(column, table[column.name])], strict=True):
            cells[place].width, paragraph = Inches(width), cells[place].paragraphs[0]
            paragraph.add_run(text, "Strong" if cells is rows[0] else None)
            paragraph._p.style = style  # Setting it by name searches every style, for every cell.


def _least_width(table: Table, columns: Sequence[Column]) -> float:
    """With room for the longest number, or the longest word, in each column."""
    width = 0.0
    for column in columns:
        cells = texts(column, table[column.name])
        words = " ".join(cells).split() if column.kind in WORD_KINDS else cells
        heading = max(map(len, column.title.split()), default=1)
        longest = min(max(map(len, words), default=1), 30)
        width += _PADDING + max(_CHARACTER * longest, _BOLD_CHARACTER * heading)
    return width


def _widths(table: Table, columns: Sequence[Column], room: float) -> list[float]:
    """What is left after the least widths goes to the columns whose text would wrap."""
    least = [_least_width(table, [column]) for column in columns]
    lengths = [max(len(widest_text(column, table[column.name])), len(column.title) / 2) for column in columns]
    more = [max(_PADDING + _CHARACTER * length - width, 0) + 0.02 for length, width in zip(lengths, least, strict=True)]
    spare = min(max(room - sum(least), 0), max(sum(more), _UPRIGHT - sum(least)))
    return [width + spare * extra / sum(more) for width, extra in zip(least, more, strict=True)]
