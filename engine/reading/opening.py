"""An open file, kept in the cache for as long as it is unchanged on disk, with whatever has been read from it."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cached_property
from gzip import BadGzipFile
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from engine.common.cache import Cache
from engine.common.problems import InputError, concerning
from engine.common.saving import checksum
from engine.reading.formats.contents import damaged, find_contents
from engine.reading.formats.delimited import TextGrid
from engine.reading.formats.grid import CellGrid
from engine.reading.formats.limits import check_unpacked_size, refuse_over
from engine.reading.layout.sheets import choose_sheet
from engine.reading.readers import Reader, grid_reader, package_reader
from engine.recipe.reading import Reading
from engine.work import Work

if TYPE_CHECKING:
    from engine.reading.formats.workbooks import Workbook

SAMPLE_ROWS = 5000
_CELL_BYTES = 4  # As text, roughly.
_FILES_KEPT = 100  # More than anyone stacks, or each run would read them all again.


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Turns whatever stops a file being read into a sentence that names the file."""
    with concerning("data", f'"{path.name}": '):
        try:
            yield
        except (zipfile.BadZipFile, BadGzipFile, zlib.error, EOFError) as error:
            raise damaged(error) from error
        except NotImplementedError as error:
            message = "It is packed in a way that Driftline cannot undo. Unpack it first, and open the file inside."
            raise InputError("unknown_packing", message) from error
        except OSError as error:
            message = f"It could not be opened ({error.strerror}). Check that it is in {path.parent}, and not locked."
            raise InputError("cannot_open", message) from error


def open_file(path: Path, member: str | None, work: Work) -> "OpenFile":
    status = path.stat()
    versions: Cache = work.cache.get("file", (str(path), member), Cache, _FILES_KEPT)
    stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return versions.get("version", stamp, lambda: OpenFile(path, member))


class OpenFile:
    def __init__(self, path: Path, member: str | None) -> None:
        self.contents = find_contents(path, member)
        self._kept = Cache()

    def workbook(self, work: Work) -> "Workbook":
        from engine.reading.formats.workbooks import Workbook

        return self._kept.get("workbook", None, lambda: Workbook(self.contents, work))

    def grid(self, reading: Reading, sample: bool, work: Work, wanted: Collection[str] | None = None) -> CellGrid:
        if self.contents.format == "workbook":
            book = self.workbook(work)
            return book.grid(choose_sheet(book, reading.sheet, work)[0], work)
        return self._kept.get(
            f"grid {sample}",
            (reading.encoding, reading.separator),
            lambda: TextGrid(self.contents, reading, wanted, SAMPLE_ROWS if sample else None, work),
        )

    def reader(self, reading: Reading, first_wanted: Collection[str] | None, sample: bool, work: Work) -> Reader:
        """One is kept for each table, with the latest rules for reading it."""
        table = (reading.sheet, reading.header, reading.table, sample)
        versions: Cache = self._kept.get("table", table, Cache, _FILES_KEPT if reading.sheet else 4)
        rules = replace(reading, columns={})
        return versions.get("rules", rules, lambda: self._new_reader(reading, first_wanted, sample, work))

    def _new_reader(self, reading: Reading, first_wanted: Collection[str] | None, sample: bool, work: Work) -> Reader:
        most_rows = SAMPLE_ROWS if sample else None
        if self.contents.format in ("text", "workbook"):
            notes = [] if self.contents.format == "text" else choose_sheet(self.workbook(work), reading.sheet, work)[1]
            return grid_reader(self.grid(reading, sample, work, first_wanted), reading, most_rows, notes, work)
        if self.contents.format == "parquet":
            from engine.reading.formats.parquet import ParquetFile

            file: Any = ParquetFile(self.contents, most_rows, work)
        else:
            from engine.reading.formats.sas_spss_stata import PackageFile

            file = PackageFile(self.contents, reading.encoding, most_rows, work)
        refuse_over(len(file.header), self.contents.limits.columns, "columns")
        refuse_over(file.row_count, self.contents.limits.records, "rows")
        check_unpacked_size(_CELL_BYTES * file.row_count * len(file.header), self.contents.packed_size)
        return package_reader(file, reading, first_wanted, work)

    @cached_property
    def sha256(self) -> Future[str | None]:
        """Worked out on another thread while the file is parsed. Neither Cancel nor Close waits for that."""
        pending = Future[str | None]()
        Thread(target=lambda: pending.set_result(checksum(self.contents.path)), daemon=True).start()
        return pending
