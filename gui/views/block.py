"""What the page asks of each of its blocks."""

from PySide6.QtWidgets import QCheckBox, QWidget

from gui.views.contents import Entry
from gui.views.desk import Desk
from gui.widgets.labels import describe


class Block(QWidget):
    """It is kept and refilled, so that a refresh neither flickers nor loses a zoom or a sort."""

    usual_height = 60  # The room that it is given until it has been built.
    widest = 1240

    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(parent)
        self.desk = desk

    @property
    def ready(self) -> bool:
        return True

    def fill(self, entry: Entry) -> None:
        raise NotImplementedError

    def set_current(self, current: bool) -> None:
        """Only current results can be copied or saved."""

    def fit(self, screenful: int) -> None:
        """Called once it has its width, with the height of the page's window."""


def briefing_tick() -> QCheckBox:
    tick = QCheckBox("In briefing")
    tick.setProperty("role", "hint")
    describe(tick, "In briefing", "Whether the Word briefing includes this.")
    return tick
