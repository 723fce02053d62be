"""The way in: reads the columns in use from one file."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from engine.common.problems import InputError
from engine.reading.layout.non_data_rows import REASONS
from engine.reading.opening import open_file, plain_errors
from engine.reading.source import SourceTable
from engine.reading.values.type_inference import TypedColumn
from engine.recipe.reading import Reading
from engine.text.names import namesakes
from engine.text.phrases import quoted
from engine.work import Work


def read_table(
    path: Path | str, reading: Reading, columns: Collection[str] | None, work: Work, sample: bool = False
) -> SourceTable:
    """`columns` match the header whatever their case and spacing; those absent are left out, and None is all.

    A column that cannot be read safely stops the read only if it is asked for. A `sample` is the first few thousand
    rows, in which such a column is text with a note.
    """
    path = Path(path)
    with plain_errors(path):
        file = open_file(path, reading.member, work)
        sha256 = None if sample else file.sha256
        reader = file.reader(reading, columns, sample, work)
        read = reader.columns(columns, reading, work)
        reader.release()
        header = _merge_namesakes(reader.header, read, columns or ())
        problems = [column.problem for column in read.values() if column.problem]
        if problems and not sample:
            raise InputError(problems[0].code, problems[0].message)
    notes = [*reader.notes, *(note for column in read.values() for note in column.notes), *problems]
    place = f'"{path.name}"' + (f', sheet "{reading.sheet}"' if reading.sheet else "")
    return SourceTable(
        pd.DataFrame(
            {name: column.values for name, column in read.items()}, pd.RangeIndex(len(reader.rows)), copy=False
        ),
        header,
        reader.rows + 1,
        {name: column.marks.codes >= 0 for name, column in read.items() if column.marks is not None},
        {name: read[name].labels(labels) for name, labels in reader.value_labels.items() if name in read},
        tuple(replace(note, message=f"{place}: {note.message}", setting="data") for note in notes),
        (sha256 and sha256.result()) or "",
        reader.complete,
        tuple((f"{REASONS[reason].capitalize()}s", len(rows)) for reason, rows in reader.left_out.items()),
        reader.totals if reader.complete else (),
        {name: column.marks for name, column in read.items() if column.marks is not None},
        {name: column.clues for name, column in read.items()},
    )


def _merge_namesakes(header: tuple[str, ...], read: dict[str, TypedColumn], wanted: Collection[str]) -> tuple[str, ...]:
    """A name that fits several columns is safe only if they are copies. It is then added to `read` and the header."""
    for name in wanted:
        if len(names := namesakes(header, name)) > 1:
            if not all(pd.Series(read[names[0]].values).equals(pd.Series(read[other].values)) for other in names[1:]):
                raise InputError(
                    "ambiguous_column",
                    f'{len(names)} columns are headed "{name}", and their values differ. '
                    f"They are read as {quoted(names)}: choose one of those, or rename them in the file.",
                )
            read[name], header = replace(read[names[0]], notes=[]), (*header, name)
    return header


def sheet_names(path: Path | str, work: Work | None = None, member: str | None = None) -> tuple[str, ...]:
    """A workbook's visible sheets, in order. None for any other file."""
    path, work = Path(path), work or Work()
    with plain_errors(path):
        file = open_file(path, member, work)
        return file.workbook(work).visible_sheets if file.contents.format == "workbook" else ()
