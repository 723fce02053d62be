"""A quick run of the trend study. The limits allow for its few data sets; the full run is in the manual."""

import pytest

from tests.validation.trend_study import rates


@pytest.mark.parametrize("line", ["Bends", "Bends, errors understated by 40%"])
def test_coverage(line):
    found = rates(line, 40)
    assert min(found["segments"], found["projection"]) >= 0.8
    assert found["width"] < 0.75
