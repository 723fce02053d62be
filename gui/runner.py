"""Keeps the results in step with the settings. Quick fits rerun on their own; slow ones wait for Run."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from engine.common.problems import Note
from engine.recipe.analysis import Words
from engine.results.report import Results
from engine.work import Work
from gui.document import Document
from gui.fingerprint import fingerprint
from gui.panels.unfinished import next_to_fill_in
from gui.worker import Worker

CHANNEL = "run"
_REWORDING = "reword"
QUICK_SECONDS = 4.0
_PAUSE_MS = 40  # After a change that cut a run short, so that a burst of clicks does not start one each.


class Runner(QObject):
    """`results` are the latest, even if stale. `problem` is why the present settings give none."""

    changed = Signal()
    previewed = Signal(object)

    def __init__(self, document: Document, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.results: Results | None = None
        self.problem: Note | None = None
        self._document, self._worker = document, worker
        self._wanted = self._shown = self._tried = b""  # Fingerprints: of the settings, the results and the last run.
        self._words: Words | None = None  # Those that were last asked for.
        self._watched = False
        self._seconds = 0.0
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(partial(self.run, asked=False))
        document.replaced.connect(self._forget)
        document.changed.connect(self.follow)
        worker.cancelled.connect(self._stopped)

    @property
    def running(self) -> bool:
        return self._worker.working_on(CHANNEL) or self._pause.isActive()

    @property
    def current(self) -> Results | None:
        """The results if they are up to date, under the latest titles."""
        if self.results is None or self.stale:
            return None
        return replace(self.results, analysis=self._document.analysis)

    @property
    def worded(self) -> bool:
        """Whether the results' sentences have the latest names. If not, `run` on a warm cache refits nothing."""
        return self.results is None or self.results.analysis.words == self._document.analysis.words

    @property
    def stale(self) -> bool:
        return self.results is not None and self._shown != self._wanted

    @property
    def slow(self) -> bool:
        analysis = self._document.analysis
        resampled = analysis.survey and analysis.survey.bootstrap
        return bool(self._seconds > QUICK_SECONDS or resampled or analysis.repeat.by or analysis.repeat.outcomes)

    def set_watched(self, watched: bool) -> None:
        """Nothing runs unasked while the results are out of sight, since the data pages need the worker."""
        self._watched = watched
        self._pause.stop()
        self.follow()

    def follow(self) -> None:
        """Call this whenever the settings or the files may have changed."""
        wanted = fingerprint(self._document.analysis)
        if wanted != self._wanted:
            self._wanted, self._tried = wanted, b""
            self.problem = next_to_fill_in(self._document.analysis)
            self._pause.setInterval(_PAUSE_MS if self.running else 0)
            self._pause.stop()
            self._worker.cancel(CHANNEL)
        if self.worded or self.stale:
            self._words = None
            self._worker.cancel(_REWORDING)
        elif self._words != self._document.analysis.words and not self.running:
            self._reword()
        if self._watched and wanted not in (self._shown, self._tried) and not self.problem and not self.slow:
            self._pause.start()
        self.changed.emit()

    def run(self, asked: bool = True) -> None:
        """A run that the user asked for checks the files' contents too, which is too slow for every click."""
        self.follow()
        self._pause.stop()
        analysis = self._document.analysis
        self.problem = next_to_fill_in(analysis)

        def job(work: Work) -> Results:
            from engine.data.combining.files import forget_changed_files
            from engine.running.run import run

            if asked:
                forget_changed_files(analysis.data, work)
            return run(analysis, work)

        if not self.problem:
            self._tried = self._wanted
            self._worker.submit(
                job, self._finish, self.fail, label="Starting", channel=CHANNEL, preview=self.previewed.emit
            )
        self.changed.emit()

    def _reword(self) -> None:
        analysis, self._words = self._document.analysis, self._document.analysis.words

        def job(work: Work) -> Results:
            from engine.running.run import run

            return run(analysis, work)

        def take(results: Results) -> None:
            self.results = results
            self.follow()

        self._worker.submit(job, take, self.fail, label="Rewording", channel=_REWORDING)

    def _finish(self, results: Results) -> None:
        self.results, self._shown = results, self._tried
        # Reading and preparing are cached, so they say nothing of how long the next run will take.
        self._seconds = sum(results.seconds.values()) - results.seconds["read"] - results.seconds["prepare"]
        self.follow()

    def fail(self, note: Note) -> None:
        self.problem = note
        self.changed.emit()

    def _stopped(self, channel: str) -> None:
        if channel == CHANNEL:
            if self._tried == self._wanted:  # The user would not wait, so the next change must not start it again.
                self._seconds = float("inf")
            self.changed.emit()

    def _forget(self) -> None:
        self.results, self._seconds = None, 0.0
        self._wanted = self._shown = b""
