"""Cuts a column of numbers into bands."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from engine.data.levels import level_number, level_text
from engine.data.summary import ColumnSummary
from engine.recipe.steps import Bands
from gui.panels.context import is_quantity
from gui.panels.editors.base import Editor
from gui.panels.editors.simple import Text
from gui.panels.paths import with_value
from gui.preparing import jobs
from gui.preparing.dialogs.base import Line, require
from gui.preparing.dialogs.step import ColumnDialog, column_line, into_line
from gui.widgets.cell_table import CellTable, Typed


class _Cuts(Editor):
    """What was typed stays in view while it cannot be read."""

    def __init__(self) -> None:
        self._text = Text("For example: 25, 45, 65")
        super().__init__(self._text)
        self._text.edited.connect(self._read)

    def explain(self, name: str, explanation: str) -> None:
        self._text.explain(name, explanation)

    def refresh(self) -> None:
        if self.value:
            self._text.show_value(", ".join(map(level_text, self.value)), self.context)

    def _read(self, text: str) -> None:
        # Cuts must rise, so that "18,5" and "10,000" are not taken for two numbers each.
        pieces = re.split(r",? +|; *", text) if re.search("[ ;]", text) else text.split(",")
        cuts = [number for piece in pieces if (number := level_number(piece)) is not None]
        self.edited.emit(tuple(cuts) if len(cuts) == len(pieces) and cuts == sorted(set(cuts)) else ())


class _BandLabels(Editor):
    value: Bands

    def __init__(self) -> None:
        self.grid = CellTable(["Values", "Label"], stretch=(0, 1))
        super().__init__(self.grid)
        self.grid.changed.connect(lambda row, _, text: self.edited.emit(with_value(self.value, f"labels.{row}", text)))

    def refresh(self) -> None:
        bands = self.value.default_labels(whole=False) if self.value.cuts else ()
        self.grid.show_rows([(band, Typed(label)) for band, label in zip(bands, self.value.labels, strict=False)])


class BandsDialog(ColumnDialog[Bands]):
    record = Bands
    title = "Cut numbers into bands"
    introduction = (
        "Give the lowest value of each band after the first. For ages, 25, 45, 65 makes <25, 25-44, 45-64, 65+."
    )

    @classmethod
    def first_draft(cls, columns: jobs.Columns, chosen: ColumnSummary | None) -> Bands:
        return Bands(chosen.name, f"{chosen.name} group") if chosen and chosen.kind == "number" else Bands("")

    def lines(self) -> Sequence[Line]:
        return [
            column_line(is_quantity),
            Line("cuts", "Bands start at", "Numbers parted by commas, with a point for decimals.", _Cuts()),
            Line("", "Labels", "A label for each band. F2 edits one.", _BandLabels(), wide=True),
            into_line(),
        ]

    def settled(self, before: Bands, path: str) -> Bands:
        if path == "column" and before.into in (None, f"{before.column} group"):
            self.draft = replace(self.draft, into=f"{self.draft.column} group")
        if path in ("column", "cuts"):
            self.draft = replace(self.draft, labels=())
        return self.counted_in_full()

    def with_values(self) -> Bands:
        draft, column = self.draft, self.column(self.draft.column)
        if draft.labels or not (draft.cuts and column):
            return draft
        labels = draft.default_labels(column.whole)
        if column.whole and isinstance(column.minimum, float) and 0 < column.minimum < draft.cuts[0]:
            # Adults under 25 are "18-24", as in published tables.
            labels = (Bands("", cuts=(column.minimum, draft.cuts[0])).default_labels(True)[1], *labels[1:])
        return replace(draft, labels=labels)

    def check(self) -> None:
        require(self.draft.column, "Choose a column.")
        require(self.draft.cuts, "Type rising numbers, such as 25, 45, 65, with a point for decimals.")
        require(all(self.draft.labels), "Give every band a label.")
        self.require_free(self.draft.into)
