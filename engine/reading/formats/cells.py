"""Cells before they have a type: a row of them for finding the table, and a column of them for reading it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.common.arrays import Floats, Integers, code_type, count_codes
from engine.text.names import name_key, tidy
from engine.text.numbers import is_missing_mark, is_spreadsheet_error, is_suppression_mark, parse_number, spell_number
from engine.text.shapes import Texts
from engine.timing.date_parts import spell_dates
from engine.timing.date_shapes import has_date_shape

Cell = str | float  # A blank is "", and a workbook's date is ISO text.
Row = list[Cell]
Rows = dict[int, Row]  # By place in the file, from 0, and in that order.
CellKind = Literal["blank", "mark", "word", "date", "year", "number"]

# A cell's kind among many, where a year is a number. Values come last.
BLANK, MARK, WORD, DATE, NUMBER = range(5)
_KINDS = {"blank": BLANK, "mark": MARK, "word": WORD, "date": DATE, "year": NUMBER, "number": NUMBER}
_CELLS_AT_ONCE = 100_000  # Few enough that no one call keeps the window waiting.
_MOST_SHAPES = 5000  # More are names or free text.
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


@lru_cache(4096)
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

    Code -1 is a cell that was already a number, and is in `numbers`.
    """

    texts: Texts
    codes: Integers
    numbers: Floats | None = None
    are_times: bool = False  # The numbers are seconds since 1970.
    carried: bool = field(default=False, kw_only=True)  # Blanks were given the label above, so it cannot be reread.
    labels: Mapping[Any, str] = field(default_factory=dict)  # What the file says that its codes stand for,
    missing: tuple[str, ...] = ()  # and those that it declares missing, which are blank here.

    @classmethod
    def of_numbers(cls, numbers: NDArray[Any], are_times: bool = False) -> "RawColumn":
        return cls(Texts([]), np.full(len(numbers), -1, np.int8), numbers.astype(float, copy=False), are_times)

    @classmethod
    def of_texts(cls, texts: pa.Array) -> "RawColumn":
        encoded = texts.dictionary_encode()
        codes = encoded.indices.to_numpy().astype(code_type(len(encoded.dictionary)), copy=False)
        return cls(Texts(encoded.dictionary.cast(pa.large_string())), codes)

    @classmethod
    def of(cls, values: Sequence[object] | NDArray[np.object_]) -> "RawColumn":
        if len(values) > _CELLS_AT_ONCE:
            starts = range(0, len(values), _CELLS_AT_ONCE)
            return cls.joined([cls.of(values[at : at + _CELLS_AT_ONCE]) for at in starts])
        objects = np.asarray(values, dtype=object)
        try:
            codes, distinct = pd.factorize(objects)
            bits = objects[np.isin(codes, np.flatnonzero((distinct == 0) | (distinct == 1)))]
        except TypeError:  # A spreadsheet's error cannot be hashed.
            return cls.of([*map(as_cell, values)])
        if bool in set(map(type, bits)):  # Python takes TRUE for 1.
            return cls.of([*map(as_cell, values)])
        cells = np.array([*map(as_cell, distinct), ""], object)  # The last is for code -1.
        worded = np.array([isinstance(cell, str) for cell in cells], bool)
        numbers = None if worded.all() else np.where(worded, np.nan, cells).astype(float)[codes]
        return cls(Texts(cells[worded].tolist()), np.where(worded, np.cumsum(worded) - 1, -1)[codes], numbers)

    @classmethod
    def joined(cls, parts: Sequence["RawColumn"]) -> "RawColumn":
        if len(parts) == 1:
            return parts[0]
        sizes = np.cumsum([0, *(len(part.texts) for part in parts)])
        texts = Texts(pa.concat_arrays([part.texts.array for part in parts]))
        places: Integers = np.arange(len(texts), dtype=np.int32)
        if 4 * len(texts) < sum(len(part.codes) for part in parts):  # Otherwise few would merge, and slowly.
            merged = cls.of_texts(texts.array)
            texts, places = merged.texts, merged.codes
        codes = [part.spread(places[sizes[at] : sizes[at + 1]], -1) for at, part in enumerate(parts)]
        stored = any(part.numbers is not None for part in parts)
        numbers = [part.with_stored(np.full(len(part.texts), np.nan)) for part in parts if stored]
        return cls(texts, np.concatenate(codes), np.concatenate(numbers) if stored else None)

    def take(self, rows: Integers) -> "RawColumn":
        """Without the texts that only other rows use. `rows` ascend."""
        run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        chosen = slice(rows[0], rows[-1] + 1) if run else rows
        taken = replace(self, codes=self.codes[chosen], numbers=None if self.numbers is None else self.numbers[chosen])
        if run and 2 * len(rows) > len(self.codes):  # It is quicker to count the rows that are left out.
            ends = np.append(self.codes[: rows[0]], self.codes[rows[-1] + 1 :])
            vars(taken)["counts"] = self.counts - count_codes(ends, len(self.texts))
        if (used := taken.counts > 0).all():
            return self if len(rows) == len(self.codes) else taken
        codes = taken.spread(np.cumsum(used, dtype=self.codes.dtype) - 1, -1)
        fewer = replace(taken, texts=self.texts.take(np.arange(len(used), dtype=np.int32)[used]), codes=codes)
        vars(fewer)["counts"] = taken.counts[used]
        return fewer

    @cached_property
    def counts(self) -> Integers:
        """How many rows hold each text."""
        return count_codes(self.codes, len(self.texts))

    @cached_property
    def stored_count(self) -> int:
        """How many rows hold a number that needs no parsing."""
        return 0 if self.numbers is None else len(self.numbers) - int(np.count_nonzero(np.isnan(self.numbers)))

    @cached_property
    def text_kinds(self) -> NDArray[np.int8]:
        """BLANK, MARK, WORD, DATE or NUMBER, for each text."""
        if self.texts.shapes.max(initial=0) > _MOST_SHAPES:
            return np.where(self.texts.matching(r"\S"), WORD, BLANK).astype(np.int8)
        return self.texts.by_shape(lambda text: _KINDS[kind_of(text)], np.int8)

    @property
    def kinds(self) -> NDArray[np.int8]:
        return self.spread(self.text_kinds, NUMBER)

    def kinds_at(self, rows: Integers) -> NDArray[np.int8]:
        return np.append(self.text_kinds, np.int8(NUMBER))[self.codes[rows]]

    @cached_property
    def levels(self) -> Integers:
        """A number from 0 for each row, equal where the cells are, whatever their case and padding."""
        if self.numbers is not None and not any(self.texts.examples):  # No need to spell them.
            return pd.factorize(self.numbers, use_na_sentinel=False)[0]
        texts = self.as_texts()
        return texts.spread(RawColumn.of_texts(pc.utf8_lower(pc.utf8_trim_whitespace(texts.texts.array))).codes, -1)

    def spread(self, values: NDArray[Any], otherwise: object) -> NDArray[Any]:
        """From one value for each text to one for each row."""
        last = np.array(otherwise, values.dtype)
        if self.numbers is None and len(values) and values.itemsize == 1 and (values == values[0]).all():
            return np.full(len(self.codes), values[0])
        if values.itemsize == self.codes.itemsize == 1:  # Several times quicker than numpy, which widens each code.
            look_up = values.tobytes().ljust(256, last.tobytes())
            return np.frombuffer(bytearray(self.codes.data).translate(look_up), values.dtype)
        return (values if self.numbers is None else np.append(values, last))[self.codes]

    def with_stored(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each row's number or date, from the value of each text and those that are stored."""
        if self.numbers is None:
            return values[self.codes]
        return np.where(self.codes < 0, self.numbers.astype(values.dtype), self.spread(values, None))

    def at(self, rows: Integers) -> list[Cell]:
        codes = self.codes[rows]
        texts = iter(self.texts.array.take(codes[codes >= 0]).to_pylist())
        numbers = iter(() if self.numbers is None else self.numbers[rows][codes < 0].tolist())
        return [next(numbers) if code < 0 else next(texts).strip() for code in codes.tolist()]

    def as_texts(self) -> "RawColumn":
        if self.numbers is None:
            return self
        extra, distinct = pd.factorize(self.numbers[stored := self.codes < 0], use_na_sentinel=False)
        codes = self.codes.astype(code_type(len(self.texts) + len(distinct)))
        codes[stored] = extra + len(self.texts)
        spelled = spell_dates(distinct.astype("M8[s]")) if self.are_times else [*map(spell_number, distinct.tolist())]
        return RawColumn(Texts(pa.concat_arrays([self.texts.array, Texts(spelled).array])), codes)
