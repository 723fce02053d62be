"""Puts display names in the cells of a report's tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.common.arrays import Integers
from engine.results.figures import Figure, Layer
from engine.results.names import Names
from engine.results.tables import Column, Table

Subject = tuple[str, str | None]  # A column, or one of its levels.


class CellNames:
    """Two subjects that were given one name keep their own in brackets, or a figure would draw them as one curve."""

    def __init__(self, tables: Sequence[Table], names: Names, parts: Mapping[str, str]) -> None:
        self._tables, self._parts = {table.name: table for table in tables}, parts
        self._runs = {
            table.name: {each.name: _runs(table, each) for each in table.columns if each.named} for table in tables
        }
        found = {one for table in self._runs.values() for runs in table.values() for one in runs.subjects if one}
        wanted = {one: names.column(one[0]) if one[1] is None else names.group(one[0], one[1]) for one in found}
        rivals = {one: (None if one[1] is None else one[0], name) for one, name in wanted.items()}
        uses = Counter(rivals.values())
        self._names: dict[Subject | None, str] = {
            one: name if uses[rivals[one]] == 1 or name == (own := one[1] or one[0]) else f"{name} ({own})"
            for one, name in wanted.items()
        }

    def in_table(self, table: Table) -> Table:
        values, subjects = dict(table.values), {}
        for name, runs in self._runs[table.name].items():
            shown = map(partial(self._shown, table.column(name)), runs.subjects, runs.cells)
            values[name] = np.fromiter(shown, object).repeat(runs.lengths)
            subjects[name] = np.fromiter(runs.subjects, object).repeat(runs.lengths).tolist()
        return replace(table, values=values, subjects=subjects)

    def in_figure(self, figure: Figure) -> Figure:
        """So that its layers choose the same rows as before."""

        def renamed(layer: Layer) -> Layer:
            where = {}
            for name, cell in layer.where.items():
                column = self._tables[layer.table].column(name)
                where[name] = self._shown(column, _subject(column, layer.where.get("variable"), cell), cell)
            return replace(layer, where=where)

        return replace(figure, layers=tuple(map(renamed, figure.layers)))

    def _shown(self, column: Column, subject: Subject | None, cell: object) -> object:
        return self._parts.get(str(cell), cell) if column.named == "parts" else self._names.get(subject, cell)


class _Runs(NamedTuple):
    """Stretches of rows that have one cell and one variable. A curve's many rows are then named once."""

    subjects: list[Subject | None]
    cells: list[object]
    lengths: Integers


def _runs(table: Table, column: Column) -> _Runs:
    cells, variables = table[column.name], table.values.get("variable", np.full(len(table), None))
    changes = (cells[1:] != cells[:-1]) | (variables[1:] != variables[:-1])
    firsts = np.flatnonzero(np.append(True, changes)[: len(table)])
    subjects = list(map(partial(_subject, column), variables[firsts], cells[firsts]))
    return _Runs(subjects, cells[firsts].tolist(), np.diff(firsts, append=len(table)))


def _subject(column: Column, variable: object, cell: object) -> Subject | None:
    if not isinstance(cell, str):
        return None
    if column.named == "groups" and isinstance(variable, str):
        return variable, cell
    return (cell, None) if column.named == "columns" else None
