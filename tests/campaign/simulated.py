"""Simulated count series for the tests, and a short way to analyse one."""

import numpy as np
import pandas as pd

from engine.campaign.analysis import analyse
from engine.campaign.estimates.estimation import fit_basis, fit_paper
from engine.campaign.inputs.building import place_series
from engine.data.dataset import Dataset
from engine.examples.quitline import overdispersed
from engine.recipe.counts import Counts
from engine.work import Work
from tests.validation.count_truths import bursts, daily

AS_PUBLISHED = {"exposures": ("tarps_quit", "tarps_nrt"), "exposure_lags": 0, "form": "additive", "basis_size": 20}
PLAIN = {"carry_over": "none", "baseline": "constant", "exposure_lags": 0}


def report_of(frame, confidence=0.95, work=None, **settings):
    defaults = {"count": "calls", "time": "date", "exposures": ("points",), "bootstrap": 0}
    dataset = frame if isinstance(frame, Dataset) else Dataset.from_frame(frame)
    return analyse(dataset, Counts(**defaults | settings), confidence, work or Work())


def fitted(frame, **settings):
    settings = Counts("calls", "date", **{"exposures": ("points",)} | settings)
    series = place_series(Dataset.from_frame(frame), settings).series
    return fit_paper(fit_basis(series, settings, Work()), settings, Work())


def row(report, table, **where):
    (found,) = report.table(table).where(**where).rows()
    return found


def codes(report):
    return {note.code for note in report.notes}


def steady(seed=0, days=364, level=100.0):
    """Half a call a point, with no echo, no drift and a dispersion of 3."""
    random, dates = np.random.default_rng(seed), daily(days)
    points = (bursts(dates) * random.gamma(4, 1 / 4, days)).round(1)
    return pd.DataFrame(
        {"date": dates, "calls": overdispersed(random, level + 0.5 * points, 3) * 1.0, "points": points}
    )


def hourly_with_extra_zeros(seed=0, hours=2016, wave=0.0):
    """30% extra zeros, a carry-over of 0.2, and a log rate ratio of 0.1 a point."""
    random, times = np.random.default_rng(seed), pd.date_range("2021-01-04", periods=hours, freq="h")
    points = (random.gamma(2, 1.5, hours) * (random.random(hours) < 0.3)).round(2)
    background = 1 + 0.6 * np.sin(2 * np.pi * times.hour / 24) + wave * np.sin(2 * np.pi * np.arange(hours) / hours)
    calls, previous = np.empty(hours), 0
    for hour, predictor in enumerate(background + 0.1 * points):
        calls[hour] = previous = random.poisson(np.exp(predictor) * (1 + previous) ** 0.2) * (random.random() > 0.3)
    return pd.DataFrame({"date": times, "calls": calls, "points": points})
