"""A row of key numbers, each on its card."""

from collections.abc import Sequence
from itertools import zip_longest

from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from engine.results.formats import printable, with_minus_signs
from engine.results.report import KeyNumber
from gui.views.desk import Desk
from gui.views.prose import Prose
from gui.widgets.labels import label
from gui.widgets.layouts import downward

_ROOMY = 1000  # With less, the type is smaller, to leave the charts their height.
_CARD_MARGINS = 30


class _Card(QFrame):
    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "key number")
        self.label, self.value, self.detail = Prose(desk, "hint"), label("", "number"), Prose(desk, "hint")
        self.value.setMinimumWidth(1)
        layout = downward(self, spacing=0, margins=(12, 6, 8, 6))
        for widget in (self.label, self.value, self.detail):
            layout.addWidget(widget)
        layout.addStretch()

    def show_number(self, number: KeyNumber) -> None:
        self.label.say(number.label)
        self.value.setText(with_minus_signs(f" {printable(number.value)}")[1:])
        self.detail.say(number.detail)


class KeyNumbers(QHBoxLayout):
    def __init__(self, desk: Desk, owner: QWidget) -> None:
        super().__init__()
        self.setSpacing(10)
        self._desk, self._owner = desk, owner
        self.cards: list[_Card] = []

    def show_numbers(self, numbers: Sequence[KeyNumber]) -> None:
        while len(self.cards) < len(numbers):
            self.cards.append(_Card(self._desk, self._owner))
            self.addWidget(self.cards[-1], 1)
        for card, number in zip_longest(self.cards, numbers):
            card.setVisible(number is not None)
            if number:
                card.show_number(number)

    def fit(self, width: int) -> None:
        for card in self.cards:  # A long number takes room from its neighbours before it wraps.
            set_compact(card.value, width)
            needed = card.value.fontMetrics().horizontalAdvance(card.value.text()) + _CARD_MARGINS
            self.setStretchFactor(card, max(needed, int(0.85 * width / len(self.cards))))

    def line_up(self) -> None:
        """Though one card's label may wrap."""
        labels = [card.label for card in self.cards if not card.isHidden()]
        for each in labels:
            each.setMinimumHeight(0)
        tallest = max((each.heightForWidth(each.width()) for each in labels), default=0)
        for each in labels:
            each.setMinimumHeight(tallest)


def set_compact(text: QWidget, room: int) -> None:
    if text.property("compact") != (compact := room < _ROOMY):
        text.setProperty("compact", compact)
        text.style().polish(text)
