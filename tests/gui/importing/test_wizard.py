import pandas as pd
import pyreadstat
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QSpinBox, QWizard

from engine.reading.tables import read_table
from engine.recipe.reading import ColumnReading, Reading
from engine.work import Work
from gui.importing.wizard import ImportWizard
from gui.worker import Worker
from tests.reading.writers import write_xlsx, write_zip

NEXT, FINISH = QWizard.WizardButton.NextButton, QWizard.WizardButton.FinishButton
CALLS = "Quitline report\n\ndate,calls\n2024-01-01,20\n2024-01-02,31\n\n2024-01-03,45\nTotal,96\n"


class Importer:
    def __init__(self, qtbot, worker, path, reading):
        self.qtbot, self.path = qtbot, path
        self.wizard = ImportWizard(worker, path, reading)
        self.table, self.columns = self.wizard.table_page, self.wizard.columns_page
        qtbot.addWidget(self.wizard)
        self.wizard.show()
        self.wait()

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.wizard.session.busy, timeout=20_000)

    def click(self, button):
        button = self.wizard.button(button) if button in (NEXT, FINISH) else button
        assert button.isVisible() and button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.wait()

    def pick(self, options, text):
        assert options.isVisible()
        options.setCurrentIndex(options.findText(text, Qt.MatchFlag.MatchStartsWith))
        self.wait()

    def can(self, button):
        return self.wizard.button(button).isEnabled()

    def types(self):
        items = map(self.columns.columns.topLevelItem, range(self.columns.columns.topLevelItemCount()))
        return {item.text(0): item.text(1) for item in items}

    def finish(self):
        """The tables that its readings give."""
        if self.wizard.currentPage() is self.table:
            self.click(NEXT)
        self.click(FINISH)
        tables = (read_table(self.path, reading, None, Work()) for reading in self.wizard.readings())
        return [pd.DataFrame({name: column.values for name, column in each.columns.items()}) for each in tables]


@pytest.fixture
def worker(qapp):
    worker = Worker()
    yield worker
    worker.shut_down()


@pytest.fixture
def importing(qtbot, worker, tmp_path):
    def start(source, **reading):
        if isinstance(source, str | bytes):
            (tmp_path / "t.csv").write_bytes(source.encode() if isinstance(source, str) else source)
            source = tmp_path / "t.csv"
        return Importer(qtbot, worker, source, Reading(**reading))

    return start


def test_the_proposal_is_shown_and_saved_as_rules(importing):
    user = importing(CALLS)
    model = user.table.cells.model()
    margins = [model.headerData(row, Qt.Orientation.Vertical) for row in range(model.rowCount())]
    assert margins == ["1", "2", "3  header", "4", "5", "6  blank", "7", "8  total"]
    assert user.table.summary.text() == "3 rows and 2 columns."
    assert list(user.finish()[0]["calls"]) == [20, 31, 45]
    assert user.wizard.readings() == (Reading(header=("date", "calls")),)


def test_enter_goes_on_and_then_finishes(importing):
    user = importing(CALLS)
    for _ in range(2):
        user.qtbot.keyClick(user.wizard.focusWidget(), Qt.Key.Key_Return)
    assert user.wizard.result() == QWizard.DialogCode.Accepted


def test_the_end_of_the_table_can_be_changed(importing):
    user = importing(CALLS)
    user.pick(user.table.end, "At the first blank")
    assert user.table.summary.text() == "2 rows and 2 columns."
    user.qtbot.keyClicks(user.table.end_text, "2024-01-02")
    user.wait()
    assert list(user.finish()[0]["calls"]) == [20]


def test_the_header_can_be_moved_and_deepened(importing):
    user = importing("site,calls,calls\nname,men,women\nNorth,1,2\nSouth,3,4\n")
    user.table.header_row.setValue(1)
    user.wait()
    user.table.header_rows.setValue(1)
    user.wait()
    assert user.table.summary.text() == "3 rows and 3 columns."
    user.table.header_rows.setValue(2)
    user.wait()
    assert list(user.types()) == ["site name", "calls men", "calls women"]
    user.table.header_rows.setValue(1)
    user.table.header_row.setValue(2)
    user.wait()
    assert list(user.finish()[0]) == ["name", "men", "women"]


def test_a_header_on_a_blank_row_is_a_problem_that_can_be_undone(importing):
    user = importing(CALLS)
    user.table.header_row.setValue(2)
    user.wait()
    assert "No header can start on row 2" in user.table.question.problem.text()
    assert not user.can(NEXT)
    user.table.header_row.stepUp()
    user.wait()
    assert len(user.finish()[0]) == 3


