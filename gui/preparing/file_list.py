"""The main files, then the joined ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from engine.common.problems import Note
from engine.recipe.data import Data, DataFile, Join
from engine.text.phrases import counted
from gui.preparing.marked_list import MarkedList
from gui.widgets.labels import describe


@dataclass(frozen=True)
class FileEntry:
    """`place` is among the main files, or among those of the step numbered `join`."""

    file: DataFile
    place: int
    join: int | None = None

    def replaced_by(self, data: Data, files: Sequence[DataFile]) -> Data:
        """A join goes with its last file."""
        step = None if self.join is None else data.steps[self.join]
        owner = step.source if isinstance(step, Join) else data
        before = list(owner.files[: self.place])
        if not files and self.file.known_sheets and before and before[-1].path == self.file.path:
            # The last sheet of a workbook watches for new ones.
            before[-1] = replace(
                before[-1], known_sheets=self.file.known_sheets, read_new_sheets=self.file.read_new_sheets
            )
        owner = replace(owner, files=(*before, *files, *owner.files[self.place + 1 :]))
        if self.join is None or not isinstance(step, Join):
            return owner
        return data.with_steps(self.join, self.join + 1, [replace(step, source=owner)] if owner.files else [])

    def wording(self) -> str:
        file = self.file
        details = {
            "joined by date": self.join is not None,
            f'sheet "{file.reading.sheet}"': file.reading.sheet,
            "and sheets added later": file.read_new_sheets and file.year is None,
            "without rows of earlier files": file.skip_copies,
            f"year {file.year or 0:g}": file.year,
            f"{counted(len(file.rename), 'column')} renamed": file.rename,
            f"{counted(len(file.recode), 'column')} recoded": file.recode,
        }
        line = ", ".join(text for text, holds in details.items() if holds)
        return Path(file.path).name + (f"\n{line[0].upper()}{line[1:]}" if line else "")

    def setting(self) -> str:
        return f"data.files.{self.place}" if self.join is None else f"data.steps.{self.join}"


class FileList(MarkedList):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._entries: list[FileEntry] = []
        describe(self, "Files", "The files are stacked in this order. Select one to replace it or change its settings.")

    def show_files(self, data: Data, notes: Sequence[Note]) -> None:
        self._entries = [FileEntry(file, place) for place, file in enumerate(data.files)]
        for number, step in enumerate(data.steps):
            if isinstance(step, Join):
                self._entries += [FileEntry(file, place, number) for place, file in enumerate(step.source.files)]
        self.show_entries([(entry.wording(), entry.setting()) for entry in self._entries], notes)

    def selected(self) -> FileEntry | None:
        return self._entries[self.currentRow()] if self.currentRow() >= 0 else None
