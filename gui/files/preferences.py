"""What is remembered between sittings, in one folder of the user's own."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from gui.files.home import home_folder

_MOST_RECENT = 6


class Preferences:
    def __init__(self) -> None:
        self._settings = QSettings(str(home_folder() / "settings.ini"), QSettings.Format.IniFormat)

    def write(self) -> None:
        self._settings.sync()

    @property
    def theme(self) -> str:
        return str(self._settings.value("theme", "system"))

    @theme.setter
    def theme(self, theme: str) -> None:
        self._settings.setValue("theme", theme)

    @property
    def geometry(self) -> QByteArray:
        saved = self._settings.value("geometry")
        return saved if isinstance(saved, QByteArray) else QByteArray()

    @geometry.setter
    def geometry(self, geometry: QByteArray) -> None:
        self._settings.setValue("geometry", geometry)

    @property
    def recent(self) -> list[Path]:
        """Not checked against the disk, since a network drive that is offline would hold up the start."""
        return [Path(line) for line in str(self._settings.value("recent", "")).splitlines()]

    def remember(self, path: Path) -> None:
        self._settings.sync()  # Another window may have added to the list.
        recent = list(dict.fromkeys([path, *self.recent]))[:_MOST_RECENT]
        self._settings.setValue("recent", "\n".join(map(str, recent)))