def test_separator_and_encoding_can_be_changed(importing):
    user = importing("имя|n;m\nДа|1;2\nНет|3;4\n".encode("cp1251"))
    user.pick(user.table.encoding, "Cyrillic")
    user.pick(user.table.separator, "Bar")
    assert user.finish()[0].to_dict("list") == {"имя": ["Да", "Нет"], "n;m": ["1;2", "3;4"]}


def test_one_of_several_tables_can_be_chosen_and_is_shown_again_later(importing):
    text = "Men\nyear,n\n2019,5\n2020,6\n\nWomen\nyear,n\n2019,7\n2020,8\n"
    user = importing(text)
    user.pick(user.table.table, "Row 7")
    assert list(user.finish()[0]["n"]) == [7, 8]
    again = importing(text, header=("year", "n"), table=2)
    assert again.table.table.currentText().startswith("Row 7")
    again.click(again.table.stack_all)
    assert [list(frame["n"]) for frame in again.finish()] == [[7, 8], [5, 6]]


def test_sheets_are_stacked_in_order_with_the_date_order_that_one_of_them_proves(importing, tmp_path):
    months = {"Notes": [["About"]], "May": [["date", "n"], ["12/05/2024", 1], ["13/05/2024", 2]]}
    months["June"] = [["June calls"], ["date", "n"], ["01/06/2024", 3], ["02/06/2024", 4]]
    user = importing(write_xlsx(tmp_path / "t.xlsx", **months))
    assert user.table.sheet.currentText() == "May"
    assert [list(frame["date"].dt.month) for frame in user.finish()] == [[5, 5], [6, 6]]


def test_sheets_that_are_not_periods_are_stacked_only_if_ticked(importing, tmp_path):
    sheets = {name: [["date", "n"], ["2024-05-01", n], ["2024-05-02", n]] for n, name in enumerate(["Phone", "Web"])}
    path = write_xlsx(tmp_path / "t.xlsx", **sheets)
    assert len(importing(path).finish()) == 1
    user = importing(path)
    user.table.stack.setCurrentRow(0)
    user.qtbot.keyClick(user.table.stack, Qt.Key.Key_Space)
    user.wait()
    assert [list(frame["n"]) for frame in user.finish()] == [[0, 0], [1, 1]]


def test_a_file_in_an_archive_can_be_chosen(importing, tmp_path):
    user = importing(write_zip(tmp_path / "t.zip", {"one.csv": "a,b\n1,2\n", "two.csv": "a,b\n3,4\n"}))
    user.pick(user.table.member, "two.csv")
    assert list(user.finish()[0]["a"]) == [3]


def test_doubts_are_asked_about_before_finishing(importing):
    user = importing("date;calls\n03/04/2020;1.234\n04/04/2020;987\n")
    user.click(NEXT)
    assert "3 April 2020 or 4 March 2020. Which comes first?" in user.columns.question.problem.text()
    user.click(user.columns.question.answers["ambiguous_date"][1])
    assert not user.can(FINISH)
    user.click(user.columns.question.answers["ambiguous_number"][1])
    (frame,) = user.finish()
    assert (list(frame["date"].dt.month), list(frame["calls"])) == ([3, 4], [1234, 987])


def test_a_doubtful_column_can_be_left_unused_and_is_not_guessed(importing):
    user = importing("born,calls\n03/04/2020,20\n")
    user.click(NEXT)
    user.click(user.columns.skip)
    user.click(FINISH)
    assert user.wizard.readings()[0].columns == {}


def test_codes_are_proposed_as_a_category_and_types_can_be_changed(importing):
    user = importing("sex,age,seen\n" + "".join(f"{n % 2 + 1},{20 + n},{45000 + n}\n" for n in range(20)))
    user.click(NEXT)
    assert user.types() == {"sex": "Category", "age": "Number", "seen": "Number"}
    user.pick(user.columns.type, "Number")
    user.qtbot.keyClick(user.columns.columns, Qt.Key.Key_Down)
    user.pick(user.columns.type, "Date")
    assert '"age" is set to hold dates, but has "20"' in user.columns.question.problem.text()
    user.pick(user.columns.type, "Number")
    user.qtbot.keyClick(user.columns.columns, Qt.Key.Key_Down)
    user.pick(user.columns.type, "Date")
    assert user.columns.cells.model().index(0, 2).data() == "2023-03-15"
    assert user.finish()[0]["seen"].dtype.kind == "M"
    assert user.wizard.readings()[0].columns["sex"] == ColumnReading("number")


