"""Results follow the settings."""

from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.gui.small_analyses import survey_file
from tests.gui.user import wait_until


def odds_ratio(user):
    return user.results().report.table("effects")["odds_ratio"][0]


def notice(user):
    return user.window.workbench.results.notice.text()


def test_a_quick_fit_reruns_and_follows_undo_and_redo(user, survey):
    before = odds_ratio(user)
    user.choose("Groups to compare: sex: compared with", "Male")
    assert not user.action("Export Excel").isEnabled()
    assert odds_ratio(user) == pytest.approx(1 / before)
    user.menu("Undo change to “Groups to compare”")
    assert user.control("Groups to compare: sex: compared with").currentText() == "Female"
    assert not survey.modified
    assert odds_ratio(user) == pytest.approx(before)
    user.menu("Redo")
    assert odds_ratio(user) == pytest.approx(1 / before)


def test_ctrl_z_undoes_a_setting_while_its_box_has_the_focus(user, survey):
    user.click("Title and confidence")
    user.type("Confidence level", "90")
    assert survey.analysis.confidence == 0.9
    QTest.keyClick(user.control("Confidence level"), Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert survey.analysis.confidence == 0.95
    assert user.control("Confidence level").text() == "95%"


def test_a_file_that_moved_is_named(user, survey, tmp_path):
    (tmp_path / "survey.csv").rename(tmp_path / "moved.csv")
    user.menu("Run")
    user.wait()
    assert '"survey.csv" is no longer in' in notice(user)
    user.click("Show me")
    assert user.window.workbench.data_page.isVisible()


def test_a_slow_fit_waits_for_run_and_stale_results_cannot_be_exported(user, survey):
    user.click("Advanced")
    user.type("Bootstrap replicates", "50")
    user.wait()
    assert "out of date" in notice(user)
    assert not user.control("Export").isEnabled()
    assert not user.action("Export Word").isEnabled()
    user.click("Run")
    assert user.results().analysis.survey.bootstrap == 50
    assert user.control("Export").isEnabled()
    assert not notice(user)


def test_cancel_keeps_the_settings_and_the_old_results(user, survey):
    old = user.window.runner.results
    previews = []
    user.window.runner.previewed.connect(previews.append)
    user.click("Advanced")
    user.type("Bootstrap replicates", "100000")
    user.click("Run")
    wait_until(lambda: previews and "left" in user.window.status.stage.text())
    user.click("Cancel")
    assert user.control("Run").isEnabled()
    assert user.window.runner.results is old
    assert "out of date" in notice(user)
    assert survey.analysis.survey.bootstrap == 100_000


def test_a_new_title_needs_no_run(user, survey):
    report = user.results().report
    user.click("Title and confidence")
    user.type("Title", "=1+1 <b>")
    assert user.window.runner.current.report is report
    assert user.window.runner.current.analysis.title == "=1+1 <b>"


def test_results_are_not_exported_once_the_file_has_changed_on_disk(user, survey, tmp_path):
    survey_file(tmp_path, rows=3000)
    with user.answering("OK") as messages:
        user.menu("Export Excel")
    assert "have changed" in messages[0]
    assert user.results().report.table("fit")["rows_used"][0] == 3000


def test_run_notices_a_file_whose_size_and_times_are_the_same(user, survey, tmp_path, monkeypatch):
    before, path, stat = odds_ratio(user), tmp_path / "survey.csv", Path.stat
    status = path.stat()
    path.write_text(path.read_text().replace("Yes,Male", "No ,Male", 300))
    monkeypatch.setattr(Path, "stat", lambda self, **options: status if self == path else stat(self, **options))
    user.menu("Run")
    assert odds_ratio(user) < 0.8 * before
