"""Markets through the batch command, from files."""

import json

import pandas as pd
import pytest

from main import main
from tests.campaign.markets.hands import advertising

COUNTS = {"count": "calls", "time": "date", "exposures": ["tv_grp", "impressions"], "markets": "market"}


def results_of(frame, folder, **settings):
    frame.to_csv(folder / "calls.csv", index=False)
    analysis = {"format": 1, "data": {"files": [{"path": "calls.csv"}]}, "counts": COUNTS, **settings}
    (folder / "study.driftline").write_text(json.dumps(analysis))
    outputs = ["--json", str(folder / "results.json"), "--out", str(folder / "results.xlsx")]
    assert main(["run", str(folder / "study.driftline"), *outputs]) == 0
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))


def test_rows_for_the_whole_state_are_not_taken_for_another_market(tmp_path):
    frame = advertising().frame
    whole = frame.groupby("date").sum(numeric_only=True).reset_index().assign(market="Statewide")
    with_totals = pd.concat([frame, whole]).sort_values("date", kind="stable")
    found, plain = (results_of(each, tmp_path)["tables"]["markets"] for each in (with_totals, frame))
    assert [row["extra"] for row in found] == pytest.approx([row["extra"] for row in plain])


def test_each_state_of_a_repeated_analysis_has_its_own_markets(tmp_path):
    east, west = advertising(1).frame, advertising(2, sizes=(300, 200, 100)).frame
    both = pd.concat([east.assign(state="East"), west.assign(state="West", market="W" + west.market)])
    parts = results_of(both, tmp_path, repeat={"by": "state"})["parts"]
    assert {row["market"] for row in parts["West"]["tables"]["impact_by_market"]} == {"WM0", "WM1", "WM2"}
    assert parts["East"]["findings"] == results_of(east, tmp_path)["findings"]
