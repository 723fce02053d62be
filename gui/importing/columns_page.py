"""The second page: what each column holds, and the questions that only the user can answer."""

import html
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFormLayout, QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget, QWizardPage

from engine.reading.preview import Preview, ShownColumn, ShownRow
from engine.recipe.reading import ColumnReading, ColumnType, DateFormat
from gui.importing.cell_view import CellView
from gui.importing.controls import Options, add_row, two_panes, with_automatic
from gui.importing.session import ImportSession
from gui.importing.table_page import size_of
from gui.widgets.buttons import button
from gui.widgets.labels import describe, label
from gui.widgets.layouts import across
from gui.widgets.note_list import NoteList
from gui.widgets.problem_label import ProblemLabel

_TYPES = {"number": "Number", "text": "Category", "date": "Date"}
_DATE_FORMATS = {
    None: "Automatic",
    "day_first": "Day first: 31/01/2024",
    "month_first": "Month first: 01/31/2024",
    "year_first": "Year first: 24-01-31, 20240131",
    "iso_week": "ISO week: 2024-05",
    "epi_week": "Epidemiological week: 2024-05",
}
_DECIMALS = {".": "Point (1,234.5)", ",": "Comma (1.234,5)"}
_QUESTIONS = {"ambiguous_date": "Which comes first?", "ambiguous_number": "Which is the decimal mark?"}


