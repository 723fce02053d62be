"""What stops the reading and, where it is a question, a button for each answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.common.problems import Note, Question
from gui.widgets.buttons import button
from gui.widgets.layouts import across, downward
from gui.widgets.problem_label import ProblemLabel

# By the question's code: its wording, and each answer's title, explanation and settings.
_QUESTIONS: dict[str, tuple[str, list[tuple[str, str, dict[str, Any]]]]] = {
    "ambiguous_header": (
        "Which is it?",
        [
            ("It is the hea&der", "It names the columns.", {"header_rows": 1}),
            ("It is dat&a", "The columns are numbered.", {"header_rows": 0}),
        ],
    ),
    "ambiguous_date": (
        "Which comes first?",
        [
            ("Da&y first", "03/04/2020 is 3 April.", {"type": "date", "date_format": "day_first"}),
            ("M&onth first", "03/04/2020 is 4 March.", {"type": "date", "date_format": "month_first"}),
            ("&Year first", "03/04/20 is 20 April 2003.", {"type": "date", "date_format": "year_first"}),
        ],
    ),
    "ambiguous_number": (
        "Which is the decimal mark?",
        [
            ("Decimal &point", "1.234 is just over one.", {"decimal": "."}),
            ("Decimal &comma", "1,234 is just over one.", {"decimal": ","}),
        ],
    ),
    "shifted_midnight": (
        "Which day is meant?",
        [
            ("The ne&xt day", "30 April, 23:00 is 1 May.", {"type": "date", "date_format": "local_midnight"}),
            ("The day &written", "30 April, 23:00 is 30 April.", {"type": "date", "date_format": "year_first"}),
        ],
    ),
    "doubtful_time": (
        "What are they?",
        [
            ("&Year, then month", "1910 or 2019.10 is October 2019.", {"type": "date", "date_format": "year_month"}),
            ("M&onth, then year", "1019 or 102019 is October 2019.", {"type": "date", "date_format": "month_year"}),
            ("&Quarters", "2019.3 is July 2019.", {"type": "date", "date_format": "year_quarter"}),
            ("Thi&rds", "2019.2 is May 2019.", {"type": "date", "date_format": "year_third"}),
            ("Ha&lves", "2019.2 is July 2019.", {"type": "date", "date_format": "year_half"}),
            ("&Weeks", "2019-14 is ISO week 14. Date format has others.", {"type": "date", "date_format": "iso_week"}),
            ("&Plain numbers", "They are used as they are.", {"type": "number"}),
        ],
    ),
    "week_ending": (
        "Which is it?",
        [
            ("The &last day", "6 January stands for 31 December to 6 January.", {"ends": True}),
            ("The fi&rst day", "6 January stands for 6 to 12 January.", {"ends": False}),
        ],
    ),
    "years_as_days": (
        "Which are they?",
        [
            ("They are m&onths", "20 January is January 2020.", {"day_is_year": True}),
            ("They are d&ays", "They are used as they are.", {"day_is_year": False}),
        ],
    ),
    "financial_year": (
        "When do they start? Other months are under Year starts in.",
        [
            ("&January", "They are calendar years.", {"year_start": 1}),
            ("&April", "Each year runs from April to March.", {"year_start": 4}),
            ("Ju&ly", "Each year runs from July to June.", {"year_start": 7}),
            ("&October", "Each year runs from October to September.", {"year_start": 10}),
        ],
    ),
    "doubtful_totals": (
        "Are they totals?",
        [
            ("They are t&otals", "They are left out wherever their parts are used.", {"totals": True}),
            ("They are d&ata", "They count like any other row.", {"totals": False}),
        ],
    ),
}


class QuestionBar(QWidget):
    """Calls `answer` with the settings of the button that is pressed."""

    def __init__(self, answer: Callable[[dict[str, Any]], object], *more: QWidget) -> None:
        super().__init__()
        self.problem, row = ProblemLabel(), across()
        self.answers = {
            code: [button(title, explanation, partial(answer, settings)) for title, explanation, settings in answers]
            for code, (_, answers) in _QUESTIONS.items()
        }
        for widget in (*(each for buttons in self.answers.values() for each in buttons), *more):
            row.addWidget(widget)
        row.addStretch()
        layout = downward(self)
        layout.addWidget(self.problem)
        layout.addLayout(row)
        self.show_note(None)

    def show_note(self, note: Note | None) -> None:
        if isinstance(note, Question):
            note = replace(note, message=f"{note.cause} {_QUESTIONS[note.code][0]}", severity="warning")
        self.problem.show_note(note)
        for code, buttons in self.answers.items():
            for each in buttons:
                each.setVisible(isinstance(note, Question) and note.code == code)
        self.setVisible(note is not None)
