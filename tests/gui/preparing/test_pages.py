import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QLineEdit

from engine.recipe.analysis import Analysis
from engine.recipe.counts import Counts
from engine.recipe.data import Data
from engine.recipe.steps import CountRows, Filter, OneOf, Order, Recode, SumPeriods
from gui.frame.workbench import Step
from gui.questions import QUESTIONS, with_model
from tests.data.preparing import csv, days
from tests.gui.preparing.hands import InDialog, cells, page_says, select, step_from_menu, step_on, tick, write
from tests.gui.user import wait_until


@pytest.fixture
def prepare(user):
    def open_page(*files, steps=(), page=Step.PREPARE):
        user.window.document.reset(Analysis(data=Data(files, steps=steps)))
        user.window.go_to(page)
        user.wait()
        return user.window.document

    return open_page


def test_codes_are_merged_renamed_ordered_and_undone(user, prepare, tmp_path):
    document = prepare(csv(tmp_path / "a.csv", health=[1, 2, 2, 3, 9], id=range(5)))
    dialog = step_on(user, "health", "Label or merge codes")
    codes = dialog.control("Codes")
    assert cells(codes)[-1] == ["9", "1", "9", "", "May mean missing"]
    write(codes, "3", "Label", "3")
    assert dialog.says()
    assert not document.analysis.data.steps  # Enter ends the typing, and not the dialog.
    select(codes, "1", "2")
    dialog.click("Merge selected")
    write(codes, "2", "Label", "<b>Good & well")
    write(codes, "3", "Label", "=Poor")
    tick(codes, "9", "Missing")
    assert "<b>Good & well: 3" in dialog.says()
    dialog.confirm()
    dialog = step_on(user, "health", "Order the levels")
    select(dialog.control("Levels"), "=Poor")
    dialog.click("Move up")
    dialog.confirm()
    assert document.analysis.data.steps[1] == Order("health", levels=("=Poor", "<b>Good & well"))
    assert [row[:2] for row in cells(user.control("Values"))] == [["=Poor", "1"], ["<b>Good & well", "3"]]
    document.undo()
    user.wait()
    assert user.control("Steps").count() == 1


def test_a_new_code_shows_at_its_step_and_editing_places_it(user, prepare, tmp_path):
    document = prepare(
        csv(tmp_path / "a.csv", x=[1, 2, 3], id=range(3)), steps=(Recode("x", labels={"1": "A", "2": "B"}),)
    )
    assert '"x" has "3"' in page_says(user)
    assert user.control("Steps").item(0).data(Qt.ItemDataRole.AccessibleTextRole).startswith("Problem")
    user.click("Edit…")
    dialog = InDialog(user)
    write(dialog.control("Codes"), "3", "Label", "B")
    dialog.confirm()
    assert document.analysis.data.steps == (Recode("x", labels={"1": "A", "2": "B", "3": "B"}),)


def test_ok_waits_for_a_step_that_works(user, prepare, tmp_path):
    document = prepare(csv(tmp_path / "a.csv", age=range(20, 60), sex=[1, 2] * 20))
    dialog = step_on(user, "age", "Keep some rows")
    dialog.choose("Condition: 1: test", "is at least")
    dialog.type("Condition: 1: limit", "90")
    dialog.press_ok()
    assert "No row is left" in dialog.says()
    assert not document.analysis.data.steps
    dialog.type("Condition: 1: limit", "50")
    dialog.click("Condition: add")
    dialog.choose("Condition: 2: column", "sex")
    tick(dialog.control("Condition: 2: values"), "2", "Keep")
    dialog.confirm()
    assert [row[1:] for row in cells(user.control("Rows accounted for"))] == [["", "40"], ["−35", "5"], ["", "5"]]


def test_a_log_is_counted_and_its_days_totalled(user, prepare, tmp_path):
    calls = np.repeat(days("2024-01-01", 14), 4)
    document = prepare(csv(tmp_path / "log.csv", when=calls, region=["N", "S"] * 28))
    dialog = step_from_menu(user, "Count a call log")
    dialog.choose("Within each: add", "region")
    assert "28 rows" in dialog.says()
    dialog.confirm()
    dialog = step_from_menu(user, "Total by week or month")
    dialog.choose("Within each: add", "region")
    dialog.confirm()
    assert document.analysis.data.steps == (
        CountRows("when", ("region",), "day"),
        SumPeriods("when", ("region",), sums=("calls",)),
    )
    select(user.control("Columns"), "calls")
    assert cells(user.control("Values"))[0][:2] == ["14", "4"]


def test_a_log_that_was_pasted_twice_is_counted_once(user, prepare, tmp_path):
    calls = np.repeat(days("2024-01-01", 14), 4)
    prepare(csv(tmp_path / "log.csv", when=[*calls, *calls], id=[*range(100, 156)] * 2))
    dialog = step_from_menu(user, "Count a call log")
    assert "56 rows of the log are copies" in dialog.says()
    dialog.click("Rows that repeat a call")
    dialog.confirm()
    select(user.control("Columns"), "calls")
    assert cells(user.control("Values"))[0][:2] == ["4", "14"]


