"""Lets Cancel reach long calculations that report no progress, on whichever thread they run."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from engine.common.problems import Cancelled

_STOP: ContextVar[Event | None] = ContextVar("stop", default=None)


@contextmanager
def stopped_by(stop: Event) -> Iterator[None]:
    token = _STOP.set(stop)
    try:
        yield
    finally:
        _STOP.reset(token)


def stop_if_asked() -> None:
    if (stop := _STOP.get()) and stop.is_set():
        raise Cancelled
