"""What calamine does not tell about an xlsx sheet, read from its XML."""

import math
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from engine.reading.formats.limits import MOST_SHEET_CELLS, refuse_over
from engine.work import Work

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_NO_VALUE = re.compile(rb"<f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>")
_MERGED = re.compile(rb"mergeCell ref=[\"']([A-Z]+)(\d+):([A-Z]+)(\d+)")
_BLOCK_BYTES = 1 << 20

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

    def refuse_vast(self, work: Work) -> None:
        """calamine sets memory aside for the whole rectangle, so one far-flung cell could take all there is."""
        stated = _DIMENSION.search(next(self._blocks(), b""))
        if not stated or math.prod(place + 1 for place in _place(*stated.groups())) <= MOST_SHEET_CELLS:
            return
        rows = columns = 0
        for block in self._blocks():  # The stated size counts cells that are only formatted, too.
            work.progress()
            for row, column in (_place(*cell) for cell in _CELL.findall(block)):
                rows, columns = max(rows, row + 1), max(columns, column + 1)
            refuse_over(rows * columns, MOST_SHEET_CELLS, "cells up to the sheet's last used row and column")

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
