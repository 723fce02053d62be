"""A simulated year of quitline calls, from the coefficients that the quitline paper prints in its Table 2."""

import numpy as np
import pandas as pd

from engine.common.arrays import Floats
from engine.recipe.counts import Counts

SETTINGS = Counts(count="calls", time="date", exposures=("tarps_quit", "tarps_nrt"), spend={"tarps_quit": "spend_quit"})

EFFECTS = {"tarps_quit": 0.488, "tarps_nrt": 0.226}  # calls per rating point, on the same day
# From Monday to Sunday.
_WEEKDAY_CARRY_OVER = np.array([0.080, -0.201, -0.394, -0.487, -0.433, -0.754, 0.0])
WEEKDAY_CALLS = np.array([51.09, -3.292, 28.25, 23.29, 14.75, 7.712, 0.0])
DISPERSION = 6.5

# The paper shows its advertising only in figures. These plans follow their look: days on and off, and mean points.
_PLANS = {
    "tarps_quit": (42, 24, np.array([55, 65, 70, 25, 12, 6, 10])),
    "tarps_nrt": (33, 38, np.full(7, 28)),
}
_PRICE_PER_POINT = 180


def simulate(seed: int = 1, days: int = 360) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    dates = pd.date_range("2000-08-06", periods=days)
    weekdays, day = dates.day_of_week.to_numpy(), np.arange(days)
    points = {
        name: ((day % (on + off) < on) * usual[weekdays] * random.gamma(3, 1 / 3, days)).round(1)
        for name, (on, off, usual) in _PLANS.items()
    }
    arriving = WEEKDAY_CALLS[weekdays] + sum(EFFECTS[name] * points[name] for name in EFFECTS)
    calls = np.full(days, 45)
    for today, carry in enumerate(carry_over(dates)[1:], 1):
        calls[today] = overdispersed(random, carry * calls[today - 1] + arriving[today], DISPERSION)
    spend = (_PRICE_PER_POINT * points["tarps_quit"]).round()
    return pd.DataFrame({"date": dates, "calls": calls, **points, "spend_quit": spend})


def carry_over(dates: pd.DatetimeIndex) -> Floats:
    """The true alpha(t), a slow wave about 1.06, plus the weekday's part."""
    wave = 0.07 * np.sin(2 * np.pi * np.arange(len(dates)) / 300)
    return 1.06 + wave + _WEEKDAY_CARRY_OVER[dates.day_of_week.to_numpy()]


def overdispersed(random: np.random.Generator, means: Floats | float, dispersion: float) -> Floats:
    """Negative binomial counts whose variance is `dispersion` times their mean."""
    return np.asarray(random.negative_binomial(np.maximum(means, 0.01) / (dispersion - 1), 1 / dispersion))
