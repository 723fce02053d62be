"""What calamine does not tell about a sheet, read from the workbook's own parts.

Above all, how far its cells reach: calamine sets memory aside for the whole rectangle, so one far-flung cell could take
all there is.
"""

import fnmatch
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from engine.common.problems import InputError
from engine.reading.formats.limits import Limits, refuse_over
from engine.text.phrases import listed
from engine.work import Work

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_NO_VALUE = re.compile(rb"<f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>")
_MERGED = re.compile(rb"mergeCell ref=[\"']([A-Z]+)(\d+):([A-Z]+)(\d+)")
_XLS_DIMENSIONS = re.compile(rb"\0\x02\x0e\0..\0\0(..[\0\1]\0).\0(.[\0\1])\0\0", re.DOTALL)  # Rows and columns.
_XLSB_DIMENSIONS = re.compile(rb"\x94\x01\x10.{4}(.{4}).{4}(.{4})", re.DOTALL)  # The last row and column.
_ODS_TAG = re.compile(rb'<table:(table|table-row|[a-z-]+-cell)(?=[ />])(?:(?=[^>]*-repeated="(\d+)"))?([^>]*)')
_BLOCK_BYTES = 1 << 20
_CELL_BYTES = 10  # No cell is written in fewer.
_HARMLESS_CELLS, _MOST_EMPTY = 500_000, 50  # Past so many, a sheet may have 50 empty cells for each that is filled.

Place = tuple[int, int]  # Row and column, from 0.


def _place(letters: bytes, digits: bytes) -> Place:
    return int(digits) - 1, sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _blocks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """Of XML. No tag is split between two, nor any cell of an xlsx sheet."""
    rest = b""
    with archive.open(part) as stream:
        while block := stream.read(_BLOCK_BYTES):
            whole, end, rest = (rest + block).rpartition(b"</c>")
            if not end:
                whole, end, rest = rest[-2 * _BLOCK_BYTES :].rpartition(b">")
            yield whole + end
    yield rest


def _refuse_vast(lowest: Place, widest: Place, filled: int, limits: Limits) -> None:
    area = (lowest[0] + 1) * (widest[1] + 1)
    if area > max(_HARMLESS_CELLS, _MOST_EMPTY * filled):
        from openpyxl.utils import get_column_letter

        far = listed(dict.fromkeys(f"{get_column_letter(column + 1)}{row + 1}" for row, column in (lowest, widest)))
        message = f"A sheet is nearly empty, but its cells reach as far as {far}. Delete the stray cell in Excel."
        raise InputError("too_large", message)
    refuse_over(area, limits.lines, "cells up to a sheet's last used row and column")


def refuse_vast_book(data: bytes, archive: zipfile.ZipFile | None, limits: Limits, work: Work) -> None:
    """For every format but xlsx."""
    if archive and "content.xml" in archive.namelist():
        _refuse_vast_ods(_blocks(archive, "content.xml"), limits, work)
    for corner in _xlsb_corners(archive) if archive else _xls_corners(data):
        if (corner[0] + 1) * (corner[1] + 1) > limits.lines:  # Less is let pass, since it may be only formatted.
            _refuse_vast(corner, corner, len(data) // _CELL_BYTES, limits)


def _xls_corners(data: bytes) -> Iterator[Place]:
    for rows, columns in _XLS_DIMENSIONS.findall(data):
        yield int.from_bytes(rows, "little") - 1, int.from_bytes(columns, "little") - 1


def _xlsb_corners(archive: zipfile.ZipFile) -> Iterator[Place]:
    for part in fnmatch.filter(archive.namelist(), "xl/worksheets/*.bin"):
        with archive.open(part) as stream:
            for row, column in _XLSB_DIMENSIONS.findall(stream.read(300)):
                yield int.from_bytes(row, "little"), int.from_bytes(column, "little")


def _refuse_vast_ods(blocks: Iterator[bytes], limits: Limits, work: Work) -> None:
    """A row or a cell that is repeated is written once, with its count."""
    lowest = widest = (0, 0)
    row = column = height = filled = 0
    for block in blocks:
        work.progress()
        for tag, repeats, attributes in _ODS_TAG.findall(block):
            count = int(repeats or 1)
            if tag == b"table":
                _refuse_vast(lowest, widest, filled, limits)
                lowest, widest, row = (0, 0), (0, 0), 0
            elif tag == b"table-row":
                row, column, height = row + count, 0, count
            else:
                column += count
                if b"value" in attributes:
                    lowest, filled = (row - 1, column - 1), filled + height * count
                    widest = lowest if column > widest[1] + 1 else widest
    _refuse_vast(lowest, widest, filled, limits)
    refuse_over(filled, limits.records // 2, "filled cells")


class SheetXml:
    """One sheet of an xlsx workbook."""

    def __init__(self, archive: zipfile.ZipFile, sheet: str) -> None:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        keys = [value for each in sheets if each.get("name") == sheet for key, value in each.items() if "}id" in key]
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next((link.attrib["Target"] for link in links if link.get("Id") in keys), "")
        self._archive, self._part = archive, target[1:] if target.startswith("/") else f"xl/{target}"
        self.exists = self._part in archive.namelist()

    def refuse_vast(self, limits: Limits, work: Work) -> None:
        size = self._archive.getinfo(self._part).file_size
        stated = _DIMENSION.search(next(_blocks(self._archive, self._part)))
        row, column = _place(*stated.groups()) if stated else (0, 0)
        area = (row + 1) * (column + 1)
        if area <= min(limits.lines, size // _CELL_BYTES) and (area > 1 or size > Limits.of(0).unpacked_bytes):
            return
        lowest = widest = (b"A", b"1")
        count = 0
        for block in _blocks(self._archive, self._part):  # The stated size counts cells that are only formatted, too.
            work.progress()
            cells = _CELL.findall(block)
            count, lowest = count + len(cells), cells[-1] if cells else lowest
            widest = max([widest, *dict(cells).items()], key=lambda cell: (len(cell[0]), cell[0]))
        _refuse_vast(_place(*lowest), _place(*widest), count, limits)

    def uncomputed_and_merged(self) -> tuple[list[Place], list[tuple[Place, Place]]]:
        """The cells whose formula has no stored value, which would otherwise pass for blank, and the merged ranges.

        calamine would parse the whole sheet a second time for the ranges.
        """
        uncomputed, merged = [], []
        for block in _blocks(self._archive, self._part):
            for formula in _NO_VALUE.finditer(block) if b"f" in block else ():
                cell = _CELL.match(block, block.rfind(b"<c ", 0, formula.start()))
                if cell and not (b't="str"' in cell[0] and b"<v" in formula[0]):  # Empty text is a value.
                    uncomputed.append(_place(*cell.groups()))
            if not block.endswith(b"</c>"):  # The ranges are listed after the last cell.
                merged += [(_place(*ends[:2]), _place(*ends[2:])) for ends in _MERGED.findall(block)]
        return uncomputed, merged
