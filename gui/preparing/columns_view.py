"""Every prepared column in a line, and the selected one in full."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from engine.data.summary import ColumnSummary
from engine.text.phrases import counted, listed
from gui.panels.levels import hint, listed_values, with_code
from gui.preparing import jobs
from gui.widgets.cell_table import CellTable
from gui.widgets.labels import describe, label

_ROOM_FOR_ALL = 320


class ColumnsView(QWidget):
    """`detail` has room for the buttons that work on the selected column."""

    selected = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._columns: jobs.Columns = ()
        self._shown: list[ColumnSummary] = []
        self._search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self.names = CellTable(["Column", "Holds", "Missing"])
        self._values = CellTable(["Value", "Rows", "Share", ""])
        self._title, self._facts = label("", "heading"), label("", "hint")
        self._title.setMinimumWidth(1)
        self.names.setMinimumWidth(200)
        self._search.setAcceptDrops(False)
        self.names.setSelectionMode(CellTable.SelectionMode.SingleSelection)
        describe(self._search, "Find a column", "Lists only the columns whose name contains this.")
        describe(self.names, "Columns", "The columns after every step. Select one to see its values.")
        describe(self._values, "Values", "The selected column's values, in the rows that the filters keep.")
        self._search.textChanged.connect(lambda: self.show_columns(self._columns))
        self.names.itemSelectionChanged.connect(self._show_selected)
        left, self.detail, both = QVBoxLayout(), QVBoxLayout(), QHBoxLayout(self)
        for widget in (label("Columns", "heading"), self._search, self.names):
            left.addWidget(widget)
        for widget in (self._title, self._facts, self._values):
            self.detail.addWidget(widget)
        both.setContentsMargins(0, 0, 0, 0)
        both.setSpacing(14)
        for side in (left, self.detail):
            side.setSpacing(6)
            both.addLayout(side, 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow window, the names matter most."""
        super().resizeEvent(event)
        self.names.setColumnHidden(1, self.names.width() < _ROOM_FOR_ALL)

    def current(self) -> ColumnSummary | None:
        row = self.names.currentRow()
        return self._shown[row] if 0 <= row < len(self._shown) else None

    def show_columns(self, columns: jobs.Columns) -> None:
        """A column that a step has just made is selected, or else the selection stays."""
        known, current = {column.name for column in self._columns}, self.current()
        new = [column.name for column in columns if column.name not in known]
        wanted = new[0] if known and len(new) == 1 else current and current.name
        self._columns = columns
        self._shown = [column for column in columns if self._search.text().casefold() in column.name.casefold()]
        self.names.show_rows([(each.name, _holds(each), each.missing / max(each.rows, 1)) for each in self._shown])
        self.names.selectRow(next((row for row, each in enumerate(self._shown) if each.name == wanted), 0))
        self._show_selected()

    def _show_selected(self) -> None:
        column = self.current()
        self._title.setText(column.name if column else "")
        self._facts.setText(_facts(column) if column else "")
        answers = max(column.rows - column.missing, 1) if column else 1
        values = listed_values(column).items()
        self._values.show_rows(
            [(with_code(column, each), rows, rows / answers, hint(column, each)) for each, rows in values]
        )
        self.selected.emit()


def _holds(column: ColumnSummary) -> str:
    if column.categorical:
        return counted(column.distinct, "code" if column.kind == "number" and not column.codes else "group")
    return {"number": "Numbers", "date": "Dates", "text": "Text"}[column.kind]


def _facts(column: ColumnSummary) -> str:
    facts = [
        f"{counted(column.rows, 'row')}, {column.missing:,} missing, {counted(column.distinct, 'different value')}."
    ]
    if column.suppressed:
        facts.append(f"{column.suppressed:,} of the missing are suppressed.")
    if column.kind == "date" and column.distinct:
        facts.append(f"From {column.minimum} to {column.maximum}.")
    elif column.mean is not None and not column.categorical:
        facts.append(f"From {column.minimum:.10g} to {column.maximum:.10g}, with a mean of {column.mean:.6g}.")
    if column.likely_missing:
        facts.append(f"{listed(column.likely_missing)} may mean missing: check the codebook.")
    if column.sampled:
        facts.append("These are the first rows of each file, unfiltered.")
    return " ".join(facts)
