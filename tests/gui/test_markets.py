"""From a raw call log and a flowchart to the state's total, as in docs/tutorial-markets.md."""

import pytest
from msgspec.structs import replace

from engine.examples import markets
from gui.frame.workbench import Step
from tests.campaign.markets.hands import policy
from tests.gui.preparing.hands import InDialog
from tests.gui.small_analyses import analysis_of
from tests.gui.user import wait_until


def test_the_raw_files_need_only_the_defaults(user, tmp_path):
    log, flowchart = tmp_path / "log.csv", tmp_path / "flowchart.csv"
    markets.simulate().to_csv(log, index=False)
    markets.flowchart().to_csv(flowchart, index=False)
    with user.answering(log, "wizard"):
        user.click("Did the campaign work? Choose my data…")
    wait_until(lambda: user.window.document.analysis.data.files)
    user.wait()
    with user.answering(flowchart, "wizard"):
        user.click("Join media figures…")
    InDialog(user).confirm()
    user.window.go_to(Step.MODEL)
    wait_until(lambda: user.window.runner.current)
    report, truth = user.results().report, markets.true_extra()
    assert user.window.document.analysis.counts.markets == "Market"
    for row in report.table("impact").rows():
        assert row["lower"] < truth[row["exposure"].split()[0]].sum() < row["upper"]
    assert report.table("markets").rows()[-1]["spend"] == pytest.approx(2_252_450)


def test_an_event_is_given_its_markets_in_the_panel(user, open_analysis, tmp_path):
    truth = policy()
    truth.frame.to_csv(tmp_path / "calls.csv", index=False)
    everywhere = replace(truth.settings, events=(replace(truth.settings.events[0], markets=()),))
    document = open_analysis(analysis_of(tmp_path / "calls.csv", counts=everywhere))
    user.window.go_to(Step.MODEL)
    user.wait()
    user.choose("Other events: 1: markets: add", "M0")
    assert document.analysis.counts == truth.settings
    user.window.workbench.run()
    assert user.results().report.findings[0].startswith("With the ban in M0")
