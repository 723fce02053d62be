"""Which of the survey's results are drawn, and how."""

from collections.abc import Iterator
from dataclasses import replace

from engine.results.figures import Figure, Layer
from engine.results.tables import Table
from engine.survey.inputs.predictors import ALL
from engine.survey.model.inference import Inference
from engine.text.phrases import confidence_label

_LIMITS, _BAND = ("lower", "upper"), ("band_lower", "band_upper")
_MOST_KEY_PANELS = 12


def _band_caption(inference: Inference) -> str:
    level = confidence_label(inference.confidence)
    return f"The darker band is the {level} interval at each time, and the paler one holds the whole curve at once."


def odds_ratio_figures(inference: Inference) -> Iterator[Figure]:
    for name in inference.model.form.varying:
        predictor = inference.model.records.predictors[name]
        against = f"against {predictor.levels[inference.references[name]]}" if predictor.is_factor else "per unit"
        yield Figure(
            f"odds_ratios:{name}",
            f"Odds ratio over time: {name}, {against}",
            "answers",
            f"Adjusted odds ratios for {name}, {against}; 1 is no difference. {_band_caption(inference)}",
            "Time",
            "Odds ratio",
            (Layer("line", "curves", "time", "odds_ratio", "Odds ratio", _LIMITS, _BAND, where={"variable": name}),),
            panels="level",
            log=True,
            reference=1,
            key=len(predictor.levels) <= _MOST_KEY_PANELS,
        )


def coefficient_figure(inference: Inference, name: str = ALL) -> Figure:
    meaning = "The average respondent's log odds." if name == ALL else "Each group's distance from the common trend."
    return Figure(
        f"coefficients:{name}",
        "Common trend" if name == ALL else f"Coefficient curves: {name}",
        "model",
        f"{meaning} {_band_caption(inference)}",
        "Time",
        "Log odds",
        (
            Layer(
                "line", "coefficient_curves", "time", "estimate", "Log odds", _LIMITS, _BAND, where={"variable": name}
            ),
        ),
        panels=None if name == ALL else "level",
        reference=None if name == ALL else 0,
    )


def _prevalence_figure(inference: Inference, name: str) -> Figure:
    where, level = {"variable": name}, confidence_label(inference.confidence)
    return Figure(
        f"prevalence:{name}",
        f"Prevalence of {inference.model.records.sample.outcome}" + ("" if name == ALL else f", by {name}"),
        "answers",
        f"The line is the model's adjusted prevalence, with its {level} interval. Points are direct estimates, which "
        "are not adjusted for the other variables, and so can lie apart from it. Unreliable ones are left out.",
        "Time",
        "Prevalence",
        (
            Layer("points", "direct", "time", "estimate", "Direct estimate", _LIMITS, where=where),
            Layer("line", "prevalence", "time", "estimate", "Adjusted", _LIMITS, where=where),
        ),
        panels=None if name == ALL else "level",
        key=name == ALL,
    )


def _gap_figure(inference: Inference, name: str) -> Figure:
    reference = inference.model.records.predictors[name].levels[inference.references[name]]
    return Figure(
        f"gaps:{name}",
        f"Gap in prevalence: {name}, against {reference}",
        "answers",
        f"Adjusted prevalence less that of {reference}, with its {confidence_label(inference.confidence)} interval.",
        "Time",
        "Gap, percentage points",
        (Layer("line", "gaps", "time", "gap", "Gap", ("gap_lower", "gap_upper"), where={"variable": name}),),
        panels="level",
        reference=0,
    )


def comparison_figure(inference: Inference) -> Figure:
    layer = Layer(
        "forest", "comparison", "change", "part", limits=("change_lower", "change_upper"), where={"variable": ALL}
    )
    caption = f"Change in overall adjusted prevalence, with {confidence_label(inference.confidence)} intervals."
    title, axis = "Change in prevalence, compared", "Change, percentage points"
    return Figure("comparison", title, "answers", caption, axis, "", (layer,), reference=0, key=True)


def all_figures(inference: Inference, effects: Table, standardised: bool) -> Iterator[Figure]:
    varying, level = inference.model.form.varying, confidence_label(inference.confidence)
    overall = _prevalence_figure(inference, ALL)
    yield overall
    yield from odds_ratio_figures(inference)
    if len(effects.where(varies=False)):
        layer = Layer("forest", "effects", "odds_ratio", "label", limits=_LIMITS, where={"varies": False})
        caption = f"Adjusted odds ratios that the model holds constant over time, with {level} intervals."
        title = "Odds ratios held constant"
        yield Figure("forest", title, "answers", caption, "Odds ratio", "", (layer,), log=True, reference=1, key=True)
    yield from (
        _prevalence_figure(inference, name) for name in sorted(inference.references, key=lambda n: n not in varying)
    )
    yield from (_gap_figure(inference, name) for name in varying if name in inference.references)
    yield from (coefficient_figure(inference, name) for name in (ALL, *varying))
    if standardised:
        layers = (replace(overall.layers[0], table="standardised", label="Age-standardised"),)
        caption = f"Direct estimates, standardised for age, with {level} intervals."
        yield Figure(
            "standardised", "Age-standardised prevalence", "description", caption, "Time", "Prevalence", layers
        )
    yield Figure(
        "waves",
        "Observed and fitted prevalence",
        "checks",
        f"Among the respondents in the model. The line should pass through most of the {level} intervals.",
        "Time",
        "Prevalence",
        (
            Layer("points", "waves", "time", "observed", "Observed", _LIMITS),
            Layer("line", "waves", "time", "fitted", "Fitted"),
        ),
    )
