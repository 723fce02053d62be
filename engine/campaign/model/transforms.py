"""How an exposure becomes a model's columns. The same transforms serve the fit and any scenario."""

from collections.abc import Callable

from engine.campaign.inputs.series import Exposure, lagged
from engine.common.arrays import Floats, Integers
from engine.fitting.recursion import carried

# Two exposures over the calendar to columns over the open periods. Each period's own dose is read from the first, and
# earlier doses from the second, so that an effect in the same period can be told from the whole.
Transform = Callable[[Exposure, Exposure], Floats]


def distributed_lag(positions: Integers, lag: int) -> Transform:
    """x[t - lag], counting open periods."""
    return lambda now, earlier: lagged((earlier if lag else now).values[positions], lag, earlier.before_start)


def adstock(positions: Integers, decay: float, lag: int) -> Transform:
    """a[t] = decay a[t - 1] + (1 - decay) x[t - lag], closed periods included (Broadbent 1979)."""

    def stock(now: Exposure, earlier: Exposure) -> Floats:
        start = earlier.before_start
        return (carried(decay, (1 - decay) * lagged(earlier.values - start, lag)) + start)[positions]

    return stock
