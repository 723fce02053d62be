"""Awkward surveys get a sound result, or a sentence that names the cause."""

import numpy as np
import pandas as pd
import pytest

from engine.common.problems import InputError
from engine.recipe.survey import AgeStandard, Factor
from tests.survey.simulated import DESIGN, codes, report, survey, with_gaps

FRAME = survey()
ROW = np.arange(len(FRAME))


def with_factor(name):
    return {"factors": {"age": Factor(), name: Factor()}}


@pytest.mark.parametrize(
    ("columns", "settings", "words"),
    [
        ({}, {"outcome": "smokes"}, ["smokes"]),
        ({}, {"event": None}, ['"No" and "Yes"']),
        ({"smoker": "Yes"}, {}, ["only one value"]),
        ({"smoker": FRAME.smoker.where(ROW > 9, "Refused")}, {}, ['"Refused"']),
        ({"smoker": np.where(ROW > 9, 1 + (FRAME.smoker == "No"), 9)}, {"event": 1}, ['"9"']),
        ({"sex": FRAME.sex.where((ROW > 30) | (FRAME.smoker == "Yes"), "X")}, {}, ['"sex"', "no events", '"X"']),
        ({"smoker": FRAME.smoker.where(FRAME.year < 2016, FRAME.smoker.str[0])}, {}, ['"Y"', '"N"']),
        ({"year": np.where(ROW < 3000, 9999, FRAME.year)}, {}, ['"9999"']),
        ({"year": np.where(FRAME.year < 2008, 1990, FRAME.year)}, {"change_from": 2000}, ["too far", "2008"]),
        ({"year": np.where(ROW < 20, 2021, 2020)}, {"varying": ()}, ["two time points", "unreliable"]),
        ({"sex": "F"}, {}, ['"sex"', "only one value"]),
        ({"sex": np.nan}, {}, ["No rows", '"sex"']),
        ({"year": 2020}, {}, ["one time", "2020"]),
        ({"year": FRAME.year.where(ROW > 5, 9999)}, {}, ['"9999"']),
        ({"old": FRAME.age == "65+"}, with_factor("old"), ['"old"', '"age"', "tell apart"]),
        ({"wave": FRAME.year}, with_factor("wave"), ['"wave"', "time"]),
        ({"id": ROW}, with_factor("id"), ['"id"', "12,000"]),
        ({"a_day": (FRAME.smoker == "Yes") * (1 + ROW % 20)}, {"numbers": ("a_day",)}, ['"a_day"', "perfectly"]),
        ({"weight": FRAME.weight.where(ROW != 3, -1)}, DESIGN, ["negative", "row 5"]),
        ({"psu": 1}, DESIGN, ["too few clusters"]),
        ({}, {"frequency": "weight"}, ["decimals", "choose it as the weight"]),
        ({"n": 1, "cases": 2}, {"outcome": "cases", "totals": "n"}, ["larger than"]),
        ({}, {"varying": ("income",)}, ['"income"']),
        ({}, {"factors": {"age": Factor("90+")}}, ['"90+"']),
        ({}, {"steps": (2030,)}, ["2005 to 2016"]),
        ({}, {"change_from": 2012, "change_to": 2010}, ["earlier"]),
        ({}, {"age_standard": AgeStandard("sex")}, ["not age ranges"]),
        ({}, {"age_standard": AgeStandard("age", {"65+": 1})}, ['"18-44"']),
    ],
)
def test_bad_input_is_named(columns, settings, words):
    with pytest.raises(InputError) as raised:
        report(FRAME.assign(**columns), **settings)
    assert all(word in str(raised.value) for word in words), raised.value


@pytest.mark.parametrize("waves", [2, 3, 4, 5])
@pytest.mark.parametrize("design", [{}, DESIGN])
def test_few_waves(waves, design):
    found = report(survey(waves=waves), varying="auto", **design)
    curve = found.table("curves").where(level="18-44")
    assert len(curve) == waves
    assert curve["band_lower"][0] < np.e < curve["band_upper"][0]


def test_daily_interview_dates():
    frame = survey(30_000, waves=1500)
    found = report(frame.assign(year=pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.year - 2005, "D")))
    curve = found.table("curves").where(level="18-44")
    assert len(curve) == 500
    assert curve["band_lower"][-1] < 1 < curve["band_upper"][-1] < curve["band_lower"][0]
    assert len(found.table("direct").where(level="All")) == 50
    assert "1 January 2020" in found.scope


def test_fifty_levels():
    frame = survey(40_000)
    state = np.where((frame.age == "18-44") & (frame.bmi > 26), 0, 1 + np.arange(len(frame)) % 49)
    found = report(frame.assign(state=state), factors={"state": Factor(7)}, varying="auto")
    effects = found.table("effects")
    assert len(found.table("curves")) == 49 * 12
    assert effects["level"][effects["drift_p"].argmin()] == "0"


