"""Which of the survey's results are drawn, and how."""

from collections.abc import Iterator
from dataclasses import replace

from engine.results.figures import Figure, Layer
from engine.results.tables import Section, Table
from engine.survey.inputs.predictors import ALL
from engine.survey.model.inference import Inference
from engine.text.phrases import confidence_label

_LIMITS, _BAND = ("lower", "upper"), ("band_lower", "band_upper")
_MOST_KEY_PANELS = 12


def _over_time(name: str, title: str, section: Section, caption: str, axis: str, *layers: Layer) -> Figure:
    return Figure(name, title, section, caption, "Time", axis, layers)


def _of_variable(variable: str, figure: Figure, reference: float | None = None) -> Figure:
    """Narrowed to one variable's rows, with a panel for each of its groups."""
    layers = tuple(replace(layer, where={"variable": variable}) for layer in figure.layers)
    figure = replace(figure, name=f"{figure.name}:{variable}", layers=layers)
    return figure if variable == ALL else replace(figure, panels="level", reference=reference)


def _band_caption(inference: Inference) -> str:
    level = confidence_label(inference.confidence)
    return f"The darker band is the {level} interval at each time, and the paler one holds the whole curve at once."


def odds_ratio_figures(inference: Inference) -> Iterator[Figure]:
    line = Layer("line", "curves", "time", "odds_ratio", "Odds ratio", _LIMITS, _BAND)
    for name in inference.model.form.varying:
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


def _prevalence_figure(inference: Inference, name: str) -> Figure:
    title = f"Prevalence of {inference.model.records.sample.outcome}" + ("" if name == ALL else f", by {name}")
    caption = (
        f"The line is the model's adjusted prevalence, with its {confidence_label(inference.confidence)} interval. "
        "Points are direct estimates, which are not adjusted for the other variables, and so can lie apart from it. "
        "Unreliable ones are left out."
    )
    points = Layer("points", "direct", "time", "estimate", "Direct estimate", _LIMITS)
    line = Layer("line", "prevalence", "time", "estimate", "Adjusted", _LIMITS)
    figure = _over_time("prevalence", title, "answers", caption, "Prevalence", points, line)
    return replace(_of_variable(name, figure), key=name == ALL)


def _gap_figure(inference: Inference, name: str) -> Figure:
    reference = inference.model.records.predictors[name].levels[inference.references[name]]
    title, level = f"Gap in prevalence: {name}, against {reference}", confidence_label(inference.confidence)
    caption = f"Adjusted prevalence less that of {reference}, with its {level} interval."
    line = Layer("line", "gaps", "time", "gap", "Gap", ("gap_lower", "gap_upper"))
    return _of_variable(name, _over_time("gaps", title, "answers", caption, "Gap, percentage points", line), 0)


def comparison_figure(inference: Inference) -> Figure:
    limits = ("change_lower", "change_upper")
    layer = Layer("forest", "comparison", "change", "part", limits=limits, where={"variable": ALL})
    caption = f"Change in overall adjusted prevalence, with {confidence_label(inference.confidence)} intervals."
    title, axis = "Change in prevalence, compared", "Change, percentage points"
    return Figure("comparison", title, "answers", caption, axis, "", (layer,), reference=0, key=True)


def all_figures(inference: Inference, effects: Table, standardised: bool) -> Iterator[Figure]:
    varying, level = inference.model.form.varying, confidence_label(inference.confidence)
    yield (overall := _prevalence_figure(inference, ALL))
    yield from odds_ratio_figures(inference)
    if len(effects.where(varies=False)):
        layer = Layer("forest", "effects", "odds_ratio", "label", limits=_LIMITS, where={"varies": False})
        caption = f"Adjusted odds ratios that the model holds constant over time, with {level} intervals."
        title = "Odds ratios held constant"
        yield Figure("forest", title, "answers", caption, "Odds ratio", "", (layer,), log=True, reference=1, key=True)
    for name in sorted(inference.references, key=lambda name: name not in varying):
        yield _prevalence_figure(inference, name)
    yield from (_gap_figure(inference, name) for name in varying if name in inference.references)
    yield from (coefficient_figure(inference, name) for name in (ALL, *varying))
    if standardised:
        points = replace(overall.layers[0], table="standardised", label="Age-standardised")
        caption = f"Direct estimates, standardised for age, with {level} intervals."
        yield _over_time("standardised", "Age-standardised prevalence", "description", caption, "Prevalence", points)
    caption = f"Among the respondents in the model. The line should pass through most of the {level} intervals."
    points = Layer("points", "waves", "time", "observed", "Observed", _LIMITS)
    line = Layer("line", "waves", "time", "fitted", "Fitted")
    yield _over_time("waves", "Observed and fitted prevalence", "checks", caption, "Prevalence", points, line)
