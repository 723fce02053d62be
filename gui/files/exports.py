"""Writing up-to-date results to a file, on the worker."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.common.problems import InputError, Note
from engine.common.saving import save_files
from engine.results.report import Results
from engine.work import Work
from gui.document import Document
from gui.files.dialogs import choose_target, tell
from gui.files.places import proposed_path
from gui.runner import Runner
from gui.widgets.pending_text import finish_typing
from gui.worker import Worker

_STALE = Note("stale", "The settings or the data have changed since these results. Export after the next run.")


def _workbook(results: Results, work: Work) -> bytes:
    from engine.export.workbook import workbook_bytes

    return workbook_bytes(results, work)


def _briefing(results: Results, work: Work) -> bytes:
    from engine.export.briefing import briefing_bytes
    from gui.plots.images import figure_png

    return briefing_bytes(results, figure_png, work)


def _json(results: Results, work: Work) -> bytes:
    from engine.export.json_results import json_bytes

    return json_bytes(results)


class Format(NamedTuple):
    name: str
    suffix: str
    contents: Callable[[Results, Work], bytes]


WORKBOOK = Format("Excel workbook", ".xlsx", _workbook)
BRIEFING = Format("Word briefing", ".docx", _briefing)
JSON = Format("JSON tables", ".json", _json)


class Exports(QObject):
    written = Signal(object)

    def __init__(self, window: QWidget, document: Document, worker: Worker, runner: Runner) -> None:
        super().__init__(window)
        self._window, self._document, self._worker, self._runner = window, document, worker, runner
        self._channels: set[str] = set()

    @property
    def under_way(self) -> bool:
        return any(map(self._worker.working_on, self._channels))

    def export(self, kind: Format) -> None:
        finish_typing()
        self._runner.follow()
        results = self._runner.current
        if results is None:
            tell(self._window, _STALE)
        elif path := choose_target(self._window, kind.name, proposed_path(self._document, f" results{kind.suffix}")):
            self.write(kind, results, path)

    def write(self, kind: Format, results: Results, path: Path) -> None:
        def job(work: Work) -> Path:
            _refuse_an_input(path, results)
            contents = kind.contents(results, work)
            work.progress()  # The last chance to cancel.
            save_files({path: contents})
            return path

        channel = f"export {path}"  # One each, so that a second export does not cancel the first.
        self._channels.add(channel)
        self._worker.submit(job, self.written.emit, label=f"Writing the {kind.name}", channel=channel)


def _refuse_an_input(path: Path, results: Results) -> None:
    inputs = (Path(file.path) for file in results.analysis.data.each_file())
    if path.exists() and any(each.exists() and each.samefile(path) for each in inputs):
        raise InputError("overwrites_input", f'"{path.name}" holds the data of this analysis. Choose another name.')
