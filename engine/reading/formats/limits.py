"""The largest files that are read. Past these, a file is refused before it can exhaust the computer's memory."""

from engine.common.problems import InputError

MOST_ROWS = 50_000_000
MOST_COLUMNS = 20_000
MOST_BYTES = 50 * 10**9
MOST_WORKBOOK_BYTES = 2 * 10**9
MOST_SHEET_CELLS = 50_000_000
# Real tables pack 5 to 100 times smaller; an archive made to swamp its reader, about 1,000 times.
MOST_PACKING = 300
HARMLESS_BYTES = 100 * 10**6


def refuse_over(found: float, most: int, what: str) -> None:
    if found > most:
        raise InputError(
            "too_large",
            f"It holds more than {most:,} {what}, which is the most that Driftline reads. "
            "Export only the rows and columns that you need.",
        )


def check_unpacked_size(unpacked: int, packed: int, most: int = MOST_BYTES) -> None:
    refuse_over(unpacked, most, "bytes of data")
    if unpacked > max(HARMLESS_BYTES, MOST_PACKING * packed):
        raise InputError(
            "too_large",
            f"It unpacks to more than {MOST_PACKING} times its own size, which a real table does not. "
            "If you trust it, unpack it yourself and open the file inside.",
        )
