"""Cells before they have a type: a row of them for finding the table, and a column of them for reading it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.common.arrays import Dates, Floats, Integers
from engine.text.names import name_key, tidy
from engine.text.numbers import is_missing_mark, is_spreadsheet_error, is_suppression_mark, parse_number, spell_number
from engine.timing.date_parts import spell_dates
from engine.timing.date_shapes import has_date_shape

Cell = str | float  # A blank is "", and a workbook's date is ISO text.
Row = list[Cell]
Rows = dict[int, Row]  # By place in the file, from 0, and in that order.
CellKind = Literal["blank", "mark", "word", "date", "year", "number"]

EXACT_WHOLE_NUMBERS = 10**15  # Longer ones lose their last digits as floats.
UNCOMPUTED = "#UNCOMPUTED!"  # Stands for a formula that was saved without its value.


def as_cell(value: object) -> Cell:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float | int):
        return float(value)
    return str(getattr(value, "value", value))  # A spreadsheet's error has a `value`; a date prints as ISO.


def text_of(cell: Cell) -> str:
    return tidy(cell) if isinstance(cell, str) else spell_number(cell)


def key_of(cell: Cell) -> str:
    return name_key(text_of(cell))


def cell_at(row: Row, column: int) -> Cell:
    return row[column] if column < len(row) else ""


def filled(row: Row) -> int:
    return len(row) - row.count("")


def value_of(cell: Cell) -> float:
    """A rough reading, for use before the decimal mark is known."""
    if not isinstance(cell, str):
        return cell
    number = parse_number(cell, ".")
    return number if number == number else parse_number(cell, ",")


@lru_cache(1 << 16)
def kind_of(cell: Cell) -> CellKind:
    if cell == "":
        return "blank"
    number = value_of(cell)
    if number == number:
        return "year" if 1900 <= number <= 2100 and number % 1 == 0 else "number"
    text = text_of(cell)
    if is_missing_mark(text) or is_suppression_mark(text) or is_spreadsheet_error(text):
        return "mark"
    return "date" if has_date_shape(text) else "word"


@dataclass(frozen=True, eq=False)
class RawColumn:
    """Each row is a code into `texts`, so that a text is parsed once however often it occurs.

    Code -1 is a cell that was already a number, and is in `numbers`. `texts` may hold repeats.
    """

    texts: list[str]
    codes: Integers
    numbers: Floats | None = None
    are_times: bool = False  # The numbers are seconds since 1970.

    @classmethod
    def of_numbers(cls, numbers: NDArray[Any]) -> "RawColumn":
        return cls([], np.broadcast_to(np.int8(-1), len(numbers)), numbers.astype(float, copy=False))

    @classmethod
    def of_times(cls, times: Dates) -> "RawColumn":
        seconds = times.astype("datetime64[s]").view(np.int64).astype(float)
        seconds[np.isnat(times)] = np.nan
        return replace(cls.of_numbers(seconds), are_times=True)

    @classmethod
    def of(cls, values: Sequence[object] | NDArray[np.object_]) -> "RawColumn":
        try:
            codes, distinct = pd.factorize(np.asarray(values, dtype=object))
        except TypeError:  # A spreadsheet's error cannot be hashed.
            return cls.of([as_cell(value) for value in values])
        if pd.api.types.infer_dtype(distinct) == "string" and (codes >= 0).all():
            return cls(distinct.tolist(), codes.astype(np.int32))
        distinct = np.append(distinct, np.nan)  # For code -1.
        others = np.flatnonzero(np.fromiter(map(type, distinct), "O") != np.array(float, "O"))
        distinct[others] = [as_cell(value) for value in distinct[others]]
        texts = others[np.array([isinstance(cell, str) for cell in distinct[others]], bool)]
        text_codes = np.full(len(distinct), -1, np.int32)
        text_codes[texts] = np.arange(len(texts))
        return cls(
            distinct[texts].tolist(), text_codes[codes], np.where(text_codes < 0, distinct, np.nan).astype(float)[codes]
        )

    @classmethod
    def joined(cls, parts: Iterable["RawColumn"], size: int) -> "RawColumn":
        pile = Pile(size)
        for part in parts:
            pile.add(part)
        return pile.cells()

    def take(self, rows: Integers) -> "RawColumn":
        """Without the texts that only other rows use."""
        numbers = None if self.numbers is None else self.numbers.take(rows)
        taken = replace(self, codes=self.codes.take(rows), numbers=numbers)
        used = taken.counts > 0
        if used.all():
            return taken
        codes = taken.spread((np.cumsum(used) - 1).astype(self.codes.dtype), -1)
        return replace(taken, texts=[self.texts[code] for code in np.flatnonzero(used).tolist()], codes=codes)

    @cached_property
    def counts(self) -> Integers:
        """How many rows hold each text."""
        return np.bincount(
            self.codes if self.numbers is None else self.codes[self.codes >= 0], minlength=len(self.texts)
        )

    @cached_property
    def stored_count(self) -> int:
        """How many rows hold a number that needs no parsing."""
        return 0 if self.numbers is None else len(self.numbers) - int(np.count_nonzero(np.isnan(self.numbers)))

    def spread(self, values: NDArray[Any], otherwise: object) -> NDArray[Any]:
        """From one value for each text to one for each row."""
        return np.append(values, np.array(otherwise, values.dtype)).take(self.codes)

    def with_stored(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each row's number or date, from the value of each text and those that are stored."""
        if self.numbers is None:
            return values.take(self.codes)
        if not self.texts:
            return self.numbers.astype(values.dtype, copy=False)
        merged, texts = self.numbers.astype(values.dtype), np.flatnonzero(self.codes >= 0)
        merged[texts] = values.take(self.codes[texts])
        return merged

    def as_texts(self) -> "RawColumn":
        if self.numbers is None:
            return self
        stored = self.codes < 0
        codes = self.codes.astype(np.int32)
        extra, distinct = pd.factorize(self.numbers[stored], use_na_sentinel=False)
        codes[stored] = extra + len(self.texts)
        times = spell_dates(distinct.astype("datetime64[s]")) if self.are_times else None
        return RawColumn([*self.texts, *(times or map(spell_number, distinct.tolist()))], codes)


