"""A heading and a few paragraphs of results, with the notes that go with them."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from engine.common.problems import Note
from engine.results.formats import printable
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import downward
from gui.widgets.problem_label import ProblemLabel

_MOST_NOTES = 12  # Further ones share a box, since a widget each would be slow for fifty regions.


class Passage(QWidget):
    """With `leads`, the first paragraph is the headline."""

    def __init__(self, heading: str, leads: bool, parent: QWidget) -> None:
        super().__init__(parent)
        self._leads = leads
        self.paragraphs: list[QLabel] = []
        self.notes: list[ProblemLabel] = []
        self._shown: tuple[Sequence[str], Sequence[Note]] = ((), ())
        self.copy_button = button("Copy", f"Copies the {heading.lower()} as text, with the notes below.", self.copy)
        top = QHBoxLayout()
        top.addWidget(label(heading, "heading"), 1)
        top.addWidget(self.copy_button)
        self._body = QVBoxLayout()
        self._body.setSpacing(8)
        layout = downward(self)
        layout.addLayout(top)
        layout.addLayout(self._body)

    def show_text(self, paragraphs: Sequence[str], notes: Sequence[Note]) -> None:
        if self._shown == (paragraphs, notes):
            return
        self._shown = paragraphs, notes
        for widget in (*self.paragraphs, *self.notes):
            widget.hide()
            widget.deleteLater()
        self.paragraphs = [label(printable(text), parent=self) for text in paragraphs]
        if self._leads and self.paragraphs:
            bold = QFont()
            bold.setBold(True)
            self.paragraphs[0].setFont(bold)
        self.notes = []
        for alike in filter(None, [*([note] for note in notes[:_MOST_NOTES]), notes[_MOST_NOTES:]]):
            self.notes.append(ProblemLabel(self))
            message = printable("\n".join(note.message for note in alike))
            self.notes[-1].show_note(Note(alike[0].code, message, severity=alike[0].severity))
        for widget in (*self.paragraphs, *self.notes):
            widget.setMinimumWidth(1)
            self._body.addWidget(widget)
            widget.show()

    def set_current(self, current: bool) -> None:
        self.copy_button.setEnabled(current)
        flags = Qt.TextInteractionFlag
        for paragraph in self.paragraphs:
            paragraph.setTextInteractionFlags(flags.TextSelectableByMouse if current else flags.NoTextInteraction)

    def copy(self) -> None:
        paragraphs, notes = self._shown
        QGuiApplication.clipboard().setText(printable("\n\n".join([*paragraphs, *(note.message for note in notes)])))
