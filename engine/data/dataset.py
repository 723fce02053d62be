"""The prepared records, as the models see them."""

import difflib
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.common.arrays import Dates, Flags, Floats, Integers
from engine.common.problems import InputError, Note, concerning
from engine.data.levels import level_key, level_text
from engine.data.provenance import Origins, in_files
from engine.data.summary import MOST_LEVELS, ColumnKind
from engine.data.variable import Variable, by_code
from engine.reading.source import Totals
from engine.recipe.base import Level, Time, TimeParts
from engine.recipe.reading import ColumnReading
from engine.results.report import Source
from engine.text.names import category_key, name_key
from engine.text.numbers import parse_numbers
from engine.text.phrases import counted, listed, quoted, withholding
from engine.text.vocabulary import mentions_financial_year, says_financial, says_mmwr
from engine.timing.date_parts import dates_from_numbers, month_number, period_starts
from engine.timing.financial_years import financial_years, runs_as_financial
from engine.timing.times import as_dates, financial_starts, first_months, is_financial, part_numbers, read_times
from engine.timing.value_labels import time_texts
from engine.timing.week_ends import ends_as_written, ends_by_weekday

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
        return self._remember(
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
        return self._remember(("categories", name), lambda: variable.blanked(~self.keep).categories)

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
            return self._remember(time, lambda: self._from_parts(time, setting, strict))
        return self._remember(("times", time, strict), lambda: self._from_column(time, setting, strict))

    def dates(self, time: Time, setting: str) -> Dates:
        """As `times`, but numbers must be dates too: years, Excel's serial numbers, or 20200131."""
        times = self.times(time, setting, strict=False)
        if times.dtype.kind == "M":
            return times
        name = time if isinstance(time, str) else time.year
        with concerning(setting):
            numbers = self._time_table(name, False)
            dates = as_dates(numbers, self._time_texts(name), self._heading(name), self._clues(name))
        advice = "Choose a column of dates, or a year column with a month, quarter or week column."
        return self._remember(("dates", name), lambda: self.converted(name, dates, "a date", advice, setting))

    def dated_by_end(self, time: Time) -> bool:
        """Whether each date is the last day of its week, and not the first."""
        if not isinstance(time, str):
            return False
        variable, ends = self.variable(time), self._clues(time).ends
        heading = self.captions.get(name_key(time), time)
        written = ends_as_written(heading, () if variable.kind == "date" else self._time_texts(time))
        if written is False and variable.kind != "date":
            return False
        if (ends := written if ends is None else ends) is not None:
            return ends
        times = self.times(time, "", strict=False)
        if times.dtype.kind != "M":  # Excel's serial numbers, or else no dates at all.
            times = dates_from_numbers(variable.distinct[1] if variable.kind == "number" else times)
        with concerning("data"):
            return ends_by_weekday(times, time, self.titles)

    def time_labels(self, time: Time) -> dict[float, str]:
        """The user's own words for times that are used as numbers, such as "2011-12" for 2011.5."""
        name = time if isinstance(time, str) else time.year
        if not self._is_worded(name) or self.times(time, "", strict=False).dtype.kind == "M":
            return dict(self.period_names)
        times = self._time_table(name, False).tolist()
        return {time: text for time, text in zip(times, self._time_texts(name), strict=True) if time == time}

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

    def _remember(self, key: object, compute: Callable[[], Any]) -> Any:
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    def converted(self, name: str, table: NDArray[Any], wanted: str, advice: str, setting: str) -> NDArray[Any]:
        """Spreads `table`, which has an entry for each distinct value, over the rows. A missing entry is a bad cell."""
        self._refuse_bad_cells(name, table, wanted, advice, setting)
        return by_code(table, self.variable(name).distinct[0], None)

    def _refuse_bad_cells(self, name: str, table: NDArray[Any], wanted: str, advice: str, setting: str) -> None:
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

    def _clues(self, name: str) -> ColumnReading:
        """A financial year's first month is given once, for any column."""
        own = self.time_clues.get(name_key(name), ColumnReading())
        given = next((each for each in (own, *self.time_clues.values()) if each.year_start), own)
        if given is not own and self.kind(name) != "date" and is_financial(self._time_texts(name), self._heading(name)):
            named_by = "start" if "start" in (own.year_named_by, given.year_named_by) else "end"
            return msgspec.structs.replace(own, year_start=given.year_start, year_named_by=named_by)
        return own

    def _heading(self, name: str) -> str:
        """With the file's own words, if only they tell what kind of year it holds."""
        caption = self.captions.get(name_key(name), "").removeprefix(name).strip()
        tells = says_mmwr(caption) or (mentions_financial_year(caption) and not says_financial(name))
        return f"{name} ({caption})" if tells else name

    def _time_texts(self, name: str, part: str = "year") -> Sequence[str]:
        """For each distinct value: its label, if the labels tell the time and the codes do not."""
        variable = self.variable(name)
        return self._remember(("texts", name, part), lambda: time_texts(variable.texts, variable.labelled_texts, part))

    def _is_worded(self, name: str) -> bool:
        variable = self.variable(name)
        return variable.kind == "text" or (bool(variable.labels) and self._time_texts(name) is not variable.texts)

    def _time_table(self, name: str, strict: bool) -> NDArray[Any]:
        """For each distinct value."""
        variable, heading, clues = self.variable(name), self._heading(name), self._clues(name)
        if self._is_worded(name):
            table = read_times(self._time_texts(name), heading, clues, strict)
            if variable.kind == "text" or clues.type != "number" or not pd.isna(table).all():
                return table
        return read_times(variable.distinct[1], heading, clues, strict)

    def _from_column(self, name: str, setting: str, strict: bool) -> NDArray[Any]:
        variable = self.variable(name, setting)
        with concerning(setting):
            table = None if variable.kind == "date" else self._time_table(name, strict)
        if table is None or table is variable.distinct[1]:
            return np.asarray(variable.values)
        if len(table) and pd.isna(table).all() and all(map(month_number, variable.labelled_texts)):
            raise InputError(
                "no_year",
                f'"{name}" holds months without their years. As the time, choose the column of years, and then '
                f'"{name}" under Month is in.',
                setting,
            )
        advice = "Correct those cells, or leave out their rows with a filter on the Prepare page."
        if variable.labels and self._is_worded(name):
            advice = (
                "Its value labels give the time. Give each code its year or date on the Prepare page, or mark it as "
                "missing. If the codes themselves are evenly spaced times, choose the type Number in the import wizard."
            )
        return self.converted(name, table, "a date or a year", advice, setting)

    def _from_parts(self, time: TimeParts, setting: str, strict: bool) -> NDArray[Any]:
        parts = [(part, name) for part, name in msgspec.structs.asdict(time).items() if name and part != "year"]
        if not parts or self.kind(time.year) == "date":  # Whole dates need no other part.
            return self.times(time.year, setting, strict)
        if len(parts) > 1:
            raise InputError("time_parts", "Give the year with only one part of it, such as the month.", setting)
        ((part, name),) = parts
        year, own, clues = self.variable(time.year, setting), self.variable(name, setting), self._clues(time.year)
        names, written = (self._heading(time.year), self._heading(name)), self._time_texts(time.year)
        months = first_months(own.labelled_texts, part)
        if months:
            part, names = "month", (names[0], "")
        elif part == "week" and any(map(says_mmwr, names)):
            part = "epi_week"
        tables = [part_numbers(written, "year"), part_numbers(months or self._time_texts(name, part), part)]
        pairs = year.distinct[0], own.distinct[0]
        financial = is_financial(written, names[0], clues) or says_financial(names[1])
        turns = runs_as_financial(*map(by_code, tables, pairs, [np.nan] * 2))
        if part in ("month", "week", "epi_week"):
            financial = financial or turns
        elif turns and clues.year_start != 1:
            raise InputError(
                "mixed_years",
                f'The rows go from the last "{name}" to the first within one "{time.year}", so only one of the two '
                "follows the calendar year. Use a column of dates or months instead. If the rows are just out of "
                "order, choose January under Year starts in, in the import wizard.",
                setting,
            )
        else:  # Quarters that count from the year's start show no sign in their order.
            financial = financial or any(map(mentions_financial_year, self.titles))
        if not clues.year_start and says_financial(names[1]):  # The wizard asks this of the part's column too.
            clues = self._clues(name)
        tables[0] = financial_years(written, clues) if financial else tables[0]
        for each_part, each_name, table in zip(("year", part), (time.year, name), tables, strict=True):
            advice = "Choose another column, or mark those codes as missing on the Prepare page."
            self._refuse_bad_cells(each_name, table, f"a {each_part.removeprefix('epi_')}", advice, setting)
        # One date for each pair of distinct values. Code -1 picks the added NaN.
        years, numbers = np.meshgrid(*(np.append(table, np.nan) for table in tables), indexing="ij")
        with concerning(setting):
            starts = (
                financial_starts(years, numbers, part, names, clues)
                if financial
                else period_starts(years, numbers, part)
            )
        impossible = np.isnat(starts) & ~np.isnan(years + numbers)
        if impossible.any() and (rows := impossible[pairs] & self.keep).any():
            raise InputError(
                "no_such_week",
                f'"{name}" gives week 53 to a year that has 52, in {self.describe_rows(rows)}. Check whether these are '
                "ISO weeks, which start on Monday, or epidemiological weeks, which start on Sunday.",
                setting,
            )
        return starts[pairs]
