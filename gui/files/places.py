"""Where the examples are, where a file dialog starts, and the name that it proposes."""

import re
from pathlib import Path

from PySide6.QtCore import QStandardPaths

from gui.document import Document
from gui.files.home import home_folder


def examples_folder() -> Path:
    return home_folder() / "examples"


def is_example(document: Document) -> bool:
    return any(Path(file.path).parent == examples_folder() for file in document.analysis.data.files)


def working_folder(document: Document) -> Path:
    """Beside the analysis or its data, but never among the examples, where nobody would look for their work."""
    known = [document.path, *(Path(file.path) for file in document.analysis.data.files)]
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return next((path.parent for path in known if path and path.parent != examples_folder()), Path(documents))


def proposed_path(document: Document, ending: str) -> Path:
    title = re.sub(r'[\\/:*?"<>|\s]+', " ", document.analysis.title)[:80].strip(" .")
    return working_folder(document) / f"{document.path.stem if document.path else title or 'Analysis'}{ending}"
