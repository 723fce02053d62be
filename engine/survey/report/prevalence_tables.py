"""Answers in percentages: prevalence, gaps between groups, and change between two times.

Intervals are on the logit scale for a prevalence and the log scale for a ratio.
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
from engine.survey.estimates.group_curves import LINK
from engine.survey.estimates.odds_ratios import LEVEL, REFERENCE, SMALL_GROUP, VARIABLE
from engine.survey.estimates.prevalence import Prevalence, Smoothed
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
        blocks = []
        for each, level, names in self._groups():
            (estimate,), covariance = each.over_time([level], each.times)
            estimate = np.where(each.covered(each.times, level), estimate, np.nan)
            se, logit = np.sqrt(covariance[0, :, 0].diagonal()) + 0 * estimate, LINK.link(estimate)
            limits = Interval.around(logit, self._critical(each, level) * se / LINK.inverse_derivative(logit))
            blocks.append({**names, "time": each.times, **limits.map(LINK.inverse).cells("estimate", ""), "se": se})
        estimate = Column("estimate", f"{self.kind.capitalize()} prevalence", "percent", 1)
        columns = [VARIABLE, LEVEL, self._time(), *estimate.with_limits(self.confidence)]
        columns += [Column("se", "Standard error", "points", 2), SMALL_GROUP]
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
                ratio = _difference(np.log(prevalence), 1 / prevalence, covariance, critical).exp()
                cells = {**gap.map(lambda gap: np.clip(gap, -1, 1)).cells("gap"), **ratio.cells("ratio")}
                blocks.append({**names, "reference": each.smoothed.levels[pair[1]], "time": each.times, **cells})
        columns = (
            *(VARIABLE, LEVEL, REFERENCE, self._time(), *self._with_limits("gap", "Gap, points", "points", 1)),
            *(*self._with_limits("ratio", "Prevalence ratio"), SMALL_GROUP),
        )
        return Table.of(
            self.names[1], f"Gaps in {self.kind} prevalence", "description", columns, blocks, [self.footnote]
        )

    def changes(self) -> Table:
        rows = [{**names, **self._cells(each.changes[level])} for each, level, names in self._groups()]
        in_years = self._any.waves.unit == "year"
        yearly = "Average annual percent change" if in_years else "Percent change per unit of time"
        detail = (
            *(REFERENCE, *self._gap_ends()),
            *(Column("ratio_start", "Ratio at start"), Column("ratio_end", "Ratio at end")),
            *(*self._with_limits("ratio_change", "Last ratio over first"), SMALL_GROUP, _UNSMOOTHED),
        )
        columns = (
            *(*self._change_columns(), *self._with_limits("aapc", yearly, "percent", 1)),
            *self._with_limits("gap_change", "Change in gap, points", "points", 1),
            *(replace(each, detail=True) for each in detail),
        )
        footnotes = [self.footnote, "A gap is a group's prevalence less its reference group's."]
        if len(self._any.curves.raw.spans.steps):
            footnotes.append("Both times are put on the later survey method, so its step is not counted as change.")
        if any(row.get(_UNSMOOTHED.name) for row in rows):
            footnotes.append("Where the two waves clearly contradict the curve, their own estimates are given.")
        return Table.of(self.names[2], f"Change in {self.kind} prevalence", "answers", columns, rows, footnotes)

    def leading_gaps(self, gaps: list[RankedGap]) -> Table:
        rows = [
            {"variable": gap.observed.variable, "level": gap.observed.labels[0], **self._gap_cells(gap.observed)}
            | {"in_points": gap.in_points or _UNCLEAR, "as_ratio": gap.as_ratio or _UNCLEAR}
            for gap in gaps
        ]
        columns = (
            *(VARIABLE, LEVEL, replace(REFERENCE, title="Against"), *self._gap_ends()),
            *self._with_limits("gap_change", "Change in gap, points", "points", 1),
            *(Column("in_points", "In points", "text"), Column("as_ratio", "As a ratio", "text")),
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

    def _change_columns(self) -> tuple[Column, ...]:
        return (
            *(VARIABLE, LEVEL, self._time("from", "From"), self._time("to", "To")),
            *(Column("start", "At start", "percent", 1), Column("end", "At end", "percent", 1)),
            *self._with_limits("change", "Change, points", "points", 1),
        )

    def _gap_ends(self) -> tuple[Column, Column]:
        return Column("gap_start", "Gap at start", "points", 1), Column("gap_end", "Gap at end", "points", 1)

    def _own_cells(self, change: Change) -> dict[str, Any]:
        limits = change.own().interval(self.confidence).map(lambda each: np.clip(each, -1, 1))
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
        moved = gap.change.interval(self.confidence).map(lambda each: np.clip(each, -2, 2)).cells("gap_change")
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
