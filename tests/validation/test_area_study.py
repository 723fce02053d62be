"""A quick run of the study of areas and inequality. The limits allow for its few data sets."""

import pytest

from tests.validation.area_study import rates


@pytest.mark.parametrize("line", ["areas: drifting", "areas: weights and recurring clusters"])
def test_pooling_cuts_the_error_and_its_intervals_hold(line):
    found = rates(line, 8)
    assert found["error cut by"] > 1 / 3
    assert min(found["small areas"], found["ranks"]) > 0.88


def test_the_slope_index_holds():
    assert rates("inequality: curved", 15)["slope index"] > 0.88
