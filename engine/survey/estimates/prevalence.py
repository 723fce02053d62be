"""Answers in percentages: adjusted prevalence, gaps between groups, and change between two times.

Intervals are by the delta method, on the logit scale for a prevalence and the log scale for a ratio.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.fitting.matrices import covariance_root
from engine.results.intervals import Interval
from engine.results.tables import Column, Table
from engine.survey.estimates.odds_ratios import LEVEL, REFERENCE, VARIABLE
from engine.survey.estimates.predictive_margins import Margin, Margins
from engine.survey.estimates.standard_population import Population
from engine.survey.inputs.predictors import ALL
from engine.survey.model.inference import Inference
from engine.work import Work

_MOST_POINTS = 120
_STANDARD = "Adjusted to one fixed population, the pooled sample, so a changing mix of respondents is not a trend."

Group = tuple[str, int]  # A factor and one of its levels; ("", 0) is everyone.


@dataclass(frozen=True, eq=False)
class Prevalences:
    times: Floats
    window: tuple[int, int]  # The places in `times` between which change is measured.
    as_surveyed: dict[Group, Margin]
    one_method: dict[Group, Margin]  # As the method in use at the end of the window would have measured it.

    @classmethod
    def of(cls, inference: Inference, people: Population, start: float, end: float, work: Work) -> "Prevalences":
        model, timeline = inference.model, inference.model.records.timeline
        times = np.union1d(timeline.times[timeline.shown(_MOST_POINTS)], [start, end])
        window = (int(times.searchsorted(start)), int(times.searchsorted(end)))
        basis, root = model.time.at(times), covariance_root(inference.covariance)

        def every_margin() -> dict[Group, Margin]:
            margins = Margins(model, inference.coefficients, root, people, basis)
            found = {("", 0): margins.overall()}
            for name in inference.references:
                for level, margin in enumerate(margins.by_level(name)):
                    found[name, level] = margin
                    work.progress()
            return found

        as_surveyed = every_margin()
        jumps = model.time.columns("jump")
        basis[:, jumps] = basis[window[1], jumps]
        return cls(times, window, as_surveyed, every_margin() if len(jumps) else as_surveyed)


class PrevalenceTables:
    def __init__(self, inference: Inference, prevalences: Prevalences) -> None:
        self.inference, self.prevalences = inference, prevalences
        self.timeline = inference.model.records.timeline

    def levels(self) -> Table:
        blocks = []
        for group, names, covered in self._groups():
            margin = self.prevalences.as_surveyed[group]
            prevalence = np.where(covered, margin.prevalence, np.nan)
            se = np.where(covered, np.linalg.norm(margin.spread, axis=1), np.nan)
            logit = (link := self.inference.model.link).link(prevalence)
            limits = Interval.around(logit, self._critical(group) * se / (link.inverse_derivative(logit) + 1e-300))
            cells = {**limits.map(link.inverse).cells("estimate", ""), "se": se}
            blocks.append({**names, "time": self.prevalences.times, **cells})
        columns = (
            *(VARIABLE, LEVEL, self.timeline.column(), Column("estimate", "Adjusted prevalence", "percent", 1)),
            *(*self.inference.limit_columns("percent", 1), Column("se", "Standard error", "points", 2)),
        )
        return Table.of("prevalence", "Adjusted prevalence", "answers", columns, blocks, [_STANDARD])

    def gaps(self) -> Table:
        blocks = []
        for group, names, covered in self._groups():
            if reference := self._reference(group):
                own, other = self.prevalences.as_surveyed[group], self.prevalences.as_surveyed[reference]
                critical = self._critical(group, reference)
                cells = _difference(own, other, critical).cells("gap") | _ratio(own, other, critical).cells("ratio")
                both = covered & self.inference.support.at(self.prevalences.times, *reference)
                blanked = {key: np.where(both, values, np.nan) for key, values in cells.items()}
                label = self.inference.model.records.predictors[group[0]].levels[reference[1]]
                blocks.append({**names, "reference": label, "time": self.prevalences.times, **blanked})
        columns = (
            *(VARIABLE, LEVEL, REFERENCE, self.timeline.column(), Column("gap", "Gap, points", "points", 1)),
            *(*self.inference.limit_columns("points", 1, "gap_"), Column("ratio", "Prevalence ratio")),
            *self.inference.limit_columns(prefix="ratio_"),
        )
        return Table.of("gaps", "Gaps in adjusted prevalence", "answers", columns, blocks, [_STANDARD])

    def changes(self) -> Table:
        rows = [{**names, **self._change(group, covered)} for group, names, covered in self._groups()]
        yearly = "Average annual percent change" if self.timeline.unit == "year" else "Percent change per unit of time"
        limits = self.inference.limit_columns
        columns = (
            *(VARIABLE, LEVEL, self.timeline.column("from", "From"), self.timeline.column("to", "To")),
            *(Column("start", "At start", "percent", 1), Column("end", "At end", "percent", 1)),
            *(Column("change", "Change, points", "points", 1), *limits("points", 1, "change_")),
            *(Column("aapc", yearly, "percent", 1), *limits("percent", 1, "aapc_")),
            *(Column("gap_change", "Change in gap, points", "points", 1), *limits("points", 1, "gap_change_")),
        )
        footnotes = [_STANDARD, "A gap is a group's prevalence less its reference group's."]
        if len(self.inference.model.time.steps):
            footnotes.append("Both times are put on the later survey method, so its step is not counted as change.")
        return Table.of("changes", "Change in adjusted prevalence", "answers", columns, rows, footnotes)

    def _change(self, group: Group, covered: Flags) -> dict[str, Any]:
        """A group that lacks data at an end of the window is measured over the part in which it has some."""
        times, (first, last) = self.prevalences.times, self.prevalences.window
        places = first + np.flatnonzero(covered[first : last + 1])
        if len(places) < 2:
            return {}
        ends = places[[0, -1]]

        def at_ends(margin: Margin) -> list[Margin]:
            return [Margin(margin.prevalence[place], margin.spread[place]) for place in ends[::-1]]

        own, critical = self.prevalences.one_method[group], self._critical(group)
        end, start = at_ends(own)
        span = times[ends[1]] - times[ends[0]]
        with np.errstate(over="ignore"):
            yearly = _ratio(end, start, critical).map(lambda ratio: ratio ** (1 / span) - 1).cells("aapc")
        row = {"from": times[ends[0]], "to": times[ends[1]], "start": start.prevalence, "end": end.prevalence}
        row |= _difference(end, start, critical).cells("change") | yearly
        if (reference := self._reference(group)) and self.inference.support.at(times[ends], *reference).all():
            other = self.prevalences.one_method[reference]
            gap = Margin(own.prevalence - other.prevalence, own.spread - other.spread)
            last_gap, first_gap = at_ends(gap)
            row |= _difference(last_gap, first_gap, self._critical(group, reference), most=2).cells("gap_change")
        return row

    def _groups(self) -> Iterator[tuple[Group, dict[str, str], Flags]]:
        for name, level in self.prevalences.as_surveyed:
            label = self.inference.model.records.predictors[name].levels[level] if name else ALL
            names = {"variable": name or ALL, "level": label}
            yield (name, level), names, self.inference.support.at(self.prevalences.times, name, level)

    def _reference(self, group: Group) -> Group | None:
        name, level = group
        reference = self.inference.references.get(name, level)
        return None if reference == level else (name, reference)

    def _critical(self, *groups: Group) -> float:
        return self.inference.about(groups[0][0], *(level for _, level in groups)).critical


def _difference(own: Margin, other: Margin, critical: float, most: float = 1) -> Interval:
    margin = critical * np.linalg.norm(own.spread - other.spread, axis=-1)
    return Interval.around(own.prevalence - other.prevalence, margin).map(lambda each: np.clip(each, -most, most))


def _ratio(own: Margin, other: Margin, critical: float) -> Interval:
    own, other = (Margin(np.log(each.prevalence), each.spread / each.prevalence[..., None]) for each in (own, other))
    return _difference(own, other, critical, most=700).exp()
