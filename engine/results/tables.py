"""A result's numbers: named, typed columns from which every output is drawn."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.text.phrases import confidence_label

# "percent" holds a proportion, and "points" a difference of proportions; both show multiplied by 100.
# "time" is a survey's own number, such as a year. "month" and "day" are years with a fraction (see decimal_years.py)
# and show as dates. "date" and "datetime" hold datetime64.
Kind = Literal[
    "text", "flag", "integer", "number", "percent", "points", "p_value", "time", "month", "day", "date", "datetime"
]
Section = Literal["answers", "model", "description", "checks"]

_DTYPES: dict[Kind, str] = {"text": "O", "flag": "bool", "date": "datetime64[D]", "datetime": "datetime64[s]"}


class Limit(NamedTuple):
    """Marks a column as one end of the interval of the column named `of`, at a `level` such as "95%"."""

    of: str
    level: str


@dataclass(frozen=True)
class Column:
    """`name` is the key in the JSON and `title` the heading. NaN, NaT or None is a value that does not exist."""

    name: str
    title: str
    kind: Kind = "number"
    decimals: int = 2
    detail: bool = False  # Left out of the briefing, whose pages are narrow.
    labels: tuple[tuple[float, str], ...] = ()  # The user's words for some times, such as "2011-12" for 2011.5.
    unit: str = ""  # Shown with each number: a currency's sign before it, and anything else, such as "kr", after.
    limit: Limit | None = None
    # Text cells with display names: columns, groups of the column in the row's "variable", or a repeat's parts.
    named: Literal["columns", "groups", "parts"] | None = None

    def limits(self, confidence: float, prefix: str = "") -> tuple["Column", "Column"]:
        """The columns of this one's interval, named "lower" and "upper" after `prefix`. The three share a cell."""
        limit = Limit(self.name, confidence_label(confidence))
        lower, upper = (
            replace(self, name=prefix + end, title=f"{end.title()} {limit.level}", limit=limit)
            for end in ("lower", "upper")
        )
        return lower, upper

    def with_limits(self, confidence: float, prefix: str = "") -> tuple["Column", "Column", "Column"]:
        return self, *self.limits(confidence, prefix)


P_VALUE = Column("p_value", "p", "p_value")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    title: str
    section: Section
    columns: tuple[Column, ...]
    values: Mapping[str, NDArray[Any]]
    footnotes: tuple[str, ...] = ()
    # Once cells hold display names: the column, and perhaps its level, that each of them stands for.
    subjects: Mapping[str, Sequence[tuple[str, str | None] | None]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        name: str,
        title: str,
        section: Section,
        columns: Sequence[Column],
        blocks: Iterable[Mapping[str, Any]],
        footnotes: Iterable[str] = (),
    ) -> "Table":
        """Stacks blocks of rows. In a block, single values repeat beside arrays, and an absent column is empty."""
        parts = {column.name: [np.empty(0, _DTYPES.get(column.kind, "float64"))] for column in columns}
        for block in blocks:
            if unknown := block.keys() - parts.keys():
                raise KeyError(f"The table {name} has no column {sorted(unknown)}")
            cells = [np.array(block.get(key), part[0].dtype, ndmin=1) for key, part in parts.items()]
            (length,) = {len(each) for each in cells} - {1} or {1}
            for part, each in zip(parts.values(), cells, strict=True):
                part.append(each if len(each) == length else each.repeat(length))
        values = {key: np.concatenate(part) for key, part in parts.items()}
        return cls(name, title, section, tuple(columns), values, tuple(footnotes))

    def __len__(self) -> int:
        return len(self.values[self.columns[0].name])

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.values[name]

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    def limits_of(self, name: str) -> tuple[Column, ...]:
        """The lower and upper limits of a column, if the table has them."""
        limits = tuple(column for column in self.columns if column.limit and column.limit.of == name)
        return limits if len(limits) == 2 else ()

    def widened(self, name: str, title: str, down: Sequence[str], across: str, value: str) -> "Table":
        """A row for each combination of the `down` columns, and `value` with its limits for each time in `across`."""
        from engine.results.formats import texts  # That module is built on this one.

        keys = list(zip(*(self[each].tolist() for each in down), strict=True))
        row_of = {key: row for row, key in enumerate(dict.fromkeys(keys))}
        rows = np.array([row_of[key] for key in keys], int)
        columns = [self.column(each) for each in down]
        values = {each: self[each][np.unique(rows, return_index=True)[1]] for each in down}
        times = np.unique(self[across])
        for time, heading in zip(times, texts(self.column(across), times), strict=True):
            then = self[across] == time
            for column in (self.column(value), *self.limits_of(value)):
                key = f"{column.name} {heading}"
                limit = column.limit and column.limit._replace(of=f"{value} {heading}")
                shown = f"{heading}, {column.title.lower()}" if limit else heading
                columns.append(replace(column, name=key, title=shown, limit=limit, detail=False))
                values[key] = np.full(len(row_of), np.nan)
                values[key][rows[then]] = self[column.name][then]
        return Table(name, title, self.section, tuple(columns), values, self.footnotes)

    def where(self, **wanted: object) -> "Table":
        """The rows whose columns equal the given values."""
        chosen = np.ones(len(self), bool)
        for name, value in wanted.items():
            chosen &= self.values[name] == value
        values = {name: cells[chosen] for name, cells in self.values.items()}
        return Table(self.name, self.title, self.section, self.columns, values, self.footnotes)

    def rows(self) -> list[dict[str, Any]]:
        names = [column.name for column in self.columns]
        cells = (self.values[name].tolist() for name in names)
        return [dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)]
