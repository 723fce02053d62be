"""What every block of the report can reach: the worker, the user's choices, and the ways out of the page."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from engine.recipe.analysis import Analysis
from engine.results.figures import Figure
from engine.results.report import item_key
from engine.results.tables import Table
from gui.document import Document
from gui.files.places import working_folder
from gui.worker import Worker


class Desk(QObject):
    term_wanted = Signal(str)
    setting_wanted = Signal(str)
    block_wanted = Signal(str)

    def __init__(self, document: Document, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self.worker = document, worker

    @property
    def analysis(self) -> Analysis:
        return self._document.analysis

    @property
    def folder(self) -> Path:
        return working_folder(self._document)

    def retitle(self, figure: Figure, title: str) -> None:
        """An empty title restores the model's own."""
        titles = {name: text for name, text in (self.analysis.figure_titles | {figure.name: title}).items() if text}
        self._change("change of a figure’s title", figure_titles=titles)

    def rename(self, column: str, level: str | None, name: str) -> None:
        self._change("change of a name", words=self.analysis.words.naming(column, level, name))

    def put_in_briefing(self, item: Figure | Table, wanted: bool) -> None:
        self._change("change to the briefing", briefing=self.analysis.briefing | {item_key(item): wanted})

    def start_at_zero(self, figure: Figure, wanted: bool) -> None:
        others = tuple(name for name in self.analysis.close_ups if name != figure.name)
        self._change("change of an axis", close_ups=others if wanted else (*others, figure.name))

    @property
    def kept_plan(self) -> dict[str, float]:
        return self.analysis.counts.what_if if self.analysis.counts else {}

    def keep_plan(self, scales: dict[str, float]) -> None:
        if self.analysis.counts:
            self._change("change of your plan", counts=replace(self.analysis.counts, what_if=scales))

    def _change(self, label: str, **settings: Any) -> None:
        self._document.change(replace(self.analysis, **settings), label)
