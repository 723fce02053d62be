"""A channel's response curve: the extra counts had all of its activity been lighter or heavier."""

from dataclasses import dataclass

from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import Fit, Sums, sums_of
from engine.results.intervals import Interval
from engine.work import Work

_SCALES = (0.1, 0.25, 0.5, 0.75, 1.25, 1.5)
_STEP = 0.02
_LEAST_BEND = 0.05


@dataclass(frozen=True, eq=False)
class Response:
    """`extra` is by the multiple of the activity that ran, and `slope` is its derivative at a multiple of 1."""

    extra: dict[float, Interval]
    slope: Interval
    diminishes: bool  # The slope is clearly less than the average.


def response_curve(headline: Fit, name: str, total: Sums, confidence: float, work: Work) -> Response:
    def lost_at(scale: float) -> Sums:
        return sums_of(headline, Scenario.scaled(headline.series, [name], scale), work)

    sums = {scale: total.contrast(1, lost_at(scale), 1) for scale in _SCALES} | {1.0: total}
    extra = {scale: sums[scale].mixture().intervals(confidence)[0] for scale in sorted(sums)}
    last_step = lost_at(1 - _STEP)
    (slope,), (bend,) = (
        each.mixture().intervals(confidence) for each in (last_step, total.contrast(1, last_step, 1 / _STEP))
    )
    # The prior alone rules out rising returns, so a bend must also be of a size that matters.
    return Response(
        {0.0: Interval(0, 0, 0), **extra}, slope.times(1 / _STEP), bend.lower > _LEAST_BEND * abs(extra[1].value)
    )