def test_no_curve_is_drawn_where_a_group_has_no_data():
    found = report(FRAME[(FRAME.age != "18-44") | (FRAME.year >= 2010)])
    for table in (found.table(name).where(level="18-44") for name in ("curves", "prevalence", "coefficient_curves")):
        assert np.isnan(table["estimate"]).tolist() == (table["time"] < 2010).tolist()
    assert found.table("changes").where(level="18-44")["from"] == 2010
    assert found.table("prevalence").where(level="All")["se"].max() < 0.025
    assert found.table("observed_changes").where(level="18-44")["from"] == 2010
    assert '"18-44" (2005 to 2009)' in next(note.message for note in found.notes if note.code == "absent_group")


@pytest.mark.parametrize("label", ["0 once", "once"])
def test_a_group_seen_once_has_one_point(label):
    found = report(FRAME.assign(age=FRAME.age.where((FRAME.year != 2009) | (ROW % 4 > 0), label)))
    curve = found.table("curves").where(level=label)
    assert curve["time"][np.isfinite(curve["estimate"])].tolist() == [2009]
    assert np.nanmax(curve["se"]) < 0.3
    assert np.isfinite(found.table("curves").where(level="18-44")["se"]).all()


def test_a_small_group_whose_slope_runs_away_is_blanked():
    rare = (ROW < 60) & ((FRAME.smoker == "No") | (FRAME.year == 2005))
    found = report(FRAME.assign(age=FRAME.age.where(~rare, "rare")))
    assert "separation" in codes(found)
    assert np.isnan(found.table("curves").where(level="rare")["estimate"]).all()
    assert (found.table("curves").where(level="18-44")["se"] < 0.3).all()


def test_unknown_can_be_kept_as_a_group():
    frame = with_gaps(FRAME)
    dropped, kept = report(frame), report(frame, factors={"age": Factor(), "sex": Factor(keep_unknown=True)})
    assert dropped.table("rows").where(step='No value for "sex"')["dropped"] == frame.sex.isna().sum()
    assert dropped.table("direct").where(variable="age")["n"].sum() == len(frame)
    assert kept.table("fit")["rows_used"] == len(frame)
    assert "Unknown" in kept.table("effects")["level"]


def test_thin_and_empty_waves_are_pointed_out():
    frame = FRAME[(FRAME.year != 2016) | (ROW < 100)]
    assert {"thin_waves", "empty_waves"} <= codes(report(frame.assign(sex=frame.sex.where(frame.year != 2008))))


def test_a_basis_that_is_too_small_is_pointed_out():
    frame = survey(200_000, waves=24)
    assert "small_basis" in codes(report(frame, basis_size=4))
    assert "small_basis" not in codes(report(frame))


def test_a_thin_last_wave_is_not_the_headline():
    found = report(FRAME[(FRAME.year < 2008) | (ROW < 50) & (FRAME.year == 2008)], varying=())
    assert found.table("changes")["to"][0] == 2007
    assert "reliable_window" in codes(found)


def test_two_waves_do_not_give_back_a_suppressed_estimate():
    frame = FRAME[(FRAME.year < 2007) & ((FRAME.age != "18-44") | (FRAME.year == 2005) | (ROW < 500))]
    found = report(frame, factors={"age": Factor()})
    for table in ("direct", "prevalence"):
        assert np.isnan(found.table(table).where(level="18-44")["estimate"]).tolist() == [False, True]


def test_a_group_in_one_cluster_gets_no_interval():
    found = report(FRAME.assign(island=(FRAME.stratum == 3) & (FRAME.psu == 0)), **with_factor("island"), **DESIGN)
    (island,) = found.table("effects").where(variable="island").rows()
    assert np.isnan([island["lower"], island["p_value"]]).all()
    assert set(found.table("direct").where(level=island["level"])["suppressed"]) == {"Too few clusters"}
    assert "group_in_few_clusters" in codes(found)


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"weight": FRAME.weight.where(FRAME.year < 2016)}, "empty_waves"),
        ({"weight": FRAME.weight.where(ROW % 2 == 0)}, "much_missing"),
        ({"weight": FRAME.weight.where(ROW > 0, 999_999)}, "dominant_weight"),
        ({"weight": FRAME.weight.where(FRAME.year < 2016, 1)}, "uneven_weights"),
        ({"smoker": FRAME.smoker.where(FRAME.year < 2016, "No")}, "one_sided_wave"),
    ],
)
def test_faults_in_stacked_files_are_pointed_out(columns, code):
    assert code in codes(report(FRAME.assign(**columns), **DESIGN))


def test_names_match_whatever_their_case():
    assert set(report(FRAME, varying=("AGE",), interactions=(("Age", "Sex"),)).table("curves")["variable"]) == {"age"}
