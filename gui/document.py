"""The analysis being edited, with its undo history."""

from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from engine.common.problems import Note
from engine.recipe.analysis import Analysis

_Step = tuple[Analysis, str]


class Document(QObject):
    """`changed` follows every new `analysis`. `replaced` comes before it when another analysis is opened."""

    changed = Signal()
    replaced = Signal()
    saved = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.analysis = Analysis()
        self.path: Path | None = None
        self.checksum: str | None = None  # Of the file at `path`, when this window last read or wrote it.
        self.undo_steps: list[_Step] = []
        self.redo_steps: list[_Step] = []
        self._on_disk: Analysis | None = self.analysis

    @property
    def modified(self) -> bool:
        return self.analysis != self._on_disk

    def change(self, analysis: Analysis, label: str) -> None:
        """One undo step. `label` completes "Undo ..."."""
        if analysis != self.analysis:
            self.redo_steps.clear()
            self._move((analysis, label), self.undo_steps)

    def confirm(self, note: Note) -> None:
        """Settles a doubt about the data."""
        self.change(replace(self.analysis, confirmed=(*self.analysis.confirmed, note.confirmation)), "confirmation")

    def undo(self) -> None:
        if self.undo_steps:
            self._move(self.undo_steps.pop(), self.redo_steps)

    def redo(self) -> None:
        if self.redo_steps:
            self._move(self.redo_steps.pop(), self.undo_steps)

    def reset(
        self, analysis: Analysis, path: Path | None = None, modified: bool = False, checksum: str | None = None
    ) -> None:
        """Starts on another analysis, with no history."""
        self.analysis, self.path, self.checksum = analysis, path, checksum
        self._on_disk = None if modified else analysis
        self.undo_steps.clear()
        self.redo_steps.clear()
        self.replaced.emit()
        self.changed.emit()

    def mark_saved(self, path: Path, checksum: str | None = None) -> None:
        self.path, self.checksum, self._on_disk = path, checksum, self.analysis
        self.saved.emit()

    def _move(self, step: _Step, way_back: list[_Step]) -> None:
        way_back.append((self.analysis, step[1]))
        self.analysis = step[0]
        self.changed.emit()
