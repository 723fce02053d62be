import numpy as np
import pandas as pd
import pytest

from engine.campaign.report.checks import level_missed
from engine.examples.quitline import overdispersed
from engine.export.drawing import drawing_of
from engine.recipe.counts import Event
from tests.campaign.simulated import PLAIN, codes, report_of, steady
from tests.validation import count_truths as truths


def halving(days=2184):
    """The level wanders and halves, and the weekly cycle shrinks in step with it."""
    random, dates = np.random.default_rng(1), truths.daily(days)
    level = 60 * np.exp(-0.7 * np.arange(days) / days) * truths.hidden_noise(random, days, 0.97)
    means = level * np.array([1.5, 1.1, 1, 0.9, 0.6, 0, 0])[dates.day_of_week]
    return pd.DataFrame({"date": dates, "calls": overdispersed(random, means, 2), "points": 1.0 * (dates.year >= 2025)})


@pytest.mark.parametrize("form", ["auto", "additive"])
def test_the_line_with_the_exposure_follows_the_real_counts(form):
    frame = halving()
    report = report_of(frame, closed_weekdays=("Sat", "Sun"), form=form)
    table = pd.DataFrame(report.table("with_and_without").values)
    yearly = table.groupby(table.time.dt.year)[["observed", "with"]].mean()
    real = frame[frame.date.dt.day_of_week < 5].groupby(frame.date.dt.year).calls.mean()
    assert yearly.observed.to_numpy() == pytest.approx(real, rel=0.02)
    assert yearly["with"].to_numpy() == pytest.approx(real, rel=0.05)
    assert "baseline_misses" not in codes(report)


def test_a_baseline_that_misses_the_data_fails_a_check():
    frame = halving().assign(points=lambda d: truths.bursts(pd.DatetimeIndex(d.date)))
    assert "baseline_misses" in codes(report_of(frame, closed_weekdays=("Sat", "Sun"), **PLAIN))
    counts = np.random.default_rng(0).poisson(np.linspace(60, 30, 600)) * 1.0
    assert level_missed(counts, np.linspace(33, 56, 600)) > 0.3 and not level_missed(counts, np.linspace(60, 30, 600))


def test_flights_and_events_are_drawn_beneath_the_counts():
    frame = steady()
    report = report_of(frame, events=(Event("Fair", "2021-03-01", "2021-03-14"),))
    counts, flights, event = drawing_of(next(each for each in report.figures if each.key), report).panels
    assert counts.traces[0].estimates == pytest.approx(frame.calls.to_numpy().reshape(-1, 7).mean(axis=1))
    assert flights.traces[0].estimates == pytest.approx(frame.points.to_numpy().reshape(-1, 7).mean(axis=1))
    assert np.flatnonzero(event.traces[0].estimates).tolist() == [8, 9] and event.is_strip and not counts.is_strip
