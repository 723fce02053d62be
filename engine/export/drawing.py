"""Works out what a Figure shows: its panels, their traces and their scales. Plots and Excel charts both draw this."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.export.averaging import AVERAGES, averaged, averaging_period
from engine.export.scales import Scale
from engine.export.traces import COLOURS, Style, Trace, distinct_styles
from engine.results.figures import Figure, Layer
from engine.results.formats import WORD_KINDS, cell_numbers, printable, texts
from engine.results.report import Report
from engine.results.tables import Table

_DODGE = 0.6  # The share of a category's width over which its series spread.
_MOST_END_LABELS = 12

_group_styles: WeakKeyDictionary[Report, Mapping[str, int]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Panel:
    """`places` runs across and `estimates` up, unless it is a forest plot, whose places run down.

    `named` has the traces whose labels stand at their ends, and so not in the legend.
    """

    title: str
    traces: tuple[Trace, ...]
    places: Scale
    estimates: Scale
    reference: float | None
    named: tuple[Trace, ...] = ()

    @property
    def is_forest(self) -> bool:
        return self.traces[0].layer.mark == "forest"

    @property
    def is_strip(self) -> bool:
        return self.traces[0].layer.strip

    @property
    def standing_out(self) -> set[float]:
        """The places of a forest's rows that are named in bold."""
        return {place for trace in self.traces if trace.stands_out for place in trace.places.tolist()}

    @property
    def legend(self) -> dict[str, list[Trace]]:
        entries: dict[str, list[Trace]] = {}
        named = _labels(self.named)
        for trace in self.traces:
            if trace.label and trace.label not in named and not trace.layer.highlight:
                entries.setdefault(trace.label, []).append(trace)
        return {} if _needs_no_name(self.traces) else entries

    def band_colour(self, trace: Trace) -> Trace:
        """The trace whose colour its band takes. Beside a shaded gap, bands are grey."""
        return replace(trace, style="grey") if any(each.layer.gap_to for each in self.traces) else trace


@dataclass(frozen=True, eq=False)
class Drawing:
    """With `stacked`, each panel has its own scale of estimates. With `shared_legend`, that one serves all panels."""

    figure: Figure
    report: Report
    panels: tuple[Panel, ...] = ()
    stacked: bool = False
    shared_legend: dict[str, list[Trace]] | None = None
    averaged_by: str = ""

    @property
    def needs_full_width(self) -> bool:
        """Whether the panels go one under another, not side by side."""
        few_and_long = len(self.panels) <= 3 and any(len(trace.rows) > 100 for trace in self.panels[0].traces)
        return self.stacked or few_and_long or bool(self.panels[0].places.categories)

    @cached_property
    def longest_tick(self) -> int:
        """In characters, on any panel's scale of estimates."""
        return max(len(label) for panel in self.panels for label in panel.estimates.ticks(8).labels)

    def key(self, band: str, outer_band: str) -> str:
        """What the marks around the estimates mean, given the words for how bands are drawn. No band has none."""
        sentences = [f"{AVERAGES[self.averaged_by]}."] if self.averaged_by else []
        marks: dict[str, list[str]] = defaultdict(list)
        traces = [trace for panel in self.panels for trace in panel.traces if trace.layer.mark != "boxes"]
        if any(trace.layer.gap_to for trace in traces):  # Its shading must not be taken for the interval.
            sentences.append("Yellow: the difference.")
            band = band and f"grey {band}"
        for trace in traces:
            if trace.layer.limits and (mark := band if trace.is_line else "whiskers"):
                limit = trace.table.column(trace.layer.limits[0]).limit
                marks[f"{limit.level} interval" if limit else "interval"].append(mark)
        sentences += [f"{' and '.join(dict.fromkeys(each)).capitalize()}: {name}." for name, each in marks.items()]
        if outer_band and any(trace.is_line and trace.layer.outer_limits for trace in traces):
            sentences.append(f"{outer_band.capitalize()}: the band that holds the whole curve at once.")
        return " ".join(sentences)


def drawing_of(figure: Figure, report: Report, seen: float = 1) -> Drawing:
    """`seen` is the share of the time axis that is in view."""
    grouped: dict[str, list[Trace]] = defaultdict(list)
    for layer in figure.layers:
        for title, trace in _traces(figure, layer, report.table(layer.table)):
            grouped[title].append(trace)
    everything = [trace for traces in grouped.values() for trace in traces]
    if not everything:
        return Drawing(figure, report)
    places = Scale.along(everything[0].place_column, [_reach(trace) for trace in everything])
    if period := "" if figure.every_value else averaging_period(everything, seen):
        grouped = {title: [averaged(trace, period) for trace in traces] for title, traces in grouped.items()}
        everything = [trace for traces in grouped.values() for trace in traces]
    stacked = any(layer.panel for layer in figure.layers)
    # Where no panel holds every series, one legend would be long and its colours would repeat.
    shared = any(set(_labels(everything)) <= {"", *_labels(traces)} for traces in grouped.values())
    in_words = everything[0].place_column.kind in WORD_KINDS
    estimates, groups = _estimate_scale(figure, everything), _styles_of_groups(report)
    panels = []
    for title, traces in grouped.items():
        ends = (stacked or len(grouped) == 1) and not in_words and len(_labels(traces)) <= _MOST_END_LABELS
        traces = _styled(traces, everything if shared else traces, groups, title, ends)
        if in_words:
            traces, places = _placed_by_category(traces)
        if stacked:
            estimates = _estimate_scale(figure, traces)
        named = _named_at_their_ends(traces) if ends else ()
        panels.append(Panel(title, tuple(traces), places, estimates, _reference(figure, traces[0]), named))
    legend = max((panel.legend for panel in panels), key=len) if shared else None
    if legend and len(panels) > 1 and panels[0].title in groups:  # It explains the marks, whatever their colours.
        legend = {label: [_uncoloured(trace) for trace in traces] for label, traces in legend.items()}
    return Drawing(figure, report, tuple(panels), stacked, legend, period)


