"""The table that every report has: groups down, and surveys or years across."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.results.tables import Table
from engine.survey.estimates.percentages import Percentages
from engine.survey.estimates.reliability import revealing_years, rule_text
from engine.survey.inputs.timeline import calendar_years
from engine.survey.report.description import direct_table

MOST_PERIODS_ACROSS = 30
_DIRECT = "Each survey's own estimate, not smoothed or adjusted. A blank is an estimate that may not be shown."
_YEARS = "A year pools the times that it has data for. It is blank too where it would reveal a small group's answers."


def by_time_tables(found: Percentages, direct: Table) -> Iterator[Table]:
    """`direct` is the long table of each period's estimates. Too many periods are pooled into years."""
    periods, noun = next(iter(found.directs.values())).periods, found.measure.noun.capitalize()
    footnotes = _DIRECT, rule_text(found.settings.reliability, found.measure)
    if len(periods) <= MOST_PERIODS_ACROSS:
        yield _across(direct, f"{noun} in each survey", footnotes)
    elif periods.unit == "year" and len(np.unique(calendar_years(periods.times))) <= MOST_PERIODS_ACROSS:
        yield _across(_by_year(found), f"{noun} in each year", (*footnotes, _YEARS))


def _across(long: Table, title: str, footnotes: tuple[str, ...]) -> Table:
    wide = long.widened("by_time", title, ["variable", "level"], "time", "estimate")
    return replace(wide, section="answers", footnotes=footnotes)


def _by_year(found: Percentages) -> Table:
    table = direct_table(list(found.yearly.values()), found.survey.records, found.settings, found.confidence)
    revealing = revealing_years(found.directs, found.settings.reliability)
    hidden = np.concatenate([revealing[name][each.n > 0] for name, each in found.yearly.items()])
    blanked = {name: np.where(hidden, np.nan, table[name]) for name in ("estimate", "lower", "upper")}
    return replace(table, values={**table.values, **blanked})
