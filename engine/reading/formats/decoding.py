"""A text file's bytes as UTF-8, a block at a time."""

import codecs
from collections.abc import Generator

from engine.common.problems import InputError
from engine.reading.formats.contents import Contents
from engine.work import Work

# Given every encoding to choose from, the library garbles small Western European files.
_LIKELY = ["utf_8", "utf_16", "cp1252"]


def detect_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_LIKELY, threshold=1).best()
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
        self._contents, self.encoding = contents, encoding

    def blocks(self, size: int, work: Work) -> Generator[bytes, None, None]:
        decoder = None
        with self._contents.open(work) as stream:
            while block := stream.read(size):
                if self.encoding is None and not block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                    block += stream.readline(size)  # So that no letter is cut in two.
                if self.encoding or not block.isascii():
                    self.encoding = self.encoding or detect_encoding(block)
                    try:
                        decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                        block = decoder.decode(block).encode()
                    except (UnicodeError, LookupError, TypeError, AttributeError) as error:
                        raise _unreadable() from error
                yield block.removeprefix(codecs.BOM_UTF8)