def _uncoloured(trace: Trace) -> Trace:
    return replace(trace, style="ink") if isinstance(trace.style, int) and not trace.layer.series else trace


def _reach(trace: Trace) -> Floats:
    return trace.bar_edges if trace.layer.mark == "bars" else trace.places


def _chosen(layer: Layer, table: Table) -> Integers:
    chosen = np.ones(len(table), bool)
    for name, value in layer.where.items():
        chosen &= table[name] == value
    return np.flatnonzero(chosen)


def _traces(figure: Figure, layer: Layer, table: Table) -> Iterator[tuple[str, Trace]]:
    """Each trace of a layer, with its panel's title."""
    series = None if layer.series == figure.panels else layer.series
    for title, in_panel in _split(table, figure.panels, _chosen(layer, table)):
        for label, rows in _split(table, series, in_panel):
            trace = Trace(layer, table, rows, np.zeros(len(rows)), label if series else printable(layer.label))
            if trace.place_column.kind not in WORD_KINDS:
                places = trace.numbers(trace.place_column.name)
                order = np.argsort(places, kind="stable")[: np.isfinite(places).sum()]
                trace = replace(trace, rows=rows[order], places=places[order])
            for part in _by_highlight(trace):
                if len(part.rows):
                    yield ": ".join(filter(None, [title, printable(layer.panel or "")])), part


def _by_highlight(trace: Trace) -> list[Trace]:
    if not trace.layer.highlight:
        return [trace]
    flagged = trace.table[trace.layer.highlight][trace.rows]
    return [
        replace(trace, rows=trace.rows[flagged == flag], places=trace.places[flagged == flag], stands_out=flag)
        for flag in (False, True)
    ]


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


def _styles_of_groups(report: Report) -> Mapping[str, int]:
    """For the series and panels of all its figures. Lines choose first, since only they are told apart by colour."""
    if report not in _group_styles:
        together = []
        layers = [(figure, layer) for figure in report.figures for layer in figure.layers if not layer.highlight]
        for figure, layer in layers:
            if layer.series and layer.series != figure.panels:
                table = report.table(layer.table)
                for _, rows in _split(table, figure.panels, _chosen(layer, table)):
                    together.append([label for label, _ in _split(table, layer.series, rows)])
        for figure, layer in layers:
            if figure.panels:
                table = report.table(layer.table)
                together.append([label for label, _ in _split(table, figure.panels, _chosen(layer, table))])
        _group_styles[report] = distinct_styles(together)
    return _group_styles[report]


def _styled(
    traces: Sequence[Trace], among: Sequence[Trace], groups: Mapping[str, int], title: str, named: bool
) -> list[Trace]:
    """Lines differ in dashes only where neither a label nor a colour of their own tells them apart in grey."""
    among = [trace for trace in among if trace.layer.strip == traces[0].layer.strip]
    curves = _labels(trace for trace in among if trace.is_line)
    coloured = _labels(
        trace
        for trace in among
        if not curves or trace.layer.series or trace.label in curves or trace.layer.mark != "points"
    )
    taken = {groups[label] for label in coloured if label in groups}
    free = (style for style in range(2 * len(coloured)) if style not in taken)
    styles: dict[str, Style] = {label: groups[label] if label in groups else next(free) for label in coloured}
    own = [label for label in _labels(traces) if label in styles]
    if title in groups and not any(trace.layer.series for trace in traces):  # The panel as a whole is the group's.
        styles |= {label: "ink" if place else groups[title] for place, label in enumerate(own)}
    elif own == [""]:
        styles[""] = 0
    styles |= {trace.label: "ink" for trace in among if trace.layer.gap_to}
    gaps = {trace.layer.gap_to for trace in among}
    styles |= {trace.label: "gap" for trace in among if trace.is_line and trace.layer.y in gaps}
    styled = []
    for trace in traces:
        style = styles.get(trace.label, "ink" if len(trace.rows) == 1 else "grey")
        if trace.layer.highlight:
            style = groups.get(trace.label, "ink") if trace.stands_out else "grey"
        place = curves.index(trace.label) if trace.label in curves else 0
        dashes = place // len(COLOURS) if named else sum(divmod(place, len(COLOURS))) % len(COLOURS)
        styled.append(replace(trace, style=style, dashes=dashes))
    return styled


def _needs_no_name(traces: Sequence[Trace]) -> bool:
    return len(_labels(traces)) == 1 and not any(trace.layer.series for trace in traces)


def _named_at_their_ends(traces: Sequence[Trace]) -> tuple[Trace, ...]:
    """Lines, and lone points. Of several with one label, the last."""
    drawn = [trace for trace in traces if trace.label and np.isfinite(trace.estimates).any()]
    named = {trace.label: trace for trace in drawn if len(trace.rows) == 1}
    named |= {trace.label: trace for trace in drawn if trace.is_line}
    return () if _needs_no_name(traces) else tuple(named.values())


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
    zero = not figure.log and (figure.zero or any(trace.layer.mark == "bars" for trace in traces))
    fixed = np.array([_reference(figure, traces[0]), 0 if zero else None], float)
    values = [fixed, *(trace.estimates for trace in traces)]
    values += [trace.numbers(trace.layer.gap_to) for trace in traces if trace.layer.gap_to]
    limits = [trace.numbers(name) for trace in traces for name in trace.limit_names]
    return Scale.spanning(traces[0].estimate_column, values, limits, figure.log)
