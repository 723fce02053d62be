"""The report that sets a repeated analysis's regions or outcomes side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import mode

from engine.common.problems import Note
from engine.data.accounting import accounting_table
from engine.data.dataset import Dataset
from engine.recipe.analysis import Analysis
from engine.results.figures import Figure
from engine.results.names import Names
from engine.results.report import Report, Topic
from engine.results.tables import Column, Table
from engine.running.ranking import Ranking, by_panel, parts_noun, ranked
from engine.text.phrases import listed, quoted

_MOST_FINDINGS = 12
_PEOPLE, _DATES = "standard_population", "change_window"  # Notes that say whom, or when, a part's figures are for.
_UNLIKE = " (not comparable)"


def compare(
    analysis: Analysis,
    reports: Mapping[str, Report],
    failures: Mapping[str, Note],
    shown: Mapping[str, str],
    dataset: Dataset,
    areas: Report | None,
) -> Report:
    """`shown` has each part's display name. Where `areas` says how the regions stand now, that leads."""
    change = _compare_parts(analysis, reports, failures, shown, dataset)
    if areas is None:
        return change
    # The parts' caveats concern their own results, and not the ranking.
    of_change, caveats = change.findings[0], tuple(dict.fromkeys(note.caveat for note in change.notes if note.caveat))
    return replace(
        change,
        tables=(*areas.tables, *change.tables),
        figures=(*areas.figures, *(replace(each, key=len(reports) <= _MOST_FINDINGS) for each in change.figures)),
        findings=(areas.findings[0], of_change, *areas.findings[1:], *caveats, *change.findings[1:]),
        notes=(*areas.notes, *(replace(note, caveat="") for note in change.notes)),
        part_names={**areas.part_names, **change.part_names},
        methods=f"{change.methods}\n\n{areas.methods}",
        key_tables=(*areas.key_tables, *change.key_tables),
        scope=areas.scope,
        key_numbers=(*areas.key_numbers, *change.key_numbers[:1])[:3],
        topics=(*areas.topics, Topic("Change over time", ("comparison",), ("ranking",), caveats), *change.topics[1:]),
    )


def of_every_outcome(rankings: Sequence[Report]) -> Report:
    """The first outcome's ranking of the regions leads. The names of the others' tables and figures are numbered."""
    report, *others = rankings
    for number, other in enumerate(others, 2):
        new = {each.name: f"{each.name}_{number}" for each in other.tables}  # A figure has its table's name.
        figures = tuple(
            replace(each, name=new[each.name], key=False, layers=(replace(each.layers[0], table=new[each.name]),))
            for each in other.figures
            if each.name in other.topics[0].figures
        )
        tables = tuple(replace(each, name=new[each.name]) for each in other.tables if each.section == "answers")
        named = (tuple(each.name for each in own) for own in (figures, tables))
        report = replace(
            report,
            tables=(*report.tables, *tables),
            figures=(*report.figures, *figures),
            findings=(*report.findings, *other.findings),
            topics=(*report.topics, Topic(f"Outcome {number}", next(named), next(named), other.findings)),
        )
    return report


def without_change(areas: Report, dataset: Dataset) -> Report:
    """For data of one time, where no part has results of its own."""
    note = Note("one_time", "No region has data at two times, so nothing is said of change.", "survey.time")
    rows = accounting_table(dataset, (), int(dataset.keep.sum()))
    return replace(areas, tables=(*areas.tables, rows), notes=(*areas.notes, note))


def _compare_parts(
    analysis: Analysis,
    reports: Mapping[str, Report],
    failures: Mapping[str, Note],
    shown: Mapping[str, str],
    dataset: Dataset,
) -> Report:
    unlike, late = _unlike(reports, (_PEOPLE, _DATES)), _unlike(reports, (_DATES,))
    labelled = _marked(reports, unlike)
    shown = {**shown, **{name + _UNLIKE: shown[name] + _UNLIKE for name in (*unlike, *late)}}
    by, noun = analysis.repeat.by, parts_noun(analysis)
    heading = Names(analysis.words).column(by) if by and not analysis.repeat.outcomes else "Analysis"
    part = Column("part", heading, "text", named="parts")
    comparison = _stacked(part, [(name, _compared(each)) for name, each in labelled.items()])
    status = _status_table(part, labelled, failures)
    each_in_brief = [f"{shown[name]}: {report.findings[0]}" for name, report in labelled.items()]
    in_brief = Topic("Each in brief", findings=tuple(each_in_brief))
    if len(reports) > _MOST_FINDINGS:
        in_brief = Topic(in_brief.title, tables=("parts",))
    name, example = next(iter(reports.items()))
    scopes = {report.scope for report in reports.values()}
    report = Report(
        tables=(comparison, status, accounting_table(dataset, (), int(dataset.keep.sum()))),
        findings=(
            f"{len(reports)} of {len(reports) + len(failures)} {noun} were analysed, but too few are comparable.",
            *in_brief.findings,
        ),
        notes=tuple(_notes(reports, failures, unlike, late, shown)),
        methods=f'Each was analysed on its own, with the same settings. For "{shown[name]}": {example.methods}',
        key_tables=("parts",),
        scope=f"{example.scope * (len(scopes) == 1)} The {noun} were analysed one by one.".strip(),
        topics=(Topic("All in order", tables=("ranking",)), in_brief),
        part_names=shown,
    )
    if not example.comparison:
        analysed = f"{len(reports)} of {len(reports) + len(failures)} {noun} were analysed, each on its own."
        return replace(report, findings=(analysed, *in_brief.findings))
    table, figure = ranked(_to_rank(part, _marked(reports, late), example.comparison), example.comparison)
    comparable = {name: shown[name] for name in reports if name not in late}
    ranking, *others = (
        Ranking.of(analysis, panel, figure, comparable, len(reports) + len(failures))
        for panel in by_panel(table, figure)
    )
    report = replace(report, tables=(table, *report.tables), figures=(figure,), key_tables=("ranking", "parts"))
    if len(ranking.estimates) < 2:
        return report
    headlines = (each.headline() for each in (ranking, *others) if len(each.estimates) > 1)
    return replace(report, findings=(*headlines, *report.findings[1:]), key_numbers=ranking.key_numbers())


