"""The checks that failed: folded into a line under the answer, and in full near the end."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from engine.common.problems import Note
from engine.results.report import Report
from engine.text.phrases import counted
from gui.views.block import Block
from gui.views.contents import CHECKS, Entry, failed_checks
from gui.views.desk import Desk
from gui.views.prose import OneLine, Prose
from gui.widgets.buttons import button
from gui.widgets.layouts import across, downward


class ChecksLine(QFrame):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.setProperty("role", "check")
        self.text = OneLine()
        line = across(self, margins=(10, 1, 6, 1))
        line.addWidget(self.text, 1)
        line.addWidget(button("Show checks", "Go to the checks.", partial(desk.block_wanted.emit, CHECKS), "link"))

    def show_checks(self, report: Report) -> None:
        """It quotes the worst that is not already beside the answer."""
        failed = failed_checks(report)
        worst = next((alike[0].message for alike in failed if not alike[0].caveat), "")
        self.text.say(f"{counted(len(failed), 'thing')} to check. {worst}")
        self.setVisible(bool(failed))


class ChecksList(Block):
    widest = 900

    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(desk, parent)
        self._boxes: list[QFrame] = []
        self._layout = downward(self)

    def fill(self, entry: Entry) -> None:
        for box in self._boxes:
            box.hide()
            box.deleteLater()
        self._boxes = [self._box(alike) for alike in failed_checks(entry.report)]

    def _box(self, alike: Sequence[Note]) -> QFrame:
        box = QFrame(self)
        box.setProperty("role", "caveat" if alike[0].caveat else "check")
        line, text = across(box, margins=(10, 6, 6, 6)), Prose(self.desk, parent=box)
        text.say("\n".join(dict.fromkeys(note.message for note in alike)))
        line.addWidget(text, 1)
        if setting := alike[0].setting:
            go = partial(self.desk.setting_wanted.emit, setting)
            line.addWidget(button("Show me", "Go to the setting concerned.", go, "link"), 0, Qt.AlignmentFlag.AlignTop)
        self._layout.addWidget(box)
        box.show()
        return box
