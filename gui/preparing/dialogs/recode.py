"""Labels and merges a column's codes."""

from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtWidgets import QHBoxLayout

from engine.recipe.steps import Recode
from gui.panels.context import is_category
from gui.panels.editors.base import Editor
from gui.panels.levels import hint, spelled, with_code
from gui.preparing.dialogs.base import Line, require
from gui.preparing.dialogs.step import ColumnDialog, column_line, into_line
from gui.widgets.buttons import button
from gui.widgets.cell_table import CellTable, Typed


class _Labels(Editor):
    value: Recode

    def __init__(self) -> None:
        self.grid = CellTable(["Code", "Rows", "Label", "Missing", ""], stretch=(0, 2))
        super().__init__(self.grid)
        self.grid.changed.connect(self._change)
        line = QHBoxLayout()
        line.addWidget(button("Merge selected", "Gives the selected codes one label.", self._merge))
        line.addStretch()
        self.stack.addLayout(line)

    def refresh(self) -> None:
        column = self.context.column(self.value.column)
        counts = {**(column.levels or column.likely_missing), **column.gaps} if column else {}
        self.grid.show_rows(
            [
                (with_code(column, code), counts.get(code, 0), Typed(label or ""), label is None, hint(column, code))
                for code, label in self.value.labels.items()
            ]
        )

    def _change(self, row: int, column: int, entry: str | bool) -> None:
        """Merged codes are renamed together. A cleared label takes a code out of its group."""
        labels = self.value.labels
        code = list(labels)[row]
        if isinstance(entry, bool) or not entry:
            self._label([code], None if entry else code)
        else:
            self._label([code, *(other for other in labels if labels[other] and labels[other] == labels[code])], entry)

    def _merge(self) -> None:
        codes = [list(self.value.labels)[row] for row in self.grid.selected_rows()]
        self._label(codes, " or ".join(dict.fromkeys(self.value.labels[code] or code for code in codes)))

    def _label(self, codes: Sequence[str], label: str | None) -> None:
        self.edited.emit(replace(self.value, labels=self.value.labels | dict.fromkeys(codes, label)))


class RecodeDialog(ColumnDialog[Recode]):
    record = Recode
    title = "Label or merge codes"
    introduction = "Type a label beside each code. Codes with one label become one group; clear a label to undo that."

    def lines(self) -> Sequence[Line]:
        labels = Line("", "Codes", "Each code, its rows and its label. F2 edits a label.", _Labels(), wide=True)
        return [column_line(is_category), labels, into_line()]

    def with_values(self) -> Recode:
        if not (column := self.column(self.draft.column)):
            return self.draft
        given = dict(zip(spelled(column, self.draft.labels), self.draft.labels.values(), strict=True))
        labels = {code: code for code in column.levels or column.likely_missing} | dict.fromkeys(column.gaps) | given
        # Among amounts, such as days of illness, a value not seen before is no new code.
        amounts = column.kind == "number" and all(label is None or label[-1:].isdigit() for label in labels.values())
        return replace(self.draft, labels=labels, keep_others=not column.levels or (amounts and not column.categorical))

    def steps(self) -> tuple[Recode]:
        """Blanks and marks that are left missing need no entry."""
        column = self.column(self.draft.column)
        gaps = column.gaps if column else {}
        labels = {code: label for code, label in self.draft.labels.items() if label or code not in gaps}
        return (replace(self.draft, labels=labels),)

    def check(self) -> None:
        require(self.draft.column, "Choose a column.")
        require(self.draft.labels, "This column has too many values to label. Cut it into bands instead.")
        self.require_free(self.draft.into)
