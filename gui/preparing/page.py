"""What the Data and Prepare pages share: keeping up with the recipe, and opening dialogs that change it."""

from collections.abc import Callable, Sequence
from dataclasses import replace as revised
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.common.problems import Note
from engine.recipe.data import Data, DataFile, Join, Step
from engine.recipe.reading import Reading
from gui.document import Document
from gui.files.dialogs import choose_sources
from gui.files.places import working_folder
from gui.fingerprint import fingerprint
from gui.importing.wizard import FILE_FILTER, ImportWizard
from gui.preparing import jobs
from gui.preparing.dialogs.join import JoinDialog
from gui.preparing.dialogs.step import StepDialog
from gui.questions import question_of
from gui.worker import Worker

if TYPE_CHECKING:
    from engine.data.profiling.review import Review

_REVIEW, _OPENING = "review", "opening a dialog"


class RecipePage(QWidget):
    """`review` is a quick look at every column. `checked` follows it, with every row of the columns in use."""

    def __init__(self, document: Document, worker: Worker, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.document, self.worker = document, worker
        self.review: Review | None = None
        self.checked: Review | None = None
        self.problem: Note | None = None
        self._reviewed = b""
        document.replaced.connect(self._forget)
        document.changed.connect(self.catch_up)
        worker.cancelled.connect(self._stopped)

    @property
    def data(self) -> Data:
        return self.document.analysis.data

    def refresh(self) -> None:
        """Shows the recipe, and as much of the review as has come."""
        raise NotImplementedError

    def notes(self) -> list[Note]:
        latest = self.checked or self.review
        notes = (note.given(self.document.analysis.confirmed) for note in (latest.notes if latest else ()))
        return [*filter(None, [self.problem]), *notes]

    def suits(self, question: str | None) -> bool:
        """Whether to offer what belongs to that question alone. Until one is chosen, everything is on offer."""
        return question is None or question_of(self.document.analysis) in (None, question)

    def change(self, data: Data, label: str, markets: str | None = None) -> None:
        """A model that is still blank has its markets proposed with its other columns."""
        analysis = replace(self.document.analysis, data=data)
        if markets and analysis.counts and analysis.counts.count and markets != analysis.repeat.by:
            analysis = replace(analysis, counts=replace(analysis.counts, markets=markets))
        self.document.change(analysis, label)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.catch_up()

    def catch_up(self) -> None:
        """A hidden page waits, so that it never holds up a fit."""
        if not self.isVisible() or self._reviewed == (now := fingerprint(self.document.analysis)):
            return
        self.worker.cancel(_REVIEW)
        self._reviewed, self.checked, self.problem = now, None, None
        if self.data.files:
            self.review = self.review and revised(self.review, notes=())
            job = partial(jobs.first_look, self.data)
            self.worker.submit(job, self._take_look, self.show_problem, label="Reading the data", channel=_REVIEW)
        else:
            self.review = None
        self.refresh()

    def show_problem(self, note: Note) -> None:
        self.problem = note
        self.refresh()

    def choose_files(self, title: str) -> list[Path]:
        return choose_sources(self, title, working_folder(self.document), FILE_FILTER)

    def import_files(
        self,
        paths: Sequence[Path],
        done: Callable[[tuple[DataFile, ...]], None],
        known: Sequence[DataFile] = (),
        reading: Reading | None = None,
    ) -> None:
        """Runs the wizard on each file that is unlike those before it, `known` included. Cancel keeps those done."""

        def proceed(rest: Sequence[Path], found: tuple[DataFile, ...]) -> None:
            def take(files: tuple[DataFile, ...]) -> None:
                return proceed(rest[1:], found + files) if files else ask()

            def ask() -> None:
                wizard = ImportWizard(self.worker, rest[0], reading or Reading(), self)
                wizard.accepted.connect(lambda: self.fetch(partial(jobs.files_for, rest[0], wizard.readings()), take))
                wizard.rejected.connect(lambda: proceed((), found))
                wizard.finished.connect(wizard.deleteLater)
                wizard.open()

            if not rest:
                return done(found) if found else None
            return self.fetch(partial(jobs.read_alike, rest[0], (*known, *found)), take) if known or found else ask()

        proceed(paths, ())

    def fetch(self, job: Callable[[Any], Any], done: Callable[[Any], None]) -> None:
        self.worker.submit(job, done, self.show_problem, label="Reading the data", channel=_OPENING)

    def join_files(self) -> None:
        def open_dialog(files: tuple[DataFile, ...]) -> None:
            self.add_step(Join(Data(files), "", ""), JoinDialog)

        self.import_files(self.choose_files("Choose the media file"), open_dialog)

    def add_step(self, draft: Step, dialog: Callable[..., StepDialog[Any]]) -> None:
        """A step never goes after one that fails, since it may be what mends that one."""
        failing = self.review.steps_done if self.review and self._step_fails() else len(self.data.steps)

        def add(accepted: StepDialog[Any]) -> None:
            steps = accepted.steps()
            place = min(self.data.place_for(steps[-1]), failing)
            self.change(self.data.with_steps(place - accepted.replaces, place, steps), "add a step", accepted.markets())

        self._open(min(self.data.place_for(draft), failing), draft, dialog, add)

    def edit_step(self, place: int, dialog: Callable[..., StepDialog[Any]]) -> None:
        def change(accepted: StepDialog[Any]) -> None:
            data = self.data.with_steps(place - accepted.replaces, place + 1, accepted.steps())
            self.change(data, "change a step", accepted.markets())

        self._open(place, self.data.steps[place], dialog, change)

    def _open(
        self, place: int, draft: Step, make: Callable[..., StepDialog[Any]], done: Callable[[StepDialog[Any]], None]
    ) -> None:
        before = self.data.before(place)

        def show(columns: jobs.Columns) -> None:
            dialog = make(self.worker, before, draft, columns, self)
            dialog.accepted.connect(lambda: done(dialog))
            dialog.open()

        self.fetch(partial(jobs.columns, before, ()), show)

    def _step_fails(self) -> bool:
        return bool(self.review and any(note.severity == "error" for note in self.review.notes))

    def _take_look(self, review: "Review") -> None:
        self.review = review
        if not self._step_fails():
            job = partial(jobs.full_check, self.data, self.document.analysis.columns())
            self.worker.submit(job, self._take_check, self.show_problem, label="Checking every row", channel=_REVIEW)
        self.refresh()

    def _take_check(self, checked: "Review | None") -> None:
        self.checked = checked
        self.refresh()

    def _forget(self) -> None:
        self.review, self.checked, self._reviewed = None, None, b""

    def _stopped(self, channel: str) -> None:
        if channel == _REVIEW:
            self._reviewed = b""
            self.show_problem(Note("stopped", "Reading was cancelled. It starts again when you return to this page."))
