"""xlsx, xls, xlsb and ods."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from engine.common.arrays import Integers
from engine.reading.formats.cells import UNCOMPUTED, RawColumn, Rows, as_cell, kind_of
from engine.reading.formats.contents import ZIP, Contents, damaged, password_protected
from engine.reading.formats.grid import CellGrid
from engine.reading.formats.limits import MOST_WORKBOOK_BYTES, Limits, check_unpacked_size, refuse_over
from engine.reading.formats.sheet_parts import SheetFacts, survey_book, survey_xlsx
from engine.work import Work

_FROM_1904 = re.compile(rb'date1904="(?:1|true)"|\x22\x00\x02\x00\x01\x00')  # As xlsx says so, and as xls does.
_CELLS = "cells up to its sheets' last used rows and columns"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


class Workbook:
    def __init__(self, contents: Contents, work: Work) -> None:
        check_unpacked_size(0 if contents.gzipped else contents.size, contents.packed_size, MOST_WORKBOOK_BYTES)
        with contents.open(work) as stream:
            self._data = stream.read()
        self._archive = zipfile.ZipFile(io.BytesIO(self._data)) if self._data.startswith(ZIP) else None
        entries = self._archive.infolist() if self._archive else []
        check_unpacked_size(sum(entry.file_size for entry in entries), contents.packed_size, MOST_WORKBOOK_BYTES)
        self.size, self._limits, self._areas = len(self._data), contents.limits, dict[str | None, int]()
        with self._plain_errors():
            self._set_aside(None, survey_book(self._data, self._archive, contents, work))
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(self._data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.all_sheets = tuple(sheet.name for sheet in sheets)
        self.visible_sheets = tuple(s.name for s in sheets if s.visible == SheetVisibleEnum.Visible) or self.all_sheets
        self._grids: dict[str, SheetGrid] = {}

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (CalamineError, ParseError, ValueError) as error:
            encrypted = _ENCRYPTED in self._data or b"encryption-data" in self._part("META-INF/manifest.xml")
            raise (password_protected() if encrypted or isinstance(error, PasswordError) else damaged(error)) from error

    def _part(self, name: str) -> bytes:
        return self._archive.read(name) if self._archive and name in self._archive.namelist() else b""

    def _set_aside(self, name: str | None, sheets: Sequence[SheetFacts]) -> None:
        """Every sheet that is loaded is kept, so they share one limit."""
        areas = self._areas | {name: sum(sheet.area() for sheet in sheets)}
        refuse_over(sum(areas.values()), self._limits.lines, _CELLS)
        self._areas = areas

    def grid(self, name: str, work: Work) -> "SheetGrid":
        if name not in self._grids:
            with self._plain_errors():
                xlsx = self._part("xl/workbook.xml")
                facts = survey_xlsx(self._archive, name, work) if self._archive and xlsx else SheetFacts()
                self._set_aside(name, [facts])
                binary = not (xlsx or self._part("META-INF/manifest.xml"))  # calamine gives no ranges for ods.
                sheet = self._book.get_sheet_by_name(name, load_merged_cells=binary)
                facts.merged = sheet.merged_cell_ranges if binary else facts.merged
            self._grids[name] = SheetGrid(sheet, facts, self._limits, work)
            self._grids[name].serial_offset = 1462 if _FROM_1904.search(xlsx or self._data[:4000]) else 0
        return self._grids[name]


class SheetGrid(CellGrid):
    """Loading a sheet is slow and cannot be done in part, so all its cells are kept."""

    def __init__(self, sheet: CalamineSheet, facts: SheetFacts, limits: Limits, work: Work) -> None:
        corners = [*facts.uncomputed, *([sheet.end] if sheet.end else [])]
        self.row_count, width = (max((corner[axis] + 1 for corner in corners), default=0) for axis in (0, 1))
        refuse_over(width, limits.columns, "columns")
        refuse_over(self.row_count * width, limits.lines, _CELLS)
        self.limits, self.width, self._kept = limits, width, {}
        self._cells, left = np.full((self.row_count, width), "", object), sheet.start[1] if sheet.start else 0
        rows: Iterable[Sequence[object]] = sheet.iter_rows(preserve_errors=True) if sheet.end else ()
        for row, cells in enumerate(rows):
            self._cells[row, left : left + len(cells)] = cells
            if not row % 1000:
                work.progress(row / self.row_count)
        for place in facts.uncomputed:
            self._cells[place] = UNCOMPUTED
        for (top, left), (bottom, right) in facts.merged:
            # A label merged down belongs to each of its rows. A number does not: it would be counted again.
            if left == right < width and top < self.row_count and kind_of(as_cell(self._cells[top, left])) != "number":
                self._cells[top : bottom + 1, left] = self._cells[top, left]
        self.landmarks = self._find_landmarks(work)

    def rows(self, places: Integers, work: Work) -> Rows:
        return {row: list(map(as_cell, self._cells[row])) for row in places.tolist()}

    def _read(self, columns: Sequence[int], work: Work) -> Iterator[RawColumn]:
        for column in columns:
            work.progress()
            yield RawColumn.of(self._cells[:, column])
