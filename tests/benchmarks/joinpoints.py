"""Joinpoints of 50 simulated series of 30 years, against R's segmented package: python -m tests.benchmarks.joinpoints

Driftline's time is that of its whole report on the table, with intervals, smoothing, gaps and trend tests.
"""

import tempfile
import timeit
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from engine.data.dataset import Dataset
from engine.recipe.survey import Factor, Published, Survey
from engine.survey.analysis import analyse
from engine.work import Work
from tests.benchmarks.peer import compare, rscript

SETTINGS = Survey("rate", time="year", factors={"series": Factor()}, published=Published("rate", "se"))


def simulate(series=50, years=30):
    """The table, and each series' true number of joins: none, one or two."""
    random, time, frames = np.random.default_rng(1), np.arange(years), []
    for number in range(series):
        bends = zip((random.integers(6, 13), random.integers(17, 24))[: number % 3], (-0.05, 0.04), strict=False)
        rate = 40 * np.exp(0.01 * time + sum(change * np.maximum(time - join, 0) for join, change in bends))
        se = rate * random.uniform(0.015, 0.04, years)
        frames.append(
            pd.DataFrame({"series": f"S{number:02}", "year": 1991 + time, "rate": random.normal(rate, se), "se": se})
        )
    return pd.concat(frames, ignore_index=True), np.arange(series) % 3


if __name__ == "__main__":
    table, truth = simulate()

    def report():
        return analyse(Dataset.from_frame(table), SETTINGS, 0.95, Work())

    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        ours, joins = (
            min(timeit.repeat(report, timer=process_time, number=1, repeat=3)),
            report().table("joinpoints")["joins"],
        )
        table.to_csv(path := Path(folder, "series.csv"), index=False)
        (theirs, *their_joins), _ = rscript("joinpoints.R", path)
    compare("Joinpoints of 50 series of 30 years", ours, theirs, target=2)
    print(
        f"The true number of joins: Driftline in {np.sum(joins == truth)}, segmented in {np.sum(their_joins == truth)}."
    )
