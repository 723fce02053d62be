"""Adds the indices of inequality of each ranked factor to a survey's report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.common.problems import Note
from engine.fitting.bands import two_sided_p
from engine.results.figures import Figure, Layer
from engine.results.intervals import Interval
from engine.results.names import Names, capitalised
from engine.results.report import Report, Topic
from engine.results.tables import Column, Table
from engine.survey.estimates.effect_scale import ratio_text
from engine.survey.estimates.inequality import Index, Indices, Inequality
from engine.survey.estimates.observed import Observed
from engine.survey.estimates.odds_ratios import VARIABLE
from engine.survey.report.assembly import with_topic
from engine.survey.report.wording import Wording
from engine.text.phrases import p_phrase

_ENDS = ("start", "end")
_MEANING = (
    "The slope index is the gap between the very bottom of the ranking and the very top, from a line through the "
    "groups. The relative index is that comparison as a ratio."
)
_HIDDEN = "A time is blank if any group's own estimate is hidden, and a ratio if the line falls below zero."
_METHODS = (
    "The slope index of inequality was the weighted least-squares slope of the groups' estimates on their midpoint "
    "ranks in each wave's population, and the relative index the ratio of that line's ends. Their change was tested on "
    "the smoothed estimates, by the delta method, with the ranks taken as known."
)


def with_inequality(report: Report, found: Observed, names: Names) -> Report:
    words, ranked, notes = Wording.of(found, names), [], []
    for name in (name for name, factor in found.settings.factors.items() if factor.ranked and name in found.observed):
        population = found.population(name)
        if population is None:
            lack = "the size of each group. Choose the table's column of sample sizes"
        elif len((each := Inequality(found.observed[name], population)).levels) < 2:
            lack = "two groups that are large enough to show. Merge small groups"
        else:
            ranked.append(_Ranked(each, words))
            continue
        message = f'"{name}" has no indices of inequality, because they need {lack}.'
        notes.append(Note("no_inequality", message, "survey.factors", "warning"))
    report = replace(report, notes=(*report.notes, *notes))
    if not ranked:
        return report
    tables, figures = tuple(_tables(ranked, found, words)), tuple(each for own in ranked for each in own.figures())
    sentences = tuple(each.sentence() for each in ranked)
    topic = Topic("Inequality", tuple(each.name for each in figures), ("inequality_changes", "inequality"), sentences)
    return replace(
        with_topic(report, topic),
        tables=(*report.tables, *tables),
        figures=(*report.figures, *figures),
        methods=f"{report.methods}\n\n{_METHODS}",
        key_tables=(*report.key_tables, "inequality_changes"),
    )


@dataclass(frozen=True, eq=False)
class _Ranked:
    """One factor's rows, sentence and charts."""

    found: Inequality
    words: Wording

    @property
    def name(self) -> str:
        return self.found.groups.variable

    @property
    def order(self) -> str:
        levels = np.array(self.found.groups.smoothed.levels)[self.found.ranked]
        return " to ".join(self.words.names.group(self.name, level) for level in levels[[0, -1]])

    def cells(self, indices: Indices) -> dict[str, Any]:
        slope, ratio = indices.slope.interval(self.words.confidence), indices.ratio(self.words.confidence)
        return {"variable": self.name, "time": indices.times, **slope.cells("sii"), **ratio.cells("rii")}

    def change_cells(self) -> dict[str, Any]:
        cells: dict[str, Any] = {"variable": self.name}
        if ends := self.found.ends:
            cells |= {"from": ends.times[0], "to": ends.times[1]}
            cells |= ends.slope.as_gap().change.interval(self.words.confidence).cells("sii_change")
            cells |= {"sii_p": _p_value(ends.slope), "rii_p": _p_value(ends.relative)}
            ratios = zip(*ends.ratio(self.words.confidence), strict=True)
            for end, slope, ratio in zip(_ENDS, ends.slope.values, ratios, strict=True):
                cells |= {f"sii_{end}": slope, **Interval(*ratio).cells(f"rii_{end}")}
        return cells

    def sentence(self) -> str:
        words, ends = self.words, self.found.ends
        subject = f"Inequality by {words.variable(self.name)}, ranked from {self.order},"
        if ends is None:
            return f"{subject} cannot be followed, as there are not two times at which every group is known."
        start, end = map(words.points, ends.slope.values)
        sentence = (
            f"{subject} {self._moved(ends.slope)} {words.between((ends.times[0], ends.times[1]))}: the slope index "
            f"went from {start} to {end}{words.unit}, a change of {words.change(ends.slope.as_gap().change)}."
        )
        if np.isfinite((ratios := ends.ratio(words.confidence)).value).all():
            start, end = (_ratio_text(*each) for each in zip(*ratios, strict=True))
            sentence += (
                f" As a ratio it {self._moved(ends.relative)} ({p_phrase(_p_value(ends.relative))}): "
                f"the relative index went from {start} to {end}."
            )
        return sentence

    def figures(self) -> Iterator[Figure]:
        words, ends, where = self.words, self.found.ends, {"variable": self.name}
        subject = f"Inequality by {words.variable(self.name)}"

        def figure(key: str, title: str, subtitle: str, sign: str) -> Figure:
            dots = Layer("points", "inequality", "time", key, where=where)
            line = replace(dots, mark="line", table="smoothed_inequality", limits=(f"{key}_lower", f"{key}_upper"))
            caption = (
                f"Ranked from {self.order}. Above {sign}, {words.measure} is higher among the less advantaged. "
                "Dots are each survey's own index."
            )
            return Figure(f"{key}:{self.name}", title, "answers", caption, "", "", (dots, line), subtitle=subtitle)

        title = f"{subject} {self._moved(ends.slope)} {words.in_points}" if ends else subject
        yield replace(figure("sii", title, f"Slope index of inequality{words.kind.unit_in_full}", "0"), reference=0)
        if ends and np.isfinite(ends.ratio(words.confidence).value).all():
            title = f"{subject} {self._moved(ends.relative)} as a ratio"
            yield replace(figure("rii", title, "Relative index of inequality", "1"), reference=1, log=True)

    def _moved(self, series: Index) -> str:
        return series.as_gap().verdict(self.words.confidence) or "showed no clear change"


