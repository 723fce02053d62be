"""A file's bytes, out of any gzip or zip wrapper, and which format they are in."""

import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from engine.common.problems import InputError
from engine.reading.formats.limits import Limits, check_unpacked_size
from engine.text.phrases import quoted
from engine.work import Work

Format = Literal["text", "workbook", "xport", "sas7bdat", "sav", "dta", "parquet"]

ZIP = b"PK\x03\x04"
_SIGNATURES: dict[bytes, Format] = {
    ZIP: "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"HEADER RECORD*******LIB": "xport",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
    b"PAR1": "parquet",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    **{bytes([release, order, 1]): "dta" for release in range(104, 116) for order in (1, 2)},
}
_DOCUMENTS = {".pdf", ".doc", ".docx", ".rtf", ".htm", ".html", ".md", ".xml", ".json", ".png", ".jpg", ".sas", ".do"}
_BUFFER_BYTES = 1 << 18


class _Watched(io.RawIOBase):
    """Reports progress, and stops an archive that understated its size.

    It seeks only when it must read, since asking an archive where it ends would unpack all of it.
    """

    def __init__(self, stream: IO[bytes], file: IO[bytes], contents: "Contents", work: Work) -> None:
        self._stream, self._file, self._contents, self._work = stream, file, contents, work
        self._position = 0
        self.failure: Exception | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._contents.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        try:
            self._work.progress(min(1, self._position / max(1, self._contents.size)))
            check_unpacked_size(self._stream.tell(), self._file.tell())
            if self._stream.tell() != self._position:
                self._stream.seek(self._position)
            count: int = self._stream.readinto(buffer)  # type: ignore[attr-defined]
        except Exception as failure:
            self.failure = failure
            raise
        self._position += count
        return count


@dataclass(frozen=True)
class Contents:
    path: Path
    size: int
    packed_size: int
    gzipped: bool = False
    member: str | None = None
    format: Format = "text"

    @property
    def limits(self) -> Limits:
        return Limits.of(self.packed_size)

    @contextmanager
    def open(self, work: Work, *signs_of_damage: type[Exception]) -> Iterator[io.BufferedReader]:
        with ExitStack() as stack:
            file = stack.enter_context(self.path.open("rb"))
            stream: Any = file
            if self.member:
                stream = stack.enter_context(zipfile.ZipFile(stream).open(self.member))
            elif self.gzipped:
                stream = stack.enter_context(gzip.open(stream))
            watched = _Watched(stream, file, self, work)
            try:
                yield io.BufferedReader(watched, _BUFFER_BYTES)
            except signs_of_damage as error:
                raise damaged(error) from error
            finally:
                if watched.failure:  # A library written in C may swallow it, and return half a table.
                    raise watched.failure


def _bytes_at(path: Path, place: int) -> bytes:
    with path.open("rb") as file:
        file.seek(place)
        return file.read(4)


def archive_members(path: Path) -> tuple[str, ...]:
    """The files in a zip archive that could be tables. None for any other file, a workbook included."""
    if _bytes_at(path, 0) != ZIP:
        return ()
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(names):
        return ()
    members = tuple(name for name in names if not name.endswith("/") and _may_be_table(PurePosixPath(name.lower())))
    if not members:
        raise InputError("not_a_table", "This archive holds no data file. Choose the file that holds your table.")
    return members


def _may_be_table(name: PurePosixPath) -> bool:
    return name.suffix not in _DOCUMENTS and not name.name.startswith((".", "readme", "read_me", "licen"))


def _from_archive(contents: Contents, members: tuple[str, ...], member: str | None) -> Contents:
    if len(members) == 1:  # Whatever its name, which often holds the year.
        member = members[0]
    if member not in members:
        raise InputError(
            "choose_member",
            f"This archive holds {quoted(members)}. Choose one of them in the import wizard, "
            'or name it as "member" in the analysis file.',
        )
    with zipfile.ZipFile(contents.path) as archive:
        entry = archive.getinfo(member)
    if entry.flag_bits & 1:
        raise password_protected()
    return replace(contents, size=entry.file_size, member=member)


def find_contents(path: Path, member: str | None) -> Contents:
    """The format is told from the first bytes, since exports often have the wrong extension."""
    size = path.stat().st_size
    contents = Contents(path, size, size)
    if members := archive_members(path):
        contents = _from_archive(contents, members, member)
    elif _bytes_at(path, 0).startswith(b"\x1f\x8b"):  # Its last bytes state its size, unless it was cut off.
        contents = replace(contents, size=int.from_bytes(_bytes_at(path, max(0, size - 4)), "little"), gzipped=True)
    with contents.open(Work()) as stream:
        start = stream.read(64)
    if not contents.gzipped:
        check_unpacked_size(contents.size, size)
    if not start:
        raise InputError("empty_file", "The file is empty. Export or download it again.")
    formats = (found for signature, found in _SIGNATURES.items() if start.startswith(signature))
    return replace(contents, format=next(formats, "text"))


def password_protected() -> InputError:
    return InputError(
        "password_protected", "It is protected by a password. Save a copy without the password, and open that."
    )


def damaged(reason: object) -> InputError:
    return InputError(
        "damaged_file", f"It is damaged or incomplete, or is not a table ({reason}). Export or download it again."
    )


def no_rows() -> InputError:
    return InputError("no_rows", "It has no rows of data under a header. Check that the export finished.")
