"""The quick version of the study of markets. With so few sets, its limits only catch a gross fault."""

import pytest

from tests.campaign.markets.hands import report_of, row
from tests.validation.market_study import outcomes, rates, simulated

LINES = (
    "Six markets, flights timed to shared surges",
    "Late starts, early ends and gaps",
    "One market of 12, under a shared shock",
)


@pytest.mark.parametrize("line", LINES)
def test_the_total_and_each_market_are_near_the_truth_and_within_their_intervals(line):
    found = rates(line, 8)
    assert found.total / found.true_total == pytest.approx(1, abs=0.2)
    assert min(found.total_held, found.markets_held) >= 0.75


def test_the_study_measures_what_the_product_reports():
    truth, found = simulated(LINES[0], 0), outcomes(LINES[0], 0)
    report = report_of(truth)
    total, more = row(report, "joint_impact"), row(report, "what_if", exposure="tv_grp", scale=1.5)
    assert (found["total"], found["width"]) == pytest.approx(
        (total["extra"], total["share_upper"] - total["share_lower"])
    )
    assert (found["more"], found["more_held"]) == (
        pytest.approx(more["extra"]),
        more["lower"] <= truth.half_again <= more["upper"],
    )
