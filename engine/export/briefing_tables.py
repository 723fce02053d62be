"""The briefing's tables, fitted to the page so that no number wraps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from docx.document import Document
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches

from engine.results.formats import WORD_KINDS, cell_texts, footnotes, printable, shown_columns
from engine.results.tables import Column, Table
from engine.work import Work

MOST_ROWS = 60
TABLE_TEXT, TABLE_NUMBER, NOTE = "Table Text", "Table Number", "Note"  # Styles
GRID = "Medium List 1 Accent 1"

UPRIGHT, SIDEWAYS = 6.5, 9.0  # In inches, between the margins.
INDENT = 0.07  # Of text, so that it stands clear of a number to its left.

_SHORT = 15
_MOST_SPARE = 0.6  # Inches to a column. With more, the eye loses its row.
_CHARACTER, _BOLDER, _PADDING = 0.07, 1.1, 0.1  # In inches, with a tenth to spare over Calibri's digits.
_MARGINS = (
    f'<w:tblCellMar {nsdecls("w")}><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>'
)


@dataclass(frozen=True)
class _Cells:
    """A column as it is printed. An interval may go on a second line, but is never broken."""

    column: Column
    texts: Sequence[str]
    has_intervals: bool

    @classmethod
    def of(cls, table: Table, column: Column) -> "_Cells":
        return cls(column, cell_texts(table, column), bool(table.limits_of(column.name)))

    @property
    def on_two_lines(self) -> list[str]:
        return [text.replace(" (", "\n(") for text in self.texts]

    @property
    def _padding(self) -> float:
        return _PADDING + INDENT * (self.column.kind == "text")

    @cached_property
    def least_width(self) -> float:
        """With room for the longest number, or the longest word."""
        if self.column.kind in WORD_KINDS:
            pieces = [word[:30] for text in self.texts for word in text.split()]
        else:
            pieces = "\n".join(self.on_two_lines).splitlines()
        return self._padding + max(_width(pieces), _BOLDER * _width(self.column.title.split()))

    @property
    def fair_width(self) -> float:
        """In which a sentence does not become a tower."""
        return max(min(self.full_width, 1.4), self.least_width)

    @cached_property
    def full_width(self) -> float:
        return max(self._padding + max(_width(self.texts), _width([self.column.title]) / 2), self.least_width)


def _width(texts: Iterable[str]) -> float:
    return max((_CHARACTER * (len(text) - sum(map(text.count, " .,()")) / 2) for text in texts), default=_CHARACTER)


def needs_turned_page(tables: Sequence[Table]) -> bool:
    return any(sum(each.least_width for each in _printed(_abridged(table))) > UPRIGHT for table in tables)


def add_tables(document: Document, tables: Sequence[Table], room: float, work: Work) -> None:
    for number, table in enumerate(tables, 1):
        top = _abridged(table)
        for continued, block in enumerate(_blocks(_printed(top), room)):
            work.progress()
            caption = f"Table {number}{', continued' if continued else ''}. {table.title}"
            document.add_paragraph(printable(caption), "Caption")
            _add_grid(document, block, room)
        cut = f"These are the first {len(top)} of {len(table):,} rows. The workbook has them all."
        if notes := [cut] * (len(top) < len(table)) + list(footnotes(top)):
            document.add_paragraph(printable(" ".join(notes)), NOTE).paragraph_format.keep_together = True


def _abridged(table: Table) -> Table:
    """Its first rows, without the columns of detail."""
    columns = tuple(column for column in table.columns if not column.detail)
    return replace(table, columns=columns, values={name: cells[:MOST_ROWS] for name, cells in table.values.items()})


def _printed(table: Table) -> list[_Cells]:
    return [_Cells.of(table, column) for column in shown_columns(table)]


def _blocks(columns: Sequence[_Cells], room: float) -> Iterator[list[_Cells]]:
    """As many columns as fit, then the rest, each time after the labels of the rows."""
    labels = list(takewhile(lambda each: each.column.kind == "text", columns))[:3]
    block = list(labels)
    for column in columns[len(labels) :]:
        if len(block) > len(labels) and sum(each.least_width for each in (*block, column)) > room:
            yield block
            block = list(labels)
        block.append(column)
    yield block


def _add_grid(document: Document, columns: Sequence[_Cells], room: float) -> None:
    """python-docx has no calls for cell margins, a style's options or a repeated heading, so those go in as XML."""
    length = len(columns[0].texts)
    grid = document.add_table(length + 1, len(columns), GRID)
    grid.autofit = False
    options = grid._tbl.tblPr.find(qn("w:tblLook"))
    options.attrib.update({qn("w:firstColumn"): "0", qn("w:val"): "0420"})  # The first column is not bold.
    options.addprevious(parse_xml(_MARGINS))
    for place, row in enumerate(grid.rows):
        row._tr.get_or_add_trPr().extend(map(OxmlElement, ["w:cantSplit"] if place else ["w:cantSplit", "w:tblHeader"]))
    rows = [row.cells for row in grid.rows]
    # A short table stays on one page. A long one leaves no lone rows, and neither is parted from its notes.
    kept = [row for row in range(length + 1) if length <= _SHORT or not 2 < row < length - 1]
    two_lines = sum(each.full_width if each.has_intervals else each.fair_width for each in columns) > room
    for place, (each, width) in enumerate(zip(columns, _widths(columns, room, two_lines), strict=True)):
        style = document.styles[TABLE_TEXT if each.column.kind == "text" else TABLE_NUMBER].style_id
        grid.columns[place].width = Inches(width)
        texts = each.on_two_lines if two_lines and each.has_intervals else each.texts
        for cells, text in zip(rows, [printable(each.column.title), *texts], strict=True):
            cells[place].width, paragraph = Inches(width), cells[place].paragraphs[0]
            run = paragraph.add_run(text)
            paragraph._p.style = style  # Setting it by name searches every style, for every cell.
            if cells is rows[0]:
                run.bold = True
    for row in kept:
        rows[row][0].paragraphs[0].paragraph_format.keep_with_next = True


def _widths(columns: Sequence[_Cells], room: float, two_lines: bool) -> list[float]:
    """What is left after the least widths goes to the columns whose text would wrap."""
    least = [each.full_width if each.has_intervals and not two_lines else each.least_width for each in columns]
    more = [0.02 + (0 if each.has_intervals else each.full_width - each.least_width) for each in columns]
    wanted = min(sum(more), max(room - sum(least), 0))
    left_over = min(max(UPRIGHT - sum(least) - wanted, 0) / len(columns), _MOST_SPARE)
    return [width + wanted * extra / sum(more) + left_over for width, extra in zip(least, more, strict=True)]
