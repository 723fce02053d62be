"""The prepared records, as the models see them."""

import difflib
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.common.arrays import Dates, Flags, Floats, Integers
from engine.common.problems import InputError, Note
from engine.data.levels import level_key, level_text
from engine.data.provenance import Origins, in_files
from engine.data.summary import MOST_LEVELS, ColumnKind
from engine.data.time_columns import TimeColumns
from engine.data.variable import Variable, by_code
from engine.reading.source import Totals
from engine.recipe.base import Level, Time, TimeParts
from engine.recipe.reading import ColumnReading
from engine.results.report import Source
from engine.text.names import category_key, name_key
from engine.text.numbers import parse_numbers
from engine.text.phrases import counted, listed, quoted, withholding

ROWS_READ = "Rows read"


@dataclass(frozen=True, eq=False)
class Dataset:
    """A filter narrows `keep` and removes no row, since a survey's variance needs the rows outside it.

    `setting`, wherever it is asked for, is the recipe key that an InputError concerns. A bad cell is an error only in
    a kept row; elsewhere it is missing. The arrays that come back are shared, and must not be changed.
    """

    variables: Mapping[str, Variable]
    keep: Flags
    origins: Origins
    accounting: tuple[tuple[str, int], ...]  # Rows read, then the rows that each step removed (added, if negative).
    key: str = ""  # Changes whenever the rows or any cell do, but not with the choice of columns.
    sources: tuple[Source, ...] = ()
    notes: tuple[Note, ...] = ()
    header: tuple[str, ...] = ()  # The files' columns, loaded or not.
    sampled: bool = False
    withheld: Mapping[str, str] = field(default_factory=dict)  # Stray cells' text, and what to say instead.
    totals: tuple[Totals, ...] = ()  # See totals.py.
    time_clues: Mapping[str, ColumnReading] = field(default_factory=dict)  # By the name_key of a column.
    captions: Mapping[str, str] = field(default_factory=dict)  # Likewise: its name in the file, and its label.
    titles: tuple[str, ...] = ()  # And footnotes.
    period_names: Mapping[float, str] = field(default_factory=dict)  # See period_names.py.
    with_plan: "Dataset | None" = None  # For a forecast: the same, run on through what joined files have planned.
    _remembered: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Dataset":
        """For simulations. Rows are numbered as in a file with one header row."""
        variables = {str(name): Variable.from_series(series) for name, series in frame.items()}
        origins = in_files(["the data"], [np.arange(2, len(frame) + 2)])
        return cls(variables, np.ones(len(frame), bool), origins, ((ROWS_READ, len(frame)),), uuid.uuid4().hex)

    def __len__(self) -> int:
        return len(self.keep)

    def spelling(self, name: str) -> str | None:
        """The column's own name, whatever the case, spacing and underscores of `name`."""
        if name in self.variables:
            return name
        return next((own for own in self.variables if name_key(own) == name_key(name)), None)

    def variable(self, name: str, setting: str = "") -> Variable:
        if own := self.spelling(name):
            return self.variables[own]
        others = {name_key(other): other for other in (*self.header, *self.variables)}
        alike = [others[key] for key in difflib.get_close_matches(name_key(name), others)]
        hint = f"The nearest: {quoted(alike)}." if alike else f"Its columns: {quoted(others.values(), 12)}."
        files = quoted(dict.fromkeys(source.name for source in self.sources), 3)
        raise InputError(
            "missing_column",
            f'There is no column "{name}" in the data{f" from {files}" if files else ""}. {hint if others else ""} '
            "Choose another column or, if it was renamed, match it with Columns and codes on the Data page.",
            setting,
        )

    def kind(self, name: str) -> ColumnKind:
        return self.variable(name).kind

    def numbers(self, name: str, setting: str) -> Floats:
        variable = self.variable(name, setting)
        if variable.kind == "number":
            return np.asarray(variable.values)
        if variable.kind == "date":
            raise InputError("not_numbers", f'"{name}" holds dates, where numbers are needed. Choose another.', setting)
        advice = "Correct those cells, or mark them as missing on the Prepare page."
        return self.remember(
            ("numbers", name), lambda: self.converted(name, parse_numbers(variable.texts), "a number", advice, setting)
        )

    def categories(self, name: str, setting: str, most: int = MOST_LEVELS) -> pd.Categorical:
        """The values found in any row, kept or not, unless those are too many and the kept rows' are not."""
        variable = self.variable(name, setting)
        if len(variable.distinct[1]) <= most:
            return variable.categories
        count = np.count_nonzero(variable.counts(self.keep))
        if count > most:
            raise InputError(
                "too_many_levels",
                f'"{name}" has {count:,} different values, and at most {most:,} can be used as groups. If it is an ID, '
                "choose another column; otherwise cut it into bands or merge its values on the Prepare page.",
                setting,
            )
        return self.remember(("categories", name), lambda: variable.blanked(~self.keep).categories)

    def codes(self, name: str) -> Integers:
        """A number from 0 for each different value, and -1 where it is missing."""
        return self.variable(name).distinct[0].astype(np.intp)

    def cells(self, names: Iterable[str]) -> Integers:
        """A number from 0 for each combination of these columns' values. Missing is a value too."""
        cells = np.zeros(len(self), np.intp)
        for codes in map(self.codes, names):
            cells = pd.factorize(cells * (codes.max(initial=0) + 2) + codes + 1)[0]
        return cells

    def values_kept(self, name: str) -> list[str]:
        variable = self.variable(name)
        return [variable.labelled_texts[place] for place in np.flatnonzero(variable.counts(self.keep))]

    def suppressed_in(self, names: Iterable[str]) -> Flags | None:
        masks = [mask for name in names if (mask := self.variable(name).suppressed) is not None]
        return np.any(masks, axis=0) if masks else None

    def find_level(self, name: str, level: Level, setting: str) -> str:
        variable = self.variable(name, setting)
        present = list(self.categories(name, setting).categories)
        written = level_text(level)
        meanings = [written, variable.labels.get(level_key(level), written)]
        if isinstance(level, bool):
            meanings.append(str(int(level)))
        for key in (category_key, level_key):
            for meaning in meanings:
                if found := [category for category in present if key(category) == key(meaning)]:
                    return found[0]
        raise InputError(
            "missing_level",
            f'"{name}" has no value "{written}". Its values are {quoted(present, 12) or "all missing"}. Choose one.',
            setting,
        )

    def times(self, time: Time, setting: str, strict: bool = True) -> NDArray[Any]:
        """Numbers stay numbers, and a span of years is its midpoint. Any other period is the date that it starts.

        If `strict`, numbers must look like years or numbered periods.
        """
        if isinstance(time, TimeParts):
            return self.remember(time, lambda: TimeColumns(self).from_parts(time, setting, strict))
        return self.remember(("times", time, strict), lambda: TimeColumns(self).from_column(time, setting, strict))

    def dates(self, time: Time, setting: str) -> Dates:
        """As `times`, but numbers must be dates too: years, Excel's serial numbers, or 20200131."""
        times = self.times(time, setting, strict=False)
        if times.dtype.kind == "M":
            return times
        name = time if isinstance(time, str) else time.year
        return self.remember(("dates", name), lambda: TimeColumns(self).numbers_as_dates(name, setting))

    def dated_by_end(self, time: Time) -> bool:
        """Whether each date is the last day of its week, and not the first."""
        return isinstance(time, str) and TimeColumns(self).dated_by_end(time)

    def time_labels(self, time: Time) -> dict[float, str]:
        """The user's own words for times that are used as numbers, such as "2011-12" for 2011.5."""
        return TimeColumns(self).labels(time)

    def refuse_suppressed(self, name: str, setting: str) -> None:
        suppressed = self.variable(name, setting).suppressed
        if suppressed is not None and (rows := suppressed & self.keep).any():
            raise InputError(
                "suppressed",
                f'"{name}" is suppressed (as in "<5") in {self.describe_rows(rows)}. Leaving out small numbers would '
                "bias the result. Ask for the full figures, or for totals over longer periods or larger groups. If the "
                "mark stands for a known number, such as 0, label it so on the Prepare page.",
                setting,
            )

    def describe_rows(self, rows: Flags | Integers) -> str:
        """As in 'rows 5, 9 and 12 of "calls.csv"'."""
        given = np.asarray(rows)
        return self.origins(np.flatnonzero(given) if given.dtype == bool else given.astype(np.intp))

    def new_values(self, name: str, known: Iterable[Level]) -> Iterator[tuple[str, str]]:
        """If kept rows have values that are not among those known: those in brief, and a sentence on them."""
        variable = self.variable(name)
        new = ~variable.is_among(known)
        if new.any() and (rows := variable.rows_with(new) & self.keep).any():
            values = [variable.labelled_texts[place] for place in np.flatnonzero(variable.counts(rows))]
            where = self.describe_rows(rows)
            yield (
                withholding(f"{name} = {listed(values, 50)}", self.withheld),
                f'"{name}" has {quoted(values, 12)}, not there when the step was made, in {where}.',
            )

    def restricted(self, mask: Flags, reason: str) -> "Dataset":
        keep = self.keep & mask
        removed = int(np.count_nonzero(self.keep) - np.count_nonzero(keep))
        key = uuid.uuid5(uuid.NAMESPACE_OID, self.key + np.packbits(keep).tobytes().hex()).hex
        return replace(self, keep=keep, accounting=(*self.accounting, (reason, removed)), key=key)

    def of_rows(self, rows: Integers, reason: str) -> "Dataset":
        """Only these kept rows. Unlike those outside a filter, the others are gone."""
        return replace(
            self,
            variables={name: variable.take(rows) for name, variable in self.variables.items()},
            keep=np.ones(len(rows), bool),
            origins=lambda places: self.origins(rows[places]),
            accounting=(*self.accounting, (reason, int(self.keep.sum()) - len(rows))),
        )

    def with_variable(self, name: str, variable: Variable) -> "Dataset":
        return replace(self, variables={**self.variables, self.spelling(name) or name: variable})

    def noting(self, *notes: Note) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))

    def remember(self, key: object, compute: Callable[[], Any]) -> Any:
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    def converted(self, name: str, table: NDArray[Any], wanted: str, advice: str, setting: str) -> NDArray[Any]:
        """Spreads `table`, which has an entry for each distinct value, over the rows. A missing entry is a bad cell."""
        self.refuse_bad_cells(name, table, wanted, advice, setting)
        return by_code(table, self.variable(name).distinct[0], None)

    def refuse_bad_cells(self, name: str, table: NDArray[Any], wanted: str, advice: str, setting: str) -> None:
        variable = self.variable(name, setting)
        codes, failed = variable.distinct[0], np.asarray(pd.isna(table))
        if failed.any() and (rows := variable.rows_with(failed) & self.keep).any():
            cells = [variable.labelled_texts[code] for code in np.unique(codes[rows])]
            raise InputError(
                "bad_cells",
                f'"{name}" has {counted(rows.sum(), "cell")} that cannot be read as {wanted}: {quoted(cells)}, '
                f"in {self.describe_rows(rows)}. {advice}",
                setting,
            )
