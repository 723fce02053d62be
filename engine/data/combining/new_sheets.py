"""Sheets that a workbook has gained since it was added, as when a vendor adds one each month."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from engine.common.problems import InputError, Note
from engine.reading.tables import read_table, sheet_names
from engine.recipe.data import DataFile
from engine.recipe.reading import Reading
from engine.text.names import name_key
from engine.text.phrases import quoted
from engine.work import Work


def new_sheets(file: DataFile, others: Sequence[DataFile], work: Work) -> list[DataFile]:
    """Each with the settings of `file`. A sheet that one of `others` reads is not new."""
    if file.known_sheets is None:
        return []
    named = (other.reading.sheet or "" for other in others if other.path == file.path)
    known, sheets = set(map(name_key, (*file.known_sheets, *named))), sheet_names(file.path, work, file.reading.member)
    new = [sheet for sheet in sheets if name_key(sheet) not in known] if len(sheets) > 1 else []
    return [replace(file, reading=replace(file.reading, sheet=sheet)) for sheet in new]


def is_like(file: DataFile, new: DataFile, work: Work) -> bool:
    """False for an empty sheet, or one such as a page of notes that has none of the same columns."""

    def names(reading: Reading) -> set[str]:
        return set(map(name_key, read_table(Path(file.path), reading, None, work, sample=True).header))

    try:
        return bool(names(file.reading) & names(Reading(sheet=new.reading.sheet)))
    except InputError:
        return False


def sheet_notes(file: DataFile, new: Sequence[DataFile], read: Sequence[DataFile], setting: str) -> Iterator[Note]:
    def gained(files: Sequence[DataFile]) -> str:
        names = quoted((each.reading.sheet for each in files), 12)
        return f'"{Path(file.path).name}" has gained the sheet{"s" * (len(files) > 1)} {names}'

    if read:
        yield Note("new_sheets", f'{gained(read)}, read in the same way as "{file.reading.sheet}".', setting)
    if unread := [each for each in new if each not in read]:
        advice = "To read more sheets, add the file again on the Data page."
        yield Note("new_sheets", f"{gained(unread)}, which the analysis does not read. {advice}", setting, "warning")
