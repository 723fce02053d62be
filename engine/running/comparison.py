"""The report that sets a repeated analysis's regions or outcomes side by side."""

from collections.abc import Iterator, Mapping
from statistics import mode

from engine.common.problems import Note
from engine.data.accounting import accounting_table
from engine.data.dataset import Dataset
from engine.results.report import Report
from engine.results.tables import Column, Table
from engine.text.phrases import quoted

_MOST_FINDINGS = 12
_PART = Column("part", "Part", "text")
_FOOTING = ("standard_population", "change_window")  # Notes that say whom, or when, a part's figures are for.


def compare(reports: Mapping[str, Report], failures: Mapping[str, Note], dataset: Dataset) -> Report:
    footing = {name: tuple(n.message for n in each.notes if n.code in _FOOTING) for name, each in reports.items()}
    usual = mode(footing.values())
    unlike = [name for name in reports if footing[name] != usual]
    labelled = {f"{name} (not comparable)" if name in unlike else name: each for name, each in reports.items()}
    status = _status_table(labelled, failures)
    findings = [f"{name}: {report.findings[0]}" for name, report in labelled.items()]
    if len(findings) > _MOST_FINDINGS:
        findings = [f'{len(findings)} parts were analysed. The table "{status.title}" has the main finding of each.']
    name, example = next(iter(reports.items()))
    return Report(
        tables=(_headline_table(labelled), status, accounting_table(dataset, (), int(dataset.keep.sum()))),
        figures=(example.comparison,) if example.comparison else (),
        findings=tuple(findings),
        notes=tuple(_notes(reports, failures, unlike)),
        methods=f'Each part was analysed on its own, with the same settings. For "{name}": {example.methods}',
        key_tables=("comparison", "parts"),
    )


def _warnings(report: Report) -> int:
    return sum(note.severity == "warning" for note in report.notes)


def _headline_table(reports: Mapping[str, Report]) -> Table:
    headlines = {name: report.table(report.compared or report.key_tables[0]) for name, report in reports.items()}
    columns = {column.name: column for table in headlines.values() for column in table.columns}
    blocks = ({"part": name, **table.values} for name, table in headlines.items() if len(table))
    footnotes = dict.fromkeys(footnote for table in headlines.values() for footnote in table.footnotes)
    title = f"{next(iter(headlines.values())).title}, compared"
    return Table.of("comparison", title, "answers", (_PART, *columns.values()), blocks, footnotes)


def _status_table(reports: Mapping[str, Report], failures: Mapping[str, Note]) -> Table:
    rows = [
        {"part": name, "analysed": True, "warnings": _warnings(report), "finding": report.findings[0]}
        for name, report in reports.items()
    ]
    rows += [{"part": name, "analysed": False, "finding": note.message} for name, note in failures.items()]
    columns = (Column("analysed", "Analysed", "flag"), Column("warnings", "Failed checks", "integer"))
    return Table.of(
        "parts", "Each part in brief", "answers", (_PART, *columns, Column("finding", "Finding", "text")), rows
    )


def _notes(reports: Mapping[str, Report], failures: Mapping[str, Note], unlike: list[str]) -> Iterator[Note]:
    for name, note in failures.items():
        yield Note("part_failed", f'"{name}" could not be analysed. {note.message}', "repeat.by", "warning")
    if unlike:
        message = (
            f"The figures for {quoted(unlike, 10)} are for other groups or times than the rest's, for lack of data."
        )
        yield Note("not_comparable", message, "repeat.by", "warning")
    if warned := [name for name, report in reports.items() if _warnings(report)]:
        yield Note("part_checks", f"Checks failed for {quoted(warned, 10)}. See each one's own results.", "", "warning")
