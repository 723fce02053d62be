"""The one worker thread. It owns the engine's cache, so jobs run in turn."""

import gc
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.common.cache import Cache
from engine.common.problems import Cancelled, InputError, Note
from engine.common.stopping import stop_if_asked, stopped_by
from engine.results.report import Report
from engine.work import Update, Work

T = TypeVar("T")

_UPDATE_GAP_SECONDS = 0.05
_COLLECT_GAP_MS = 100
_NO_MEMORY = Note(
    "no_memory", "The computer ran out of memory. Close other programs, or use fewer rows or columns.", "", "error"
)
_UNEXPECTED = Note("unexpected", "This step stopped on an unexpected error. Your settings are safe.", "", "error")


@dataclass(eq=False)
class _Job:
    compute: Callable[[Work], Any]
    done: Callable[[Any], None]
    failed: Callable[[Note], None]
    preview: Callable[[Report], None] | None
    label: str
    channel: str
    stop: threading.Event = field(default_factory=threading.Event)


class Worker(QObject):
    """Callbacks come on the GUI thread, and never after a cancel.

    `problem` carries the Note of a job that has no `failed`, and `cancelled` the channel of one that was stopped.
    """

    progressed = Signal(object)
    busy_changed = Signal(bool)
    problem = Signal(object)
    cancelled = Signal(str)
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.busy = False
        self._cache = Cache()
        self._wanted: dict[str, _Job] = {}
        self._unfinished = 0  # Cancelled jobs too, until the thread has let go of them.
        self._queue: SimpleQueue[_Job | None] = SimpleQueue()
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._collector = QTimer(self, interval=_COLLECT_GAP_MS)
        self._collector.timeout.connect(lambda: gc.collect(0))
        self._thread = threading.Thread(target=self._serve, name="worker", daemon=True)
        self._thread.start()

    def submit(
        self,
        job: Callable[[Work], T],
        done: Callable[[T], None],
        failed: Callable[[Note], None] | None = None,
        *,
        label: str,
        channel: str,
        preview: Callable[[Report], None] | None = None,
    ) -> None:
        """Queues a job, in place of any earlier one on the same channel."""
        if channel in self._wanted:
            self._wanted.pop(channel).stop.set()
        self._wanted[channel] = _Job(job, done, failed or self.problem.emit, preview, label, channel)
        # A collection on the worker thread could destroy a Qt object there, so the GUI thread collects meanwhile.
        gc.disable()
        if not self._collector.isActive():
            self._collector.start()
        self._unfinished += 1
        self._queue.put(self._wanted[channel])
        self._announce()

    def working_on(self, channel: str) -> bool:
        return channel in self._wanted

    def cancel(self, channel: str | None = None) -> None:
        """Returns at once. A call that cannot be interrupted runs on unseen, and its result is discarded."""
        stopped = [self._wanted.pop(name) for name in list(self._wanted) if channel in (None, name)]
        for job in stopped:
            job.stop.set()
        for job in stopped:
            self.cancelled.emit(job.channel)
        self._announce()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def shut_down(self, patience: float | None = None) -> None:
        """Waits for the thread to end, or for that many seconds."""
        self.cancel()
        self._queue.put(None)
        self._thread.join(patience)
        self._collector.stop()
        gc.enable()

    def _announce(self) -> None:
        if self.busy != bool(self._wanted):
            self.busy = not self.busy
            self.busy_changed.emit(self.busy)

    def _deliver(self, call: Callable[[], None]) -> None:
        call()

    def _show(self, job: _Job, update: Update) -> None:
        if not job.stop.is_set():
            self.progressed.emit(update)
            if job.preview and update.preview:
                job.preview(update.preview)

    def _finish(self, job: _Job, outcome: Callable[[], None]) -> None:
        self._unfinished -= 1
        if not self._unfinished:
            self._collector.stop()
            gc.enable()
        if not job.stop.is_set():
            del self._wanted[job.channel]
            try:
                outcome()
            finally:
                self._announce()

    # What follows runs on the worker thread.

    def _serve(self) -> None:
        while job := self._queue.get():
            self._posted.emit(partial(self._finish, job, self._attempt(job)))

    def _attempt(self, job: _Job) -> Callable[[], None]:
        """Runs the job, and returns what the GUI thread is to do about it."""
        work = Work(self._listener(job), self._cache, live=job.preview is not None, label=job.label, reused=True)
        try:
            with stopped_by(job.stop):
                work.progress()
                return partial(job.done, job.compute(work))
        except Cancelled:
            return lambda: None
        except InputError as error:
            return partial(job.failed, error.note)
        except MemoryError:
            self._cache = Cache()
            return partial(job.failed, _NO_MEMORY)
        except BaseException as error:  # A panic in a Rust library is no Exception, and must not end the thread.
            return partial(_fail_and_raise, job, error)

    def _listener(self, job: _Job) -> Callable[[Update], None]:
        last_label, next_time = None, 0.0

        def listen(update: Update) -> None:
            nonlocal last_label, next_time
            stop_if_asked()
            if update.preview or update.label != last_label or time.monotonic() >= next_time:
                last_label, next_time = update.label, time.monotonic() + _UPDATE_GAP_SECONDS
                self._posted.emit(partial(self._show, job, replace(update, label=update.label or job.label)))

        return listen


def _fail_and_raise(job: _Job, error: BaseException) -> None:
    """Raised again on the GUI thread, the error reaches the application's handler."""
    job.failed(_UNEXPECTED)
    raise error
