"""A survey model in which some effects take a value of their own at each time, so that no shape is assumed."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from engine.common.arrays import Floats
from engine.fitting.jumps import VAGUE_SIZE, SmoothedSeries, error_map, excess_covariance, working_precision
from engine.fitting.matrices import divided, factorise, gram, product, solve
from engine.survey.inputs.spans import Spans
from engine.survey.model.fitter import Fitter, LogisticFit
from engine.survey.model.logistic import LogisticModel
from engine.survey.model.patterns import TermName
from engine.survey.model.time_terms import TimeBasis

_NEAR_PILOT = 16.0  # The precision that holds the point of linearisation near the pilot where data are few.
_VAGUE = 1e-3  # The precision that settles what the data cannot, such as a group's value in a wave that lacks it.
_CLOSE_ENOUGH, _MOST_PASSES = 0.1, 8


@dataclass(frozen=True, eq=False)
class ByWave:
    """The estimate is `start` + `step`: one unpenalised Newton step from a point near the optimum.

    Unlike the optimum itself, that is finite and nearly unbiased where a group has few events in a wave, or none.
    """

    model: LogisticModel
    spans: Spans
    start: Floats
    step: Floats
    factor: Floats  # of the information
    excess: Floats | None  # What a design adds to the score's covariance.

    @classmethod
    def of(cls, fitter: Fitter, pilot: LogisticFit, free: tuple[str, ...], lines: tuple[str, ...] = ()) -> "ByWave":
        """Frees the trend and the predictors `free`. Those in `lines` get a straight line, and the rest a constant."""
        records = fitter.records
        varying = tuple(name for name in records.predictors if name in free + lines)
        form = replace(pilot.model.form, varying=varying, straight=True, trend="wave", by_wave=free)
        series = 1 + sum(len(records.predictors[name].levels) or 1 for name in free)
        spans = Spans.of(records.timeline, fitter.steps, series, records.respondents.sum())
        records, patterns = fitter.in_spans(spans)
        time = TimeBasis(pilot.model.time.splines, spans.times, (), spans)
        model = LogisticModel(records, form, time, patterns)
        centre = point = _carried(pilot, model)
        ridge = np.where(time.terms[[column for *_, column in model.labels]] == "wave", _NEAR_PILOT, 1.0)
        for passes in range(1, _MOST_PASSES + 1):
            found = model.evaluate(point)
            step = solve(factorise(found.information, ridge), found.score - ridge * (point - centre))
            if (longest := np.abs(step).max()) < _CLOSE_ENOUGH or passes == _MOST_PASSES:
                break
            point = point + step / max(longest, 1)
        of_score = fitter.variance.of_scores(model, point)(model, found.information)
        excess = None if of_score is found.information else of_score - found.information
        factor = factorise(found.information, _VAGUE)
        return cls(model, spans, point, solve(factor, found.score), factor, excess)

    def covariances(self, rows: Floats) -> tuple[Floats, Floats]:
        """Of `rows` times the estimate: for independent respondents, and under the design."""
        whitened = divided(self.factor, rows.T)
        assumed = gram(whitened)
        if self.excess is None:
            return assumed, assumed
        influence = divided(self.factor, whitened, transposed=True)
        return assumed, assumed + product(influence.T, self.excess, influence)

    @cached_property
    def _of_coefficients(self) -> tuple[Floats, Floats]:
        return self.covariances(np.eye(self.model.size))

    def jumping(self, constant: Floats, timed: Floats) -> tuple[float, Floats, Floats]:
        """For the log odds that come with these features: the chance of a jump and, given one, a mean and covariance.

        Those are of a value for each span and a size for each change of method, as `Spans.rows` takes them.
        """
        unit = np.abs(timed).max()  # The prior is for a number's effect per standard deviation.
        rows = self.model.time.at(self.spans.times) @ self.model.contrast(constant, timed) / unit
        few = sparse.csr_array(rows)  # A span has only a coefficient or two of each predictor.
        assumed, actual = (few @ each @ few.T for each in self._of_coefficients)
        variances = assumed.diagonal()
        precision = working_precision(actual, (variances < 0.01 / _VAGUE) / variances)
        step_size = VAGUE_SIZE if abs(timed[0]) > 0.5 else 1e-6  # Only the trend steps at a change of method.
        values, methods = rows @ (self.start + self.step), self.spans.methods(self.spans.times)
        series = SmoothedSeries(self.spans.times, values, precision, methods, step_size)
        mean, covariance = series.moments(given_a_jump=True)
        errors = error_map(covariance, precision)
        covariance += errors @ excess_covariance(actual, precision) @ errors.T
        return series.jump_chance, unit * mean, unit**2 * covariance


def _carried(pilot: LogisticFit, model: LogisticModel) -> Floats:
    """The coefficients that come nearest to the pilot's function of time for each feature."""
    at_waves = pilot.model.time.at(model.records.timeline.times)
    shapes: dict[tuple[TermName, int], Floats] = defaultdict(lambda: np.zeros(at_waves.shape[1]))
    for (name, level, column), coefficient in zip(pilot.model.labels, pilot.fit.coefficients.tolist(), strict=True):
        shapes[name, level][column] = coefficient
    constant = [at_waves[0] @ shapes[name, level] for name, level, _ in model.labels[: model.constant_width]]
    curves = (  # The time basis is orthogonal, or near enough for a start.
        at_waves @ shapes[curve.predictor, curve.level] @ basis / (basis**2).sum(axis=0)
        for curve, basis in zip(model.curves, model.bases, strict=True)
    )
    return np.concatenate([constant, *curves])
