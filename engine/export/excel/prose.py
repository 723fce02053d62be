"""The sheets that are read as text: the contents, the findings and the methods."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from openpyxl.worksheet.pagebreak import Break, RowBreak
from openpyxl.worksheet.worksheet import Worksheet

from engine.export.excel.book import Book, link, write
from engine.export.run_record import messages, preparation, provenance, settings
from engine.results.formats import with_minus_signs
from engine.results.report import Report, Results

ROW_POINTS = 15
PAGE_POINTS = 800  # What fits on A4 or Letter once a sheet is scaled to one page wide.

_MOST_CHARACTERS = 2400  # A row cannot be made tall enough for many more.


@dataclass(frozen=True)
class ContentsEntry:
    """A line of the contents."""

    title: str
    sheet: Worksheet
    row: int = 1


class ProseSheet:
    """Written from the top down. `row` is the last one used."""

    def __init__(self, book: Book, name: str, widths: Sequence[float] = (30, 85)) -> None:
        self.sheet, self._columns, self.row = book.add_sheet(name, widths), len(widths), 0
        self._page_start = 1

    def line(self, text: str, style: str = "Paragraph") -> None:
        for piece in textwrap.wrap(text, _MOST_CHARACTERS) if len(text) > _MOST_CHARACTERS else [text]:
            self.row += 1
            write(self.sheet, self.row, 1, piece, style, self._columns)

    def heading(self, text: str) -> None:
        self.row += 1
        self.line(text, "Heading")

    def section(self, heading: str, paragraphs: Sequence[str]) -> None:
        if any(paragraphs):
            start = self.row + 1
            self.heading(heading)
            for paragraph in paragraphs:
                self.line(with_minus_signs(paragraph))
            self.keep_together(start, self.row)

    def pairs(self, heading: str, pairs: Iterable[tuple[str, str]]) -> None:
        start = self.row + 1
        self.heading(heading)
        for pair in pairs:
            self.row += 1
            for column, text in enumerate(pair, 1):
                write(self.sheet, self.row, column, text, "Paragraph")
        self.keep_together(start, self.row)

    def height(self, first_row: int, last_row: int) -> float:
        """In points."""
        sized = self.sheet.row_dimensions
        return sum(sized[row].height if row in sized else ROW_POINTS for row in range(first_row, last_row + 1))

    def keep_together(self, first_row: int, last_row: int) -> None:
        """In print, by starting a page if need be."""
        if self.height(self._page_start, last_row) > PAGE_POINTS and first_row > self._page_start:
            self.sheet.row_breaks.append(Break(first_row - 1))
            self._page_start = first_row

    def fit_pages(self) -> None:
        """Shrinks a little in print, where that saves a second page with only a few lines."""
        if self.height(1, self.row) < 1.3 * PAGE_POINTS:
            self.sheet.page_setup.fitToHeight, self.sheet.row_breaks = 1, RowBreak()

    def linked(self, entry: ContentsEntry) -> None:
        self.row += 1
        write(self.sheet, self.row, 1, entry.sheet.title, "Footnote")
        link(write(self.sheet, self.row, 2, entry.title, "Link"), entry.sheet, entry.row)


def write_contents(page: ProseSheet, results: Results, contents: Mapping[str, Sequence[ContentsEntry]]) -> None:
    page.line("Contents", "Title")
    if results.parts:
        page.line(
            "Each part's tables are stacked on shared sheets. Its key figures are charted as room allows.", "Footnote"
        )
    for heading, entries in contents.items():
        start = page.row + 1
        page.heading(heading)
        for entry in entries:
            page.linked(entry)
            page.keep_together(start if entry is entries[0] else page.row, page.row)
    page.fit_pages()


def write_topics(page: ProseSheet, report: Report) -> None:
    page.line("The findings in detail", "Title")
    for topic in report.topics:
        page.section(topic.title, topic.findings)
    page.fit_pages()


def write_parts(page: ProseSheet, results: Results) -> None:
    page.line("Findings, checks and methods for each part", "Title")
    for name, part in results.parts.items():
        checks = [f"Check: {note.message}" for note in part.notes if note.severity != "info"]
        page.section(name, [*part.findings, *checks])
        if part.methods != results.report.methods:
            page.line(part.methods, "Footnote")


def write_methods(page: ProseSheet, results: Results) -> None:
    page.line("Methods, checks, settings and inputs", "Title")
    page.section("Methods", results.report.methods.split("\n\n"))
    page.section("Checks that need care", messages(results, failed=True))
    page.section("How the data were prepared", preparation(results))
    page.section("What was done", messages(results, failed=False))
    page.pairs("Software and inputs", provenance(results))
    page.pairs("Settings, as the analysis file names them", settings(results))
    page.fit_pages()
