"""One topic, with all that it adds to a report."""

from dataclasses import dataclass, replace

from engine.common.problems import Note
from engine.results.figures import Figure
from engine.results.report import KeyNumber, Report, Sliders, Topic
from engine.results.tables import Table


@dataclass(frozen=True, eq=False)
class Chapter:
    title: str
    findings: tuple[str, ...]
    tables: tuple[Table, ...]
    figures: tuple[Figure, ...] = ()
    key_tables: tuple[str, ...] = ()
    key_numbers: tuple[KeyNumber, ...] = ()  # for when it is the answer
    notes: tuple[Note, ...] = ()
    methods: str = ""
    sliders: Sliders | None = None

    def added_to(self, report: Report) -> Report:
        figures = tuple(each.name for each in self.figures)
        tables = tuple(each.name for each in self.tables if each.section == "answers")
        return replace(
            report,
            tables=(*report.tables, *self.tables),
            figures=(*report.figures, *self.figures),
            findings=(*report.findings, *self.findings),
            notes=(*report.notes, *self.notes),
            methods="\n\n".join(filter(None, (report.methods, self.methods))),
            key_tables=(*report.key_tables, *self.key_tables),
            topics=(*report.topics, Topic(self.title, figures, tables, self.findings, self.sliders)),
        )

    def leading(self, report: Report) -> Report:
        """Its first finding is the answer, in place of the report's own."""
        figures = (*(replace(each, key=True) for each in self.figures), *report.figures)
        bare = replace(report, findings=self.findings[:1], figures=figures, key_tables=(), key_numbers=self.key_numbers)
        return replace(self, findings=self.findings[1:], figures=()).added_to(bare)
