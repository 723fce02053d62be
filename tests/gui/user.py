"""Works the window as a person would: by the names that a screen reader gives, with clicks and keys."""

import time
from contextlib import contextmanager

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView, QMenu, QMessageBox, QWidget, QWizard

from gui.panels.form import SettingsForm


def wait_until(condition, seconds=30):
    """In a real event loop, since QTest.qWait would starve the worker of Python's lock."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        loop = QEventLoop()
        QTimer.singleShot(5, loop.quit)
        loop.exec()


def block_in_view(view, key):
    """Scrolls a report to one of its blocks, or to the answer if that holds the figure, and waits for it."""
    view.page.go_to(key if key in view.page.keys else "answer")
    wait_until(lambda: view.page.ready)
    if key in view.page.keys:
        return view.page.block(key)
    return next(each for each in view.page.block("answer").figures if f"figure:{each.figure.name}" == key)


def _as_typed(paths):
    return " ".join(f'"{path}"' for path in paths) if isinstance(paths, list) else str(paths)


class User:
    def __init__(self, window):
        self.window = window

    def _laid_out(self):
        """Settings appear over a few turns of the event loop, far quicker than anyone could reach for them."""
        timers = (timer for form in self.window.findChildren(SettingsForm) for timer in form.findChildren(QTimer))
        return not any(timer.isActive() and not timer.interval() for timer in timers)

    def control(self, name):
        QApplication.processEvents()
        wait_until(self._laid_out)
        shown = [each for each in self.window.findChildren(QWidget) if each.isVisible()]
        found = [each for each in shown if each.accessibleName() == name]
        assert found, f"no {name!r} among {sorted({each.accessibleName() for each in shown})}"
        return found[0]

    def click(self, name):
        control = self.control(name)
        assert control.isEnabled(), f"{name!r} is disabled"
        control.click()

    def choose(self, name, text):
        box = self.control(name)
        wait_until(lambda: box.findText(text, Qt.MatchFlag.MatchStartsWith) >= 0, 20)
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(text, Qt.MatchFlag.MatchStartsWith), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)

    def type(self, name, text, enter=True):
        control = self.control(name)
        control.setFocus()
        QTest.keyClick(control, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClicks(control, text)
        if enter:
            QTest.keyClick(control, Qt.Key.Key_Return)

    def action(self, text):
        actions = (action for menu in self.window.menuBar().findChildren(QMenu) for action in menu.actions())
        return next(action for action in actions if action.text().replace("&", "").startswith(text))

    def menu(self, text):
        assert self.action(text).isEnabled(), f"{text!r} is disabled"
        self.action(text).trigger()

    def wait(self):
        wait_until(lambda: not self.window.worker.busy and not self.window.runner.running and self._laid_out())

    def results(self):
        self.wait()
        assert self.window.runner.current, self.window.runner.problem
        return self.window.runner.current

    @contextmanager
    def answering(self, *answers):
        """Answers dialogs in turn: a path or a list of paths for a file dialog, a button's text for a message, "wizard"
        to accept its defaults. Yields the messages' texts."""
        left, messages, unexpected = list(answers), [], []

        def answer():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QWizard) and left[:1] == ["wizard"]:
                last = dialog.nextId() == -1
                onward = dialog.button(QWizard.WizardButton.FinishButton if last else QWizard.WizardButton.NextButton)
                if onward.isEnabled() and not self.window.worker.busy:
                    del left[:last]
                    QTimer.singleShot(0, onward.click)
            elif isinstance(dialog, QFileDialog) and left:
                dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
                dialog.findChild(QListView, "listView").clearSelection()
                dialog.findChild(QLineEdit, "fileNameEdit").setText(_as_typed(left.pop(0)))
                dialog.accept()
            elif isinstance(dialog, QMessageBox) and left and left[0] in [each.text() for each in dialog.buttons()]:
                messages.append(dialog.text())
                wanted = left.pop(0)
                next(each for each in dialog.buttons() if each.text() == wanted).click()
            elif dialog and (left or isinstance(dialog, QMessageBox | QFileDialog)):  # Any other is the test's to work.
                unexpected.append(dialog.text() if isinstance(dialog, QMessageBox) else dialog)
                dialog.reject()

        timer = QTimer(interval=20)
        timer.timeout.connect(answer)
        timer.start()
        try:
            yield messages
            wait_until(lambda: not left or unexpected, 30)
        finally:
            timer.stop()
        assert not unexpected, unexpected
