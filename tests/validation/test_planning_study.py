"""The quick version of the planning study. With so few series, its limits only catch a gross fault."""

import pytest

from tests.validation.planning_study import rates


@pytest.mark.parametrize("line", ["Straight returns", "Six markets"])
def test_what_if_and_the_forecast_hold_the_truth_and_the_split_beats_an_even_one(line):
    found = rates(line, 6)
    assert min(found[f"held {scale}"] for scale in (0.5, 0.8, 1.2, 1.5)) >= 0.8
    assert found["extra 1.2"] / found["truth 1.2"] == pytest.approx(1, abs=0.2)
    assert found.over_even > 0 and found.over_today > 0
    assert found.periods_held >= 0.85 and found.forecast == pytest.approx(1, abs=0.1)
