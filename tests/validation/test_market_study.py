"""The quick version of the study of markets. With so few sets, its limits only catch a gross fault."""

import pytest

from tests.validation.market_study import rates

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
