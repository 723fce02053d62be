"""The Data page: the files, how they are combined, and the rows that result."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QGridLayout, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from engine.common.problems import Note
from engine.data.profiling.proposals import is_call_log, look_yearly, year_in_name
from engine.recipe.data import Across, DataFile
from engine.text.phrases import counted
from gui.document import Document
from gui.preparing import jobs
from gui.preparing.dialogs.across import AcrossDialog
from gui.preparing.dialogs.file import FileDialog
from gui.preparing.dialogs.join import JoinDialog
from gui.preparing.dialogs.series import CountDialog
from gui.preparing.dialogs.years import YearsDialog
from gui.preparing.file_list import FileList
from gui.preparing.page import RecipePage
from gui.preparing.rows_view import RowsView
from gui.widgets.buttons import button
from gui.widgets.labels import describe, label
from gui.widgets.layouts import across
from gui.widgets.note_list import NoteList
from gui.widgets.problem_label import ProblemLabel
from gui.widgets.tab_order import tab_in_layout_order
from gui.worker import Worker

_SIDE_WIDTH = 400
_IS_A_LOG = Note("call_log", "Each row seems to be one call. Count them, or join the media figures, which does it too.")


class DataPage(RecipePage):
    def __init__(self, document: Document, worker: Worker, parent: QWidget | None = None) -> None:
        super().__init__(document, worker, parent)
        self.files, self.note_list, self.rows = FileList(self), NoteList(self, most_height=150), RowsView(self)
        self._size = label("", "hint")
        self._every_row = QCheckBox("Show every row of the columns in use")
        describe(self._every_row, self._every_row.text(), "Large files are read in full only for the columns in use.")
        self._every_row.toggled.connect(self.refresh)
        self.files.currentRowChanged.connect(self._enable)
        self.files.itemActivated.connect(self._open_settings)
        self._count = button("Count the calls…", "Turns the log into a count for each period.", self._count_calls)
        self._log_offer = QWidget(self)
        offer, says = across(self._log_offer), ProblemLabel()
        says.show_note(_IS_A_LOG)
        offer.addWidget(says, 1)
        offer.addWidget(self._count)
        self._lay_out()
        self.refresh()

    def add_files(self, paths: Sequence[Path]) -> None:
        self.import_files(paths, self._append, self.data.files)

    def refresh(self) -> None:
        notes = self.notes()
        self.files.show_files(self.data, notes)
        self.note_list.show_notes(notes)
        sampled = bool(self.review and self.review.dataset and self.review.dataset.sampled)
        self._every_row.setVisible(sampled and self.checked is not None)
        shown = self.checked if sampled and self.checked and self._every_row.isChecked() else self.review
        dataset = shown.dataset if shown else None
        self.rows.show_dataset(dataset)
        if dataset is None:
            self._size.setText("" if self.data.files else "Add a file, or drop one on this window.")
        elif dataset.sampled:
            self._size.setText(f"The first rows of each file, unfiltered; {counted(len(dataset.variables), 'column')}")
        else:
            kept = int(dataset.keep.sum())
            rows = counted(len(dataset), "row") + (f", of which {kept:,} are kept" if kept < len(dataset) else "")
            self._size.setText(f"{rows}; {counted(len(dataset.variables), 'column')}")
        self._log_offer.setVisible(self.suits("counts") and bool(self.review and is_call_log(self.review.columns)))
        self._enable()

    def _lay_out(self) -> None:
        add = button("Add files…", "Adds files or sheets, stacked under those here.", self._choose_and_add)
        next_year = button(
            "Add next year's file…", "Asks for its year, and has you confirm its codes.", self._add_next_year
        )
        self._replace = button(
            "Replace…", "Swaps in a corrected, longer or moved file. Every setting stays.", self._swap
        )
        self._settings = button(
            "Columns and codes…", "Matches renamed columns, and recodes this file alone.", self._open_settings
        )
        self._across = button("Columns into rows…", "For weeks or years that run across the columns.", self._turn)
        self._for_selected = [
            self._replace,
            button("Remove", "Takes the file out of the analysis. It stays on disk.", self._remove),
            button("How it is read…", "Reopens the import wizard for this file.", self._reread),
            self._settings,
        ]
        years = button("Survey years…", "Gives each file its year.", self._set_years)
        join = button("Join media figures…", "Brings in another file's figures by date.", self.join_files)
        combining = [years, join, self._across]
        self._for_any = {next_year: "survey", years: "survey", join: "counts", self._across: None}
        side = QWidget(self)
        side.setMaximumWidth(_SIDE_WIDTH)
        left = QVBoxLayout(side)
        left.setContentsMargins(0, 0, 0, 0)
        left.addWidget(label("Files", "heading"))
        left.addLayout(_in_a_row([add, next_year]))
        left.addWidget(self.files, 1)
        left.addLayout(_in_pairs(self._for_selected))
        left.addWidget(label("Combine", "heading"))
        left.addLayout(_in_a_row(combining))
        top, right, both = QHBoxLayout(), QVBoxLayout(), QHBoxLayout(self)
        top.addWidget(label("Rows", "heading"))
        top.addWidget(self._size, 1)
        top.addWidget(self._every_row)
        right.addLayout(top)
        right.addWidget(self._log_offer)
        right.addWidget(self.note_list)
        right.addWidget(self.rows, 1)
        both.setSpacing(14)
        both.addWidget(side, 2)
        both.addLayout(right, 3)
        tab_in_layout_order(self)

    def _enable(self) -> None:
        entry = self.files.selected()
        for each in self._for_selected:
            each.setEnabled(entry is not None)
        for each, question in self._for_any.items():
            each.setVisible(self.suits(question))
            each.setEnabled(bool(self.data.files))
        _retitle(self._replace, "Locate…" if entry and not entry.file.exists() else "Replace…")
        _retitle(self._settings, "Columns and codes…" if not entry or entry.join is None else "Edit the join…")
        _retitle(self._across, "Undo columns into rows" if self.data.across else "Columns into rows…")

    def _count_calls(self) -> None:
        self.add_step(CountDialog.first_draft(self.review.columns if self.review else (), None), CountDialog)

    def _choose_and_add(self) -> None:
        self.add_files(self.choose_files("Choose data files"))

    def _append(self, files: tuple[DataFile, ...]) -> None:
        dated = any(file.year is not None for file in self.data.files)
        self.change(replace(self.data, files=self.data.files + files), "add files")
        # Unasked, the interviews' own year would be proposed as the time, and some fall in the next one.
        if dated or (look_yearly(self.data.files) and not self.document.analysis.counts):
            self._set_years()

    def _add_next_year(self) -> None:
        def confirm(files: tuple[DataFile, ...]) -> None:
            file, years = files[0], [other.year for other in self.data.files if other.year]
            year = year_in_name(file.path, file.reading.sheet) or (max(years) + 1 if years else None)
            # Last year's names are the likeliest, but its recodes are never assumed.
            self._confirm(replace(file, year=year, rename=self.data.files[-1].rename), len(self.data.files), files[1:])

        self.import_files(self.choose_files("Choose next year's file")[:1], confirm, self.data.files)

    def _confirm(self, file: DataFile, place: int, further: tuple[DataFile, ...] = ()) -> None:
        before, after = self.data.files[:place], self.data.files[place + 1 :]
        others = replace(self.data, files=before + after)
        dialog = FileDialog(self.worker, others, file, self.document.analysis.columns(), self)

        def keep() -> None:
            self.change(replace(self.data, files=(*before, dialog.draft, *further, *after)), "change a file")
            if len({each.year is None for each in self.data.files}) > 1:
                self._set_years()

        dialog.accepted.connect(keep)
        dialog.open()

    def _open_settings(self) -> None:
        if entry := self.files.selected():
            if entry.join is None:
                self._confirm(entry.file, entry.place)
            else:
                self.edit_step(entry.join, JoinDialog)

    def _set_years(self) -> None:
        dialog = YearsDialog(self.worker, self.data.files, self)
        dialog.accepted.connect(lambda: self.change(replace(self.data, files=dialog.draft), "set the years"))
        dialog.open()

    def _swap(self) -> None:
        entry = self.files.selected()
        if not entry or not (paths := self.choose_files(f"Choose the file to use for {entry.file.title()}")):
            return
        file, new = entry.file, paths[0]
        year, old_year = year_in_name(str(new), None), year_in_name(file.path, None)
        if not file.exists():
            self._locate(Path(file.path), new)
        elif entry.join is None and file.year and file.year == old_year and year not in (None, old_year):
            self._confirm(replace(file.at(new), year=year), entry.place)  # It must not pass as the old file's year.
        else:
            before = self.data
            self.change(before.with_path(file.path, new), "replace a file")
            job = partial(jobs.changes_between, before, self.data, self.document.analysis.columns())
            self.fetch(job, lambda note: self.show_problem(note) if note else None)

    def _locate(self, old: Path, new: Path) -> None:
        """Files that sat together have moved together."""
        data = self.data.with_path(str(old), new, moved=True)
        for lost in (Path(file.path) for file in self.data.each_file() if not file.exists()):
            if lost.parent == old.parent and (beside := new.with_name(lost.name)).exists():
                data = data.with_path(str(lost), beside, moved=True)
        self.change(data, "locate a file")

    def _remove(self) -> None:
        if entry := self.files.selected():
            self.change(entry.replaced_by(self.data, ()), "remove a file")

    def _reread(self) -> None:
        if not (entry := self.files.selected()):
            return

        def keep(files: tuple[DataFile, ...]) -> None:
            # Sheets that are read because they are new must stay new.
            book = entry.file if entry.file.read_new_sheets or not entry.file.known_sheets else files[-1]
            *others, last = (replace(entry.file, reading=file.reading, known_sheets=None) for file in files)
            last = replace(last, known_sheets=book.known_sheets, read_new_sheets=book.read_new_sheets)
            self.change(entry.replaced_by(self.data, (*others, last)), "change how a file is read")

        self.import_files([Path(entry.file.path)], keep, reading=entry.file.reading)

    def _turn(self) -> None:
        def show(layout: tuple[jobs.Columns, Across, bool]) -> None:
            columns, turning, _ = layout
            dialog = AcrossDialog(self.worker, self.data, turning, columns, self)
            dialog.accepted.connect(lambda: self.change(replace(self.data, across=dialog.draft), "turn columns"))
            dialog.open()

        if self.data.across:
            self.change(replace(self.data, across=None), "turn columns back")
        else:
            self.fetch(partial(jobs.propose_across, self.data), show)


def _in_pairs(buttons: Sequence[QPushButton]) -> QGridLayout:
    grid = QGridLayout()
    for place, each in enumerate(buttons):
        grid.addWidget(each, *divmod(place, 2))
        grid.setColumnStretch(place % 2, 1)
    return grid


def _in_a_row(buttons: Sequence[QPushButton]) -> QBoxLayout:
    """Which leaves no hole where one is hidden."""
    row = across()
    for each in buttons:
        row.addWidget(each, 1)
    return row


def _retitle(control: QPushButton, text: str) -> None:
    control.setText(text)
    control.setAccessibleName(text)
