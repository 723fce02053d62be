"""Two simulated years of quitline calls, with what makes real ones hard: New Year and diminishing returns."""

import numpy as np
import pandas as pd

from engine.common.arrays import Floats
from engine.examples.quitline import overdispersed
from engine.fitting.recursion import carried
from engine.recipe.counts import Counts

SETTINGS = Counts("calls", "date", ("tv_grp", "radio_grp"), spend={"tv_grp": "tv_spend"})

DATES = pd.date_range("2022-07-04", periods=728)
# Each flight's first day, its weeks, and its rating points a day.
_FLIGHTS = {
    "tv_grp": [
        ("2022-09-12", 3, 20),
        ("2023-01-02", 5, 90),
        ("2023-05-08", 4, 40),
        ("2023-10-02", 3, 120),
        ("2024-01-01", 5, 60),
        ("2024-04-15", 3, 15),
    ],
    "radio_grp": [("2022-11-07", 3, 45), ("2023-03-13", 3, 30), ("2023-07-24", 4, 50), ("2024-03-04", 3, 40)],
}
_PRICE_PER_POINT = 60
_WEEKDAYS = np.array([1.25, 1.15, 1.1, 1.05, 1.0, 0.75, 0.7])
_DISPERSION = 2.5


def simulate(seed: int = 1) -> pd.DataFrame:
    random, weekdays = np.random.default_rng(seed), _WEEKDAYS[DATES.day_of_week]
    points = {name: np.zeros(len(DATES)) for name in _FLIGHTS}
    for name, flights in _FLIGHTS.items():
        for start, weeks, weight in flights:
            first = (pd.Timestamp(start) - DATES[0]).days
            points[name][first : first + 7 * weeks] = (weight * random.gamma(8, 1 / 8, 7 * weeks)).round(1)
    since_new_year = (DATES.day_of_year.to_numpy() - 2) % 365
    level = 110 * np.exp(-np.arange(len(DATES)) / 4000) * (1 + 0.6 * np.exp(-since_new_year / 18))
    level[since_new_year >= 356] *= 0.7
    frame = pd.DataFrame({"date": DATES, **points, "tv_spend": (_PRICE_PER_POINT * points["tv_grp"]).round()})
    frame.insert(1, "calls", overdispersed(random, weekdays * level + sum(true_extra(frame).values()), _DISPERSION))
    return frame


def true_extra(frame: pd.DataFrame) -> dict[str, Floats]:
    """Television lingers, and gives half of its most at 40 points a day. Radio acts at once, and in proportion."""
    stock = carried(0.5, 0.5 * frame["tv_grp"].to_numpy())
    return {"tv_grp": 80 * stock / (stock + 40), "radio_grp": 0.4 * frame["radio_grp"].to_numpy()}
