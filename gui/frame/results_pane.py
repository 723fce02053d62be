"""The results, under a line that says what stands between the settings and up-to-date ones."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from engine.common.problems import Note
from engine.results.report import Report, Results
from gui.document import Document
from gui.runner import Runner
from gui.views.results_view import ResultsView
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import across, downward
from gui.widgets.problem_label import ProblemLabel
from gui.worker import Worker

_PRESS_RUN = Note("waiting", "This analysis can take a while, so press Run when you are ready.")


class ResultsPane(QWidget):
    setting_wanted = Signal(str)

    def __init__(self, document: Document, worker: Worker, runner: Runner) -> None:
        super().__init__()
        self._document, self._runner = document, runner
        self._drawn: Results | None = None
        self._previewing = False
        self.view = ResultsView(document, worker, self)
        self.notice = ProblemLabel()
        self._go = button("Show me", "Go to the setting concerned.", self._go_to_setting)
        self._confirm = button("The data are right", "Goes on with them as they are, and records that.", self._settle)
        self._empty = label("", "hint")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)

        self._top = QWidget()
        top = across(self._top, margins=(8, 8, 10, 8))
        top.addWidget(self.notice, 1)
        top.addWidget(self._go, 0, Qt.AlignmentFlag.AlignTop)
        top.addWidget(self._confirm, 0, Qt.AlignmentFlag.AlignTop)
        layout = downward(self, spacing=0)
        layout.addWidget(self._top)
        layout.addWidget(self.view, 1)
        layout.addWidget(self._empty, 1)

        self.view.desk.setting_wanted.connect(self.setting_wanted)
        runner.changed.connect(self._refresh)
        runner.previewed.connect(self._preview)
        self._refresh()

    def _refresh(self) -> None:
        runner = self._runner
        if runner.results is not self._drawn:
            self._drawn = runner.results
            if runner.results:
                self.view.show_results(runner.results)
            else:
                self.view.clear()
        elif self._previewing and not runner.running:
            self.view.end_preview()
        self._previewing &= runner.running
        self.view.set_stale(not runner.current)
        note = self._state()
        self.notice.show_note(note)
        self._top.setVisible(note is not None)
        self._go.setVisible(bool(note and note.setting))
        self._confirm.setVisible(bool(runner.problem and runner.problem.confirmation))
        self._empty.setText("Working on it…" if runner.running else "Results appear here, and follow your settings.")
        self._show_view()

    def _state(self) -> Note | None:
        runner = self._runner
        note = runner.problem or (None if runner.running or runner.current else _PRESS_RUN)
        if note and runner.stale:
            return Note(note.code, f"{note.message} The results below are out of date.", note.setting, note.severity)
        return note

    def _preview(self, report: Report) -> None:
        self._previewing = True
        self.view.show_preview(report)
        self._show_view()

    def _show_view(self) -> None:
        shown = self._previewing or self._drawn is not None
        self._empty.setVisible(not shown)
        self.view.setVisible(shown)

    def _go_to_setting(self) -> None:
        if self.notice.note:
            self.setting_wanted.emit(self.notice.note.setting)

    def _settle(self) -> None:
        if self._runner.problem:
            self._document.confirm(self._runner.problem)
            self._runner.run(asked=False)
