"""Labels that never read users' text as markup. gui.theme gives each role its look."""

import html
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

Role = Literal["text", "title", "heading", "name", "hint", "stale", "headline", "number", "topic", "item title"]


def label(text: str, role: Role = "text", parent: QWidget | None = None) -> QLabel:
    widget = QLabel(text, parent)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setProperty("role", role)
    return widget


def describe(widget: QWidget, name: str, explanation: str) -> None:
    """Names a control for screen readers, and explains it there and in a tooltip that wraps."""
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(explanation)
    widget.setToolTip(f"<p>{html.escape(explanation)}</p>")
