import pandas as pd
import pytest
from msgspec.structs import replace

from engine.common.problems import InputError
from engine.examples import quitline
from engine.recipe.analysis import Analysis, Repeat
from engine.recipe.data import Data, DataFile
from engine.running.run import run
from engine.work import Work


def by_region(folder, **changes):
    frames = [quitline.simulate(seed=seed).assign(region=name) for seed, name in enumerate(["East", "West"])]
    pd.concat(frames).to_csv(folder / "calls.csv", index=False)
    data, counts = Data((DataFile(str(folder / "calls.csv")),)), replace(quitline.SETTINGS, bootstrap=0, **changes)
    return run(Analysis(data=data, counts=counts, repeat=Repeat("region")), Work())


def test_the_comparison_holds_each_regions_own_impact(tmp_path):
    results = by_region(tmp_path)
    east, west = (part.table("impact")["extra"].tolist() for part in results.parts.values())
    assert east != west
    assert results.report.table("comparison")["extra"].tolist() == east + west


def test_regions_are_ranked_by_the_whole_campaign_and_then_by_each_activity(tmp_path):
    results = by_region(tmp_path)
    report, wholes = results.report, [part.table("joint_impact")["share"][0] for part in results.parts.values()]
    subjects = [finding.split(" clearly")[0].split(" had no")[0] for finding in report.findings[:3]]
    assert subjects == ["The campaign", "TARPs quit", "TARPs NRT"]
    assert report.table("ranking")["share"][:2].tolist() == sorted(wholes, reverse=True)
    assert report.key_numbers[1].value == f"{max(wholes):.1%}"


def test_a_total_spent_is_not_charged_to_every_region(tmp_path):
    with pytest.raises(InputError, match="cannot be shared among regions"):
        by_region(tmp_path, spend={"tarps_quit": 1000.0})
