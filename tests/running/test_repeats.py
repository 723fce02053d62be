import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.common.problems import InputError
from engine.export.json_results import json_bytes
from engine.recipe.analysis import Analysis, Outcome, Repeat
from engine.recipe.data import Data, DataFile
from engine.recipe.survey import Factor, Survey
from engine.running import processes, repeats
from engine.running.run import run
from engine.work import Work
from tests.survey.simulated import report, survey


@pytest.fixture(scope="module")
def frame():
    """North is mostly young and South mostly old, with the same odds. Nobody smokes on the Isle."""
    frame = survey(40_000)
    north = np.random.default_rng(1).random(len(frame)) < np.where(frame.age == "18-44", 0.9, 0.2)
    region = np.where((frame.index < 200) & (frame.smoker == "No"), "Isle", np.where(north, "North", "South"))
    return frame.assign(region=region, heavy=frame.bmi > 30)


def repeated(frame, folder, repeat):
    frame.to_csv(folder / "survey.csv", index=False)
    settings = Survey("smoker", "Yes", "year", {"age": Factor(), "sex": Factor("F")}, varying=("age",))
    return run(Analysis(data=Data((DataFile(str(folder / "survey.csv")),)), survey=settings, repeat=repeat), Work())


def test_regions_share_a_reference_and_a_standard_population(frame, tmp_path):
    results = repeated(frame, tmp_path, Repeat("region"))
    north, south = results.parts.values()
    reference = frame.age.mode()[0]
    assert north.table("effects")["reference"][0] == south.table("effects")["reference"][0] == reference
    alone = report(frame[frame.region == "North"], factors={"age": Factor(reference), "sex": Factor("F")})
    assert_allclose(north.table("curves")["estimate"], alone.table("curves")["estimate"], atol=1e-6)
    compared = results.report.table("comparison").where(level="All")
    assert compared["start"][0] == north.table("changes")["start"][0]
    own, other, unshared = (
        each.table("prevalence").where(level="All")["estimate"][:4].mean() for each in (north, south, alone)
    )
    assert abs(own - other) < 0.03 < unshared - other


def test_another_process_gives_the_same_results(frame, tmp_path, monkeypatch):
    repeat = Repeat("region", (Outcome("heavy", True),))
    alone, take = json.loads(json_bytes(repeated(frame, tmp_path, repeat))), processes._Board.take
    monkeypatch.setattr(repeats, "THREADS", 2)
    monkeypatch.setattr(processes, "_WORTH_SECONDS", -1)
    monkeypatch.setattr(processes._Board, "take", lambda board, taker: taker and take(board, taker))
    monkeypatch.setattr(processes._Board, "hand_back", lambda board, part: board.finish(part, None))
    shared = json.loads(json_bytes(repeated(frame, tmp_path, repeat)))
    assert shared | {"seconds": None} == alone | {"seconds": None}


def test_one_failing_region_does_not_stop_the_rest(frame, tmp_path):
    results = repeated(frame, tmp_path, Repeat("region", (Outcome("heavy", True),)))
    assert list(results.parts)[:2] == ["smoker: North", "smoker: South"]
    assert "heavy: South" in results.parts
    assert any('"Smoker: Isle"' in note.message and "one value" in note.message for note in results.report.notes)


def test_if_every_part_fails_the_run_does(frame, tmp_path):
    with pytest.raises(InputError, match="No part could be analysed"):
        repeated(frame.assign(smoker="Yes"), tmp_path, Repeat("region"))


def test_a_region_that_lacks_a_group_or_some_years_is_marked(frame, tmp_path):
    frame = frame.assign(region=np.array(["A", "B", "Late", "Young"])[frame.index % 4])
    frame = frame[(frame.region != "Late") | (frame.year > 2008)]
    frame = frame[(frame.region != "Young") | (frame.age != "45-64") | (frame.smoker == "No") & (frame.index < 99)]
    results = repeated(frame[(frame.age != "45-64") | (frame.index < 20_000)], tmp_path, Repeat("region"))
    assert results.report.table("parts")["part"].tolist() == [
        "A",
        "B",
        "Late (not comparable)",
        "Young (not comparable)",
    ]
    assert set(results.report.table("ranking")["part"]) == {"A", "B", "Late (not comparable)", "Young"}
    assert "one_sided_group" in {note.code for note in results.parts["Young"].notes}


def test_a_region_that_lacks_the_usual_reference_takes_its_own(frame, tmp_path):
    usual = frame.age.mode()[0]
    frame = frame.assign(region=np.where((frame.index < 600) & (frame.age != usual), "Few", "Most"))
    assert usual not in repeated(frame, tmp_path, Repeat("region")).parts["Few"].table("effects")["reference"]


def test_the_comparison_has_all_regions_in_order(tmp_path):
    random, frame = np.random.default_rng(3), survey(30_000)
    region = np.array(["Alpha", "Beta", "Gamma"])[frame.index % 3]
    progress = (frame.year - frame.year.min()) / np.ptp(frame.year)
    change = np.select([region == "Beta", region == "Gamma"], [-0.2, -0.1], 0)
    smokes = random.random(len(frame)) < 0.4 + change * progress
    found = repeated(frame.assign(region=region, smoker=np.where(smokes, "Yes", "No")), tmp_path, Repeat("region"))
    assert found.report.findings[1].startswith("Prevalence clearly fell in 2 of 3 regions; the change ran from -")
    assert found.report.table("ranking")["part"].tolist() == ["Alpha", "Gamma", "Beta"]
    assert [each.label for each in found.report.key_numbers[1:]] == ["Highest: Alpha", "Lowest: Beta"]


def test_regions_that_differ_only_by_chance_are_not_named(frame, tmp_path):
    found = repeated(frame.assign(region=np.array(["A", "B", "C"])[frame.index % 3]), tmp_path, Repeat("region"))
    assert found.report.findings[1].endswith("regions, with no clear difference between them.")
