"""The largest files that are read. Past these, a file is refused before it can exhaust the computer's memory."""

from dataclasses import dataclass

from engine.common.problems import InputError

MOST_BYTES = 50 * 10**9
MOST_WORKBOOK_BYTES = 2 * 10**9
SMALL_BYTES = 10**6  # A smaller file must never take long or much memory, however well it is packed.


@dataclass(frozen=True)
class Limits:
    lines: int  # Or the cells of a sheet, up to its last used row and column.
    records: int
    columns: int
    unpacked_bytes: int

    @classmethod
    def of(cls, packed: int) -> "Limits":
        """Real tables pack 5 to 100 times smaller; an archive made to swamp its reader, about 1,000 times."""
        if packed < SMALL_BYTES:
            return cls(5_000_000, 2_000_000, 4000, 35 * 10**6)
        return cls(50_000_000, 50_000_000, 20_000, 300 * packed)


def refuse_over(found: float, most: int, what: str) -> None:
    if found > most:
        raise InputError(
            "too_large",
            f"It holds more than {most:,} {what}, which is the most that Driftline reads from a file of its size. "
            "If it is packed, unpack it. Otherwise export only the rows and columns that you need.",
        )


def check_unpacked_size(unpacked: int, packed: int, most: int = MOST_BYTES) -> None:
    refuse_over(unpacked, most, "bytes of data")
    if unpacked > Limits.of(packed).unpacked_bytes:
        raise InputError(
            "too_large",
            f"It unpacks to over {unpacked // max(1, packed):,} times its own size, which a real table seldom does. "
            "If you trust it, unpack it yourself and open the file inside, or save the sheet as CSV.",
        )
