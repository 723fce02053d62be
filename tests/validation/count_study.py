"""The count model against simulated truths: python -m tests.validation.count_study [--series 1000] [--only TEXT]

Each series goes through `analyse`, as in the app, with default settings apart from the number of replicates.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from engine.campaign.analysis import analyse
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts
from engine.work import Work
from tests.validation.count_truths import NO_EFFECT, OWN_MODEL, RIVAL_TRUTHS

TRUTHS = OWN_MODEL | NO_EFFECT | RIVAL_TRUTHS


def outcomes(line, replicates, number):
    """Each line has seeds of its own."""
    truth = TRUTHS[line](np.random.default_rng([2024, list(TRUTHS).index(line), number]))
    exposures = tuple(name for name in truth.frame if name.endswith("points"))
    settings = Counts("calls", "date", exposures, bootstrap=replicates, seed=number)
    report = analyse(Dataset.from_frame(truth.frame), settings, 0.95, Work())
    (effect,) = report.table("effects").where(term="points").rows()
    (impact,) = report.table("impact").where(exposure="points").rows()
    _, carry_over, adstock = report.table("impact_by_model").where(exposure="points").rows()
    found = {"hangs": impact["caveat"] is not None, "wear_out": report.table("wear_out")["p_value"][0] < 0.05}
    for name, row, column, true in (
        ("effect", effect, "estimate", truth.effect),
        ("total", impact, "extra", truth.total),
        ("carry_over", carry_over, "extra", truth.total),
        ("adstock", adstock, "extra", truth.total),
    ):
        found |= {name: row[column] / true if true else np.nan, f"{name}_held": row["lower"] <= true <= row["upper"]}
    return found


def rates(line, series, replicates, mapper=map):
    return pd.DataFrame(mapper(partial(outcomes, line, replicates), range(series))).mean()


def cells(line, found):
    if line in NO_EFFECT:
        return [f"{share:.1%}" for share in (1 - found.effect_held, 1 - found.total_held, found.wear_out)]
    names = ("effect", "total") if line in OWN_MODEL else ("total", "carry_over", "adstock")
    ratios = [f"{found[name]:.3f} ({found[f'{name}_held']:.1%})" for name in names]
    return [*ratios, f"{found.hangs:.1%}", f"{found.wear_out:.1%}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=1000)
    parser.add_argument("--replicates", type=int, default=500)
    parser.add_argument("--processes", type=int)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    print("The columns are those of docs/campaign-validation.md.")
    with ProcessPoolExecutor(options.processes, initializer=threadpool_limits, initargs=(1,)) as pool:
        for line in (line for line in TRUTHS if options.only in line):
            found = rates(line, options.series, options.replicates, partial(pool.map, chunksize=10))
            print("|", " | ".join([line, *cells(line, found)]), "|", flush=True)
