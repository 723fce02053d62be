"""Starting, opening and saving an analysis, without ever losing unsaved work unasked."""

from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.common.problems import InputError
from engine.common.saving import checksum
from engine.examples.bundled import write_example
from engine.recipe.analysis import Analysis
from engine.recipe.storage import SUFFIX, load_analysis, save_analysis
from engine.results.report import Results
from gui.document import Document
from gui.files.dialogs import Role, ask, choose_target, tell
from gui.files.places import examples_folder, proposed_path
from gui.files.preferences import Preferences
from gui.runner import Runner
from gui.widgets.pending_text import finish_typing
from gui.worker import Worker

EXAMPLE_CHANNEL = "example"


class AnalysisFiles(QObject):
    """Methods that return a flag give False if the user backed out, or was told why not."""

    opened = Signal()

    def __init__(
        self, window: QWidget, document: Document, worker: Worker, runner: Runner, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._worker = window, document, worker
        self._runner, self._preferences = runner, preferences
        document.replaced.connect(lambda: worker.cancel(EXAMPLE_CHANNEL))

    def may_discard(self) -> bool:
        finish_typing()
        if not self._document.modified:
            return True
        name = f'"{self._document.path.name}"' if self._document.path else "this analysis"
        answers = {Role.AcceptRole: "Save", Role.DestructiveRole: "Don't save", Role.RejectRole: "Cancel"}
        answer = ask(self._window, f"Save the changes to {name}?", "They will be lost if you do not.", answers)
        return self.save() if answer == Role.AcceptRole else answer == Role.DestructiveRole

    def open(self, path: Path) -> None:
        """Ask `may_discard` first."""
        try:
            analysis = load_analysis(path)
        except InputError as error:
            tell(self._window, error.note)
            return
        self._preferences.remember(path.absolute())
        self._show(analysis, path.absolute())

    def open_example(self, name: str) -> None:
        """It opens without a path, so that saving asks where."""
        folder = examples_folder()
        self._worker.submit(
            lambda work: load_analysis(write_example(name, folder)),
            lambda analysis: self._show(analysis, None) if self.may_discard() else None,
            label="Simulating the example",
            channel=EXAMPLE_CHANNEL,
        )

    def save(self, elsewhere: bool = False) -> bool:
        finish_typing()
        path = self._document.path
        if path and not elsewhere and self._document.checksum and checksum(path) not in (None, self._document.checksum):
            question = f'"{path.name}" has been changed in another window or program since you opened or saved it here.'
            answers = {Role.AcceptRole: "Save a copy…", Role.DestructiveRole: "Replace it", Role.RejectRole: "Cancel"}
            answer = ask(self._window, question, "Replacing it discards those changes.", answers)
            if answer == Role.RejectRole:
                return False
            if answer == Role.AcceptRole:
                path = choose_target(self._window, "analysis", path.with_stem(f"{path.stem} (copy)"))
        elif elsewhere or path is None:
            path = choose_target(self._window, "analysis", proposed_path(self._document, SUFFIX))
        if path is None:
            return False
        try:
            save_analysis(_with_checksums(self._document.analysis, self._runner.results), path)
        except InputError as error:
            tell(self._window, error.note)
            return False
        self._preferences.remember(path)
        self._document.mark_saved(path, checksum(path))
        return True

    def _show(self, analysis: Analysis, path: Path | None) -> None:
        self._document.reset(analysis, path, checksum=checksum(path) if path else None)
        self.opened.emit()


def _with_checksums(analysis: Analysis, results: Results | None) -> Analysis:
    """Records what each file held when it was last run, so that a later change is noticed."""
    if results is None:
        return analysis
    sums: dict[str, str] = {}
    paths = dict.fromkeys(file.path for file in results.analysis.data.each_file())
    for name in {source.name for source in results.sources}:  # Files in different folders can share a name.
        namesakes = [path for path in paths if Path(path).name == name]
        found = [source.sha256 for source in results.sources if source.name == name]
        if len(found) == len(namesakes):
            sums |= zip(namesakes, found, strict=True)
    data = analysis.data.with_each_file(lambda file: replace(file, sha256=sums.get(file.path, file.sha256)))
    return replace(analysis, data=data)
