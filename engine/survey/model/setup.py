"""Checks a survey's settings against its data, before anything is fitted."""

from itertools import product
from typing import Any

from msgspec.structs import replace

from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.base import time_columns
from engine.recipe.survey import FOR_RECORDS, Survey
from engine.survey.inputs import nhanes
from engine.survey.inputs.grouping import combined_code, summed, summed_by_each
from engine.survey.inputs.predictors import ALL, is_unknown
from engine.survey.inputs.records import Records, outcomes_by_code, refuse_unfit_groups
from engine.survey.inputs.sample import read_sample
from engine.survey.model.fitter import Fitter, term_title
from engine.text.names import name_key
from engine.text.phrases import quoted

_REPLICATES_OR_CLUSTERS = "Replicate weights take the place of strata and clusters. Choose one or the other."


def checked_settings(settings: Survey) -> Survey:
    """With each predictor spelled one way throughout, since names match whatever their case and spacing."""
    predictors = [*settings.factors, *settings.numbers]
    spellings = {name_key(name): name for name in predictors}

    def spelled(name: str) -> str:
        return name if name in predictors else spellings.get(name_key(name), name)

    standard = settings.age_standard
    settings = replace(
        settings,
        varying=settings.varying if isinstance(settings.varying, str) else tuple(map(spelled, settings.varying)),
        interactions=tuple((spelled(first), spelled(second)) for first, second in settings.interactions),
        age_standard=standard and replace(standard, column=spelled(standard.column)),
    )
    if nhanes.is_release(settings.time):
        start, end, *steps = map(_year_of_release, (settings.change_from, settings.change_to, *settings.steps))
        settings = replace(settings, change_from=start, change_to=end, steps=tuple(steps))
    named = () if isinstance(settings.varying, str) else settings.varying
    twice = [name for name in predictors if [spelled(settings.outcome), *predictors].count(name) > 1]
    strangers = [name for name in named if name not in predictors]
    unpaired = [name for pair in settings.interactions if len({*pair} & {*settings.factors}) < 2 for name in pair]
    is_mean, replicated = settings.measure == "mean", bool(settings.replicates)
    for_records = [key for key in FOR_RECORDS if getattr(settings, key) != getattr(Survey(), key)]
    faults = (
        (
            settings.published and for_records,
            "published.unit",
            f"A published table has no respondents' records, so it cannot use {quoted(for_records)}. Remove that.",
        ),
        (not settings.outcome, "outcome", "Choose the outcome column."),
        (not time_columns(settings.time) or not settings.time, "time", "Choose the time column."),
        (twice, "factors", f"{quoted(dict.fromkeys(twice))} can be only one of the outcome, a group and a number."),
        (ALL in predictors, "factors", f'"{ALL}" stands for the whole sample. Give that column another name.'),
        (strangers, "varying", f"Add {quoted(strangers)} to the groups or numbers, or do not let it vary."),
        (unpaired, "interactions", f"An interaction needs two different groups of the model, not {quoted(unpaired)}."),
        (settings.frequency and settings.totals, "frequency", "Choose a column of frequencies or of totals, not both."),
        (is_mean and settings.totals, "totals", "A mean needs each respondent's own number. Remove the totals."),
        (is_mean and (settings.event is not None or settings.answers), "event", "A mean has no event. Remove it."),
        (settings.other_weights and not settings.weight, "weight", "Choose the weight, or remove its other names."),
        (replicated and not settings.weight, "weight", "Choose the sampling weight that the replicates belong to."),
        (replicated and (settings.strata or settings.cluster), "replicates", _REPLICATES_OR_CLUSTERS),
        (replicated and settings.bootstrap, "bootstrap", "The replicate weights already give every error. Ask for 0."),
        (settings.bootstrap == 1, "bootstrap", "One replicate shows no variation. Ask for 0, or for several hundred."),
    )
    for faulty, key, message in faults:
        if faulty:
            raise InputError("incomplete_settings", message, f"survey.{key}")
    return settings


def _year_of_release(moment: Any) -> Any:
    return nhanes.RELEASES[moment][0] if moment in nhanes.RELEASES else moment


def prepare_fitter(dataset: Dataset, settings: Survey, is_region: bool = False) -> Fitter:
    """A group that is too small in one region cannot be merged for that region alone, so it is left out there.

    So is a group whose mean would disclose its answers.
    """
    sample = read_sample(dataset, settings)
    records = Records.of(sample.without_one_sided_groups() if is_region or settings.measure == "mean" else sample)
    records.timeline.refuse_stray(summed(records.wave, records.respondents, len(records.timeline)))
    for pair in settings.interactions:
        first, second = (records.predictors[name] for name in pair)
        cell = combined_code([first.codes, second.codes], [first.size, second.size])
        outcomes = outcomes_by_code(cell, first.size * second.size, records.events, records.respondents)
        groups = [" with ".join(levels) for levels in product(first.levels, second.levels)]
        refuse_unfit_groups(term_title(pair), groups, outcomes, records.measure, "survey.interactions")
    interactions = tuple({frozenset(pair): pair for pair in settings.interactions}.values())
    return Fitter(records, interactions, records.timeline.steps(settings.steps))


def commonest_levels(dataset: Dataset, records: Records) -> dict[str, str]:
    """Among all the rows kept, so that the default references do not depend on the outcome or the other variables."""
    sample, commonest = records.sample, {}
    factors = [each for each in sample.predictors if each.is_factor]
    codes, sizes = [each.codes + 1 for each in factors], [each.size + 1 for each in factors]  # Missing comes first.
    tables = summed_by_each(codes, sizes, dataset.keep[sample.source], 2, sample.design.frequency)
    for factor, table in zip(factors, tables, strict=True):
        counts = dict(zip(factor.levels, table[1:, 1], strict=True))
        in_use = records.predictors[factor.name].levels
        commonest[factor.name] = max(in_use, key=lambda level: counts[level] * (not is_unknown(level)))
    return commonest


def reference_levels(
    dataset: Dataset, settings: Survey, records: Records, pooled: Records, commonest: dict[str, str]
) -> dict[str, int]:
    """Each factor's reference, as a level of `records`.

    The default is the `commonest` in all regions, `dataset` and `pooled`. A region that lacks it takes its own largest.
    """
    references = {}
    for name, factor in settings.factors.items():
        own, standard = records.predictors[name], pooled.predictors[name]
        if factor.reference is None:
            level = commonest[name] if commonest[name] in own.levels else own.levels[records.shares(name).argmax()]
        elif factor.reference in standard.levels:
            level = str(factor.reference)
        else:
            level = dataset.find_level(name, factor.reference, "survey.factors")
        if level not in own.levels:
            raise InputError(
                "empty_reference",
                f'None of the respondents used is in "{level}", the reference group of "{name}". '
                f"Choose one of {quoted(own.levels, 12)}.",
                "survey.factors",
            )
        references[name] = own.levels.index(level)
    return references
