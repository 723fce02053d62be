"""The choice of question, and that model's settings."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from engine.campaign.inputs.proposal import propose_counts
from engine.common.problems import Note
from engine.data.summary import ColumnSummary
from engine.recipe.analysis import Analysis
from engine.recipe.counts import Counts
from engine.recipe.survey import Survey
from engine.survey.inputs.proposal import propose_survey
from engine.work import Work
from gui.document import Document
from gui.fingerprint import fingerprint
from gui.help.manual import wordings
from gui.panels.context import Context, fixed
from gui.panels.counts import counts_sections
from gui.panels.editors.choice import Choice
from gui.panels.form import HELP_KEY, SettingsForm
from gui.panels.survey import survey_sections, weight_question
from gui.questions import QUESTIONS, question_of, with_model
from gui.runner import Runner
from gui.widgets.layouts import downward
from gui.widgets.problem_label import ProblemLabel
from gui.worker import Worker

CHANNEL = "model columns"
_LAYOUT_MS = 30
_PROPOSED = Note("proposed", "These columns were proposed from their names and values. Check each one.")


class ModelPanel(QScrollArea):
    help_wanted = Signal(str)

    def __init__(self, document: Document, worker: Worker, runner: Runner) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumWidth(320)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._document, self._worker, self._runner = document, worker, runner
        self._columns: Sequence[ColumnSummary] = ()
        self._columns_of: object = None  # What the columns were last asked for.
        self._set_aside: dict[str, Survey | Counts] = {}  # So that trying the other question loses nothing.
        self._form: SettingsForm | None = None
        self._form_of: str | None = None

        self._question = Choice(fixed({key: each.title for key, each in QUESTIONS.items()}), "Choose a question…")
        self._question.explain(*wordings()["question"])
        self._question.setProperty(HELP_KEY, "question")
        self._question.edited.connect(self._ask)
        self._notice = ProblemLabel()
        page = QWidget()
        self._layout = downward(page, margins=(12, 12, 10, 8))
        self._layout.addWidget(self._question)
        self._layout.addWidget(self._notice)
        self._layout.addStretch()
        self.setWidget(page)

        document.replaced.connect(self._forget)
        runner.changed.connect(self._refresh)  # It follows every change of the document.
        worker.cancelled.connect(self._stopped)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._notice.show_note(None)

    def reveal(self, setting: str) -> None:
        """Scrolls to a setting's control, and gives it the focus."""
        view = self._form.reveal(setting) if self._form else None
        if view is None:
            self._question.setFocus()
        # Later, since a section that has just unfolded has no height yet.
        QTimer.singleShot(_LAYOUT_MS, view or self, partial(self._scroll_to, view or self._question))

    def _scroll_to(self, view: QWidget) -> None:
        """With as much as fits of its section above it."""
        page, section = self.widget(), view.parentWidget()
        assert page
        assert section
        self.verticalScrollBar().setValue(section.mapTo(page, QPoint()).y() - 40)
        self.ensureVisible(0, view.mapTo(page, QPoint()).y() + min(view.height(), self.height() // 2))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        analysis, results, problem = self._document.analysis, self._runner.results, self._runner.problem
        question = question_of(analysis)
        if results and question_of(results.analysis) != question:
            results = None
        report = next(iter(results.parts.values()), results.report) if results else None
        context = Context(analysis, self._columns, report)
        self._question.show_value(question, context)
        if question != self._form_of:
            self._swap_form(question)
        if self._form:
            errors = [problem] if problem and problem.severity == "error" else []
            notes = (weight_question(context), *(results.report.notes if results else ()))
            self._form.show_settings(context, errors or [*filter(None, notes)])
        self._request_columns(analysis)  # Last, so that the worker does not slow the building of the controls.

    def _swap_form(self, question: str | None) -> None:
        if self._form:
            self._form.hide()
            self._form.deleteLater()
        self._form, self._form_of = None, question
        self._notice.show_note(None)
        if question:
            self._form = SettingsForm(survey_sections() if question == "survey" else counts_sections(self._worker))
            self._form.edited.connect(lambda analysis, title: self._document.change(analysis, f"change to “{title}”"))
            self._form.help_wanted.connect(self.help_wanted)
            self._layout.insertWidget(2, self._form)

    def _ask(self, question: str) -> None:
        analysis = self._document.analysis
        if old := question_of(analysis):
            self._set_aside[old] = getattr(analysis, old)
        model = self._set_aside.get(question, QUESTIONS[question].blank)
        self._document.change(with_model(analysis, model), "change of question")
        self._propose()

    def _request_columns(self, analysis: Analysis) -> None:
        """Every column from a sample, and those in use from all rows, so that no rare level is missed."""
        data, in_use = analysis.data, sorted(analysis.columns())
        # Results show that a file which could not be read before is now worth another try.
        wanted = (fingerprint(Analysis(data=data)), in_use, self._runner.results is None)

        def job(work: Work) -> Sequence[ColumnSummary]:
            from engine.data.profiling.catalogue import catalogue

            return catalogue(data, work, in_use)

        if data.files and wanted != self._columns_of:
            self._columns_of = wanted
            self._worker.submit(
                job, self._take_columns, self._runner.fail, label="Listing the columns", channel=CHANNEL
            )

    def _take_columns(self, columns: Sequence[ColumnSummary]) -> None:
        self._columns = columns
        if not self._document.redo_steps:  # A proposal that was undone stays undone.
            self._propose()
        self._refresh()

    def _propose(self) -> None:
        analysis = self._document.analysis
        question = question_of(analysis)
        if self._columns and question and getattr(analysis, question) == QUESTIONS[question].blank:
            model = propose_survey(self._columns) if analysis.survey else propose_counts(self._columns)
            if model != QUESTIONS[question].blank:
                if isinstance(model, Survey) and model.weight and model.other_weights:
                    analysis = replace(analysis, data=analysis.data.lacking(model.weight, *model.other_weights))
                self._document.change(with_model(analysis, model), "proposed columns")
                self._notice.show_note(_PROPOSED)

    def _stopped(self, channel: str) -> None:
        """They are asked for again at the next change, though not at those that this same Cancel causes."""
        if channel == CHANNEL:
            QTimer.singleShot(0, self, lambda: setattr(self, "_columns_of", None))

    def _forget(self) -> None:
        self._columns, self._columns_of = (), None
        self._set_aside.clear()
        self.verticalScrollBar().setValue(0)
        self._swap_form(None)
