"""Which of the survey's results are drawn, and how. The title of a chart for readers states its finding."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from engine.results.figures import Figure, Layer
from engine.results.names import TIDIED, Names, capitalised
from engine.results.tables import Column, Section, Table
from engine.survey.estimates.gap_ranking import can_be_named
from engine.survey.estimates.odds_ratios import LEVEL, SMALL_GROUP, VARIABLE, scale_of
from engine.survey.inputs.predictors import ALL
from engine.survey.model.inference import Inference
from engine.survey.report.answer import Answer

_LIMITS, _BAND = ("lower", "upper"), ("band_lower", "band_upper")
_LARGE = {SMALL_GROUP.name: False}  # A tiny group's wide band would flatten all the others.
_MOST_LINES = 7  # on one chart
_MOST_MOVERS, _FURTHEST_MOVERS = 9, 2


def _over_time(
    name: str, variable: str, title: str, subtitle: str, caption: str, section: Section, *layers: Layer
) -> Figure:
    """Of one variable's rows, with a panel for each of its groups."""
    own = tuple(replace(layer, where={"variable": variable, **_LARGE}) for layer in layers)
    panels = None if variable == ALL else "level"
    return Figure(f"{name}:{variable}", title, section, caption, "", "", own, panels, subtitle=subtitle)


def _on_one_chart(figure: Figure, groups: int) -> Figure:
    if not figure.panels or groups > _MOST_LINES:
        return figure
    return replace(figure, panels=None, layers=tuple(replace(each, series="level") for each in figure.layers))


def grouped_figure(
    name: str, variable: str, title: str, subtitle: str, caption: str, groups: int, *layers: Layer
) -> Figure:
    return _on_one_chart(_over_time(name, variable, title, subtitle, caption, "answers", *layers), groups)


def odds_ratio_figures(inference: Inference, variables: Iterable[str], names: Names = TIDIED) -> Iterator[Figure]:
    scale = scale_of(inference)
    line = Layer("line", "curves", "time", scale.key, scale.title, _LIMITS, _BAND)
    for name in variables:
        predictor, against = inference.model.records.predictors[name], "per unit"
        if predictor.is_factor:
            against = f"against {names.group(name, predictor.levels[inference.references[name]])}"
        title, subtitle = f"{scale.title} over time: {names.within(name)}", f"Adjusted {scale.noun}, {against}"
        figure = _over_time("odds_ratios", name, title, subtitle, f"{scale.none} is no difference.", "answers", line)
        yield replace(figure, log=scale.is_ratio, reference=scale.none)


def coefficient_figure(inference: Inference, name: str = ALL, names: Names = TIDIED) -> Figure:
    level = scale_of(inference).level
    meaning = f"The average respondent's {level}." if name == ALL else "Each group's distance from the common trend."
    title = "Common trend" if name == ALL else f"Coefficient curves: {names.within(name)}"
    line = Layer("line", "coefficient_curves", "time", "estimate", level.capitalize(), _LIMITS, _BAND)
    figure = _over_time("coefficients", name, title, line.label, meaning, "model", line)
    return figure if name == ALL else replace(figure, reference=0)


def _finding(answer: Answer, name: str) -> str:
    words = answer.words
    if name == ALL:
        return f"{capitalised(words.measure)} {answer.course.story}" if answer.course else capitalised(words.measure)
    gap = next((gap for gap in answer.gaps if gap.observed.variable == name), None)
    if not gap:
        return f"{capitalised(words.measure)} by {words.variable(name)}"
    if gap.in_points:
        return "The gap between {} and {} {}".format(*words.groups(gap.observed), gap.in_points)
    in_ratio = f" {words.in_points}, but one {gap.as_ratio} as a ratio" if gap.as_ratio else ""
    return f"No clear change in the gaps by {words.variable(name)}{in_ratio}"


def _prevalence_figures(answer: Answer, name: str) -> Iterator[Figure]:
    words, found = answer.words, answer.found
    standardised, groups = name in found.standardised, int((~found.observed[name].small).sum())
    by = "" if name == ALL else f", by {words.variable(name)}"
    measure = f"{capitalised(words.measure)}{', standardised for age' * standardised}{by}"
    dots = Layer("points", "standardised" if standardised else "direct", "time", "estimate")
    line = Layer("line", "observed_prevalence", "time", "estimate", limits=_LIMITS)
    own = "the published estimates" if found.settings.published else "each survey's own estimate, less unreliable ones"
    caption = f"Dots are {own}. A line smooths them."
    figure = _over_time("prevalence", name, _finding(answer, name), measure, caption, "answers", dots, line)
    yield replace(_on_one_chart(figure, groups), zero=words.kind.from_zero)

    others = words.variables(found.adjusted_for(name))
    if others:
        caption, line = f"As if everyone were alike in {others}.", replace(line, table="prevalence")
        figure = _over_time(
            "adjusted", name, f"Adjusted {words.kind.noun}{by}", capitalised(words.measure), caption, "model", line
        )
        yield replace(_on_one_chart(figure, groups), zero=words.kind.from_zero)
    if (reference := found.observed[name].reference) is not None:
        labels = [words.names.group(name, level) for level in found.observed[name].smoothed.levels]
        against = labels.pop(reference)
        layers = [Layer("line", "observed_gaps", "time", "gap", "Observed", ("gap_lower", "gap_upper"))]
        layers += [Layer("dashed", "gaps", "time", "gap", "Adjusted")] * bool(others)
        caption = f"The dashed line is what remains among people alike in {others}." if others else "0 is no gap."
        title = f"Each group's gap with {against}" if len(labels) != 1 else f"{labels[0]} against {against}"
        subtitle = f"Difference in {words.measure}{words.kind.unit_in_full}"
        yield replace(_over_time("gaps", name, title, subtitle, caption, "answers", *layers), reference=0)


