"""The briefing's styles, footer and page set-up. All are Word's own, so that a department's template can restyle it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import chain

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENTATION
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Pt, RGBColor

from engine import __version__
from engine.export.briefing_tables import GRID, INDENT, NOTE, TABLE_NUMBER, TABLE_TEXT
from engine.export.run_record import CARD, NAVY
from engine.results.formats import printable, with_minus_signs
from engine.results.report import KeyNumber

DATELINE, _KEY_LABEL, _KEY_NUMBER = "Dateline", "Key Label", "Key Number"

_MUTED = "555C66"
# Size, colour, boldness, and the space before and after, in points.
_STYLES = {
    "Normal": (10.5, None, False, 0, 8),
    "Title": (18, NAVY, True, 0, 4),
    "Subtitle": (11, _MUTED, False, 0, 10),
    "Heading 1": (14, NAVY, True, 16, 4),
    "Heading 2": (11.5, NAVY, True, 10, 3),
    "Caption": (9.5, NAVY, True, 12, 6),
    "List Bullet": (10.5, None, False, 0, 4),
    "Footer": (8.5, _MUTED, False, 0, 0),
    DATELINE: (10, _MUTED, False, 0, 6),
    _KEY_LABEL: (9, _MUTED, False, 4, 4),
    _KEY_NUMBER: (14, NAVY, True, 0, 0),
    TABLE_TEXT: (9, None, None, 0.5, 0.5),
    TABLE_NUMBER: (9, None, None, 0.5, 0.5),
    NOTE: (8.5, _MUTED, False, 3, 3),
}
_GUTTERS = f'<w:tblBorders {nsdecls("w")}><w:insideV w:val="single" w:sz="48" w:color="FFFFFF"/></w:tblBorders>'


def blank_document(title: str, footer: str) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.comments = printable(title)[:255], ""
    about.author = about.last_modified_by = f"Driftline {__version__}"
    about.created = about.modified = datetime.now(UTC)
    _set_styles(document)
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches(1)
    line = page.footer.paragraphs[0]
    line.add_run(printable(footer))
    for words, field in ((" · Page ", "PAGE"), (" of ", "NUMPAGES")):  # python-docx has no call for a field.
        line.add_run(words)
        line._p.append(
            parse_xml(f'<w:fldSimple {nsdecls("w")} w:instr="{field}"><w:r><w:t>1</w:t></w:r></w:fldSimple>')
        )
    return document


def _set_styles(document: Document) -> None:
    styles = document.styles
    styles["Normal"].font.name = "Calibri"
    for name, (size, colour, bold, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        for unwanted in style.element.xpath(".//w:pBdr | .//w:contextualSpacing | w:rPr/w:spacing"):
            unwanted.getparent().remove(unwanted)
        font, spacing = style.font, style.paragraph_format
        font.size, font.bold, font.italic = Pt(size), bold, False
        font.color.rgb = colour and RGBColor.from_string(colour)
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
        spacing.widow_control = True
    for stripe in styles[GRID].element.xpath(".//w:shd"):  # Paler than Word's own.
        stripe.attrib.clear()
        stripe.attrib.update({qn("w:val"): "clear", qn("w:fill"): CARD})
    styles["Caption"].paragraph_format.keep_with_next = True
    styles[TABLE_TEXT].paragraph_format.left_indent = Inches(INDENT)
    styles[TABLE_NUMBER].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT


def start_section(document: Document, sideways: bool) -> None:
    """On a new page, which is turned from the last one's way."""
    page = document.add_section()
    page.orientation = WD_ORIENTATION.LANDSCAPE if sideways else WD_ORIENTATION.PORTRAIT
    page.page_width, page.page_height = page.page_height, page.page_width
    page.top_margin, page.bottom_margin = map(Inches, (0.5, 0.8) if sideways else (1, 1))


def add_key_numbers(document: Document, rows: Sequence[Sequence[KeyNumber]]) -> None:
    if not rows:
        return
    across = len(rows[0])
    grid = document.add_table(3 * len(rows), across)
    grid._tbl.tblPr.find(qn("w:tblLook")).addprevious(parse_xml(_GUTTERS))
    for place, number in enumerate(chain(*rows)):
        lines = ((number.label, _KEY_LABEL), (number.value, _KEY_NUMBER), (number.detail, _KEY_LABEL))
        for row, (text, style) in enumerate(lines, 3 * (place // across)):  # A row each, so that the numbers line up.
            cell = grid.cell(row, place % across)
            cell._tc.get_or_add_tcPr().append(parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:fill="{CARD}"/>'))
            cell.paragraphs[0].text, cell.paragraphs[0].style = printable(with_minus_signs(text)), style
