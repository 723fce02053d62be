"""How an exposure becomes a model's columns. The same transforms serve the fit and any scenario."""

from collections.abc import Callable

import numpy as np

from engine.campaign.inputs.series import Exposure, lagged
from engine.common.arrays import Floats, Integers
from engine.fitting.recursion import carried

# Two exposures over the calendar to columns over the open periods. Each period's own dose is read from the first, and
# earlier doses from the second, so that an effect in the same period can be told from the whole.
Transform = Callable[[Exposure, Exposure], Floats]


def distributed_lag(positions: Integers, lag: int) -> Transform:
    """x[t - lag], counting open periods."""
    return lambda now, earlier: lagged((earlier if lag else now).values[positions], lag, earlier.before_start)


def adstock(positions: Integers, decay: float) -> Transform:
    """a[t] = decay a[t - 1] + (1 - decay) x[t], closed periods included (Broadbent 1979)."""

    def stock(now: Exposure, earlier: Exposure) -> Floats:
        start = earlier.before_start
        whole = carried(decay, (1 - decay) * (earlier.values - start)) + start
        return (whole + (1 - decay) * (now.values - earlier.values))[positions]

    return stock


def saturation(doses: Floats, curvature: Floats, power: Floats) -> Floats:
    """Hill's curve, scaled to be 1 at a dose of 1: a (1 + c) / (1 + c a), where a is the dose to a power of 1 or 2."""
    raised = np.where(power > 1, doses * np.abs(doses), doses)
    return raised * (1 + curvature) / (1 + curvature * raised.clip(0))
