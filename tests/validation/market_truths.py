"""Simulated markets with known effects. Arrays are periods by markets. Most lines break an assumption of the model."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import signal

from engine.recipe.counts import Counts, Event

SIZES = (600, 350, 250, 150, 100, 200)


@dataclass(frozen=True)
class Truth:
    """`extra` is what leads the answer, by market. `half_again` is what 50% more TV would have added."""

    frame: pd.DataFrame
    settings: Counts
    extra: dict[str, float]
    tv: float = np.nan
    half_again: float = np.nan


def lingering(values, decay):
    return signal.lfilter([1], [1, -decay], values, axis=0)


def flights(random, weeks, number):
    on_air = np.zeros(weeks)
    for start in random.choice(np.arange(2, weeks - 5), number, replace=False):
        on_air[start : start + random.integers(2, 6)] = 1
    return on_air


def stacked(dates, **columns):
    length, count = next(iter(columns.values())).shape
    keys = {"date": np.repeat(dates, count), "market": np.tile([f"M{each}" for each in range(count)], length)}
    return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})


def by_market(extra):
    return {f"M{place}": float(total) for place, total in enumerate(extra.sum(axis=0))}


def overdispersed(random, means, dispersion=2.0):
    return random.negative_binomial(means / (dispersion - 1), 1 / dispersion).astype(float)


def advertising(
    random,
    sizes=SIZES,
    weeks=78,
    lift=1.0,
    spread=0.15,
    wander=0.0,
    loadings=0.0,
    combine="add",
    everywhere=(),
    daily=False,
    ragged=False,
    decay=0.4,
    echo=0.0,
    follows_demand=False,
):
    """TV flights are timed to surges that all markets feel, and digital runs at each market's own times.

    The last market has no advertising. A channel that is the same `everywhere` runs there too, and meets no surge.
    """
    sizes, count, step = np.array(sizes, float), len(sizes), 7 if daily else 1
    advertised, timing = np.arange(count) < count - 1, flights(random, weeks, weeks // 13)
    weights = np.repeat(random.gamma(2, 100, (weeks // 6 + 1, count)), 6, axis=0)[:weeks]
    tv = timing[:, None] * (weights[:, :1] * np.ones(count) if "tv" in everywhere else weights * advertised)
    digital = np.column_stack([flights(random, weeks, weeks // 13) for _ in sizes]) * random.uniform(0.5, 1.5, count)
    digital = digital[:, :1] * np.ones(count) if "digital" in everywhere else digital * advertised
    shared = lingering(random.normal(0, 0.06, weeks), 0.6) + 0.25 * timing * ("tv" not in everywhere)
    shared += 0.4 * np.exp(-(np.arange(weeks) % 52) / 3)
    own = random.normal(0, 0.08, count) * np.linspace(-1, 1, weeks)[:, None] + random.normal(0, 0.03, tv.shape)
    own += random.normal(0, wander, tv.shape).cumsum(axis=0)
    level = sizes * np.exp(np.outer(shared, 1 + random.normal(0, loadings, count)) + own)
    tv, digital, level = (np.repeat(each, step, axis=0) for each in (tv, digital, level / step))
    if daily:
        level *= np.tile([1.3, 1.2, 1.1, 1.1, 1.0, 0.7, 0.6], weeks)[:, None]
    strengths, decay = lift * random.lognormal(-(spread**2) / 2, spread, (2, count)), decay ** (1 / step)

    def means(tv_scale=1.0, digital_scale=1.0):
        stock = (1 - decay) * lingering(tv_scale * tv, decay)
        gains = strengths[0] * 0.8 * stock / (stock + 250), strengths[1] * 0.2 * digital_scale * digital
        if combine == "multiply":
            return level * (1 + gains[0]) * (1 + gains[1])
        return level + (1 - echo) * lingering(sum(gains) * (sizes / step if combine == "counts" else level), echo)

    calls = overdispersed(random, means())
    calls = (means() + lingering(calls - means(), echo)).round().clip(0)
    counted = np.ones(calls.shape, bool)
    if ragged:
        counted = random.random(calls.shape) > 0.05
        counted[: weeks // 3, 1] = counted[-weeks // 4 :, 2] = counted[30:38, 0] = False
    bought = digital * sizes * 1000 * (calls / means() if follows_demand else 1)
    dates = pd.date_range("2023-01-02", periods=len(tv), freq="D" if daily else "7D")
    frame = stacked(dates, calls=np.where(counted, calls, np.nan), tv_grp=tv / step, impressions=bought / step)
    settings = Counts("calls", "date", ("tv_grp", "impressions"), markets="market")
    extra, tv_extra, more = (
        (each * counted) for each in (means() - means(0, 0), means() - means(0), means(1.5) - means())
    )
    return Truth(frame, settings, by_market(extra), tv_extra.sum(), more.sum())


def policy(random, count=12, effect=-0.12, starts=(60,), factors=0.0, wander=0.0, yearly=False, shock=-0.2):
    """The first markets get a policy just as a shock hits all of them. Each feels the `factors` its own way."""
    length = 30 if yearly else 84
    periods, sizes = np.arange(length)[:, None], random.lognormal(6, 0.6, count)
    began = np.full(count, length)
    began[: len(starts)] = np.array(starts) * length // 84
    shared = lingering(random.normal(0, 0.04, (length, 1)), 0.7) + shock * (periods >= began[0])
    shared += 0 if yearly else 0.1 * np.cos(2 * np.pi * periods / 12)
    swings = random.normal(0, factors, (length, 2)).cumsum(axis=0) @ random.normal(0, 1, (2, count))
    own = lingering(random.normal(0, 0.02, (length, count)), 0.5) + random.normal(0, wander, (length, count)).cumsum(0)
    without = sizes * np.exp(shared + swings + own + random.normal(0, 0.05, count) * periods / length)
    in_force = periods >= began
    means = without * np.exp(effect * in_force * (1.3 - np.exp(-(periods - began).clip(0) / (length / 14))))
    dates = pd.date_range("1990-01-01", periods=length, freq="YS" if yearly else "MS")
    if yearly:  # Rates, from populations so large that there is no counting noise.
        scale = random.uniform(80, 140, count) / sizes
        frame = stacked(dates, calls=means * scale, law=1.0 * in_force)
        return Truth(frame, Counts("calls", "date", ("law",), markets="market"), by_market((means - without) * scale))
    frame = stacked(dates, calls=overdispersed(random, means), law=1.0 * in_force)
    event = Event("ban", str(dates[began[0]].date()), lasting=True, exposure=True, markets=("M0",))
    chosen = {"events": (event,)} if len(starts) == 1 else {"exposures": ("law",)}
    return Truth(frame, Counts("calls", "date", markets="market", **chosen), by_market(means - without))


ADVERTISING = {
    "Six markets, flights timed to shared surges": advertising,
    "No effect": partial(advertising, lift=0),
    "Effects that differ by half between markets": partial(advertising, spread=0.5),
    "Channels that multiply": partial(advertising, combine="multiply"),
    "A fixed number of calls a dose, and an echo": partial(advertising, combine="counts", echo=0.5),
    "Markets that wander, and feel surges unequally": partial(advertising, wander=0.02, loadings=0.3),
    "Late starts, early ends and gaps": partial(advertising, ragged=True),
    "Digital that spends more in busy weeks": partial(advertising, follows_demand=True),
    "Two markets": partial(advertising, sizes=(500, 300)),
    "Thirty markets": partial(advertising, sizes=np.geomspace(1000, 30, 30)),
    "A year of days, with 1 to 9 calls each": partial(advertising, sizes=np.array(SIZES) / 10, weeks=52, daily=True),
    "The same, with TV that does not linger": partial(
        advertising, sizes=np.array(SIZES) / 10, weeks=52, daily=True, decay=0
    ),
    "TV the same everywhere": partial(advertising, everywhere=("tv",)),
    "The same, with late starts and gaps": partial(advertising, everywhere=("tv",), ragged=True),
    "Both channels the same everywhere": partial(advertising, everywhere=("tv", "digital")),
}
POLICIES = {
    "One market of 12, under a shared shock": policy,
    "The same, with no effect": partial(policy, effect=0),
    "Swings that each market feels its own way": partial(policy, factors=0.012),
    "Markets that wander": partial(policy, wander=0.01),
    "One control": partial(policy, count=2),
    "Two controls that wander": partial(policy, count=3, wander=0.01),
    "Yearly rates, one market of 30": partial(policy, count=30, yearly=True, factors=0.015, wander=0.01),
    "Four markets of 12, at different dates": partial(policy, starts=(40, 50, 60, 70)),
    "All of five markets, at different dates": partial(policy, count=5, starts=(25, 35, 50, 60, 70)),
}
