"""A workbook under construction. openpyxl writes its styles, headings, links, charts and print set-up."""

import html
import io
import re
import textwrap
import zipfile
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

from engine.common.arrays import Floats
from engine.export.excel.cell_xml import Body, CellLook, Strip, cache_xml, row_height
from engine.export.run_record import CARD, NAVY
from engine.results.formats import printable
from engine.work import Work


def cell_text(text: str) -> str:
    """Excel reads _x0041_ as the letter A unless the underscore is escaped, and holds 32,767 characters at most."""
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", printable(text))[:32_767]


class _Draft(zipfile.ZipFile):
    """Not compressed, since it is read at once. Cancel reaches openpyxl between the parts that it writes."""

    def __init__(self, file: io.BytesIO, work: Work) -> None:
        super().__init__(file, "w")
        self._work = work

    def writestr(self, *arguments: Any, **options: Any) -> None:
        self._work.progress()
        super().writestr(*arguments, **options)


class Book:
    def __init__(self) -> None:
        self.workbook = Workbook()
        self.workbook.remove(self.workbook.worksheets[0])
        self.charted: dict[str, Floats] = {}  # The values of each range that a chart draws.
        self._style_ids: dict[CellLook, int] = {}
        self._bodies: dict[str, Body] = {}
        wrapped = Alignment(wrap_text=True, vertical="top")
        card, inset = PatternFill("solid", fgColor=CARD), Alignment("left", "top", wrap_text=True, indent=1)
        for style in (
            NamedStyle("Title", _font(16, NAVY, bold=True), alignment=wrapped),
            NamedStyle("Heading", _font(12, NAVY, bold=True), alignment=wrapped),
            _column_heading("First heading", "left", 0),
            _column_heading("Text heading", "left", 1),
            _column_heading("Number heading", "right", 1),
            NamedStyle("Rule", _font(11, "000000")),
            NamedStyle("Paragraph", _font(11, "000000"), alignment=wrapped),
            NamedStyle("Footnote", _font(10, "555555"), alignment=wrapped),
            NamedStyle("Key label", _font(10, "555555"), card, alignment=inset),
            NamedStyle("Key number", _font(15, NAVY, bold=True), card, alignment=inset),
            NamedStyle("Link", Font("Calibri", 11, color="0563C1", underline="single"), alignment=wrapped),
        ):
            style.border = Border(Side(), Side(), Side("thin", color=NAVY) if style.name == "Rule" else Side(), Side())
            self.workbook.add_named_style(style)

    def add_sheet(self, name: str, widths: Sequence[float]) -> Worksheet:
        """Under a name that Excel allows and that is not taken, set up to print one page wide."""
        stem = " ".join(re.findall(r"[^\W_]+", name))[:27].strip() or "Table"
        taken = {"history", *map(str.casefold, self.workbook.sheetnames)}  # Excel keeps "History" for itself.
        names = (stem, *(f"{stem} {number}" for number in range(2, len(taken) + 2)))
        sheet: Worksheet = self.workbook.create_sheet(next(each for each in names if each.casefold() not in taken))
        for place, width in enumerate(widths, 1):
            sheet.column_dimensions[get_column_letter(place)].width = width
        sheet.sheet_view.showGridLines = False
        sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        sheet.page_setup.fitToHeight = 0
        sheet.page_margins.left = sheet.page_margins.right = 0.6
        sheet.page_margins.top, sheet.page_margins.bottom = 0.6, 0.8
        assert sheet.oddFooter is not None
        sheet.oddFooter.center.text = "&A, page &P of &N"
        return sheet

    def add_body(self, sheet: Worksheet, first_row: int, strips: Sequence[Strip], lines: Sequence[int] = ()) -> None:
        """Nothing else may be written in these rows. `lines` is how many each needs, if any cell wraps."""
        if length := max(strip.length for strip in strips):
            for place in (1, len(strips)):  # A stand-in for the last row, which gives the sheet its size.
                _cell(sheet, first_row + length - 1, place).value = 0
            styles = [self._style_id(sheet, strip.look) for strip in strips]
            self._bodies[sheet.title] = Body(first_row, length, strips, styles, lines)

    def _style_id(self, sheet: Worksheet, look: CellLook) -> int:
        if look not in self._style_ids:
            sample = Cell(sheet, 1, 1)
            sample.number_format = look.number_format
            sample.alignment = Alignment(look.side, "top", wrap_text=look.wraps, indent=look.indent)
            self._style_ids[look] = sample.style_id
        return self._style_ids[look]

    def to_bytes(self, work: Work) -> bytes:
        draft, finished = io.BytesIO(), io.BytesIO()
        ExcelWriter(self.workbook, _Draft(draft, work)).save()
        bodies = {self.workbook[title].path.lstrip("/"): body for title, body in self._bodies.items()}
        total, done = sum(body.length for body in bodies.values()), 0

        @cache
        def with_values(reference: bytes) -> bytes:
            return b"<f>%s</f>%s" % (reference, cache_xml(self.charted[html.unescape(reference.decode())]))

        with (
            zipfile.ZipFile(draft) as old,
            zipfile.ZipFile(finished, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
        ):
            for name in old.namelist():
                xml = old.read(name)
                if name.startswith("xl/charts/"):
                    xml = re.sub(rb"<f>([^<]*)</f>", lambda found: with_values(found[1]), xml)
                with new.open(name, "w") as part:
                    for piece, rows in bodies[name].put_into(xml) if name in bodies else [(xml, 0)]:
                        work.progress(done / (total or 1))
                        part.write(piece)
                        done += rows
        return finished.getvalue()


def write(sheet: Worksheet, row: int, column: int, text: str, style: str, across: int = 1) -> Cell:
    """Text that stays text, over `across` columns, in a row made tall enough for it."""
    cell = _cell(sheet, row, column)
    cell.value = cell_text(text)
    cell.data_type, cell.style = "s", style
    cell.quotePrefix = text.startswith(("=", "+", "-", "@"))  # So that editing it makes no formula either.
    if across > 1:
        sheet.merged_cells.add(f"{cell.coordinate}:{get_column_letter(column + across - 1)}{row}")
    width = sum(sheet.column_dimensions[get_column_letter(column + step)].width for step in range(across))
    size = (cell.font.sz or 11) / 11
    height = row_height(size * wrapped_lines(text, width / size / (1.1 if cell.font.b else 1)))
    sheet.row_dimensions[row].height = max(sheet.row_dimensions[row].height or 0, height)
    return cell


def link(cell: Cell, sheet: Worksheet, row: int = 1) -> None:
    cell.hyperlink = Hyperlink(cell.coordinate, location=f"'{sheet.title}'!A{row}")


def _cell(sheet: Worksheet, row: int, column: int) -> Cell:
    cell = sheet.cell(row, column)
    assert isinstance(cell, Cell)
    return cell


def _column_heading(name: str, side: Literal["left", "right"], indent: int) -> NamedStyle:
    alignment = Alignment(side, "top", wrap_text=True, indent=indent)
    return NamedStyle(name, _font(11, "FFFFFF", bold=True), PatternFill("solid", fgColor=NAVY), alignment=alignment)


def _font(size: int, colour: str, bold: bool = False) -> Font:
    return Font("Calibri", size, bold, color=colour)


def wrapped_lines(text: str, width: float) -> int:
    """`width` is in characters. Spreadsheets do not work this out for merged cells, nor always on opening a file."""
    lines = 0
    for paragraph in text.split("\n"):
        lines += len(textwrap.wrap(paragraph, max(int(width), 1))) if len(paragraph) > width else 1
    return lines
