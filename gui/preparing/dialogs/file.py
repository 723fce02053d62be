"""One file beside the others: its year, its names for their columns, and what its codes stand for."""

from collections.abc import Sequence
from dataclasses import replace as revised
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.common.problems import Note
from engine.data.profiling.code_changes import code_shares, difference
from engine.data.summary import ColumnSummary
from engine.recipe.analysis import Analysis
from engine.recipe.data import YEAR_COLUMN, Data, DataFile
from engine.text.names import name_key
from engine.text.phrases import quoted
from engine.timing.years import FIRST_YEAR, LAST_YEAR
from engine.work import Work
from gui.panels.context import Context
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice
from gui.panels.editors.simple import Check, Number
from gui.preparing import jobs
from gui.preparing.dialogs.base import DraftDialog, Line, Trial, require
from gui.widgets.cell_table import CellTable, Typed
from gui.widgets.labels import describe, label
from gui.worker import Worker

_NONE = "\0"  # No column has this name.


class _Matching(Editor):
    """`context.columns` are the file's own, under its own names."""

    value: DataFile

    def __init__(self) -> None:
        super().__init__()
        self.earlier = Context(Analysis())
        self.in_use: Sequence[str] = ()
        self._names: list[str] = []
        self._codes: list[str] = []
        self.names = CellTable(["Column", "To check"], stretch=(0, 1))
        self.codes = CellTable(["Code", "Rows", "Share", "Other files", "Stands for"], stretch=(0, 4))
        self.source = Choice(_sources, "Choose its column…")
        self.names.setSelectionMode(CellTable.SelectionMode.SingleSelection)
        self.names.itemSelectionChanged.connect(self._show_column)
        self.source.edited.connect(self._match)
        self.codes.changed.connect(self._recode)
        right, both = QVBoxLayout(), QHBoxLayout()
        for widget in (label("In this file, that column is called"), self.source, self.codes):
            right.addWidget(widget)
        both.addWidget(self.names, 2)
        both.addLayout(right, 3)
        self.stack.addLayout(both)

    def explain(self, name: str, explanation: str) -> None:
        describe(self.names, "Columns", "The columns in use come first, then those that differ from the other files.")
        self.source.explain("Its name in this file", "If the column was renamed, choose its name in this file.")
        describe(self.codes, "Codes", "Where a code has changed its meaning, type the code that the other files use.")

    def show_files(self, earlier: jobs.Columns, own: jobs.Columns, in_use: Sequence[str]) -> None:
        self.earlier, self.context = Context(Analysis(), earlier), revised(self.context, columns=own)
        names = [column.name for column in earlier or own if column.name != YEAR_COLUMN]
        self.in_use = [name for name in names if name_key(name) in set(map(name_key, in_use))]
        self._names = self._names or sorted(
            names, key=lambda name: (name not in self.in_use, not self._difference(name))
        )

    def own(self, name: str) -> ColumnSummary | None:
        renamed = {shared: own for own, shared in self.value.rename.items()}
        column = self.context.column(renamed.get(name)) or self.context.column(name)
        return None if column and self.value.rename.get(column.name, name) != name else column

    def doubts(self) -> dict[str, str]:
        return {name: doubt for name in self.in_use if (doubt := self._difference(name))}

    def refresh(self) -> None:
        self.names.show_rows([(name, self._difference(name) or self._settings(name)) for name in self._names])
        if self._names and self.names.currentRow() < 0:
            self.names.selectRow(0)
        self._show_column()

    def _difference(self, name: str) -> str:
        own = self.own(name)
        if name in self.value.absent:
            return ""
        if own and own.levels and (meanings := self.value.recode.get(name)):
            levels: dict[str, int] = {}
            for code, rows in own.levels.items():
                if meaning := meanings.get(code, code):
                    levels[meaning] = levels.get(meaning, 0) + rows
            own = revised(own, levels=levels)
        return difference(own, self.earlier.column(name))

    def _settings(self, name: str) -> str:
        marks = {"Renamed": self.value.rename.values(), "Recoded": self.value.recode, "Left missing": self.value.absent}
        return ", ".join(mark for mark, names in marks.items() if name in names)

    def _selected(self) -> str:
        return self._names[self.names.currentRow()] if self._names else ""

    def _show_column(self) -> None:
        name = self._selected()
        own, meanings = self.own(name), self.value.recode.get(name, {})
        self.source.show_value(_NONE if name in self.value.absent else own and own.name, self.context)
        earlier = self.earlier.column(name)
        shares = code_shares(own, earlier or own) if own else []
        self._codes = [each.code for each in shares]
        self.codes.setColumnHidden(3, not earlier)
        self.codes.show_rows(
            [
                (code, rows, share, "new" if before is None else before, Typed(meanings.get(code, code) or ""))
                for code, rows, share, before in shares
            ]
        )

    def _match(self, own: str) -> None:
        name, file = self._selected(), self.value
        rename = {old: shared for old, shared in file.rename.items() if shared != name}
        if own not in (_NONE, name):
            rename[own] = name
        absent = (*(each for each in file.absent if each != name), *([name] if own == _NONE else []))
        self.edited.emit(replace(file, rename=rename, absent=absent))

    def _recode(self, row: int, _: int, meaning: str) -> None:
        """A blank stands for missing."""
        name = self._selected()
        meanings = self.value.recode.get(name, {}) | {self._codes[row]: meaning or None}
        recode = self.value.recode | {name: {code: new for code, new in meanings.items() if code != new}}
        self.edited.emit(replace(self.value, recode={name: codes for name, codes in recode.items() if codes}))


