"""The workbook's first sheet, which is the briefing's first page, and links to the rest."""

from collections.abc import Sequence

from engine import __version__
from engine.export.drawing import drawing_of
from engine.export.excel.book import link, write
from engine.export.excel.chart_cells import ChartCells
from engine.export.excel.chart_sheet import COLUMNS, ChartSheet
from engine.export.excel.prose import ContentsEntry
from engine.export.run_record import CAVEATS, FURTHER, key_number_rows, lead_figure, title_of, today
from engine.results.formats import with_minus_signs
from engine.results.report import Report, Results
from engine.work import Work

_MOST_PANELS = 12  # More would bury the findings. They are on the sheet of charts.


def write_summary(
    page: ChartSheet, results: Results, cells: ChartCells, links: Sequence[ContentsEntry], work: Work
) -> None:
    report = results.report
    page.line(f"{title_of(results)} · {today()}", "Footnote")
    for headline in report.findings[:1]:
        page.line(with_minus_signs(headline), "Title")
    if report.scope:
        page.line(report.scope)
    _write_key_numbers(page, report)
    page.section(CAVEATS, report.caveats)
    page.row += 1
    if (figure := lead_figure(results)) and 0 < len((drawing := drawing_of(figure, report)).panels) <= _MOST_PANELS:
        page.add(drawing, cells, work)
        page.row -= 1
        page.line(figure.caption, "Footnote")
    page.section(FURTHER, report.further_findings)
    page.row += 1
    for entry in links:
        page.line(entry.title, "Link")
        link(page.sheet[f"A{page.row}"], entry.sheet)
    page.line(" · ".join(filter(None, [report.source_line, f"Made with Driftline {__version__}"])), "Footnote")
    page.finish()
    page.fit_pages()


def _write_key_numbers(page: ChartSheet, report: Report) -> None:
    for numbers in key_number_rows(report):
        span = COLUMNS // len(numbers)
        for place, number in enumerate(numbers):
            lines = ((number.label, "Key label"), (number.value, "Key number"), (number.detail, "Key label"))
            for row, (text, style) in enumerate(lines, page.row + 2):
                write(page.sheet, row, place * span + 1, with_minus_signs(text), style, span)
        page.row += 4
