"""A copy of unsaved work, offered back after a crash.

Each window keeps a draft of its own, and holds a lock beside it. A draft whose lock can be taken has lost its window.
"""

import secrets
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QWidget

from engine.common.problems import InputError
from engine.common.saving import save_files
from engine.recipe.analysis import Analysis
from gui.document import Document
from gui.files.dialogs import Role, ask
from gui.files.home import home_folder

_PAUSE_MS = 300


class _Draft(msgspec.Struct):
    analysis: Analysis
    path: str | None
    written: datetime
    checksum: str | None = None


def _lock_of(draft: Path) -> QLockFile:
    lock = QLockFile(str(draft.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Stale only when its process has gone, however old it is.
    return lock


class Recovery(QObject):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self._file = home_folder() / "unsaved" / f"{secrets.token_hex(8)}.json"
        self._lock = _lock_of(self._file)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._keep)
        document.changed.connect(self._pause.start)
        document.saved.connect(self.discard)

    def offer(self, only_of: Path | None = None) -> bool:
        """Asks about each abandoned draft (of one analysis, if it is given) until one is restored."""
        for file in self._file.parent.glob("*.json"):
            lock = _lock_of(file)
            if lock.tryLock(0):
                try:
                    if self._offer(file, only_of):
                        return True
                finally:
                    lock.unlock()
        return False

    def discard(self) -> None:
        self._pause.stop()
        with suppress(OSError):
            self._file.unlink()
        self._lock.unlock()

    def _offer(self, file: Path, only_of: Path | None) -> bool:
        try:
            draft = msgspec.json.decode(file.read_bytes(), type=_Draft)
        except (OSError, msgspec.DecodeError):  # It may be another release's, so it is left alone.
            return False
        path = Path(draft.path) if draft.path else None
        if only_of and path != only_of.absolute():
            return False
        name = path.name if path else draft.analysis.title or "Untitled"
        answer = ask(
            self._window,
            f'Driftline closed before "{name}" was saved. Restore your work?',
            f"It was last changed on {draft.written:%d %B %Y at %H:%M}.",
            {Role.AcceptRole: "Restore", Role.DestructiveRole: "Discard", Role.RejectRole: "Not now"},
        )
        if answer == Role.AcceptRole:
            self._document.reset(draft.analysis, path, modified=True, checksum=draft.checksum)
            self._keep()
        if answer == Role.DestructiveRole or (answer == Role.AcceptRole and self._file.exists()):
            file.unlink(missing_ok=True)
        return answer == Role.AcceptRole

    def _keep(self) -> None:
        document = self._document
        if not document.modified:
            self.discard()
            return
        path = str(document.path) if document.path else None
        draft = _Draft(document.analysis, path, datetime.now(), document.checksum)
        with suppress(OSError, InputError):  # A full disk must not interrupt the work itself.
            self._file.parent.mkdir(parents=True, exist_ok=True)
            if self._lock.isLocked() or self._lock.tryLock(0):
                save_files({self._file: msgspec.json.encode(draft)})
