"""A text file's bytes as UTF-8, a block at a time."""

import codecs
from collections.abc import Generator, Iterator

from engine.common.problems import InputError
from engine.reading.formats.contents import Contents
from engine.work import Work

# Given every encoding to choose from, the library garbles small Western European files.
_LIKELY = ["utf_8", "utf_16", "cp1252"]


def detect_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_LIKELY, threshold=100).best()
    if best is None:
        raise _unreadable()
    return best.encoding


def _unreadable() -> InputError:
    return InputError(
        "bad_encoding",
        "It is not a table, or its text is in an encoding that was not recognised. "
        "Choose its encoding in the import wizard, or save it as CSV UTF-8.",
    )


class Decoded:
    """`encoding` stays None for as long as the file is plain ASCII."""

    def __init__(self, contents: Contents, encoding: str | None) -> None:
        self._contents, self._chosen, self.encoding = contents, encoding, encoding

    def blocks(self, size: int, work: Work) -> Generator[bytes, None, None]:
        """Whole lines, each ended by a line feed alone."""
        held = b""
        for block in self._as_utf8(size, work):
            block = held + block.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")
            cut = block.rfind(b"\n") + 1 or block.rstrip(b"\r").rfind(b"\r") + 1
            whole, held = (block[:cut], block[cut:]) if len(block) >= size / 2 else (b"", block)
            if whole:
                yield _with_line_feeds(whole)
        if held := held.rstrip(b"\r\n"):
            yield _with_line_feeds(held) + b"\n"

    def _as_utf8(self, size: int, work: Work) -> Iterator[bytes]:
        """Unless one is chosen, each block's encoding is judged afresh, since files joined end to end may differ."""
        with self._contents.open(work) as stream:
            marked = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            if self._chosen or marked:
                self.encoding = self._chosen or "utf_16"
                try:
                    yield from map(str.encode, codecs.iterdecode(iter(lambda: stream.read(size), b""), self.encoding))
                except (UnicodeError, LookupError, TypeError, AttributeError) as error:
                    raise _unreadable() from error
            while block := stream.read(size) + stream.readline(size):  # So that no letter is cut in two.
                if not block.isascii():
                    self.encoding = detect_encoding(block)
                    block = block.decode(self.encoding).encode()
                yield block


def _with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
