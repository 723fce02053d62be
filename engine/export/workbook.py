"""The Excel workbook: the summary, the tables that people want, the charts, the technical tables and the methods."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from engine import __version__
from engine.export.drawing import Drawing, drawing_of
from engine.export.excel.book import Book
from engine.export.excel.chart_cells import ChartCells
from engine.export.excel.chart_sheet import ChartSheet
from engine.export.excel.prose import (
    ContentsEntry,
    ProseSheet,
    write_contents,
    write_methods,
    write_parts,
    write_topics,
)
from engine.export.excel.summary import write_summary
from engine.export.excel.tables import PlacedTable, add_table, stacks
from engine.export.run_record import NAVY, messages, title_of
from engine.results.figures import Figure
from engine.results.formats import SECTION_TITLES, printable
from engine.results.report import Report, Results
from engine.results.tables import Table
from engine.text.phrases import counted
from engine.work import Work

MOST_PART_CHARTS = 150  # Excel opens slowly with many more.
MOST_CHARTS = 1000  # Enough for a variable of 200 groups, each of which has three or four.

Sheet = tuple[Table, list[Table]]  # A sheet's table, and the tables that it is made of.

_MAIN = "Main tables"


def workbook_bytes(results: Results, work: Work) -> bytes:
    work.label = "Writing the workbook"
    book = Book()
    book.workbook.properties.title = printable(title_of(results))
    book.workbook.properties.creator = f"Driftline {__version__}"
    summary, contents = ChartSheet(book, "Summary"), ProseSheet(book, "Contents")
    entries: dict[str, list[ContentsEntry]] = defaultdict(list)
    placed: dict[Table, PlacedTable] = {}

    def add_tables(sheets: Sequence[Sheet], heading: str = "") -> None:
        for table, members in sheets:
            work.progress()
            where = add_table(book, table, contents.sheet)
            listing = heading or f"More tables: {SECTION_TITLES[table.section].lower()}"
            entries[listing].append(ContentsEntry(table.title, where.sheet))
            for member in members:
                placed[member] = where
                where = replace(where, first_row=where.first_row + len(member))

    main, technical = _sheets(results)
    add_tables(main, _MAIN)
    figures, left_out = _own_drawings(results.report, work)
    drawings = [drawing for drawing in (*figures, *_part_drawings(results)) if drawing.panels]
    charts = ChartSheet(book, "Charts") if drawings else None
    for sheet in book.workbook:
        sheet.sheet_properties.tabColor = NAVY
    listed_charts = entries["Charts"] if charts else []
    add_tables(technical)

    cells = ChartCells(book, placed)
    if charts:
        if left_out:
            charts.line(
                f"To stay within {MOST_CHARTS:,} charts, this sheet leaves out {counted(left_out, 'figure')} with a "
                "chart for each of many groups. The numbers are in the tables, and Driftline's window draws them all.",
                "Footnote",
            )
        for number, drawing in enumerate(drawings, 1):
            row = charts.add(drawing, cells, work, f"Figure {number}")
            listed_charts.append(ContentsEntry(f"Figure {number}. {drawing.figure.title}", charts.sheet, row))
        charts.finish()

    others = []
    if any(topic.findings for topic in results.report.topics):
        others.append(ProseSheet(book, "Findings"))
        write_topics(others[-1], results.report)
    if results.parts:
        others.append(ProseSheet(book, "Findings by part"))
        write_parts(others[-1], results)
    others.append(methods := ProseSheet(book, "Methods"))
    write_methods(methods, results)
    entries["In words"] = [ContentsEntry(str(page.sheet["A1"].value), page.sheet) for page in others]
    links = [ContentsEntry("All the tables and charts", contents.sheet), *entries["In words"]]
    if checks := messages(results, failed=True):
        links[-1] = ContentsEntry(f"Methods, and {counted(len(checks), 'check')} for the analyst", methods.sheet)
    write_summary(summary, results, cells, links, work)
    write_contents(contents, results, entries)
    cells.add_sheet()
    return book.to_bytes(work)


def _sheets(results: Results) -> tuple[list[Sheet], list[Sheet]]:
    """The main ones, which are those of the briefing and the topics, in that order; and the rest, by section."""
    repeat = results.analysis.repeat
    heading = " and ".join(filter(None, [repeat.by, "outcome" if repeat.outcomes else ""])) or "part"
    groups = (
        ([(table, [table]) for table in results.report.tables], [results.report]),
        (stacks(results.parts, heading[0].upper() + heading[1:]), list(results.parts.values())),
    )
    main, technical = [], []
    for sheets, reports in groups:
        names = [name for report in reports for name in report.key_tables]
        names += [table.name for report in reports for table in report.tables if results.in_briefing(table, report)]
        names += [name for report in reports for topic in report.topics for name in topic.tables]
        wanted = [sheet for name in dict.fromkeys(names) for sheet in sheets if sheet[0].name == name]
        main += wanted
        technical += [sheet for sheet in sheets if sheet not in wanted]
    return main, [sheet for section in SECTION_TITLES for sheet in technical if sheet[0].section == section]


def _in_reading_order(report: Report) -> list[Figure]:
    figures = {figure.name: figure for figure in report.figures}
    names = [figure.name for figure in report.answer_figures]
    names += [name for topic in report.topics for name in topic.figures if name in figures]
    names += [figure.name for section in SECTION_TITLES for figure in report.figures if figure.section == section]
    return [figures[name] for name in dict.fromkeys(names)]


def _own_drawings(report: Report, work: Work) -> tuple[list[Drawing], int]:
    """Those that there is room for, and how many others there are. The ones with most panels give way."""
    drawings = []
    for figure in _in_reading_order(report):
        work.progress()
        drawings.append(drawing_of(figure, report))
    by_size = sorted(drawings, key=lambda drawing: len(drawing.panels))
    totals = accumulate(len(drawing.panels) for drawing in by_size)
    left_out = {drawing for drawing, total in zip(by_size, totals, strict=True) if total > MOST_CHARTS}
    return [drawing for drawing in drawings if drawing not in left_out], len(left_out)


def _part_drawings(results: Results) -> Iterator[Drawing]:
    """Each key figure for every part, as long as there is room for it in all of them."""
    room = MOST_PART_CHARTS
    for name in dict.fromkeys(figure.name for part in results.parts.values() for figure in part.figures if figure.key):
        drawings = []
        for label, part in results.parts.items():
            for figure in (each for each in part.figures if each.name == name):
                drawings.append(drawing_of(replace(figure, title=f"{label}: {figure.title}"), part))
        if (needed := sum(len(drawing.panels) for drawing in drawings)) <= room:
            room -= needed
            yield from drawings
