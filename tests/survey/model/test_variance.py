import numpy as np
import pytest
from msgspec.structs import replace

from engine.data.dataset import Dataset
from engine.survey.analysis import fit_odds_ratios
from engine.survey.model.coded import CodedSurvey
from engine.survey.model.setup import prepare_fitter
from engine.work import Work
from tests.survey.simulated import DESIGN, SETTINGS, report, survey


@pytest.mark.parametrize("design", [DESIGN, {"weight": "weight", "strata": ("stratum",)}])
def test_replicate_weights_have_the_linearised_variance_of_a_total(design):
    frame = survey(300, 2).assign(stratum=lambda f: f.index // 3, psu=lambda f: f.index % 3 // 2)
    fitter = prepare_fitter(Dataset.from_frame(frame), replace(SETTINGS, **design))
    replicator, random, records = fitter.variance.replicator(), np.random.default_rng(1), fitter.records
    totals = np.array([replicator(random) @ records.response for _ in range(1000)]) / records.scale
    values = frame.weight * (frame.smoker == "Yes")
    clusters = values.groupby([frame.stratum, frame.psu if "cluster" in design else frame.index]).sum().groupby(level=0)
    assert totals.mean() == pytest.approx(values.sum(), rel=0.015)
    assert totals.var() == pytest.approx((clusters.var() * clusters.size()).sum(), rel=0.12)


def test_a_small_bootstrap_has_few_degrees_of_freedom():
    found = fit_odds_ratios(
        CodedSurvey.of(Dataset.from_frame(survey(3000, 4)), replace(SETTINGS, bootstrap=8), 0.95, Work()), ("age",)
    )
    assert found.inference.critical == pytest.approx(2.306, abs=1e-3)


@pytest.mark.parametrize("cluster", ["psu", None])
def test_rows_outside_a_narrow_filter_still_count_in_the_design(cluster):
    """Whole clusters and strata lie outside it. Blanking the outcome there keeps every row in the sample."""
    frame, design = survey(9000, 4), DESIGN | {"cluster": cluster}
    inside = ((frame.stratum < 12) & (frame.psu != frame.stratum % 4) & (frame.bmi < 27)).to_numpy()
    filtered = report(Dataset.from_frame(frame).restricted(inside, "Elsewhere"), **design)
    blanked = report(frame.assign(smoker=frame.smoker.where(inside)), **design)
    for table, column in (("direct", "se"), ("direct", "headcount_se"), ("effects", "upper"), ("prevalence", "upper")):
        np.testing.assert_allclose(filtered.table(table)[column], blanked.table(table)[column], rtol=1e-6)
    resampled = report(Dataset.from_frame(frame).restricted(inside, "Elsewhere"), **design, bootstrap=200)
    np.testing.assert_allclose(resampled.table("effects")["se"], blanked.table("effects")["se"], rtol=0.2)
