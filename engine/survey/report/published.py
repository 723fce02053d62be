"""The report on a published table: a survey's, less all that needs the respondents' records."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine import __version__
from engine.data.accounting import accounting_table
from engine.recipe.survey import Published
from engine.results.names import capitalised
from engine.results.report import Report
from engine.results.tables import Column, Table
from engine.survey.estimates.odds_ratios import LEVEL, SMALL_GROUP, VARIABLE
from engine.survey.estimates.published import PublishedEstimates
from engine.survey.inputs.predictors import ALL
from engine.survey.report.answer import Answer
from engine.survey.report.assembly import group_topics
from engine.survey.report.by_time import MOST_PERIODS_ACROSS
from engine.survey.report.figures import comparison_figure, movers_table, observed_figures
from engine.survey.report.findings import Findings
from engine.survey.report.prevalence_tables import PrevalenceTables
from engine.text.phrases import confidence_label, counted

_CAVEAT = "These are published estimates, adjusted for nothing further. They do not show what caused the differences."


def summarise_published(found: PublishedEstimates, answer: Answer, published: Published) -> Report:
    table = found.table
    observed, direct = PrevalenceTables.observed(found.observed, found.confidence), _direct_table(found, published)
    tables = [observed.changes()]
    tables += [observed.jumps(found.jumps)] if found.jumps else []
    tables += [observed.leading_gaps(answer.gaps)] if answer.gaps else []
    tables += [observed.levels(), observed.gaps(), direct]
    if len(found.timeline) <= MOST_PERIODS_ACROSS:
        wide = direct.widened("by_time", "The published estimates", ["variable", "level"], "time", "estimate")
        tables.append(replace(wide, section="answers"))
    tables += [accounting_table(table.dataset, table.dropped, table.rows_used), movers := movers_table(answer)]
    sentences, present = list(Findings(answer).by_variable()), {each.name for each in tables}
    return Report(
        tables=tuple(tables),
        figures=tuple(observed_figures(answer, movers)),
        findings=(answer.headline(), *(sentence for _, sentence in sentences), _CAVEAT),
        notes=(*table.notes, *found.window[1]),
        methods=" ".join(_methods(found, published)),
        key_tables=tuple(name for name in ("by_time", "leading_gaps", "observed_changes") if name in present),
        comparison=comparison_figure(answer) if ALL in found.observed else None,
        compared="observed_changes",
        scope=answer.scope(),
        key_numbers=tuple(answer.key_numbers()),
        topics=tuple(group_topics(answer, sentences)),
    )


def _direct_table(found: PublishedEstimates, published: Published) -> Table:
    blocks, measure = [], found.measure
    for each in found.table.variables.values():
        cells = level, wave = np.nonzero(np.isfinite(each.estimate))
        block = {"variable": each.variable, "level": np.array(each.levels, object)[level], SMALL_GROUP.name: False}
        block |= {"time": found.timeline.times[wave], "estimate": each.estimate[cells]}
        if published.has_errors:
            _, lower, upper = each.interval(found.confidence, published, measure)
            block |= {"lower": lower[cells], "upper": upper[cells], "se": each.se[cells]}
        blocks.append(block | ({"n": each.n[cells]} if published.n else {}))
    estimate = measure.column("estimate", capitalised(measure.noun))
    columns = [VARIABLE, LEVEL, found.timeline.column(), *[Column("n", "Sample size", "integer")] * bool(published.n)]
    columns += [*estimate.with_limits(found.confidence), measure.error_column()] if published.has_errors else [estimate]
    footnote = "As published, and not smoothed. " + _source_of_errors(published)
    return Table.of(
        "direct", f"{estimate.title} by time and group", "description", [*columns, SMALL_GROUP], blocks, [footnote]
    )


def _source_of_errors(published: Published) -> str:
    if published.se:
        return "Standard errors are the table's own."
    if published.lower:
        return f"Standard errors are from the width of the table's {confidence_label(published.confidence)} limits."
    if published.n:
        return "Standard errors are those of a simple random sample of each size."
    return "The table has no errors, so they are judged from each series' scatter about its neighbours."


def _methods(found: PublishedEstimates, published: Published) -> Iterator[str]:
    timeline = found.timeline
    but = " but for the years that they share" * bool(timeline.overlap()[0, 1])
    yield (
        f'We analysed {counted(found.table.rows_used, "published estimate")} of "{found.settings.outcome}" at '
        f"{len(timeline)} time points from {timeline.label(timeline.times[0])} to "
        f"{timeline.label(timeline.times[-1])}, taking them to be independent{but} (Driftline {__version__})."
    )
    yield _source_of_errors(published)
    yield (
        f"The estimates were smoothed on {found.measure.scale_name}, with every group free to vary, by Bayesian "
        "averaging over the smoothness and over whether and when a curve jumped. Statements that a gap changed allow "
        f"for the number of gaps compared (Bonferroni). Intervals are at {confidence_label(found.confidence)}."
    )