def movers_table(answer: Answer) -> Table:
    """The groups that moved least first. Of many, those and the few that moved most, and always the headline's."""
    words, course, gap = answer.words, answer.course, answer.shown_gap
    rows: list[dict[str, Any]] = []
    for name, each in answer.found.observed.items():
        for level, change in enumerate(each.changes if name != ALL else []):
            if change and can_be_named(each, level):
                leads = bool(gap and gap.variable == name and change.labels[0] in gap.labels)
                row = {"variable": name, "level": change.labels[0], "in_headline": leads}
                row["label"] = f"{words.names.column(name)}: {words.groups(change)[0]}"
                rows.append(row | change.own().interval(words.confidence).cells("change"))
    rising = bool(course and course.change.own().value > 0)
    rows.sort(key=lambda row: row["change"], reverse=not rising)
    rest = [row for row in rows if not row["in_headline"]]
    between = rest[_MOST_MOVERS - _FURTHEST_MOVERS - (len(rows) - len(rest)) : -_FURTHEST_MOVERS]
    between *= len(between) > 1
    moved = words.kind.difference_column("change", "Change")
    columns = [VARIABLE, LEVEL, Column("label", "Comparison", "text", detail=True), moved]
    columns += [
        *moved.limits(words.confidence, "change_"),
        Column("in_headline", "In the headline", "flag", detail=True),
    ]
    footnotes = [f"{len(between)} groups in between are not shown."] * bool(between)
    shown = [row for row in rows if row not in between]
    return Table.of("movers", "Who moved least and most", "description", columns, shown, footnotes)


def _movers_figure(answer: Answer, movers: Table) -> Figure:
    course, words = answer.course, answer.words
    layer = Layer(
        "forest", "movers", "change", "label", limits=("change_lower", "change_upper"), highlight="in_headline"
    )
    since = words.timeline.label(answer.found.window[0][0])
    overall = course.change.own() if course else None
    clear = overall and overall.interval(words.confidence).clear
    return Figure(
        "movers",
        "Who moved least?" if clear else "How each group changed",
        "answers",
        " ".join(["The headline's groups are in bold.", *movers.footnotes]),
        *("", "", (layer,)),
        reference=overall.value if overall else 0,
        reference_label="Everyone" if overall else "",
        key=True,
        zero=True,
        subtitle=f"Change since {since}{words.kind.unit_in_full}",
    )


def comparison_figure(answer: Answer) -> Figure:
    layer = Layer(
        "forest", "observed_changes", "change", "part", limits=("change_lower", "change_upper"), where={"variable": ALL}
    )
    kind = answer.words.kind
    title, subtitle = f"Change in {kind.noun}, compared", f"Change in {kind.noun}{kind.unit_in_full}"
    caption = "Each row is analysed on its own."
    return Figure("comparison", title, "answers", caption, "", "", (layer,), reference=0, key=True, subtitle=subtitle)


def shown_factors(answer: Answer) -> list[str]:
    """Those with two groups that are large enough, the headline's first."""
    factors = [name for name, each in answer.found.observed.items() if np.count_nonzero(~each.small) > 1]
    return sorted(factors, key=lambda name: not (answer.shown_gap and name == answer.shown_gap.variable))


def observed_figures(answer: Answer, movers: Table) -> Iterator[Figure]:
    factors = shown_factors(answer)
    order = dict.fromkeys((*factors[: bool(answer.shown_gap)], ALL, *factors, *answer.found.observed))
    drawn = [name for name in order if name in answer.found.observed]
    first, *others = (
        each for name in drawn if name in (drawn[0], ALL, *factors) for each in _prevalence_figures(answer, name)
    )
    yield replace(first, key=True)
    if len(movers):
        yield _movers_figure(answer, movers)
    yield from others


def all_figures(answer: Answer, inference: Inference, effects: Table, movers: Table) -> Iterator[Figure]:
    factors, names = shown_factors(answer), answer.words.names
    yield from observed_figures(answer, movers)
    varying = [name for name in inference.model.form.varying if name in factors or name not in answer.found.observed]
    yield from odds_ratio_figures(inference, varying, names)
    if len(effects.where(varies=False, **_LARGE)):
        scale = scale_of(inference)
        layer = Layer("forest", "effects", scale.key, "comparison", limits=_LIMITS, where={"varies": False, **_LARGE})
        title, caption = f"{scale.title}s held constant", f"{scale.none} is no difference."
        forest = Figure("forest", title, "answers", caption, "", "", (layer,), subtitle=f"Adjusted {scale.noun}")
        yield replace(forest, log=scale.is_ratio, reference=scale.none)
    yield from (coefficient_figure(inference, name, names) for name in (ALL, *varying))
    caption = "Among the respondents in the model. The line should pass through most of the intervals."
    layers = (
        Layer("points", "waves", "time", "observed", "Observed", _LIMITS),
        Layer("line", "waves", "time", "fitted", "Fitted"),
    )
    noun = answer.words.kind.noun
    yield Figure("waves", f"Observed and fitted {noun}", "checks", caption, "", capitalised(noun), layers)
