"""The cells that charts draw on: a table's own where they will do, and otherwise formulas that follow them."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from openpyxl.styles import Alignment
from openpyxl.utils import get_column_letter

from engine.common.arrays import Floats
from engine.export.drawing import Trace
from engine.export.excel.book import Book, write
from engine.export.excel.cell_xml import Strip
from engine.export.excel.tables import PlacedTable
from engine.export.scales import Scale
from engine.results.tables import Table

SHEET = "Chart workings"

_FIRST_ROW = 3


class ChartCells:
    """Each method returns a range, as a chart's series names it."""

    def __init__(self, placed: Mapping[Table, PlacedTable]) -> None:
        self._placed = placed
        self._titles: list[str] = []
        self._strips: list[Strip] = []

    def of(self, trace: Trace, name: str, log: bool = False) -> str:
        numbers, placed = trace.numbers(name), self._placed[trace.table]
        drawable = np.isfinite(numbers) & ((numbers > 0) | (not log))
        as_they_are = (drawable | np.isnan(numbers)).all() and not trace.table.column(name).labels
        if (np.diff(trace.rows) == 1).all() and as_they_are:
            return _range(placed.sheet.title, placed.letter(name), placed.first_row + trace.rows[0], len(numbers))
        return self.add(
            trace.table.column(name).title, np.where(drawable, numbers, np.nan), self._addresses(trace, name)
        )

    def distances(self, trace: Trace, name: str, scale: Scale) -> str:
        """From each estimate to one of its limits, for error bars. A limit beyond reach is drawn to the axis's end."""
        estimate, limits = trace.estimate_column.name, trace.numbers(name)
        ends = np.power(10.0, [scale.low, scale.high]) if scale.log else np.array([scale.low, scale.high])
        beyond = np.isinf(scale.positions(limits))
        limits = np.where(beyond, limits.clip(*ends), limits)
        formulas = [
            f"ABS({float(limit) if fixed else address}-{centre})"
            for limit, fixed, address, centre in zip(
                limits, beyond, self._addresses(trace, name), self._addresses(trace, estimate), strict=True
            )
        ]
        return self.add(f"Distance to {trace.table.column(name).title}", np.abs(limits - trace.estimates), formulas)

    def in_turn(self, trace: Trace, names: Sequence[str | None]) -> str:
        """The named cells of the first row, then those of the next. None is a blank."""
        blank = np.full(len(trace.rows), np.nan)
        numbers = np.column_stack([trace.numbers(name) if name else blank for name in names]).ravel()
        columns = [self._addresses(trace, name) if name else [""] * len(blank) for name in names]
        return self.add("Outline", numbers, [address for row in zip(*columns, strict=True) for address in row])

    def add(self, title: str, numbers: Floats, formulas: Sequence[str] = ()) -> str:
        self._titles.append(title)
        self._strips.append(Strip(len(numbers), "General", Alignment("right"), partial(_xml, numbers, formulas)))
        return _range(SHEET, get_column_letter(len(self._strips)), _FIRST_ROW, len(numbers))

    def add_each(self, title: str, numbers: Floats) -> list[str]:
        """A range for each number."""
        self.add(title, numbers)
        return [_range(SHEET, get_column_letter(len(self._strips)), _FIRST_ROW + row, 1) for row in range(len(numbers))]

    def add_sheet(self, book: Book) -> None:
        if self._strips:
            sheet = book.add_sheet(SHEET, [14] * max(len(self._strips), 6))
            about = (
                "The charts' whiskers and positions are worked out here from the tables. Change the tables, not this."
            )
            write(sheet, 1, 1, about, "Footnote", 6)
            for place, title in enumerate(self._titles, 1):
                write(sheet, 2, place, title, "Footnote")
            book.add_body(sheet, _FIRST_ROW, self._strips)
            sheet.print_area = "A1:F1"

    def _addresses(self, trace: Trace, name: str) -> list[str]:
        if trace.table.column(name).labels:  # Those cells hold words.
            return list(map(repr, trace.numbers(name).tolist()))
        placed = self._placed[trace.table]
        column = f"'{placed.sheet.title}'!{placed.letter(name)}"
        return [f"{column}{row}" for row in (placed.first_row + trace.rows).tolist()]


def _range(sheet: str, letter: str, first_row: int, length: int) -> str:
    return f"'{sheet}'!${letter}${first_row}:${letter}${first_row + length - 1}"


def _xml(numbers: Floats, formulas: Sequence[str], rows: slice) -> list[str]:
    """A missing value stays blank, since a formula that points at a blank gives zero."""
    values = numbers[rows].tolist()
    tags = [f"<f>{formula}</f>" for formula in formulas[rows]] or [""] * len(values)
    return [
        f">{tag}<v>{value!r}</v></c>" if math.isfinite(value) else "/>" for tag, value in zip(tags, values, strict=True)
    ]
