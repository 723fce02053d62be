"""Reads a recipe's files and stacks them, with each one's renames, recodes and year."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.common.arrays import Integers
from engine.common.problems import InputError, Note, concerning, doubt
from engine.common.saving import checksum
from engine.data.checks.stray_text import stray_texts
from engine.data.combining.new_sheets import is_like, new_sheets, sheet_notes
from engine.data.combining.overlap import Overlap, overlaps, time_codes
from engine.data.combining.row_hashes import Compared
from engine.data.combining.stacking import blank, new_codes, stack
from engine.data.combining.wide_to_long import clues_across, columns_into_rows
from engine.data.dataset import ROWS_READ, Dataset
from engine.data.provenance import in_files
from engine.data.variable import Variable, text_values
from engine.reading.formats.cells import RawColumn
from engine.reading.source import Totals, TypedColumn
from engine.reading.tables import read_table
from engine.recipe.data import YEAR_COLUMN, Across, Data, DataFile
from engine.recipe.reading import ColumnReading
from engine.results.report import Source
from engine.text.names import name_key
from engine.text.phrases import counted, quoted
from engine.work import Work


@dataclass(frozen=True, eq=False)
class _FileTable:
    """One file or sheet, under the names that all share."""

    file: DataFile
    setting: str
    variables: Mapping[str, Variable]
    header: tuple[str, ...]
    row_numbers: Integers
    accounting: Mapping[str, int]
    notes: tuple[Note, ...]
    sha256: str
    complete: bool
    totals: tuple[Totals, ...]
    time_clues: Mapping[str, ColumnReading]
    first_columns: Mapping[str, RawColumn]  # By name_key.
    captions: Mapping[str, str]
    titles: tuple[str, ...]


def read_files(data: Data, columns: Collection[str] | None, work: Work, sample: bool = False) -> Dataset:
    """With `columns` None, every column is read, and one that some files lack is simply missing in their rows."""
    dataset, parts = _read_files(data, columns, work, sample, compared=False)
    return dataset if dataset.sampled else _without_copies(dataset, parts)[0]


def read_with_cells(data: Data, columns: Collection[str] | None, work: Work) -> tuple[Dataset, dict[str, RawColumn]]:
    """As `read_files`, and the cells of the first columns that all the files share, whether in use or not."""
    dataset, parts = _read_files(data, columns, work, sample=False, compared=True)
    dataset, rows = _without_copies(dataset, parts)
    names = {name_key(name): name for name in dataset.header}
    cells = {names[key]: RawColumn.joined([part.first_columns[key] for part in parts]) for key in _shared_keys(parts)}
    return dataset, cells if rows is None else {name: each.take(rows) for name, each in cells.items()}


def _read_files(
    data: Data, columns: Collection[str] | None, work: Work, sample: bool, compared: bool
) -> tuple[Dataset, list[_FileTable]]:
    if not data.files:
        raise InputError("no_files", "There is no data file yet. Add one on the Data page.", "data.files")
    parts: list[_FileTable] = []
    notes: list[Note] = []

    def read(file: DataFile, setting: str) -> _FileTable:
        with work.stage("read", f"Reading {file.title()}"):
            return _read_part(file, setting, data, columns, work, sample, compared)

    for number, entry in enumerate(data.files):
        setting = f"data.files.{number}"
        with concerning(setting):
            _require(entry)
            parts.append(read(entry, setting))
            new = new_sheets(entry, [*data.files, *(part.file for part in parts)], work)
            wanted = new if entry.read_new_sheets and entry.year is None else []
            more = [read(file, setting) for file in wanted if is_like(entry, file, work)]
            parts += more
            notes += sheet_notes(entry, new, [part.file for part in more], setting)
    variables = _stacked(parts, data.across, columns is not None, work)
    titles, lengths = [part.file.title() for part in parts], [len(part.row_numbers) for part in parts]
    if columns is None:
        notes += _unshared(parts, variables)
    else:
        notes += [note for name, each in variables.items() for note in new_codes(name, each, titles, lengths)]
    accounting: Counter[str] = Counter()
    for part in parts:
        accounting.update(part.accounting)
    dataset = Dataset(
        variables,
        np.ones(sum(lengths), bool),
        in_files(titles, [part.row_numbers for part in parts]),
        tuple(accounting.items()),
        sources=tuple(dict.fromkeys(Source(Path(part.file.path).name, part.sha256) for part in parts)),
        notes=(*_condensed(parts), *notes),
        header=tuple(_shared_names(part.header for part in parts)),
        sampled=not all(part.complete for part in parts),
        totals=tuple(replace(each, start=sum(lengths[:at])) for at, part in enumerate(parts) for each in part.totals),
        time_clues={key: clues for part in parts for key, clues in part.time_clues.items() if clues != ColumnReading()},
        captions={key: caption for part in parts for key, caption in part.captions.items() if caption},
        titles=tuple(title for part in parts for title in part.titles),
    )
    if columns is not None:
        dataset = replace(dataset, withheld=stray_texts(dataset))
    return dataset, parts


def forget_changed_files(data: Data, work: Work) -> None:
    """Goes by the contents, since a copying tool can change a file and leave its size and times as they were."""
    checksums = _checksums(work)
    if any(
        path in checksums and checksum(path) != checksums[path] for path in {file.path for file in data.each_file()}
    ):
        work.cache.clear()


def _checksums(work: Work) -> dict[str, str]:
    """By path, of the files as the cache holds them."""
    return work.cache.get("checksums", None, dict)


def _stacked(parts: Sequence[_FileTable], across: Across | None, strict: bool, work: Work) -> dict[str, Variable]:
    """Columns in use are stacked once, so that every model and page shares one copy."""
    done: dict[str, Variable] = {}
    if strict and len(parts) > 1:
        done = work.cache.get("stacked", ([(part.file, part.sha256) for part in parts], across), dict)
    names = _shared_names(part.variables for part in parts)
    for name in names:
        work.progress()
        if name not in done:
            done[name] = stack([_column(part, name, strict) for part in parts])
    return {name: done[name] for name in names}


def _require(file: DataFile) -> None:
    path = Path(file.path)
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(
            "file_missing",
            f'"{path.name}" is no longer in "{path.parent}". If it was moved or renamed, '
            "select it on the Data page and choose Locate, or correct its path in the analysis file.",
        ) from error
    except OSError as error:
        message = f'"{path}" could not be opened ({error.strerror}). Check that you have access to its folder.'
        raise InputError("cannot_open", message) from error


def _read_part(
    file: DataFile, setting: str, data: Data, columns: Collection[str] | None, work: Work, sample: bool, compared: bool
) -> _FileTable:
    across, wanted = data.across, None
    if columns is not None and not across:
        keys = set(map(name_key, columns))
        wanted = [*columns, *(own for own, shared in file.rename.items() if name_key(shared) in keys)]
    stacked = (compared or len(data.files) > 1 or file.read_new_sheets) and not across
    table = read_table(Path(file.path), file.reading, wanted, work, sample, stacked)
    if table.sha256:
        _checksums(work)[file.path] = table.sha256
    variables = {name: _variable(column) for name, column in table.columns.items()}
    renames = {own: shared for name, shared in file.rename.items() if (own := _match(name, table.header))}
    displaced = {_match(shared, table.header) for shared in renames.values()} - set(renames)
    variables = {renames.get(name, name): each for name, each in variables.items() if name not in displaced}
    header, row_numbers = tuple(renames.get(name, name) for name in table.header), table.rows + 1
    left_out = {f"{reason.capitalize()}s": len(rows) for reason, rows in table.left_out.items()}
    accounting = {ROWS_READ: len(row_numbers) + sum(left_out.values()), **left_out}
    notes = list(table.notes)
    totals = table.totals
    clues = {name_key(renames.get(name, name)): column.clues for name, column in table.columns.items()}
    if across:
        clues[name_key(across.time)] = of_time = clues_across(header, clues, across)
        variables, rows, remarks = columns_into_rows(variables, across, file.title(), of_time)
        notes += remarks
        accounting["Columns turned into rows"] = len(row_numbers) - len(rows)
        header, row_numbers, totals = tuple(variables), row_numbers[rows], tuple(each.take(rows) for each in totals)
    for name, meanings in file.recode.items():
        if own := _match(name, variables):
            variable = variables[own].with_gaps_named([code for code, meaning in meanings.items() if meaning])
            variables[own] = variable.recoded(variable.look_up(meanings, variable.labelled_texts))
    if file.year is not None and (columns is None or _match(YEAR_COLUMN, columns)):
        year = Variable(np.full(len(row_numbers), float(file.year)))
        variables[_match(YEAR_COLUMN, variables) or YEAR_COLUMN] = year
    notes = [replace(note, setting=setting) for note in notes]
    if file.sha256 and table.sha256 and file.sha256 != table.sha256:
        changed = f'"{Path(file.path).name}" has changed since this analysis was last run and saved.'
        notes.append(Note("file_changed", changed, setting, "warning"))
    return _FileTable(
        file,
        setting,
        variables,
        header,
        row_numbers,
        accounting,
        tuple(notes),
        table.sha256,
        table.complete,
        totals,
        clues,
        {name_key(renames.get(name, name)): cells for name, cells in table.first_columns.items()},
        {name_key(renames.get(name, name)): f"{name} {table.captions.get(name, '')}".strip() for name in table.columns},
        table.titles,
    )


def _variable(column: TypedColumn) -> Variable:
    values = column.values.astype("M8[s]", copy=False) if column.type == "date" else column.values
    if column.type == "text":
        values = text_values(values.codes, values.categories)
    suppressed = None if column.marks is None else column.marks.codes >= 0
    return Variable(values, suppressed, marks=column.marks).with_labels(column.labels)


def _match(name: str, names: Collection[str]) -> str | None:
    return name if name in names else next((other for other in names if name_key(other) == name_key(name)), None)


def _shared_names(headers: Iterable[Collection[str]]) -> list[str]:
    """The first spelling of each column. Names that differ only in spelling stay apart if one file has both."""
    spellings: dict[str, list[str]] = {}
    for header in headers:
        for name in header:
            known = spellings.setdefault(name_key(name), [])
            if name not in known and all(other in header for other in known):
                known.append(name)
    return [name for known in spellings.values() for name in known]


def _column(part: _FileTable, name: str, strict: bool) -> Variable:
    if own := _match(name, part.variables):
        return part.variables[own]
    if strict and len(part.row_numbers) and not _match(name, part.file.absent):
        advice = "select it and use Columns and codes to give its name there, or to confirm that it has none"
        problem = f'{part.file.title()} has no column "{name}", which other files have.'
        if name == YEAR_COLUMN:
            problem, advice = (
                f"{part.file.title()} has no survey year, which other files have.",
                "give it under Survey years",
            )
        raise InputError("missing_column", f"{problem} On the Data page, {advice}.", part.setting)
    return blank(len(part.row_numbers))


def _unshared(parts: Sequence[_FileTable], names: Iterable[str]) -> Iterator[Note]:
    """A renamed column shows as two, each of which some files lack."""
    held = [set(map(name_key, (*part.variables, *part.file.absent))) for part in parts if len(part.row_numbers)]
    if lacking := [name for name in names if any(name_key(name) not in keys for keys in held)]:
        advice = "If a column that you need was renamed, select a file that lacks it and choose Columns and codes."
        yield Note("unshared_columns", f"Only some files have {quoted(lacking, 8)}. {advice}", "data.files")


def _condensed(parts: Sequence[_FileTable]) -> Iterator[Note]:
    """A remark that differs only in its sheet and its row numbers, as on a total row in every month, is made once."""
    alike: dict[str, list[Note]] = {}
    for part in parts:
        for note in part.notes:
            gist = re.sub(r'\d+(?=[^"]*$)', "", note.message.removeprefix(part.file.title()))
            alike.setdefault(gist, []).append(note)
    for first, *others in alike.values():
        if len(others) < 2 or first.severity != "info":
            yield from (first, *others)
        else:
            yield replace(first, message=f"{first.message} Likewise in {len(others):,} more files or sheets.")


def _shared_keys(parts: Sequence[_FileTable]) -> list[str]:
    return [key for key in parts[0].first_columns if all(key in part.first_columns for part in parts)]


def _overlaps(dataset: Dataset, parts: Sequence[_FileTable]) -> list[Overlap]:
    dated, bounds = any(part.file.year for part in parts), np.cumsum([0, *(len(part.row_numbers) for part in parts)])
    used = {name_key(name): each for name, each in dataset.variables.items() if not (dated and name == YEAR_COLUMN)}
    if np.count_nonzero(np.diff(bounds)) < 2 or not used:
        return []
    columns = {
        key: Compared.of_variable(place, used[key], bounds)
        if key in used
        else Compared.of_cells(place, [part.first_columns[key] for part in parts])
        for place, key in enumerate(dict.fromkeys([*_shared_keys(parts), *used]))
    }
    unused = [each for key, each in columns.items() if key not in used]
    return overlaps([columns[key] for key in used], unused, time_codes([*used.values()]), bounds)


def _without_copies(dataset: Dataset, parts: Sequence[_FileTable]) -> tuple[Dataset, Integers | None]:
    """Rows that an earlier file has too are left out where the user has said so, and otherwise asked about.

    With the places of the rows that stay, unless all do.
    """
    copies = np.zeros(len(dataset), bool)
    for earlier, later, rows, by_chance in _overlaps(dataset, parts):
        first, second = "the other files" if earlier is None else parts[earlier].file.title(), parts[later].file.title()
        if parts[later].file.skip_copies and not by_chance:
            copies[rows] = True
            continue
        message = (
            f"{counted(len(rows), 'row')} of {second} are also in {first}, and would count more than once. On the Data "
            "page, remove the file, or select it and have Columns and codes leave those rows out."
        )
        if by_chance:
            message = (
                f"At least {counted(len(rows) - by_chance, 'row')} of {second} seem to be in {first} too, and would "
                "count more than once. Others are equal by chance, so the copies cannot be picked out. Export the "
                "files again with an ID column, or with no rows in common."
            )
        subject = f"{first} and {second}".replace('"', "")
        dataset = dataset.noting(doubt("overlap", subject, message, parts[later].setting))
    if not copies.any():
        return dataset, None
    rows = np.flatnonzero(~copies)
    totals = tuple(each.among(rows) for each in dataset.totals)
    return replace(dataset.of_rows(rows, "Also in an earlier file"), totals=totals), rows
