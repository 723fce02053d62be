"""The stretches of time that each get an estimate of their own before smoothing. As a rule, each is one wave."""

from dataclasses import dataclass, field

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.survey.inputs.timeline import Timeline

_MOST_SPANS, _FEWEST_SPANS, _MOST_ESTIMATES = 120, 6, 2000
_PEOPLE_PER_SPAN, _SPANS_FOR_ANY_SAMPLE = 100, 36  # Thinner spans cost time, and could not date a jump any better.


@dataclass(frozen=True, eq=False)
class Spans:
    starts: Floats  # each one's first wave
    times: Floats  # and the mean of its waves
    steps: Floats  # The times at which the survey's method changed. No span straddles one.
    _known_rows: dict[tuple[bytes, float | None], Floats] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, timeline: Timeline, steps: tuple[float, ...], series: int, people: float = np.inf) -> "Spans":
        """The timeline's periods, with neighbours pooled if there are too many for the `series` or the `people`."""
        periods, period = timeline.periods()
        filled = max(people / _PEOPLE_PER_SPAN, _SPANS_FOR_ANY_SAMPLE)
        most = int(np.clip(min(_MOST_ESTIMATES / series, filled), _FEWEST_SPANS, _MOST_SPANS))
        pooled = period // -(-len(periods) // most) + np.searchsorted(steps, timeline.times)
        _, first, span = np.unique(pooled, return_index=True, return_inverse=True)
        return cls(timeline.times[first], np.bincount(span, timeline.times) / np.bincount(span), np.array(steps))

    def __len__(self) -> int:
        return len(self.times)

    def holding(self, times: Floats) -> Integers:
        return np.maximum(self.starts.searchsorted(times, "right") - 1, 0)

    def indicators(self, times: Floats) -> Floats:
        """Times by spans."""
        return np.eye(len(self))[self.holding(times)]

    def methods(self, times: Floats) -> Floats:
        """Times by steps: 1 from that change of method on."""
        return (times[:, None] >= self.steps).astype(float)

    def rows(self, times: Floats, measured_as: float | None = None) -> Floats:
        """Takes a value for each span, then a size for each step, to values at `times`, joined by straight lines.

        With `measured_as`, all are put on the survey method in use at that time. Every group asks for the same
        few, so they are shared, and must not be changed.
        """
        if (key := (times.tobytes(), measured_as)) not in self._known_rows:
            self._known_rows[key] = self._rows(times, measured_as)
        return self._known_rows[key]

    def _rows(self, times: Floats, measured_as: float | None) -> Floats:
        left = np.clip(self.times.searchsorted(times) - 1, 0, len(self) - 2)
        onward = (times - self.times[left]) / (self.times[left + 1] - self.times[left])
        joined, row = np.zeros((len(times), len(self))), np.arange(len(times))
        joined[row, left], joined[row, left + 1] = 1 - onward, onward
        method = self.methods(times if measured_as is None else np.array([measured_as]))
        return np.hstack([joined, method - joined @ self.methods(self.times)])
