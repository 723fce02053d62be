"""A list of files or steps, in which those with a problem say so."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QWidget

from engine.common.problems import Note

_Icon = QStyle.StandardPixmap
_MARKS = {"error": ("Problem", _Icon.SP_MessageBoxCritical), "warning": ("Check", _Icon.SP_MessageBoxWarning)}


class MarkedList(QListWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWordWrap(True)
        self.setIconSize(QSize(16, 16))
        self.setAlternatingRowColors(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setStyleSheet("QListWidget::item { padding: 4px 0; }")  # Qt wraps text as if none were at the sides.

    def show_entries(self, entries: Sequence[tuple[str, str]], notes: Sequence[Note]) -> None:
        """Each entry is its text and its recipe key. A new one is selected, or else the selection stays."""
        old = [self.item(row).text() for row in range(self.count())]
        current, scrolled = self.currentRow(), self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.clear()
            for text, setting in entries:
                item = QListWidgetItem(text, self)
                severities = {note.severity for note in notes if note.setting == setting}
                if mark := next((mark for severity, mark in _MARKS.items() if severity in severities), None):
                    item.setIcon(self.style().standardIcon(mark[1]))
                    item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{mark[0]}: {text}")
            self.verticalScrollBar().setValue(scrolled)
            if len(entries) > len(old):
                current = next((row for row, (text, _) in enumerate(entries) if text not in old), len(old))
            self.setCurrentRow(min(max(current, 0), len(entries) - 1))
