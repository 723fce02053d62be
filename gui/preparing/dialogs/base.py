"""What these pages' dialogs share: a draft record, a line for each of its settings, and a trial of the draft."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QLabel, QScrollArea, QVBoxLayout, QWidget

from engine.common.problems import InputError, Note
from engine.data.summary import ColumnSummary
from engine.recipe.analysis import Analysis
from engine.work import Work
from gui.panels.context import Context
from gui.panels.editors.base import Editor
from gui.panels.paths import value_at, with_value
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.note_list import NoteList
from gui.widgets.pending_text import finish_typing
from gui.widgets.tab_order import tab_in_layout_order
from gui.worker import Worker

Draft = TypeVar("Draft")
Shown = Callable[[], object]
Trial = Callable[[Work], Sequence[Note]]

_TRIAL, _LOADING = "dialog trial", "dialog columns"
_TRIAL_DELAY_MS = 150


@dataclass(frozen=True)
class Line:
    """One setting. An empty `path` is the whole draft. `columns` gives those on offer, if not the dialog's own."""

    path: str
    title: str
    explanation: str
    editor: Editor
    shown: Shown = lambda: True
    columns: Callable[[], Sequence[ColumnSummary]] | None = None
    wide: bool = False  # It takes the full width and the spare height, and needs no caption.


class DraftDialog(QDialog, Generic[Draft]):
    """OK closes it only once the draft has been tried on the data and has passed."""

    title: str
    introduction: str
    wanted_size = (620, 520)
    notes_share = 0.25  # Of the height, at most.

    def __init__(self, worker: Worker, draft: Draft, columns: Sequence[ColumnSummary], parent: QWidget) -> None:
        super().__init__(parent)
        self.worker, self.draft, self.columns = worker, draft, tuple(columns)
        self.resize(QSize(*self.wanted_size).boundedTo(self.screen().availableSize() * 0.92))
        self.notes = NoteList(self, most_height=round(self.height() * self.notes_share) + 10)
        self._accepting = False
        self.trial_delay = QTimer(self, singleShot=True, interval=_TRIAL_DELAY_MS)
        self.trial_delay.timeout.connect(self._try)
        self._lines: list[tuple[Line, QLabel]] = []
        self.ok = button("OK", "Tries this on the data, and keeps it.", self._accept_if_sound, "primary")
        self.buttons = QDialogButtonBox()
        self.buttons.addButton(self.ok, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.addButton(
            button("Cancel", "Changes nothing.", self.reject), QDialogButtonBox.ButtonRole.RejectRole
        )
        self.ok.setDefault(True)
        self.finished.connect(self._let_go)
        self.setWindowTitle(self.title)
        self._lay_out()
        self.revise(draft)

    def lines(self) -> Sequence[Line]:
        raise NotImplementedError

    def settled(self, before: Draft, path: str) -> Draft:
        """The draft, with whatever follows from the user's change at `path`."""
        return self.draft

    def trial(self) -> Trial:
        """A job that tries the draft. Either it or this may raise InputError."""
        raise NotImplementedError

    def column(self, name: str | None) -> ColumnSummary | None:
        return Context(Analysis(), self.columns).column(name)

    def load(self, job: Callable[[Work], Any], done: Callable[[Any], None]) -> None:
        """Fetches what the controls need. The draft is not tried meanwhile."""
        self.worker.cancel(_TRIAL)
        self.worker.submit(job, done, self._refuse, label="Counting the values", channel=_LOADING)

    def revise(self, draft: Draft) -> None:
        self.draft = draft
        context = Context(Analysis(), self.columns, whole=draft)
        for line, caption in self._lines:
            shown = bool(line.shown())
            own = replace(context, columns=line.columns()) if line.columns else context
            line.editor.show_value(value_at(draft, line.path) if line.path else draft, own)
            line.editor.setVisible(shown)
            caption.setVisible(shown and not line.wide)
        tab_in_layout_order(self._body)
        self.worker.cancel(_TRIAL)
        self.trial_delay.start()

    def _lay_out(self) -> None:
        self._body = QWidget()
        grid = QGridLayout(self._body)
        grid.setContentsMargins(0, 0, 6, 0)
        grid.setColumnStretch(1, 1)
        lines = self.lines()
        for row, line in enumerate(lines):
            caption = QLabel(line.title, self._body)
            caption.setMinimumHeight(self.fontMetrics().height() + 10)
            line.editor.explain(line.title, line.explanation)
            line.editor.edited.connect(partial(self._edit, line.path))
            self._lines.append((line, caption))
            if line.wide:
                grid.addWidget(line.editor, row, 0, 1, 2)
                grid.setRowStretch(row, 100)
            else:
                grid.addWidget(caption, row, 0, Qt.AlignmentFlag.AlignTop)
                grid.addWidget(line.editor, row, 1)
        grid.setRowStretch(len(lines), 1)
        scroller = QScrollArea(self, widgetResizable=True)
        scroller.setFrameShape(QScrollArea.Shape.NoFrame)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(self._body)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addWidget(label(self.introduction, "hint"))
        layout.addWidget(scroller, 1)
        layout.addWidget(self.notes)
        layout.addWidget(self.buttons)

    def _edit(self, path: str, value: Any) -> None:
        before, self._accepting = self.draft, False
        self.draft = with_value(before, path, value) if path else value
        self.revise(self.settled(before, path))

    def _accept_if_sound(self) -> None:
        finish_typing()
        self._accepting = True
        self._try()

    def _try(self) -> None:
        self.trial_delay.stop()
        if self.worker.working_on(_LOADING):
            return
        try:
            job = self.trial()
        except InputError as error:  # What is still to be filled in is no fault until OK is pressed.
            self._refuse(error.note if self._accepting else replace(error.note, severity="info"))
        else:
            self.worker.submit(job, self._pass, self._refuse, label="Trying it on the data", channel=_TRIAL)

    def _pass(self, notes: Sequence[Note]) -> None:
        self.notes.show_notes(notes)
        if self._accepting:
            self.accept()

    def _refuse(self, note: Note) -> None:
        self._accepting = False
        self.notes.show_notes([note])

    def _let_go(self) -> None:
        self.trial_delay.stop()
        self.worker.cancel(_TRIAL)
        self.worker.cancel(_LOADING)
        self.deleteLater()


def require(condition: object, request: str) -> None:
    if not condition:
        raise InputError("unfinished", request)
