from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.campaign.inputs.building import place_series
from engine.campaign.planning import forecast
from engine.campaign.planning.future import future_of
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts, Event, Forecast
from engine.work import Work
from tests.campaign.simulated import codes, hourly_with_extra_zeros, report_of, row, steady
from tests.validation.count_truths import hidden_noise

DAYS = 182


@pytest.fixture(autouse=True)
def two_backtests(monkeypatch):
    monkeypatch.setattr(forecast, "_BACKTESTS", 2)


def ahead(frame, periods, **settings):
    return report_of(frame, forecast=Forecast(periods), **settings)


def planned(points, **columns):
    past = steady(days=DAYS).assign(**{name: values[:DAYS] for name, values in columns.items()})
    plan = {"date": pd.date_range(past.date.iloc[-1], periods=len(points) + 1)[1:], "points": points}
    return pd.concat([past, pd.DataFrame(plan | {name: values[DAYS:] for name, values in columns.items()})])


def said(report):
    return " ".join(report.findings)


def test_planned_activity_is_forecast_and_what_is_not_planned_is_said():
    report = ahead(planned([0] * 7 + [40] * 14), 28)
    table = report.table("forecast")
    assert table["time"][0] == np.datetime64("2021-07-05") and len(table) == 28
    assert table["expected"].reshape(4, 7).mean(axis=1) == pytest.approx([100, 120, 120, 100], abs=6)
    assert table["without"].mean() == pytest.approx(100, abs=5)
    assert row(report, "forecast_total")["expected"] == pytest.approx(table["expected"].sum())
    assert "no plan for points after 25 Jul 2021, so none is taken to run" in said(report)
    assert "The plan for points goes beyond" not in said(report)
    assert "The plan for points goes beyond" in said(ahead(planned([90] * 7), 7))


def test_with_no_campaign_the_forecast_is_the_answer_and_closed_days_are_zero():
    frame = steady(days=DAYS).assign(calls=lambda frame: frame.calls * (frame.date.dt.day_of_week < 6))
    report = ahead(frame, 14, exposures=(), closed=("2021-07-07",))
    table = report.table("forecast")
    assert report.findings[0].startswith("Expect about") and report.findings[0].endswith("14 days from 5 Jul 2021.")
    assert [figure.name for figure in report.answer_figures] == ["forecast", "backtest"]
    assert np.flatnonzero(table["upper"] == 0).tolist() == [2, 6, 13]


def test_a_backtest_is_the_forecast_that_the_shorter_series_would_have_had():
    frame = steady(days=DAYS).drop(columns="points")
    backtest = ahead(frame, 14, exposures=()).table("backtest_periods")
    then = ahead(frame[:-14], 14, exposures=()).table("forecast")
    for name in ("expected", "lower", "upper"):
        assert backtest[name][-14:] == pytest.approx(then[name], rel=0.01)
    assert backtest["observed"][-14:].tolist() == frame.calls[-14:].tolist()


def test_a_backtest_knows_no_later_count_and_a_poor_record_is_a_caveat():
    frame = steady(days=DAYS)
    surged = frame.assign(calls=frame.calls * np.where(frame.index >= DAYS - 14, 3, 1))
    usual, surprised = ahead(frame, 14), ahead(surged, 14)
    assert np.array_equal(*(each.table("backtest_periods")["expected"] for each in (usual, surprised)))
    assert "forecast_misses" in codes(surprised) - codes(usual)
    repeated = np.tile(frame.calls[-21:-14], 2)
    assert usual.table("backtest")["error_of_repeating"][-1] == pytest.approx(
        np.abs(frame.calls[-14:] - repeated).mean()
    )


