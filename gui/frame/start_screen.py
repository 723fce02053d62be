"""The first screen: the two questions, their examples, and recent analyses."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QWidget

import resources
from gui.questions import QUESTIONS
from gui.widgets.buttons import button, literal
from gui.widgets.labels import label
from gui.widgets.layouts import across, downward


class StartScreen(QScrollArea):
    question_chosen = Signal(str)
    example_chosen = Signal(str)
    recent_chosen = Signal(object)
    open_wanted = Signal()
    help_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        names = downward(spacing=0)
        names.addWidget(label("Driftline", "title"))
        names.addWidget(label("What would you like to find out?", "hint"))
        top = across(spacing=14)
        top.addWidget(self._picture("driftline.svg", QSize(52, 52)))
        top.addLayout(names, 1)
        top.addWidget(button("Open an analysis…", "Open a saved analysis or a data file.", self.open_wanted.emit))

        cards = across(spacing=18)
        for key in QUESTIONS:
            cards.addWidget(self._card(key), 1)
        self._recent, self._recent_place = QWidget(self), downward()
        column = downward(spacing=16)
        column.addStretch(2)
        column.addLayout(top)
        column.addLayout(cards)
        column.addLayout(self._recent_place)
        column.addWidget(label("You can also drop a file here. Your data never leave this computer.", "hint"))
        column.addStretch(3)

        centre, page = QWidget(maximumWidth=920), QWidget()
        centre.setLayout(column)
        across(page, margins=(18, 12, 18, 12)).addWidget(centre)
        self.setWidget(page)

    def show_recent(self, paths: Sequence[Path]) -> None:
        recent = QWidget()
        rows = downward(recent, spacing=0)
        if paths:
            rows.addWidget(label("Recent analyses", "heading"))
            rows.addSpacing(4)
        for path in paths:
            folder = label(str(path.parent), "hint")
            folder.setWordWrap(False)
            folder.setMinimumWidth(1)
            row = across(spacing=10)
            row.addWidget(button(literal(path.stem), f"Open {path}", partial(self.recent_chosen.emit, path), "link"))
            row.addWidget(folder, 1)
            rows.addLayout(row)
        self._recent_place.addWidget(recent)
        self._recent.hide()
        self._recent.deleteLater()
        self._recent = recent

    def _picture(self, name: str, size: QSize) -> QLabel:
        return QLabel(pixmap=QIcon(resources.path(name)).pixmap(size, self.devicePixelRatio()))

    def _card(self, key: str) -> QFrame:
        question = QUESTIONS[key]
        card = QFrame()
        card.setProperty("role", "card")
        start = button("Choose my data…", question.needs, partial(self.question_chosen.emit, key), "primary")
        example = button(
            "Try a simulated example",
            "See a finished analysis of made-up data.",
            partial(self.example_chosen.emit, question.example),
        )
        tutorial = button(
            "Read the tutorial", "Open the help.", partial(self.help_wanted.emit, question.tutorial), "link"
        )
        for each in (start, example, tutorial):
            each.setAccessibleName(f"{question.title} {each.text()}")
        buttons = across(spacing=8)
        buttons.addWidget(start)
        buttons.addWidget(example)
        buttons.addStretch()

        layout = downward(card, spacing=8, margins=(22, 18, 22, 14))
        layout.addWidget(self._picture(f"{key}.svg", QSize(300, 80)))
        layout.addWidget(label(question.title, "heading"))
        layout.addWidget(label(question.explanation))
        layout.addWidget(label(question.needs, "hint"))
        layout.addStretch()
        layout.addLayout(buttons)
        links = across(spacing=16)
        links.addWidget(tutorial)
        for name, title, explanation in question.other_examples:
            links.addWidget(button(title, explanation, partial(self.example_chosen.emit, name), "link"))
        links.addStretch()
        layout.addLayout(links)
        return card
