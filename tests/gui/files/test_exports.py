import json
import os
import subprocess
import sys
from pathlib import Path

import docx
import pytest

from engine.results.formats import with_minus_signs
from engine.running.outputs import WORKBOOK


def test_the_briefing_and_the_json_hold_the_results_on_screen(user, survey, tmp_path):
    report = user.results().report
    with user.answering(tmp_path / "brief", tmp_path / "tables"):
        user.menu("Export Word")
        user.menu("Export JSON")
    user.wait()
    briefing = docx.Document(tmp_path / "brief.docx")
    assert with_minus_signs(report.findings[0]) in [paragraph.text for paragraph in briefing.paragraphs]
    assert briefing.inline_shapes
    (effect,) = json.loads((tmp_path / "tables.json").read_text())["tables"]["effects"]
    assert effect["odds_ratio"] == report.table("effects")["odds_ratio"][0]


def test_an_export_never_replaces_an_input_under_any_name(user, survey, tmp_path):
    data = (tmp_path / "survey.csv").read_bytes()
    os.link(tmp_path / "survey.csv", tmp_path / "other name.xlsx")
    with user.answering(tmp_path / "other name.xlsx", "OK") as messages:
        user.menu("Export Excel")
    assert "holds the data" in messages[0]
    assert (tmp_path / "other name.xlsx").read_bytes() == data


def test_a_locked_target_gets_a_plain_message_and_stays_whole(user, survey, tmp_path, monkeypatch):
    target, really_open = tmp_path / "open in Excel.xlsx", Path.open
    target.write_bytes(b"old")

    def open_as_on_windows(path, mode="r", *more, **options):
        if path == target and mode != "rb":
            raise PermissionError(13, "Permission denied")
        return really_open(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", open_as_on_windows)
    with user.answering(target, "OK") as messages:
        user.menu("Export Excel")
    assert "Close it if it is open in another program" in messages[0]
    assert target.read_bytes() == b"old"


def test_an_unwritable_folder_gets_a_plain_message(user, survey, tmp_path):
    with user.answering("OK") as messages:
        user.window.exports.write(WORKBOOK, user.results(), tmp_path / "unplugged" / "out.xlsx")
    assert "could not be written" in messages[0]


KILLED_WHILE_WRITING = """
import os, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from engine.results.formats import with_minus_signs
from engine.running.outputs import OutputFormat
from gui.window import MainWindow
from engine.results.report import Report
from engine.results.report import Results

app, target = QApplication([]), Path(sys.argv[1])
window = MainWindow()
os.fsync = lambda file: os._exit(9)
if target.suffix == ".driftline":
    window.document.path = target
    window.files.save()
else:
    results = Results(window.document.analysis, Report(), (), {})
    window.exports.write(OutputFormat("workbook", ".xlsx", lambda results, draw, work: b"new"), results, target)
    app.exec()
"""


@pytest.mark.parametrize("name", ["study.driftline", "results.xlsx"])
def test_a_kill_during_a_save_or_an_export_leaves_the_old_file_whole(home, tmp_path, name):
    (tmp_path / name).write_bytes(b"old")
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path / name], timeout=60).returncode == 9
    assert (tmp_path / name).read_bytes() == b"old"
