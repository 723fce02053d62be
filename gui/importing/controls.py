"""The small parts that both pages use."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout, QLayout, QVBoxLayout, QWidget

from gui.widgets.labels import describe

_SIDE_WIDTH = 340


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


def two_panes(page: QWidget, controls: QLayout, cells: QWidget, *main: QWidget) -> None:
    """The controls at the left, and the rest in a column, in which `cells` takes the room to spare."""
    side, column, layout = QWidget(page), QVBoxLayout(), QHBoxLayout(page)
    side.setFixedWidth(_SIDE_WIDTH)
    side.setLayout(controls)
    controls.setContentsMargins(0, 0, 0, 0)
    for widget in main:
        column.addWidget(widget, widget is cells)
    layout.setSpacing(14)
    layout.addWidget(side)
    layout.addLayout(column, 1)


def add_row(form: QFormLayout, title: str, control: QWidget, explanation: str) -> None:
    describe(control, title.replace("&", ""), explanation)
    form.addRow(title, control)
