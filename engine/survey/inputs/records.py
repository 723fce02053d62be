"""What a survey model is fitted to: the complete rows, with identical ones merged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError
from engine.survey.inputs.grouping import combined_code, occurring
from engine.survey.inputs.predictors import Predictor
from engine.survey.inputs.sample import Sample
from engine.survey.inputs.sample_design import DesignTotals
from engine.survey.inputs.timeline import Timeline
from engine.text.phrases import quoted

_MERGING_PAYS = 2  # when there are at most this many possible records for each row


@dataclass(frozen=True, eq=False)
class Records:
    """`weight` is the sampling weight times `scale`, which makes it add up to the information that it carries."""

    sample: Sample
    record_of_row: Integers  # One past the last record, for a row of the sample that is not used.
    event: Flags
    wave: Integers
    timeline: Timeline
    predictors: dict[str, Predictor]
    respondents: Floats
    weight: Floats
    scale: float

    @classmethod
    def of(cls, sample: Sample) -> "Records":
        rows = np.flatnonzero(sample.complete)
        pick: Integers | slice = slice(None) if len(rows) == len(sample.complete) else rows
        respondents, weight = sample.design.frequency[pick], sample.design.total[pick]
        scale = float(weight.sum() / (weight @ sample.design.weight[pick]))  # to Kish's effective sample size
        weight = weight * scale
        record_of_row: Integers = np.arange(len(rows))
        sizes = [len(sample.timeline), 2, *(predictor.size for predictor in sample.predictors)]
        if math.prod(sizes) <= _MERGING_PAYS * len(rows):
            codes: list[Integers | Flags] = [sample.wave, sample.event, *(each.codes for each in sample.predictors)]
            record_of_row, example = occurring([code[pick] for code in codes], sizes)
            respondents, weight = (np.bincount(record_of_row, each).astype(float) for each in (respondents, weight))
            pick = rows[example]
        wave, timeline = _waves_in_use(sample.wave[pick], sample.timeline)
        event = sample.event[pick]
        if event.all() or not event.any():
            raise InputError(
                "one_outcome",
                f"The outcome has only one value: {sample.outcome} holds for {'all' if event[0] else 'none'} of the "
                "respondents used. Choose another outcome or event, or check the filters.",
                "survey.outcome",
            )
        predictors = {each.name: _in_use(each.at(pick), event, weight) for each in sample.predictors}
        if len(rows) < len(sample.complete):
            record_of_row, of_used = np.full(len(sample.complete), len(event)), record_of_row
            record_of_row[rows] = of_used
        return cls(sample, record_of_row, event, wave, timeline, predictors, respondents, weight, scale)

    def rescaled(self, factor: float) -> "Records":
        rescaled = replace(self, weight=self.weight * factor, scale=self.scale * factor)
        vars(rescaled)["totals"] = self.totals  # It is costly, and does not depend on the scale.
        return rescaled

    @cached_property
    def sign(self) -> Floats:
        """Minus one for an event, and one otherwise."""
        return 1 - 2.0 * self.event

    @cached_property
    def totals(self) -> DesignTotals:
        return self.sample.design.totals(self.record_of_row, len(self.event))

    @cached_property
    def period_of_wave(self) -> Integers:
        """Each wave's place among the sample's periods."""
        everyone = self.sample.timeline
        return everyone.periods()[1][everyone.times.searchsorted(self.timeline.times)]

    def by_wave(self, predictor: Predictor, values: Floats) -> Floats:
        """Levels by waves: the sum of `values` over the records."""
        waves = len(self.timeline)
        cell = combined_code([predictor.codes, self.wave], [predictor.size, waves])
        return np.asarray(np.bincount(cell, values, predictor.size * waves), float).reshape(-1, waves)


def _waves_in_use(wave: Integers, timeline: Timeline) -> tuple[Integers, Timeline]:
    present = np.bincount(wave, minlength=len(timeline)) > 0
    if present.sum() < 2:
        raise InputError(
            "one_time",
            f"All the respondents used are from one time, {timeline.label(timeline.times[wave[0]])}, so nothing can "
            "be said of change. Choose another time column, add more waves, or drop a variable asked only then.",
            "survey.time",
        )
    if present.all():
        return wave, timeline
    return (present.cumsum() - 1)[wave], replace(timeline, times=timeline.times[present])


def outcomes_by_code(codes: Integers, size: int, event: Flags, weight: Floats) -> Floats:
    """Codes by (no event, event): the total weight."""
    return np.asarray(np.bincount(combined_code([codes, event], [size, 2]), weight, 2 * size), float).reshape(-1, 2)


def refuse_one_sided(name: str, groups: Sequence[str], outcomes: Floats, setting: str) -> None:
    """A group with no events, or with nothing else, has no finite odds ratio."""
    for side, lack in ((1, "no events"), (0, "only events")):
        if lacking := [group for group, counts in zip(groups, outcomes, strict=True) if not counts[side]]:
            raise InputError(
                "level_without_events",
                f"In {name}, there are {lack} in {quoted(lacking)}, so no odds ratio can be estimated there. "
                "On the Prepare page, merge each such group with another or filter it out.",
                setting,
            )


def _in_use(predictor: Predictor, event: Flags, weight: Floats) -> Predictor:
    outcomes = outcomes_by_code(predictor.codes, predictor.size, event, weight)
    narrowed = predictor.narrowed(outcomes.sum(axis=1))
    if narrowed.size < 2:
        raise InputError(
            "one_level",
            f'"{predictor.name}" has only one value among the respondents used, '
            f"{quoted(narrowed.levels or narrowed.values)}. Take it out of the model.",
            predictor.setting,
        )
    if predictor.is_factor:
        refuse_one_sided(f'"{predictor.name}"', narrowed.levels, outcomes[outcomes.any(axis=1)], predictor.setting)
    return narrowed
