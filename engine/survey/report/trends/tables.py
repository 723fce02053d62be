"""Tables of the last change, the trend tests and the joinpoints."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from engine.fitting.bands import two_sided_p
from engine.results.tables import P_VALUE, Column, Table
from engine.survey.estimates.odds_ratios import LEVEL, SMALL_GROUP, VARIABLE
from engine.survey.estimates.trends.every_group import Trend
from engine.survey.estimates.trends.joinpoints import FEWEST_FOR_A_JOIN, Joinpoints
from engine.survey.estimates.trends.series import Series
from engine.survey.report.wording import Wording

_ONE_BY_ONE = "Each p-value is for its own row, and does not allow for the number of groups."
_SEARCH = "The intervals allow for the search for joinpoints, and so are wider than those that take them as known."
_WAVES = Column("waves", "Waves used", "integer", detail=True)


def whose(series: Series) -> dict[str, Any]:
    return {"variable": series.variable, "level": series.label, SMALL_GROUP.name: series.factor.small[series.level]}


def yearly_column(name: str, words: Wording, average: bool = False) -> Column:
    title = "annual percent change" if words.timeline.unit == "year" else "percent change per unit of time"
    return Column(name, ("average " * average + title).capitalize(), "percent", 1)


class TrendTables:
    """`basis` is the footnotes that say which estimates were used."""

    def __init__(self, trends: list[Trend], words: Wording, basis: list[str]) -> None:
        self.trends, self.words, self.basis = trends, words, basis
        self.joinpoints = [each.joinpoints for each in trends if each.joinpoints]
        self._ends = (words.timeline.column("from", "From"), words.timeline.column("to", "To"))

    def all(self) -> Iterator[Table]:
        return filter(len, (self.last_change(), self.tests(), self.segments(), self.averages()))

    def last_change(self) -> Table:
        rows, kind, confidence = [], self.words.kind, self.words.confidence
        for series in (each.series for each in self.trends):
            if change := series.last_change:
                ends = dict(
                    zip(("from", "to", "start", "end"), (*series.times[-2:], *series.estimate[-2:]), strict=True)
                )
                test = {"se": change.se, "p_value": two_sided_p(change.z, change.df)}
                rows.append(whose(series) | ends | change.interval(confidence).cells("change", "") | test)
        columns = (
            *(VARIABLE, LEVEL, *self._ends, kind.column("start", "Before"), kind.column("end", "Latest")),
            *(*kind.difference_column("change", "Change").with_limits(confidence), kind.error_column(), P_VALUE),
            SMALL_GROUP,
        )
        footnotes = [*self.basis, _ONE_BY_ONE]
        if len(rows) < len(self.trends):
            footnotes.append(
                "A group is absent if either estimate is missing or hidden, or the method changed between."
            )
        return Table.of("last_change", "Change since the wave before", "answers", columns, rows, footnotes)

    def tests(self) -> Table:
        rows = [
            whose(each.series)
            | {"term": term, "statistic": test.z, "p_value": two_sided_p(test.z, test.df)}
            | {"waves": len(each.series.times)}
            for each in self.trends
            for term, test in each.tests.items()
        ]
        term, statistic = Column("term", "Trend", "text"), Column("statistic", "Wald's t")
        reading = (
            "Each tests the highest power of time in an unadjusted model of that group. A negative linear t is a "
            "decrease, and a positive quadratic t a curve that bends upward."
        )
        columns = (VARIABLE, LEVEL, term, statistic, P_VALUE, _WAVES, SMALL_GROUP)
        return Table.of("trend_tests", "Trend tests", "answers", columns, rows, [*self.basis, reading, _ONE_BY_ONE])

    def segments(self) -> Table:
        rows = [
            whose(each.series) | {"from": start, "to": end} | yearly.cells("apc", "")
            for each in self.joinpoints
            for start, end, yearly in each.segments
        ]
        yearly = yearly_column("apc", self.words).with_limits(self.words.confidence)
        footnotes = [*self.basis, _SEARCH, f"A joinpoint needs at least {FEWEST_FOR_A_JOIN} waves."]
        columns = (VARIABLE, LEVEL, *self._ends, *yearly, SMALL_GROUP)
        return Table.of("segments", "Change between joinpoints", "answers", columns, rows, footnotes)

    def averages(self) -> Table:
        rows = [
            whose(each.series)
            | {"from": each.average.start, "to": each.average.end, "joins": len(each.joins), "waves": len(each.fitted)}
            | each.average.yearly.cells("aapc", "")
            for each in self.joinpoints
        ]
        yearly = yearly_column("aapc", self.words, average=True).with_limits(self.words.confidence)
        columns = (VARIABLE, LEVEL, *self._ends, Column("joins", "Joinpoints", "integer"), *yearly, _WAVES, SMALL_GROUP)
        footnotes = ["The average of the segments' slopes, weighted by their lengths.", _SEARCH]
        return Table.of("joinpoints", "Average change along the joinpoint lines", "answers", columns, rows, footnotes)

    def lines(self, drawn: Iterable[Joinpoints]) -> Table:
        blocks = [
            whose(each.series)
            | {"time": each.series.times, "estimate": each.series.quotable, "fitted": each.fitted}
            | {"joinpoint": np.isin(each.series.times, each.joins)}
            for each in drawn
        ]
        kind = self.words.kind
        columns = (
            *(VARIABLE, LEVEL, self.words.timeline.column(), kind.column("estimate", "Estimate")),
            *(kind.column("fitted", "On the line"), Column("joinpoint", "Joinpoint", "flag"), SMALL_GROUP),
        )
        return Table.of("joinpoint_lines", "The joinpoint lines", "description", columns, blocks)