def test_doubled_dates_are_added_up(user, prepare, tmp_path):
    prepare(csv(tmp_path / "a.csv", date=days("2024-01-01", 2) * 2, calls=[10, 20, 30, 40]))
    dialog = step_from_menu(user, "Resolve doubled dates")
    dialog.choose("Where a date is doubled", "Add")
    dialog.confirm()
    select(user.control("Columns"), "calls")
    assert [row[0] for row in cells(user.control("Values"))] == ["40", "60"]


def shown_rows(user):
    model = user.control("Rows").model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())] for row in range(model.rowCount())
    ]


def test_columns_are_turned_into_rows_and_back(user, prepare, tmp_path):
    prepare(csv(tmp_path / "a.csv", area=["N", "S"], **{"2020": [11, 12], "2021": [13, 14]}), page=Step.DATA)
    user.click("Columns into rows…")
    InDialog(user).confirm()
    assert shown_rows(user) == [["N", "2020", "11"], ["S", "2020", "12"], ["N", "2021", "13"], ["S", "2021", "14"]]
    user.click("Undo columns into rows")
    user.wait()
    assert len(shown_rows(user)) == 2


def test_moved_files_are_located_together(user, prepare, tmp_path):
    (tmp_path / "old").mkdir()
    files = [csv(tmp_path / "old" / name, x=[number], y=[0]) for number, name in enumerate(("a.csv", "b.csv"))]
    (tmp_path / "old").rename(tmp_path / "new")
    prepare(*files, page=Step.DATA)
    assert '"a.csv" is no longer in' in page_says(user)
    with user.answering(tmp_path / "new" / "a.csv"):
        user.click("Locate…")
    user.wait()
    assert shown_rows(user) == [["0", "0"], ["1", "0"]]


def test_replacing_a_file_keeps_its_steps_and_names_new_codes(user, prepare, tmp_path):
    steps = (Filter((OneOf("x", (1,)),)),)
    document = prepare(csv(tmp_path / "a.csv", x=[1, 2], y=0), steps=steps, page=Step.DATA)
    with user.answering(csv(tmp_path / "b.csv", x=[1, 2, 1, 5], y=0).path):
        user.click("Replace…")
    assert '"x" (New: 5)' in page_says(user)
    assert (document.analysis.data.steps, len(shown_rows(user))) == (steps, 4)
    assert user.control("Rows").model().headerData(1, Qt.Orientation.Vertical) == "✕ 2"
    user.click("Remove")
    assert not shown_rows(user)


