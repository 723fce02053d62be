"""A problem in a sentence, shown beside the control that causes it."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from engine.common.problems import Note

# Tints are translucent, so they suit both themes. The prefix keeps colour from being the only cue.
_LOOKS = {"error": ("213, 62, 48", "Problem: "), "warning": ("230, 159, 0", "Check: "), "info": ("0, 114, 178", "")}


class ProblemLabel(QLabel):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.note: Note | None = None
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.setMinimumWidth(1)  # A long path must not widen the page.
        self.hide()

    def show_note(self, note: Note | None) -> None:
        if note == self.note:
            return
        self.note = note
        if note:
            colour, prefix = _LOOKS[note.severity]
            self.setStyleSheet(
                f"ProblemLabel {{ background: rgba({colour}, 36); border-left: 3px solid rgb({colour});"
                " padding: 5px 6px; }"
            )
            self.setText(prefix + note.message)
        else:
            self.clear()
        self.setVisible(note is not None)


def gravest_first(notes: Iterable[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: ("error", "warning", "info").index(note.severity))
