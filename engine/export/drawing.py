"""Works out what a Figure shows: its panels, their traces and their scales. Plots and Excel charts both draw this."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.export.scales import Scale
from engine.results.figures import Figure, Layer
from engine.results.formats import WORD_KINDS, cell_numbers, printable, texts
from engine.results.report import Report
from engine.results.tables import Column, Table

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each style has its own dashes and marker too.
COLOURS = ("0072B2", "D55E00", "009E73", "CC79A7", "E69F00", "56B4E9", "8C6D31")
GREY = "767676"

_DODGE = 0.6  # The share of a category's width over which its series spread.


@dataclass(frozen=True, eq=False)
class Trace:
    """One curve or set of marks: `rows` of `table`, at `places` along the axis that does not hold the estimates.

    `style` is None for observations, which are drawn in grey behind a model's curves.
    """

    layer: Layer
    table: Table
    rows: Integers
    places: Floats
    label: str
    style: int | None = 0

    @property
    def place_column(self) -> Column:
        return self.table.column(self.layer.y if self.layer.mark == "forest" else self.layer.x)

    @property
    def estimate_column(self) -> Column:
        return self.table.column(self.layer.x if self.layer.mark == "forest" else self.layer.y)

    @property
    def limit_names(self) -> tuple[str, ...]:
        return (*(self.layer.limits or ()), *(self.layer.outer_limits or ()))

    @property
    def is_line(self) -> bool:
        return self.layer.mark in ("line", "dashed")

    @property
    def is_long(self) -> bool:
        return len(self.rows) > 300

    @property
    def estimates(self) -> Floats:
        return self.numbers(self.estimate_column.name)

    @property
    def colour(self) -> str:
        return GREY if self.style is None else COLOURS[self.style % len(COLOURS)]

    @property
    def variant(self) -> int:
        """Which dashes and marker it has. They shift each time the colours start again, so 49 series all differ."""
        return sum(divmod(self.style or 0, len(COLOURS))) % len(COLOURS)

    def numbers(self, name: str) -> Floats:
        return cell_numbers(self.table.column(name), self.table[name][self.rows])

    def texts(self, name: str) -> list[str]:
        return texts(self.table.column(name), self.table[name][self.rows])


@dataclass(frozen=True, eq=False)
class Panel:
    """`places` runs across and `estimates` up, unless it is a forest plot, whose places run down."""

    title: str
    traces: tuple[Trace, ...]
    places: Scale
    estimates: Scale
    reference: float | None

    @property
    def is_forest(self) -> bool:
        return self.traces[0].layer.mark == "forest"

    @property
    def is_strip(self) -> bool:
        return self.traces[0].layer.strip

    @property
    def legend(self) -> dict[str, list[Trace]]:
        entries: dict[str, list[Trace]] = {}
        for trace in self.traces:
            if trace.label:
                entries.setdefault(trace.label, []).append(trace)
        needless = len(entries) == 1 and all(trace.label and not trace.layer.series for trace in self.traces)
        return {} if needless else entries


@dataclass(frozen=True, eq=False)
class Drawing:
    """With `stacked`, each panel has its own scale of estimates. With `shared_legend`, that one serves all panels."""

    figure: Figure
    panels: tuple[Panel, ...]
    stacked: bool
    shared_legend: dict[str, list[Trace]] | None

    @property
    def needs_full_width(self) -> bool:
        """Whether the panels go one under another, not side by side."""
        few_and_long = len(self.panels) <= 3 and any(trace.is_long for trace in self.panels[0].traces)
        return self.stacked or few_and_long or bool(self.panels[0].places.categories)


def titled(figure: Figure, titles: dict[str, str]) -> Figure:
    """The figure under the user's own title, if it has one."""
    return replace(figure, title=titles.get(figure.name) or figure.title)


def drawing_of(figure: Figure, report: Report) -> Drawing:
    grouped: dict[str, list[Trace]] = defaultdict(list)
    for layer in figure.layers:
        for title, trace in _traces(figure, layer, report.table(layer.table)):
            grouped[title].append(trace)
    everything = [trace for traces in grouped.values() for trace in traces]
    if not everything:
        return Drawing(figure, (), False, None)
    stacked = any(layer.panel for layer in figure.layers)
    # Where no panel holds every series, one legend would be long and its colours would repeat.
    shared = any(len(_labels(traces)) == len(_labels(everything)) for traces in grouped.values())
    in_words = everything[0].place_column.kind in WORD_KINDS
    places = Scale.spanning(everything[0].place_column, [trace.places for trace in everything])
    estimates = _estimate_scale(figure, everything)
    panels = []
    for title, traces in grouped.items():
        traces = _styled(traces, everything if shared else traces)
        if in_words:
            traces, places = _placed_by_category(traces)
        if stacked:
            estimates = _estimate_scale(figure, traces)
        panels.append(Panel(title, tuple(traces), places, estimates, _reference(figure, traces[0])))
    legend = max((panel.legend for panel in panels), key=len) if shared else None
    return Drawing(figure, tuple(panels), stacked, legend)


