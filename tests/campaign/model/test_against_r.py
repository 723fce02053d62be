"""Against mgcv and pscl. tests/reference/counts.R made the numbers."""

import json
from pathlib import Path

import numpy as np
import pytest

from engine.examples import quitline
from tests.campaign.simulated import AS_PUBLISHED, hourly_with_extra_zeros, report_of, row

REFERENCE = json.loads((Path(__file__).parents[2] / "reference" / "counts.json").read_text())


@pytest.mark.parametrize("form", ["additive", "multiplicative"])
def test_coefficients_and_carry_over_match_mgcv(form):
    wanted, report = REFERENCE[form], report_of(quitline.simulate(), **AS_PUBLISHED | {"form": form, "bootstrap": 2000})
    effects = [row(report, "effects", term=name) for name in AS_PUBLISHED["exposures"]]
    for effect, estimate, se in zip(effects, wanted["estimate"], wanted["se"], strict=True):
        assert effect["estimate"] == pytest.approx(estimate, abs=0.05 * se)
        assert 0.9 * se < effect["se"] < 1.3 * se
    for date, alpha, se in zip(wanted["dates"], wanted["alpha"], wanted["alpha_se"], strict=True):
        assert row(report, "carry_over", time=np.datetime64(date))["estimate"] == pytest.approx(alpha, abs=0.1 * se)
    assert row(report, "fit")["deviance"] == pytest.approx(wanted["deviance"], rel=2e-3)
    assert row(report, "fit")["edf"] == pytest.approx(wanted["edf"], abs=0.5)


def test_the_five_models_match():
    models = report_of(quitline.simulate(), **AS_PUBLISHED, baseline="none").table("models")
    assert models["mse"] == pytest.approx(REFERENCE["five_mse"], rel=5e-3)
    assert (models["held_out_mse"] > models["mse"]).all()


@pytest.mark.parametrize(("replicates", "within"), [(0, 0.1), (400, 0.15)])
def test_the_zero_inflated_fit_matches_pscl(replicates, within):
    settings = {"form": "zero_inflated", "carry_over": "constant", "baseline": "constant", "exposure_lags": 0}
    wanted, report = REFERENCE["zero_inflated"], report_of(hourly_with_extra_zeros(), **settings, bootstrap=replicates)
    effects = [row(report, "effects", term=name) for name in ("points", "Carry-over")]
    assert [each["estimate"] for each in effects] == pytest.approx(wanted["estimate"], rel=1e-4)
    assert [each["se"] for each in effects] == pytest.approx(wanted["se"], rel=within)
    assert row(report, "fit")["extra_zeros"] == pytest.approx(wanted["extra_zeros"], rel=1e-3)
