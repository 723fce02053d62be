"""What calamine does not tell about an xlsx sheet, read from its XML."""

import math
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
_BLOCK_BYTES = 1 << 20
_CELL_BYTES = 10  # No cell is written in fewer.
_HARMLESS_CELLS, _MOST_EMPTY = 500_000, 50  # Past so many, a sheet may have 50 empty cells for each that is filled.

Place = tuple[int, int]  # Row and column, from 0.


def _place(letters: bytes, digits: bytes) -> Place:
    return int(digits) - 1, sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    if "xl/workbook.xml" not in archive.namelist():
        return None
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = [value for each in sheets if each.get("name") == sheet for key, value in each.items() if key.endswith("}id")]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = (link.attrib["Target"] for link in links if link.get("Id") in keys)
    return next((target[1:] if target.startswith("/") else f"xl/{target}" for target in targets), None)


class SheetXml:
    """Finds nothing in a workbook of another format."""

    def __init__(self, archive: zipfile.ZipFile | None, sheet: str) -> None:
        self._archive, self._part = archive, archive and _part_of(archive, sheet)
        self.exists = bool(archive and self._part in archive.namelist() and str(self._part).endswith(".xml"))

    def _blocks(self) -> Iterator[bytes]:
        """No cell is split between two."""
        if not self._archive or not self.exists:
            return
        rest = b""
        with self._archive.open(str(self._part)) as stream:
            while block := stream.read(_BLOCK_BYTES):
                whole, end, rest = (rest + block).rpartition(b"</c>")
                if not end:  # Past the cells, any tag's end will do.
                    whole, end, rest = rest[-2 * _BLOCK_BYTES :].rpartition(b">")
                yield whole + end
        yield rest

    def refuse_vast(self, most_cells: int, work: Work) -> None:
        """calamine sets memory aside for the whole rectangle, so one far-flung cell could take all there is."""
        size = self._archive.getinfo(str(self._part)).file_size if self._archive and self.exists else 0
        stated = _DIMENSION.search(next(self._blocks(), b""))
        area = math.prod(place + 1 for place in _place(*stated.groups())) if stated else 0
        if area <= min(most_cells, size // _CELL_BYTES) and (area > 1 or size > Limits.of(0).unpacked_bytes):
            return
        lowest = widest = (b"A", b"1")
        count = 0
        for block in self._blocks():  # The stated size counts cells that are only formatted, too.
            work.progress()
            cells = _CELL.findall(block)
            count, lowest = count + len(cells), cells[-1] if cells else lowest
            widest = max([widest, *dict(cells).items()], key=lambda cell: (len(cell[0]), cell[0]))
        area = (_place(*lowest)[0] + 1) * (_place(*widest)[1] + 1)
        if area > max(_HARMLESS_CELLS, _MOST_EMPTY * count):
            far = listed(dict.fromkeys(b"".join(cell).decode() for cell in (lowest, widest)))
            message = f"The sheet is nearly empty, but its cells reach as far as {far}. Delete the stray cell in Excel."
            raise InputError("too_large", message)
        refuse_over(area, most_cells, "cells up to the sheet's last used row and column")

    def uncomputed_and_merged(self) -> tuple[list[Place], list[tuple[Place, Place]]]:
        """The cells whose formula has no stored value, which would otherwise pass for blank, and the merged ranges.

        calamine would parse the whole sheet a second time for the ranges.
        """
        uncomputed, merged = [], []
        for block in self._blocks():
            for formula in _NO_VALUE.finditer(block) if b"f" in block else ():
                cell = _CELL.match(block, block.rfind(b"<c ", 0, formula.start()))
                if cell and not (b't="str"' in cell[0] and b"<v" in formula[0]):  # Empty text is a value.
                    uncomputed.append(_place(*cell.groups()))
            if not block.endswith(b"</c>"):  # The ranges are listed after the last cell.
                merged += [(_place(*ends[:2]), _place(*ends[2:])) for ends in _MERGED.findall(block)]
        return uncomputed, merged
