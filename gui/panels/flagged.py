"""The gaps and outliers that a run pointed out, each to be left out or marked as closed with a click."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QFrame, QGridLayout

from engine.recipe.analysis import Repeat
from engine.recipe.counts import Span
from engine.text.phrases import counted
from gui.panels.context import Context
from gui.panels.editors.base import Editor
from gui.widgets.buttons import button
from gui.widgets.labels import label

_MOST_SHOWN = 5


def undecided(context: Context) -> list[Span]:
    """Flagged periods that the recipe does not yet mark, each named by the reason for its flag."""
    # In a repeated analysis, one region's flag is no reason to mark that period for them all.
    table = context.table("flagged") if context.analysis.repeat == Repeat() else None
    decided = {each if isinstance(each, str) else each.start for each in context.counts.exclude + context.counts.closed}
    return [
        Span(row["start"], None if row["end"] == row["start"] else row["end"], row["reason"])
        for row in (table.rows() if table else ())
        if row["start"] not in decided
    ]


class FlaggedPeriods(Editor):
    """Its value is the whole of the count model's settings."""

    def __init__(self) -> None:
        super().__init__()
        self._spans: list[Span] = []
        self._rows: list[QFrame] = []

    def refresh(self) -> None:
        spans = undecided(self.context)
        if spans == self._spans:
            return
        self._spans = spans
        for row in self._rows:
            row.hide()
            row.deleteLater()
        self._rows = [
            self._row(" to ".join(filter(None, (span.start, span.end))), span.name, [span])
            for span in spans[:_MOST_SHOWN]
        ]
        if len(spans) > _MOST_SHOWN:
            self._rows.append(self._row(f"All {counted(len(spans), 'period')}", "The results list them.", spans))

    def _row(self, title: str, reason: str, spans: list[Span]) -> QFrame:
        row = QFrame()
        row.setProperty("role", "row")
        grid = QGridLayout(row)
        grid.setVerticalSpacing(3)
        grid.addWidget(label(title, "name"), 0, 0, 1, 2)
        grid.addWidget(label(reason, "hint"), 1, 0, 1, 2)
        choices = (
            ("exclude", "Leave out", "Treat as missing, as for an outage or a wrong figure."),
            ("closed", "Was closed", "The service was shut, so carry-over comes from the last open period."),
        )
        for place, (key, text, explanation) in enumerate(choices):
            mark = button(text, explanation, partial(self._mark, key, spans))
            mark.setAccessibleName(f"{text}: {title}")
            grid.addWidget(mark, 2, place)
        self.stack.addWidget(row)
        return row

    def _mark(self, key: str, spans: list[Span]) -> None:
        self.edited.emit(replace(self.value, **{key: (*getattr(self.value, key), *spans)}))
