"""Puts display names in the cells of a report's tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.results.figures import Figure, Layer
from engine.results.names import Names
from engine.results.tables import Column, Table

Subject = tuple[str, str | None]  # A column, or one of its levels.


class CellNames:
    """Two subjects that were given one name keep their own in brackets, or a figure would draw them as one curve."""

    def __init__(self, tables: Sequence[Table], names: Names, parts: Mapping[str, str]) -> None:
        self._tables, self._parts = {table.name: table for table in tables}, parts
        self._subjects = {
            table.name: {each.name: _subjects(table, each) for each in table.columns if each.named} for table in tables
        }
        found = {one for table in self._subjects.values() for cells in table.values() for one in set(cells) if one}
        wanted = {one: names.column(one[0]) if one[1] is None else names.group(one[0], one[1]) for one in found}
        rivals = {one: (None if one[1] is None else one[0], name) for one, name in wanted.items()}
        uses = Counter(rivals.values())
        self._names: dict[Subject | None, str] = {
            one: name if uses[rivals[one]] == 1 or name == (own := one[1] or one[0]) else f"{name} ({own})"
            for one, name in wanted.items()
        }

    def in_table(self, table: Table) -> Table:
        values = dict(table.values)
        for name, subjects in self._subjects[table.name].items():
            column, cells = table.column(name), zip(subjects, table[name].tolist(), strict=True)
            values[name] = np.array([self._shown(column, *cell) for cell in cells], object)
        return replace(table, values=values, subjects=self._subjects[table.name])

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


def _subjects(table: Table, column: Column) -> list[Subject | None]:
    variables = table["variable"].tolist() if "variable" in table.values else [None] * len(table)
    return [_subject(column, *row) for row in zip(variables, table[column.name].tolist(), strict=True)]


def _subject(column: Column, variable: object, cell: object) -> Subject | None:
    if not isinstance(cell, str):
        return None
    if column.named == "groups" and isinstance(variable, str):
        return variable, cell
    return (cell, None) if column.named == "columns" else None
