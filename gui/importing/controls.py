"""The small parts that both pages use."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QFrame, QScrollArea, QVBoxLayout, QWidget

from engine.common.problems import Note
from gui.widgets.labels import describe
from gui.widgets.problem_label import ProblemLabel

SIDE_WIDTH = 340
_MOST_NOTES = 20
_NOTES_HEIGHT = 110


class Options(QComboBox):
    """Calls `chosen` with an option's value when the user, and not the program, picks it."""

    def __init__(self, chosen: Callable[[Any], object]) -> None:
        super().__init__()
        self._options: Mapping[Any, str] = {}
        self._showing = False
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self.currentIndexChanged.connect(lambda at: self._showing or chosen(list(self._options)[at]))

    def show_options(self, options: Mapping[Any, str], current: object) -> None:
        self._showing = True
        if list(options.items()) != list(self._options.items()):
            self._options = options
            self.clear()
            self.addItems(list(options.values()))
            self.view().setMinimumWidth(min(600, self.view().sizeHintForColumn(0) + 30))
        self.setCurrentIndex(list(options).index(current) if current in options else -1)
        self._showing = False


def with_automatic(options: Mapping[Any, str], found: object) -> dict[Any, str]:
    """Puts first an option of None, which says what was found."""
    return {None: f"Automatic: {options[found]}" if found in options else "Automatic", **options}


def side_form() -> QFormLayout:
    form = QFormLayout()
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    form.setContentsMargins(0, 0, 0, 0)
    return form


def add_row(form: QFormLayout, title: str, control: QWidget, explanation: str) -> None:
    describe(control, title.replace("&", ""), explanation)
    form.addRow(title, control)


class NoteList(QScrollArea):
    """Warnings first. It scrolls, so that many notes never crowd out the preview."""

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        describe(self, "Notes", "What was left out or changed while reading.")
        self._holder = QWidget(self)
        layout = QVBoxLayout(self._holder)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        self.labels = [ProblemLabel(self._holder) for _ in range(_MOST_NOTES)]
        for label in self.labels:
            layout.addWidget(label)
        layout.addStretch()
        self.setWidget(self._holder)
        self.hide()

    def show_notes(self, notes: Sequence[Note]) -> None:
        ordered = sorted(notes, key=lambda note: note.severity == "info")
        for at, label in enumerate(self.labels):
            label.show_note(ordered[at] if at < len(ordered) else None)
        self.setVisible(bool(notes))
        self._fit()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self.setFixedHeight(min(_NOTES_HEIGHT, max(0, self._holder.heightForWidth(self.width())) + 2))
