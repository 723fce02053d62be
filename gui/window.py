"""The main window. It lays out the parts and connects them."""

import gc
from collections.abc import Sequence
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QWidget

from engine.recipe.analysis import Analysis
from engine.recipe.storage import SUFFIX
from gui.document import Document
from gui.files.analysis_files import AnalysisFiles
from gui.files.dialogs import Role, ask, choose_sources, tell
from gui.files.exports import Exports
from gui.files.places import is_example, working_folder
from gui.files.preferences import Preferences
from gui.files.recovery import Recovery
from gui.frame.start_screen import StartScreen
from gui.frame.status_bar import StatusBar
from gui.frame.workbench import Step, Workbench
from gui.help.manual import CONTENTS_PAGE, GLOSSARY_PAGE, SETTINGS_PAGE
from gui.help.viewer import HelpViewer
from gui.importing.wizard import FILE_FILTER
from gui.panels.form import HELP_KEY
from gui.questions import QUESTIONS, with_model
from gui.runner import Runner
from gui.theme import apply_theme
from gui.worker import Worker

_FIRST_SIZE = QSize(1340, 820)

_PATIENCE_SECONDS = 0.5


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        apply_theme(self.preferences.theme)
        self.document, self.worker = Document(self), Worker(self)
        self.runner = Runner(self.document, self.worker, self)
        self.files = AnalysisFiles(self, self.document, self.worker, self.runner, self.preferences)
        self.exports = Exports(self, self.document, self.worker, self.runner)
        self.recovery = Recovery(self, self.document)

        self.start_screen = StartScreen()
        self.workbench = Workbench(self.document, self.worker, self.runner)
        self.screens = QStackedWidget()
        self.screens.addWidget(self.start_screen)
        self.screens.addWidget(self.workbench)
        self.status = StatusBar(self.worker)
        self.setCentralWidget(self.screens)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self._connect()
        if not self.restoreGeometry(self.preferences.geometry):
            self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() - QSize(16, 48)))
        self.start_afresh()

    def _connect(self) -> None:
        start = self.start_screen
        start.question_chosen.connect(self._begin)
        start.example_chosen.connect(self.files.open_example)
        start.recent_chosen.connect(lambda path: self.open_paths([path]))
        start.open_wanted.connect(self.choose_and_open)
        start.help_wanted.connect(lambda page: self.help.show_page(page))
        self.workbench.help_wanted.connect(lambda key: self.help.show_page(SETTINGS_PAGE, key))
        self.workbench.results.view.desk.term_wanted.connect(lambda term: self.help.show_page(GLOSSARY_PAGE, term))
        self.workbench.start_wanted.connect(self.start_afresh)
        self.files.opened.connect(partial(self.go_to, Step.MODEL))
        self.exports.written.connect(lambda path: self.status.say(f'Wrote "{path.name}".', path))
        self.worker.problem.connect(partial(tell, self))
        self.document.changed.connect(self._show_state)
        self.document.saved.connect(partial(self._show_state, "Saved."))
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    @cached_property
    def help(self) -> HelpViewer:
        return HelpViewer(self)

    def has_analysis(self) -> bool:
        return self.screens.currentWidget() is self.workbench

    def go_to(self, step: Step) -> None:
        self.screens.setCurrentWidget(self.workbench)
        self.workbench.go_to(step)

    def welcome(self, file: Path | None) -> None:
        """What happens once the window has shown."""
        # While the user reads the start screen, so that the first click is quicker. The libraries' objects last for
        # good, and unless they are frozen, each full collection of garbage spends 100 ms on them.
        self.worker.submit(
            lambda _: import_module("engine.running.run"),
            lambda _: gc.freeze(),
            label="Getting ready",
            channel="imports",
        )
        if file:
            self.open_paths([file])
        elif self.recovery.offer():
            self.go_to(Step.MODEL)

    def start_afresh(self) -> None:
        if self.files.may_discard():
            self.document.reset(Analysis())
            self.start_screen.show_recent(self.preferences.recent)
            self.screens.setCurrentWidget(self.start_screen)
            self.start_screen.setFocus()

    def choose_and_open(self) -> None:
        kinds = f"Driftline analyses (*{SUFFIX});;{FILE_FILTER}"
        folder = next((path.parent for path in self.preferences.recent), working_folder(self.document))
        self.open_paths(choose_sources(self, "Open", folder, kinds), afresh=True)

    def choose_data(self) -> None:
        self.open_paths(choose_sources(self, "Choose data files", working_folder(self.document), FILE_FILTER))

    def open_paths(self, paths: Sequence[Path], afresh: bool = False) -> None:
        """Opens an analysis, or else adds data files: to a new analysis if `afresh`, and never to an example."""
        analysis = next((path for path in paths if path.suffix.lower() == SUFFIX), None)
        afresh = afresh or analysis is not None or is_example(self.document)
        if not paths or (afresh and not self.files.may_discard()):
            return
        if analysis is None:
            if afresh:
                self.document.reset(Analysis())
            self.go_to(Step.DATA)
            self.workbench.data_page.add_files([path.absolute() for path in paths])
        elif self.recovery.offer(only_of=analysis):
            self.go_to(Step.MODEL)
        else:
            self.files.open(analysis)

    def set_theme(self, theme: str) -> None:
        self.preferences.theme = theme
        apply_theme(theme)

    def help_on_focus(self) -> None:
        widget: QWidget | None = self.focusWidget()
        while widget and not widget.property(HELP_KEY):
            widget = widget.parentWidget()
        if widget:
            self.help.show_page(SETTINGS_PAGE, widget.property(HELP_KEY))
        elif self.has_analysis():
            self.help.show_page(*self.workbench.help_page())
        else:
            self.help.show_page(CONTENTS_PAGE)

    def _begin(self, question: str) -> None:
        if paths := choose_sources(self, "Choose data files", working_folder(self.document), FILE_FILTER):
            self.document.reset(with_model(Analysis(), QUESTIONS[question].blank))
            self.open_paths(paths)

    def _follow_system(self) -> None:
        apply_theme(self.preferences.theme)

    def _show_state(self, message: str = "") -> None:
        document = self.document
        name = document.path.stem if document.path else document.analysis.title or "Untitled"
        self.setWindowTitle("Driftline[*]" if document.analysis == Analysis() else f"{name}[*] – Driftline")
        self.setWindowModified(document.modified)
        self.status.say(message)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.runner.follow()  # A data file may have been edited meanwhile.
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_files_in(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        # Later, since the program that the files came from is frozen until this returns.
        QTimer.singleShot(0, self, partial(self.open_paths, _files_in(event.mimeData())))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        answers = {Role.RejectRole: "Wait", Role.AcceptRole: "Close anyway"}
        waits = (
            self.exports.under_way and ask(self, "An export is still being written.", "", answers) == Role.RejectRole
        )
        if waits or not self.files.may_discard():
            event.ignore()
            return
        self.preferences.geometry = self.saveGeometry()
        self.runner.set_watched(False)
        self.recovery.discard()
        self.hide()  # At once, though the worker may be in a call that cannot be interrupted.
        self.worker.shut_down(_PATIENCE_SECONDS)
        event.accept()


def _files_in(dragged: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()]
