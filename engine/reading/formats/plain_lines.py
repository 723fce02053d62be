"""Parses the plain lines of a large text file with pandas, each column in the quickest way that loses nothing."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import pandas_dtype

from engine.reading.formats.cells import EXACT_WHOLE_NUMBERS, RawColumn
from engine.reading.formats.contents import damaged
from engine.reading.formats.lines import Lines

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?")
_NO_DECIMAL = "\x01"  # While the mark is in doubt, any fraction must fail to parse.


@dataclass(frozen=True)
class Plan:
    """What a column's first cells suggest. `text` is how it is read if that proves wrong."""

    guess: Literal["whole", "fraction", "time", "text"]
    text: Literal["category", "object"]

    @classmethod
    def of(cls, seen: Sequence[str], decimal: str | None) -> "Plan":
        distinct = set(seen) - {"", "NA"}
        text: Literal["category", "object"] = "category" if len(distinct) <= len(seen) / 2 else "object"
        fraction = rf"(?:[{decimal}]\d+)?(?:[eE][-+]?\d+)?" if decimal else ""
        if distinct and all(map(re.compile(rf"-?(?:0|[1-9]\d*){fraction}").fullmatch, distinct)):
            return cls("whole" if all(map(str.isdecimal, distinct)) else "fraction", text)
        return cls("time" if distinct and all(map(_ISO_TIME.fullmatch, distinct)) else "text", text)


@dataclass(frozen=True)
class PlainParser:
    plans: Mapping[int, Plan]
    separator: str
    width: int
    decimal: str | None

    def parse(self, pieces: Sequence[memoryview], lines: Lines, row_count: int) -> dict[int, RawColumn]:
        """`pieces` are the plain parts of `lines`, and hold `row_count` of them."""
        guesses = {plan.guess for plan in self.plans.values()} - {"text"}
        if "whole" in guesses and lines.has_leading_zero():  # "015438" may not be 15438.
            guesses.remove("whole")
        try:
            columns = self._parse(pieces, lines, guesses)
        except ValueError:
            columns = self._parse(pieces, lines, set())
        if any(len(cells.codes) != row_count for cells in columns.values()):
            raise damaged("its lines cannot be told apart")
        return columns

    def _parse(self, pieces: Sequence[memoryview], lines: Lines, guesses: set[Any]) -> dict[int, RawColumn]:
        guessed = {str(column): plan.guess for column, plan in self.plans.items() if plan.guess in guesses}
        times = [name for name, guess in guessed.items() if guess == "time"]
        types = {
            str(column): pandas_dtype("float64" if str(column) in guessed else plan.text)
            for column, plan in self.plans.items()
        }
        names = [str(column) for column in range(self.width)]
        # A first line with a word in each text column stops pandas from taking its categories for numbers.
        opening = [names, ["" if name in guessed else "?" for name in names]]
        frame = pd.read_csv(
            io.BytesIO(b"".join([*(f"{self.separator.join(line)}\n".encode() for line in opening), *pieces])),
            sep=self.separator,
            usecols=list(types),
            dtype={name: dtype for name, dtype in types.items() if name not in times},
            parse_dates=times,
            date_format="ISO8601",
            decimal=self.decimal or _NO_DECIMAL,
            na_values={name: ["", "NA"] for name in guessed},
            keep_default_na=False,
            skipinitialspace=lines.has_spaced_quote,
            skip_blank_lines=False,
            index_col=False,
        )
        return {int(name): _cells(frame[name].array[1:], name in guessed) for name in types}


def _cells(values: Any, guessed: bool) -> RawColumn:
    if isinstance(values, pd.Categorical):
        return RawColumn(values.categories.tolist(), values.codes)
    array = np.asarray(values)
    if not guessed:
        return RawColumn.of(array)
    if array.dtype.kind == "M" and values.tz is None:
        return RawColumn.of_times(array)
    if array.dtype.kind != "f" or (np.abs(array) >= EXACT_WHOLE_NUMBERS).any():
        raise ValueError("The guess would lose something")
    return RawColumn.of_numbers(array)