def test_value_labels_are_shown(importing, tmp_path):
    frame = pd.DataFrame({"sex": [1.0, 2.0]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels={"sex": {1: "Male", 2: "Female"}})
    user = importing(tmp_path / "t.sav")
    assert (user.types(), user.columns.cells.model().index(1, 0).data()) == ({"sex": "Category"}, "2 = Female")


@pytest.mark.parametrize(("data", "words"), [(b"", "is empty"), (b"a,b,c\n1,2,3\n4,5", "cut off")])
def test_a_file_that_cannot_be_read_says_why_and_goes_no_further(importing, data, words):
    user = importing(data)
    assert words in user.table.question.problem.text()
    assert not user.can(NEXT)


def test_cancelling_stops_the_read(qtbot, worker, tmp_path):
    (tmp_path / "t.csv").write_text(CALLS)
    wizard = ImportWizard(worker, tmp_path / "t.csv")
    qtbot.addWidget(wizard)
    wizard.show()
    assert wizard.progress.isVisible()
    wizard.reject()
    assert (worker.busy, wizard.readings()) == (False, ())


def test_every_control_has_a_name_a_tooltip_and_a_place_in_the_tab_order(importing, tmp_path):
    user = importing(CALLS)
    for page in (user.table, user.columns):
        kinds = (QAbstractButton, QAbstractItemView, QComboBox, QSpinBox)
        controls = [each for kind in kinds for each in page.findChildren(kind) if each.isVisible()]
        controls = [each for each in controls if each.focusPolicy() != Qt.FocusPolicy.NoFocus]
        assert len(controls) > 3
        assert all(each.accessibleName() and each.toolTip() for each in controls)
        assert all(each.focusPolicy() & Qt.FocusPolicy.TabFocus for each in controls)
        user.wizard.next()
    assert user.wizard.minimumSizeHint().width() <= 900 and user.wizard.minimumSizeHint().height() <= 480


def test_a_doubtful_header_is_asked_about(importing):
    user = importing("East,2010\nNorth,1750\nWest,2310\n")
    assert not user.can(NEXT)
    user.click(user.table.question.answers["ambiguous_header"][1])
    assert len(user.finish()[0]) == 3


def test_doubtful_times_and_totals_are_asked_about_in_turn(importing):
    rows = [
        f"{period},2019/20,{name},{share * budget}"
        for period, budget in ((1911, 2), (1912, 3), (2001, 7), (2002, 5))
        for name, share in (("TV", 50), ("Radio", 30), ("Print", 20))
    ]
    user = importing("\n".join(["period,Financial year,channel,spend", *rows]))
    user.click(NEXT)
    for code, answer in (("doubtful_time", 0), ("financial_year", 1), ("doubtful_totals", 1)):
        assert not user.can(FINISH)
        user.click(user.columns.question.answers[code][answer])
    assert str(user.finish()[0]["period"].iloc[-1].date()) == "2020-02-01"
    (reading,) = user.wizard.readings()
    assert (reading.columns["Financial year"].year_start, reading.totals) == (4, {"TV": False})


def test_numbered_halves_are_asked_about(importing):
    user = importing("period,calls\n2019-1,20\n2019-2,31\n2020-1,45\n2020-2,38\n")
    user.click(NEXT)
    assert not user.can(FINISH)
    user.click(next(each for each in user.columns.question.answers["doubtful_time"] if each.text() == "Ha&lves"))
    assert user.finish()[0]["period"].dt.month.tolist() == [1, 7, 1, 7]


@pytest.mark.parametrize(
    ("heading", "cells", "code", "answer", "first", "choice"),
    [
        ("Week", ["2024-01-06", "2024-01-13", "2024-01-20"], "week_ending", 0, "2024-01-06", {"ends": True}),
        ("Fiscal period", ["2021-01", "2021-02", "2021-05"], "financial_year", 2, "2020-07-01", {"year_start": 7}),
        ("t", ["20/01/01", "20/02/01", "20/03/01"], "ambiguous_date", 2, "2020-01-01", {"date_format": "year_first"}),
        ("t", ["2023-14", "2023-15", "2023-16"], "doubtful_time", 5, "2023-04-03", {"date_format": "iso_week"}),
        ("t", [f"2026-{m:02}-{y}" for y in (20, 21) for m in range(1, 13)], "years_as_days", 0, "2020-01-01", {}),
    ],
)
def test_a_question_about_time_is_settled_by_one_click(importing, heading, cells, code, answer, first, choice):
    user = importing(f"{heading},calls\n" + "".join(f"{cell},20\n" for cell in cells))
    user.click(NEXT)
    assert not user.can(FINISH)
    user.click(user.columns.question.answers[code][answer])
    assert user.finish()[0][heading][0] == pd.Timestamp(first)
    saved = user.wizard.readings()[0].columns[heading]
    assert {key: getattr(saved, key) for key in choice} == choice