class Pile:
    """Joins a column's parts as they arrive. Thousands of parts, if kept until the end, leave their memory in use."""

    def __init__(self, expected_rows: int) -> None:
        self.size = 0
        self._texts: list[str] = []
        self._codes: Integers = np.empty(expected_rows, np.int8)
        self._numbers: Floats | None = None
        self._are_times = False

    def add(self, part: RawColumn) -> None:
        rows = slice(self.size, self.size + len(part.codes))
        room = len(self._codes) if rows.stop <= len(self._codes) else 2 * rows.stop
        self._codes = self._refitted(self._codes, room, np.min_scalar_type(-len(self._texts) - len(part.texts) - 2))
        codes = self._codes[rows]
        codes[:] = part.codes
        if part.texts:
            np.add(codes, len(self._texts), out=codes, where=part.numbers is None or codes >= 0)
        if self._numbers is None and part.numbers is not None:
            self._numbers = np.full(self.size, np.nan)
        if self._numbers is not None:
            self._numbers = self._refitted(self._numbers, room, self._numbers.dtype)
            self._numbers[rows] = np.nan if part.numbers is None else part.numbers
        self._texts += part.texts
        self._are_times |= part.are_times
        self.size = rows.stop

    def _refitted(self, array: NDArray[Any], room: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        if len(array) == room and array.dtype == dtype:
            return array
        larger = np.empty(room, dtype)
        larger[: self.size] = array[: self.size]
        return larger

    def cells(self) -> RawColumn:
        numbers = None if self._numbers is None else self._numbers[: self.size]
        return RawColumn(self._texts, self._codes[: self.size], numbers, self._are_times)
