"""Against the numbers that tests/reference/survey.R made with mgcv and survey."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.data.dataset import Dataset
from engine.recipe.survey import AgeStandard
from tests.survey.simulated import DESIGN, codes, report, survey, with_gaps

R = json.loads((Path(__file__).parents[2] / "reference" / "survey.json").read_text())


def contrasts(found):
    """The young, men and a unit of BMI, from whichever table holds each."""
    for name, where in (("young", "18-44"), ("men", "M"), ("bmi", "per unit")):
        curve = found.table("curves").where(level=where)
        yield name, curve if len(curve) else found.table("effects").where(level=where)


def assert_same(table, reference, estimate="estimate", se="se"):
    for column, key in ((estimate, "estimate"), (se, "se")):
        assert_allclose(np.broadcast_to(table[column], len(reference[key])), reference[key], rtol=2e-3, atol=1e-6)


@pytest.fixture(scope="module")
def subpopulation():
    frame = with_gaps(survey())
    return report(
        Dataset.from_frame(frame).restricted(frame.bmi.to_numpy() > 24, "Light"),
        **DESIGN,
        shape="line",
        numbers=("bmi",),
        varying=("age", "bmi"),
        interactions=(("age", "sex"),),
        age_standard=AgeStandard("age", {"18-44": 5, "45-64": 3, "65+": 2}),
        reliability="none",
    )


def test_curves_match_mgcv():
    found = report(survey(), numbers=("bmi",), basis_size=10)
    (fit,) = found.table("fit").rows()
    assert fit["deviance"] == pytest.approx(R["smooth"]["deviance"], abs=0.3)
    assert fit["edf"] == pytest.approx(R["smooth"]["edf"], abs=0.15)
    for name, table in contrasts(found):
        estimate, se = (np.array(R["smooth"][name][key]) for key in ("estimate", "se"))
        assert (np.abs(table["estimate"] - estimate) < 0.05 * se).all()
        # Ours also carry the uncertainty of the smoothing.
        assert ((table["se"] > 0.99 * se) & (table["se"] < 1.5 * se)).all()


def test_straight_lines_match_svyglm(subpopulation):
    assert "lonely_strata" in codes(subpopulation)
    for name, table in contrasts(subpopulation):
        assert_same(table, R["lines"][name])


def test_a_design_without_clusters_matches_svyglm():
    found = report(survey(), weight="weight", strata=("stratum",), shape="line", numbers=("bmi",))
    for name, table in contrasts(found):
        assert_same(table, R["unclustered"][name])


def test_direct_estimates_match_survey(subpopulation):
    overall = subpopulation.table("direct").where(variable="All")
    assert_same(subpopulation.table("direct").where(variable="age"), R["direct"])
    assert_same(overall, R["totals"], "headcount", "headcount_se")
    assert_same(subpopulation.table("standardised").where(variable="All"), R["standardised"])


def test_korn_graubard_limits_match_survey(subpopulation):
    """NCHS caps the effective sample at the real one, and R does not."""
    overall = subpopulation.table("direct").where(variable="All")
    lower, upper, effective_share = map(np.array, R["korn_graubard"].values())
    uncapped = effective_share < 1
    assert uncapped.sum() > 3
    assert_allclose(overall["lower"][uncapped], lower[uncapped], atol=1e-5)
    assert_allclose(overall["upper"][uncapped], upper[uncapped], atol=1e-5)
    assert (overall["lower"] < lower + 1e-5).all()