def _traces(figure: Figure, layer: Layer, table: Table) -> Iterator[tuple[str, Trace]]:
    """Each trace of a layer, with its panel's title."""
    chosen = np.ones(len(table), bool)
    for name, value in layer.where.items():
        chosen &= table[name] == value
    series = None if layer.series == figure.panels else layer.series
    for title, in_panel in _split(table, figure.panels, np.flatnonzero(chosen)):
        for label, rows in _split(table, series, in_panel):
            trace = Trace(layer, table, rows, np.zeros(len(rows)), label if series else printable(layer.label))
            if trace.place_column.kind not in WORD_KINDS:
                places = trace.numbers(trace.place_column.name)
                order = np.argsort(places, kind="stable")[: np.isfinite(places).sum()]
                trace = replace(trace, rows=rows[order], places=places[order])
            if len(trace.rows):
                yield ": ".join(filter(None, [title, printable(layer.panel or "")])), trace


def _split(table: Table, name: str | None, rows: Integers) -> list[tuple[str, Integers]]:
    """Rows by their value in a column, in order of first appearance."""
    if name is None:
        return [("", rows)]
    groups = defaultdict(list)
    for row, value in zip(rows.tolist(), table[name][rows].tolist(), strict=True):
        groups[value].append(row)
    labels = texts(table.column(name), table[name][[members[0] for members in groups.values()]])
    return list(zip(labels, map(np.array, groups.values()), strict=True))


def _labels(traces: Iterable[Trace]) -> list[str]:
    return list(dict.fromkeys(trace.label for trace in traces))


def _styled(traces: Sequence[Trace], among: Sequence[Trace]) -> list[Trace]:
    curves = _labels(trace for trace in among if trace.is_line)
    coloured = _labels(
        trace for trace in among if not curves or trace.layer.series or trace.label in curves or not _is_dots(trace)
    )
    return [replace(trace, style=coloured.index(trace.label) if trace.label in coloured else None) for trace in traces]


def _is_dots(trace: Trace) -> bool:
    return trace.layer.mark == "points"


def _placed_by_category(traces: Sequence[Trace]) -> tuple[list[Trace], Scale]:
    """A forest gives every row a place of its own. Elsewhere series stand side by side in each category."""
    words = [trace.texts(trace.place_column.name) for trace in traces]
    if traces[0].layer.mark == "forest":
        tables = list(dict.fromkeys(trace.table for trace in traces))
        keys = [[(tables.index(trace.table), row) for row in trace.rows.tolist()] for trace in traces]
        named = sorted({pair for pairs in map(zip, keys, words) for pair in pairs})
        place_of = {key: place for place, (key, _) in enumerate(named)}
        categories = tuple(word for _, word in named)
        places = [np.array([place_of[key] for key in each], float) for each in keys]
    else:
        categories = tuple(dict.fromkeys(word for each in words for word in each))
        labels = _labels(traces)
        shifts = [_DODGE * ((labels.index(trace.label) + 0.5) / len(labels) - 0.5) for trace in traces]
        places = [np.array([*map(categories.index, each)]) + shift for each, shift in zip(words, shifts, strict=True)]
    scale = Scale(traces[0].place_column, -0.5, len(categories) - 0.5, categories=categories)
    return [replace(trace, places=each) for trace, each in zip(traces, places, strict=True)], scale


def _reference(figure: Figure, trace: Trace) -> float | None:
    if figure.reference is None:
        return None
    return float(cell_numbers(trace.estimate_column, np.array(figure.reference)))


def _estimate_scale(figure: Figure, traces: Sequence[Trace]) -> Scale:
    reference = _reference(figure, traces[0])
    values = [*(trace.estimates for trace in traces), np.array([reference], float)]
    limits = [trace.numbers(name) for trace in traces for name in trace.limit_names]
    return Scale.spanning(traces[0].estimate_column, values, limits, figure.log)
