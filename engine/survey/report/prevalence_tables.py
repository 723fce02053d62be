"""Prevalence, or a mean or rate; its gaps between groups, and change between two times.

Intervals are on the measure's link scale for an estimate, and the log scale for a ratio.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.bands import critical_value
from engine.results.intervals import Interval
from engine.results.tables import Column, Kind, Table
from engine.survey.estimates.changes import Change
from engine.survey.estimates.gap_ranking import RankedGap
from engine.survey.estimates.odds_ratios import LEVEL, REFERENCE, SMALL_GROUP, VARIABLE
from engine.survey.estimates.prevalence import Prevalence, Smoothed
from engine.survey.inputs.measure import Measure
from engine.text.phrases import counted

_OBSERVED = "Smoothed over time from the direct estimates, and not adjusted for the other variables."
_STANDARDISED = "Smoothed over time from the direct estimates, and standardised for age except in the age groups."
_ADJUSTED = "Adjusted to one fixed population, the pooled sample, so a changing mix of respondents is not a trend."
_UNCLEAR = "no clear change"
_UNSMOOTHED = Column("unsmoothed", "From the two waves alone", "flag")


@dataclass(frozen=True, eq=False)
class PrevalenceTables:
    """`names` are those of the tables of prevalence, gaps and changes. `kind` goes before "prevalence" in titles."""

    variables: Mapping[str, Prevalence]
    names: tuple[str, str, str]
    kind: str
    footnote: str
    confidence: float

    @classmethod
    def observed(
        cls, variables: Mapping[str, Prevalence], confidence: float, by_age: bool = False
    ) -> "PrevalenceTables":
        names = ("observed_prevalence", "observed_gaps", "observed_changes")
        return cls(variables, names, "observed", _STANDARDISED if by_age else _OBSERVED, confidence)

    @classmethod
    def adjusted(cls, variables: Mapping[str, Prevalence], confidence: float) -> "PrevalenceTables":
        return cls(variables, ("prevalence", "gaps", "changes"), "adjusted", _ADJUSTED, confidence)

    def levels(self) -> Table:
        blocks, measure, link = [], self.measure, self.measure.link
        for each, level, names in self._groups():
            (estimate,), covariance = each.over_time([level], each.times)
            estimate = np.where(each.covered(each.times, level), estimate, np.nan)
            se, linked = np.sqrt(covariance[0, :, 0].diagonal()) + 0 * estimate, link.link(estimate)
            limits = Interval.around(linked, self._critical(each, level) * se / link.inverse_derivative(linked))
            limits = limits.map(lambda end: np.clip(link.inverse(end), *measure.bounds))
            blocks.append({**names, "time": each.times, **limits.cells("estimate", ""), "se": se})
        estimate = measure.column("estimate", self._noun.capitalize())
        columns = [VARIABLE, LEVEL, self._time(), *estimate.with_limits(self.confidence)]
        columns += [measure.error_column(), SMALL_GROUP]
        return Table.of(self.names[0], estimate.title, "description", columns, blocks, [self.footnote])

    def gaps(self) -> Table:
        blocks = []
        for each, level, names in self._groups():
            if each.reference is not None and level != each.reference:
                pair = [level, each.reference]
                prevalence, covariance = each.over_time(pair, each.times)
                prevalence = np.where(each.covered(each.times, *pair), prevalence, np.nan)
                critical = self._critical(each, *pair)
                gap = _difference(prevalence, np.ones_like(prevalence), covariance, critical)
                positive = np.where((prevalence > 0) & self.measure.has_ratios, prevalence, np.nan)
                ratio = _difference(np.log(positive), 1 / positive, covariance, critical).exp()
                cells = {**self._possible(gap).cells("gap"), **ratio.cells("ratio")}
                blocks.append({**names, "reference": each.smoothed.levels[pair[1]], "time": each.times, **cells})
        columns = (
            *(VARIABLE, LEVEL, REFERENCE, self._time(), *self._difference_columns("gap", "Gap")),
            *(*self._with_limits("ratio", f"{self.measure.noun.capitalize()} ratio"), SMALL_GROUP),
        )
        return Table.of(self.names[1], f"Gaps in {self._noun}", "description", columns, blocks, [self.footnote])

    def changes(self) -> Table:
        rows = [{**names, **self._cells(each.changes[level])} for each, level, names in self._groups()]
        in_years = self._any.waves.unit == "year"
        yearly = "Average annual percent change" if in_years else "Percent change per unit of time"
        detail = (
            *self._gap_ends(),
            *(Column("ratio_start", "Ratio at start"), Column("ratio_end", "Ratio at end")),
            *(*self._with_limits("ratio_change", "Last ratio over first"), SMALL_GROUP, _UNSMOOTHED),
        )
        columns = (
            *(*self._change_columns(), *self._with_limits("aapc", yearly, "percent", 1)),
            *(REFERENCE, *self._difference_columns("gap_change", "Change in gap")),
            *(replace(each, detail=True) for each in detail),
        )
        footnotes = [self.footnote, f"A gap is a group's {self.measure.noun} less its reference group's."]
        if len(self._any.curves.raw.spans.steps):
            footnotes.append("Both times are put on the later survey method, so its step is not counted as change.")
        if any(row.get(_UNSMOOTHED.name) for row in rows):
            footnotes.append("Where the two waves clearly contradict the curve, their own estimates are given.")
        return Table.of(self.names[2], f"Change in {self._noun}", "answers", columns, rows, footnotes)

    def leading_gaps(self, gaps: list[RankedGap]) -> Table:
        rows = [
            {"variable": gap.observed.variable, "level": gap.observed.labels[0], **self._gap_cells(gap.observed)}
            | {"in_points": gap.in_points or _UNCLEAR, "as_ratio": gap.as_ratio or _UNCLEAR}
            for gap in gaps
        ]
        columns = (
            *(VARIABLE, LEVEL, replace(REFERENCE, title="Against"), *self._gap_ends()),
            *self._difference_columns("gap_change", "Change in gap"),
            *(
                Column("in_points", self.measure.absolutely.capitalize(), "text"),
                Column("as_ratio", "As a ratio", "text"),
            ),
        )
        footnote = (
            f"Every pair of groups was compared, {counted(gaps[0].compared, 'gap')} in all. The verdicts allow for "
            "that, and the intervals do not. Changes are worked out before rounding."
        )
        title = "The gap that changed most, by each variable"
        return Table.of("leading_gaps", title, "answers", columns, rows, [self.footnote, footnote])

    def jumps(self, jumps: list[Change]) -> Table:
        rows = [{"variable": each.variable, "level": each.labels[0], **self._own_cells(each)} for each in jumps]
        footnote = "Each is a jump with a chance of over 90%. It came at some time between the two that are given."
        return Table.of("jumps", "Sudden changes", "answers", self._change_columns(), rows, [footnote])

    @property
    def _any(self) -> Smoothed:
        return next(iter(self.variables.values())).smoothed

    @property
    def measure(self) -> Measure:
        return self._any.curves.raw.measure

    @property
    def _noun(self) -> str:
        return f"{self.kind} {self.measure.noun}"

    def _possible(self, interval: Interval, differences: int = 1) -> Interval:
        most = differences * self.measure.widest_difference
        return interval.map(lambda each: np.clip(each, -most, most))

    def _difference_columns(self, name: str, title: str) -> tuple[Column, ...]:
        return self.measure.difference_column(name, title).with_limits(self.confidence, f"{name}_")

    def _change_columns(self) -> tuple[Column, ...]:
        return (
            *(VARIABLE, LEVEL, self._time("from", "From"), self._time("to", "To")),
            *(self.measure.column("start", "At start"), self.measure.column("end", "At end")),
            *self._difference_columns("change", "Change"),
        )

    def _gap_ends(self) -> tuple[Column, Column]:
        gap = self.measure.difference_column("gap_start", "")
        return replace(gap, title="Gap at start"), replace(gap, name="gap_end", title="Gap at end")

    def _own_cells(self, change: Change) -> dict[str, Any]:
        limits = self._possible(change.own().interval(self.confidence))
        ends = zip(("from", "to", "start", "end"), (*change.times, *change.prevalence[0]), strict=True)
        return {**dict(ends), **limits.cells("change")}

    def _cells(self, change: Change | None) -> dict[str, Any]:
        if change is None:
            return {}
        cells = {**self._own_cells(change), _UNSMOOTHED.name: not change.smoothed}
        cells |= change.yearly(self.confidence).cells("aapc")
        if change.has_reference:
            ratio = change.gap(log=True)
            cells |= {"ratio_start": np.exp(ratio.start.value), "ratio_end": np.exp(ratio.end.value)}
            cells |= self._gap_cells(change) | ratio.change.interval(self.confidence).exp().cells("ratio_change")
        return cells

    def _gap_cells(self, change: Change) -> dict[str, Any]:
        gap = change.gap()
        moved = self._possible(gap.change.interval(self.confidence), differences=2).cells("gap_change")
        return {"reference": change.labels[1], "gap_start": gap.start.value, "gap_end": gap.end.value, **moved}

    def _groups(self) -> Iterator[tuple[Prevalence, int, dict[str, Any]]]:
        for name, each in self.variables.items():
            for level, label in enumerate(each.smoothed.levels):
                yield each, level, {"variable": name, "level": label, SMALL_GROUP.name: each.small[level]}

    def _critical(self, each: Prevalence, *levels: int) -> float:
        return critical_value(self.confidence, min(each.df[level] for level in levels))

    def _time(self, name: str = "time", title: str = "Time") -> Column:
        return self._any.waves.column(name, title)

    def _with_limits(self, name: str, title: str, kind: Kind = "number", decimals: int = 2) -> tuple[Column, ...]:
        return Column(name, title, kind, decimals).with_limits(self.confidence, f"{name}_")


def _difference(values: Floats, slopes: Floats, covariance: Floats, critical: float) -> Interval:
    """At each time, of a function of two groups' prevalences, which has these `values` and `slopes`."""
    gradient = slopes * [[1], [-1]]
    variance = np.einsum("gt,gtht,ht->t", gradient, covariance, gradient)
    return Interval.around(values[0] - values[1], critical * np.sqrt(np.maximum(variance, 0)))