def _ratio_text(value: float, lower: float, upper: float) -> str:
    """Where the line's top end may be zero, the ratio itself says little, and only its lower limit is given."""
    if np.isinf(upper):
        return f"at least {ratio_text(lower)}"
    return f"{ratio_text(value)} ({ratio_text(lower)} to {ratio_text(upper)})"


def _p_value(ends: Index) -> float:
    change = ends.as_gap().change
    return float(two_sided_p(change.z, change.df))


def _tables(ranked: list[_Ranked], found: Observed, words: Wording) -> Iterator[Table]:
    time, slope, ratio = found.timeline.column, words.kind.difference_column, Column("rii", "Relative index")
    footnotes = [
        _MEANING,
        *(f"{capitalised(words.variable(each.name))} is ranked from {each.order}." for each in ranked),
    ]
    if any(each.name in found.standardised for each in ranked):
        footnotes.append("The groups' estimates are standardised for age.")
    if table := found.settings.published:
        sizes = (
            "their sample sizes, which may differ from their shares of the population" if table.n else "equal shares"
        )
        footnotes.append(f"The groups are given {sizes}.")
    columns = (
        *(VARIABLE, time("from", "From"), time("to", "To")),
        *(replace(slope(f"sii_{end}", ""), title=f"Slope index at {end}") for end in _ENDS),
        *slope("sii_change", "Change").with_limits(words.confidence, "sii_change_"),
        Column("sii_p", "p", "p_value"),
        *Column("rii_start", "Relative index at start").with_limits(words.confidence, "rii_start_"),
        *Column("rii_end", "Relative index at end").with_limits(words.confidence, "rii_end_"),
        Column("rii_p", "p for its change", "p_value"),
    )
    rows = [each.change_cells() for each in ranked]
    yield Table.of("inequality_changes", "Change in inequality", "answers", columns, rows, [*footnotes, "Smoothed."])
    indices = (
        *(VARIABLE, time(), *slope("sii", "Slope index").with_limits(words.confidence, "sii_")),
        *ratio.with_limits(words.confidence, "rii_"),
    )
    rows = [each.cells(each.found.direct) for each in ranked]
    yield Table.of("inequality", "Inequality in each survey", "answers", indices, rows, [*footnotes, _HIDDEN])
    rows = [each.cells(each.found.smoothed) for each in ranked]
    yield Table.of("smoothed_inequality", "Inequality, smoothed", "description", indices, rows, footnotes)
