"""A run's results, as one scrolling report beside its outline."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QWidget

from engine.results.formats import printable
from engine.results.report import Report, Results
from gui.document import Document
from gui.views.answer import Answer
from gui.views.block import Block
from gui.views.checks import ChecksList
from gui.views.contents import ANSWER, Entry, contents, while_fitting
from gui.views.desk import Desk
from gui.views.figure_view import FigureView
from gui.views.page import Page
from gui.views.prose import Heading, Passage
from gui.views.sliders import SlidersView
from gui.views.table_view import TableView
from gui.widgets.buttons import button
from gui.widgets.labels import describe
from gui.widgets.layouts import across, downward
from gui.worker import Worker

_BLOCKS: dict[str, type[Block]] = {
    "answer": Answer,
    "heading": Heading,
    "passage": Passage,
    "sliders": SlidersView,
    "checks": ChecksList,
    "figure": FigureView,
    "table": TableView,
}
_QUICK_RUN_MS = 300  # A rerun that ends sooner replaces the old results directly, with no preview between.
_OUTLINE_WIDTH = 146
_KEY = Qt.ItemDataRole.UserRole


class ResultsView(QWidget):
    """It shows any results under the document's present names, titles and ticks, and edits those."""

    def __init__(self, document: Document, worker: Worker, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self._results: Results | None = None
        self._preview: Report | None = None
        self._early: Entry | None = None  # The new answer, ahead of its detail.
        self._stale = False
        self._entries: list[Entry] = []
        self._preview_delay = QTimer(self, singleShot=True, interval=_QUICK_RUN_MS)
        self._preview_delay.timeout.connect(self._show_entries)

        self.desk = Desk(document, worker, self)
        self.parts = QComboBox(self, minimumContentsLength=6, maxVisibleItems=20)
        self.parts.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        describe(self.parts, "Region or outcome", "Shows the comparison, or the full results of one region or outcome.")
        self.outline = QListWidget(self)
        self.outline.setWordWrap(True)
        self.outline.setProperty("role", "outline")
        self.outline.setAccessibleName("Outline of the report")
        self.outline.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._lay_out()

        self.parts.currentIndexChanged.connect(self._compose)
        self.outline.currentItemChanged.connect(self._follow_outline)
        self.outline.itemClicked.connect(self._follow_outline)
        self.page.reached.connect(self._mark)
        self.desk.block_wanted.connect(self.page.go_to)
        document.changed.connect(self._follow_choices)
        self._compose()

    def show_results(self, results: Results) -> None:
        self._results, self._stale = results.presented_as(self._document.analysis), False
        self._preview = self._early = None
        with QSignalBlocker(self.parts):
            chosen = self.parts.currentData()
            self.parts.clear()
            self.parts.addItem("All compared")
            titles = results.report.part_titles
            for name in results.parts:
                self.parts.addItem(printable(titles.get(name, name)), name)
            self.parts.setCurrentIndex(max(self.parts.findData(chosen), 0))
        self.parts.view().setMinimumWidth(self.parts.view().sizeHintForColumn(0) + 24)
        self._compose()

    def show_preview(self, report: Report) -> None:
        """Shows a run in progress, until the next `show_results`, `end_preview` or `clear`.

        A report with a headline is the new answer, and shows at once. Any other is the fit so far.
        """
        sources = self._results.sources if self._results else ()
        shown = Results(self._document.analysis, report, sources, {}).shown.report
        if report.findings:
            self._early = Entry(ANSWER, "answer", shown, "Answer", items=shown.answer_figures)
        elif self._results and not self._preview:
            self._preview_delay.start()
        self._preview = None if report.findings else shown
        self._show_entries()

    def end_preview(self) -> None:
        """For a run that failed or was cancelled: the last results come back, if there are any."""
        self._preview = self._early = None
        self._show_entries()

    def clear(self) -> None:
        self._results, self._preview, self._early, self._stale = None, None, None, False
        self.page.go_to(ANSWER)
        self._compose()

    def set_stale(self, stale: bool) -> None:
        """Stale results can be read, but not copied or saved."""
        self._stale = stale
        self.page.set_current(bool(self._results) and not (self._stale or self._preview or self._early))

    def _lay_out(self) -> None:
        side = QWidget(self)
        side.setFixedWidth(_OUTLINE_WIDTH)
        column = downward(side, spacing=2, margins=(6, 10, 6, 8))
        column.addWidget(self.parts)
        column.addWidget(self.outline, 1)
        wording = partial(self.desk.setting_wanted.emit, "words.columns")
        column.addWidget(button("Names…", "Change what columns, groups, counts and money are called.", wording, "link"))
        column.addWidget(button("Glossary", "Explains the terms.", partial(self.desk.term_wanted.emit, ""), "link"))
        self.page = Page(self.desk, _BLOCKS, self)
        layout = across(self, spacing=0)
        layout.addWidget(side)
        layout.addWidget(self.page, 1)

    def _follow_choices(self) -> None:
        if self._results:
            earlier, self._results = self._results, self._results.presented_as(self._document.analysis)
            if self._results.analysis != earlier.analysis:
                self._compose()

    def _compose(self) -> None:
        results, self._entries = self._results, []
        self.parts.setVisible(bool(results and results.parts))
        if results:
            part = results.parts.get(self.parts.currentData())
            self._entries = contents(results.report_as_shown(part or results.report))
            if not part:  # The briefing is of the comparison.
                self._entries = [
                    replace(entry, in_briefing=[results.in_briefing(item, results.report) for item in entry.items])
                    for entry in self._entries
                ]
        self._show_entries()

    def _show_entries(self) -> None:
        entries = [self._early, *self._entries[1:]] if self._early else self._entries
        if self._preview and not (self._results and self._preview_delay.isActive()):
            entries = while_fitting(entries, self._preview, answered=bool(self._early))
        headings = {entry.key: printable(entry.outline) for entry in entries if entry.outline}
        with QSignalBlocker(self.outline):
            self.outline.clear()
            for key, title in headings.items():
                QListWidgetItem(title, self.outline).setData(_KEY, key)
        self.set_stale(self._stale)
        self.page.show_entries(entries)

    def _follow_outline(self, item: QListWidgetItem | None) -> None:
        if item:
            self.page.go_to(item.data(_KEY))

    def _mark(self, key: str) -> None:
        keys = [self.outline.item(row).data(_KEY) for row in range(self.outline.count())]
        if key in keys:
            with QSignalBlocker(self.outline):
                self.outline.setCurrentRow(keys.index(key))
