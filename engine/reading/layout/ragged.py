"""Lines of a text file with too many or too few cells, whose values may have slid into the wrong columns."""

from collections.abc import Sequence

from engine.common.problems import InputError, Note
from engine.reading.formats.cells import Row, Rows, filled
from engine.reading.source import rows_phrase

_HABIT = 3  # So many short lines are the way that the file was written, and no accident.


def check_row_lengths(heading: Sequence[Row], records: Rows, allow_short: bool, row_count: int) -> list[Note]:
    top = heading or list(records.values())[:1]
    width = max(map(len, top), default=0)
    named = max((at + 1 for row in top for at, cell in enumerate(row) if cell != ""), default=0) if heading else width
    if long := [at for at, row in records.items() if len(row) > width and filled(row[named:])]:
        raise InputError(
            "long_rows",
            f"There are more cells than the header's {named} on {rows_phrase(long)}. A value there may hold the "
            "separator, as in 1,5 or Smith, J. Put it in quotation marks, or choose another separator.",
        )
    short = [at for at, row in records.items() if len(row) < named]
    if not short:
        return []
    writes_last_blanks = any(row[-1] == "" for row in records.values() if len(row) == named)
    if allow_short or (len(short) >= _HABIT and not writes_last_blanks):
        return [Note("short_rows", f"The last cells are left off {rows_phrase(short)}, and count as missing.")]
    if short == [row_count - 1]:
        raise InputError(
            "cut_off",
            f"Its last line, row {row_count}, has {len(records[short[0]])} of {named} cells, so the file seems to be "
            'cut off. Export it again, or tick "Lines may end early" in the import wizard.',
        )
    raise InputError(
        "short_rows",
        f"There are fewer cells than the header's {named} on {rows_phrase(short)}, so values may be in the wrong "
        'columns. Correct the file, or tick "Lines may end early" in the import wizard.',
    )
