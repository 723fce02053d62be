"""Marks a column's missing codes. Likely ones are pointed out, and only the user ticks them."""

from collections.abc import Sequence

from msgspec.structs import replace

from engine.recipe.steps import MarkMissing
from gui.panels.editors.base import Editor
from gui.panels.editors.simple import Text
from gui.panels.levels import hint, listed_values, spelled, with_code
from gui.preparing.dialogs.base import Line, require
from gui.preparing.dialogs.step import ColumnDialog, column_line
from gui.widgets.cell_table import CellTable


class _Codes(Editor):
    value: MarkMissing

    def __init__(self) -> None:
        self.grid = CellTable(["Value", "Rows", "Missing", ""])
        super().__init__(self.grid)
        self._values: list[str] = []
        self._other = Text("Another code, such as 9999")
        self._other.explain("Another code", "Type a missing code that is not listed, and press Tab.")
        self._other.edited.connect(self._add)
        self.stack.addWidget(self._other)
        self.grid.changed.connect(lambda row, _, ticked: self._mark(self._values[row], ticked))

    def refresh(self) -> None:
        column = self.context.column(self.value.column)
        counts = listed_values(column, self.value.codes)
        self._values = sorted(counts, key=lambda value: not hint(column, value))
        self._marked = spelled(column, self.value.codes)
        self.grid.show_rows(
            [(with_code(column, each), counts[each], each in self._marked, hint(column, each)) for each in self._values]
        )
        self._other.show_value("", self.context)

    def _add(self, code: str) -> None:
        if code:
            self._mark(code, True)

    def _mark(self, code: str, missing: bool) -> None:
        others = [each for each in self._marked if each != code]
        self.edited.emit(replace(self.value, codes=(*others, code) if missing else tuple(others)))


class MissingDialog(ColumnDialog[MarkMissing]):
    record = MarkMissing
    title = "Mark missing codes"
    introduction = (
        "Tick the codes that mean no answer. Check the codebook first: "
        "7 is “don't know” in one question, and “retired” in another."
    )

    def lines(self) -> Sequence[Line]:
        codes = Line("", "Codes", "Tick the values to treat as missing. Space ticks a box.", _Codes(), wide=True)
        return [column_line(lambda column: bool(column.likely_missing)), codes]

    def check(self) -> None:
        require(self.draft.column, "Choose a column.")
        require(self.draft.codes, "Tick at least one code.")
