"""Fifty markets against one of them: python -m tests.benchmarks.markets"""

import time

import numpy as np
import pandas as pd
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from engine.campaign import analysis as one_series
from engine.campaign.markets import analysis as many_markets
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts
from engine.work import Work
from tests.validation.market_truths import flights, lingering, overdispersed, stacked

WEEKS, CHANNELS = 156, ("tv_grp", "radio_grp", "outdoor_grp", "online_grp")
SETTINGS = Counts("calls", "date", CHANNELS, spend=dict.fromkeys(CHANNELS, 1e6), markets="market")
MOST_RATIO = 10


def simulated(count):
    random = np.random.default_rng(0)
    points = {
        name: np.column_stack([flights(random, WEEKS, 10) for _ in range(count)]) * random.gamma(8, 20, (WEEKS, count))
        for name in CHANNELS
    }
    stocks = [0.6 * lingering(each, 0.4) for each in points.values()]
    level = np.geomspace(600, 60, count) * np.exp(lingering(random.normal(0, 0.06, (WEEKS, 1)), 0.6))
    calls = overdispersed(random, level * (1 + sum(0.5 * each / (each + 250) for each in stocks)))
    return stacked(pd.date_range("2022-01-03", periods=WEEKS, freq="7D"), calls=calls, **points)


def cpu_seconds(label, analyse, frame, settings, times=5):
    """The median for a whole analysis with an empty cache, and its longest wait between two chances to cancel."""
    seconds, waits = [], []
    for _ in range(times):
        dataset, moments = Dataset.from_frame(frame), [time.process_time()]
        analyse(dataset, settings, 0.95, Work(lambda _, moments=moments: moments.append(time.process_time())))
        seconds.append(time.process_time() - moments[0])
        waits.append(np.diff(moments).max())
    print(f"| {label} | {np.median(seconds):.2f} s | longest wait {1000 * np.median(waits):.0f} ms |", flush=True)
    return np.median(seconds)


if __name__ == "__main__":
    with threadpool_limits(1):
        fifty, alone = simulated(50), replace(SETTINGS, markets=None)
        one = cpu_seconds("One market", one_series.analyse, fifty[fifty.market == "M0"], alone)
        cpu_seconds("5 markets", many_markets.analyse, simulated(5), SETTINGS)
        many = cpu_seconds("50 markets", many_markets.analyse, fifty, SETTINGS)
        cpu_seconds("210 markets", many_markets.analyse, simulated(210), SETTINGS, 1)
    print(f"Fifty markets take {many / one:.1f} times as long as one. The target is under {MOST_RATIO}.")
