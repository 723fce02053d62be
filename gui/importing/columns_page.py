"""The second page: what each column holds, and the questions that only the user can answer."""

import html
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFormLayout, QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWizardPage

from engine.reading.preview import Preview, ShownColumn
from engine.recipe.reading import ColumnType
from engine.timing.date_parts import MONTHS
from gui.importing.cell_view import CellView
from gui.importing.controls import Options, add_row, two_panes, with_automatic
from gui.importing.questions import QuestionBar
from gui.importing.session import ImportSession
from gui.importing.table_page import size_of
from gui.widgets.buttons import button
from gui.widgets.labels import describe, label
from gui.widgets.note_list import NoteList

_TYPES = {"number": "Number", "text": "Category", "date": "Date"}
_DATE_FORMATS = {
    None: "Automatic",
    "day_first": "Day first: 31/01/2024",
    "month_first": "Month first: 01/31/2024",
    "year_first": "Year first: 24-01-31, 20240131",
    "iso_week": "ISO week: 2024-05",
    "epi_week": "Epidemiological week: 2024-05",
    "year_month": "Year, month: 2401, 2024.1",
    "month_year": "Month, year: 0124, 12024",
    "year_quarter": "Year, quarter: 2024-1, 2024.1",
    "year_third": "Year, third: 2024-1 to 2024-3",
    "year_half": "Year, half: 2024-1, 2024-2",
    "local_midnight": "Local midnights, written in UTC",
}
_DECIMALS = {".": "Point (1,234.5)", ",": "Comma (1.234,5)"}
_MONTHS = with_automatic(dict(enumerate(MONTHS, 1)), None)
_YEAR_NAMES = {"end": "2014/15", "start": "2015/16"}
_DATE_DOUBTS = ("ambiguous_date", "shifted_midnight", "years_as_days")
_DAYS = {False: "First day", True: "Last day"}


class ColumnsPage(QWizardPage):
    def __init__(self, session: ImportSession) -> None:
        super().__init__()
        self._session, self._shown = session, Preview()
        self._not_needed: set[str] = set()
        self.setTitle("Check the columns")
        self.setSubTitle("This is how the values will be read. Select a column to change its type.")
        self._make_main()
        two_panes(self, self._make_side(), self.cells, self.summary, self.question, self.cells, self.notes)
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
        self.type = Options(lambda chosen: self._change(type=chosen, date_format=None))
        self.date_format = Options(lambda chosen: self._change(type="date", date_format=chosen))
        self.ends = Options(lambda chosen: self._change(ends=chosen))
        self.year_start = Options(lambda chosen: self._change(year_start=chosen))
        self.year_name = Options(lambda chosen: self._change(year_named_by=chosen))
        self.decimal = Options(lambda mark: self._session.choose(decimal=mark))
        self._form = form = QFormLayout()
        add_row(form, "&Type", self.type, "Codes such as 1, 2, 3 are proposed as a category. Text is a category too.")
        add_row(form, "&Date format", self.date_format, "How the selected column's dates are written.")
        add_row(form, "A week'&s date is its", self.ends, "Holidays, events and joined files follow this.")
        add_row(form, "Y&ear starts in", self.year_start, "For a column of financial years, or of their quarters.")
        add_row(form, "Year 2015 &is", self.year_name, "Whether a financial year is named for its end or its start.")
        add_row(form, "Decimal &mark", self.decimal, "For every column in the file.")
        layout = QVBoxLayout()
        layout.addWidget(self.columns, 1)
        layout.addLayout(form)
        return layout

    def _make_main(self) -> None:
        self.summary, self.cells = label("", "name"), CellView()
        self.notes = NoteList(self, most_height=110)
        self.cells.setSelectionBehavior(CellView.SelectionBehavior.SelectColumns)
        self.cells.selectionModel().currentColumnChanged.connect(lambda index: self._select(index.column()))
        describe(self.cells, "The values as read", "The first rows. Dates are shown as year-month-day.")
        self.skip = button("I will not &use this column", "It stops a run only if the run uses it.", self._skip)
        self.question = QuestionBar(self._answer, self.skip)

    def isComplete(self) -> bool:
        return self._session.is_readable and not self._unsettled() and not self._shown.doubtful_totals

    def _unsettled(self) -> list[ShownColumn]:
        return [column for column in self._shown.columns if column.problem and column.name not in self._not_needed]

    def _selected(self) -> list[str]:
        return [item.text(0) for item in self.columns.selectedItems() or filter(None, [self.columns.currentItem()])]

    def _change(self, **settings: Any) -> None:
        self._session.choose_columns(self._selected(), **settings)

    def _answer(self, settings: dict[str, Any]) -> None:
        """One answer serves every column that has the same question."""
        if "totals" in settings:
            answered = {self._shown.doubtful_totals[0][0]: settings["totals"]}
            self._session.choose(totals=self._session.reading.totals | answered)
        elif "decimal" in settings:
            self._session.choose(**settings)
        else:
            codes = {each.name: each.problem.code for each in self._unsettled() if each.problem}
            first = next(iter(codes.values()))
            self._session.choose_columns([name for name, code in codes.items() if code == first], **settings)

    def _skip(self) -> None:
        self._not_needed.update(column.name for column in self._unsettled()[:1])
        self._show_question()

    def _select(self, at: int) -> None:
        item = self.columns.topLevelItem(at)
        if item and item is not self.columns.currentItem():
            self.columns.setCurrentItem(item)

    def _type_of(self, column: ShownColumn) -> ColumnType:
        proposed = "date" if column.problem and column.problem.code in _DATE_DOUBTS else column.type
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
        self.cells.show_rows(
            preview.value_rows(),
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
        choice, dated = self._session.column_choice(column.name), self._type_of(column) == "date"
        self.date_format.show_options(_DATE_FORMATS, choice.date_format)
        self.date_format.setEnabled(dated)
        self.ends.show_options(with_automatic(_DAYS, column.ends if choice.ends is None else None), choice.ends)
        self.year_start.show_options(_MONTHS, choice.year_start)
        self.year_name.show_options(_YEAR_NAMES, choice.year_named_by)
        asked = column.problem and column.problem.code
        self._form.setRowVisible(self.ends, not column.codes)
        self._form.setRowVisible(self.year_start, not dated or bool(choice.year_start) or asked == "financial_year")
        self._form.setRowVisible(self.year_name, (choice.year_start or 1) > 1)
        self.cells.selectColumn(at)
        self.notes.show_notes(
            [*column.notes, *(note for each in self._shown.columns if each is not column for note in each.notes)]
        )

    def _show_question(self) -> None:
        column = next(iter(self._unsettled()), None)
        totals = next((note for _, note in self._shown.doubtful_totals), None)
        self.question.show_note(self._shown.problem or (column.problem if column else totals))
        self.skip.setVisible(column is not None)
        if column:
            self._select(self._shown.columns.index(column))
        self.completeChanged.emit()
