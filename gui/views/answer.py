"""The first screenful: the answer in a sentence, its key numbers, any caveats, and the charts that show it."""

from itertools import zip_longest

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QWidget

from engine.results.figures import Figure
from engine.results.formats import printable, with_minus_signs
from engine.results.report import Report
from engine.text.phrases import counted
from gui.views.block import Block
from gui.views.checks import ChecksLine
from gui.views.contents import Entry
from gui.views.desk import Desk
from gui.views.figure_view import FigureView
from gui.views.key_numbers import KeyNumbers, set_compact
from gui.views.prose import Prose
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import across, downward

_MOST_CAVEATS = 2
_SIDE_BY_SIDE = 700  # The least width for two charts.
_LEVELLED = 380  # No chart is made lower than this to match its neighbour.
_ABOVE_CHARTS = 6


class Answer(Block):
    usual_height = 2000  # So that it is built before anything below it.
    widest = 1500

    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(desk, parent)
        self.headline, self.scope, self.caveats = label("", "headline"), Prose(desk, "hint"), Prose(desk, "caveat")
        self.headline.setMinimumWidth(1)
        self.copy_button = button("Copy", "Copies the answer, its numbers and its caveats.", self.copy, "link")
        self.numbers = KeyNumbers(desk, self)
        self.figures: list[FigureView] = []
        self.checks = ChecksLine(desk)
        self._report, self._current, self._screenful = Report(), False, 0
        self._undrawn: list[tuple[FigureView, Figure, bool | None]] = []
        self._next_turn = QTimer(self, singleShot=True)
        self._next_turn.timeout.connect(self._draw_one)
        self._figure_row, under = across(spacing=20, margins=(0, _ABOVE_CHARTS, 0, 0)), across()
        under.addWidget(self.scope, 1, Qt.AlignmentFlag.AlignVCenter)
        under.addWidget(self.copy_button, 0, Qt.AlignmentFlag.AlignRight)
        top = downward(spacing=2)
        top.addWidget(self.headline)
        top.addLayout(under)
        layout = downward(self, spacing=8)
        layout.addLayout(top)
        layout.addLayout(self.numbers)
        layout.addWidget(self.caveats)
        layout.addLayout(self._figure_row)
        layout.addWidget(self.checks)

    @property
    def ready(self) -> bool:
        return not self._next_turn.isActive()

    def fill(self, entry: Entry) -> None:
        report = self._report = entry.report
        self.headline.setText(with_minus_signs(printable("".join(report.findings[:1]))))
        self.scope.say(report.scope)
        self.numbers.show_numbers(report.key_numbers)
        further = len(report.caveats) - _MOST_CAVEATS
        more = [f"The checks give {counted(further, 'more reason')} for care."] if further > 0 else []
        self.caveats.say(" ".join((*report.caveats[:_MOST_CAVEATS], *more)))
        self.checks.show_checks(report)
        figures = [item for item in entry.items if isinstance(item, Figure)]
        while len(self.figures) < len(figures):
            self.figures.append(FigureView(self.desk, self))
            first = len(self.figures) == 1
            self.figures[-1].source.setVisible(first)
            self._figure_row.addWidget(self.figures[-1], 6 if first else 5, Qt.AlignmentFlag.AlignTop)
        for place, view in enumerate(self.figures):
            view.setVisible(place < len(figures))
        self._undrawn = list(zip_longest(self.figures[: len(figures)], figures, entry.in_briefing))

    def fit(self, screenful: int) -> None:
        self._screenful, directions = screenful, QBoxLayout.Direction
        beside = self.width() >= _SIDE_BY_SIDE
        self._figure_row.setDirection(directions.LeftToRight if beside else directions.TopToBottom)
        set_compact(self.headline, self.width())
        self.numbers.fit(self.width())
        self._next_turn.start()

    def set_current(self, current: bool) -> None:
        self._current = current
        self.copy_button.setEnabled(current)
        for view in self.figures:
            view.set_current(current and not self._undrawn)

    def copy(self) -> None:
        report = self._report
        numbers = (number.in_words for number in report.key_numbers)
        lines = (*report.findings[:1], report.scope, *numbers, *report.caveats)
        QGuiApplication.clipboard().setText(printable("\n".join(filter(None, lines))))

    def _draw_one(self) -> None:
        """A chart in each turn of the event loop. They take whatever height the screenful leaves them."""
        self._lay_out()
        self.numbers.line_up()
        if self._undrawn:
            view, figure, in_briefing = self._undrawn.pop(0)
            view.show_figure(figure, self._report, in_briefing)
            self._next_turn.start()
        self._lay_out()
        taken = self.height() - self._figure_row.heightForWidth(self.width()) + _ABOVE_CHARTS
        room, shown = self._screenful - taken, [view for view in self.figures if not view.isHidden()]
        heights = [view.fit_height(room) for view in shown]
        for view in shown:  # To end level with a narrow one, which will not grow beyond its width.
            view.fit_height(max(min(heights), min(room, _LEVELLED)) if min(heights) < room else room)
        self._lay_out()
        self.set_current(self._current)

    def _lay_out(self) -> None:
        """At once. Qt would take a turn for each level of nesting, and show a chart cut off meanwhile."""
        for layout in filter(None, (widget.layout() for widget in (*self.figures, self))):
            layout.activate()
        self.resize(self.width(), self.heightForWidth(self.width()))
