"""Gives each file its survey year."""

from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from engine.data.levels import level_number, level_text
from engine.data.profiling.proposals import year_in_name
from engine.recipe.data import YEAR_COLUMN, DataFile
from gui.panels.editors.base import Editor
from gui.panels.paths import with_value
from gui.preparing.dialogs.base import DraftDialog, Line, Trial, require
from gui.widgets.cell_table import CellTable, Typed
from gui.worker import Worker


class _Years(Editor):
    def __init__(self) -> None:
        self.grid = CellTable(["File", "Year"])
        super().__init__(self.grid)
        self.grid.changed.connect(
            lambda row, _, text: self.edited.emit(with_value(self.value, f"{row}.year", level_number(text)))
        )

    def refresh(self) -> None:
        self.grid.show_rows([(file.title(), Typed(level_text(file.year or ""))) for file in self.value])


class YearsDialog(DraftDialog[tuple[DataFile, ...]]):
    title = "Survey years"
    introduction = (
        f"Each file's year fills a new column, \"{YEAR_COLUMN}\". Use it as the time, since some of a year's "
        "interviews take place in the next. Clear every year to do without it."
    )
    wanted_size = (520, 420)

    def __init__(self, worker: Worker, files: Sequence[DataFile], parent: QWidget) -> None:
        proposed = (replace(file, year=file.year or year_in_name(file.path, file.reading.sheet)) for file in files)
        super().__init__(worker, tuple(proposed), (), parent)

    def lines(self) -> Sequence[Line]:
        return [Line("", "Years", "The year of each file. F2 edits one.", _Years(), wide=True)]

    def trial(self) -> Trial:
        require(len({file.year is None for file in self.draft}) == 1, "Give every file a year, or none of them.")
        return lambda work: []
