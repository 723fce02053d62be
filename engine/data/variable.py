"""One prepared column. Its distinct values are found once, and all later work is on their integer codes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.common.arrays import Flags, Integers, code_type, count_codes
from engine.common.factorising import factorised
from engine.data.levels import level_key, level_number, level_text, natural_order
from engine.data.summary import MOST_LEVELS, ColumnKind
from engine.recipe.base import Level
from engine.recipe.steps import BLANK
from engine.text.names import category_key
from engine.text.numbers import is_suppression_mark

_GLANCE = 2000  # Rows enough, most often, to see that every value is in use.


@dataclass(frozen=True, eq=False)
class Variable:
    """`values` holds float64, datetime64[s] or a Categorical of text. A suppressed cell is also missing there."""

    values: NDArray[Any] | pd.Categorical
    suppressed: Flags | None = None
    labels: Mapping[str, str] = field(default_factory=dict)  # By the level_key of a code.
    ordered: bool = False  # The Categorical's order is the user's.
    repeated: bool = False  # Joined to several rows of one period, so a sum would count it more than once.
    marks: pd.Categorical | None = None  # The suppressed cells' own text, such as "<1".

    @classmethod
    def from_series(cls, series: "pd.Series[Any]") -> "Variable":
        if series.dtype.kind == "M":
            return cls(series.to_numpy("datetime64[s]"))
        if series.dtype.kind in "fiub":
            return cls(series.to_numpy(float, na_value=np.nan))
        values = pd.Categorical(series)
        return cls(
            text_values(values.codes, [*map(level_text, values.categories.tolist())]), ordered=bool(values.ordered)
        )

    def with_labels(self, labels: Mapping[Any, str]) -> "Variable":
        """Where a label is another code, as when 1 is "0" and 2 is "1", only the labels are kept."""
        labelled = replace(self, labels={level_key(code): label for code, label in labels.items()})
        if any(level_key(label) in labelled.labels.keys() - {code} for code, label in labelled.labels.items()):
            return Variable(labelled.categories, self.suppressed, ordered=True)
        return labelled

    @property
    def kind(self) -> ColumnKind:
        if isinstance(self.values, pd.Categorical):
            return "text"
        return "date" if self.values.dtype.kind == "M" else "number"

    @cached_property
    def missing(self) -> Flags:
        return np.asarray(pd.isna(self.values))

    @cached_property
    def distinct(self) -> tuple[Integers, NDArray[Any]]:
        """Each row's place among the distinct values (-1 if missing), and those values. Numbers and dates ascend."""
        if isinstance(self.values, pd.Categorical):
            return self.values.codes, self.values.categories.to_numpy(object)
        codes, values = factorised(self.values)
        order = np.argsort(values)
        return _renumbered(codes, np.argsort(order).astype(code_type(len(order)))), values[order]

    @cached_property
    def texts(self) -> list[str]:
        """The distinct values as text, before any labels."""
        values = self.distinct[1]
        if self.kind == "date":
            return [_date_text(text) for text in np.datetime_as_string(values, "s")]
        return [level_text(value) for value in values.tolist()]

    @cached_property
    def labelled_texts(self) -> list[str]:
        return [self.labels.get(level_key(text), text) for text in self.texts] if self.labels else self.texts

    def cell(self, row: int) -> str:
        """One value as it is shown, without a pass over the column."""
        if self.suppressed is not None and self.suppressed[row]:
            return "(suppressed)"
        value: Any = self.values[row]
        if pd.isna(value):
            return ""
        text = _date_text(str(value)) if self.kind == "date" else level_text(value)
        return self.labels.get(level_key(text), text) if self.labels else text

    def counts(self, rows: Flags | None = None) -> Integers:
        """How many of the rows hold each distinct value."""
        codes, values = self.distinct
        return count_codes(codes if rows is None else codes[rows], len(values))

    @cached_property
    def categories(self) -> pd.Categorical:
        """Labels applied and unused values dropped. Labelled codes keep the order of the codes."""
        codes, values = self.distinct
        seen = count_codes(codes[:: len(codes) // _GLANCE + 1], len(values))
        used = np.flatnonzero(seen if seen.all() else self.counts()).tolist()
        if self.kind == "text" and not self.ordered:
            used.sort(key=lambda place: natural_order(self.texts[place]))
        names: list[str | None] = [None] * len(self.texts)
        for place in used:
            names[place] = self.labelled_texts[place]
        return self.relabelled(names, [self.labelled_texts[place] for place in used])

    def relabelled(self, names: Sequence[str | None], order: Sequence[str] = ()) -> pd.Categorical:
        """Gives each distinct value a name. Names that differ only in case or spacing merge, and None is missing."""
        spellings: dict[str, str] = {}
        for name in (*order, *names):
            if name is not None:
                spellings.setdefault(category_key(name), name)
        places = {spelling: place for place, spelling in enumerate(spellings)}
        table = np.array([-1 if name is None else places[category_key(name)] for name in names], code_type(len(places)))
        return text_values(_renumbered(self.distinct[0], table), [*spellings.values()])

    def look_up(self, wanted: Mapping[Any, Any], defaults: Sequence[Any]) -> list[Any]:
        """For each distinct value: the entry of `wanted` for its code, or for its label, or else its default."""
        entries = {level_key(level): entry for level, entry in wanted.items()}
        return [
            wanted[code] if code in wanted else entries.get(level_key(code), entries.get(level_key(label), default))
            for code, label, default in zip(self.texts, self.labelled_texts, defaults, strict=True)
        ]

    def is_among(self, levels: Iterable[Level]) -> Flags:
        """For each distinct value."""
        if self.kind == "number" and not self.labels and len(self.distinct[1]) > MOST_LEVELS:
            # Without putting each of a million incomes into words.
            return np.isin(self.distinct[1], np.array([level_number(level_key(level)) for level in levels], float))
        return np.array(self.look_up(dict.fromkeys(levels, True), [False] * len(self.texts)), bool)

    def rows_with(self, chosen: Flags) -> Flags:
        """The rows that hold the chosen distinct values."""
        return by_code(chosen, self.distinct[0], False)

    def recoded(self, names: Sequence[str | None], order: Sequence[str] = ()) -> "Variable":
        """As `relabelled`, but names that are all numbers give a column of numbers."""
        numbers = [np.nan if name is None else level_number(name) for name in names]
        if None in numbers:
            return Variable(self.relabelled(names, order), self.suppressed, ordered=bool(order))
        values = by_code(np.array(numbers, float), self.distinct[0], np.nan)
        return Variable(values, self.suppressed, repeated=self.repeated, marks=self.marks)

    def with_gaps_named(self, names: Collection[str]) -> "Variable":
        """As text, with its own mark in each suppressed cell and BLANK in each blank one, if that is among `names`."""
        hidden = np.zeros(len(self.values), bool) if self.suppressed is None else self.suppressed
        gaps = {BLANK: self.missing & ~hidden} if BLANK in names else {}
        if self.marks is not None:
            named = set(map(level_key, names))
            gaps |= {mark: hidden & (self.marks == mark) for mark in self.marks.categories if level_key(mark) in named}
        if not gaps:
            return self
        codes = self.distinct[0].astype(np.intp)
        for place, rows in enumerate(gaps.values(), len(self.texts)):
            codes[rows] = place
        return replace(self, values=text_values(codes, [*self.texts, *gaps]), suppressed=hidden & (codes < 0))

    def as_suppressed_numbers(self) -> "Variable":
        """Text that is all numbers and marks such as "<5". Any other column comes back as it is."""
        marks = np.array([*map(is_suppression_mark, self.texts)], bool)
        rest = self.recoded([None if mark else text for text, mark in zip(self.texts, marks, strict=True)])
        if self.kind != "text" or self.labels or not marks.any() or rest.kind != "number":
            return self
        rows = self.rows_with(marks)
        return replace(rest, suppressed=rows, marks=self.blanked(~rows).categories)

    def blanked(self, rows: Flags) -> "Variable":
        """Missing in those rows."""
        values = self.values.copy()
        values[rows] = None
        return replace(self, values=values)

    def take(self, rows: Integers) -> "Variable":
        suppressed = None if self.suppressed is None else self.suppressed[rows]
        marks = None if self.marks is None else self.marks[rows]
        return replace(self, values=self.values[rows], suppressed=suppressed, marks=marks)


def _date_text(iso: str) -> str:
    return iso.removesuffix("T00:00:00").replace("T", " ")


def _renumbered(codes: Integers, table: Integers) -> Integers:
    return codes if np.array_equal(table, np.arange(len(table))) else by_code(table, codes, -1)


def by_code(table: NDArray[Any], codes: Integers, missing: Any) -> NDArray[Any]:
    """`table[codes]`, with `missing` for code -1."""
    return np.append(table, np.array(missing, table.dtype)).take(codes)


def text_values(codes: Integers, names: Sequence[str]) -> pd.Categorical:
    categories: Any = pd.Index(list(names), dtype=object)
    return pd.Categorical.from_codes(codes, categories, validate=False)
