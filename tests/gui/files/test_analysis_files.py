import hashlib
import json

import numpy as np
import pytest
from msgspec.structs import replace

from engine.recipe.storage import load_analysis
from tests.gui.small_analyses import survey_file


@pytest.mark.parametrize("model", ["survey", "campaign"])
def test_save_reopen_and_run_gives_identical_results(request, user, new_user, tmp_path, model):
    request.getfixturevalue(model)
    user.click("Title and confidence")
    user.type("Confidence level", "90")
    user.menu("Run")
    before = user.results().report
    with user.answering(tmp_path / "copy v1.2"):
        user.menu("Save as")

    later = new_user()
    later.click("copy v1.2")
    after = later.results().report
    assert later.window.document.analysis.confidence == 0.9
    assert after.findings == before.findings
    for old, new in zip(before.tables, after.tables, strict=True):
        np.testing.assert_equal(dict(new.values), dict(old.values))


def test_saving_records_checksums_so_that_changed_data_are_noticed(user, survey, tmp_path):
    user.menu("Save")
    (file,) = load_analysis(survey.path).data.files
    assert file.sha256 == hashlib.sha256((tmp_path / "survey.csv").read_bytes()).hexdigest()
    survey_file(tmp_path, rows=5000)
    user.window.open_paths([survey.path])
    assert "file_changed" in [note.code for note in user.results().report.notes]


def test_saving_takes_in_what_is_still_being_typed(user, survey):
    user.click("Title and confidence")
    user.type("Title", "Half typed", enter=False)
    user.menu("Save")
    assert load_analysis(survey.path).title == "Half typed"


def test_closing_asks_first(user, survey):
    user.choose("Numbers to adjust for: add", "age")
    with user.answering("Cancel"):
        assert not user.window.close()
    with user.answering("Save"):
        assert user.window.close()
    assert load_analysis(survey.path).survey.numbers == ("age",)


def test_a_save_that_fails_keeps_the_window_open(user, survey):
    user.choose("Numbers to adjust for: add", "age")
    survey.path.unlink()
    survey.path.mkdir()
    with user.answering("Save", "OK") as messages:
        assert not user.window.close()
    assert "could not be written" in messages[1]
    assert survey.modified


def test_a_newer_file_is_refused_and_the_open_one_stays(user, survey, tmp_path):
    newer = tmp_path / "newer.driftline"
    newer.write_text(json.dumps({"format": 2, "forecast": {}}))
    with user.answering(newer, "OK") as messages:
        user.menu("Open…")
    assert "newer Driftline" in messages[0]
    assert survey.path.name == "study.driftline"


def test_a_second_window_does_not_discard_what_the_first_saved(user, new_user, survey, tmp_path):
    second = new_user()
    second.window.open_paths([survey.path])
    for each, title in ((user, "First"), (second, "Second")):
        each.window.document.change(replace(each.window.document.analysis, title=title), "title")
    user.menu("Save")
    with second.answering("Save a copy…", tmp_path / "copy.driftline"):
        second.menu("Save")
    assert [load_analysis(path).title for path in (survey.path, tmp_path / "copy.driftline")] == ["First", "Second"]
