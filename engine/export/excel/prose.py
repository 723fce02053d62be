"""The sheets that are read as text: the summary with its contents, and the methods."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from openpyxl.worksheet.worksheet import Worksheet

from engine import __version__
from engine.export.excel.book import Book, link, write
from engine.export.run_record import messages, preparation, provenance, settings, title_of
from engine.results.formats import SECTION_TITLES, with_minus_signs
from engine.results.report import Results
from engine.results.tables import Section

_WIDTHS = (30, 85)
_MOST_CHARACTERS = 2400  # A row cannot be made tall enough for many more.


@dataclass(frozen=True)
class ContentsEntry:
    """A line of the contents."""

    section: Section
    title: str
    sheet: Worksheet
    row: int = 1


class ProseSheet:
    def __init__(self, book: Book, name: str) -> None:
        self.sheet = book.add_sheet(name, _WIDTHS)
        self._row = 0

    def line(self, text: str, style: str = "Paragraph") -> None:
        for piece in textwrap.wrap(text, _MOST_CHARACTERS) if len(text) > _MOST_CHARACTERS else [text]:
            self._row += 1
            write(self.sheet, self._row, 1, piece, style, len(_WIDTHS))

    def heading(self, text: str) -> None:
        self._row += 1
        self.line(text, "Heading")

    def section(self, heading: str, paragraphs: Sequence[str]) -> None:
        if any(paragraphs):
            self.heading(heading)
            for paragraph in paragraphs:
                self.line(with_minus_signs(paragraph))

    def pairs(self, heading: str, pairs: Iterable[tuple[str, str]]) -> None:
        self.heading(heading)
        for pair in pairs:
            self._row += 1
            for column, text in enumerate(pair, 1):
                write(self.sheet, self._row, column, text, "Paragraph")

    def linked(self, title: str, sheet: Worksheet, row: int = 1) -> None:
        self._row += 1
        write(self.sheet, self._row, 1, sheet.title, "Footnote")
        link(write(self.sheet, self._row, 2, title, "Link"), sheet, row)


def write_summary(
    page: ProseSheet, results: Results, contents: Sequence[ContentsEntry], others: Sequence[ProseSheet]
) -> None:
    page.line(title_of(results), "Title")
    page.line(f"Made with Driftline {__version__}", "Footnote")
    page.section("Findings", results.report.findings)
    page.section("Checks that need care", [note.message for note in results.report.notes if note.severity != "info"])
    if results.parts:
        page.line(
            "Each part's tables are stacked on shared sheets. Its key figures are charted as room allows.", "Footnote"
        )
    for section, title in SECTION_TITLES.items():
        if entries := [entry for entry in contents if entry.section == section]:
            page.heading(f"Contents: {title.lower()}")
            for entry in entries:
                page.linked(entry.title, entry.sheet, entry.row)
    page.heading("Contents: about the analysis")
    for other in others:
        page.linked(str(other.sheet["A1"].value), other.sheet)


def write_parts(page: ProseSheet, results: Results) -> None:
    page.line("Findings, checks and methods for each part", "Title")
    for name, part in results.parts.items():
        checks = [f"Check: {note.message}" for note in part.notes if note.severity != "info"]
        page.section(name, [*part.findings, *checks])
        if part.methods != results.report.methods:
            page.line(part.methods, "Footnote")


def write_methods(page: ProseSheet, results: Results) -> None:
    page.line("Methods, settings and inputs", "Title")
    page.section("Methods", results.report.methods.split("\n\n"))
    page.section("How the data were prepared", preparation(results))
    page.section("What was done", messages(results, failed=False))
    page.pairs("Software and inputs", provenance(results))
    page.pairs("Settings, as the analysis file names them", settings(results))
