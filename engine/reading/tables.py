"""The way in: reads the columns in use from one file."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from engine.common.problems import InputError
from engine.reading.opening import open_file, plain_errors
from engine.reading.source import SourceTable
from engine.recipe.reading import Reading
from engine.text.names import namesakes
from engine.text.phrases import quoted
from engine.work import Work


def read_table(
    path: Path | str,
    reading: Reading,
    columns: Collection[str] | None,
    work: Work,
    sample: bool = False,
    stacked: bool = False,
) -> SourceTable:
    """`columns` match the header whatever their case and spacing; those absent are left out, and None is all.

    A column that cannot be read safely stops the read only if it is asked for. A `sample` is the first few thousand
    rows, in which such a column is text with a note. A `stacked` table also has its `first_columns`.
    """
    path = Path(path)
    with plain_errors(path):
        file = open_file(path, reading.member, work)
        sha256 = None if sample else file.sha256
        reader = file.reader(reading, columns, sample, work)
        table = reader.read(columns, reading, work)
        table = replace(table, first_columns=reader.first_columns(work)) if stacked else table
        reader.release()
        for name in columns or ():
            table = _merge_namesakes(table, name)
        for problem in (column.problem for column in table.columns.values() if column.problem and not sample):
            raise InputError(problem.code, problem.message)
    place = f'"{path.name}"' + (f', sheet "{reading.sheet}"' if reading.sheet else "")
    notes = tuple(replace(note, message=f"{place}: {note.message}", setting="data") for note in table.notes)
    totals = table.totals if table.complete else ()
    return replace(table, notes=notes, totals=totals, sha256=(sha256 and sha256.result()) or "")


def _merge_namesakes(table: SourceTable, name: str) -> SourceTable:
    """A name that fits several columns is safe only if they are copies. It is then a column too."""
    if len(names := namesakes(table.header, name)) < 2:
        return table
    first, *others = (table.columns[each] for each in names)
    if not all(pd.Series(first.values).equals(pd.Series(other.values)) for other in others):
        raise InputError(
            "ambiguous_column",
            f'{len(names)} columns are headed "{name}", and their values differ. '
            f"They are read as {quoted(names)}: choose one of those, or rename them in the file.",
        )
    return replace(table, header=(*table.header, name), columns={**table.columns, name: first})


def sheet_names(path: Path | str, work: Work | None = None, member: str | None = None) -> tuple[str, ...]:
    """A workbook's visible sheets, in order. None for any other file."""
    path, work = Path(path), work or Work()
    with plain_errors(path):
        file = open_file(path, member, work)
        return file.workbook(work).visible_sheets if file.contents.format == "workbook" else ()
