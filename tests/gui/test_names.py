"""The user's own words, from the window to every export."""

import json
import zipfile

import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from engine.recipe.analysis import Repeat
from engine.recipe.survey import Factor
from engine.survey.model.fitter import Fitter
from tests.gui.user import block_in_view, wait_until


@pytest.fixture
def view(user):
    return user.window.workbench.results.view


def cells(table):
    model = table.model
    places = (model.index(row, column) for row in range(model.rowCount()) for column in range(model.columnCount()))
    return {model.data(index): index for index in places}


def exported(user, kind, path):
    with user.answering(path):
        user.menu(f"Export {kind}")
    user.wait()
    if path.suffix == ".json":
        return path.read_text(encoding="utf-8")
    with zipfile.ZipFile(path) as package:
        return "".join(package.read(name).decode() for name in package.namelist() if name.endswith(".xml"))


def forbid_fits(monkeypatch):
    monkeypatch.setattr(Fitter, "fit", lambda *_, **__: pytest.fail("A new name refitted the model."))


def test_a_name_changed_in_a_table_is_on_screen_and_in_every_export(user, campaign, view, tmp_path):
    table = block_in_view(view, "table:impact")
    table.grid.setCurrentIndex(cells(table)["TV"])
    QTest.keyClick(table.grid, Qt.Key.Key_F2)
    QTest.keyClicks(box := table.grid.findChild(QLineEdit), "Quit Now <ads>")
    QTest.keyClick(box, Qt.Key.Key_Return)
    wait_until(lambda: campaign.analysis.words.columns)
    assert user.window.runner.current
    for kind, name in (("Word", "r.docx"), ("Excel", "r.xlsx")):
        text = exported(user, kind, tmp_path / name)
        assert ("Quit Now &lt;ads&gt;" in text, ">TV<" in text) == (True, False)
    numbers = json.loads(exported(user, "JSON", tmp_path / "r.json"))
    assert "Quit Now <ads>" in " ".join(numbers["findings"])
    assert numbers["tables"]["impact"][0]["exposure"] == "tv"
    assert "Quit Now <ads>" in cells(block_in_view(view, "table:impact"))


def test_the_chosen_gap_leads_under_its_own_names(user, survey, view, monkeypatch):
    factors = survey.analysis.survey.factors | {"region": Factor()}
    survey.change(replace(survey.analysis, survey=replace(survey.analysis.survey, factors=factors)), "groups")
    user.results()
    forbid_fits(monkeypatch)
    user.click("Names…")
    user.type("Name for sex: Male", "Gentlemen")
    assert "Gentlemen" in user.results().report.findings[0]
    user.choose("Gap that matters most", "Region")
    user.wait()
    assert "region" in block_in_view(view, "answer").figures[0].subtitle.plain


def test_a_renamed_region_is_on_screen_and_in_every_export_with_no_refit(user, survey, view, tmp_path, monkeypatch):
    survey.change(replace(survey.analysis, repeat=Repeat("region")), "repeat")
    user.menu("Run")
    user.results()
    forbid_fits(monkeypatch)
    user.click("Names…")
    user.type("Name for region", "District")
    user.type("Name for region: North", "Highlands")
    assert not user.window.runner.stale
    for kind, name in (
        ("Word", "r.docx"),
        ("Excel", "r.xlsx"),
        ("JSON", "r.json"),
    ):  # The first waits for no rewording.
        assert "Highlands: " in exported(user, kind, tmp_path / name)
    assert "3 districts" in user.results().report.findings[0]
    assert "3 districts" in block_in_view(view, "answer").headline.text()
    assert "Highlands" in cells(block_in_view(view, "table:ranking"))
    assert (view.parts.findText("Highlands") > 0, "North" in user.results().parts) == (True, True)


def test_a_term_leads_to_the_glossary_and_f1_to_the_report(user, survey, view):
    footnotes = block_in_view(view, "table:effects").footnotes
    assert 'href="Odds ratio"' in footnotes.text()
    footnotes.linkActivated.emit("Odds ratio")
    assert user.window.help.browser.textCursor().selectedText() == "Odds ratio"
    view.page.setFocus()
    user.menu("Help on this")
    assert user.window.help.browser.textCursor().selectedText() == "The report"
