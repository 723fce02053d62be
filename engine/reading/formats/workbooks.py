"""xlsx, xls, xlsb and ods."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, islice
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from engine.common.arrays import Integers
from engine.reading.formats.cells import UNCOMPUTED, RawColumn, Rows, as_cell, kind_of
from engine.reading.formats.contents import ZIP, Contents, damaged, password_protected
from engine.reading.formats.grid import CellGrid
from engine.reading.formats.limits import MOST_WORKBOOK_BYTES, Limits, check_unpacked_size, refuse_over
from engine.reading.formats.sheet_parts import Place, SheetXml, refuse_vast_book
from engine.work import Work

_CELLS_AT_ONCE = 20_000
_FROM_1904 = re.compile(rb'date1904="(?:1|true)"|\x22\x00\x02\x00\x01\x00')  # As xlsx says so, and as xls does.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


class Workbook:
    def __init__(self, contents: Contents, work: Work) -> None:
        check_unpacked_size(0 if contents.gzipped else contents.size, contents.packed_size, MOST_WORKBOOK_BYTES)
        with contents.open(work) as stream:
            self._data = stream.read()
        self._archive = zipfile.ZipFile(io.BytesIO(self._data)) if self._data.startswith(ZIP) else None
        entries = self._archive.infolist() if self._archive else []
        check_unpacked_size(sum(entry.file_size for entry in entries), contents.packed_size, MOST_WORKBOOK_BYTES)
        with self._plain_errors():
            refuse_vast_book(self._data, self._archive, contents.limits, work)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(self._data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.all_sheets = tuple(sheet.name for sheet in sheets)
        self.visible_sheets = tuple(s.name for s in sheets if s.visible == SheetVisibleEnum.Visible) or self.all_sheets
        self.size, self._limits = len(self._data), contents.limits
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

    def grid(self, name: str, work: Work) -> "SheetGrid":
        if name not in self._grids:
            with self._plain_errors():
                sheet, uncomputed, merged = self._load(name, work)
            self._grids[name] = SheetGrid(sheet, merged, uncomputed, self._limits, work)
            settings = self._part("xl/workbook.xml") if self._archive else self._data[:4000]
            self._grids[name].serial_offset = 1462 if _FROM_1904.search(settings) else 0
        return self._grids[name]

    def _load(self, name: str, work: Work) -> tuple[CalamineSheet, list[Place], list[tuple[Place, Place]]]:
        """With its uncomputed cells and its merged ranges."""
        if self._archive and self._part("xl/workbook.xml") and (xml := SheetXml(self._archive, name)).exists:
            xml.refuse_vast(self._limits, work)
            with ThreadPoolExecutor(1) as pool:
                scan = pool.submit(xml.uncomputed_and_merged)
                return self._book.get_sheet_by_name(name, load_merged_cells=False), *scan.result()
        with suppress(MergedCellsNotSupported):
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
            return sheet, [], sheet.merged_cell_ranges
        return self._book.get_sheet_by_name(name, load_merged_cells=False), [], []


class SheetGrid(CellGrid):
    """Loading a sheet is slow and cannot be done in part, so all its cells are kept."""

    def __init__(
        self,
        sheet: CalamineSheet,
        merged: list[tuple[Place, Place]],
        uncomputed: list[Place],
        limits: Limits,
        work: Work,
    ) -> None:
        corners = [*uncomputed, *([sheet.end] if sheet.end else [])]
        self.row_count, width = (max((corner[axis] + 1 for corner in corners), default=0) for axis in (0, 1))
        refuse_over(width, limits.columns, "columns")
        refuse_over(self.row_count * width, limits.lines, "cells up to a sheet's last used row and column")
        self.limits, self._cells = limits, np.empty((self.row_count, width), object)
        self._copy(sheet, work)
        for row, column in uncomputed:
            self._cells[row, column] = UNCOMPUTED
        for (top, left), (bottom, right) in merged:
            # A label merged down belongs to each of its rows. A number does not: it would be counted again.
            if left == right < width and top < self.row_count and kind_of(as_cell(self._cells[top, left])) != "number":
                self._cells[top : bottom + 1, left] = self._cells[top, left]
        self.width, self._kept = width, dict[int, RawColumn]()
        self.landmarks = self._find_landmarks(work)

    def _copy(self, sheet: CalamineSheet, work: Work) -> None:
        """A few rows at a time, so that the window never waits."""
        height, width = self._cells.shape
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True) if sheet.end else iter(())
        left, step = sheet.start[1] if sheet.start else 0, _CELLS_AT_ONCE // (width + 1) + 1
        for done in range(0, height, step):
            work.progress(done / height)
            self._cells[done : done + step] = ""
            if batch := list(islice(rows, step)):
                cells = np.fromiter(chain.from_iterable(batch), "O", len(batch) * len(batch[0])).reshape(len(batch), -1)
                self._cells[done : done + len(batch), left : left + cells.shape[1]] = cells

    def rows(self, places: Integers, work: Work) -> Rows:
        return {row: list(map(as_cell, self._cells[row])) for row in places.tolist()}

    def cells(self, columns: Sequence[int], rows: Integers | None, work: Work) -> list[RawColumn]:
        steps = range(0, self.row_count, 5 * _CELLS_AT_ONCE)
        for column in set(columns) - self._kept.keys():
            work.progress()
            parts = [RawColumn.of(self._cells[at : at + steps.step, column]) for at in steps]
            self._kept[column] = RawColumn.joined(parts)
        return [self._kept[column] if rows is None else self._kept[column].take(rows) for column in columns]
