"""The cells that charts draw on: a table's own where they will do, and otherwise formulas that follow them."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from openpyxl.utils import get_column_letter

from engine.common.arrays import Floats
from engine.export.excel.book import Book, write
from engine.export.excel.cell_xml import CellLook, Strip, number_xml
from engine.export.excel.tables import PlacedTable
from engine.export.scales import Scale
from engine.export.traces import Trace
from engine.results.tables import Table

SHEET = "Chart workings"

_FIRST_ROW = 3


class ChartCells:
    """Each method returns a range, as a chart's series names it."""

    def __init__(self, book: Book, placed: Mapping[Table, PlacedTable]) -> None:
        self._book, self._placed = book, placed
        self._titles: list[str] = []
        self._strips: list[Strip] = []

    def of(self, trace: Trace, name: str, log: bool = False) -> str:
        numbers, placed = trace.numbers(name), self._placed[trace.table]
        drawable = np.isfinite(numbers) & ((numbers > 0) | (not log))
        as_they_are = (drawable | np.isnan(numbers)).all() and not trace.table.column(name).labels
        if (np.diff(trace.rows) == 1).all() and as_they_are and trace.bins is None:
            return self._range(placed.sheet.title, placed.letter(name), placed.first_row + trace.rows[0], numbers)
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

    def in_turn(self, trace: Trace, names: Sequence[str | int | None]) -> str:
        """The named cells of the first row, then those of the next. A number stands for itself, and None is a blank."""
        length = len(trace.places)
        numbers = [trace.numbers(each) if isinstance(each, str) else np.full(length, each, float) for each in names]
        columns = [self._addresses(trace, each) if isinstance(each, str) else [""] * length for each in names]
        formulas = [address for row in zip(*columns, strict=True) for address in row]
        return self.add("Outline", np.column_stack(numbers).ravel(), formulas)

    def add(self, title: str, numbers: Floats, formulas: Sequence[str] = ()) -> str:
        self._titles.append(title)
        self._strips.append(Strip(len(numbers), CellLook(), partial(_xml, numbers, formulas)))
        return self._range(SHEET, get_column_letter(len(self._strips)), _FIRST_ROW, numbers)

    def add_each(self, title: str, numbers: Floats) -> list[str]:
        """A range for each number."""
        self.add(title, numbers)
        letter = get_column_letter(len(self._strips))
        return [self._range(SHEET, letter, _FIRST_ROW + row, numbers[[row]]) for row in range(len(numbers))]

    def add_sheet(self) -> None:
        book = self._book
        if self._strips:
            sheet = book.add_sheet(SHEET, [14] * max(len(self._strips), 6))
            about = "The charts' averages, whiskers and positions come from the tables. Change the tables, not this."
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
        rows = placed.first_row + trace.rows
        if trace.bins is None:
            return [f"{column}{row}" for row in rows.tolist()]
        if (np.diff(rows) != 1).any():  # No one range holds a period's values.
            return list(map(repr, trace.numbers(name).tolist()))
        ends = zip(rows[trace.bins].tolist(), rows[np.append(trace.bins[1:], 0) - 1].tolist(), strict=True)
        return [f"AVERAGE({column}{first}:{placed.letter(name)}{last})" for first, last in ends]

    def _range(self, sheet: str, letter: str, first_row: int, numbers: Floats) -> str:
        reference = f"'{sheet}'!${letter}${first_row}:${letter}${first_row + len(numbers) - 1}"
        self._book.charted[reference] = numbers
        return reference


def _xml(numbers: Floats, formulas: Sequence[str], rows: slice) -> pa.StringArray:
    tags = [formula and f"<f>{formula}</f>" for formula in formulas[rows]]
    return number_xml(numbers[rows], pa.array(tags, pa.string()) if tags else "")
