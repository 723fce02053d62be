"""xlsx, xls, xlsb and ods."""

import io
import zipfile
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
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

from engine.common.arrays import Flags, Integers
from engine.reading.formats.cells import UNCOMPUTED, RawColumn, Rows, as_cell, kind_of
from engine.reading.formats.contents import ZIP, Contents, damaged, password_protected
from engine.reading.formats.grid import FIRST_ROWS, LAST_ROWS, ROWS_BENEATH
from engine.reading.formats.limits import MOST_WORKBOOK_BYTES, check_unpacked_size
from engine.reading.formats.sheet_xml import Place, SheetXml
from engine.text.vocabulary import mentions_total
from engine.work import Work

SMALL_CELLS = 50_000  # Every row of a sheet this small is examined.
_CELLS_AT_ONCE = 20_000
_ODS_LIST = "META-INF/manifest.xml"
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
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(self._data))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.all_sheets = tuple(sheet.name for sheet in sheets)
        self.visible_sheets = tuple(s.name for s in sheets if s.visible == SheetVisibleEnum.Visible) or self.all_sheets
        self.size = len(self._data)
        self._grids: dict[str, SheetGrid] = {}

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (CalamineError, ParseError, ValueError) as error:
            listing = self._archive.read(_ODS_LIST) if self._archive and _ODS_LIST in self._archive.namelist() else b""
            encrypted = _ENCRYPTED in self._data or b"encryption-data" in listing
            raise (password_protected() if encrypted or isinstance(error, PasswordError) else damaged(error)) from error

    def grid(self, name: str, work: Work) -> "SheetGrid":
        if name not in self._grids:
            with ThreadPoolExecutor(1) as pool, self._plain_errors():
                xml = SheetXml(self._archive, name)
                xml.refuse_vast(work)
                scan = pool.submit(xml.uncomputed_and_merged)
                try:
                    sheet = self._book.get_sheet_by_name(name, load_merged_cells=not xml.exists)
                    merged = [] if xml.exists else sheet.merged_cell_ranges
                except MergedCellsNotSupported:
                    sheet, merged = self._book.get_sheet_by_name(name, load_merged_cells=False), []
            uncomputed, merged_in_xml = scan.result()
            self._grids[name] = SheetGrid(sheet, merged + merged_in_xml, uncomputed, work)
        return self._grids[name]


class SheetGrid:
    """Loading a sheet is slow and cannot be done in part, so all its cells are kept."""

    scanned = complete = True
    separator = ""

    def __init__(
        self, sheet: CalamineSheet, merged: list[tuple[Place, Place]], uncomputed: list[Place], work: Work
    ) -> None:
        corners = [*uncomputed, *([sheet.end] if sheet.end else [])]
        self.row_count, width = (max((corner[axis] + 1 for corner in corners), default=0) for axis in (0, 1))
        self._cells = np.empty((self.row_count, width), object)
        self._copy(sheet, work)
        for row, column in uncomputed:
            self._cells[row, column] = UNCOMPUTED
        for (top, left), (bottom, right) in merged:
            # A label merged down belongs to each of its rows. A number does not: it would be counted again.
            if left == right < width and top < self.row_count and kind_of(as_cell(self._cells[top, left])) != "number":
                self._cells[top : bottom + 1, left] = self._cells[top, left]
        self.examined: Rows = {
            row: list(map(as_cell, self._cells[row])) for row in np.flatnonzero(self._to_examine()).tolist()
        }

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

    def _to_examine(self) -> Flags:
        examine = np.full(self.row_count, self._cells.size <= SMALL_CELLS)
        examine[:FIRST_ROWS] = examine[-LAST_ROWS:] = True
        if examine.all():
            return examine
        used = np.flatnonzero((self._cells[:FIRST_ROWS] != "").any(axis=0))
        sparse, sizes = np.arange(self.row_count), np.zeros(self.row_count, int)
        for column in used:
            sizes += self._cells[sparse, column] != ""
            sparse, sizes = sparse[sizes < min(2, len(used))], sizes[sizes < min(2, len(used))]
        for row in sparse.tolist():
            examine[row : row + ROWS_BENEATH + 2] = True
        header = next((row for row in self._cells[:FIRST_ROWS, used[:2]].tolist() if all(row)), [""])
        for labels in self.cells(used[:2].tolist(), np.arange(self.row_count)):
            marked = np.array([text == header[0] or mentions_total(text) for text in labels.texts], bool)
            examine |= labels.spread(marked, False)
        return examine

    def load(self, columns: Collection[int], decimal: str | None, work: Work) -> None:
        """They are all in memory already."""

    def cells(self, columns: Sequence[int], rows: Integers) -> Iterator[RawColumn]:
        steps = range(0, len(rows), 5 * _CELLS_AT_ONCE)
        for column in columns:
            yield RawColumn.joined(
                (RawColumn.of(self._cells[rows[at : at + steps.step], column]) for at in steps), len(rows)
            )
