"""The count model against mgcv, and its growth: python -m tests.benchmarks.counts (needs Rscript and mgcv)."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from engine.campaign.analysis import analyse
from engine.campaign.inputs.building import place_series
from engine.campaign.model.bootstrap import Refitter, run_bootstrap
from engine.campaign.model.replicates import batches
from engine.campaign.model.specification import fit_carry_over, specify
from engine.data.dataset import Dataset
from engine.examples import quitline
from engine.work import Work
from tests.benchmarks.peer import compare, rscript
from tests.campaign.simulated import hourly_with_extra_zeros

REPLICATES = 5000
AS_PUBLISHED = replace(quitline.SETTINGS, exposure_lags=0, form="additive", basis_size=20, cycles=("weekday",))


def fitted(frame):
    series = place_series(Dataset.from_frame(frame), AS_PUBLISHED).series
    return fit_carry_over(series, specify(series, AS_PUBLISHED, "additive"), Work())


def median_seconds(job, times):
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds))


def against_mgcv():
    """Both refit the same replicates. Our time includes drawing them."""
    frame = quitline.simulate()
    regression = fitted(frame)
    ours = median_seconds(lambda: run_bootstrap(regression, replace(AS_PUBLISHED, bootstrap=REPLICATES), Work()), 9)
    drawn = list(batches(regression, "residual", REPLICATES, 1, Work()))
    estimates = np.concatenate([Refitter(regression).shifts(batch)[:, -2] for batch in drawn])
    estimates += regression.coefficients[-2]
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "series.csv"))
        np.concatenate([batch.counts for batch in drawn]).astype(float).tofile(Path(folder, "counts"))
        (reused, plain, *theirs), _ = rscript(
            "counts.R", Path(folder, "series.csv"), Path(folder, "counts"), REPLICATES
        )
    apart = np.nanmedian(np.abs(estimates - theirs)) / estimates.std()
    assert np.isfinite(estimates).all() and apart < 0.02 and abs(estimates.std() / np.nanstd(theirs) - 1) < 0.02
    print(
        f"Standard errors {estimates.std():.4f} and {np.nanstd(theirs):.4f}; a replicate differs by {apart:.3f} of one."
    )
    compare("5,000 refits, against gam() on all cores with its set-up reused", ours, reused, 100)
    compare(f"5,000 refits, against plain gam() calls of {1000 * plain:.1f} ms", ours, REPLICATES * plain, 100)


def whole_analysis(label, frame, settings, times=3):
    """Also the longest wait between two chances to cancel."""
    moments, waits = [], []

    def job():
        moments.clear()
        analyse(Dataset.from_frame(frame), settings, 0.95, Work(lambda _: moments.append(time.perf_counter())))
        waits.append(np.diff(moments).max())

    seconds = median_seconds(job, times)
    print(f"| {label} | {seconds:.2f} s | longest wait {1000 * np.median(waits):.0f} ms |", flush=True)
    return seconds


def growth():
    seconds = [
        whole_analysis(f"Whole analysis, {days:,} days", quitline.simulate(days=days), quitline.SETTINGS)
        for days in (360, 3600, 36000)
    ]
    print(
        "Ten times the length costs",
        " and ".join(f"{ratio:.1f}" for ratio in np.exp(np.diff(np.log(seconds)))),
        "times",
    )
    whole_analysis(
        "The same year, parametric", quitline.simulate(), replace(quitline.SETTINGS, resampling="parametric")
    )
    hourly = replace(quitline.SETTINGS, exposures=("points",), spend={})
    whole_analysis("Zero-inflated, 8,760 hours", hourly_with_extra_zeros(hours=8760), hourly, 1)


def memory():
    regression = fitted(quitline.simulate(days=3600))
    for replicates in (500, 20_000):
        tracemalloc.start()
        run_bootstrap(regression, replace(AS_PUBLISHED, bootstrap=replicates), Work())
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        print(f"| Peak memory, {replicates:,} replicates of 3,600 days | {peak:.1f} MB |")
        tracemalloc.stop()


if __name__ == "__main__":
    with threadpool_limits(1):
        against_mgcv()
        growth()
        memory()
