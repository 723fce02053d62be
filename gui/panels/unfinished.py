"""Whether the settings are complete enough to run."""

from typing import Any

from msgspec import to_builtins
from msgspec.structs import asdict

from engine.common.problems import Note
from engine.recipe.analysis import Analysis
from gui.help.manual import wordings
from gui.questions import question_of


def next_to_fill_in(analysis: Analysis) -> Note | None:
    """A prompt for the first setting that is still blank. Every other problem is for the engine to name."""
    name = question_of(analysis)
    if not analysis.data.files:
        return Note("unfinished", "Add a data file to begin.", "data.files")
    if name is None:
        return Note("unfinished", "Choose a question to see results.", "question")
    needs_event = bool(analysis.survey and analysis.survey.has_event)
    blank = [
        f"{name}.{key}"
        for key, value in asdict(getattr(analysis, name)).items()
        if _has_blank(to_builtins(value)) or (key == "event" and value is None and needs_event)
    ]
    if needs_event and any(outcome.event is None for outcome in analysis.repeat.outcomes):
        blank.append("repeat.outcomes")
    return Note("unfinished", f"Fill in “{wordings()[blank[0]].title}” to see results.", blank[0]) if blank else None


def _has_blank(value: Any) -> bool:
    if isinstance(value, dict):
        return any(_has_blank(part) for key, part in value.items() if key != "name")  # Periods need no name.
    if isinstance(value, list | tuple):
        return any(map(_has_blank, value))
    return value == ""
