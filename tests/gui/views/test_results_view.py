from dataclasses import replace

from PySide6.QtCore import Qt

from engine.results.report import Report
from tests.export.sample_results import SHOWN, report, results


def titles(sheet):
    return [figure.title.text() for figure in sheet.figures if figure.isVisible()]


def test_it_opens_on_the_findings_with_failed_checks_and_key_figures(view):
    passage = view.findings.passage
    assert [label.text() for label in passage.paragraphs] == [
        f"{each} had higher odds than the reference." for each in SHOWN
    ]
    assert {label.textFormat() for label in passage.paragraphs} == {Qt.TextFormat.PlainText}
    assert [label.text() for label in passage.notes] == ["Check: =Wave <3> is thin."]
    assert titles(view.findings) == ["Ratios <by> group", "Constant effects"]
    view.tabs.setCurrentIndex(view.tabs.count() - 1)
    assert view.methods.passage.paragraphs[0].text() == report().methods


def test_new_results_keep_the_readers_place(view, go_to):
    table = go_to("Checks", "Table: Observed and fitted calls")
    table.grid.verticalScrollBar().setValue(120)
    view.show_results(results(report(periods=300)))
    assert (table.isVisible(), table.model.rowCount(), table.grid.verticalScrollBar().value()) == (True, 300, 120)
    view.show_results(results(Report(findings=("Only this.",))))
    assert view.findings.passage.paragraphs[0].isVisible()


def test_the_findings_scroll_back_after_a_preview(view, qtbot):
    bar = view.findings.verticalScrollBar()
    qtbot.waitUntil(lambda: bar.maximum() > 300)
    bar.setValue(300)
    view.show_preview(Report(report().tables))
    qtbot.waitUntil(lambda: bar.value() == 0)
    view.show_results(results())
    qtbot.waitUntil(lambda: bar.value() == 300)


def test_next_steps_through_a_section_and_starts_again(view, go_to):
    figure = go_to("Model", "Figure: Constant effects")
    view.chooser.next.click()
    assert (figure.isVisible(), view.detail.table.isVisible()) == (False, True)
    view.chooser.next.click()
    assert (figure.isVisible(), view.detail.table.isVisible()) == (True, False)


def test_a_part_can_be_chosen_and_stays_chosen(view):
    repeated = results(Report(findings=("Compared.",)), {"North": report(["n"]), "<South>": report(["s"])})
    assert not view.parts.isVisible()
    view.show_results(repeated)
    view.parts.setCurrentText("<South>")
    view.show_results(repeated)
    assert view.findings.passage.paragraphs[0].text().startswith("s had")


def test_previews_are_drawn_in_place_and_cannot_be_copied(view):
    view.clear()
    view.show_preview(Report(report().tables))
    assert view.findings.table.isVisible()
    view.show_preview(report(times=12))
    figure = view.findings.figures[0]
    box = figure.canvas.boxes[1]
    view.show_preview(report(times=18))
    assert (figure.canvas.boxes[1], len(box.cell.panel.traces[0].rows)) == (box, 18)
    assert not figure.copy_button.isEnabled()
    view.end_preview()
    assert titles(view.findings) == []


def test_a_slow_rerun_updates_the_figure_in_view_and_a_quick_one_does_not(view, go_to, qtbot):
    canvas = go_to("Answers", "Figure: All groups").canvas
    view.show_preview(report(["a", "b"]))
    assert len(canvas.page.drawing.panels[0].named) == 7
    qtbot.waitUntil(lambda: [each.label for each in canvas.page.drawing.panels[0].named] == ["a", "b"])
    view.end_preview()
    assert len(canvas.page.drawing.panels[0].named) == 7


def test_stale_results_cannot_be_copied_or_saved(view, go_to, qtbot, qapp, worker):
    qapp.clipboard().setText("untouched")
    view.set_stale(True)
    figure = go_to("Model", "Figure: Constant effects")
    qtbot.keyClick(figure.canvas, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    table = go_to("Model", "Table: Odds ratios")
    qtbot.keyClick(table.grid, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert (worker.busy, qapp.clipboard().text()) == (False, "untouched")
    assert not any(each.isEnabled() for each in (figure.save_button, view.findings.passage.copy_button))
    view.set_stale(False)
    qtbot.keyClick(table.grid, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    qtbot.waitUntil(lambda: qapp.clipboard().text().startswith("Group\tOdds ratio"))


def test_a_title_can_be_edited_and_restored(view, go_to, qtbot):
    field, edits = go_to("Model", "Figure: Constant effects").title, []
    view.title_edited.connect(lambda *edit: edits.append(edit))
    field.selectAll()
    qtbot.keyClicks(field, "Age <5")
    view.show_results(results(replace(report(), findings=())))
    qtbot.keyClick(field, Qt.Key.Key_Return)
    assert view.chooser.entries.currentText() == "Figure: Age <5"
    field.selectAll()
    qtbot.keyClick(field, Qt.Key.Key_Delete)
    qtbot.keyClick(field, Qt.Key.Key_Return)
    assert (edits, field.text()) == ([("forest", "Age <5"), ("forest", "")], "Constant effects")
    view.set_titles({"forest": "From the file"})
    assert field.text() == "From the file"
