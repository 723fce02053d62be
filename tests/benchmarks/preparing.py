"""Times stacking and preparing, on simulated files and records: python -m tests.benchmarks.preparing [--rows N]

Stacking runs in a process of its own, so that the peak memory is its alone. Times are CPU seconds.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.data.dataset import Dataset
from engine.data.loading import load_dataset
from engine.data.profiling.catalogue import catalogue, summarise
from engine.data.steps import recoding
from engine.data.steps.aggregation import sum_periods
from engine.data.steps.call_log import count_rows
from engine.data.steps.conditions import apply_filter, define_outcome
from engine.data.steps.duplicate_dates import resolve_doubled
from engine.data.steps.joining import join
from engine.recipe import steps
from engine.recipe.base import TimeParts
from engine.recipe.data import Data, DataFile, Join
from engine.work import Work

FILES, FILE_ROWS, FILE_COLUMNS, IN_USE = 10, 400_000, 300, 15


def timed(label, job):
    started = time.process_time()
    result = job()
    print(f"  {label:<52}{time.process_time() - started:8.3f} s", flush=True)
    return result


def write_survey(path):
    """Codes of one digit, but for an age and a weight."""
    rng = np.random.default_rng(1)
    cells = np.full((FILE_ROWS, 2 * (FILE_COLUMNS - 2)), ord(","), np.uint8)
    cells[:, ::2] = rng.integers(ord("1"), ord("6"), (FILE_ROWS, FILE_COLUMNS - 2), np.uint8)
    ages, weights = rng.integers(18, 90, FILE_ROWS), rng.lognormal(5, 1, FILE_ROWS)
    with path.open("wb") as file:
        file.write(",".join([*(f"q{n}" for n in range(FILE_COLUMNS - 2)), "age", "weight\n"]).encode())
        file.writelines(
            b"%b%d,%.3f\n" % (row.tobytes(), age, weight) for row, age, weight in zip(cells, ages, weights, strict=True)
        )


def stack(paths):
    recipe = (
        steps.DefineOutcome((steps.OneOf("q0", (1, 2), (3, 4), (5,)),), into="smoker"),
        steps.Bands("age", "age group", (25, 45, 65)),
        steps.Recode("q20", labels={str(code): f"Group {code}" for code in range(1, 6)}),
        steps.Filter((steps.OneOf("q40", (1, 2, 3)),)),
    )
    data = Data(tuple(DataFile(str(path), year=2015 + n) for n, path in enumerate(paths)), steps=recipe)
    factors = ["smoker", "age group", *(f"q{20 * n}" for n in range(1, IN_USE - 2))]
    columns, work = [*factors, "weight", "survey_year"], Work()
    timed("every column summarised, from the first rows", partial(catalogue, data, work))
    dataset = timed("read, stacked and prepared", partial(load_dataset, data, columns, work))
    print(f"    of which preparing, by the clock: {work.seconds['prepare']:.2f} s")
    timed("categories of every factor", lambda: [dataset.categories(name, "") for name in factors])
    timed("again, for a model with a factor fewer", partial(load_dataset, data, columns[1:], work))
    print(f"  peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


def time_stacking():
    print(f"{FILES} files of {FILE_ROWS:,} rows and {FILE_COLUMNS} columns, {IN_USE} of them in use", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"survey{n}.csv" for n in range(FILES)]
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
            pool.submit(write_survey, paths[0]).result()
            for path in paths[1:]:
                path.hardlink_to(paths[0])
            pool.submit(stack, paths).result()


def time_records(rows):
    print(f"{rows:,} records")
    rng = np.random.default_rng(2)
    columns = {"code": (1, 7), "age": (18, 90), "year": (2010, 2025), "month": (1, 13), "psu": (0, rows // 20 + 1)}
    frame = pd.DataFrame({name: rng.integers(*ends, rows).astype(float) for name, ends in columns.items()})
    frame["region"] = pd.Categorical.from_codes(rng.integers(0, 50, rows), [f"Region {n}" for n in range(50)])
    frame["id"], frame["weight"] = np.arange(rows), rng.lognormal(size=rows)
    frame["at"] = np.datetime64("2015-01-01", "s") + rng.integers(0, 3650 * 86400, rows).astype("m8[s]")
    weeks = pd.date_range("2014-12-29", periods=530, freq="7D")
    media = Dataset.from_frame(pd.DataFrame({"week": weeks, "tv": rng.uniform(0, 400, len(weeks))}))
    weekly = Join(Data(), "at", "week", ("tv",), period="day")
    jobs = {
        "categories of number codes": lambda data: data.categories("code", ""),
        "categories of text": lambda data: data.categories("region", ""),
        "codes of clusters": lambda data: data.codes("psu"),
        "time from year and month": lambda data: data.times(TimeParts("year", "month"), ""),
        "summary of a weight": lambda data: summarise(data, "weight"),
        "summary of dates and times": lambda data: summarise(data, "at"),
        "recode": lambda data: recoding.recode(data, steps.Recode("code", labels={"1": "A"}, keep_others=True)),
        "bands": lambda data: recoding.cut_into_bands(data, steps.Bands("age", cuts=(25, 45, 65))),
        "outcome": lambda data: define_outcome(data, steps.DefineOutcome((steps.OneOf("code", (1, 2)),))),
        "filter": lambda data: apply_filter(data, steps.Filter((steps.Threshold("age", ">=", 25),))),
        "a log counted by hour": lambda data: count_rows(data, steps.CountRows("at", period="hour")),
        "weekly figures joined to each record": lambda data: join(data, weekly, media),
    }
    for label, job in jobs.items():
        timed(label, partial(job, Dataset.from_frame(frame)))
    by_day = steps.CountRows("at", ("region",), "day")
    daily = timed("a log counted by day and region", partial(count_rows, Dataset.from_frame(frame), by_day))
    timed(
        "those days summed into weeks",
        partial(sum_periods, daily, steps.SumPeriods("at", ("region",), sums=("calls",))),
    )
    timed(
        "their doubled dates resolved",
        partial(resolve_doubled, daily, steps.ResolveDoubled("at", (), "sum", ("calls",))),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[500_000, 5_000_000])
    parser.add_argument("--no-stacking", action="store_true")
    options = parser.parse_args()
    if not options.no_stacking:
        time_stacking()
    for count in options.rows:
        time_records(count)
