"""The menu bar, with every shortcut. It acts on the window, which knows nothing of it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from engine import __version__
from engine.running.outputs import BRIEFING, JSON, WORKBOOK
from gui.frame.workbench import Step
from gui.help.manual import CONTENTS_PAGE
from gui.theme import THEMES
from gui.widgets.buttons import literal
from gui.widgets.pending_text import UndoKeys, finish_typing
from gui.window import MainWindow


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._conditions: dict[QAction, Callable[[], object]] = {}
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_edit(bar.addMenu("&Edit"))
        self._fill_analysis(bar.addMenu("&Analysis"))
        self._fill_view(bar.addMenu("&View"))
        self._fill_help(bar.addMenu("&Help"))
        for signal in (window.runner.changed, window.worker.busy_changed, window.screens.currentChanged):
            signal.connect(self._refresh)
        self._refresh()

    def _add(
        self, menu: QMenu, text: str, keys: str, do: Callable[[], object], when: Callable[[], object] = lambda: True
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcuts(QKeySequence.listFromString(keys))
        action.triggered.connect(lambda: do())
        self._conditions[action] = when
        return action

    def _has_data(self) -> bool:
        return bool(self._window.document.analysis.data.files)

    def _fill_file(self, menu: QMenu) -> None:
        window, files = self._window, self._window.files
        self._add(menu, "&New analysis", "Ctrl+N", window.start_afresh)
        self._add(menu, "&Open…", "Ctrl+O", window.choose_and_open)
        self._recent = menu.addMenu("Open &recent")
        menu.aboutToShow.connect(self._list_recent)
        self._add(menu, "Add &data files…", "Ctrl+D", window.choose_data)
        menu.addSeparator()
        self._add(menu, "&Save", "Ctrl+S", files.save, window.has_analysis)
        self._add(menu, "Save &as…", "Ctrl+Shift+S", lambda: files.save(elsewhere=True), window.has_analysis)
        menu.addSeparator()
        for kind, keys in ((WORKBOOK, "Ctrl+E"), (BRIEFING, "Ctrl+Shift+E"), (JSON, "")):
            export = partial(window.exports.export, kind)
            action = self._add(menu, f"Export &{kind.name}…", keys, export, lambda: window.runner.current)
            window.workbench.export_menu.addAction(action)
        menu.addSeparator()
        self._add(menu, "&Quit", "Ctrl+Q", window.close)

    def _fill_edit(self, menu: QMenu) -> None:
        document = self._window.document

        def undo() -> None:
            finish_typing()  # Which makes it the step that is undone.
            document.undo()

        UndoKeys(self._window)
        self._undo = self._add(menu, "", "Ctrl+Z", undo, lambda: document.undo_steps)
        self._redo = self._add(menu, "", "Ctrl+Y; Ctrl+Shift+Z", document.redo, lambda: document.redo_steps)

    def _fill_analysis(self, menu: QMenu) -> None:
        window = self._window
        for step in Step:
            self._add(menu, f"&{step} {step.name.title()}", f"Ctrl+{step}", partial(window.go_to, step), self._has_data)
        menu.addSeparator()
        self._add(menu, "&Run", "F5; Ctrl+R", window.workbench.run, self._has_data)
        self._add(menu, "&Cancel", "Esc", window.status.cancel_all, lambda: window.worker.busy)

    def _fill_view(self, menu: QMenu) -> None:
        group = QActionGroup(self)
        for theme, text in THEMES.items():
            action = group.addAction(self._add(menu, text, "", partial(self._window.set_theme, theme)))
            action.setCheckable(True)
            action.setChecked(theme == self._window.preferences.theme)

    def _fill_help(self, menu: QMenu) -> None:
        window = self._window
        about = (
            f"Driftline {__version__}\n\nVarying coefficient models for health surveys and campaign counts.\n\n"
            "Free software under the MIT licence. It uses Qt and PySide6 under the LGPL, and never uses the network."
        )
        self._add(menu, "&Help on this", "F1", window.help_on_focus)
        self._add(menu, "&Contents", "", lambda: window.help.show_page(CONTENTS_PAGE))
        self._add(menu, "&About Driftline", "", lambda: QMessageBox.about(window, "About Driftline", about))

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self._window.preferences.recent:
            self._recent.addAction(literal(str(path)), partial(self._window.open_paths, [path]))
        self._recent.setEnabled(not self._recent.isEmpty())

    def _refresh(self) -> None:
        document = self._window.document
        for action, when in self._conditions.items():
            action.setEnabled(bool(when()))
        for action, text, steps in (
            (self._undo, "&Undo", document.undo_steps),
            (self._redo, "&Redo", document.redo_steps),
        ):
            action.setText(f"{text} {literal(steps[-1][1])}" if steps else text)
