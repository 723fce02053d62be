"""The quick version of the count study. With so few series, its limits only catch a gross fault."""

import pytest

from engine.campaign.analysis import analyse
from engine.data.dataset import Dataset
from engine.work import Work
from tests.validation.count_study import WITH_COEFFICIENT, outcomes, rates, simulated
from tests.validation.count_truths import NO_EFFECT, OWN_MODEL

SERIES = 10
RIVALS = (
    "Hidden AR(0.6) noise",
    "Adstock 0.7",
    "New Year, 19 months of days",
    "Diminishing returns",
    "A season in two years of months",
)


@pytest.mark.parametrize("line", [*OWN_MODEL, *RIVALS])
def test_the_total_is_near_the_truth_and_its_interval_holds_it(line):
    found = rates(line, SERIES, replicates=100)
    assert found.total / found.true_total == pytest.approx(1, abs=0.2)
    assert found.total_held >= 0.8
    assert line not in WITH_COEFFICIENT or found.effect_held >= 0.8


@pytest.mark.parametrize("line", list(NO_EFFECT)[:3])
def test_an_exposure_with_no_effect_is_seldom_called_significant(line):
    found = rates(line, SERIES, replicates=100)
    assert min(found.total_held, found.get("effect_held", 1)) >= 0.8


def test_the_study_measures_what_the_product_reports():
    truth, settings = simulated("Weekly", 0, 100)
    report, found = analyse(Dataset.from_frame(truth.frame), settings, 0.95, Work()), outcomes("Weekly", 100, 0)
    (impact,) = report.table("impact").rows()
    assert found["total"] == impact["extra"]
    assert found["width"] == pytest.approx(impact["share_upper"] - impact["share_lower"])
    assert found["effect"] == report.table("effects")["estimate"][0]
