"""A run's results: the findings first, then each section's figures and tables, then the methods."""

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QStackedWidget, QTabBar, QWidget

from engine.export.drawing import titled
from engine.results.figures import Figure
from engine.results.formats import SECTION_TITLES, printable
from engine.results.report import Report, Results
from engine.results.tables import Table
from gui.views.chooser import Chooser
from gui.views.sheet import Sheet
from gui.widgets.labels import describe
from gui.widgets.layouts import downward
from gui.worker import Worker

_TABS = dict([("findings", "Findings"), *SECTION_TITLES.items(), ("methods", "Methods")])
_QUICK_RUN_MS = 300  # A rerun that ends sooner replaces the old results directly, with no preview between.
_MOST_LIVE_FIGURES = 3


class ResultsView(QWidget):
    """`title_edited` carries a figure's name and its new title, which is empty to restore the model's own."""

    title_edited = Signal(str, str)

    def __init__(self, worker: Worker, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._results: Results | None = None
        self._preview: Report | None = None
        self._stale = False
        self._titles: dict[str, str] = {}
        self._chosen: dict[str, tuple[type, str]] = {}  # The figure or table last chosen in each section.
        self._items: list[Figure | Table] = []
        self._preview_delay = QTimer(self, singleShot=True, interval=_QUICK_RUN_MS)
        self._preview_delay.timeout.connect(self._refresh)

        self.tabs = QTabBar(self, expanding=False, drawBase=False)
        self.tabs.setAccessibleName("Sections of the results")
        for title in _TABS.values():
            self.tabs.addTab(title)
        self.parts = QComboBox(self, minimumContentsLength=14, maxVisibleItems=20)
        self.parts.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        describe(self.parts, "Region or outcome", "Shows the comparison, or the full results of one region or outcome.")
        self.chooser = Chooser(self)
        self.findings, self.methods = Sheet(worker, self, "Findings", leads=True), Sheet(worker, self, "Methods")
        self.detail = Sheet(worker, self)
        self._lay_out()

        self.tabs.currentChanged.connect(self._refresh)
        self.parts.currentIndexChanged.connect(self._refresh)
        self.chooser.chosen.connect(self._choose)
        for sheet in (self.findings, self.detail):
            sheet.title_edited.connect(self._retitle)
        self._refresh()

    def show_results(self, results: Results) -> None:
        self._results, self._preview, self._stale = results, None, False
        self._titles = self._titles or dict(results.analysis.figure_titles)
        with QSignalBlocker(self.parts):
            chosen = self.parts.currentData()
            self.parts.clear()
            self.parts.addItem("Comparison")
            for name in results.parts:
                self.parts.addItem(printable(name), name)
            self.parts.setCurrentIndex(max(self.parts.findData(chosen), 0))
        self._refresh()

    def show_preview(self, report: Report) -> None:
        """Shows a run in progress, until the next `show_results`, `end_preview` or `clear`."""
        if self._results and not self._preview:
            self._preview_delay.start()
        self._preview = report
        self._refresh()

    def end_preview(self) -> None:
        """For a run that failed or was cancelled: the last results come back, if there are any."""
        self._preview = None
        self._refresh()

    def clear(self) -> None:
        self._results, self._preview, self._stale, self._titles = None, None, False, {}
        self._chosen.clear()
        self.findings.scroll_to_top()
        self.tabs.setCurrentIndex(0)
        self._refresh()

    def set_stale(self, stale: bool) -> None:
        """Stale results can be read, but not copied or saved."""
        self._stale = stale
        self._allow_copies()

    def set_titles(self, figure_titles: dict[str, str]) -> None:
        if figure_titles != self._titles:
            self._titles = dict(figure_titles)
            self._refresh()

    def _lay_out(self) -> None:
        self._section = QWidget(self)
        section = downward(self._section, spacing=0)
        section.addWidget(self.chooser)
        section.addWidget(self.detail, 1)
        self._pages = QStackedWidget(self)
        for page in (self.findings, self._section, self.methods):
            self._pages.addWidget(page)
        top = QHBoxLayout()
        top.addWidget(self.tabs, 1)
        top.addWidget(self.parts)
        layout = downward(self)
        layout.addLayout(top)
        layout.addWidget(self._pages, 1)

    def _report(self) -> Report:
        return self._results.parts.get(self.parts.currentData(), self._results.report) if self._results else Report()

    def _live(self) -> Report | None:
        return None if self._results and self._preview_delay.isActive() else self._preview

    def _tab(self) -> str:
        return list(_TABS)[self.tabs.currentIndex()]

    def _refresh(self) -> None:
        report = self._report()
        filled = {"findings", *(item.section for item in _items(report)), *(["methods"] if self._results else [])}
        with QSignalBlocker(self.tabs):
            if self._tab() not in filled:
                self.tabs.setCurrentIndex(0)
            for place, name in enumerate(_TABS):
                self.tabs.setTabEnabled(place, name in filled)
        self.parts.setVisible(bool(self._results and self._results.parts))
        if self._tab() == "findings":
            self._show_findings(report)
        elif self._tab() == "methods":
            notes = [note for note in report.notes if note.severity == "info"]
            self.methods.passage.show_text(report.methods.split("\n\n"), notes)
            self._pages.setCurrentWidget(self.methods)
        else:
            self._show_section(report)
        self._allow_copies()

    def _show_findings(self, report: Report) -> None:
        live, table = self._live(), None
        self.findings.passage.setVisible(bool(self._results and not live))
        self.findings.passage.show_text(report.findings, [note for note in report.notes if note.severity != "info"])
        figures = [figure for figure in (live or report).figures if figure.key]
        if live:
            figures = (figures or list(live.figures))[:_MOST_LIVE_FIGURES]
            table = live.tables[0] if live.tables and not figures else None
        self._pages.setCurrentWidget(self.findings)
        self.findings.show_items(live or report, [titled(figure, self._titles) for figure in figures], table)

    def _show_section(self, report: Report) -> None:
        self._items = [item for item in _items(report) if item.section == self._tab()]
        keys = [_key(item) for item in self._items]
        row = keys.index(self._chosen[self._tab()]) if self._chosen.get(self._tab()) in keys else 0
        entries = [
            f"Figure: {titled(item, self._titles).title}" if isinstance(item, Figure) else f"Table: {item.title}"
            for item in self._items
        ]
        self.chooser.show_entries([printable(entry) for entry in entries], row)
        item = self._items[row]
        if (live := self._live()) and (newer := [each for each in _items(live) if _key(each) == keys[row]]):
            item, report = newer[0], live
        self._pages.setCurrentWidget(self._section)
        if isinstance(item, Figure):
            self.detail.show_items(report, [titled(item, self._titles)])
        else:
            self.detail.show_items(report, table=item)

    def _choose(self, row: int) -> None:
        self._chosen[self._tab()] = _key(self._items[row])
        self.detail.scroll_to_top()
        self._refresh()

    def _retitle(self, name: str, title: str) -> None:
        self._titles = self._titles | {name: title}
        self.title_edited.emit(name, title)
        self._refresh()

    def _allow_copies(self) -> None:
        for sheet in (self.findings, self.detail, self.methods):
            sheet.set_current(bool(self._results) and not self._stale and not self._preview)


def _items(report: Report) -> list[Figure | Table]:
    return [*report.figures, *report.tables]


def _key(item: Figure | Table) -> tuple[type, str]:
    return type(item), item.name