class ColumnsPage(QWizardPage):
    def __init__(self, session: ImportSession) -> None:
        super().__init__()
        self._session, self._shown = session, Preview()
        self._not_needed: set[str] = set()
        self.setTitle("Check the columns")
        self.setSubTitle("This is how the values will be read. Select a column to change its type.")
        side, answers = self._make_side(), self._make_main()
        two_panes(self, side, self.cells, self.summary, self.problem, answers, self.cells, self.notes)
        session.changed.connect(self._refresh)

    def _make_side(self) -> QVBoxLayout:
        self.columns = QTreeWidget()
        self.columns.setRootIsDecorated(False)
        self.columns.setHeaderLabels(["Column", "Type", "Missing"])
        self.columns.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.columns.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.columns.header().setStretchLastSection(False)
        self.columns.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for section, widest in ((1, "Category  "), (2, "000,000 ")):
            self.columns.setColumnWidth(section, self.fontMetrics().horizontalAdvance(widest) + 16)
        self.columns.currentItemChanged.connect(self._show_column)
        describe(self.columns, "Columns", "Select one column, or several with Shift or Ctrl, to change the type.")
        self.type = Options(self._choose_type)
        self.date_format = Options(self._choose_date_format)
        self.decimal = Options(lambda mark: self._session.choose(decimal=mark))
        form = QFormLayout()
        add_row(form, "&Type", self.type, "Codes such as 1, 2, 3 are proposed as a category. Text is a category too.")
        add_row(form, "&Date format", self.date_format, "How the selected column's dates are written.")
        add_row(form, "Decimal &mark", self.decimal, "For every column in the file.")
        layout = QVBoxLayout()
        layout.addWidget(self.columns, 1)
        layout.addLayout(form)
        return layout

    def _make_main(self) -> QWidget:
        """Returns the row of answers."""
        session = self._session
        self.summary, self.problem, self.cells = label("", "name"), ProblemLabel(), CellView()
        self.notes = NoteList(self, most_height=110)
        self.cells.setSelectionBehavior(CellView.SelectionBehavior.SelectColumns)
        self.cells.selectionModel().currentColumnChanged.connect(lambda index: self._select(index.column()))
        describe(self.cells, "The values as read", "The first rows. Dates are shown as year-month-day.")
        self.answers = {
            "ambiguous_date": (
                button("Da&y first", "03/04/2020 is 3 April.", lambda: self._answer_dates("day_first")),
                button("M&onth first", "03/04/2020 is 4 March.", lambda: self._answer_dates("month_first")),
            ),
            "ambiguous_number": (
                button("Decimal &point", "1.234 is just over one.", lambda: session.choose(decimal=".")),
                button("Decimal &comma", "1,234 is just over one.", lambda: session.choose(decimal=",")),
            ),
        }
        self.skip = button("I will not &use this column", "It stops a run only if the run uses it.", self._skip)
        choices = across(row := QWidget(self))
        for widget in (*(each for pair in self.answers.values() for each in pair), self.skip):
            choices.addWidget(widget)
        choices.addStretch()
        return row

    def isComplete(self) -> bool:
        return self._session.is_readable and not self._unsettled()

    def _unsettled(self) -> list[ShownColumn]:
        return [column for column in self._shown.columns if column.problem and column.name not in self._not_needed]

    def _selected(self) -> list[str]:
        return [item.text(0) for item in self.columns.selectedItems() or filter(None, [self.columns.currentItem()])]

    def _choose_type(self, chosen: ColumnType) -> None:
        self._session.choose_columns(self._selected(), ColumnReading(chosen))

    def _choose_date_format(self, chosen: DateFormat | None) -> None:
        self._session.choose_columns(self._selected(), ColumnReading("date", chosen))

    def _answer_dates(self, order: DateFormat) -> None:
        """One answer serves the whole file."""
        doubtful = [each.name for each in self._unsettled() if each.problem and each.problem.code == "ambiguous_date"]
        self._session.choose_columns(doubtful, ColumnReading("date", order))

    def _skip(self) -> None:
        self._not_needed.update(column.name for column in self._unsettled()[:1])
        self._show_question()

    def _select(self, at: int) -> None:
        item = self.columns.topLevelItem(at)
        if item and item is not self.columns.currentItem():
            self.columns.setCurrentItem(item)

    def _type_of(self, column: ShownColumn) -> ColumnType:
        proposed = "date" if column.problem and column.problem.code == "ambiguous_date" else column.type
        proposed = "number" if column.problem and column.problem.code == "ambiguous_number" else proposed
        return self._session.column_choice(column.name).type or ("text" if column.codes else proposed)

    def _refresh(self) -> None:
        preview = self._session.preview
        if not self._session.busy and preview is not self._shown:
            self._shown = preview
            self._show_columns(preview)
            self._show_question()
        self.completeChanged.emit()

    def _show_columns(self, preview: Preview) -> None:
        self.summary.setText(size_of(preview))
        self.decimal.show_options(with_automatic(_DECIMALS, preview.decimal), self._session.reading.decimal)
        types = [_TYPES[self._type_of(column)] for column in preview.columns]
        with QSignalBlocker(self.columns):
            listed = [
                item.text(0)
                for at in range(self.columns.topLevelItemCount())
                if (item := self.columns.topLevelItem(at))
            ]
            if listed != [column.name for column in preview.columns]:
                self.columns.clear()
                self.columns.addTopLevelItems([QTreeWidgetItem([column.name]) for column in preview.columns])
                self._select(0)
            for at, column in enumerate(preview.columns):
                if item := self.columns.topLevelItem(at):
                    item.setToolTip(0, f"<p>{html.escape(column.name)}</p>")
                    item.setText(1, types[at] + " ?" * bool(column.problem))
                    item.setText(2, f"{column.missing:,}" if column.missing else "")
        values = zip(*(column.values for column in preview.columns), strict=False)
        self.cells.show_rows(
            [ShownRow(*row) for row in zip(preview.row_numbers, values, strict=False)],
            [column.name for column in preview.columns],
            numeric={at for at, kind in enumerate(types) if kind == _TYPES["number"]},
        )
        self._show_column()

    def _show_column(self) -> None:
        at = self.columns.currentIndex().row()
        if not 0 <= at < len(self._shown.columns):
            return
        column = self._shown.columns[at]
        self.type.show_options(_TYPES, self._type_of(column))
        self.date_format.show_options(_DATE_FORMATS, self._session.column_choice(column.name).date_format)
        self.date_format.setEnabled(self._type_of(column) == "date")
        self.cells.selectColumn(at)
        self.notes.show_notes(
            [*column.notes, *(note for each in self._shown.columns if each is not column for note in each.notes)]
        )

    def _show_question(self) -> None:
        column = next(iter(self._unsettled()), None)
        note = self._shown.problem or (column.problem if column else None)
        if note and note.code in _QUESTIONS:  # The advice that follows its first sentence is for a batch run.
            message = f"{note.message.rpartition(' Choose ')[0]} {_QUESTIONS[note.code]}"
            note = replace(note, message=message, severity="warning")
        self.problem.show_note(note)
        for code, buttons in self.answers.items():
            for each in buttons:
                each.setVisible(bool(note and note.code == code))
        self.skip.setVisible(column is not None)
        if column:
            self._select(self._shown.columns.index(column))
        self.completeChanged.emit()
