"""The Prepare page: the steps in order, what they leave of each column, and where every row went."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QMenu, QVBoxLayout, QWidget

from engine.recipe import steps
from engine.recipe.data import Join
from engine.recipe.step_wording import describe_step
from gui.document import Document
from gui.preparing import jobs
from gui.preparing.columns_view import ColumnsView
from gui.preparing.dialogs.bands import BandsDialog
from gui.preparing.dialogs.conditions import FilterDialog, OutcomeDialog
from gui.preparing.dialogs.deriving import ComputeDialog, CrossDialog
from gui.preparing.dialogs.join import JoinDialog
from gui.preparing.dialogs.missing import MissingDialog
from gui.preparing.dialogs.order import OrderDialog
from gui.preparing.dialogs.recode import RecodeDialog
from gui.preparing.dialogs.series import CountDialog, DoubledDialog, SumDialog
from gui.preparing.dialogs.step import StepDialog
from gui.preparing.marked_list import MarkedList
from gui.preparing.page import RecipePage
from gui.widgets.buttons import button
from gui.widgets.cell_table import CellTable
from gui.widgets.labels import describe, label
from gui.widgets.note_list import NoteList
from gui.widgets.tab_order import tab_in_layout_order
from gui.worker import Worker

_Dialogs = dict[type, type[StepDialog[Any]]]

_ON_A_COLUMN: _Dialogs = {
    steps.Recode: RecodeDialog,
    steps.MarkMissing: MissingDialog,
    steps.Bands: BandsDialog,
    steps.Order: OrderDialog,
    steps.Compute: ComputeDialog,
    steps.Cross: CrossDialog,
    steps.DefineOutcome: OutcomeDialog,
    steps.Filter: FilterDialog,
}
_ON_A_SERIES: _Dialogs = {
    steps.CountRows: CountDialog,
    steps.ResolveDoubled: DoubledDialog,
    steps.SumPeriods: SumDialog,
}
_DIALOGS = _ON_A_COLUMN | _ON_A_SERIES | {Join: JoinDialog}
# The steps that belong to one question alone.
_QUESTION_OF: dict[type, str] = dict.fromkeys((BandsDialog, OrderDialog, CrossDialog, OutcomeDialog), "survey")
_QUESTION_OF |= dict.fromkeys((*_ON_A_SERIES.values(), JoinDialog), "counts")


class PreparePage(RecipePage):
    def __init__(self, document: Document, worker: Worker, parent: QWidget | None = None) -> None:
        super().__init__(document, worker, parent)
        self.steps, self.columns = MarkedList(self), ColumnsView(self)
        self.note_list = NoteList(self, most_height=130)
        self.accounting = CellTable(["What happened", "Change", "Rows left"])
        self._none_yet = label("No steps yet. Select a column to work on.", "hint")
        self._count_all = button("Count every row", "Reads this column from every file in full.", self._count, "link")
        describe(self.steps, "Steps", "The steps are replayed in this order whenever the files change.")
        describe(self.accounting, "Rows accounted for", "The model then leaves out rows with a missing value.")
        self.steps.currentRowChanged.connect(self._enable)
        self.steps.itemActivated.connect(self._edit)
        self.columns.selected.connect(self._enable)
        self._shown_columns: jobs.Columns = ()
        self._lay_out()
        self.refresh()

    def refresh(self) -> None:
        notes, latest = self.notes(), self.checked or self.review
        entries = [(describe_step(step), f"data.steps.{number}") for number, step in enumerate(self.data.steps)]
        self.steps.show_entries(entries, notes)
        self._none_yet.setVisible(not entries)
        self.note_list.show_notes(n for n in notes if n.severity == "error" or n.setting.startswith("data.steps"))
        if (columns := self.review.columns if self.review else ()) is not self._shown_columns:
            self._shown_columns = columns
            self.columns.show_columns(columns)
        lines = latest.accounting.rows() if latest and latest.accounting else []
        self.accounting.show_rows([(line["step"], _change(line), int(line["rows"])) for line in lines])
        self._offer_steps()
        self._enable()

    def _lay_out(self) -> None:
        self._menu = QMenu(self)
        self._add_button = button("Add a step", "Every kind of step for this question.", lambda: None, "menu")
        self._add_button.setMenu(self._menu)
        self._for_step = [
            button("Edit…", "Changes the selected step.", self._edit),
            button("Up", "Does the selected step earlier.", partial(self._move, -1)),
            button("Down", "Does the selected step later.", partial(self._move, 1)),
            button("Remove", "Removes the selected step.", self._remove),
        ]
        self._for_column = {
            each: button(f"{each.title}…", each.introduction, partial(self._add, each))
            for each in _ON_A_COLUMN.values()
        }
        self._actions = QGridLayout()
        self._offered: list[type[StepDialog[Any]]] = []
        self.columns.detail.insertWidget(2, self._count_all)
        self.columns.detail.addLayout(self._actions)
        top, controls, side = QHBoxLayout(), QHBoxLayout(), QVBoxLayout()
        top.addWidget(label("Steps", "heading"), 1)
        top.addWidget(self._add_button)
        for each in self._for_step:
            controls.addWidget(each)
        side.setSpacing(6)
        side.addLayout(top)
        side.addWidget(self._none_yet)
        side.addWidget(self.steps, 5)
        side.addLayout(controls)
        side.addWidget(self.note_list)
        side.addWidget(label("Every row accounted for", "heading"))
        side.addWidget(self.accounting, 3)
        both = QHBoxLayout(self)
        both.setSpacing(14)
        both.addWidget(self.columns, 8)
        both.addLayout(side, 5)
        tab_in_layout_order(self)

    def _offer_steps(self) -> None:
        offered = [each for each in _DIALOGS.values() if self.suits(_QUESTION_OF.get(each))]
        if offered == self._offered:
            return
        self._offered = offered
        self._menu.clear()
        for dialog in offered:
            self._menu.addAction(
                f"{dialog.title}…", self.join_files if dialog is JoinDialog else partial(self._add, dialog)
            )
        for control in self._for_column.values():
            self._actions.removeWidget(control)
            control.hide()
        for place, control in enumerate(self._for_column[each] for each in offered if each in self._for_column):
            self._actions.addWidget(control, *divmod(place, 2))
            control.show()
        tab_in_layout_order(self)

    def _enable(self) -> None:
        row, column = self.steps.currentRow(), self.columns.current()
        allowed = (row >= 0, row > 0, 0 <= row < self.steps.count() - 1, row >= 0)
        for each, enabled in zip(self._for_step, allowed, strict=True):
            each.setEnabled(enabled)
        for each in self._for_column.values():
            each.setEnabled(column is not None)
        self._add_button.setEnabled(bool(self._shown_columns))
        self._count_all.setVisible(bool(column and column.sampled))

    def _add(self, dialog: type[StepDialog[Any]]) -> None:
        self.add_step(dialog.first_draft(self._shown_columns, self.columns.current()), dialog)

    def _edit(self) -> None:
        row = self.steps.currentRow()
        self.edit_step(row, _DIALOGS[type(self.data.steps[row])])

    def _move(self, by: int) -> None:
        row = self.steps.currentRow()
        first = min(row, row + by)
        self.change(self.data.with_steps(first, first + 2, self.data.steps[first : first + 2][::-1]), "move a step")
        self.steps.setCurrentRow(row + by)

    def _remove(self) -> None:
        row = self.steps.currentRow()
        self.change(self.data.with_steps(row, row + 1, ()), "remove a step")

    def _count(self) -> None:
        if column := self.columns.current():
            self.fetch(partial(jobs.columns, self.data, [column.name]), self.columns.show_columns)


def _change(line: dict[str, Any]) -> str:
    signed = ((sign, line[name]) for sign, name in (("+", "added"), ("−", "dropped")))
    return next((f"{sign}{count:,.0f}" for sign, count in signed if count > 0), "")
