"""A slider for each channel's budget. The model says what their positions come to."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QSlider, QWidget
from shiboken6 import isValid

from engine.results.formats import printable
from engine.results.report import Reading, Sliders
from gui.views.block import Block
from gui.views.contents import Entry
from gui.views.desk import Desk
from gui.views.key_numbers import KeyNumbers
from gui.views.prose import Prose
from gui.widgets.buttons import button
from gui.widgets.labels import describe, label
from gui.widgets.layouts import across, downward

T = TypeVar("T")

_CHANNEL = "what if"
_AMOUNT_WIDTH = 150


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the report must not change a budget.


class SlidersView(Block):
    """`scales` is exact, since a best split falls between a slider's whole percentages."""

    usual_height = 230
    widest = 900

    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(desk, parent)
        self.sliders: dict[str, QSlider] = {}
        self.amounts: dict[str, QLabel] = {}
        self.scales: dict[str, float] = {}
        self._titles: list[QLabel] = []
        self._kept: Mapping[str, float] | None = None
        self._model: Sliders | None = None
        self._rows = QGridLayout()
        self._rows.setColumnStretch(1, 1)
        self._rows.setHorizontalSpacing(12)
        self.numbers, self.caution = KeyNumbers(desk, self), Prose(desk, "caveat")
        self.split = button(
            "Best split",
            "Shares the sliders' total so as to bring most. Today's shares stand unless others are clearly better.",
            self._split,
        )
        self.reset = button("As it ran", "Puts every slider back to 100%.", lambda: self._move({}))
        self.keep = button("Put in the report", "Saves this plan, and adds it to the report and exports.", self._keep)
        self.remark = label("", "hint")
        buttons = across(spacing=8)
        for each in (self.split, self.reset, self.keep):
            buttons.addWidget(each)
        buttons.addWidget(self.remark, 1)
        layout = downward(self, spacing=8)
        layout.addLayout(self._rows)
        layout.addLayout(buttons)
        layout.addLayout(self.numbers)
        layout.addWidget(self.caution)

    @property
    def ready(self) -> bool:
        return not self.desk.worker.working_on(_CHANNEL)

    def fill(self, entry: Entry) -> None:
        """The sliders stay where they are through a new run, unless the saved plan has changed."""
        assert entry.sliders
        earlier, self._model = self._model, entry.sliders
        if not earlier or earlier.labels != self._model.labels:
            self._build_rows(self._model)
        self.split.setVisible(self._model.can_split)
        kept, self._kept = self._kept, self.desk.kept_plan
        self._move(self.scales if kept == self._kept else self._kept)

    def set_current(self, current: bool) -> None:
        self.keep.setEnabled(current)

    def fit(self, screenful: int) -> None:
        self.numbers.fit(self.width())

    def _build_rows(self, model: Sliders) -> None:
        for widget in (*self._titles, *self.sliders.values(), *self.amounts.values()):
            widget.hide()
            widget.deleteLater()
        self._titles = [label(printable(title), "name") for title in model.labels.values()]
        self.sliders, self.amounts = {}, {}
        for row, (name, title) in enumerate(model.labels.items()):
            slider = self.sliders[name] = _Slider(Qt.Orientation.Horizontal)
            slider.setMaximum(round(100 * model.most))
            describe(slider, f"Budget for {printable(title)}", "As a percentage of what ran.")
            slider.valueChanged.connect(partial(self._slid, name))
            self.amounts[name] = label("")
            self.amounts[name].setMinimumWidth(_AMOUNT_WIDTH)
            for column, widget in enumerate((self._titles[row], slider, self.amounts[name])):
                self._rows.addWidget(widget, row, column)

    def _slid(self, name: str, percent: int) -> None:
        self._move({**self.scales, name: percent / 100})

    def _move(self, scales: Mapping[str, float]) -> None:
        assert self._model
        model, self.scales = self._model, {name: scales.get(name, 1.0) for name in self.sliders}
        self.remark.clear()
        for name, slider in self.sliders.items():
            with QSignalBlocker(slider):
                slider.setValue(round(100 * self.scales[name]))
        self._ask(partial(model.reading, self.scales), self._show)

    def _split(self) -> None:
        assert self._model
        self._ask(partial(self._model.best_split, self.scales), self._take_split)

    def _take_split(self, scales: Mapping[str, float]) -> None:
        stands = scales == self.scales
        self._move(scales)
        self.remark.setText("No other split is clearly better." if stands else "")

    def _ask(self, question: Callable[[], T], answered: Callable[[T], None]) -> None:
        """On the worker, since a long series takes a moment. The page may have dropped this block by then."""
        self.desk.worker.submit(
            lambda _: question(),
            lambda answer: answered(answer) if isValid(self) else None,
            label="Working",
            channel=_CHANNEL,
        )

    def _show(self, reading: Reading) -> None:
        for name, amount in reading.amounts.items():
            self.amounts[name].setText(printable(amount))
        self.numbers.show_numbers(reading.numbers)
        self.numbers.fit(self.width())
        self.caution.say(reading.caution)

    def _keep(self) -> None:
        self.desk.keep_plan({name: round(scale, 6) for name, scale in self.scales.items() if scale != 1})
