"""Adds the trends, and any target, to a survey's report."""

from dataclasses import replace

from engine.results.figures import Figure, Layer
from engine.results.names import capitalised
from engine.results.report import Report, Topic
from engine.survey.estimates.observed import Observed
from engine.survey.estimates.trends.every_group import Trend, trends_of
from engine.survey.estimates.trends.joinpoints import FEWEST_FOR_A_JOIN, Joinpoints
from engine.survey.estimates.trends.target import Goal
from engine.survey.inputs.predictors import ALL
from engine.survey.report.answer import Answer
from engine.survey.report.assembly import with_topic
from engine.survey.report.figures import grouped_figure
from engine.survey.report.trends.sentences import TrendSentences, is_nameable
from engine.survey.report.trends.tables import TrendTables
from engine.survey.report.trends.target import TargetReport
from engine.survey.report.wording import Wording
from engine.text.phrases import listed, out_of
from engine.work import Work

_METHODS = {
    "last_change": "The change since the previous wave was tested on the two unsmoothed estimates.",
    "trend_tests": "Trend tests were Wald tests of the highest power of time in an unadjusted model of each group.",
    "segments": "Joinpoints were found in the log estimates, weighted by their inverse variances, by grid search and "
    "the weighted BIC; the interval of an annual percent change spans both that for known joinpoints and that of the "
    "smoothed curve between the same times.",
    "target": "Projections averaged over Gaussian process models in which the level and slope wander, with an "
    "allowance for a future change of slope.",
}


def with_trends(report: Report, answer: Answer, work: Work) -> Report:
    found, words, target = answer.found, answer.words, answer.found.settings.target
    trends = trends_of(found, work)
    report = _with_trend_topic(report, trends, answer)
    if target:
        goal = Goal.of(target, found.timeline, found.measure)
        report = _with_target(report, TargetReport(goal, [replace(each.series, whole=True) for each in trends], words))
    used = [_METHODS[table.name] for table in report.tables if table.name in _METHODS]
    return replace(report, methods=f"{report.methods}\n\n{' '.join(used)}".strip())


def _with_trend_topic(report: Report, trends: list[Trend], answer: Answer) -> Report:
    tables, sentences = TrendTables(trends, answer.words, _basis(trends, answer.found)), TrendSentences(trends, answer)
    lines = _lines_to_draw(tables.joinpoints)
    answers, figures = tuple(tables.all()), tuple(_joinpoint_figure(own, answer.words) for own in lines.values())
    drawn = [tables.lines(each for own in lines.values() for each in own)] if lines else []
    names = (tuple(each.name for each in own) for own in (figures, answers))
    topic = Topic("Trends", next(names), next(names), tuple(sentences.all()))
    return replace(
        with_topic(report, topic),
        tables=(*report.tables, *answers, *drawn),
        figures=(*report.figures, *figures),
        notes=(*report.notes, *sentences.notes()),
    )


def _with_target(report: Report, target: TargetReport) -> Report:
    figures = tuple(target.figures())
    topic = Topic("Target", tuple(each.name for each in figures), ("target",), tuple(target.sentences()))
    return replace(
        with_topic(report, topic),
        tables=(*report.tables, *target.tables()),
        figures=(*report.figures, *figures),
        notes=(*report.notes, *target.notes()),
        key_tables=(*report.key_tables, *["target"] * bool(target.outlooks)),
        key_numbers=(*report.key_numbers, *target.key_numbers()),
    )


def _basis(trends: list[Trend], found: Observed) -> list[str]:
    own = (
        "the published estimates"
        if found.settings.published
        else "each wave's own estimate, less those of too few people"
    )
    notes = [f"From {own}{', standardised for age' * bool(found.standardised)}."]
    if any(len(each.series.raw.spans) < len(found.timeline.periods()[0]) for each in trends):
        notes.append("Where there are very many waves, neighbours are pooled, and dated by their mean.")
    if found.settings.steps:
        notes.append("A step at a change of survey method is not counted as change.")
    return notes


def _lines_to_draw(joinpoints: list[Joinpoints]) -> dict[str, list[Joinpoints]]:
    """The first variable's, which is everyone's as a rule, and any in which a group's pace clearly changed."""
    lines: dict[str, list[Joinpoints]] = {}
    for each in (each for each in joinpoints if len(each.fitted) >= FEWEST_FOR_A_JOIN):
        lines.setdefault(each.series.variable, []).append(each)
    return {
        name: own
        for place, (name, own) in enumerate(lines.items())
        if not place or any(each.clear_joins and is_nameable(each.series) for each in own)
    }


def _joinpoint_title(lines: list[Joinpoints], words: Wording) -> str:
    first, clear = lines[0], sum(bool(each.clear_joins) for each in lines)
    if first.series.variable != ALL:
        return f"The pace clearly changed for {out_of(clear, len(lines), 'group')}"
    dates = listed(map(words.timeline.label, first.clear_joins or first.joins), 7)
    if clear:
        return f"The pace changed in {dates}"
    return f"The line bends in {dates}, but that may be chance" if dates else "No joinpoint was found"


def _joinpoint_figure(lines: list[Joinpoints], words: Wording) -> Figure:
    name, dots = lines[0].series.variable, Layer("points", "joinpoint_lines", "time", "estimate")
    title, by = _joinpoint_title(lines, words), f", by {words.variable(name)}" * (name != ALL)
    caption = "Dots are each wave's own estimate. Between joinpoints, a line changes by a constant percentage."
    layers = (dots, replace(dots, mark="line", y="fitted"))
    figure = grouped_figure(
        "joinpoints", name, title, f"{capitalised(words.measure)}{by}", caption, len(lines), *layers
    )
    return replace(figure, zero=words.kind.from_zero)
