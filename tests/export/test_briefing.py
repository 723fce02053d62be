import io

import docx

from engine.export.briefing import briefing_bytes
from engine.export.briefing_tables import MOST_ROWS
from engine.export.run_record import today
from engine.results.report import Report
from engine.results.tables import Column, Table
from engine.work import Work
from gui.plots.images import figure_png
from tests.export.sample_results import SHOWN, answer, report, results


def briefing(of):
    return docx.Document(io.BytesIO(briefing_bytes(of, figure_png, Work())))


def test_it_holds_the_findings_figures_tables_caveats_and_methods(qapp):
    document = briefing(results(figure_titles={"forest": "Our <own> title"}))
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    assert [text for text, style in styles.items() if style == "Heading 1"] == [
        *("In more detail", "Tables", "Appendix: methods and checks")
    ]
    assert [styles[f"{label} had higher odds than the reference."] for label in SHOWN] == [
        "Title",
        *["List Bullet"] * 6,
    ]
    assert {"=Wave <3> is thin.", report().methods, "=Adjusted for <all> else."} <= set(styles)
    assert document.element.xpath("//wp:docPr/@descr") == [
        "Ratios <by> group. Bands & gaps.",
        "Our <own> title. A row a group.",
    ]
    (table,) = document.tables
    assert tuple(cell.text for cell in table.columns[0].cells[1:]) == SHOWN
    assert " ".join(cell.text for cell in table.rows[2].cells[1:]) == "2.71 2.09 3.52 0.064 1,234 27.1% 17.1 Yes"


def test_the_first_page_stands_alone_and_the_operators_checks_wait_for_the_appendix(qapp):
    document = briefing(results(answer()))
    texts = [each.text for each in document.paragraphs]
    second, appendix = (n for n, each in enumerate(document.paragraphs) if each.paragraph_format.page_break_before)
    assert texts[:second] == [
        *(f"=Smoking <2020> · {today()}", "=It brought 2,000 calls.", "Calls in 2024."),
        *(
            "",
            "Figure 1. By week.",
            "Bear in mind",
            "Two days have no calls.",
            "Also worth knowing",
            "Nothing else changed.",
        ),
    ]
    assert [[cell.text for cell in column.cells] for column in document.tables[0].columns] == [
        *(["Extra calls", "2,000", "1,500 to 2,500"], ["Cost of each", "=$2", ""])
    ]
    assert texts[texts.index("By channel") + 1] == "TV did most."
    assert "Mark the closed days." in texts[appendix:]
    assert ["SHA-256" in "".join(part) for part in (texts[:appendix], texts[appendix:])] == [False, True]
    footer = document.sections[0].footer.paragraphs[0]
    assert footer.text.startswith(f"Source: опрос.csv · {today()}")
    assert footer._p.xpath(".//@w:instr") == ["PAGE", "NUMPAGES"]


def test_an_estimate_and_its_interval_share_a_cell(qapp):
    document = briefing(results(answer()))
    assert [cell.text for cell in document.tables[1].rows[1].cells][2:] == ["1,230 (1,100 to 1,370)", "$1,000"]
    assert "Brackets hold 90% intervals." in [each.text for each in document.paragraphs]


def test_only_what_is_ticked_goes_in(qapp):
    ticks = {"figure:gap": False, "figure:forest": False, "figure:boxes": True, "table:weeks": False}
    document = briefing(results(answer(), briefing=ticks | {"table:weekdays": True}))
    assert document.element.xpath("//wp:docPr/@title") == ["Ratios <by> group", "Weekdays"]
    assert [each.text for each in document.paragraphs if each.text.startswith("Table ")] == [
        "Table 1. Calls by weekday"
    ]


def test_long_tables_are_cut_with_a_note_and_tall_figures_fit_a_page(qapp):
    document = briefing(results(report([f"Level {number}" for number in range(70)])))
    assert len(document.tables[0].rows) == MOST_ROWS + 1
    assert any("first 60 of 70 rows" in paragraph.text for paragraph in document.paragraphs)
    assert max(picture.height.inches for picture in document.inline_shapes) < 8


def test_each_parts_findings_and_failed_checks_are_given(qapp):
    quiet = Report(findings=("Nothing changed clearly.",))
    texts = [each.text for each in briefing(results(quiet, {"North": report(["c", "d"]), "South": quiet})).paragraphs]
    assert texts[texts.index("The answer for each") + 1].startswith("North. c had higher odds than the reference.")
    assert "North: =Wave <3> is thin." in texts


def test_a_minus_sign_cannot_be_parted_from_its_number():
    finding = "Ages 18-24 changed by -3.2 points (-4.3 to 0.1)."
    paragraph = briefing(results(Report(findings=(finding,)))).paragraphs[1]
    assert paragraph.text == "Ages 18-24 changed by −3.2 points (−4.3 to 0.1)."


def test_a_wide_table_turns_the_page_and_continues_with_its_labels():
    columns = [Column("group", "Group", "text"), *(Column(f"c{number}", f"Estimate{number}") for number in range(24))]
    table = Table.of(
        "wide", "Wide", "answers", [*columns, Column("se", "Standard error", detail=True)], [{"group": "a"}]
    )
    document = briefing(results(Report((table,), key_tables=("wide",))))
    headings = [[cell.text for cell in each.rows[0].cells] for each in document.tables]
    assert [each[0] for each in headings] == ["Group"] * 3
    assert [title for each in headings for title in each[1:]] == [column.title for column in columns[1:]]
    assert [each.page_width > each.page_height for each in document.sections] == [False, True, False]
