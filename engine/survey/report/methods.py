"""The methods paragraphs of a survey analysis."""

from collections.abc import Iterator

from engine import __version__
from engine.fitting.bootstrap import Bootstrap
from engine.recipe.survey import Survey
from engine.survey.estimates.effect_scale import EffectScale
from engine.survey.estimates.reliability import limits_name, rule_text
from engine.survey.inputs.replicate_names import METHODS
from engine.survey.model.inference import Inference
from engine.survey.model.variance import Variance
from engine.text.phrases import confidence_label, counted, listed

_SCORE_TEST = "a score test for drift over time, with the common trend in the null model"


def methods(inference: Inference, settings: Survey, variance: Variance, resampled: Bootstrap | None) -> str:
    paragraphs = (_model(inference, settings), _design(inference, settings, variance, resampled))
    return "\n\n".join(map(" ".join, (*paragraphs, _prevalence(inference, settings))))


def _model(inference: Inference, settings: Survey) -> Iterator[str]:
    records, form = inference.model.records, inference.model.form
    timeline, predictors = records.timeline, listed(records.predictors, 100)
    scale = EffectScale.of(records.measure)
    regression = "logistic" if scale.is_ratio else "linear"
    yield (
        f'We modelled "{records.sample.outcome}" among {counted(records.respondents.sum(), "respondent")} with '
        f"complete data, at {len(timeline)} time points from {timeline.label(timeline.times[0])} to "
        f"{timeline.label(timeline.times[-1])}, by varying coefficient {regression} regression on a common time trend"
        f"{f', {predictors}' if predictors else ''} (Driftline {__version__})."
    )
    if form.interactions:
        yield f"It had constant interactions of {listed((' with '.join(pair) for pair in form.interactions), 100)}."
    if settings.steps:
        first_waves = timeline.times[timeline.times.searchsorted(inference.model.time.steps)]
        yield f"A step allowed for a change of survey method from {listed(map(timeline.label, first_waves), 100)}."
    if predictors:
        yield f"The effects of {listed(form.varying, 100)} varied over time." if form.varying else "No effect varied."
        if settings.varying == "auto":
            yield f"That was decided by forward selection at the 5% level (Holm's correction), using {_SCORE_TEST}."
            yield f"The {scale.noun}s' intervals do not allow for the selection."
        elif settings.varying == "as_published":
            yield "That was decided by Assaf and Campostrini's procedure, whose null model has no time trend."
        else:
            yield f"That was specified by the analyst, and each effect was checked by {_SCORE_TEST}."
    if form.straight:
        yield f"Each function of time was a straight line{' on the log-odds scale' * scale.is_ratio}."
    else:
        yield (
            f"Curves were P-splines of {form.basis_size} cubic B-splines with a second-order difference penalty; their "
            "smoothness was chosen by REML, and the intervals allow for its uncertainty and for a jump."
        )


def _design(inference: Inference, settings: Survey, variance: Variance, resampled: Bootstrap | None) -> Iterator[str]:
    scale = EffectScale.of(inference.model.records.measure)
    weights = " or ".join(filter(None, (settings.weight, *settings.other_weights)))
    parts = {"weights": weights, "strata": " by ".join(settings.strata), "clusters": settings.cluster}
    if replicates := settings.replicates:
        coefficient = f", coefficient {replicates.fay:g}" * (replicates.method == "fay")
        yield (
            f"Estimates were weighted ({weights}). Every error came from the survey's replicate weights "
            f"({replicates.prefix}1 onward; {METHODS[replicates.method]} method{coefficient}), on {variance.df:,.0f} "
            "degrees of freedom: directly for the direct estimates, and through the estimating equations for a model."
        )
    elif design := listed(f"{part} ({columns})" for part, columns in parts.items() if columns):
        yield (
            f"The survey's {design} were allowed for by Taylor linearisation, on {variance.df:,.0f} degrees of "
            "freedom, with excluded respondents kept in the design."
        )
    elif not scale.is_ratio:
        yield "Standard errors did not assume that every respondent's variance is the same."
    if not settings.weight:
        yield "The analysis was unweighted."
    if resampled and resampled.usable:
        yield f"{scale.title}s' errors came from {resampled.done:,} bootstrap replicates of {variance.resampled}."


def _prevalence(inference: Inference, settings: Survey) -> Iterator[str]:
    measure = inference.model.records.measure
    noun = measure.noun
    yield (
        f"{noun.capitalize()}s, gaps and changes did not come from that model. Observed {noun} was smoothed from each "
        f"wave's direct estimates on {measure.scale_name}, with every group free to vary, by Bayesian "
        "averaging over the smoothness and over whether and when a curve jumped. "
        f"Adjusted {noun} was smoothed likewise, from each wave's "
        "predictive margins over the pooled sample, taken as fixed. Statements that a gap changed allow for the number "
        f"of gaps compared (Bonferroni). Intervals are at {confidence_label(inference.confidence)}; simultaneous bands "
        f"were simulated with seed {settings.seed}. Direct estimates have {limits_name(measure)} intervals. "
        f"{rule_text(settings.reliability, measure)}"
    )
    if standard := settings.age_standard:
        population = "the 2000 US standard" if standard.population == "us_2000" else "the analyst's standard"
        yield f"Age-standardised estimates use {population} population, in the groups of {standard.column}."
