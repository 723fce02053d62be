"""The Excel workbook: a summary, the charts, a sheet for each table, and the methods."""

from collections.abc import Iterator
from dataclasses import replace

from engine import __version__
from engine.export.drawing import Drawing, drawing_of, titled
from engine.export.excel.book import Book
from engine.export.excel.chart_cells import ChartCells
from engine.export.excel.chart_sheet import ChartSheet
from engine.export.excel.prose import ContentsEntry, ProseSheet, write_methods, write_parts, write_summary
from engine.export.excel.tables import PlacedTable, add_table, stacks
from engine.export.run_record import title_of
from engine.results.formats import SECTION_TITLES, printable
from engine.results.report import Results
from engine.results.tables import Table
from engine.work import Work

MOST_PART_CHARTS = 150  # Excel opens slowly with many more.


def workbook_bytes(results: Results, work: Work) -> bytes:
    work.label = "Writing the workbook"
    book = Book()
    book.workbook.properties.title = printable(title_of(results))
    book.workbook.properties.creator = f"Driftline {__version__}"
    summary = ProseSheet(book, "Summary")
    drawings = [drawing for drawing in (*_drawings(results), *_part_drawings(results)) if drawing.panels]
    charts = ChartSheet(book, "Charts") if drawings else None

    placed: dict[Table, PlacedTable] = {}
    tables = []
    for table, members in _sheets(results):
        work.progress()
        where = add_table(book, table, summary.sheet)
        tables.append(ContentsEntry(table.section, f"Table: {table.title}", where.sheet))
        for member in members:
            placed[member] = where
            where = replace(where, first_row=where.first_row + len(member))

    cells, figures = ChartCells(placed), []
    for drawing in drawings:
        assert charts
        row = charts.add(drawing, cells, work)
        figures.append(ContentsEntry(drawing.figure.section, f"Figure: {drawing.figure.title}", charts.sheet, row))

    others = []
    if results.parts:
        others.append(ProseSheet(book, "Findings by part"))
        write_parts(others[-1], results)
    others.append(ProseSheet(book, "Methods"))
    write_methods(others[-1], results)
    write_summary(summary, results, [*figures, *tables], others)
    cells.add_sheet(book)
    return book.to_bytes(work)


def _sheets(results: Results) -> list[tuple[Table, list[Table]]]:
    """The table for each sheet, by section, with the tables that it is made of."""
    repeat = results.analysis.repeat
    heading = " and ".join(filter(None, [repeat.by, "outcome" if repeat.outcomes else ""])) or "part"
    groups = (
        [(table, [table]) for table in results.report.tables],
        stacks(results.parts, heading[0].upper() + heading[1:]),
    )
    return [sheet for group in groups for section in SECTION_TITLES for sheet in group if sheet[0].section == section]


def _drawings(results: Results) -> Iterator[Drawing]:
    for section in SECTION_TITLES:
        for figure in results.report.figures:
            if figure.section == section:
                yield drawing_of(titled(figure, results.analysis.figure_titles), results.report)


def _part_drawings(results: Results) -> Iterator[Drawing]:
    """Each key figure for every part, as long as there is room for it in all of them."""
    room = MOST_PART_CHARTS
    for name in dict.fromkeys(figure.name for part in results.parts.values() for figure in part.figures if figure.key):
        drawings = []
        for label, part in results.parts.items():
            for figure in (titled(each, results.analysis.figure_titles) for each in part.figures if each.name == name):
                drawings.append(drawing_of(replace(figure, title=f"{label}: {figure.title}"), part))
        if (needed := sum(len(drawing.panels) for drawing in drawings)) <= room:
            room -= needed
            yield from drawings
