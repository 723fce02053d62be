"""The Word briefing: a first page that stands alone, then what the user ticked, then the methods."""

import io
import math
from collections.abc import Callable, Sequence
from itertools import count

from docx.document import Document
from docx.shared import Inches, Pt

from engine.export.briefing_pages import DATELINE, add_key_numbers, blank_document, start_section
from engine.export.briefing_tables import NOTE, SIDEWAYS, UPRIGHT, add_tables, needs_turned_page
from engine.export.run_record import (
    CAVEATS,
    FURTHER,
    key_number_rows,
    lead_figure,
    messages,
    preparation,
    provenance,
    title_of,
    today,
)
from engine.results.figures import Figure
from engine.results.formats import printable, with_minus_signs
from engine.results.report import Report, Results
from engine.work import Work

_PAGE_HEIGHT, _TALLEST_FIGURE, _LEAST_FIGURE = 9.0, 7.6, 3.0  # In inches.
_MOST_NOTES = 15  # Fifty regions would fill pages.


def briefing_bytes(results: Results, draw: Callable[[Figure, Report], bytes], work: Work) -> bytes:
    """`draw` gives a figure as a PNG."""
    work.label = "Writing the briefing"
    report, lead = results.report, lead_figure(results)
    document = blank_document(title_of(results), " · ".join(filter(None, [report.source_line, today()])))
    waiting = {figure.name: figure for figure in report.figures if results.in_briefing(figure, report)}
    total, numbers = len(waiting), count(1)

    def add_figures(names: Sequence[str], tallest: float = _TALLEST_FIGURE) -> None:
        for figure in (waiting.pop(name) for name in names if name in waiting):
            work.progress(1 - (len(waiting) + 1) / total)
            _add_figure(document, next(numbers), figure, draw(figure, report), tallest)

    _add_answer(document, results)
    add_figures([lead.name] if lead else [], max(_room_for_figure(report, []), _LEAST_FIGURE))
    further, drawn = report.further_findings, sum(picture.height.inches for picture in document.inline_shapes)
    early = further if _room_for_figure(report, further) >= drawn else []
    _section(document, CAVEATS, report.caveats, "List Bullet", level=2)
    _section(document, FURTHER, early, "List Bullet", level=2)

    first_page = len(document.paragraphs)
    in_topics = {name for topic in report.topics for name in topic.figures}
    loose = [name for name in waiting if name not in in_topics]
    parts = [("In more detail", further[len(early) :], [name for name in loose if waiting[name].key])]
    parts += [(topic.title, list(topic.findings), list(topic.figures)) for topic in report.topics]
    for heading, findings, figures in (*parts, ("More charts", [], loose)):
        if findings or waiting.keys() & figures:
            document.add_heading(printable(heading))
            _paragraphs(document, findings, "List Bullet")
            add_figures(figures)
    if results.parts:
        _add_each_answer(document, results)
    _add_tables_and_appendix(document, results, work)
    second_page = document.paragraphs[first_page]
    second_page.paragraph_format.page_break_before = bool(second_page.text)  # A blank one ends a section.
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _add_answer(document: Document, results: Results) -> None:
    report = results.report
    document.add_paragraph(printable(f"{title_of(results)} · {today()}"), DATELINE)
    _paragraphs(document, report.findings[:1], "Title")
    _paragraphs(document, [report.scope], "Subtitle")
    add_key_numbers(document, key_number_rows(report))


def _add_each_answer(document: Document, results: Results) -> None:
    """A paragraph for each part, without the caveats that the first page gives for them all."""
    document.add_heading("The answer for each")
    for name, part in results.parts.items():
        own = [caveat for caveat in part.caveats if caveat not in results.report.caveats]
        sentences = (*part.findings[:1], *(f"{number.in_words}." for number in part.key_numbers), *own)
        paragraph = document.add_paragraph()
        paragraph.paragraph_format.keep_together = True
        paragraph.add_run(printable(f"{name}. "), "Strong")
        paragraph.add_run(printable(with_minus_signs(" ".join(sentences))))


def _room_for_figure(report: Report, findings: Sequence[str]) -> float:
    """What the first page's words and these findings leave, in inches."""
    headline = 0.32 * math.ceil(len("".join(report.findings[:1])) / 50)
    lines = sum(0.3 + math.ceil(len(text) / 95) for text in (report.scope, *report.caveats, *findings))
    lines += 2 * (bool(report.caveats) + bool(findings))
    return _PAGE_HEIGHT - 0.8 - headline - 1.0 * len(key_number_rows(report)) - 0.18 * lines


def _add_tables_and_appendix(document: Document, results: Results, work: Work) -> None:
    report = results.report
    ordered = dict.fromkeys([*map(report.table, report.key_tables), *report.tables])
    tables = [table for table in ordered if results.in_briefing(table, report)]
    if sideways := needs_turned_page(tables):
        start_section(document, sideways=True)
    if tables:
        document.add_heading("Tables")
        add_tables(document, tables, SIDEWAYS if sideways else UPRIGHT, work)
    if sideways:
        start_section(document, sideways=False)
    document.add_heading("Appendix: methods and checks").paragraph_format.page_break_before = not sideways
    _paragraphs(document, report.methods.split("\n\n"), "Normal")
    _section(document, "Checks for the analyst", messages(results, failed=True), "List Bullet", level=2)
    _section(document, "How the data were prepared", preparation(results), "List Number", level=2)
    done = messages(results, failed=False)
    rest = [f"The workbook's Methods sheet has all {len(done):,} notes."] * (len(done) > _MOST_NOTES)
    _section(document, "What was done", done[:_MOST_NOTES] + rest, "List Bullet", level=2)
    _section(document, "Software and inputs", ["\n".join(map(": ".join, provenance(results)))], NOTE, level=2)


def _section(document: Document, heading: str, paragraphs: Sequence[str], style: str, level: int) -> None:
    if any(paragraphs):
        document.add_heading(printable(heading), level)
        _paragraphs(document, paragraphs, style)


def _paragraphs(document: Document, paragraphs: Sequence[str], style: str) -> None:
    for paragraph in filter(None, paragraphs):
        document.add_paragraph(printable(with_minus_signs(paragraph)), style)


def _add_figure(document: Document, number: int, figure: Figure, png: bytes, tallest: float) -> None:
    """The picture carries its own title, so the caption below goes on to how to read it."""
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.paragraph_format.space_before, paragraph.paragraph_format.space_after = Pt(8), Pt(0)
    picture = paragraph.add_run().add_picture(io.BytesIO(png), Inches(UPRIGHT))
    if picture.height > Inches(tallest):
        picture.width = Inches(UPRIGHT * tallest / picture.height.inches)
        picture.height = Inches(tallest)
    described = picture._inline.docPr  # python-docx has no call for alternative text.
    described.set("title", printable(figure.title))
    sentences = (text.rstrip(".") + "." for text in (figure.title, figure.subtitle, figure.caption) if text)
    described.set("descr", printable(" ".join(sentences)))
    caption = document.add_paragraph(style="Caption")
    caption.paragraph_format.keep_with_next, caption.paragraph_format.space_before = False, Pt(0)
    caption.add_run(f"Figure {number}. ")
    caption.add_run(printable(figure.caption)).bold = False
