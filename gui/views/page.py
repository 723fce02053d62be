"""The scrolling page. Blocks are built only as they near the view, one in each turn of the event loop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QPalette, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from gui.views.block import Block
from gui.views.contents import Entry
from gui.views.desk import Desk
from gui.widgets.tab_order import controls_in_layout_order

_SIDE, _TOP, _GAP = 20, 12, 20
_DELETING_MS = 5  # Between blocks, since a whole report at once would hold up the window.
_AHEAD = 400  # Pixels beyond the view that are made ready.


@dataclass
class _Slot:
    entry: Entry
    height: int
    top: int = 0
    block: Block | None = None
    filled: Entry | None = None
    fitted: tuple[int, int] | None = None  # The size of the view when the block was last fitted to it.


class Page(QScrollArea):
    """`reached` carries the key of the outline's entry that the reader is under."""

    reached = Signal(str)

    def __init__(self, desk: Desk, kinds: Mapping[str, type[Block]], parent: QWidget) -> None:
        super().__init__(parent)
        self._desk, self._kinds = desk, kinds
        self._slots: dict[str, _Slot] = {}
        self._current = self._arranging = False
        self._place = ("", 0)  # A block, and how far into it the view starts. Other blocks may grow or shrink.
        self._next_turn = QTimer(self, singleShot=True)
        self._next_turn.timeout.connect(self._prepare_one)
        self._body = QWidget()
        self.setWidget(self._body)
        self._body.installEventFilter(self)
        for widget in (self._body, self.viewport()):
            widget.setBackgroundRole(QPalette.ColorRole.Base)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setAccessibleName("Report")
        self.verticalScrollBar().setSingleStep(30)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)

    @property
    def keys(self) -> list[str]:
        return list(self._slots)

    @property
    def ready(self) -> bool:
        return not self._waiting() and all(slot.block.ready for slot in self._slots.values() if slot.block)

    def block(self, key: str) -> Block | None:
        return self._slots[key].block

    def show_entries(self, entries: Sequence[Entry]) -> None:
        old, self._slots = self._slots, {}
        for entry in entries:
            slot = self._slots[entry.key] = old.pop(entry.key, _Slot(entry, self._kinds[entry.kind].usual_height))
            slot.entry = entry
        for place, gone in enumerate(filter(None, (slot.block for slot in old.values()))):
            gone.hide()
            QTimer.singleShot(place * _DELETING_MS, gone, gone.deleteLater)
        self.set_current(self._current)
        self._arrange()

    def set_current(self, current: bool) -> None:
        self._current = current
        for slot in self._slots.values():
            if slot.block:
                slot.block.set_current(current and slot.filled is slot.entry)

    def go_to(self, key: str) -> None:
        self._place = (key, -_TOP)
        self._arrange()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._body and event.type() == QEvent.Type.LayoutRequest:
            self._arrange()
        return super().eventFilter(watched, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def showEvent(self, event: QShowEvent) -> None:
        self._arrange()

    def _view_size(self) -> tuple[int, int]:
        return self.viewport().width(), self.viewport().height()

    def _waiting(self) -> list[_Slot]:
        """Those in view come first."""
        start, size = self.verticalScrollBar().value(), self._view_size()

        def distance(slot: _Slot) -> int:
            return max(slot.top - start - size[1], start - slot.top - slot.height, 0)

        behind = (slot for slot in self._slots.values() if slot.filled is not slot.entry or slot.fitted != size)
        return sorted((slot for slot in behind if distance(slot) <= _AHEAD), key=distance)

    def _prepare_one(self) -> None:
        if not self.isVisible() or not (waiting := self._waiting()):
            return
        slot, (width, height) = waiting[0], self._view_size()
        block = slot.block = slot.block or self._kinds[slot.entry.kind](self._desk, self._body)
        block.resize(min(width - 2 * _SIDE, block.widest), slot.height)
        block.show()
        if slot.filled is not slot.entry:
            block.fill(slot.entry)
            slot.filled = slot.entry
        block.fit(height - 2 * _TOP)
        slot.fitted = width, height
        block.set_current(self._current)
        self._measure(slot)
        self._arrange()
        blocks = filter(None, (slot.block for slot in self._slots.values()))
        for first, second in pairwise([self, *(each for one in blocks for each in controls_in_layout_order(one))]):
            QWidget.setTabOrder(first, second)

    def _measure(self, slot: _Slot) -> None:
        assert slot.block
        wraps = slot.block.hasHeightForWidth()
        slot.height = slot.block.heightForWidth(slot.block.width()) if wraps else slot.block.sizeHint().height()

    def _arrange(self) -> None:
        (width, height), top, last_heading = self._view_size(), _TOP, 0
        self._arranging = True
        for slot in self._slots.values():
            slot.top = top
            if slot.block:
                self._measure(slot)
                slot.block.setGeometry(_SIDE, top, slot.block.width(), slot.height)
            last_heading = top if slot.entry.outline else last_heading
            top += slot.height + (_GAP // 2 if slot.entry.kind == "heading" else _GAP)
        self._body.resize(width, max(top, last_heading - _TOP + height))  # So that any heading can reach the top.
        key, offset = self._place
        self.verticalScrollBar().setValue(self._slots[key].top + offset if key in self._slots else 0)
        self._arranging = False
        self._moved()

    def _scrolled(self, start: int) -> None:
        if not self._arranging and self._slots and self.isVisible():
            in_view = [slot for slot in self._slots.values() if slot.top + slot.height > start]
            # A block that is yet to be built will change its height, so the next that is built holds the place.
            steady = [slot for slot in in_view if slot.block and slot.top < start + self.viewport().height()]
            slot = (steady or in_view or [*self._slots.values()][-1:])[0]
            self._place = (slot.entry.key, start - slot.top)
            self._moved()

    def _moved(self) -> None:
        line = self.verticalScrollBar().value() + 4 * _TOP
        if passed := [key for key, slot in self._slots.items() if slot.entry.outline and slot.top <= line]:
            self.reached.emit(passed[-1])
        if self._waiting():
            self._next_turn.start()
