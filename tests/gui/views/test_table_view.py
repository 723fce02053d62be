import io
import json
from datetime import datetime

import lxml.html
import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPoint, Qt
from PySide6.QtWidgets import QLineEdit

from engine.export.json_results import json_bytes
from engine.export.workbook import workbook_bytes
from engine.results.report import Report, Results
from engine.results.tables import Column, Table
from engine.work import Work
from tests.export.sample_results import SHOWN, report, results


@pytest.mark.parametrize("table", report().tables, ids=lambda table: table.name)
def test_the_screen_the_workbook_and_the_json_hold_the_same_numbers(go_to, table):
    model = go_to(f"table:{table.name}").model
    sheet = openpyxl.load_workbook(io.BytesIO(workbook_bytes(results(), Work())))[table.name.title()]
    for row, record in enumerate(json.loads(json_bytes(results()))["tables"][table.name]):
        for place, column in enumerate(table.columns):
            value, cell = record[column.name], sheet.cell(4 + row, 1 + place).value
            shown = model.data(model.index(row, place))
            if value is None:
                assert (shown, cell) in (("", None), ("∞", "∞"))
            elif column.kind in ("date", "datetime"):
                assert cell == datetime.fromisoformat(value)
                assert shown == f"{cell.day} {cell:%b %Y}" + f" {cell:%H:%M}" * (column.kind == "datetime")
            elif column.kind == "month":
                assert (cell.year + (cell.month - 1) / 12, shown) == (pytest.approx(value), f"{cell:%b %Y}")
            elif column.kind not in ("text", "flag"):
                assert cell == value * (100 if column.kind == "points" else 1)
                figures = float(shown.strip("<%").replace(",", "").replace("−", "-"))
                last_place = 10.0 ** -len(shown.rstrip("%").partition(".")[2])
                expected = max(cell, 0.001) if column.kind == "p_value" else cell * (100 if "%" in shown else 1)
                assert abs(figures - expected) <= last_place / 2


def test_a_copied_table_pastes_as_cells_and_its_labels_stay_text(go_to, qtbot, qapp):
    table = go_to("table:effects")
    assert tuple(table.model.data(table.model.index(row, 0)) for row in range(7)) == SHOWN
    table.copy_button.click()
    qtbot.waitUntil(lambda: bool(qapp.clipboard().text()))
    lines = [line.split("\t") for line in qapp.clipboard().text().splitlines()]
    assert (lines[0][:2], lines[1][:2], lines[3][7]) == (["Group", "Odds ratio"], ["'=1+1", "1.62"], "8.2")
    rows = lxml.html.fromstring(qapp.clipboard().mimeData().html()).findall(".//tr")[1:]
    assert tuple(row[0].text for row in rows) == SHOWN
    assert {row[0].get("style") for row in rows} == {r"mso-number-format:\@"}
    assert [float(row[1].get("x:num")) for row in rows] == report().table("effects")["odds_ratio"].tolist()


def test_a_selected_block_is_copied_alone(go_to, qtbot, qapp):
    table = go_to("table:effects")
    block = QItemSelection(table.model.index(1, 1), table.model.index(2, 2))
    table.grid.selectionModel().select(block, QItemSelectionModel.SelectionFlag.Select)
    table.copy_button.click()
    qtbot.waitUntil(lambda: qapp.clipboard().text() == "2.71\t2.09\n1.82\t1.40\n")


