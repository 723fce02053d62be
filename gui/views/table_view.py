"""One result table, with its title and footnotes. A click on a heading sorts by that column."""

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QFontMetrics, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from engine.export.pasting import pasted_forms
from engine.results.formats import cell_texts, footnotes, printable, telling_rows
from engine.results.tables import Table
from engine.text.phrases import counted
from gui.views.block import Block, briefing_tick
from gui.views.contents import Entry
from gui.views.desk import Desk
from gui.views.grid import Grid, RowLabels
from gui.views.prose import Prose
from gui.views.table_model import ARROWS, WRAPPED, TableModel
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import across, downward

_PADDING = 22
_WIDEST = 380
_MOST_WHOLE_ROWS = 40  # A longer table scrolls by itself, and shows this many:
_SCROLLING_ROWS = 12


class TableView(Block):
    usual_height = 320
    widest = 1800

    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(desk, parent)
        self.title, self.footnotes, self._count = label("", "item title"), Prose(desk, "hint"), label("", "hint")
        self.copy_button = button(
            "Copy", "Copies the selected cells, or the whole table, for Excel or Word.", self.copy, "link"
        )
        self.briefing = briefing_tick()
        self.unfold = button("Show more columns", "Shows the technical columns too.", self._unfold, "link")
        self._unfolded = False
        self.model = TableModel(self)
        self.grid = Grid(self.model, self)
        self.row_labels = RowLabels(self.model, self.grid)
        under = across(spacing=8)
        under.addWidget(self.copy_button)
        under.addWidget(self.briefing)
        under.addWidget(self.unfold)
        under.addWidget(self._count, 1)
        layout = downward(self, spacing=4)
        layout.addWidget(self.title)
        layout.addWidget(self.grid, 0, Qt.AlignmentFlag.AlignLeft)
        layout.addWidget(self.footnotes)
        layout.addLayout(under)
        self.briefing.clicked.connect(lambda wanted: desk.put_in_briefing(self.model.table, wanted))
        self.model.renamed.connect(desk.rename, Qt.ConnectionType.QueuedConnection)  # Once its editor has closed.
        self.model.layoutChanged.connect(self._size_rows)
        self.model.layoutChanged.connect(self.row_labels.follow)

    def fill(self, entry: Entry) -> None:
        table = entry.items[0]
        assert isinstance(table, Table)
        bars = (self.grid.horizontalScrollBar(), self.grid.verticalScrollBar())
        place = [bar.value() for bar in bars]
        self.model.show_table(table)
        self.title.setText(printable(table.title))
        self.footnotes.say("\n".join(footnotes(table)))
        self._count.setText(f"{len(table):,} rows" if len(table) > _MOST_WHOLE_ROWS else "")
        self.briefing.setVisible(bool(entry.in_briefing))
        self.briefing.setChecked(any(entry.in_briefing))
        self.grid.setAccessibleName(table.title)
        self.grid.setVisible(len(table) > 0)
        self._size_columns()
        self.grid.updateGeometries()
        for bar, value in zip(bars, place, strict=True):
            bar.setValue(value)

    def fit(self, screenful: int) -> None:
        """As wide as its columns and as tall as its rows, so that it scrolls only where it must."""
        grid, policy = self.grid, Qt.ScrollBarPolicy
        long, bar = len(self.model.rows) > _MOST_WHOLE_ROWS, grid.verticalScrollBar().sizeHint().width()
        self._fold_to(self.width() - bar * long)
        width = grid.horizontalHeader().length() + bar * long
        wide, rows = width > self.width(), grid.verticalHeader()
        height = _SCROLLING_ROWS * rows.defaultSectionSize() if long else rows.length()
        grid.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOn if long else policy.ScrollBarAlwaysOff)
        grid.setHorizontalScrollBarPolicy(policy.ScrollBarAlwaysOn if wide else policy.ScrollBarAlwaysOff)
        grid.setFixedSize(min(width, self.width()), grid.horizontalHeader().height() + height + bar * wide)
        self.row_labels.follow()

    def set_current(self, current: bool) -> None:
        self.copy_button.setEnabled(current)

    def copy(self) -> None:
        """A block of several cells goes as it is; otherwise the whole table goes, with its headings."""
        table, selection = self.model.table, self.grid.selectionModel().selection()
        rows, columns = self.model.rows, self.model.columns
        if selection.count() and (block := selection.first()).width() * block.height() > 1:
            places = (place for place in range(block.left(), block.right() + 1) if not self.grid.isColumnHidden(place))
            rows, columns = rows[block.top() : block.bottom() + 1], tuple(columns[place] for place in places)
        self.desk.worker.submit(
            lambda work: pasted_forms(table, rows, columns, len(rows) == len(table), work),
            _put_on_clipboard,
            label="Copying the table",
            channel="copy",
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_button.click()
        else:
            super().keyPressEvent(event)

    def _fold_to(self, room: int) -> None:
        """Columns of detail give way, the last first, until the user asks for them."""
        header, folded = self.grid.horizontalHeader(), 0
        for place in range(header.count()):
            header.showSection(place)
        for place, column in reversed(list(enumerate(self.model.columns))):
            if column.detail and not self._unfolded and header.length() > room:
                header.hideSection(place)
                folded += 1
        self.unfold.setText(f"Show {counted(folded, 'more column')}")
        self.unfold.setVisible(folded > 0)

    def _unfold(self) -> None:
        self._unfolded = True
        self.fit(0)

    def _size_columns(self) -> None:
        """Wide enough for the cells. Headings wrap, and so do sentences in a short table."""
        header, tallest = self.grid.horizontalHeader(), 0
        cells, headings = self.grid.fontMetrics(), header.fontMetrics()
        for place, column in enumerate(self.model.columns):
            title = column.title + ARROWS[Qt.SortOrder.AscendingOrder]
            words = map(headings.horizontalAdvance, (*title.split(" "), title[::2]))
            texts = cell_texts(self.model.table, column, telling_rows(self.model.table, column))
            widest = max(*map(cells.horizontalAdvance, texts), *words)
            width = min(widest + _PADDING, _WIDEST) if column.kind == "text" else widest + _PADDING
            header.resizeSection(place, width)
            tallest = max(tallest, _wrapped_height(headings, title, width))
        header.setFixedHeight(tallest + 10)
        self._size_rows()

    def _size_rows(self) -> None:
        model, metrics, rows = self.model, self.grid.fontMetrics(), self.grid.verticalHeader()
        whole = len(model.rows) <= _MOST_WHOLE_ROWS
        wrapping = [place for place in range(model.columnCount()) if whole and self.grid.columnWidth(place) == _WIDEST]
        self.grid.setWordWrap(bool(wrapping))
        for row in range(min(len(model.rows), _MOST_WHOLE_ROWS)):
            needed = [_wrapped_height(metrics, model.data(model.index(row, place)), _WIDEST) + 8 for place in wrapping]
            rows.resizeSection(row, max([rows.defaultSectionSize(), *needed]))


def _wrapped_height(metrics: QFontMetrics, text: str, column_width: int) -> int:
    return metrics.boundingRect(0, 0, column_width - _PADDING + 2, 0, WRAPPED, text).height()


def _put_on_clipboard(forms: tuple[str, str]) -> None:
    cells = QMimeData()
    cells.setText(forms[0])
    cells.setHtml(forms[1])
    QGuiApplication.clipboard().setMimeData(cells)
