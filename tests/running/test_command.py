"""The `driftline` command and the analysis file."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from engine.common.saving import save_files
from engine.recipe.storage import load_analysis, save_analysis
from main import main
from tests.gui.small_analyses import calls_frame
from tests.survey.simulated import survey

RECIPE = {
    "format": 1,
    "data": {"files": [{"path": "survey.csv"}]},
    "survey": {"outcome": "smoker", "event": "Yes", "time": "year", "factors": {"sex": {"reference": "F"}}},
}


@pytest.fixture
def analysis(tmp_path):
    survey(3000).to_csv(tmp_path / "survey.csv", index=False)
    (tmp_path / "a.driftline").write_text(json.dumps(RECIPE))
    return tmp_path / "a.driftline"


def tables(analysis, *options):
    target = analysis.parent / "results.json"
    assert main(["run", str(analysis), "--json", str(target), *map(str, options)]) == 0
    return json.loads(target.read_text())["tables"]


def test_data_replaces_the_main_files(analysis, tmp_path):
    survey(4000).to_csv(tmp_path / "longer.csv.gz", index=False)
    assert tables(analysis)["fit"][0]["rows_used"] == 3000
    assert tables(analysis, "--data", tmp_path / "longer.csv.gz")["fit"][0]["rows_used"] == 4000


def test_a_saved_analysis_moves_with_its_folder(analysis, tmp_path):
    before = tables(analysis)
    save_analysis(load_analysis(analysis), tmp_path / "copy.driftline")
    moved = tmp_path.rename(tmp_path.with_name(tmp_path.name + " moved"))
    assert tables(moved / "copy.driftline") == before


def test_without_outputs_the_findings_are_printed(analysis, capsys):
    assert main(["run", str(analysis)]) == 0
    assert capsys.readouterr().out.startswith("Smoker prevalence fell, with no clear change in any gap")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (json.dumps(RECIPE | {"confidense": 0.9}), "confidense"),
        (json.dumps(RECIPE | {"confidence": 95}), "confidence"),
        (json.dumps(RECIPE | {"format": 2, "new": 1}), "newer Driftline"),
        (json.dumps(RECIPE | {"counts": {}}), "both"),
        (json.dumps(RECIPE | {"survey": None}), "no model"),
        (json.dumps(RECIPE).replace("survey.csv", "gone.csv"), "gone.csv"),
        (json.dumps(RECIPE).replace('"smoker"', '"smokes"'), "smokes"),
        (json.dumps(RECIPE)[:-5], "damaged"),
    ],
)
def test_bad_input_gives_one_sentence_and_no_file(analysis, tmp_path, capsys, text, words):
    analysis.write_text(text)
    assert main(["run", str(analysis), "--out", str(tmp_path / "r.xlsx")]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message
    assert {path.name for path in tmp_path.iterdir()} == {"a.driftline", "survey.csv"}


@pytest.mark.parametrize("target", ["survey.csv", "no folder/r.json"])
def test_outputs_are_all_written_or_none(analysis, tmp_path, capsys, target):
    before = (tmp_path / "survey.csv").read_bytes()
    assert main(["run", str(analysis), "--out", str(tmp_path / "r.xlsx"), "--json", str(tmp_path / target)]) == 2
    assert "Choose another name" in capsys.readouterr().err.replace("choose", "Choose")
    assert {path.name for path in tmp_path.iterdir()} == {"a.driftline", "survey.csv"}
    assert (tmp_path / "survey.csv").read_bytes() == before


def test_a_code_for_missing_among_numbers_stops_until_it_is_confirmed(analysis, tmp_path, capsys):
    frame = survey(3000)
    frame.assign(bmi=frame.bmi.round().where(frame.index > 20, 999)).to_csv(tmp_path / "survey.csv", index=False)
    analysis.write_text(json.dumps(RECIPE | {"survey": RECIPE["survey"] | {"numbers": ["bmi"]}}))
    assert main(["run", str(analysis)]) == 2
    assert 'add "suspect_codes: bmi = 999" to "confirmed"' in capsys.readouterr().err
    analysis.write_text(json.dumps(json.loads(analysis.read_text()) | {"confirmed": ["suspect_codes: bmi = 999"]}))
    assert main(["run", str(analysis)]) == 0


def test_sas_day_counts_are_not_taken_for_excel_dates(analysis, tmp_path, capsys):
    (tmp_path / "survey.csv").write_text(
        "day,calls\n" + "".join(f"{22000 + day},{50 + day % 9}\n" for day in range(99))
    )
    analysis.write_text(json.dumps(RECIPE | {"survey": None, "counts": {"count": "calls", "time": "day"}}))
    assert main(["run", str(analysis)]) == 2
    assert "SAS and Stata count days from 1960" in capsys.readouterr().err


def test_data_that_other_files_stand_in_for_are_not_overwritten(analysis, tmp_path):
    before = (tmp_path / "survey.csv").read_bytes()
    survey(4000).to_csv(tmp_path / "new.csv", index=False)
    assert main(["run", str(analysis), "--data", str(tmp_path / "new.csv"), "--out", str(tmp_path / "survey.csv")]) == 2
    assert (tmp_path / "survey.csv").read_bytes() == before


@pytest.mark.parametrize("suffix", [".csv", ".driftline"])
def test_an_edited_example_is_kept(tmp_path, capsys, suffix):
    for _ in range(2):
        main(["example", "quitline", str(tmp_path)])
    assert len(list(tmp_path.iterdir())) == 2
    (edited := tmp_path / f"simulated_quitline{suffix}").write_text("mine")
    main(["example", "quitline", str(tmp_path)])
    assert edited.read_text() == "mine"
    assert load_analysis(Path(capsys.readouterr().out.splitlines()[-1])).data.paths()[0].stem == "simulated_quitline_2"


def test_a_closed_pipe_gets_a_sentence(analysis, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, Path(__file__).parents[2] / "main.py", "inspect", tmp_path / "survey.csv"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    (message,) = done.stderr.splitlines()
    assert (done.returncode, message.startswith("The output could not be written")) == (2, True)


def test_a_draft_that_a_kill_left_is_cleared(analysis, tmp_path, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(Path, "replace", lambda *_: None)
        killed.setattr(Path, "unlink", lambda *_: None)
        save_files({tmp_path / "results.json": b"half"})
    assert len(list(tmp_path.glob(".*.tmp"))) == 1
    tables(analysis)
    assert not list(tmp_path.glob(".*.tmp"))


@pytest.mark.parametrize("corrected", [False, True])
def test_no_export_quotes_a_stray_cell(qapp, analysis, tmp_path, corrected):
    stray, frame = "Jo Example 555-0100-22", survey(3000)
    frame.assign(bmi=frame.bmi.astype(object).mask((frame.index == 40) & (not corrected), stray)).to_csv(
        tmp_path / "survey.csv", index=False
    )
    data = RECIPE["data"] | {"steps": [{"step": "missing", "column": "bmi", "codes": [stray]}]}
    analysis.write_text(json.dumps(RECIPE | {"data": data, "survey": RECIPE["survey"] | {"numbers": ["bmi"]}}))
    outputs = {"--out": "r.xlsx", "--briefing": "r.docx", "--json": "r.json"}
    assert main(["run", str(analysis), *(f"{option}={tmp_path / name}" for option, name in outputs.items())]) == 0
    assert "Jo Example" not in (tmp_path / "r.json").read_text()
    for name in ("r.xlsx", "r.docx"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            text = b"".join(map(archive.read, archive.namelist()))
        assert b"Jo Example" not in text
        assert corrected or b"the text in row 42" in text


@pytest.mark.parametrize("model", ["survey", "counts"])
def test_a_stray_cell_is_not_quoted_as_a_group_or_by_a_part_that_it_stops(analysis, tmp_path, model):
    stray = "Jo Example 555-0100-22"
    if model == "survey":
        frame = survey(3000).astype({"sex": object})
        frame.loc[[40, 41], ["sex", "smoker"]] = [[stray, "Yes"], [stray, "No"]]
    else:
        frame = calls_frame().assign(site=["N"] * 100 + ["S"] * 100).astype({"calls": object})
        frame.loc[40, "calls"] = stray
        counts = {"count": "calls", "time": "date", "bootstrap": 0}
        analysis.write_text(json.dumps(RECIPE | {"survey": None, "counts": counts, "repeat": {"by": "site"}}))
    frame.to_csv(tmp_path / "survey.csv", index=False)
    tables(analysis)
    text = (tmp_path / "results.json").read_text()
    assert "Jo Example" not in text
    assert "the text in row" in text
