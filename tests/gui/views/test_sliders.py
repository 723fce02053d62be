import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.recipe.counts import Forecast, Quits, Rate
from tests.gui.small_analyses import CALLS_PER_POINT, COUNTS, analysis_of, calls_file, calls_frame
from tests.gui.user import block_in_view


@pytest.fixture
def campaign(open_analysis, tmp_path):
    """Radio does nothing, and costs as much as television."""
    frame = calls_frame().assign(radio=30 * (np.arange(200) // 7 % 5 == 3))
    counts = replace(COUNTS, exposures=("tv", "radio"), spend={"tv": 5000.0, "radio": 5000.0})
    return open_analysis(analysis_of(calls_file(tmp_path, frame), counts=counts))


def numbers(block):
    return {card.label.plain: card.value.text() for card in block.numbers.cards if card.isVisible()}


def test_a_plan_is_tried_split_kept_and_undone(user, campaign):
    results = user.results()
    block = block_in_view(user.window.workbench.results.view, "sliders")
    for _ in range(5):
        QTest.keyClick(user.control("Budget for TV"), Qt.Key.Key_PageDown)
    user.wait()
    lost, word = numbers(block)["Change in calls"].split()
    assert word == "fewer" and block.amounts["tv"].text().startswith("50%")
    assert float(lost.replace(",", "")) == pytest.approx(CALLS_PER_POINT * calls_frame().tv.sum() / 2, rel=0.3)
    assert user.window.runner.results.report is results.report and not block.caution.isVisible()

    user.click("Best split")
    user.wait()
    assert sum(block.scales.values()) == pytest.approx(1.5, abs=0.02) and block.sliders["tv"].value() > 120
    assert "beyond any dose" in block.caution.plain
    assert not block.remark.text()
    user.click("Put in the report")
    assert campaign.analysis.counts.what_if == pytest.approx(block.scales, abs=1e-5)
    assert "Your plan" in user.results().report.table("plans")["plan"]

    campaign.undo()
    user.results()
    assert block_in_view(user.window.workbench.results.view, "sliders").scales == {"tv": 1, "radio": 1}


def test_a_forecast_and_quitters_by_clicks(user, campaign):
    user.click("Forecast, budget and quitters")
    user.type("Periods to forecast", "14")
    user.type("Callers who enrol: rate", "60")
    user.type("Callers who enrol: lowest", "52.5")
    user.type("Enrolled who quit: rate", "25")
    counts, report = campaign.analysis.counts, user.results().report
    assert (counts.forecast, counts.quits) == (Forecast(14), Quits(Rate(0.6, 0.525), Rate(0.25)))
    assert [topic.title for topic in report.topics[-3:]] == ["What if?", "Forecast", "Quitters"]
