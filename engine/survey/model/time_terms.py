"""The named functions of time from which every curve of a survey model is built."""

from typing import Literal, get_args

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.fitting.basis import CurveBasis
from engine.fitting.drift import drift_waves
from engine.survey.inputs.spans import Spans

# "curve" is the spline's bends, "jump" a step at each change of method, "wave" a value for each span of time, and
# "cosines" the drift test's probes.
TimeTerm = Literal["constant", "line", "curve", "jump", "wave", "cosines"]
CONSTANT, LINE = 0, 1  # Their columns.


class TimeBasis:
    """`terms` names each column, and `at_waves` is waves by columns."""

    def __init__(
        self, splines: CurveBasis, waves: Floats, steps: tuple[float, ...], spans: Spans | None = None
    ) -> None:
        self.splines, self.steps, self.spans, cosines = splines, np.array(steps), spans, drift_waves(waves)
        widths = {"constant": 1, "line": 1, "curve": splines.width - 2, "jump": len(steps), "wave": len(spans or ())}
        self.width = sum(widths.values())  # without the cosines
        self.terms = np.repeat([*widths, "cosines"], [*widths.values(), cosines.shape[1]])
        self._columns = {term: np.flatnonzero(self.terms == term) for term in get_args(TimeTerm)}
        self.at_waves = np.hstack([self.at(waves), cosines])

    def columns(self, *terms: TimeTerm) -> Integers:
        return np.sort(np.concatenate([self._columns[term] for term in terms] or [np.zeros(0, np.intp)]))

    def at(self, times: Floats, slope: bool = False) -> Floats:
        """Times by columns, or their derivatives. The cosines, which are never fitted, are left off."""
        flat = np.hstack([times[:, None] >= self.steps, *([self.spans.indicators(times)] if self.spans else [])])
        return np.hstack([self.splines.at(times, slope), flat * (not slope)])
