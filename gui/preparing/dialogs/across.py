"""Turns weeks, months or years across the columns into rows."""

from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from engine.common.problems import Note
from engine.recipe.data import Across, Data
from engine.text.phrases import counted, quoted
from engine.work import Work
from gui.panels.editors.base import Editor
from gui.panels.editors.simple import Text
from gui.preparing import jobs
from gui.preparing.dialogs.base import DraftDialog, Line, Trial, require
from gui.widgets.cell_table import CellTable
from gui.worker import Worker


class _Staying(Editor):
    def __init__(self) -> None:
        self.grid = CellTable(["Column", "Stays a column"])
        super().__init__(self.grid)
        self.grid.changed.connect(self._tick)

    def refresh(self) -> None:
        self.grid.show_rows([(column.name, column.name in self.value) for column in self.context.columns])

    def _tick(self, row: int, _: int, stays: bool) -> None:
        name = self.context.columns[row].name
        self.edited.emit((*self.value, name) if stays else tuple(each for each in self.value if each != name))


class AcrossDialog(DraftDialog[Across]):
    title = "Turn columns into rows"
    introduction = "For a file with a column for each week, month or year. Periods added to it later are read too."

    def __init__(self, worker: Worker, data: Data, draft: Across, columns: jobs.Columns, parent: QWidget) -> None:
        self._data = data
        super().__init__(worker, draft, columns, parent)

    def lines(self) -> Sequence[Line]:
        return [
            Line("keep", "Columns", "Tick the columns that are not periods.", _Staying(), wide=True),
            Line("time", "Name the periods", "The new column that holds the old headings.", Text("date")),
            Line("value", "Name the figures", "The new column that holds the cells.", Text("value")),
        ]

    def trial(self) -> Trial:
        require(
            self.draft.time and self.draft.value and self.draft.time != self.draft.value, "Give two different names."
        )
        data = replace(self._data, across=self.draft, steps=())

        def job(work: Work) -> list[Note]:
            columns = jobs.columns(data, (), work)
            names = quoted((column.name for column in columns), 8)
            return [Note("result", f"Result: {counted(columns[0].rows, 'row')}, with {names}.")]

        return job
