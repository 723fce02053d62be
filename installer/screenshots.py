"""Makes the manual's screenshots, from the bundled examples.

Run it as `xvfb-run -a python -m installer.screenshots`.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from gui.frame.workbench import Step
from gui.menus import Menus
from gui.window import MainWindow

IMAGES = Path(__file__).parent.parent / "docs" / "images"
_SETTLING_MS = 400


def settle(window: MainWindow) -> None:
    idle = 0
    while idle < 2:
        loop = QEventLoop()
        QTimer.singleShot(_SETTLING_MS, loop.quit)
        loop.exec()
        idle = 0 if window.worker.busy or window.runner.running else idle + 1


def capture(window: MainWindow, name: str, height: int) -> None:
    window.resize(1366, height)
    settle(window)
    image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    colours, uses = np.unique(np.frombuffer(image.constBits(), np.uint32), return_counts=True)
    commonest = colours[np.argsort(-uses)[:256]].tolist()  # A palette makes the file much smaller.
    image.convertToFormat(QImage.Format.Format_Indexed8, commonest).save(str(IMAGES / f"{name}.png"), quality=0)


def scroll_to(window: MainWindow, topic: str) -> None:
    outline = window.workbench.results.view.outline
    outline.setCurrentItem(outline.findItems(topic, Qt.MatchFlag.MatchExactly)[0])


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["DRIFTLINE_HOME"] = home
        QApplication([])
        Menus(window := MainWindow())
        window.set_theme("light")
        window.show()
        capture(window, "start", 520)

        window.files.open_example("survey")
        capture(window, "survey-settings", 740)
        window.go_to(Step.RESULTS)
        capture(window, "survey-answer", 740)
        scroll_to(window, "By age")
        capture(window, "survey-topic", 740)

        window.files.open_example("campaign")
        capture(window, "campaign-settings", 740)
        window.go_to(Step.RESULTS)
        capture(window, "campaign-answer", 740)

        window.files.open_example("markets")
        capture(window, "markets-settings", 740)
        window.close()


if __name__ == "__main__":
    main()
