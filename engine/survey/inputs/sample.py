"""The survey's rows, coded: outcome, wave, predictors and design."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.common.arrays import Flags, Floats, Integers, code_type
from engine.common.problems import InputError, Note
from engine.data.checks.summary_rows import pooled_time_doubts
from engine.data.dataset import Dataset
from engine.recipe.base import time_columns
from engine.recipe.survey import Survey
from engine.survey.inputs import nhanes
from engine.survey.inputs.grouping import occurring, summed_by_each
from engine.survey.inputs.measure import Mean, Measure, Responses
from engine.survey.inputs.outcome import measure_of, read_outcomes
from engine.survey.inputs.predictors import Predictor, finite_numbers
from engine.survey.inputs.replicate_design import read_replicates
from engine.survey.inputs.sample_design import SampleDesign
from engine.survey.inputs.timeline import Timeline
from engine.text.phrases import counted, quoted
from engine.timing.years import FIRST_YEAR

ZERO_WEIGHT, NO_RESPONDENTS = "A weight of zero", "No respondents"
FEWEST_DISCLOSED = 10  # The answers of fewer people than this must not be recoverable from the results.


@dataclass(frozen=True, eq=False)
class Sample:
    """`usable` rows have an outcome, a time and a weight, and pass the filters. `complete` ones have every predictor.

    `source` is each row's place in the table, where a row of events and totals has become two. Rows that the
    filters leave out may be absent.
    """

    outcome: str
    measure: Measure
    response: Responses
    wave: Integers
    timeline: Timeline
    predictors: tuple[Predictor, ...]
    design: SampleDesign
    has_design: bool  # A mean always has one, since its respondents' variance is not known from the model.
    usable: Flags
    complete: Flags
    source: Integers | slice
    rows_used: int
    dropped: tuple[tuple[str, int], ...]
    notes: tuple[Note, ...]
    left_out: tuple[str, ...] = ()  # The groups that the model does without.

    @cached_property
    def events(self) -> Flags:
        return self.measure.events(self.response)

    def without_one_sided_groups(self) -> "Sample":
        """Leaves out of the model each group with no events, or only events, unless that is most of the sample.

        A handful of people go too, and so does a group with one of either, or going would disclose everyone's answer.
        For a mean, only a handful of people go.
        """
        fewest, lack = (0, "") if isinstance(self.measure, Mean) else (2, " with, or without, the outcome")
        factors, used = [each for each in self.predictors if each.is_factor], self.complete
        codes, sizes = [each.codes[used] for each in factors], [each.size for each in factors]
        tables = summed_by_each(codes, sizes, self.events[used], 2, self.design.frequency[used])
        for factor, seen in zip(factors, tables, strict=True):
            one_sided = seen.any(axis=1) & ((seen.min(axis=1) < fewest) | (seen.sum(axis=1) < FEWEST_DISCLOSED))
            if one_sided.any() and (gone := used & one_sided[factor.codes]).sum() < used.sum() / 2:
                rows = len(np.unique(np.flatnonzero(gone) if isinstance(self.source, slice) else self.source[gone]))
                groups = f'{quoted(np.array(factor.levels)[one_sided])} of "{factor.name}"'
                message = f"The model leaves out {groups}, which has too few respondents{lack}."
                return replace(
                    self,
                    complete=self.complete & ~gone,
                    rows_used=self.rows_used - rows,
                    dropped=(*self.dropped, (f"Too few respondents or events in {groups}", rows)),
                    left_out=(*self.left_out, groups),
                    notes=(*self.notes, Note("one_sided_group", message, factor.setting, "warning")),
                ).without_one_sided_groups()
        return self


class Sieve:
    """Leaves rows out, counting each under the first reason that applies."""

    def __init__(self, keep: Flags) -> None:
        self.kept, self.count = keep, int(np.count_nonzero(keep))
        self.dropped: list[tuple[str, int]] = []

    def require(self, present: Flags, reason: str, setting: str) -> None:
        self.kept = self.kept & present
        left = int(np.count_nonzero(self.kept))
        self.dropped.append((reason, self.count - left))
        if not left:
            raise InputError(
                "no_rows",
                f"No rows are left to analyse. The last {counted(self.count, 'row')} went for this reason: {reason}. "
                "Choose another column, or check the filters and missing codes.",
                setting,
            )
        self.count = left


def read_sample(dataset: Dataset, settings: Survey) -> Sample:
    outcomes = read_outcomes(dataset, settings)
    moments = dataset.times(settings.time, "survey.time")
    if in_releases := nhanes.is_release(settings.time) and np.fmax.reduce(moments) < FIRST_YEAR:
        moments = _years_of_releases(moments, dataset.keep)
    weight, stratum, cluster, in_design = _design_columns(dataset, settings)
    predictors = (
        *(Predictor.factor(dataset, name, factor) for name, factor in settings.factors.items()),
        *(Predictor.number(dataset, name) for name in settings.numbers),
    )
    sieve = Sieve(dataset.keep)
    sieve.require(outcomes.known, f'No value for "{settings.outcome}"', "survey.outcome")
    sieve.require(np.isfinite(moments), f"No value for {quoted(time_columns(settings.time))}", "survey.time")
    sieve.require(in_design, "No weight, stratum or cluster", "survey.weight")
    sieve.require(weight > 0, ZERO_WEIGHT, "survey.weight")
    source: Integers | slice = np.tile(np.arange(len(dataset)), 2) if settings.totals else slice(None)
    frequency = outcomes.frequency
    if settings.totals or settings.frequency or not in_design.all():
        frequency = np.where(in_design[source] & (frequency > 0), frequency, 0)
        sieve.require(frequency.reshape(-1, len(dataset)).sum(axis=0) > 0, NO_RESPONDENTS, "survey.frequency")
    usable = sieve.kept
    for predictor in predictors:
        sieve.require(predictor.codes >= 0, f'No value for "{predictor.name}"', predictor.setting)
    timed = dataset.keep & np.isfinite(moments)  # Not just usable rows, so that a wave that is lost whole is known.
    design = SampleDesign(weight[source], frequency, stratum[source], None if cluster is None else cluster[source])
    response = outcomes.response
    if np.count_nonzero(dataset.keep) < len(dataset) / 2:  # One region of many then costs only its own rows.
        rows = np.flatnonzero(dataset.keep[source])
        source, design, response, frequency = rows % len(dataset), design.at(rows), response[rows], frequency[rows]
    own = moments[source] if timed.all() else np.where(timed[source], moments[source], moments[timed.argmax()])
    timeline, wave = Timeline.of(own)
    labels = nhanes.RELEASES.values() if in_releases else dataset.time_labels(settings.time).items()
    timeline = replace(timeline, labels=tuple(labels))
    notes = (*outcomes.notes, *pooled_time_doubts(dataset, settings.time, usable))
    if settings.replicates:
        design, doubts = read_replicates(dataset, settings.replicates, design, source, usable)
        notes += doubts
    answered, complete = (each[source] & (frequency > 0) for each in (usable, sieve.kept))
    return Sample(
        outcome=outcomes.description,
        measure=measure_of(response, design.total * answered, settings.outcome),
        response=response,
        wave=wave,
        timeline=timeline,
        predictors=tuple(predictor.at(source) for predictor in predictors),
        design=design,
        has_design=bool(settings.weight or settings.strata or settings.cluster or settings.measure == "mean"),
        usable=answered,
        complete=complete,
        source=source,
        rows_used=sieve.count,
        dropped=tuple(sieve.dropped),
        notes=notes,
    )


def _years_of_releases(codes: Floats, keep: Flags) -> Floats:
    kept = set(np.unique(codes[keep & ~np.isnan(codes)]).tolist())
    if unknown := kept - nhanes.RELEASES.keys():
        message = f"{quoted(f'{code:g}' for code in unknown)} is not an NHANES release that Driftline knows."
        raise InputError("unknown_release", f"{message} Label each with its year on the Prepare page.", "survey.time")
    if kept.issuperset(nhanes.OVERLAPPING):
        message = "NHANES's 2017 to March 2020 release (66) includes everyone in 2017-2018 (10). Leave one of them out."
        raise InputError("overlapping_releases", message, "survey.time")
    return np.select(
        [codes == code for code in nhanes.RELEASES], [time for time, _ in nhanes.RELEASES.values()], np.nan
    )


def _design_columns(dataset: Dataset, settings: Survey) -> tuple[Floats, Integers, Integers | None, Flags]:
    weight: Floats = np.broadcast_to(1.0, len(dataset))
    in_design = np.ones(len(dataset), bool)
    if settings.weight:
        weight = finite_numbers(dataset, settings.weight, "survey.weight")
        for name in settings.other_weights:
            weight = np.where(np.isnan(weight), finite_numbers(dataset, name, "survey.other_weights"), weight)
        if (negative := (weight < 0) & dataset.keep).any():
            raise InputError(
                "negative_weight",
                f'The weight "{settings.weight}" is negative in {dataset.describe_rows(negative)}. '
                "Correct those cells, or mark that code as missing on the Prepare page.",
                "survey.weight",
            )
        in_design = ~np.isnan(weight)
    codes = [dataset.variable(name).distinct[0] for name in (*settings.strata, settings.cluster) if name]
    for code in codes:
        in_design &= code >= 0
    if not (in_design.all() and np.isfinite(weight).all()):
        weight = np.where(in_design & np.isfinite(weight), weight, 0)

    def crossed(parts: list[Integers]) -> Integers:
        group, examples = occurring([part + 1 for part in parts], [int(part.max()) + 2 for part in parts])
        return group.astype(code_type(len(examples)))

    stratum = crossed(codes[: len(settings.strata)]) if settings.strata else np.zeros(len(dataset), np.int8)
    return weight, stratum, crossed(codes) if settings.cluster else None, in_design
