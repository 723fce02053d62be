from dataclasses import replace

import numpy as np
import pytest

from engine.campaign.estimates import estimation
from engine.campaign.inputs.building import place_series
from engine.campaign.model.bootstrap import Refitter
from engine.campaign.model.replicates import batches
from engine.campaign.model.specification import fit_carry_over, specify
from engine.common import parallel
from engine.common.problems import Cancelled
from engine.data.dataset import Dataset
from engine.examples import quitline
from engine.recipe.counts import Counts, Event
from engine.work import Work
from tests.campaign.simulated import PLAIN, codes, report_of, row, steady
from tests.validation import count_truths as truths


@pytest.mark.parametrize("resampling", ["residual", "parametric"])
@pytest.mark.parametrize("form", ["additive", "multiplicative"])
def test_batched_refits_match_plain_reweighted_least_squares(form, resampling):
    settings = Counts("calls", "date", ("tarps_quit",), form=form)
    series = place_series(Dataset.from_frame(quitline.simulate()), settings).series
    regression = fit_carry_over(series, specify(series, settings, form), Work())
    batch = next(batches(regression, resampling, 8, 1, Work()))
    refitter, design, fit = Refitter(regression, resampling == "parametric"), regression.design, regression.fit
    errors = np.sqrt(fit.posterior.covariance().diagonal())
    for index, shift in enumerate(refitter.shifts(batch)):
        matrix, coefficients = regression.matrix, fit.coefficients
        if batch.lags is not None:
            matrix[:, design.columns_of("carry_over")] = design.carry[design.rows] * batch.lags[index][:, None]
        for _ in range(200):
            predictor = matrix @ coefficients
            mean = predictor if form == "additive" else np.exp(predictor)
            weights = 1 / np.maximum(mean, refitter.likelihood.least_variance) if form == "additive" else mean
            working = predictor + (batch.counts[index] - mean) / (1 if form == "additive" else mean)
            system = matrix.T * weights @ matrix + np.diag(fit.solution.diagonal)
            coefficients = (coefficients + np.linalg.solve(system, matrix.T @ (weights * working))) / 2
        assert (np.abs(fit.coefficients + shift - coefficients) < 0.05 * errors).all()


@pytest.mark.parametrize(("days", "level", "suffices"), [(3000, 300, True), (120, 2, False)])
def test_one_step_is_taken_for_a_refit_only_where_it_gives_the_same_errors(days, level, suffices):
    settings = Counts("calls", "date", ("points",), form="multiplicative")
    series = place_series(Dataset.from_frame(steady(days=days, level=level)), settings).series
    regression = fit_carry_over(series, specify(series, settings, "multiplicative"), Work())
    refitter, batch = Refitter(regression), next(batches(regression, "residual", 100, 1, Work()))
    shifts = refitter.shifts(batch)
    assert refitter.needs_one_step(batch, shifts) == suffices
    assert np.allclose(refitter.first_steps(batch).std(axis=0), shifts.std(axis=0), rtol=0.01, atol=0) == suffices


@pytest.mark.parametrize("resampling", ["residual", "parametric"])
def test_both_bootstraps_agree_with_the_formula_when_the_model_is_true(resampling):
    frame = truths.like_the_paper(np.random.default_rng(4)).frame
    formula, drawn = report_of(frame), report_of(frame, bootstrap=1000, resampling=resampling)
    assert row(drawn, "effects", term="points")["se"] == pytest.approx(
        row(formula, "effects", term="points")["se"], rel=0.15
    )
    assert "failed_replicates" not in codes(drawn) and f"1,000 {resampling} bootstrap" in drawn.methods


@pytest.mark.parametrize("replicates", [0, 500])
def test_errors_allow_for_autocorrelation(replicates):
    frames = [truths.hidden(np.random.default_rng(seed), 0.6).frame for seed in range(8)]
    reports = [report_of(frame, **PLAIN, bootstrap=replicates) for frame in frames]
    centred, apart = frames[0].points - frames[0].points.mean(), np.abs(np.subtract.outer(range(364), range(364)))
    covariance = 20.5**2 * 0.6**apart + 3 * 113 * np.eye(364)
    true = np.sqrt(centred @ covariance @ centred) / (centred @ centred)  # 1.5 times that of independent errors
    assert np.mean([row(report, "effects", term="points")["se"] for report in reports]) == pytest.approx(true, rel=0.15)
    assert "autocorrelation" in codes(reports[0])


def test_errors_allow_for_a_noisier_kind_of_day():
    frame = steady()
    special = frame.index % 12 == 5
    frame.loc[special, "calls"] += np.resize([-70, 70], special.sum())
    report = report_of(frame.assign(special=1.0 * special), controls=("special",), **PLAIN, bootstrap=500)
    assert row(report, "effects", term="special")["se"] == pytest.approx(72 / np.sqrt(special.sum()), rel=0.2)


def test_failed_replicates_are_counted():
    frame = truths.sparse(np.random.default_rng(1)).frame
    frame.loc[10, "calls"] = 1  # Many a replicate has nothing on this day, and so no finite effect for it.
    report = report_of(frame, events=(Event("Fair", "2021-01-14"),), bootstrap=200)
    assert "failed_replicates" in codes(report) and row(report, "effects", term="Fair")["se"] < 2


def test_results_follow_the_seed_and_not_the_threads(monkeypatch):
    def errors(threads, seed):
        monkeypatch.setattr(parallel, "THREADS", threads)
        return report_of(steady(), bootstrap=1200, seed=seed).table("effects")["se"].tolist()

    assert errors(1, 7) == errors(3, 7) != errors(3, 8)


def test_a_new_confidence_level_or_cost_refits_nothing(monkeypatch):
    dataset, work = Dataset.from_frame(steady()), Work()
    wide = report_of(dataset, work=work, bootstrap=200)
    for name in ("fit_basis", "fit_paper", "resample", "diagnose"):
        monkeypatch.delattr(estimation, name)
    narrow = report_of(dataset, 0.8, replace(work), bootstrap=200, spend={"points": 500.0})
    assert row(wide, "impact")["lower"] < row(narrow, "impact")["lower"] < row(narrow, "impact")["extra"]
    assert "80% intervals" in narrow.scope and narrow.table("impact").column("lower").title == "Lower 80%"


def test_the_answer_is_shown_before_the_papers_model_is_fitted_and_does_not_change():
    updates = []
    report = report_of(steady(), work=Work(updates.append, live=True), bootstrap=100, spend={"points": 900.0})
    place, first = next((place, each.preview) for place, each in enumerate(updates) if each.preview)
    assert [each.label for each in updates].index("Fitting the carry-over model") > place
    assert (first.findings[0], first.key_numbers) == (report.findings[0], report.key_numbers)
    assert first.answer_figures == report.answer_figures
    assert all(first.table(layer.table) for figure in first.answer_figures for layer in figure.layers)


def test_previews_show_the_curve_and_then_its_bands():
    updates = []
    report_of(steady(), work=Work(updates.append, live=True), bootstrap=500)
    shown = [update.preview.table("carry_over") for update in updates if update.preview and not update.preview.findings]
    assert np.isnan(shown[0]["lower"]).all() and (shown[-1]["lower"] < shown[-1]["estimate"]).all()


def test_a_bootstrap_can_be_cancelled():
    def listener(update):
        if update.fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        report_of(steady(), work=Work(listener), bootstrap=100_000)
