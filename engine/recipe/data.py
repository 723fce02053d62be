"""Where the data are, and how they are combined and prepared. docs/preparing-data.md explains each key."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from engine.common.problems import InputError
from engine.recipe.base import Record, Time, time_columns
from engine.recipe.reading import Reading
from engine.recipe.steps import (
    Bands,
    Compute,
    CountRows,
    Cross,
    DefineOutcome,
    Filter,
    MarkMissing,
    Order,
    Period,
    PeriodStep,
    Recode,
    ResolveDoubled,
    StepRecord,
    SumPeriods,
)

YEAR_COLUMN = "survey_year"


class Stamp(NamedTuple):
    size: int
    modified: int
    touched: int  # Which no program can set back, but which a new link or permission moves too.


class DataFile(Record, frozen=True):
    path: str
    reading: Reading = Reading()
    sha256: str | None = None  # As last run, to notice a change.
    year: float | None = None  # Fills the column YEAR_COLUMN.
    rename: dict[str, str] = {}  # From this file's name for a column to the name that all files share.
    recode: dict[str, dict[str, str | None]] = {}  # By shared name: this file's codes, and what they stand for.
    absent: tuple[str, ...] = ()  # Columns that this file is known to lack.
    known_sheets: tuple[str, ...] | None = None  # The workbook's sheets when it was added, to notice new ones.
    read_new_sheets: bool = False
    skip_copies: bool = False  # Rows that an earlier file has too are left out.

    def title(self) -> str:
        name = f'"{Path(self.path).name}"'
        return f'{name}, sheet "{self.reading.sheet}"' if self.reading.sheet else name

    def stamp(self) -> Stamp | None:
        """Changes when the file does, without reading it. None if it cannot be reached."""
        try:
            status = Path(self.path).stat()
        except OSError:
            return None
        return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def exists(self) -> bool:
        return self.stamp() is not None

    def at(self, path: Path | str) -> "DataFile":
        """The same settings, for another file."""
        return replace(self, path=str(Path(path).absolute()), sha256=None)


class Across(Record, frozen=True):
    """Periods across the columns become rows. All but those in `keep` do, so a wider file is read whole."""

    keep: tuple[str, ...] = ()
    time: str = "date"
    value: str = "value"


class Data(Record, frozen=True):
    files: tuple[DataFile, ...] = ()
    across: Across | None = None
    steps: "tuple[Step, ...]" = ()

    def each_file(self) -> Iterator[DataFile]:
        """The main files, then the joined ones."""
        yield from self.files
        for step in self.steps:
            if isinstance(step, Join):
                yield from step.source.each_file()

    def paths(self) -> list[Path]:
        return [Path(file.path) for file in self.each_file()]

    def stamps(self) -> list[Stamp | None]:
        return [file.stamp() for file in self.each_file()]

    def with_each_file(self, change: Callable[[DataFile], DataFile]) -> "Data":
        steps = (
            replace(step, source=step.source.with_each_file(change)) if isinstance(step, Join) else step
            for step in self.steps
        )
        return replace(self, files=tuple(map(change, self.files)), steps=tuple(steps))

    def with_files(self, paths: Sequence[Path | str]) -> "Data":
        """Other main files, read as these are. The sheets chosen from one workbook count as one file."""
        if any(file.year is not None or file.recode for file in self.files):
            raise InputError(
                "files_have_settings",
                "This analysis gives its files a year or recodes of their own, which may not hold for other files. "
                "Open it in the window, and add or replace the files on the Data page.",
                "data.files",
            )
        books: dict[str, list[DataFile]] = {}
        for file in self.files:
            books.setdefault(file.path, []).append(file)
        patterns = list(books.values()) or [[DataFile("")]]
        patterns += patterns[-1:] * (len(paths) - len(patterns))
        files = (file.at(path) for path, book in zip(paths, patterns, strict=False) for file in book)
        return replace(self, files=tuple(files))

    def with_path(self, old: str, new: Path | str, moved: bool = False) -> "Data":
        """One file, main or joined, replaced. Every setting stays and, if it has only moved, so does its checksum."""

        def change(file: DataFile) -> DataFile:
            return replace(file.at(new), sha256=file.sha256 if moved else None) if file.path == old else file

        return self.with_each_file(change)

    def lacking(self, *columns: str) -> "Data":
        """Any of the main files may be without these columns."""
        files = (replace(file, absent=tuple(dict.fromkeys((*file.absent, *columns)))) for file in self.files)
        return replace(self, files=tuple(files))

    def with_steps(self, start: int, end: int, steps: "Sequence[Step]") -> "Data":
        return replace(self, steps=(*self.steps[:start], *steps, *self.steps[end:]))

    def before(self, place: int) -> "Data":
        return replace(self, steps=self.steps[:place])

    def place_for(self, step: "Step") -> int:
        """Where a new step belongs: last, or else before the first one that needs it done."""
        place = len(self.steps)
        for number, other in reversed(list(enumerate(self.steps))):
            if isinstance(step, MarkMissing) or (isinstance(step, Recode) and step.only_clears_codes()):
                follows = step.column in (other.inputs() if isinstance(step, MarkMissing) else other.amounts())
                needs_old_codes = step.column in other.inputs() and not follows
                if isinstance(other, PeriodStep) or other.output() == step.column or needs_old_codes:
                    break
            elif isinstance(step, ResolveDoubled):
                follows = isinstance(other, SumPeriods | Join)
            elif isinstance(step, Recode):  # Markets are renamed so that they match.
                follows = isinstance(other, Join) and other.by == step.output()
            else:
                follows = isinstance(step, CountRows) and isinstance(other, Join)
            place = number if follows else place
        return place


class Join(StepRecord, frozen=True, tag="join"):
    """Brings in figures by date. `sums` are shared out among the periods that they overlap; `averages` are levels.

    A period left as None is worked out from the dates. With `ends`, a date is its period's last day.
    """

    source: Data
    time: Time
    source_time: Time
    sums: tuple[str, ...] = ()
    averages: tuple[str, ...] = ()
    period: Period | None = None
    source_period: Period | None = None
    ends: bool = False
    source_ends: bool = False
    split_by: str | tuple[str, ...] | None = None  # Columns of the source. Each combination of values gets a column.
    splits: tuple[str, ...] | None = None  # Those combinations when the step was made, to notice new ones.
    by: str | None = None  # With `source_by`: columns, such as region, that must match too.
    source_by: str | None = None
    add_rows: bool = False  # Several rows of the source for one period are added up.
    blank_is_zero: bool = False  # Blank cells, and periods left out between the source's first and last.
    outside_is_zero: bool = False
    absent_is_zero: bool = False  # For values of `by` that the source lacks.
    skip_totals: bool = False  # With `add_rows`: rows that add up the others are not added again.

    def split_columns(self) -> tuple[str, ...]:
        return (self.split_by,) if isinstance(self.split_by, str) else self.split_by or ()

    def inputs(self) -> tuple[str, ...]:
        return (*time_columns(self.time), *filter(None, [self.by]))

    def source_keys(self) -> tuple[str, ...]:
        """The source's columns that keep the rows of one date apart."""
        return (*([self.source_by or self.by] if self.by else []), *self.split_columns())

    def source_inputs(self) -> tuple[str, ...]:
        return (*time_columns(self.source_time), *self.sums, *self.averages, *self.source_keys())


Step = (
    Recode
    | MarkMissing
    | Bands
    | Order
    | Compute
    | Cross
    | DefineOutcome
    | Filter
    | ResolveDoubled
    | CountRows
    | SumPeriods
    | Join
)
