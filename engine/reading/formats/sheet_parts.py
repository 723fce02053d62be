"""What calamine does not tell about a sheet, read from the workbook's own parts.

Above all, how far its cells reach: calamine sets memory aside for the whole rectangle, so one far-flung cell could take
all there is.
"""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from engine.common.problems import InputError
from engine.reading.formats.contents import Contents
from engine.reading.formats.limits import check_unpacked_size
from engine.text.phrases import listed
from engine.work import Work

_CELL = re.compile(rb' r="([A-Z]+)(\d+)"')
_NO_VALUE = re.compile(rb"<f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>")
_MERGED = re.compile(rb"mergeCell ref=[\"']([A-Z]+)(\d+):([A-Z]+)(\d+)")
_XLS_DIMENSIONS = re.compile(rb"\0\x02\x0e\0..\0\0(..[\0\1]\0).\0(.[\0\1])\0\0", re.DOTALL)  # Rows and columns.
_XLSB_DIMENSIONS = re.compile(rb"\x94\x01\x10.{4}(.{4}).{4}(.{4})", re.DOTALL)  # The last row and column.
_ODS_TAG = re.compile(
    rb'<table:(table|table-row|[a-z-]+-cell)(?=[ />])(?:(?=[^>]*-repeated="(\d+)"))?([^>]*)>(?:<text:p>([^<]*))?'
)
_BLOCK_BYTES = 1 << 20
_CELL_BYTES = 32  # In calamine's memory.
_HARMLESS_CELLS, _MOST_EMPTY = 500_000, 50  # Past so many, a sheet may have 50 empty cells for each that is filled.

Place = tuple[int, int]  # Row and column, from 0.


@dataclass
class SheetFacts:
    lowest: Place = (0, 0)
    widest: Place = (0, 0)
    filled: int = 0
    uncomputed: list[Place] = field(default_factory=list)  # Formulas with no stored value, which would pass for blank.
    merged: list[tuple[Place, Place]] = field(default_factory=list)

    def area(self) -> int:
        """Refuses one that is vast and nearly empty."""
        area = (self.lowest[0] + 1) * (self.widest[1] + 1)
        if area <= max(_HARMLESS_CELLS, _MOST_EMPTY * self.filled):
            return area
        from openpyxl.utils import get_column_letter

        far = listed(f"{get_column_letter(column + 1)}{row + 1}" for row, column in sorted({self.lowest, self.widest}))
        message = f"A sheet is nearly empty, but its cells reach as far as {far}. Delete the stray cell in Excel."
        raise InputError("too_large", message)


def _place(letters: bytes, digits: bytes) -> Place:
    return int(digits) - 1, sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _blocks(archive: ZipFile, part: str, work: Work) -> Iterator[bytes]:
    """Of XML. No tag is split between two, nor any cell of an xlsx sheet."""
    rest = b""
    with archive.open(part) as stream:
        while block := stream.read(_BLOCK_BYTES):
            work.progress()
            whole, end, rest = (rest + block).rpartition(b"</c>")
            if not end:
                whole, end, rest = rest[-2 * _BLOCK_BYTES :].rpartition(b">")
            yield whole + end
    yield rest


def survey_book(data: bytes, archive: ZipFile | None, contents: Contents, work: Work) -> list[SheetFacts]:
    """Every sheet, in any format but xlsx. xls and xlsb only state a size, which counts formatted cells too."""
    if archive and "content.xml" in archive.namelist():
        return _survey_ods(_blocks(archive, "content.xml", work), contents.packed_size)
    if archive:
        parts = fnmatch.filter(archive.namelist(), "xl/worksheets/*.bin")
        sizes = [size for part in parts for size in _XLSB_DIMENSIONS.findall(archive.open(part).read(300))]
    else:
        sizes = _XLS_DIMENSIONS.findall(data)
    past = 0 if archive else 1
    corners = ((int.from_bytes(row, "little") - past, int.from_bytes(column, "little") - past) for row, column in sizes)
    filled = max(len(data) // 10, contents.limits.lines // _MOST_EMPTY)  # So only a size past the limit is refused.
    return [SheetFacts(corner, corner, filled) for corner in corners]


def _survey_ods(blocks: Iterator[bytes], packed_size: int) -> list[SheetFacts]:
    """A row or a cell that is repeated is written once, with its count."""
    sheets, row, column, height, unpacked = [sheet := SheetFacts()], 0, 0, 0, 0
    for tag, repeats, attributes, text in (found for block in blocks for found in _ODS_TAG.findall(block)):
        count = int(repeats or 1)
        if tag == b"table":
            sheets.append(sheet := SheetFacts())
            row = 0
        elif tag == b"table-row":
            row, column, height = row + count, 0, count
        else:
            column += count
            if b"value" in attributes:
                sheet.lowest, sheet.filled = (row - 1, column - 1), sheet.filled + height * count
                sheet.widest = sheet.lowest if column > sheet.widest[1] + 1 else sheet.widest
                unpacked += height * count * (_CELL_BYTES + len(text))
    check_unpacked_size(unpacked, packed_size)
    return sheets


def survey_xlsx(archive: ZipFile, name: str, work: Work) -> SheetFacts:
    """One sheet. The size that it states may be stale, and calamine would parse it a second time for merged ranges."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = [value for each in sheets if each.get("name") == name for key, value in each.items() if "}id" in key]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next((link.attrib["Target"] for link in links if link.get("Id") in keys), "")
    sheet, part = SheetFacts(), target[1:] if target.startswith("/") else f"xl/{target}"
    for block in _blocks(archive, part, work) if part in archive.namelist() else ():
        rows = (row[: row.rfind(b"c>") + 1] for row in block.split(b"row>"))  # Up to each one's last filled cell.
        if cells := [(found[1], found[2]) for row in rows if (found := _CELL.search(row, row.rfind(b' r="')))]:
            sheet.filled, sheet.lowest = sheet.filled + block.count(b"c>"), _place(*cells[-1])
            sheet.widest = max(sheet.widest, *(_place(*cell) for cell in dict(cells).items()), key=lambda at: at[1])
        for formula in _NO_VALUE.finditer(block) if b"f" in block else ():
            tag = block[block.rfind(b"<c ", 0, formula.start()) : formula.start()]
            gave_empty_text = b't="str"' in tag and b"<v" in formula[0]
            if not gave_empty_text and (cell := _CELL.search(tag)):
                sheet.uncomputed.append(_place(*cell.groups()))
        if not block.endswith(b"</c>"):  # The ranges are listed after the last cell.
            sheet.merged += [(_place(*ends[:2]), _place(*ends[2:])) for ends in _MERGED.findall(block)]
    return sheet
