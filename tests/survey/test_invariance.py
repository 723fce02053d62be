"""Things that must not change the answer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from engine.common import parallel
from engine.data.dataset import Dataset
from engine.recipe.survey import Factor
from engine.survey.model.fitter import Fitter
from engine.work import Work
from tests.survey.simulated import DESIGN, report, survey

COMPARED = {
    "curves": ("estimate", "se", "band_lower", "band_upper"),
    "effects": ("estimate", "se", "drift_p"),
    "tests": ("p_value",),
    "prevalence": ("estimate", "lower"),
    "changes": ("change", "change_lower"),
    "observed_changes": ("gap_change", "gap_change_lower"),
    "direct": ("n", "estimate", "se", "upper"),
}


def assert_same(one, other, rtol=1e-5):
    for name, columns in COMPARED.items():
        for column in columns:
            assert_allclose(one.table(name)[column], other.table(name)[column], rtol=rtol, err_msg=f"{name} {column}")


@pytest.fixture(scope="module")
def frame():
    return survey()


@pytest.mark.parametrize("scale", [1e-4, 1000])
def test_scale_of_the_weights(frame, scale):
    assert_same(report(frame, **DESIGN), report(frame.assign(weight=frame.weight * scale), **DESIGN))


@pytest.mark.parametrize("design", [{}, DESIGN])
def test_order_of_the_rows(frame, design):
    settings = {"varying": "auto", "numbers": ("bmi",), **design}
    assert_same(report(frame, **settings), report(frame.sample(frac=1, random_state=1), **settings))


@pytest.mark.parametrize("design", [{}, DESIGN])
def test_unit_of_time(frame, design):
    days = frame.assign(year=(frame.year - frame.year.min() + 1) * 365.25)
    assert_same(report(frame, **design), report(days, **design))


def test_number_of_threads(frame, monkeypatch):
    usual = report(frame, varying="auto", bootstrap=20)
    monkeypatch.setattr(parallel, "THREADS", 1)
    assert_same(usual, report(frame, varying="auto", bootstrap=20), rtol=0)


def test_reference_and_confidence_refit_nothing(frame, monkeypatch):
    dataset, work = Dataset.from_frame(frame), Work()
    before = report(dataset, work=work, bootstrap=10)
    monkeypatch.setattr(Fitter, "fit", None)
    monkeypatch.setattr("engine.survey.analysis.bootstrap", None)
    after = report(dataset, 0.9, work, bootstrap=10, factors={"age": Factor("18-44"), "sex": Factor("F")})
    young, old = before.table("curves").where(level="18-44"), after.table("curves").where(level="65+")
    assert_allclose(old["estimate"], -young["estimate"])
    assert_allclose(old["se"], young["se"])
    assert (old["upper"] < 1 / young["lower"]).all()
    assert_allclose(after.table("tests")["p_value"], before.table("tests")["p_value"])
    assert_allclose(after.table("prevalence")["estimate"], before.table("prevalence")["estimate"])
    assert "90% interval" in after.findings[1]
    assert after.table("effects").column("lower").title == "Lower 90%"


@pytest.mark.parametrize("measure", [{}, {"measure": "mean", "outcome": "amount", "event": None}])
def test_a_change_of_groups_keeps_the_others_curves_and_gives_a_fresh_runs_answer(frame, monkeypatch, measure):
    frame = frame.assign(sex=frame.sex.where(frame.index % 7 > 0), amount=frame.index % 11 * (frame.smoker == "Yes"))
    dataset, work, fewer = Dataset.from_frame(frame), Work(), {"factors": {"age": Factor()}, **measure}
    fresh = report(dataset, **fewer)
    report(dataset, work=work, **measure)
    monkeypatch.setattr("engine.survey.estimates.percentages.WaveEstimates.of", None)
    assert_same(fresh, report(dataset, work=work, **fewer), rtol=0)


def test_which_level_sorts_first(frame):
    renamed = report(frame.replace({"18-44": "young"}), **DESIGN).table("curves").where(level="young")
    usual = report(frame, **DESIGN).table("curves").where(level="18-44")
    assert_allclose(renamed["estimate"], usual["estimate"], atol=2e-3)
    assert_allclose(renamed["se"], usual["se"], rtol=5e-3)


@pytest.mark.parametrize("design", [{}, {"strata": ("stratum",), "cluster": "psu"}, {"weight": "stratum_weight"}])
def test_aggregated_rows_are_the_same_respondents(frame, design):
    frame = frame.assign(stratum_weight=frame.stratum + 1.0, events=frame.smoker == "Yes")
    keys = ["year", "age", "sex", "stratum", "psu", "stratum_weight"]
    counted = frame.groupby([*keys, "smoker"]).size().reset_index(name="n")
    totals = frame.groupby(keys).events.agg(["sum", "size"]).reset_index()
    usual = report(frame, **design)
    assert_same(usual, report(counted, frequency="n", **design))
    assert_same(usual, report(totals, outcome="sum", totals="size", event=None, **design))


def test_a_frequency_is_not_a_weight(frame):
    fourfold, usual = frame.assign(n=4), report(frame, shape="line").table("effects")["se"]
    assert_allclose(report(fourfold, shape="line", frequency="n").table("effects")["se"], usual / 2, rtol=1e-3)
    assert_allclose(report(fourfold, shape="line", weight="n").table("effects")["se"], usual, rtol=0.03)


def test_months_written_as_one_number_are_dates(frame):
    month = (frame.year - 2005).astype(int) + 6
    dates = pd.to_datetime({"year": 2020 + month // 12, "month": 1 + month % 12, "day": 1})
    numbered = report(frame.assign(year=dates.dt.year * 100 + dates.dt.month))
    assert_same(report(frame.assign(year=dates)), numbered)
    assert_allclose(np.unique(numbered.table("curves")["time"]), 2020.5 + np.arange(12) / 12)
