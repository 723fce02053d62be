"""Problems as data: what went wrong or needs care, in a sentence, and which setting it concerns."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal


@dataclass(frozen=True)
class Note:
    """`message` names the cause, the column or rows, and what to do.

    `setting` is the recipe key that it concerns, such as "survey.outcome", so that it can show beside that control.
    A "warning" is a check that failed, and goes with the findings; "info" only records what was done.
    A note with a `confirmation` is a doubt: it stops a run until that text is in the analysis's `confirmed`.
    A note with a `caveat` puts the answer in doubt. That sentence is for a reader, who cannot change the settings.
    """

    code: str
    message: str
    setting: str = ""
    severity: Literal["info", "warning", "error"] = "info"
    confirmation: str = ""
    caveat: str = field(default="", kw_only=True)

    def given(self, confirmed: Collection[str]) -> "Note":
        """A doubt that the user has settled stays on record, as a remark."""
        if not self.confirmation or self.confirmation not in confirmed:
            return self
        return Note(self.code, f"Confirmed as right, after this question: {self.message}", self.setting)


def doubt(code: str, subject: str, message: str, setting: str = "") -> Note:
    """`subject` says what is confirmed. It must not change as a file grows, or the user is asked every month."""
    return Note(code, message, setting, "warning", f"{code}: {subject}")


class InputError(Exception):
    """Input that cannot give a trustworthy result. It is shown as its sentence, never as a traceback."""

    def __init__(self, code: str, message: str, setting: str = "", confirmation: str = "") -> None:
        super().__init__(message)
        self.note = Note(code, message, setting, "error", confirmation)

    def __str__(self) -> str:
        return self.note.message


@dataclass(frozen=True)
class Question(Note):
    """`cause` is the message without its advice, for a place that offers the answers itself."""

    cause: str = ""


class Ambiguity(InputError):
    """Input that has two readings, between which only the user can choose."""

    def __init__(self, code: str, cause: str, advice: str) -> None:
        super().__init__(code, f"{cause} {advice}")
        self.note = Question(code, self.note.message, severity="error", cause=cause)


class Cancelled(Exception):
    """Raised by a progress listener to stop the work."""


@contextmanager
def concerning(setting: str, opening: str = "") -> Iterator[None]:
    """Ties a problem to the file or step that met it, so that the window can show it there. A question stays one."""
    try:
        yield
    except InputError as error:
        error.note = replace(error.note, message=opening + error.note.message, setting=setting)
        raise
