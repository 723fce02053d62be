"""The stage that is running, the time left and Cancel; and word of what was last written."""

import time
from pathlib import Path

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QProgressBar, QStatusBar

from engine.text.phrases import counted
from engine.work import Update
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.worker import Worker

_STEPS = 1000
_DELAY_MS = 150  # A job that ends sooner would only make the bar flicker.
_SETTLING_SECONDS = 1.0


def time_left(seconds: float) -> str:
    if seconds >= 90:
        return f"about {counted(round(seconds / 60), 'minute')} left"
    return f"about {counted(max(1, round(seconds)) if seconds < 15 else 5 * round(seconds / 5), 'second')} left"


class StatusBar(QStatusBar):
    def __init__(self, worker: Worker) -> None:
        super().__init__(sizeGripEnabled=False)
        self._worker = worker
        self._written: Path | None = None
        self._cancelled = False  # The message is about the last job, and goes when the next one starts.
        self._task = ("", 0.0, 0.0)  # Its label, and the time and the fraction at which it was first seen.
        self.message, self.stage = label(""), label("", "hint")
        self._open = button("Open it", "Open the file in its own program.", self._open_written, "link")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(180)
        self.bar.setAccessibleName("Progress")
        self.cancel = button("Cancel", "Stop what is running (Esc). Your settings are kept.", self.cancel_all, "link")
        self.setContentsMargins(10, 0, 10, 0)
        self.setMinimumHeight(self.cancel.sizeHint().height() + 8)
        for text in (self.message, self.stage):
            text.setWordWrap(False)
            text.setMinimumWidth(1)
        self.addWidget(self.message)
        self.addWidget(self._open)
        for widget in (self.stage, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._delay.timeout.connect(lambda: self._show_progress(True))
        worker.progressed.connect(self._update)
        worker.busy_changed.connect(self._set_busy)
        self._set_busy(False)
        self.say("")

    def say(self, message: str, written: Path | None = None) -> None:
        self._written, self._cancelled = written, False
        self.message.setText(message)
        self._open.setVisible(written is not None)

    def cancel_all(self) -> None:
        self._worker.cancel()
        self.say("Cancelled.")
        self._cancelled = True

    def _open_written(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._written)))

    def _set_busy(self, busy: bool) -> None:
        self._update(Update("Working"))
        if busy and self._cancelled:
            self.say("")
        if busy:
            self._delay.start()
        else:
            self._delay.stop()
            self._show_progress(False)

    def _show_progress(self, shown: bool) -> None:
        for widget in (self.stage, self.bar, self.cancel):
            widget.setVisible(shown)

    def _update(self, update: Update) -> None:
        now, done = time.monotonic(), update.fraction or 0.0
        if update.label == self._task[0] and update.fraction is None:
            return  # Only a check for Cancel, in the midst of a task whose progress is known.
        if update.label != self._task[0] or round(_STEPS * done) < self.bar.value():
            self._task = (update.label, now, done)
        elapsed, gained = now - self._task[1], done - self._task[2]
        known = elapsed >= _SETTLING_SECONDS and gained > 0
        self.stage.setText(f"{update.label}: {time_left(elapsed * (1 - done) / gained)}" if known else update.label)
        self.bar.setMaximum(0 if update.fraction is None else _STEPS)
        self.bar.setValue(round(_STEPS * done))
