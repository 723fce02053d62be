"""What a long job carries with it: one callback for progress and cancelling, the cache and a stopwatch."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, get_args

from engine.common.cache import Cache
from engine.results.report import Report

Stage = Literal["read", "prepare", "select", "fit", "bootstrap", "summarise"]

_PREVIEW_GAP_SECONDS = 0.1


@dataclass(frozen=True)
class Update:
    """`fraction` is how much of the task named by `label` is done, if that is known."""

    label: str
    fraction: float | None = None
    preview: Report | None = None


@dataclass
class Work:
    """`listener` hears every update, and stops the job by raising `Cancelled`. `live` asks for previews."""

    listener: Callable[[Update], None] = lambda update: None
    cache: Cache = field(default_factory=Cache)
    live: bool = False
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(get_args(Stage), 0.0))
    label: str = ""
    reused: bool = False  # The cache outlives the job, so it is worth holding every part of a repeat.
    _next_preview: float = 0.0

    @contextmanager
    def stage(self, stage: Stage, label: str) -> Iterator[None]:
        """Times a stage. Time in a stage nested inside it counts for that one alone."""
        outer_label, self.label = self.label, label
        self._next_preview = 0.0
        self.progress()
        started, counted = time.perf_counter(), sum(self.seconds.values())
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - started - (sum(self.seconds.values()) - counted)
            self.label = outer_label

    def answer(self, opening: Callable[[], Report]) -> None:
        """Shows the first screen, which is a preview with a headline, ahead of the detail."""
        self.listener(Update(self.label, None, opening() if self.live else None))

    def progress(self, fraction: float | None = None, preview: Callable[[], Report] | None = None) -> None:
        """Call this often: it is also where a job is cancelled. `preview` is only built when it will be shown."""
        report = None
        started = time.perf_counter()
        if preview and self.live and started >= self._next_preview:
            report = preview()
            finished = time.perf_counter()
            # Costly previews come less often, so that watching never slows the job by more than a fifth.
            self._next_preview = finished + max(_PREVIEW_GAP_SECONDS, 5 * (finished - started))
        self.listener(Update(self.label, fraction, report))
