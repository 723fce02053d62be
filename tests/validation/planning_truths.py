"""Simulated campaigns of two priced channels, whose calls are known under any budget and in the weeks to come."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from engine.examples.quitline import overdispersed
from engine.recipe.counts import Counts, Forecast
from tests.validation.count_truths import DISPERSION, WEEKDAY_CALLS, echoed, hidden_noise

CHANNELS = ("tv", "radio")


@dataclass(frozen=True)
class Campaign:
    frame: pd.DataFrame  # Its last rows are planned, and have no count.
    settings: Counts
    calls_under: Callable  # the expected calls in all so far, given each channel's scale
    coming: np.ndarray  # the counts that the planned periods went on to have


def flights(random, weeks):
    """Weekly points: two to five weeks on at a weight of their own, and three to ten off."""
    points = []
    while len(points) < weeks:
        points += [0.0] * random.integers(3, 11) + [random.gamma(5, 70)] * random.integers(2, 6)
    return np.array(points[:weeks])


def saturating(stock, half):
    return stock / (stock + half) * (1 + half)


def straight(stock, half):
    return stock


def s_shaped(stock, half):
    """A Hill curve with a power of 2, which the model does not have."""
    return stock**2 / (stock**2 + half**2) * (1 + half**2)


def campaign(random, days=7, curve=saturating, multiplies=False, persistence=None, lifts=(0.1, 0.5), sizes=(1,)):
    """Periods of `days` days. A usual dose lifts a channel's calls by a share from `lifts`. `sizes` are markets'."""
    weeks, ahead = (78, 4) if days == 1 else (156, 13)
    per_week, past = 7 // days, weeks * 7 // days
    dates = pd.date_range("2021-01-04", periods=(weeks + ahead) * per_week, freq=f"{days}D")
    dates += pd.Timedelta(weeks=random.integers(52))
    usual = 100 + WEEKDAY_CALLS[dates.day_of_week] if days == 1 else np.full(len(dates), 700)
    drift = random.normal(0, 0.15) * np.linspace(0, 1, len(dates))
    level = usual * np.exp(drift + 0.1 * np.cos(2 * np.pi * dates.day_of_year.to_numpy() / 365.25))
    if persistence:
        level = level * hidden_noise(random, len(dates), persistence) ** 0.5
    levels = np.outer(level, sizes)
    advertised = np.arange(len(sizes)) < max(len(sizes) - 1, 1)  # Of several markets, the last has none.
    doses, lift = {}, {}
    for name in CHANNELS:
        weekly = np.column_stack([flights(random, weeks + ahead) * on for on in advertised])
        doses[name] = np.repeat(weekly / per_week, per_week, axis=0).round(1)
        decay = random.uniform(0.2, 0.8) if days == 1 else random.uniform(0, 0.5)
        stock = np.column_stack([echoed(decay, (1 - decay) * each) for each in doses[name].T]) * per_week / 350
        size, half = random.uniform(*lifts), random.uniform(0.4, 1.5)
        lift[name] = lambda scale, size=size, stock=stock, half=half: size * curve(scale * stock, half)

    def means(scales):
        each = [lift[name](scales.get(name, 1)) for name in CHANNELS]
        return levels * (1 + each[0]) * (1 + each[1]) if multiplies else levels + levels.mean(axis=0) * sum(each)

    calls = overdispersed(random, means({}), DISPERSION).astype(float)
    columns = {"calls": np.where(np.arange(len(dates))[:, None] < past, calls, np.nan), **doses}
    columns |= {f"{name}_spend": doses[name] * sizes * 50 * random.lognormal(0, 0.25) for name in CHANNELS}
    frame = pd.DataFrame({"date": dates.repeat(len(sizes)), **{name: each.ravel() for name, each in columns.items()}})
    frame["market"] = np.tile([f"Market {number}" for number in range(len(sizes))], len(dates))
    settings = Counts(
        "calls",
        "date",
        CHANNELS,
        spend={name: f"{name}_spend" for name in CHANNELS},
        bootstrap=0,
        markets="market" if len(sizes) > 1 else None,
        forecast=Forecast(ahead * per_week),
    )
    return Campaign(frame, settings, lambda scales: means(scales)[:past].sum(), calls[past:].sum(axis=1))


TRUTHS = {
    "Diminishing returns, days": partial(campaign, days=1),
    "Diminishing returns, weeks": campaign,
    "Straight returns": partial(campaign, curve=straight),
    "Channels that multiply": partial(campaign, multiplies=True),
    "Hidden AR(0.8) noise": partial(campaign, persistence=0.8),
    "Weak channels": partial(campaign, lifts=(0, 0.08)),
    "S-shaped returns": partial(campaign, curve=s_shaped),
    "Six markets": partial(campaign, persistence=0.6, sizes=(1.3, 0.7, 0.5, 0.35, 0.3, 0.4)),
}
