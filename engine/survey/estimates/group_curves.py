"""Each group's prevalence over time, smoothed from an estimate for each wave. Every group is free to go its own way.

On the link scale, a group's curve is the groups' weighted mean plus its own distance from that mean. Each of those
is a SmoothedSeries, so a bend or a jump that all share is found with all of the data.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.fitting.jumps import VAGUE_SIZE, Jump, SmoothedSeries, error_map, excess_covariance, working_precision
from engine.survey.estimates.direct import Direct
from engine.survey.inputs.measure import SHARE, Measure
from engine.survey.inputs.spans import Spans

_ENOUGH_EVENTS = 5  # With this information, an estimate's own design effect counts as much as its group's usual one.
_OWN_STEP_SIZE = 0.25  # in log odds: how differently a change of method is expected to move one group
_START_EVENTS = 10
_CLOSE_ENOUGH, _LONGEST_STEP, _MOST_PASSES = 0.1, 1.5, 6


@dataclass(frozen=True, eq=False)
class WaveEstimates:
    """Unsmoothed prevalences. Arrays are levels by spans, and the covariance is that twice over."""

    spans: Spans
    estimate: Floats
    size: Floats  # Kish's effective sample, which is zero where there is no estimate.
    covariance: Floats
    measure: Measure = SHARE
    # A model of the records, as in a trend test, weights each wave by the sum of its weights, which has errors too.
    weight: Floats | None = None
    covariance_with_misfit: Callable[[Floats], Floats] | None = None
    df: Floats | None = None  # Of each estimate's own error, which are fewer than its group's over all the waves.

    @classmethod
    def of(cls, direct: Direct, rows: list[int], spans: Spans, weights_vary: bool) -> "WaveEstimates":
        """Of those `rows` of `direct`, whose periods are the `spans`."""

        def with_misfit(misfit: Floats) -> Floats:
            return direct.covariance(np.eye(len(direct.levels))[:, rows] @ misfit)[rows][:, :, rows]

        numbers = direct.estimate[rows], direct.size[rows], direct.covariance()[rows][:, :, rows]
        of_records = direct.weight[rows], with_misfit if weights_vary else None, direct.df[rows]
        return cls(spans, *numbers, direct.measure, *of_records)

    def without(self, unused: Flags) -> "WaveEstimates":
        kept = (self.size > 0) & ~unused
        covariance = self.covariance * kept * kept[..., None, None]
        return replace(self, estimate=np.where(kept, self.estimate, 0), size=self.size * kept, covariance=covariance)


@dataclass(frozen=True, eq=False)
class GroupCurves:
    """For each level, a linked value for each span and a size for each change of method, as `Spans.rows` takes them."""

    raw: WaveEstimates
    linked: Floats
    covariance: Floats  # levels by values by levels by values
    jumps: list[list[Jump]]  # For each level, the clear ones in its distance from the rest; if alone, in its curve.

    @classmethod
    def of(cls, raw: WaveEstimates) -> "GroupCurves":
        """Iterates on the working response, g(p) + (estimate - p) g'(p), which allows estimates of 0%."""
        spans, levels, link = raw.spans, len(raw.size), raw.measure.link
        linked, methods = _start(raw), spans.methods(spans.times)
        offsets = _weighted_mean(linked - _weighted_mean(linked, raw.size, 0), raw.size, 1)
        for passes in range(1, _MOST_PASSES + 1):
            slope = link.inverse_derivative(linked)
            working = linked + (raw.estimate - link.inverse(linked)) / slope
            values, shapes, actual = _separated(working, offsets, *_working_errors(raw, linked))
            precisions = [working_precision(actual[at, :, at], shape) for at, shape in enumerate(shapes)]
            series = [
                SmoothedSeries(spans.times, own, precision, methods, _OWN_STEP_SIZE if at else VAGUE_SIZE)
                for at, (own, precision) in enumerate(zip(values, precisions, strict=True))
            ]
            means = _joined(np.array([each.mean for each in series]))
            step = means[:, : len(spans)] - linked
            if np.abs(step[raw.size > 0]).max(initial=0) < _CLOSE_ENOUGH or passes == _MOST_PASSES:
                break
            linked = linked + np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
        posteriors = np.array([each.moments()[1] for each in series])
        errors = np.array([error_map(*each) for each in zip(posteriors, precisions, strict=True)])
        for at, precision in enumerate(precisions):
            actual[at, :, at] = excess_covariance(actual[at, :, at], precision)
        blocks = errors[:, None] @ actual.transpose(0, 2, 1, 3) @ errors.mT  # series by series by values by values
        blocks[np.diag_indices(len(series))] += posteriors
        covariance = _joined(_joined(blocks).swapaxes(0, 1)).transpose(1, 2, 0, 3)
        return cls(raw, means, covariance, [each.jumps for each in series[-levels:]])

    def at(self, levels: list[int], rows: Floats) -> tuple[Floats, Floats]:
        """Prevalences, as levels by rows, and their covariance by the delta method, which is that twice over."""
        linked, link = np.clip(self.linked[levels] @ rows.T, -30, 30), self.raw.measure.link
        gradients = link.inverse_derivative(linked)[..., None] * rows
        blocks = gradients[:, None] @ self.covariance[levels][:, :, levels].transpose(0, 2, 1, 3) @ gradients.mT
        return link.inverse(linked), blocks.transpose(0, 2, 1, 3)


