"""Shares a repeat's parts with other processes. A part is mostly small steps in Python, which threads cannot share.

Whatever goes wrong in another process, this one does that part itself, and so meets any real problem in the usual way.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from threading import Condition, Lock, Thread
from typing import Any, Generic, TypeVar

from threadpoolctl import threadpool_limits

from engine.common.cache import Cache
from engine.common.parallel import one_at_a_time
from engine.work import Update, Work

T = TypeVar("T")
Job = Callable[[int, Work], T]  # Does the part with that number. Other processes get it, and answer, by pickle.

_WORTH_SECONDS, _WORTH_PARTS = 2.0, 4  # of work that is left. A process takes most of a second to start.
_PATIENCE_SECONDS = 0.05


def share_out(job: Job[T], count: int, most_others: int, label: str, work: Work) -> list[T]:
    """Each part's answer, in order. Where the cache outlives the job, so do the other processes and their caches."""
    team = work.cache.get("processes", None, _Team) if work.reused else _Team()
    board, started = _Board[T](count, team.last_done_by), time.perf_counter()

    def report(update: Update | None = None) -> None:
        work.listener(Update(label, len(board.answers) / count))

    own_work, shared = replace(work, listener=report, live=False), False
    try:
        while (done := len(board.answers)) < count:
            seconds_left = (time.perf_counter() - started) / done * (count - done) if done else 0
            worthwhile = count - done >= _WORTH_PARTS and (team.others or seconds_left > _WORTH_SECONDS)
            if most_others and worthwhile and not shared:
                team.join(board, pickle.dumps((job, count, work.reused)), most_others)
                shared = True
            if (part := board.take(None)) is None:
                report()
                board.wait()
                continue
            with one_at_a_time() if shared and team.others else nullcontext():
                board.finish(part, _do(job, part, count, own_work))
    except BaseException:
        team.dismiss()
        raise
    if not work.reused:
        team.dismiss()
    return [board.answers[part] for part in range(count)]


def _do(job: Job[T], part: int, count: int, work: Work) -> T:
    with work.cache.for_part(part, count) if work.reused else nullcontext():
        return job(part, work)


class _Board(Generic[T]):
    """Who does what. A taker is the ID of another process, or None for this one."""

    def __init__(self, count: int, last_done_by: dict[int, int | None]) -> None:
        self.answers: dict[int, T] = {}
        self._open, self._last_done_by, self._changed = list(range(count)), last_done_by, Condition()
        self._handed_back: list[int] = []

    def take(self, taker: int | None) -> int | None:
        """By preference, a part that is not in someone else's cache."""
        with self._changed:
            if not (parts := (taker is None and self._handed_back) or self._open):
                return None
            part = next((each for each in parts if self._last_done_by.get(each, taker) == taker), parts[-1])
            parts.remove(part)
            self._last_done_by[part] = taker
            return part

    def finish(self, part: int, answer: T) -> None:
        with self._changed:
            self.answers[part] = answer
            self._changed.notify()

    def hand_back(self, part: int) -> None:
        with self._changed:
            self._handed_back.append(part)

    def wait(self) -> None:
        with self._changed:
            self._changed.wait(_PATIENCE_SECONDS)


class _Other:
    """It ends when it is killed, when this object is dropped, or when this process ends."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._in_use = Lock()  # It may still be starting, for a job that is over.
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs:
            self.process.start()

    def work_through(self, board: _Board[Any], job: bytes) -> None:
        with self._in_use, suppress(OSError, EOFError):
            self._pipe.send(job)
            self._pipe.recv()  # It takes no part until it is ready, so nobody waits for it to start.
            while (part := board.take(self.process.pid)) is not None:
                answers = []
                try:
                    self._pipe.send(part)
                    answers = self._pipe.recv()
                finally:
                    if answers:
                        board.finish(part, *answers)
                    else:
                        board.hand_back(part)


@dataclass
class _Team:
    others: list[_Other] = field(default_factory=list)
    last_done_by: dict[int, int | None] = field(default_factory=dict)

    def join(self, board: _Board[Any], job: bytes, size: int) -> None:
        self.others = [each for each in self.others if each.process.is_alive()][:size]
        with suppress(OSError):  # The computer may not allow it.
            while len(self.others) < size and not multiprocessing.parent_process():
                self.others.append(_Other())
        for other in self.others:
            Thread(target=other.work_through, args=(board, job), daemon=True).start()

    def dismiss(self) -> None:
        while self.others:
            self.others.pop().process.kill()
        self.last_done_by = {part: taker for part, taker in self.last_done_by.items() if taker is None}


def _serve(pipe: Connection) -> None:
    """The other process. It is sent a job, and then part numbers, and answers each with a list of one or none."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for its parent.
    Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(100_000)
    cache = Cache()
    with suppress(OSError, EOFError), one_at_a_time():
        while True:
            if isinstance(message := pipe.recv(), bytes):
                job, count, reused = pickle.loads(message)
                threadpool_limits(1)  # Only now, when the job's imports have loaded BLAS.
                pipe.send(None)
                continue
            try:
                answer = pickle.dumps([_do(job, message, count, Work(cache=cache, reused=reused))])
            except Exception:
                answer = pickle.dumps([])
            pipe.send_bytes(answer)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
