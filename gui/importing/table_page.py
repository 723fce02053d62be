"""The first page: where in the file the table is."""

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QSpinBox, QWizardPage

from engine.reading.preview import Preview
from engine.text.phrases import counted
from gui.importing.cell_view import CellView
from gui.importing.controls import Options, add_row, two_panes, with_automatic
from gui.importing.questions import QuestionBar
from gui.importing.session import ImportSession
from gui.widgets.buttons import button
from gui.widgets.labels import describe, label
from gui.widgets.note_list import NoteList

_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar ( | )", " ": "Spaces"}
_ENDS = {
    "totals_and_notes": "Before totals and notes",
    "blank_row": "At the first blank row",
    "last_row": "At the very last row",
}
_ENCODINGS = {
    "utf_8": "UTF-8",
    "cp1252": "Western European",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16 with no mark",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "mac_roman": "Western (old Mac)",
    "cp850": "Western (DOS)",
}
_KEY = Qt.ItemDataRole.UserRole


class TablePage(QWizardPage):
    def __init__(self, session: ImportSession) -> None:
        super().__init__()
        self._session, self._shown = session, Preview()
        self.setTitle("Find the table")
        self.setSubTitle("Check that the header and the rows of data are the right ones. Faded rows are left out.")
        self._make_controls(session)
        self.summary, self.cells = label("", "name"), CellView()
        self.question = QuestionBar(lambda settings: self._choose_header_rows(settings["header_rows"]))
        self.notes = NoteList(self, most_height=110)
        describe(self.cells, "The file's cells", "The file as it is, with the header in bold and unused rows faded.")
        two_panes(self, self._form, self.cells, self.summary, self.question, self.cells, self.notes)
        session.changed.connect(self._refresh)
        self._show_controls(self._shown)

    def _make_controls(self, session: ImportSession) -> None:
        self.member = Options(lambda member: session.start_over(member=member, sheet=None))
        self.sheet = Options(lambda sheet: session.start_over(sheet=sheet))
        self.table = Options(session.start_over)
        self.header_row = QSpinBox(minimum=1, maximum=9_999_999)
        self.header_row.valueChanged.connect(lambda row: session.ask(header_row=row - 1))
        self.header_rows = QSpinBox(maximum=10)
        self.header_rows.setSpecialValueText("None")
        for box in (self.header_row, self.header_rows):
            box.setKeyboardTracking(False)
        self.header_rows.valueChanged.connect(self._choose_header_rows)
        self.end = Options(lambda end: session.choose(end=end))
        self.end_text = QLineEdit(session.reading.end_text or "", placeholderText="A row's first words")
        self.end_text.textChanged.connect(lambda text: session.choose(end_text=text.strip() or None))
        self.separator = Options(lambda separator: session.start_over(separator=separator))
        self.encoding = Options(lambda encoding: session.start_over(encoding=encoding))
        self.short_rows = QCheckBox("&Lines may end early")
        self.short_rows.setChecked(session.reading.short_rows)
        self.short_rows.toggled.connect(lambda allowed: session.choose(short_rows=allowed))
        describe(self.short_rows, "Lines may end early", "Cells that are left off the end of a line count as missing.")
        self.stack = QListWidget()
        self.stack.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.stack.itemChanged.connect(self._choose_stack)
        describe(self.stack, "Also stack", "Tick other sheets or tables with the same columns, to read them as one.")
        self._stack_title = label("Also stack under it:")
        self.stack_all = button("Tick or clear &all", "Every sheet and table in the list.", self._tick_all)

        self._form = form = QFormLayout()
        add_row(form, "F&ile", self.member, "The file to read from this archive.")
        add_row(form, "&Sheet", self.sheet, "The sheet that holds the table.")
        add_row(form, "&Table", self.table, "There are several tables here. Choose the one to read.")
        add_row(form, "&Header on row", self.header_row, "Saved as the header's text, so it may move in a later file.")
        add_row(form, "Header &rows", self.header_rows, "How many rows the header takes. Their texts are joined.")
        add_row(form, "Table &ends", self.end, "Saved as a rule, so that a longer file is read whole.")
        add_row(form, "&Or stops at", self.end_text, "The table stops before the first row that starts with this text.")
        add_row(form, "Se&parator", self.separator, "The character between the cells of a line.")
        add_row(form, "En&coding", self.encoding, "Change this if letters with accents, or other scripts, look wrong.")
        for widget in (self.short_rows, self._stack_title, self.stack, self.stack_all):
            form.addRow(widget)

    def isComplete(self) -> bool:
        return self._session.is_readable

    def _choose_header_rows(self, count: int) -> None:
        self._session.ask(
            reading=replace(self._session.reading, header_rows=count), header_row=self.header_row.value() - 1
        )

    def _stack_items(self) -> list[QListWidgetItem]:
        return [self.stack.item(at) for at in range(self.stack.count())]

    def _choose_stack(self) -> None:
        ticked = [item.data(_KEY) for item in self._stack_items() if item.checkState() == Qt.CheckState.Checked]
        self._session.ask(
            more_sheets=tuple(key for key in ticked if isinstance(key, str)),
            more_tables=tuple(key for key in ticked if isinstance(key, int)),
        )

    def _tick_all(self) -> None:
        every = all(item.checkState() == Qt.CheckState.Checked for item in self._stack_items())
        with QSignalBlocker(self.stack):
            for item in self._stack_items():
                item.setCheckState(Qt.CheckState.Unchecked if every else Qt.CheckState.Checked)
        self._choose_stack()

    def _refresh(self) -> None:
        self.completeChanged.emit()
        preview, before = self._session.preview, self._shown
        if self._session.busy or preview is before:
            return
        self._shown = preview
        self._show_controls(preview)
        self.summary.setText(size_of(preview))
        self.question.show_note(preview.problem)
        self.notes.show_notes(preview.notes)
        self.cells.show_rows(preview.rows, used=preview.table_columns)
        top = next((at for at, row in enumerate(preview.rows) if row.role == "header"), 0)
        self.cells.verticalScrollBar().setValue(max(0, top - 3) if top > 10 else 0)

    def _show_controls(self, preview: Preview) -> None:
        reading = self._session.reading
        self.member.show_options({name: name for name in preview.members}, preview.member)
        self.sheet.show_options({name: name for name in preview.sheets}, preview.sheet)
        self.table.show_options(dict(enumerate(preview.tables)), preview.table)
        self.end.show_options(_ENDS, reading.end)
        self.separator.show_options(with_automatic(_SEPARATORS, preview.separator), reading.separator)
        self.encoding.show_options(with_automatic(_ENCODINGS, preview.encoding), reading.encoding)
        for box, value in ((self.header_row, preview.header_row + 1), (self.header_rows, preview.header_rows)):
            with QSignalBlocker(box):
                box.setValue(value)
        self._show_stack(preview)
        has_grid = preview.kind in ("text", "workbook")
        for visible, controls in (
            (preview.members, [self.member]),
            (preview.sheets, [self.sheet]),
            (preview.tables[1:], [self.table]),
            (has_grid, [self.header_row, self.header_rows, self.end, self.end_text]),
            (preview.kind == "text", [self.separator, self.short_rows]),
            (preview.kind in ("text", "package"), [self.encoding]),
            (self.stack.count(), [self._stack_title, self.stack, self.stack_all]),
        ):
            for control in controls:
                self._form.setRowVisible(control, bool(visible))

    def _show_stack(self, preview: Preview) -> None:
        others: dict[int | str, str] = {at: title for at, title in enumerate(preview.tables) if at != preview.table}
        others = (others if preview.tables[1:] else {}) | {
            name: name for name in preview.data_sheets if name != preview.sheet
        }
        ticked = (*preview.more_sheets, *self._session.request.more_tables)
        with QSignalBlocker(self.stack):
            if [item.text() for item in self._stack_items()] != list(others.values()):
                self.stack.clear()
                self.stack.addItems(list(others.values()))
            for item, key in zip(self._stack_items(), others, strict=True):
                item.setData(_KEY, key)
                item.setCheckState(Qt.CheckState.Checked if key in ticked else Qt.CheckState.Unchecked)


def size_of(preview: Preview) -> str:
    if not preview.readings:
        return ""
    columns, rows = counted(len(preview.columns), "column"), counted(preview.row_count, "row")
    size = (
        f"{rows} and {columns}" if preview.complete else f"{columns}. The file is large, so its first {rows} are shown"
    )
    more = len(preview.readings) - 1
    return f"{size}, with {counted(more, 'more table')} to stack." if more else f"{size}."
