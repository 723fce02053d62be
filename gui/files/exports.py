"""Writing up-to-date results to a file, on the worker."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.common.problems import Note
from engine.results.report import Results
from engine.running.outputs import OutputFormat, refuse_overwriting, write_outputs
from engine.work import Work
from gui.document import Document
from gui.files.dialogs import choose_target, tell
from gui.files.places import proposed_path
from gui.plots import figure_png
from gui.runner import Runner
from gui.widgets.pending_text import finish_typing
from gui.worker import Worker

_STALE = Note("stale", "The settings or the data have changed since these results. Export after the next run.")


class Exports(QObject):
    written = Signal(object)

    def __init__(self, window: QWidget, document: Document, worker: Worker, runner: Runner) -> None:
        super().__init__(window)
        self._window, self._document, self._worker, self._runner = window, document, worker, runner
        self._channels: set[str] = set()

    @property
    def under_way(self) -> bool:
        return any(map(self._worker.working_on, self._channels))

    def export(self, kind: OutputFormat) -> None:
        finish_typing()
        self._runner.follow()
        results, worded = self._runner.current, self._runner.worded
        if results is None:
            tell(self._window, _STALE)
        elif path := choose_target(self._window, kind.name, proposed_path(self._document, f" results{kind.suffix}")):
            self.write(kind, results, path, worded)

    def write(self, kind: OutputFormat, results: Results, path: Path, worded: bool = True) -> None:
        """Unless `worded`, a name has only just changed, and the sentences must catch up first."""

        def job(work: Work) -> Path:
            from engine.running.run import run

            refuse_overwriting(results.analysis.data.paths(), [path])
            write_outputs(results if worded else run(results.analysis, work), {kind: path}, figure_png, work)
            return path

        channel = f"export {path}"  # One each, so that a second export does not cancel the first.
        self._channels.add(channel)
        self._worker.submit(job, self.written.emit, label=f"Writing the {kind.name}", channel=channel)