def _warnings(report: Report) -> int:
    return sum(note.severity == "warning" for note in report.notes)


def _unlike(reports: Mapping[str, Report], codes: tuple[str, ...]) -> list[str]:
    """The parts whose notes with those codes differ from the usual part's."""
    footing = {name: tuple(n.message for n in each.notes if n.code in codes) for name, each in reports.items()}
    usual = mode(footing.values())
    return [name for name in reports if footing[name] != usual]


def _marked(reports: Mapping[str, Report], unlike: Sequence[str]) -> dict[str, Report]:
    return {name + _UNLIKE * (name in unlike): each for name, each in reports.items()}


def _compared(report: Report) -> Table:
    return report.table(report.compared or report.key_tables[0])


def _to_rank(part: Column, reports: Mapping[str, Report], figure: Figure) -> Table:
    """The figure may draw a table of each part's in place of the comparison, as a survey's does its observed change."""
    drawn = figure.layers[0].table
    wholes = [(name, each.compared_whole) for name, each in reports.items() if each.compared_whole]
    own = [(name, _compared(each) if drawn == "comparison" else each.table(drawn)) for name, each in reports.items()]
    return _stacked(part, own, first=wholes)


def _stacked(part: Column, tables: Sequence[tuple[str, Table]], first: Sequence[tuple[str, Table]] = ()) -> Table:
    columns = {column.name: column for _, table in tables for column in table.columns}
    blocks = ({"part": name, **table.values} for name, table in (*first, *tables) if len(table))
    footnotes = dict.fromkeys(footnote for _, table in tables for footnote in table.footnotes)
    title = f"{tables[0][1].title}, compared"
    return Table.of("comparison", title, "answers", (part, *columns.values()), blocks, footnotes)


def _status_table(part: Column, reports: Mapping[str, Report], failures: Mapping[str, Note]) -> Table:
    rows = [
        {"part": name, "analysed": True, "warnings": _warnings(report), "finding": report.findings[0]}
        for name, report in reports.items()
    ]
    rows += [{"part": name, "analysed": False, "finding": note.message} for name, note in failures.items()]
    columns = (Column("analysed", "Analysed", "flag"), Column("warnings", "Failed checks", "integer"))
    return Table.of(
        "parts", "The main finding of each", "answers", (part, *columns, Column("finding", "Finding", "text")), rows
    )


def _notes(
    reports: Mapping[str, Report],
    failures: Mapping[str, Note],
    unlike: Sequence[str],
    late: Sequence[str],
    shown: Mapping[str, str],
) -> Iterator[Note]:
    if warned := [shown[name] for name, report in reports.items() if _warnings(report)]:
        doubted = [shown[name] for name, report in reports.items() if any(note.caveat for note in report.notes)]
        caveat = f"The answer is in doubt for {listed(doubted, 3)}: each one's own results say why." if doubted else ""
        message = f"Checks failed for {quoted(warned, 10)}. See each one's own results."
        yield Note("part_checks", message, "", "warning", caveat=caveat)
    for code in dict.fromkeys(note.code for note in failures.values()):
        first, *others = (name for name, note in failures.items() if note.code == code)
        message = f'"{shown[first]}" could not be analysed. {failures[first].message}'
        message += f" The like holds for {quoted(shown[name] for name in others)}." * bool(others)
        caveat = f"This leaves out {listed((shown[each] for each in failures), 3)}, which could not be analysed."
        yield Note("part_failed", message, "repeat.by", "warning", caveat=caveat)
    if late:
        names = listed((shown[name] for name in late), 10)
        message = f"The figures for {names} are for other times than the rest's, for lack of data."
        yield Note("not_comparable", message, "repeat.by", "warning", caveat=message)
    if others := [shown[name] for name in unlike if name not in late]:
        message = f"The adjusted figures for {listed(others)} are for other groups than the rest's, for lack of data."
        yield Note("not_comparable", message, "repeat.by", "warning")
