"""Ties a problem to the file or step that met it, so that the window can show it there."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine.common.problems import InputError


@contextmanager
def concerning(setting: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.note.code, error.note.message, setting) from error
