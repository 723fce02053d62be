import pytest

from engine.data.summary import ColumnSummary
from engine.recipe.base import TimeParts
from engine.recipe.survey import Survey
from engine.survey.inputs.proposal import propose_survey, unused_weight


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
        (("X_LLCPWT", "X_STSTR", "X_PSU"), ("Year", "X_STSTR")),
        (("_FINALWT", "_STSTR", "_PSU"), ("Year", "_STSTR")),
        (("WTINTPRP", "SDMVSTRA", "SDMVPSU"), ("SDMVSTRA",)),
        (("WTFA_SA", "STRAT_P", "PSU_P", "WTFA"), ("STRAT_P",)),
        (("SAMPWEIGHT", "STRATA", "PSU", "PERWEIGHT"), ("STRATA",)),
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


@pytest.mark.parametrize("name", ["birth_year", "year_of_birth", "diagnosis_year", "Quit year"])
def test_a_year_of_the_respondents_life_is_not_the_time(name):
    assert propose_survey(numbers(name)).time == ""
    assert propose_survey(numbers(name, "wave")).time == "wave"
    assert propose_survey([*numbers(name), ColumnSummary("interviewed", "date")]).time == "interviewed"


def test_nhanes_takes_the_interview_weight_unless_a_measurement_is_used():
    columns = numbers("SDDSRVYR", "WTMEC2YR", "WTMECPRP", "WTINT2YR", "WTINTPRP", "SDMVSTRA", "SDMVPSU")
    asked, examined = (propose_survey([*columns, category(name, "No", "Yes")]) for name in ("SMQ020", "BPXHIGH"))
    assert (asked.time, asked.weight, asked.other_weights) == ("SDDSRVYR", "WTINT2YR", ("WTINTPRP",))
    assert (examined.weight, examined.other_weights) == ("WTMEC2YR", ("WTMECPRP",))


def test_an_unused_weight_is_asked_about_but_not_the_respondents_own():
    assert "X_LLCPWT" in unused_weight(Survey(), ["WEIGHT2", "X_LLCPWT"]).message
    assert unused_weight(Survey(), ["weight"])
    assert not unused_weight(Survey(), ["weight", "height", "birth_weight"])
    assert not unused_weight(Survey(weight="mine"), ["_LLCPWT", "mine"])
