"""A scrolling page of results: a passage of text, then figures, then a table. Each is optional."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout, QWidget

from engine.results.figures import Figure
from engine.results.report import Report
from engine.results.tables import Table
from gui.views.figure_view import FigureView
from gui.views.passage import Passage
from gui.views.table_view import TableView
from gui.worker import Worker


class Sheet(QScrollArea):
    """Its widgets are kept and refilled, so a refresh neither flickers nor loses the reader's place."""

    title_edited = Signal(str, str)

    def __init__(self, worker: Worker, parent: QWidget, heading: str = "", leads: bool = False) -> None:
        super().__init__(parent)
        self._worker, self._current = worker, False
        self._wanted: Sequence[Figure] = ()
        self._report, self._filled = Report(), 0
        self._next_figure = QTimer(self, singleShot=True)
        self._next_figure.timeout.connect(self._fill_figure)
        self._page = QWidget(self)
        self.passage, self.table = Passage(heading, leads, self._page), TableView(worker, self._page)
        self.passage.setVisible(bool(heading))
        self.table.hide()
        self.figures: list[FigureView] = []
        self._layout = QVBoxLayout(self._page)
        self._layout.setSpacing(16)
        self._layout.addWidget(self.passage)
        self._layout.addWidget(self.table, 1)
        self._layout.addStretch()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidgetResizable(True)
        self.setWidget(self._page)
        self.setAccessibleName(heading or "Figure or table")
        self._place = 0  # Where the reader had scrolled to, kept while a preview makes the page shorter.
        self.verticalScrollBar().valueChanged.connect(self._note_place)
        self.verticalScrollBar().rangeChanged.connect(self._return_to_place)

    def show_items(self, report: Report, figures: Sequence[Figure] = (), table: Table | None = None) -> None:
        self._report, self._wanted, self._filled = report, figures, 0
        for view in self.figures[len(figures) :]:
            view.hide()
        self.table.setVisible(table is not None)
        if table is not None:
            self.table.show_table(table)
        self._fill_figure()

    def set_current(self, current: bool) -> None:
        """Only current results can be copied or saved."""
        self._current = current
        self.passage.set_current(current)
        self.table.set_current(current)
        for place, view in enumerate(self.figures):
            view.set_current(current and place < self._filled)

    def scroll_to_top(self) -> None:
        self._place = 0
        self._return_to_place()

    def _note_place(self, value: int) -> None:
        if value < self.verticalScrollBar().maximum() or value > self._place:
            self._place = value

    def _return_to_place(self) -> None:
        self.verticalScrollBar().setValue(self._place)

    def _fill_figure(self) -> None:
        """One in each turn of the event loop."""
        if self._filled >= len(self._wanted):
            return
        if self._filled == len(self.figures):
            self.figures.append(FigureView(self._worker, self._page))
            self.figures[-1].title_edited.connect(self.title_edited)
            self._layout.insertWidget(len(self.figures), self.figures[-1])
        view, figure = self.figures[self._filled], self._wanted[self._filled]
        self._filled += 1
        text = self.passage.heightForWidth(self.width()) if self.passage.isVisibleTo(self) else 0
        view.canvas.tallest = min(max(self.height() - text - 190, 220), 0.5 * self.width())
        view.show_figure(figure, self._report)
        view.set_current(self._current)
        view.show()
        self._next_figure.start()
