"""Several notes, the gravest first, scrolling if they are many."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from engine.common.problems import Note
from gui.widgets.layouts import downward
from gui.widgets.problem_label import ProblemLabel, gravest_first

_MOST_NOTES = 40


class NoteList(QScrollArea):
    def __init__(self, parent: QWidget, most_height: int) -> None:
        super().__init__(parent, widgetResizable=True)
        self.shown: list[Note] = []
        self._most_height = most_height
        self._labels: list[ProblemLabel] = []
        self._body = QWidget()
        self._stack = downward(self._body, spacing=4)
        self.setWidget(self._body)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Problems and notes")
        self.hide()

    def show_notes(self, notes: Iterable[Note]) -> None:
        distinct = {note.message: note for note in notes}.values()
        self.shown = gravest_first(distinct)[:_MOST_NOTES]
        while len(self._labels) < len(self.shown):
            self._labels.append(ProblemLabel(self._body))
            self._stack.addWidget(self._labels[-1])
        for place, each in enumerate(self._labels):
            each.show_note(self.shown[place] if place < len(self.shown) else None)
        self.setAccessibleDescription(" ".join(note.message for note in self.shown))
        self.setVisible(bool(self.shown))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self._stack.invalidate()
        self.setFixedHeight(min(max(self._body.heightForWidth(self.width()), 0) + 2, self._most_height))