def _sources(context: Context) -> dict[str, str]:
    return {_NONE: "(It has none: leave it missing)"} | {column.name: column.name for column in context.columns}


class FileDialog(DraftDialog[DataFile]):
    title = "Columns and codes"
    introduction = (
        "Names change between years, and so do meanings: a code can be “every day” one year and “never” the next. "
        "Check each column in use against this file's codebook."
    )
    wanted_size = (900, 580)

    def __init__(
        self, worker: Worker, others: Data, file: DataFile, model_columns: Sequence[str], parent: QWidget
    ) -> None:
        """`others` is the recipe without this file."""
        self.matching = _Matching()
        self._needs_year = any(other.year is not None for other in others.files)
        self._stacked = bool(others.files)
        self._years = {other.year for other in others.files}
        super().__init__(worker, file, (), parent)
        self.setWindowTitle(f"{self.title}: {file.title()}")
        self.ok.setText("Confirm")
        self.ok.setAccessibleName("Confirm")
        self._compare = partial(_compare, others, model_columns)
        self.load(partial(self._compare, file), self._take_files)

    def lines(self) -> Sequence[Line]:
        year = Number(FIRST_YEAR, LAST_YEAR, decimals=1, none="None")
        sheets = Check("Read sheets that are added to this workbook later")
        overlap = "For an export that begins with the last one's final days. Only rows that are clearly copies go."
        return [
            Line("year", "Survey year", f'Fills the column "{YEAR_COLUMN}" for this file\'s rows.', year),
            Line(
                "read_new_sheets",
                "New sheets",
                "They are read as this sheet is.",
                sheets,
                lambda: self.draft.known_sheets,
            ),
            Line(
                "skip_copies", "Rows that an earlier file has", overlap, Check("Leave them out"), lambda: self._stacked
            ),
            Line("", "Columns", "", self.matching, wide=True),
        ]

    def settled(self, before: DataFile, path: str) -> DataFile:
        if any(column.sampled for column in map(self.column, self.draft.rename) if column):
            self.load(partial(self._compare, self.draft), self._take_files)
        return self.draft

    def trial(self) -> Trial:
        require(self.draft.year or not self._needs_year, "Give this file's survey year.")
        doubts = self.matching.doubts()
        lost = [name for name in doubts if not self.matching.own(name)]
        require(not lost, f"This file has no {quoted(lost)}. Choose its name here, or say that it has none.")
        messages = [f"{quoted(doubts)}: the codes differ from the other files. Confirm only if they mean the same."]
        messages = messages if doubts else []
        if self.draft.year and self.draft.year in self._years:
            messages.append(f"Another file has the year {self.draft.year:g} too.")
        return lambda work: [Note("codes_differ", message, severity="warning") for message in messages]

    def _take_files(self, found: tuple[jobs.Columns, jobs.Columns, list[str]]) -> None:
        self.columns = found[1]
        self.matching.show_files(*found)
        self.revise(self.draft)


def _compare(
    others: Data, model_columns: Sequence[str], file: DataFile, work: Work
) -> tuple[jobs.Columns, jobs.Columns, list[str]]:
    in_use = jobs.source_columns(others, model_columns)
    earlier = jobs.columns(others.before(0), in_use, work) if others.files else ()
    alone = Data((replace(file, rename={}, recode={}, year=None),), others.across)
    return earlier, jobs.columns(alone, [*in_use, *file.rename], work), in_use
