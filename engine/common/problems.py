"""Problems as data: what went wrong or needs care, in a sentence, and which setting it concerns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Note:
    """`message` names the cause, the column or rows, and what to do.

    `setting` is the recipe key that it concerns, such as "survey.outcome", so that it can show beside that control.
    A "warning" is a check that failed, and goes with the findings; "info" only records what was done.
    """

    code: str
    message: str
    setting: str = ""
    severity: Literal["info", "warning", "error"] = "info"


class InputError(Exception):
    """Input that cannot give a trustworthy result. It is shown as its sentence, never as a traceback."""

    def __init__(self, code: str, message: str, setting: str = "") -> None:
        super().__init__(message)
        self.note = Note(code, message, setting, "error")


class Cancelled(Exception):
    """Raised by a progress listener to stop the work."""


@contextmanager
def concerning(setting: str) -> Iterator[None]:
    """Ties a problem to the file or step that met it, so that the window can show it there."""
    try:
        yield
    except InputError as error:
        raise InputError(error.note.code, error.note.message, setting) from error
