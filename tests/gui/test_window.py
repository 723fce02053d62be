"""Whole jobs, from the start screen to a workbook."""

import subprocess
import sys
import threading

import openpyxl
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QPalette
from PySide6.QtWidgets import QApplication

from gui.frame.workbench import Step
from tests.gui.small_analyses import CALLS_PER_POINT, calls_file, calls_frame, survey_file
from tests.gui.user import wait_until


def export_workbook(user, path):
    with user.answering(path):
        user.menu("Export Excel workbook")
    user.wait()
    return [row for sheet in openpyxl.load_workbook(path) for row in sheet.iter_rows(values_only=True)]


def has_row(rows, label, *numbers):
    return any(label in row and all(pytest.approx(number) in row for number in numbers) for row in rows)


def import_and_go_to_the_model(user, question, path):
    with user.answering(path, "wizard"):
        user.click(f"{question} Choose my data…")
    wait_until(lambda: user.window.document.analysis.data.files)
    user.click("Next")
    user.click("Next")
    user.wait()


def test_a_survey_from_file_to_workbook(user, tmp_path):
    path = survey_file(tmp_path)
    import_and_go_to_the_model(user, "Who is being left behind?", path)
    settings = user.window.document.analysis.survey
    assert (settings.outcome, settings.event, settings.time) == ("smoker", "Yes", "year")
    if "sex" not in settings.factors:
        user.choose("Groups to compare: add", "sex")
    user.choose("Groups to compare: sex: compared with", "Female")

    (men,) = user.results().report.table("effects").where(level="Male").rows()
    rows = export_workbook(user, tmp_path / "out.xlsx")
    frame = pd.read_csv(path)
    (women_no, women_yes), (men_no, men_yes) = pd.crosstab(frame["sex"], frame["smoker"]).to_numpy()
    # Sex is independent of the other columns, so adjusting for them barely moves the crude odds ratio.
    assert men["odds_ratio"] == pytest.approx(men_yes * women_no / (men_no * women_yes), rel=0.02)
    assert has_row(rows, "Male", men["odds_ratio"], men["lower"], men["upper"])
    frame = frame.query("year == 2015 and sex == 'Male'")
    assert has_row(rows, "Male", len(frame), (frame["smoker"] == "Yes").mean())


def test_a_campaign_from_file_to_workbook(user, tmp_path):
    import_and_go_to_the_model(user, "Did the campaign work?", calls_file(tmp_path))
    settings = user.window.document.analysis.counts
    assert (settings.count, settings.time, settings.exposures) == ("calls", "date", ("tv",))
    user.choose("Cost: add", "tv")
    user.choose("Cost: tv: spending", "A total")
    user.type("Cost: tv: spending: your own", "50000")
    user.menu("Run")

    (impact,) = user.results().report.table("impact").where(exposure="tv").rows()
    rows = export_workbook(user, tmp_path / "out.xlsx")
    assert impact["extra"] == pytest.approx(CALLS_PER_POINT * calls_frame()["tv"].sum(), rel=0.15)
    assert has_row(rows, "TV", impact["extra"], impact["lower"], impact["upper"])
    assert has_row(rows, "TV", 50000 / impact["extra"])


@pytest.mark.parametrize("question", ["Who is being left behind?", "Did the campaign work?"])
def test_an_example_is_one_click_from_results(user, question):
    user.click(f"{question} Try a simulated example")
    assert user.results().report.findings
    assert "simulated" in user.window.windowTitle().lower()
    assert user.window.workbench.results.view.isVisible()
    assert user.window.document.path is None


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # Its new signature is not in the oldest Qt allowed.
def test_a_dropped_file_goes_to_the_wizard_and_never_joins_an_example(user, tmp_path):
    user.click("Did the campaign work? Try a simulated example")
    user.wait()
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(str(calls_file(tmp_path)))])
    how = (Qt.DropAction.CopyAction, dragged, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    with user.answering("wizard"):
        QApplication.sendEvent(user.window, QDragEnterEvent(QPoint(9, 9), *how))
        QApplication.sendEvent(user.window, QDropEvent(QPointF(9, 9), *how))
    wait_until(lambda: user.window.document.analysis.data.files)
    assert [file.path for file in user.window.document.analysis.data.files] == [str(tmp_path / "calls.csv")]
    user.menu("3 Model")
    user.choose("Question", "Did the campaign work?")
    user.wait()
    assert user.window.document.analysis.counts.count == "calls"


def test_closing_during_a_run_stops_the_worker(user, survey):
    threads = threading.active_count()
    user.click("Advanced")
    user.type("Bootstrap replicates", "100000")
    user.click("Run")
    wait_until(user.window.status.cancel.isVisible)
    with user.answering("Don't save"):
        assert user.window.close()
    assert threading.active_count() == threads - 1


def test_the_theme_is_applied_and_remembered(new_user):
    user = new_user()
    user.menu("Dark")
    assert QApplication.palette().color(QPalette.ColorRole.Window).lightness() < 60
    assert new_user().action("Dark").isChecked()
    user.menu("Light")
    assert QApplication.palette().color(QPalette.ColorRole.Window).lightness() > 200


def test_every_step_fits_a_small_screen_at_150_percent(user, survey):
    for step in Step:
        user.window.go_to(step)
        user.wait()
    smallest = user.window.minimumSizeHint()
    assert smallest.width() <= 1366 / 1.5
    assert smallest.height() <= 768 / 1.5 - 70  # Less the task bar and the title bar.


def test_the_window_starts_without_the_heavy_libraries_or_standard_streams(home):
    script = """
import sys
sys.stdout = sys.stderr = None
from PySide6.QtWidgets import QApplication
from gui.application import create_window
app = QApplication([])
create_window().close()
sys.stderr.write("a library's warning")
print(sorted({"pandas", "scipy", "openpyxl", "holidays"} & set(sys.modules)), file=sys.__stdout__)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_word_of_a_cancel_does_not_outlive_the_next_run(user, survey):
    user.menu("Run")
    user.menu("Cancel")
    assert user.window.status.message.text() == "Cancelled."
    user.menu("Run")
    assert (bool(user.results()), user.window.status.message.text()) == (True, "")


def test_a_change_of_theme_looks_as_a_whole_new_style_sheet_does(user, campaign, qapp):
    def looks():
        wait_until(lambda: user.window.workbench.results.view.page.ready)
        return user.window.grab().toImage()

    user.menu("Dark")
    qapp.setStyleSheet(qapp.styleSheet())
    restyled = looks()
    user.menu("Light")
    qapp.setStyleSheet(qapp.styleSheet())
    user.menu("Dark")
    wait_until(lambda: looks() == restyled, 10)
