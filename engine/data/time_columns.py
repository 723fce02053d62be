"""Reads a dataset's columns as times, by their values, their labels and what the file says about them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.common.arrays import Dates
from engine.common.problems import InputError, concerning
from engine.data.variable import by_code
from engine.recipe.base import Time, TimeParts
from engine.recipe.reading import ColumnReading
from engine.text.names import name_key
from engine.text.vocabulary import mentions_financial_year, says_financial, says_mmwr
from engine.timing.date_parts import dates_from_numbers, month_number, period_starts
from engine.timing.financial_years import financial_years, runs_as_financial
from engine.timing.times import as_dates, financial_starts, first_months, is_financial, part_numbers, read_times
from engine.timing.value_labels import time_texts
from engine.timing.week_ends import ends_as_written, ends_by_weekday

if TYPE_CHECKING:
    from engine.data.dataset import Dataset


class TimeColumns:
    def __init__(self, dataset: "Dataset") -> None:
        self._dataset = dataset

    def from_column(self, name: str, setting: str, strict: bool) -> NDArray[Any]:
        variable = self._dataset.variable(name, setting)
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
        return self._dataset.converted(name, table, "a date or a year", advice, setting)

    def from_parts(self, time: TimeParts, setting: str, strict: bool) -> NDArray[Any]:
        parts = [(part, name) for part, name in msgspec.structs.asdict(time).items() if name and part != "year"]
        if not parts or self._dataset.kind(time.year) == "date":  # Whole dates need no other part.
            return self._dataset.times(time.year, setting, strict)
        if len(parts) > 1:
            raise InputError("time_parts", "Give the year with only one part of it, such as the month.", setting)
        ((part, name),) = parts
        year, own, clues = (
            self._dataset.variable(time.year, setting),
            self._dataset.variable(name, setting),
            self._clues(time.year),
        )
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
            financial = financial or any(map(mentions_financial_year, self._dataset.titles))
        if not clues.year_start and says_financial(names[1]):  # The wizard asks this of the part's column too.
            clues = self._clues(name)
        tables[0] = financial_years(written, clues) if financial else tables[0]
        for each_part, each_name, table in zip(("year", part), (time.year, name), tables, strict=True):
            advice = "Choose another column, or mark those codes as missing on the Prepare page."
            self._dataset.refuse_bad_cells(each_name, table, f"a {each_part.removeprefix('epi_')}", advice, setting)
        # One date for each pair of distinct values. Code -1 picks the added NaN.
        years, numbers = np.meshgrid(*(np.append(table, np.nan) for table in tables), indexing="ij")
        with concerning(setting):
            starts = (
                financial_starts(years, numbers, part, names, clues)
                if financial
                else period_starts(years, numbers, part)
            )
        impossible = np.isnat(starts) & ~np.isnan(years + numbers)
        if impossible.any() and (rows := impossible[pairs] & self._dataset.keep).any():
            raise InputError(
                "no_such_week",
                f'"{name}" gives week 53 to a year that has 52, in {self._dataset.describe_rows(rows)}. Check whether '
                "these are ISO weeks, which start on Monday, or epidemiological weeks, which start on Sunday.",
                setting,
            )
        return starts[pairs]

    def numbers_as_dates(self, name: str, setting: str) -> Dates:
        with concerning(setting):
            numbers = self._time_table(name, False)
            dates = as_dates(numbers, self._time_texts(name), self._heading(name), self._clues(name))
        advice = "Choose a column of dates, or a year column with a month, quarter or week column."
        return self._dataset.converted(name, dates, "a date", advice, setting)

    def dated_by_end(self, time: str) -> bool:
        variable, ends = self._dataset.variable(time), self._clues(time).ends
        heading = self._dataset.captions.get(name_key(time), time)
        written = ends_as_written(heading, () if variable.kind == "date" else self._time_texts(time))
        if written is False and variable.kind != "date":
            return False
        if (ends := written if ends is None else ends) is not None:
            return ends
        times = self._dataset.times(time, "", strict=False)
        if times.dtype.kind != "M":  # Excel's serial numbers, or else no dates at all.
            times = dates_from_numbers(variable.distinct[1] if variable.kind == "number" else times)
        with concerning("data"):
            return ends_by_weekday(times, time, self._dataset.titles)

    def labels(self, time: Time) -> dict[float, str]:
        name = time if isinstance(time, str) else time.year
        if not self._is_worded(name) or self._dataset.times(time, "", strict=False).dtype.kind == "M":
            return dict(self._dataset.period_names)
        times = self._time_table(name, False).tolist()
        return {time: text for time, text in zip(times, self._time_texts(name), strict=True) if time == time}

    def _clues(self, name: str) -> ColumnReading:
        """A financial year's first month is given once, for any column."""
        own = self._dataset.time_clues.get(name_key(name), ColumnReading())
        given = next((each for each in (own, *self._dataset.time_clues.values()) if each.year_start), own)
        if (
            given is not own
            and self._dataset.kind(name) != "date"
            and is_financial(self._time_texts(name), self._heading(name))
        ):
            named_by = "start" if "start" in (own.year_named_by, given.year_named_by) else "end"
            return msgspec.structs.replace(own, year_start=given.year_start, year_named_by=named_by)
        return own

    def _heading(self, name: str) -> str:
        """With the file's own words, if only they tell what kind of year it holds."""
        caption = self._dataset.captions.get(name_key(name), "").removeprefix(name).strip()
        tells = says_mmwr(caption) or (mentions_financial_year(caption) and not says_financial(name))
        return f"{name} ({caption})" if tells else name

    def _time_texts(self, name: str, part: str = "year") -> Sequence[str]:
        """For each distinct value: its label, if the labels tell the time and the user has not chosen the codes."""
        variable = self._dataset.variable(name)
        if self._dataset.time_clues.get(name_key(name), ColumnReading()).type == "number":
            return variable.texts
        return self._dataset.remember(
            ("texts", name, part), lambda: time_texts(variable.texts, variable.labelled_texts, part)
        )

    def _is_worded(self, name: str) -> bool:
        variable = self._dataset.variable(name)
        return variable.kind == "text" or (bool(variable.labels) and self._time_texts(name) is not variable.texts)

    def _time_table(self, name: str, strict: bool) -> NDArray[Any]:
        """For each distinct value."""
        variable, heading, clues = self._dataset.variable(name), self._heading(name), self._clues(name)
        return read_times(
            self._time_texts(name) if self._is_worded(name) else variable.distinct[1], heading, clues, strict
        )
