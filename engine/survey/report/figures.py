"""Which of the survey's results are drawn, and how."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from engine.recipe.survey import AgeStandard
from engine.results.figures import Figure, Layer
from engine.results.tables import Section, Table
from engine.survey.estimates.odds_ratios import SMALL_GROUP
from engine.survey.inputs.predictors import ALL
from engine.survey.model.inference import Inference
from engine.text.phrases import confidence_label, listed

_LIMITS, _BAND = ("lower", "upper"), ("band_lower", "band_upper")
_LARGE = {SMALL_GROUP.name: False}  # A tiny group's wide band would flatten every other panel.
_MOST_KEY_PANELS = 12


def _over_time(name: str, title: str, section: Section, caption: str, axis: str, *layers: Layer) -> Figure:
    return Figure(name, title, section, caption, "Time", axis, layers)


def _of_variable(variable: str, figure: Figure, reference: float | None = None) -> Figure:
    """Narrowed to one variable's rows, with a panel for each of its groups."""
    layers = tuple(replace(layer, where={"variable": variable, **_LARGE}) for layer in figure.layers)
    figure = replace(figure, name=f"{figure.name}:{variable}", layers=layers)
    return figure if variable == ALL else replace(figure, panels="level", reference=reference)


def _band_caption(inference: Inference) -> str:
    level = confidence_label(inference.confidence)
    return f"The darker band is the {level} interval at each time, and the paler one holds the whole curve at once."


def odds_ratio_figures(inference: Inference, names: Iterable[str]) -> Iterator[Figure]:
    line = Layer("line", "curves", "time", "odds_ratio", "Odds ratio", _LIMITS, _BAND)
    for name in names:
        predictor = inference.model.records.predictors[name]
        against = f"against {predictor.levels[inference.references[name]]}" if predictor.is_factor else "per unit"
        caption = f"Adjusted odds ratios for {name}, {against}; 1 is no difference. {_band_caption(inference)}"
        title = f"Odds ratio over time: {name}, {against}"
        figure = _over_time("odds_ratios", title, "answers", caption, line.label, line)
        yield replace(_of_variable(name, figure, 1), log=True, key=len(predictor.levels) <= _MOST_KEY_PANELS)


def coefficient_figure(inference: Inference, name: str = ALL) -> Figure:
    meaning = "The average respondent's log odds." if name == ALL else "Each group's distance from the common trend."
    title = "Common trend" if name == ALL else f"Coefficient curves: {name}"
    line = Layer("line", "coefficient_curves", "time", "estimate", "Log odds", _LIMITS, _BAND)
    caption = f"{meaning} {_band_caption(inference)}"
    return _of_variable(name, _over_time("coefficients", title, "model", caption, line.label, line), 0)


def _adjusted(inference: Inference, name: str, table: str, column: str) -> tuple[str, list[Layer]]:
    """The end of a caption and a dashed line, if there is anything to adjust for."""
    others = listed((other for other in inference.model.records.predictors if other != name), 10)
    line = Layer("dashed", table, "time", column, "Adjusted")
    return (f" The dashed line is adjusted for {others}.", [line]) if others else ("", [])


def _prevalence_figure(inference: Inference, name: str, standard: AgeStandard | None, key: bool) -> Figure:
    standardised, level = standard and standard.column != name, confidence_label(inference.confidence)
    measure = "Age-standardised prevalence" if standardised else "Prevalence"
    title = f"{measure} of {inference.model.records.sample.outcome}" + ("" if name == ALL else f", by {name}")
    said, dashed = _adjusted(inference, name, "prevalence", "estimate")
    caption = (
        f"Points are the direct estimates, less unreliable ones. The line smooths them, with a {level} interval.{said}"
    )
    points = Layer(
        "points", "standardised" if standardised else "direct", "time", "estimate", "Direct estimate", _LIMITS
    )
    line = Layer("line", "observed_prevalence", "time", "estimate", "Observed, smoothed", _LIMITS)
    figure = _over_time("prevalence", title, "answers", caption, "Prevalence", points, line, *dashed)
    return replace(_of_variable(name, figure), key=key)


def _gap_figure(inference: Inference, name: str) -> Figure:
    reference = inference.model.records.predictors[name].levels[inference.references[name]]
    title, level = f"Gap in prevalence: {name}, against {reference}", confidence_label(inference.confidence)
    said, dashed = _adjusted(inference, name, "gaps", "gap")
    caption = f"Observed prevalence less that of {reference}, with its {level} interval.{said}"
    line = Layer("line", "observed_gaps", "time", "gap", "Observed, smoothed", ("gap_lower", "gap_upper"))
    return _of_variable(name, _over_time("gaps", title, "answers", caption, "Gap, percentage points", line, *dashed), 0)


def comparison_figure(inference: Inference) -> Figure:
    limits = ("change_lower", "change_upper")
    layer = Layer("forest", "comparison", "change", "part", limits=limits, where={"variable": ALL})
    caption = f"Change in overall adjusted prevalence, with {confidence_label(inference.confidence)} intervals."
    title, axis = "Change in prevalence, compared", "Change, percentage points"
    return Figure("comparison", title, "answers", caption, axis, "", (layer,), reference=0, key=True)


def all_figures(inference: Inference, effects: Table, standard: AgeStandard | None, leading: str) -> Iterator[Figure]:
    """`leading` is the variable of the headline."""
    level, small = confidence_label(inference.confidence), inference.model.records.small
    factors = sorted(
        (name for name in inference.references if (~small[name]).sum() > 1), key=lambda name: name != leading
    )
    varying = [name for name in inference.model.form.varying if name in factors or name not in small]
    for name in (*factors[:1], ALL, *factors[1:]):
        key = name == ALL or (name == leading and len(small[name]) <= _MOST_KEY_PANELS)
        yield _prevalence_figure(inference, name, standard, key)
    yield from (_gap_figure(inference, name) for name in factors)
    yield from odds_ratio_figures(inference, varying)
    if len(effects.where(varies=False, **_LARGE)):
        layer = Layer("forest", "effects", "odds_ratio", "label", limits=_LIMITS, where={"varies": False, **_LARGE})
        caption = f"Adjusted odds ratios that the model holds constant over time, with {level} intervals."
        title = "Odds ratios held constant"
        yield Figure("forest", title, "answers", caption, "Odds ratio", "", (layer,), log=True, reference=1, key=True)
    yield from (coefficient_figure(inference, name) for name in (ALL, *varying))
    caption = f"Among the respondents in the model. The line should pass through most of the {level} intervals."
    points = Layer("points", "waves", "time", "observed", "Observed", _LIMITS)
    line = Layer("line", "waves", "time", "fitted", "Fitted")
    yield _over_time("waves", "Observed and fitted prevalence", "checks", caption, "Prevalence", points, line)
