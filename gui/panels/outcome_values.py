"""What each value of an outcome counts as: a choice between two values, or a table of more."""

from msgspec.structs import replace

from engine.data.levels import level_text, may_be_no_answer
from engine.recipe.analysis import Outcome
from engine.recipe.survey import Answer
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice
from gui.panels.levels import spelled
from gui.widgets.buttons import button
from gui.widgets.cell_table import CellTable
from gui.widgets.labels import describe

_ANSWERS: tuple[Answer, ...] = ("yes", "no", "missing")


class OutcomeValues(Editor):
    value: Outcome

    def __init__(self) -> None:
        self._event = Choice(lambda _: self._shares())
        super().__init__(self._event)
        self.table = CellTable(["Value", "Rows", "Yes", "No", "Missing"])
        self._rest = button("The rest are No", "Ticks No for every value that has no tick.", self._rest_are_no, "link")
        self.stack.addWidget(self.table)
        self.stack.addWidget(self._rest)
        self._event.edited.connect(lambda event: self.edited.emit(replace(self.value, event=event)))
        self.table.changed.connect(self._tick)

    def explain(self, name: str, explanation: str) -> None:
        self._event.explain(name, explanation)
        describe(self.table, name, explanation)

    def refresh(self) -> None:
        levels, answers = self.context.levels(self.value.column), self._answers()
        in_table = bool(len(levels) > 2 or any(map(may_be_no_answer, levels)) or (levels and self.value.answers))
        self._event.show_value(self.value.event, self.context)
        self._event.setVisible(not in_table)
        self.table.setVisible(in_table)
        self.setFocusProxy(self.table if in_table else self._event)
        self._rest.setVisible(in_table and self.value.event is not None and not levels.keys() <= answers.keys())
        self.table.show_rows(
            [(level, rows, *(answers.get(level) == each for each in _ANSWERS)) for level, rows in levels.items()]
        )
        self.table.fit_height()

    def _shares(self) -> dict[str, str]:
        """The share beside each value shows whether 1 or 2 is the code for "yes"."""
        levels = self.context.levels(self.value.column)
        return {level: f"{level}  ({rows / sum(levels.values()):.0%} of rows)" for level, rows in levels.items()}

    def _answers(self) -> dict[str, Answer]:
        event = self.value.event
        given: dict[str, Answer] = {} if event is None else {level_text(event): "yes"}
        given |= self.value.answers
        return dict(zip(spelled(self.context.column(self.value.column), given), given.values(), strict=True))

    def _tick(self, row: int, column: int, ticked: bool) -> None:
        level, answers = list(self.context.levels(self.value.column))[row], self._answers()
        answers.pop(level, None)
        self._keep(answers | {level: _ANSWERS[column - 2]} if ticked else answers)

    def _rest_are_no(self) -> None:
        answers = self._answers()
        self._keep(answers | {level: "no" for level in self.context.levels(self.value.column) if level not in answers})

    def _keep(self, answers: dict[str, Answer]) -> None:
        event = next((level for level, answer in answers.items() if answer == "yes"), None)
        others = {level: answer for level, answer in answers.items() if level != event}
        self.edited.emit(replace(self.value, event=event, answers=others))
