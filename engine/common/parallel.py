"""Independent jobs side by side. A fit uses one BLAS thread, so results never depend on the number of cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

THREADS = min(os.cpu_count() or 1, 4)

_CORES_TAKEN = ContextVar("cores_taken", default=False)


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """For when other processes have the other cores."""
    token = _CORES_TAKEN.set(True)
    try:
        yield
    finally:
        _CORES_TAKEN.reset(token)


def side_by_side(function: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """Answers in order. Only a few are under way at once, which bounds memory and the wait after a cancel."""
    if _CORES_TAKEN.get():
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(THREADS)
    try:
        pending: deque[Future[Answer]] = deque()
        for item in items:
            pending.append(pool.submit(copy_context().run, function, item))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
