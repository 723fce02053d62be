"""From a raw call log and a flowchart to the state's total, as in docs/tutorial-markets.md."""

import pytest

from engine.examples import markets
from gui.frame.workbench import Step
from tests.gui.preparing.hands import InDialog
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
