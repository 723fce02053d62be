from dataclasses import replace

from PySide6.QtCore import QPoint, Qt

from engine.common.problems import Note
from engine.results.report import KeyNumber, Report, Topic
from gui.views.contents import contents, failed_checks
from tests.export.sample_results import SHOWN, report, results
from tests.gui.user import wait_until

NOTES = (
    Note("thin", "2019 is thin.", severity="warning"),
    Note("down", "The line was down.", "counts.closed", "warning", caveat="Two days are missing."),
    Note("thin", "2020 is thin.", severity="warning"),
    Note("read", "Every row was read."),
)


def answered():
    plain = report(["a", "b", "c"])
    bands, lines, *others = plain.figures
    figures = (replace(lines, key=True, zero=True, log=False), replace(bands, key=False), *others)
    numbers = (KeyNumber("Smoke <now>", "13.8%", "95% interval: 13.1% to 14.5%"),) * 3
    topics = (Topic("By group", ("lines", "bands", "absent"), ("effects",), plain.findings[1:2]), Topic("Empty"))
    return replace(plain, figures=figures, key_numbers=numbers, scope="Adults.", topics=topics, notes=NOTES)


def outline(view):
    return [view.outline.item(row).text() for row in range(view.outline.count())]


def test_the_answer_its_numbers_and_its_charts_fit_the_first_screen(view, go_to):
    view.show_results(results(answered()))
    answer = go_to("answer")
    assert (answer.headline.text(), answer.caveats.plain) == (answered().findings[0], "Two days are missing.")
    assert answer.checks.text.text() == "2 things to check. 2019 is thin."
    assert [each.title.text() for each in answer.figures] == ["All groups", "Constant effects"]
    wait_until(lambda: 560 < answer.geometry().bottom() <= view.page.viewport().height(), 5)
    assert answer.checks.geometry().bottom() <= answer.height()


def test_everything_is_on_the_page_once_with_topics_before_the_technical_sections():
    entries = contents(answered())
    assert [each.outline for each in entries if each.outline] == [
        *("Answer", "By group", "More results", "The data", "Checks (2)", "Methods")
    ]
    items = [item for entry in entries for item in entry.items]
    assert len(items) == len(answered().figures) + len(answered().tables)
    sentences = [sentence for entry in entries for sentence in entry.paragraphs]
    assert sentences == [answered().findings[2], answered().findings[1], answered().methods, "Every row was read."]
    assert [[note.code for note in alike] for alike in failed_checks(answered())] == [["down"], ["thin", "thin"]]


def test_users_text_stays_text(go_to):
    text = go_to("passage:findings").text
    assert text.plain.split("\n\n") == [f"{each} had higher odds than the reference." for each in SHOWN[1:]]
    assert "&lt;b&gt;bold&lt;/b&gt; &amp; more" in text.text()


def test_the_outline_leads_to_blocks_that_are_built_only_then(view, go_to):
    go_to("answer")
    assert view.page.block("passage:methods") is None
    view.outline.setCurrentRow(outline(view).index("Methods"))
    wait_until(lambda: view.page.ready)
    assert 0 <= view.page.block("heading:methods").mapTo(view.page, QPoint()).y() < 30
    view.page.verticalScrollBar().setValue(0)
    assert view.outline.currentItem().text() == "Answer"


def test_new_results_and_previews_keep_the_readers_place(view, go_to, qtbot):
    table = go_to("table:series")
    table.grid.verticalScrollBar().setValue(120)
    place = table.mapTo(view.page, QPoint())
    view.show_preview(Report(report().tables))
    qtbot.waitUntil(lambda: "live table" in view.page.keys)
    view.show_results(results(report(list("abcdefghijklmnop"), periods=300)))
    wait_until(lambda: view.page.ready)
    assert (table.model.rowCount(), table.grid.verticalScrollBar().value()) == (300, 120)
    assert table.mapTo(view.page, QPoint()) == place
    view.show_results(results(Report(findings=("Only this.",))))
    wait_until(lambda: view.page.ready)
    assert (view.page.block("answer").headline.text(), view.page.verticalScrollBar().value()) == ("Only this.", 0)


