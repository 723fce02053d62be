"""The gaps and outliers that a run pointed out, each to be left out or marked as closed with a click."""

from functools import partial
from typing import NamedTuple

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


class Flag(NamedTuple):
    span: Span  # named by the reason for the flag
    is_spike: bool  # A service that counted far more than usual was not closed.


def undecided(context: Context) -> list[Flag]:
    """Flagged periods that the recipe does not yet mark, the most influential first."""
    # In a repeated analysis, one region's flag is no reason to mark that period for them all.
    table = context.table("flagged") if context.analysis.repeat == Repeat() else None
    decided = {each if isinstance(each, str) else each.start for each in context.counts.exclude + context.counts.closed}
    return [
        Flag(
            Span(row["start"], None if row["end"] == row["start"] else row["end"], row["reason"]),
            row["observed"] > row["expected"],
        )
        for row in (table.rows() if table else ())
        if row["start"] not in decided
    ]


class FlaggedPeriods(Editor):
    """Its value is the whole of the count model's settings."""

    def __init__(self) -> None:
        super().__init__()
        self._flags: list[Flag] = []
        self._rows: list[QFrame] = []

    def refresh(self) -> None:
        flags = undecided(self.context)
        if flags == self._flags:
            return
        self._flags = flags
        for row in self._rows:
            row.hide()
            row.deleteLater()
        self._rows = [
            self._row(" to ".join(filter(None, (flag.span.start, flag.span.end))), flag.span.name, [flag])
            for flag in flags[:_MOST_SHOWN]
        ]
        for is_spike, kind in ((True, "high"), (False, "low or empty")):
            alike = [flag for flag in flags if flag.is_spike == is_spike]
            if len(flags) > _MOST_SHOWN and alike:
                self._rows.append(
                    self._row(f"All {counted(len(alike), f'{kind} period')}", "The results list them.", alike)
                )

    def _row(self, title: str, reason: str, flags: list[Flag]) -> QFrame:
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
        for place, (key, text, explanation) in enumerate(choices[:1] if flags[0].is_spike else choices):
            mark = button(text, explanation, partial(self._mark, key, [flag.span for flag in flags]))
            mark.setAccessibleName(f"{text}: {title}")
            grid.addWidget(mark, 2, place)
        self.stack.addWidget(row)
        return row

    def _mark(self, key: str, spans: list[Span]) -> None:
        self.edited.emit(replace(self.value, **{key: (*getattr(self.value, key), *spans)}))
