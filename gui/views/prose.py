"""The report's text. A term of the glossary explains itself under the pointer, and leads there on a click."""

import html

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCursor, QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QToolTip, QWidget

from engine.results.formats import printable, with_minus_signs
from gui.help.manual import glossary, with_terms
from gui.views.block import Block
from gui.views.contents import Entry
from gui.views.desk import Desk
from gui.widgets.buttons import button
from gui.widgets.labels import label
from gui.widgets.layouts import downward

_TERM = '<a href="{}" style="color: {}">{}</a>'


class Prose(QLabel):
    """`plain` is its text. It is hidden while that is empty."""

    plain = ""

    def __init__(self, desk: Desk, role: str = "text", parent: QWidget | None = None) -> None:
        super().__init__(parent, wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.setProperty("role", role)
        self.setMinimumWidth(1)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.linkHovered.connect(self._explain)
        self.linkActivated.connect(desk.term_wanted)
        self.hide()

    def say(self, text: str) -> None:
        self.plain = with_minus_signs(printable(text))
        self._write()
        self.setVisible(bool(text))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._write()

    def _write(self) -> None:
        ink = self.palette().color(self.foregroundRole()).name()
        pieces = (
            _TERM.format(term, ink, html.escape(piece)) if term else html.escape(piece)
            for piece, term in with_terms(self.plain)
        )
        self.setText(f'<span style="white-space: pre-wrap">{"".join(pieces)}</span>')

    def allow_selection(self, allowed: bool) -> None:
        flags = Qt.TextInteractionFlag
        selection = flags.TextSelectableByMouse if allowed else flags.NoTextInteraction
        self.setTextInteractionFlags(flags.LinksAccessibleByMouse | selection)

    def _explain(self, term: str) -> None:
        QToolTip.showText(QCursor.pos(), term and f"<p><b>{term}.</b> {html.escape(glossary()[term])}</p>", self)


class OneLine(QLabel):
    """Text that is cut short where it does not fit, and is whole in its tooltip."""

    def __init__(self, role: str = "text") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def say(self, text: str) -> None:
        self.setText(" ".join(printable(text).split()))
        self.setToolTip(f"<p>{html.escape(self.text())}</p>")

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        QPainter(self).drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, shown)


class Heading(Block):
    usual_height = 44

    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(desk, parent)
        self.title = label("", "topic")
        downward(self, margins=(0, 10, 0, 0)).addWidget(self.title)

    def fill(self, entry: Entry) -> None:
        self.title.setText(printable(entry.outline))


class Passage(Block):
    widest = 820  # Longer lines are hard to follow.

    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(desk, parent)
        self.text = Prose(desk)
        self.copy_button = button("Copy", "Copies these paragraphs as text.", self.copy, "link")
        layout = downward(self, spacing=2)
        layout.addWidget(self.text)
        layout.addWidget(self.copy_button, 0, Qt.AlignmentFlag.AlignLeft)

    def fill(self, entry: Entry) -> None:
        self.text.say("\n\n".join(filter(None, entry.paragraphs)))

    def set_current(self, current: bool) -> None:
        self.copy_button.setEnabled(current)
        self.text.allow_selection(current)

    def copy(self) -> None:
        QGuiApplication.clipboard().setText(self.text.plain)
