"""A quick run of the survey study. The limits allow for its few data sets; the full run is in the manual."""

import pytest

from tests.validation.survey_study import rates, selection_rate

# Of 30 sets. At the manual's rates, each is passed at least 997 times in 1,000.
LEAST = {"observed": 24, "adjusted": 24, "band": 19}
MOST = {"alarm": 6, "claims_points": 5, "any_jump": 2}


@pytest.mark.parametrize(
    "line", ["no drift, design", "drift of 1.5", "gaps stay level", "step in one group", "three waves"]
)
def test_rates(line):
    for measure, rate in rates(line, 30).items():
        assert LEAST.get(measure, 0) <= round(30 * rate) <= MOST.get(measure, 30), measure


def test_selection():
    assert selection_rate(3) >= 2 / 3
