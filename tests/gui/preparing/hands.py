"""Works the Data and Prepare pages, and their dialogs, with clicks and keys."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gui.preparing.dialogs.base import DraftDialog
from tests.gui.user import User, wait_until

LEFT = Qt.MouseButton.LeftButton


class InDialog(User):
    """The user, at the dialog that has just been asked for."""

    def __init__(self, user):
        wait_until(lambda: isinstance(QApplication.activeModalWidget(), DraftDialog), 20)
        super().__init__(QApplication.activeModalWidget())
        self.user = user
        self.window.activateWindow()
        self.wait()

    def wait(self):
        wait_until(lambda: not self.window.worker.busy and not self.window.trial_delay.isActive())

    def type(self, name, text, enter=False):
        self.window.activateWindow()  # Without a screen, a closed list does not hand the focus back.
        super().type(name, text, enter)
        QTest.keyClick(self.control(name), Qt.Key.Key_Tab)

    def says(self):
        self.wait()
        return " ".join(note.message for note in self.window.notes.shown)

    def press_ok(self):
        self.wait()
        self.window.ok.click()

    def confirm(self):
        closed = []
        self.window.accepted.connect(lambda: closed.append(True))
        self.press_ok()
        wait_until(lambda: closed or not self.window.worker.busy)
        assert closed, self.says()
        self.user.wait()


def cells(grid):
    items = [[grid.item(row, column) for column in range(grid.columnCount())] for row in range(grid.rowCount())]
    return [[item.text().strip() for item in row] for row in items]


def cell(grid, first, heading=""):
    """The item in the row that starts with `first`."""
    headings = [grid.horizontalHeaderItem(column).text() for column in range(grid.columnCount())]
    column = next(place for place, text in enumerate(headings) if text.startswith(heading))
    item = grid.item([row[0] for row in cells(grid)].index(first), column)
    grid.scrollToItem(item)
    return item


def select(grid, *firsts):
    for place, first in enumerate(firsts):
        modifier = Qt.KeyboardModifier.ControlModifier if place else Qt.KeyboardModifier.NoModifier
        QTest.mouseClick(grid.viewport(), LEFT, modifier, grid.visualItemRect(cell(grid, first)).center())


def tick(grid, first, heading):
    box = grid.visualItemRect(cell(grid, first, heading))
    QTest.mouseClick(grid.viewport(), LEFT, pos=QPoint(box.left() + 10, box.center().y()))


def write(grid, first, heading, text):
    QTest.mouseClick(grid.viewport(), LEFT, pos=grid.visualItemRect(cell(grid, first, heading)).center())
    box = grid.indexWidget(grid.currentIndex())
    QTest.keyClick(box, Qt.Key.Key_Delete)
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)
    QApplication.processEvents()


def select_last(entries):
    last = entries.item(entries.count() - 1)
    entries.scrollToItem(last)
    QTest.mouseClick(entries.viewport(), LEFT, pos=entries.visualItemRect(last).center())


def step_on(user, column, title):
    select(user.control("Columns"), column)
    user.click(f"{title}…")
    return InDialog(user)


def step_from_menu(user, title):
    next(action for action in user.control("Add a step").menu().actions() if action.text() == f"{title}…").trigger()
    return InDialog(user)


def page_says(user):
    user.wait()
    return user.control("Problems and notes").accessibleDescription()
