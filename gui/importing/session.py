"""The wizard's choices, and the latest preview of them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from PySide6.QtCore import QObject, Signal

from engine.common.problems import Note
from engine.reading.preview import Preview, Request
from engine.recipe.reading import ColumnReading, Reading
from engine.text.names import name_key
from engine.work import Work
from gui.worker import Worker

CHANNEL = "import"


class ImportSession(QObject):
    """Every change is read on the worker. `changed` fires as that starts, and again with the new `preview`."""

    changed = Signal()

    def __init__(self, worker: Worker, path: Path, reading: Reading, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self.path = worker, path
        self.request, self.preview, self.busy = Request(reading), Preview(), True
        worker.cancelled.connect(self._on_cancelled)

    @property
    def reading(self) -> Reading:
        return self.request.reading

    @property
    def is_readable(self) -> bool:
        return not self.busy and bool(self.preview.readings)

    def ask(self, **choices: Any) -> None:
        """Changes these parts of the request, and reads the file with them."""
        self.request = request = replace(self.request, **choices)
        path = self.path

        def job(work: Work) -> Preview:
            from engine.reading.previewing import preview

            return preview(path, request, work)

        self.busy = True
        self._worker.submit(job, self._show, self._fail, label=f"Reading {path.name}", channel=CHANNEL)
        self.changed.emit()

    def choose(self, **settings: Any) -> None:
        self.ask(reading=msgspec.structs.replace(self.reading, **settings))

    def start_over(self, table: int | None = None, **settings: Any) -> None:
        """For a change after which the choices about the table's place mean nothing."""
        reading = msgspec.structs.replace(self.reading, header=(), table=None, header_rows=None, **settings)
        self.ask(reading=reading, table=table, header_row=None, more_sheets=(), more_tables=())

    def column_choice(self, name: str) -> ColumnReading:
        alike = (choice for given, choice in self.reading.columns.items() if name_key(given) == name_key(name))
        return self.reading.columns.get(name) or next(alike, ColumnReading())

    def choose_columns(self, names: list[str], **settings: Any) -> None:
        choices = {name: msgspec.structs.replace(self.column_choice(name), **settings) for name in names}
        self.choose(columns=self.reading.columns | choices)

    def stop(self) -> None:
        self._worker.cancel(CHANNEL)

    def _show(self, preview: Preview) -> None:
        self.preview, self.busy = preview, False
        self.changed.emit()

    def _fail(self, note: Note) -> None:
        self._show(replace(self.preview, problem=note, readings=()))

    def _on_cancelled(self, channel: str) -> None:
        if channel == CHANNEL:
            self._fail(Note("cancelled", "Reading was stopped. Change a setting to read again.", "", "warning"))