def test_a_part_can_be_chosen_and_stays_chosen(view, go_to):
    repeated = results(Report(findings=("Compared.",)), {"North": report(["n"]), "<South>": report(["s"])})
    assert not view.parts.isVisible()
    view.show_results(repeated)
    assert go_to("answer").headline.text() == "Compared."
    view.parts.setCurrentText("<South>")
    view.show_results(repeated)
    assert go_to("answer").headline.text().startswith("s had")


def so_far(whole):
    return Report(whole.tables, whole.figures)


def test_a_new_answer_shows_at_once_and_stays_above_the_fit_so_far(view, go_to, qtbot):
    old = go_to("answer").headline.text()
    view.show_preview(Report(findings=("The new answer.",)))
    assert go_to("answer").headline.text() == "The new answer." and not go_to("answer").copy_button.isEnabled()
    view.show_preview(so_far(report()))
    qtbot.waitUntil(lambda: view.page.keys[:2] == ["answer", "live"])
    assert go_to("answer").headline.text() == "The new answer."
    view.end_preview()
    assert go_to("answer").headline.text() == old


def test_previews_are_drawn_in_place_and_cannot_be_copied(view, go_to):
    view.clear()
    view.show_preview(Report(report().tables))
    assert go_to("live table").isVisible()
    view.show_preview(so_far(report(times=12)))
    figure = go_to("figure:bands")
    box = figure.canvas.boxes[1]
    view.show_preview(so_far(report(times=18)))
    assert (go_to("figure:bands").canvas.boxes[1], len(box.cell.panel.traces[0].rows)) == (box, 18)
    assert not figure.copy_button.isEnabled()
    view.end_preview()
    assert view.page.keys == []


def test_a_slow_rerun_updates_the_figure_in_view_and_a_quick_one_does_not(view, go_to, qtbot):
    canvas = go_to("figure:lines").canvas
    view.show_preview(so_far(report(["a", "b"])))
    assert len(canvas.page.drawing.panels[0].traces) == 7
    qtbot.waitUntil(lambda: len(canvas.page.drawing.panels[0].traces) == 2)
    view.end_preview()
    assert len(go_to("figure:lines").canvas.page.drawing.panels[0].traces) == 7


def test_stale_results_cannot_be_copied_or_saved(view, go_to, qtbot, qapp, worker):
    qapp.clipboard().setText("untouched")
    view.set_stale(True)
    figure = go_to("figure:forest")
    qtbot.keyClick(figure.canvas, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    table = go_to("table:effects")
    qtbot.keyClick(table.grid, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert (worker.busy, qapp.clipboard().text()) == (False, "untouched")
    assert not any(each.isEnabled() for each in (figure.save_button, view.page.block("answer").copy_button))
    view.set_stale(False)
    qtbot.keyClick(table.grid, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    qtbot.waitUntil(lambda: qapp.clipboard().text().startswith("Group\tOdds ratio"))


def test_a_title_can_be_edited_and_restored(view, go_to, qtbot, document):
    title = go_to("figure:forest").title
    qtbot.mouseClick(title, Qt.MouseButton.LeftButton)
    qtbot.keyClicks(title.box, "Age <5")
    view.show_results(results(replace(report(), findings=())))
    go_to("figure:forest")
    qtbot.keyClick(title.box, Qt.Key.Key_Return)
    assert (document.analysis.figure_titles, go_to("figure:forest").title.text()) == ({"forest": "Age <5"}, "Age <5")
    qtbot.keyClick(title, Qt.Key.Key_F2)
    qtbot.keyClick(title.box, Qt.Key.Key_Delete)
    qtbot.keyClick(title.box, Qt.Key.Key_Return)
    assert (document.analysis.figure_titles, go_to("figure:forest").title.text()) == ({}, "Constant effects")


def test_ticks_are_saved_in_the_analysis_and_can_be_undone(view, go_to, document):
    view.show_results(results(answered()))
    go_to("figure:lines").zero.click()
    go_to("figure:lines").briefing.click()
    go_to("table:weekdays").briefing.click()
    assert document.analysis.briefing == {"figure:lines": False, "table:weekdays": True}
    assert (document.analysis.close_ups, go_to("figure:lines").figure.zero) == (("lines",), False)
    document.undo()
    assert not go_to("table:weekdays").briefing.isChecked()