def test_a_heading_sorts_up_then_down_then_not_at_all(view, go_to, qtbot):
    share = Column("share", "Share", "percent", 1)
    columns = [Column("age", "Age", "text"), share, *share.limits(0.95), Column("remark", "Remark", "text")]
    rows = {"age": ["10-14", "5-9", "<5"], "share": [0.2, None, 0.1], "lower": [0.19, None, 0.09], "upper": 0.21}
    found = results(Report((Table.of("ages", "Ages", "answers", columns, [rows]),)))
    view.show_results(found)
    table = go_to("table:ages")
    header, model = table.grid.horizontalHeader(), table.model
    assert [model.data(model.index(0, place)) for place in range(model.columnCount())] == [
        "10-14",
        "20.0% (19.0 to 21.0)",
    ]

    def after_clicking(place):
        middle = QPoint(header.sectionViewportPosition(place) + header.sectionSize(place) // 2, 8)
        qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=middle)
        view.show_results(found)
        go_to("table:ages")
        return [model.data(model.index(row, 0)) for row in range(3)]

    assert after_clicking(0) == ["<5", "5-9", "10-14"]
    assert after_clicking(1) == ["<5", "10-14", "5-9"]
    assert after_clicking(1) == ["10-14", "<5", "5-9"]
    assert after_clicking(1) == ["10-14", "5-9", "<5"]
    table.grid.setCurrentIndex(model.index(0, 0))
    qtbot.keyClick(table.grid, Qt.Key.Key_Space)
    assert model.data(model.index(0, 0)) == "<5"


def test_rows_grow_for_a_sentence_and_shrink_again(view, go_to):
    def row_height(text):
        table = Table.of("words", "Words", "answers", [Column("text", "Text", "text")], [{"text": text}])
        view.show_results(results(Report((table,))))
        return go_to("table:words").grid.rowHeight(0)

    before, tall, after = map(row_height, ("Short", "Rather long. " * 30, "Short"))
    assert before == after < tall


def test_a_name_is_changed_in_its_cell(view, go_to, qtbot, document):
    columns = [
        Column("variable", "Variable", "text", named="columns"),
        Column("level", "Group", "text", named="groups"),
    ]
    raw = Table.of("t", "", "answers", columns, [{"variable": "a_b", "level": "F"}])
    view.show_results(Results(document.analysis, Report((raw,)), (), {}))
    table = go_to("table:t")
    table.grid.setCurrentIndex(table.model.index(0, 1))
    qtbot.keyClick(table.grid, Qt.Key.Key_F2)
    qtbot.keyClicks(box := table.grid.findChild(QLineEdit), "Women")
    qtbot.keyClick(box, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: table.model.data(table.model.index(0, 1)) == "Women")
    assert document.analysis.words.groups == {"a_b": {"F": "Women"}}


def test_no_date_is_cut_short(view, go_to):
    weeks = np.datetime64("2022-07-04") + np.timedelta64(7, "D") * np.arange(300)
    table = Table.of("weeks", "", "answers", [Column("week", "Week", "date")], [{"week": weeks}])
    view.show_results(results(Report((table,))))
    grid = go_to("table:weeks").grid
    assert grid.columnWidth(0) >= max(grid.sizeHintForIndex(grid.model().index(row, 0)).width() for row in range(300))


def test_columns_of_detail_give_way_in_a_wide_table_until_they_are_asked_for(view, go_to):
    columns = [Column(f"c{place}", "Estimate", detail=place > 2) for place in range(20)]
    view.show_results(
        results(Report((Table.of("wide", "", "answers", columns, [{each.name: 1 for each in columns}]),)))
    )
    table = go_to("table:wide")
    header = table.grid.horizontalHeader()
    assert header.length() <= table.width()
    assert table.unfold.text() == f"Show {header.hiddenSectionCount()} more columns"
    table.unfold.click()
    assert (header.hiddenSectionCount(), table.unfold.isVisible()) == (0, False)


def test_row_labels_stay_in_view_while_a_wide_table_scrolls(view, go_to):
    columns = [Column("level", "Group", "text"), *(Column(f"in {year}", str(year)) for year in range(1990, 2030))]
    rows = {"level": [f"Group {number}" for number in range(60)]}
    view.show_results(results(Report((Table.of("wide", "", "answers", columns, [rows]),))))
    table = go_to("table:wide")
    assert not table.row_labels.isVisible()
    table.grid.horizontalScrollBar().setValue(700)
    table.grid.verticalScrollBar().setValue(25)
    corner = table.row_labels.indexAt(QPoint(5, 5))
    assert (table.row_labels.isVisible(), corner.data(), table.grid.rowAt(5)) == (True, "Group 25", 25)
