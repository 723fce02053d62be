"""The Word briefing: findings, caveats, key figures, methods and key tables, all in Word's own styles."""

import io
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches, Pt, RGBColor

from engine import __version__
from engine.export.briefing_tables import NOTE, TABLE_NUMBER, TABLE_TEXT, add_tables
from engine.export.drawing import titled
from engine.export.run_record import messages, preparation, provenance, title_of
from engine.results.figures import Figure
from engine.results.formats import printable, with_minus_signs
from engine.results.report import Report, Results
from engine.work import Work

_WIDTH, _TALLEST_FIGURE = 6.5, 7.8  # In inches, between the margins of A4 or Letter.


def briefing_bytes(results: Results, draw: Callable[[Figure, Report], bytes], work: Work) -> bytes:
    """`draw` gives a figure as a PNG."""
    work.label = "Writing the briefing"
    report, document = results.report, _blank_document(title_of(results))
    _section(document, "Findings", report.findings, "List Bullet")
    _section(document, "Caveats", messages(results, failed=True) or ["None of the checks failed."], "List Bullet")
    figures = [titled(figure, results.analysis.figure_titles) for figure in report.figures if figure.key]
    for number, figure in enumerate(figures, 1):
        work.progress((number - 1) / len(figures))
        if number == 1:
            document.add_heading("Figures")
        _add_figure(document, number, figure, draw(figure, report))
    if results.parts:
        document.add_heading("Findings for each part")
        for name, part in results.parts.items():
            _section(document, name, part.findings, "List Bullet", level=2)
    _section(document, "Methods", report.methods.split("\n\n"))
    _section(document, "How the data were prepared", preparation(results), "List Number", level=2)
    _section(document, "What was done", messages(results, failed=False), "List Bullet", level=2)
    _section(document, "Software and inputs", [": ".join(pair) for pair in provenance(results)], NOTE, level=2)
    add_tables(document, [report.table(name) for name in report.key_tables], work)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _blank_document(title: str) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.comments = printable(title)[:255], ""
    about.author = about.last_modified_by = f"Driftline {__version__}"
    about.created = about.modified = datetime.now(UTC)
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches(1)
    styles = document.styles
    styles["Normal"].font.name, styles["Normal"].paragraph_format.space_after = "Calibri", Pt(8)
    styles["Caption"].font.size, styles["Caption"].font.color.rgb = Pt(10), RGBColor(0x1F, 0x3A, 0x5F)
    styles["Caption"].paragraph_format.space_before = Pt(10)
    styles["Caption"].paragraph_format.keep_with_next = True
    for name, before, after in ((TABLE_TEXT, 1, 1), (TABLE_NUMBER, 1, 1), (NOTE, 3, 3)):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = styles["Normal"], Pt(9)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1
    styles[TABLE_NUMBER].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    document.add_heading(printable(title), 0)
    return document


def _section(
    document: Document, heading: str, paragraphs: Sequence[str], style: str = "Normal", level: int = 1
) -> None:
    if any(paragraphs):
        document.add_heading(printable(heading), level)
        for paragraph in paragraphs:
            document.add_paragraph(printable(with_minus_signs(paragraph)), style)


def _add_figure(document: Document, number: int, figure: Figure, png: bytes) -> None:
    """The picture carries its own title, so the caption below goes on to how to read it."""
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    picture = paragraph.add_run().add_picture(io.BytesIO(png), Inches(_WIDTH))
    if picture.height > Inches(_TALLEST_FIGURE):
        picture.width = Inches(_WIDTH * _TALLEST_FIGURE / picture.height.inches)
        picture.height = Inches(_TALLEST_FIGURE)
    described = picture._inline.docPr  # python-docx has no call for alternative text.
    described.set("title", printable(figure.title))
    described.set("descr", printable(f"{figure.title}. {figure.caption}"))
    caption = document.add_paragraph(style="Caption")
    caption.paragraph_format.keep_with_next, caption.paragraph_format.space_before = False, Pt(0)
    caption.add_run(f"Figure {number}. ")
    caption.add_run(printable(figure.caption)).bold = False
