"""The four steps of an analysis, and the bar that leads through them."""

from enum import IntEnum
from functools import cached_property, partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QMenu, QSplitter, QStackedWidget, QWidget

from gui.document import Document
from gui.frame.results_pane import ResultsPane
from gui.panels.model_panel import ModelPanel
from gui.preparing.data_page import DataPage
from gui.preparing.prepare_page import PreparePage
from gui.runner import Runner
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import across, downward
from gui.widgets.pending_text import finish_typing
from gui.worker import Worker

_PANEL_WIDTH = 370


class Step(IntEnum):
    DATA = 1
    PREPARE = 2
    MODEL = 3
    RESULTS = 4


_PURPOSES = {
    Step.DATA: "Add, stack and join files.",
    Step.PREPARE: "Label codes, make groups and choose rows. Skip this if the data are ready.",
    Step.MODEL: "Choose the settings, with the results beside them.",
    Step.RESULTS: "See the results across the whole window.",
}


class Workbench(QWidget):
    start_wanted = Signal()
    help_wanted = Signal(str)

    def __init__(self, document: Document, worker: Worker, runner: Runner) -> None:
        super().__init__()
        self._document, self._worker, self._runner = document, worker, runner
        self.step = Step.DATA
        self.export_menu = QMenu(self)
        layout = downward(self, spacing=0)
        layout.addWidget(self._make_bar())

        self.panel = ModelPanel(document, worker, runner)
        self.results = ResultsPane(document, worker, runner)
        self._model_page = QSplitter(childrenCollapsible=False)
        self._model_page.addWidget(self.panel)
        self._model_page.addWidget(self.results)
        self._model_page.setStretchFactor(1, 1)
        self._model_page.setSizes([_PANEL_WIDTH, _PANEL_WIDTH])
        self._pages = QStackedWidget()
        self._pages.addWidget(self._model_page)
        layout.addWidget(self._pages, 1)

        self.panel.help_wanted.connect(self.help_wanted)
        self.results.setting_wanted.connect(self._show_setting)
        runner.changed.connect(self._refresh)

    @cached_property
    def data_page(self) -> DataPage:
        page = DataPage(self._document, self._worker, self)
        self._pages.addWidget(page)
        return page

    @cached_property
    def prepare_page(self) -> PreparePage:
        page = PreparePage(self._document, self._worker, self)
        self._pages.addWidget(page)
        return page

    def go_to(self, step: Step) -> None:
        finish_typing()
        self.step = step if self._document.analysis.data.files else Step.DATA
        if self.step >= Step.MODEL:
            self.panel.setVisible(self.step == Step.MODEL)
            self._pages.setCurrentWidget(self._model_page)
        else:
            self._pages.setCurrentWidget(self.data_page if self.step == Step.DATA else self.prepare_page)
        self._pages.setFocus()  # Tab then leads into the page.
        self._runner.set_watched(self.step >= Step.MODEL)

    def run(self) -> None:
        finish_typing()
        if self.step < Step.MODEL:
            self.go_to(Step.MODEL)
        self._runner.run()

    def help_page(self) -> tuple[str, str]:
        """The page, and the place in it."""
        return ("preparing-data.md", "") if self.step < Step.MODEL else ("window.md", "the-report")

    def _make_bar(self) -> QFrame:
        bar = QFrame()
        bar.setProperty("role", "bar")
        line = across(bar, spacing=6, margins=(10, 6, 10, 6))
        line.addWidget(button("‹ Start", "Go back to the start screen (Ctrl+N).", self.start_wanted.emit, "step"))
        self._steps = {}
        for step, purpose in _PURPOSES.items():
            each = button(f"{step}  {step.name.title()}", f"{purpose} (Ctrl+{step})", partial(self.go_to, step), "step")
            each.setCheckable(True)
            self._steps[step] = each
            line.addWidget(each)
        self._title = label("", "hint")
        self._title.setWordWrap(False)
        self._title.setMinimumWidth(1)
        self._stale = label("", "stale")  # Here, so that a quick rerun does not shift the results up and down.
        self._stale.setWordWrap(False)
        self._next = button("Next", "Go on to the next step.", lambda: self.go_to(Step(self.step + 1)), "primary")
        self._run = button("Run", "Fit the model with these settings (F5).", self.run)
        self._export = button("Export", "Write the results to a file, once they are up to date.", lambda: None, "menu")
        self._export.setMenu(self.export_menu)
        line.addSpacing(16)
        line.addWidget(self._title, 1)
        for widget in (self._stale, self._next, self._run, self._export):
            line.addWidget(widget)
        return bar

    def _refresh(self) -> None:
        analysis, runner = self._document.analysis, self._runner
        for step, each in self._steps.items():
            each.setChecked(step == self.step)
            each.setEnabled(step == Step.DATA or bool(analysis.data.files))
        self._title.setText(analysis.title)
        self._stale.setText("Updating…" if runner.running else "Out of date")
        self._stale.setVisible(runner.stale and self.step >= Step.MODEL)
        self._next.setText("Next: prepare" if self.step == Step.DATA else "Next: model")
        self._next.setEnabled(bool(analysis.data.files))
        self._next.setVisible(self.step < Step.MODEL)
        self._run.setVisible(self.step >= Step.MODEL)
        self._run.setEnabled(not runner.running)
        self._run.setDefault(not runner.current)  # It stands out only when it is needed.
        self._export.setVisible(self.step >= Step.MODEL)
        self._export.setEnabled(runner.current is not None)

    def _show_setting(self, setting: str) -> None:
        if setting.startswith("data"):
            self.go_to(Step.PREPARE if setting.startswith("data.steps") else Step.DATA)
        else:
            self.go_to(Step.MODEL)
            self.panel.reveal(setting)
