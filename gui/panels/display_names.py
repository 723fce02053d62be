"""A box for the display name of each column in the results, and of each of its groups."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.results.cell_names import Subject
from engine.results.names import tidied
from gui.panels.context import Context
from gui.panels.editors.base import Editor
from gui.panels.editors.simple import Text
from gui.widgets.labels import label
from gui.widgets.layouts import across

_MOST_GROUPS = 12  # A column with more has them renamed in a table of results.


def _subjects(context: Context) -> Iterator[Subject]:
    survey, counts, repeat = context.survey, context.counts, context.analysis.repeat
    outcomes = (survey.outcome, counts.count, *(each.column for each in repeat.outcomes))
    others = (*survey.factors, *survey.numbers, *counts.exposures, *counts.controls, repeat.by)
    for column in dict.fromkeys(filter(None, (*outcomes, *others))):
        yield column, None
        if column in (*survey.factors, repeat.by) and len(levels := context.levels(column)) <= _MOST_GROUPS:
            yield from ((column, level) for level in levels)


class DisplayNames(Editor):
    """Its value is the recipe's `Words`."""

    def __init__(self) -> None:
        super().__init__()
        self._boxes: dict[Subject, Text] = {}
        self._lines: list[QWidget] = []
        self._explanation = ""

    def explain(self, name: str, explanation: str) -> None:
        self._explanation = explanation

    def refresh(self) -> None:
        if (subjects := list(_subjects(self.context))) != list(self._boxes):
            for line in self._lines:
                line.hide()
                line.deleteLater()
            self._lines = []
            self._boxes = {subject: self._add_box(*subject) for subject in subjects}
            if subjects:
                self.setFocusProxy(self._boxes[subjects[0]])
        for (column, level), box in self._boxes.items():
            name = self.value.columns.get(column) if level is None else self.value.groups.get(column, {}).get(level)
            box.show_value(name, self.context)

    def _add_box(self, column: str, level: str | None) -> Text:
        own, box = label(level or column, "name" if level is None else "hint"), Text(level or tidied(column))
        own.setMinimumWidth(1)
        own.setIndent(0 if level is None else 10)
        box.explain(f"Name for {column}" + ("" if level is None else f": {level}"), self._explanation)
        box.edited.connect(partial(self._rename, column, level))
        self._lines.append(line := QWidget())
        layout = across(line)
        layout.addWidget(own, 1)
        layout.addWidget(box, 1)
        self.stack.addWidget(line)
        return box

    def _rename(self, column: str, level: str | None, name: str) -> None:
        self.edited.emit(self.value.naming(column, level, name))