def _weighted_mean(values: Floats, weights: Floats, axis: int | None) -> Floats:
    return (values * weights).sum(axis, keepdims=True) / (weights.sum(axis, keepdims=True) + 1e-300)


def _start(raw: WaveEstimates) -> Floats:
    """Each estimate on the link scale, drawn towards what its wave and its group suggest as far as it is vague."""
    measure, link = raw.measure, raw.measure.link

    def shrunk(prior: Floats, axis: int | tuple[()]) -> Floats:
        strength = _START_EVENTS / measure.information(prior)
        events = (np.clip(raw.estimate, *measure.bounds) * raw.size).sum(axis, keepdims=True)
        return link.link((events + strength * link.inverse(prior)) / (raw.size.sum(axis, keepdims=True) + strength))

    overall = link.link(measure.inside(_weighted_mean(raw.estimate, raw.size, None), 1e-6))
    return shrunk(shrunk(overall, 0) + shrunk(overall, 1) - overall, ())


def _working_errors(raw: WaveEstimates, linked: Floats) -> tuple[Floats, Floats]:
    """The working responses' usual precision, and their covariance.

    An estimate with few events says little of its own error, and so takes its group's mean design effect.
    """
    slope = raw.measure.link.inverse_derivative(linked)
    information, cells = raw.size * raw.measure.information(linked), raw.size.size
    trust, covariance = information / (information + _ENOUGH_EVENTS), raw.covariance.reshape(cells, cells)
    effects = covariance.diagonal().reshape(slope.shape) * information / slope**2
    usual = ((trust * effects).sum(axis=1, keepdims=True) + 0.5) / (trust.sum(axis=1, keepdims=True) + 0.5)
    scale, precision = (np.sqrt(trust) / slope).ravel(), information / usual
    rest = np.divide(1 - trust, precision, out=np.zeros_like(trust), where=precision > 0)
    return precision, (covariance * scale * scale[:, None] + np.diag(rest.ravel())).reshape(raw.covariance.shape)


def _separated(
    working: Floats, offsets: Floats, precision: Floats, covariance: Floats
) -> tuple[Floats, Floats, Floats]:
    """The weighted mean and then each level's distance from it: values, rough precisions and covariance.

    The mean is of the levels less their usual `offsets`, so that it does not move when the mix of levels does.
    """
    if len(working) == 1:
        return working, precision, covariance
    total = precision.sum(axis=0)
    shares = precision / (total + 1e-300)
    mean = (shares * (working - offsets)).sum(axis=0)
    for _ in range(2):  # rows, then columns
        of_mean = (shares[..., None, None] * covariance).sum(axis=0, keepdims=True)
        covariance = np.concatenate([of_mean, covariance - of_mean]).transpose(2, 3, 0, 1)
    of_distance = np.divide(precision, 1 - shares, out=np.zeros_like(shares), where=shares < 1 - 1e-9)
    return np.vstack([mean, working - mean]), np.vstack([total, of_distance]), covariance


def _joined(series: Floats) -> Floats:
    """Undoes `_separated` along the first axis."""
    return series[1:] + series[0] if len(series) > 1 else series
