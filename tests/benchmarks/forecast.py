"""The forecast against statsforecast's AutoARIMA: python -m tests.benchmarks.forecast [PYTHON]

PYTHON is an interpreter that has statsforecast, if this one does not. Times are processor time.
"""

import json
import subprocess
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from engine.campaign.analysis import analyse
from engine.campaign.inputs.building import place_series
from engine.campaign.planning.forecast import forecast, predict
from engine.campaign.planning.future import future_of
from engine.data.dataset import Dataset
from engine.examples import campaign
from engine.recipe.counts import Counts, Forecast
from engine.work import Work
from tests.benchmarks.peer import compare

AHEAD, SERIES = 28, 5
PEER = """
import json, sys, time
import numpy as np
from statsforecast.models import AutoARIMA
counts, ahead = json.load(sys.stdin)
AutoARIMA(season_length=7).forecast(np.array(counts[0][:60]), ahead)  # Whatever is loaded on first use is not timed.
started = time.process_time()
found = [AutoARIMA(season_length=7).forecast(np.array(each), ahead, level=[95])["mean"].tolist() for each in counts]
json.dump([time.process_time() - started, found], sys.stdout)
"""
SETTINGS = Counts("calls", "date", forecast=Forecast(AHEAD))


def future_from(dataset):
    return future_of(dataset, place_series(dataset, SETTINGS).series, SETTINGS, AHEAD)


def one_forecast(dataset):
    future = future_from(dataset)
    return predict(future.series, future.last, np.flatnonzero(future.ahead), SETTINGS, Work()).intervals(0.95)[0].value


def timed(job, datasets):
    started = time.process_time()
    found = [job(each) for each in datasets]
    return (time.process_time() - started) / len(datasets), found


def against_auto_arima(python):
    """Both have 700 days of calls and nothing else, and forecast the 28 that follow."""
    frames = [campaign.simulate(seed)[["date", "calls"]] for seed in range(SERIES)]
    datasets = [Dataset.from_frame(each[:-AHEAD]) for each in frames]
    given = json.dumps([[each.calls[:-AHEAD].astype(float).tolist() for each in frames], AHEAD])
    seconds, theirs = json.loads(subprocess.check_output([python, "-c", PEER], input=given, text=True))
    one_forecast(datasets[0])
    alone, ours = timed(one_forecast, datasets)
    compare("A forecast with its intervals", alone, seconds / SERIES, 20)
    for label, job in (
        ("The same with six backtests", lambda each: forecast(future_from(each), SETTINGS, Work())),
        ("A whole analysis with those", lambda each: analyse(each, SETTINGS, 0.95, Work())),
    ):
        print(f"| {label} | {timed(job, datasets)[0]:.3f} s |")
    came = np.array([each.calls[-AHEAD:] for each in frames])
    print(f"Mean absolute errors: {np.abs(ours - came).mean():.1f}, and AutoARIMA's {np.abs(theirs - came).mean():.1f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        against_auto_arima(sys.argv[1] if sys.argv[1:] else sys.executable)