def test_a_large_file_shows_its_first_rows_but_a_dialog_lists_every_code(user, prepare, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.data.profiling.catalogue._MOST_BYTES_IN_FULL", 0)
    prepare(csv(tmp_path / "a.csv", state=[1] * 299_000 + [2] * 1000, other="a good many words of text " * 2))
    assert len(cells(user.control("Values"))) == 1
    dialog = step_on(user, "state", "Keep some rows")
    tick(dialog.control("Condition: 1: values"), "2", "Keep")
    dialog.confirm()
    user.click("1  Data")
    user.wait()
    user.click("Show every row of the columns in use")
    assert user.control("Rows").model().rowCount() == 300_000


def test_every_control_has_a_name(user, prepare, tmp_path):
    def nameless(parent):
        kinds = (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit)
        controls = [each for kind in kinds for each in parent.findChildren(kind) if each.isVisible()]
        focusable = [
            each for each in controls if each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
        ]
        return [each for each in focusable if not (each.accessibleName() or getattr(each, "text", str)())]

    prepare(csv(tmp_path / "a.csv", date=days("2024-01-01", 30), calls=range(30), x=[1, 2] * 15))
    assert not nameless(user.window.workbench.prepare_page)
    select(user.control("Columns"), "x")
    for action in [each for each in user.control("Add a step").menu().actions() if each.text()][:-1]:
        dialog = step_from_menu(user, action.text().removesuffix("…"))
        assert not nameless(dialog.window), action.text()
        dialog.window.reject()


def test_a_join_follows_the_media_weeks_and_can_be_edited_and_removed(user, prepare, tmp_path):
    document = prepare(csv(tmp_path / "a.csv", date=days("2024-01-07", 21), calls=20), page=Step.DATA)
    media = csv(tmp_path / "m.csv", **{"Week ending": days("2024-01-13", 2, "7D")}, points=[70, 140])
    with user.answering(media.path, "wizard"):
        user.click("Join media figures…")
    InDialog(user).confirm()
    weeks = [["2024-01-07", "140", "0", "70"], ["2024-01-14", "140", "0", "140"], ["2024-01-21", "140", "0", ""]]
    assert shown_rows(user) == weeks
    user.click("Edit the join…")
    dialog = InDialog(user)
    dialog.click("Other settings")
    dialog.click("Earlier and later dates")
    dialog.confirm()
    assert shown_rows(user)[-1][-1] == "0"
    user.click("Remove")
    assert [type(step) for step in document.analysis.data.steps] == [SumPeriods]


def test_88_days_are_pointed_out_and_become_zero_before_the_outcome(user, prepare, tmp_path):
    prepare(csv(tmp_path / "a.csv", days=[*range(1, 31), *[88] * 70], id=range(100)))
    dialog = step_on(user, "days", "Define an outcome")
    dialog.choose("Condition: 1: test", "is at least")
    dialog.type("Condition: 1: limit", "14")
    assert "88, which may mean zero" in dialog.says()
    dialog.confirm()
    dialog = step_on(user, "days", "Label or merge codes")
    write(dialog.control("Codes"), "88", "Label", "0")
    dialog.confirm()
    select(user.control("Columns"), "outcome")
    assert [row[:2] for row in cells(user.control("Values"))] == [["No", "83"], ["Yes", "17"]]


def test_columns_that_only_some_files_have_are_named(user, prepare, tmp_path):
    files = csv(tmp_path / "a.csv", SEX=[1, 2], age=30), csv(tmp_path / "b.csv", SEXVAR=[1, 2], Age=40)
    prepare(*files, page=Step.DATA)
    assert 'Only some files have "SEX" and "SEXVAR".' in page_says(user)


def test_a_replacement_named_after_another_year_does_not_take_the_old_one(user, prepare, tmp_path):
    files = [csv(tmp_path / f"s{year}.csv", {"year": year}, x=[1, 2], y=year) for year in (2020, 2021, 2022)]
    document = prepare(*files[:2], page=Step.DATA)
    with user.answering(files[2].path):
        user.click("Replace…")
    InDialog(user).confirm()
    assert document.analysis.data.files == (files[2], files[1])


def test_a_column_is_computed_and_two_groups_are_crossed(user, prepare, tmp_path):
    prepare(csv(tmp_path / "a.csv", cases=[10, 30], people=[2000, 3000], sex=["F", "M"], area=["N", "N"]))
    dialog = step_on(user, "cases", "Compute a column")
    dialog.choose("Columns: add", "people")
    dialog.choose("Compute", "The ratio")
    dialog.choose("Give it", "Per 1,000")
    dialog.confirm()
    assert [row[0] for row in cells(user.control("Values"))] == ["5", "10"]
    dialog = step_on(user, "sex", "Cross two groups")
    dialog.choose("Groups: add", "area")
    dialog.confirm()
    assert [row[0] for row in cells(user.control("Values"))] == ["F, N", "M, N"]
    assert [row[0] for row in cells(user.control("Columns"))][-2:] == ["cases ÷ people", "sex by area"]


def test_each_question_offers_only_its_own_steps(user, prepare, tmp_path):
    document = prepare(csv(tmp_path / "a.csv", x=[1, 2], y=0))
    offered = {}
    for name, question in QUESTIONS.items():
        document.change(with_model(document.analysis, question.blank), "question")
        offered[name] = {action.text() for action in user.control("Add a step").menu().actions()}
    assert {"Count a call log…", "Join media figures…"} <= offered["counts"] - offered["survey"]
    assert {"Define an outcome…", "Cross two groups…"} <= offered["survey"] - offered["counts"]


def test_only_a_file_of_a_new_layout_meets_the_wizard(user, prepare, tmp_path):
    document = prepare(csv(tmp_path / "a.csv", x=[1, 2], y=0), page=Step.DATA)
    alike, unlike = csv(tmp_path / "b.csv", x=[3, 4], y=0), csv(tmp_path / "c.csv", x=[5, 6], z=0)
    with user.answering([alike.path, unlike.path], "wizard"):
        user.click("Add files…")
    wait_until(lambda: len(document.analysis.data.files) == 3)


def test_blanks_can_be_labelled_zero(user, prepare, tmp_path):
    prepare(csv(tmp_path / "a.csv", points=[120, None, None, 80], week=range(4)))
    dialog = step_on(user, "points", "Label or merge codes")
    write(dialog.control("Codes"), "(blank)", "Label", "0")
    dialog.confirm()
    assert cells(user.control("Values"))[0][:2] == ["0", "2"]


def test_dates_doubled_by_markets_are_first_offered_one_model(user, prepare, tmp_path):
    document = prepare(csv(tmp_path / "a.csv", date=days("2024-01-01", 2) * 2, market=[*"NNSS"], calls=[1, 2, 3, 5]))
    document.change(with_model(document.analysis, Counts("calls", "date")), "question")
    step_from_menu(user, "Resolve doubled dates").confirm()
    assert document.analysis.counts.markets == "market"
    assert cells(user.control("Rows accounted for"))[-1][-1] == "4"


def test_markets_are_not_resolved_by_keeping_the_last(user, prepare, tmp_path):
    file = csv(tmp_path / "a.csv", date=days("2024-01-01", 2) * 2, market=[*"NNSS"], calls=[10, 20, 30, 41])
    document = prepare(file)
    dialog = step_from_menu(user, "Resolve doubled dates")
    dialog.choose("The rows of a date are", "One series")
    dialog.confirm()
    assert (document.analysis.data.steps[0].action, document.analysis.data.steps[0].sums) == ("sum", ("calls",))
