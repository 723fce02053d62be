import pytest

from engine.data.summary import ColumnSummary
from engine.recipe.base import TimeParts
from engine.survey.inputs.proposal import propose_survey


def numbers(*names):
    return [ColumnSummary(name, "number", rows=100) for name in names]


def category(name, *levels):
    return ColumnSummary(name, "text", True, levels=dict.fromkeys(levels, 10), rows=100)


@pytest.mark.parametrize(
    ("names", "strata"),
    [
        (("_LLCPWT", "_STSTR", "_PSU"), ("Year", "_STSTR")),
        (("WTMEC2YR", "SDMVSTRA", "SDMVPSU"), ("SDMVSTRA",)),
        (("weight", "stratum", "psu"), ("Year", "stratum")),
        (("WTFA_A", "PSTRAT", "PPSU"), ("PSTRAT",)),
    ],
)
def test_known_designs(names, strata):
    proposed = propose_survey(numbers("Year", *names))
    assert (proposed.weight, proposed.strata, proposed.cluster) == (names[0], strata, names[2])


def test_a_lone_weight_may_be_the_respondents_own():
    assert propose_survey(numbers("year", "weight", "height")).weight is None


def test_outcome_time_and_groups():
    columns = [category("veteran", "No", "Yes"), category("smoker", "No", "Yes"), category("sex", "F", "M")]
    proposed = propose_survey([*numbers("year", "month"), *columns, category("smoking_status", "a", "b", "c")])
    assert (proposed.outcome, proposed.event, proposed.time) == ("smoker", "Yes", TimeParts("year", "month"))
    assert list(proposed.factors) == ["sex"]


def test_codes_one_and_two_are_left_to_the_user():
    assert propose_survey([category("_RFSMOK3", "1", "2")]).event is None