def test_the_prediction_agrees_with_the_dense_formula_for_kriging(monkeypatch):
    random, frame = np.random.default_rng(0), steady(days=DAYS).drop(index=[170, 171])
    frame["calls"] = random.poisson(frame.calls * hidden_noise(random, len(frame), 0.7))
    dataset, settings, fits = Dataset.from_frame(frame), Counts("calls", "date", ("points",)), []
    future, fit = future_of(dataset, place_series(dataset, settings).series, settings, 5), forecast.fit_averaged
    monkeypatch.setattr(forecast, "fit_averaged", lambda *given: fits.append(fit(*given)) or fits[-1])
    found = forecast.predict(future.series, future.last, np.flatnonzero(future.ahead), settings, Work())
    (model,) = fits
    noise, working, past, rows = model.noise, model.working, np.flatnonzero(model.design.rows), found.rows
    assert noise.share > 0

    def shared(one, other):
        return noise.share * noise.persistence ** np.abs(np.subtract.outer(one, other))

    weights = shared(rows, past) @ np.linalg.inv(shared(past, past) + (1 - noise.share) * np.diag(working.variances))
    gradients = model.design.matrix[rows] - weights @ model.design.matrix[past]
    means = np.exp(gradients @ model.coefficients + weights @ working.response)
    covariance = gradients @ model.uncertainty.covariance @ gradients.T
    covariance += model.dispersion * (shared(rows, rows) - weights @ shared(past, rows))
    counting = model.dispersion * (1 - noise.share) * (working.variances * working.means)[0]
    assert found.each.means == pytest.approx(means)
    assert found.each.variances == pytest.approx(means**2 * np.expm1(np.diag(covariance)) + counting * means)
    assert found.total.variances == pytest.approx(means @ covariance @ means + counting * means.sum())


def test_limits_are_a_negative_binomials():
    means, variances = np.array([0.2, 3, 400]), np.array([0.5, 4, 3000])
    found = forecast.Counted(means, variances, 1e9).interval(0.9, whole=True)
    lower, upper = stats.nbinom.interval(0.9, means**2 / (variances - means), means / variances)
    assert (found.lower.tolist(), found.upper.tolist()) == (lower.tolist(), upper.tolist())


def test_a_control_is_used_only_if_its_future_is_known():
    heat = np.random.default_rng(1).normal(size=DAYS + 7)
    frame = planned([0] * 7, heat=heat).assign(calls=lambda frame: (frame.calls * np.exp(0.3 * frame.heat)).round())
    expected = ahead(frame, 7, controls=("heat",)).table("forecast")["expected"]
    assert expected == pytest.approx(100 * np.exp(0.3 * heat[DAYS:]), rel=0.12)
    assert "The future of heat is not given" in said(ahead(frame, 8, controls=("heat",)))


def test_a_policy_stays_in_force_and_the_trend_goes_on():
    month = np.arange(72)
    means = 3000 * np.exp(0.005 * month + 0.2 * np.cos(np.pi * month / 6) - 0.2 * (month >= 36))
    frame = pd.DataFrame({"date": pd.date_range("2010-01", periods=60, freq="MS")})
    frame["calls"] = np.random.default_rng(0).poisson(means[:60])
    report = ahead(frame, 12, exposures=(), events=(Event("ban", "2013-01", lasting=True, exposure=True),))
    assert report.table("forecast")["expected"] == pytest.approx(means[60:], rel=0.05)
    assert "12 months from January 2015" in said(report)
    assert report.table("backtest")["start"].tolist() == [date(2014, 1, 1)]  # Before that, the ban was new.


@pytest.mark.parametrize(
    "frame",
    [
        hourly_with_extra_zeros(hours=336),
        pd.DataFrame({"date": np.arange(2001, 2019), "calls": np.linspace(40, 20, 18) + np.sin(np.arange(18))}),
        pd.DataFrame({"date": np.arange(1, 41), "calls": np.random.default_rng(0).poisson(0.5, 40)}),
    ],
    ids=["hours", "years of rates", "numbered and sparse"],
)
@pytest.mark.parametrize("periods", [1, 8])
def test_any_kind_of_series_gets_a_forecast_near_its_last_count(frame, periods):
    table = ahead(frame, periods, exposures=()).table("forecast")
    assert len(table) == periods and (table["lower"] >= 0).all()
    assert table["lower"][0] <= frame.calls.iloc[-1] <= table["upper"][0] < 3 * frame.calls.max()
    assert np.isfinite(table["upper"]).all()


@pytest.mark.parametrize(
    ("points", "periods", "sentence"),
    [
        ([40, np.nan, np.nan, 40], 7, r"no figure for 2 days \(2021-07-06 and 2021-07-07\)"),
        ([], 92, "for 1 to 91 days"),
        ([], 0, "for 1 to 91 days"),
    ],
)
def test_bad_input_is_named(points, periods, sentence):
    with pytest.raises(InputError, match=sentence):
        ahead(planned(points), periods)
