import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.common.problems import InputError
from tests.survey.simulated import report, survey

FRAME = survey(6000, 4).assign(SDDSRVYR=lambda f: f.year.map({2005: 1, 2006: 9, 2007: 66, 2008: 12}))


def test_release_codes_become_years_in_their_real_order():
    found = report(FRAME, time="SDDSRVYR", change_to=66)
    assert found.table("direct").where(level="All")["time"].tolist() == [1999.5, 2015.5, 2018.1, 2022]
    assert "1999-2000 to 2017-2020" in found.scope


@pytest.mark.parametrize(("code", "words"), [(10, "includes everyone in 2017-2018"), (13, '"13" is not')])
def test_overlapping_and_unknown_releases_are_refused(code, words):
    with pytest.raises(InputError, match=words):
        report(FRAME.replace({"SDDSRVYR": {9: code}}), time="SDDSRVYR")


def test_a_weight_under_two_names_is_one_weight():
    late = FRAME.year > 2006
    split = FRAME.assign(weight=np.where(late, np.nan, FRAME.weight), later=FRAME.weight.where(late))
    joined, usual = report(split, weight="weight", other_weights=("later",)), report(FRAME, weight="weight")
    assert_allclose(joined.table("direct")["estimate"], usual.table("direct")["estimate"])
