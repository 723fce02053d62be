"""Starts the window."""

import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

import resources
from gui.files.error_log import log
from gui.files.errors import report_error
from gui.frame.taskbar import identify
from gui.menus import Menus
from gui.window import MainWindow

# The GUI thread gives up Python's lock at every call into Qt, and by default waits 5 ms each time to get it back.
_SWITCH_SECONDS = 0.0002


def create_window() -> MainWindow:
    """The application must exist."""
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # A windowed Python has neither, and libraries write to them.
            setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    sys.setswitchinterval(_SWITCH_SECONDS)
    QApplication.setApplicationName("Driftline")
    QApplication.setWindowIcon(QIcon(resources.path("driftline.svg")))
    Menus(window := MainWindow())
    sys.excepthook = lambda kind, error, trace: report_error(window, error)
    return window


def _report_from_qt(kind: QtMsgType, context: object, message: str) -> None:
    print(message, file=sys.stderr)
    if kind == QtMsgType.QtFatalMsg:
        log(message)


def start(file: Path | None) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C in a terminal is no unexpected error.
    qInstallMessageHandler(_report_from_qt)  # Qt ends the process itself if it cannot load its platform's plugin.
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    identify(window := create_window())
    window.show()
    QTimer.singleShot(0, window, lambda: window.welcome(file))
    status = app.exec()
    if window.worker.alive:  # In a call that cannot be interrupted, for which Python would wait as it exits.
        window.preferences.write()
        os._exit(status)
    return status
