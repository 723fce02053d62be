"""What a survey model is fitted to: the complete rows, with identical ones merged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError
from engine.survey.inputs.grouping import combined_code, occurring
from engine.survey.inputs.measure import Measure, Responses, Share
from engine.survey.inputs.predictors import Predictor
from engine.survey.inputs.sample import FEWEST_DISCLOSED, Sample
from engine.survey.inputs.sample_design import Totals
from engine.survey.inputs.timeline import Timeline
from engine.text.phrases import quoted

_FEWEST, _RELIABLE, _MINORITY = 100, 30, 0.05
_MERGING_PAYS = 2  # when there are at most this many possible records for each row


@dataclass(frozen=True, eq=False)
class Split:
    """A level that is counted `apart` in some waves, and under the level `holder` in the rest."""

    factor: str
    level: int
    holder: int
    apart: Flags


@dataclass(frozen=True, eq=False)
class Records:
    """`weight` is the sampling weight times `scale`, which makes it add up to the information that it carries."""

    sample: Sample
    record_of_row: Integers  # One past the last record, for a row of the sample that is not used.
    response: Responses
    wave: Integers
    timeline: Timeline
    predictors: dict[str, Predictor]
    respondents: Floats
    weight: Floats
    squares: Floats  # of its respondents' weights, on the same scale
    scale: float

    @classmethod
    def of(cls, sample: Sample) -> "Records":
        rows = np.flatnonzero(sample.complete)
        if sample.design.frequency[rows].sum() < FEWEST_DISCLOSED:
            message = f"There are fewer than {FEWEST_DISCLOSED} respondents. Check the filters, or merge small regions."
            raise InputError("too_few_respondents", message, "survey.outcome")
        pick: Integers | slice = slice(None) if len(rows) == len(sample.complete) else rows
        respondents, weight = sample.design.frequency[pick], sample.design.total[pick]
        scale = float(weight.sum() / (weight @ sample.design.weight[pick]))  # to Kish's effective sample size
        weight, squares = weight * scale, sample.design.squares[pick] * scale**2
        record_of_row: Integers = np.arange(len(rows))
        sizes = [len(sample.timeline), 2, *(predictor.size for predictor in sample.predictors)]
        if isinstance(sample.measure, Share) and math.prod(sizes) <= _MERGING_PAYS * len(rows):
            codes: list[Integers | Flags] = [sample.wave, sample.response, *(each.codes for each in sample.predictors)]
            record_of_row, example = occurring([code[pick] for code in codes], sizes)
            sums = (np.bincount(record_of_row, each).astype(float) for each in (respondents, weight, squares))
            respondents, weight, squares = sums
            pick = rows[example]
        wave, timeline = _waves_in_use(sample.wave[pick], sample.timeline)
        event = sample.events[pick]
        if event.all() or not event.any():
            raise InputError(
                "one_outcome",
                f"The outcome has only one value: {sample.outcome} holds for {'all' if event[0] else 'none'} of the "
                "respondents used. Choose another outcome or event, or check the filters.",
                "survey.outcome",
            )
        predictors = {
            each.name: _in_use(each.at(pick), sample.measure, event, weight, respondents) for each in sample.predictors
        }
        if len(rows) < len(sample.complete):
            record_of_row, of_used = np.full(len(sample.complete), len(event)), record_of_row
            record_of_row[rows] = of_used
        response = sample.response[pick]
        return cls(sample, record_of_row, response, wave, timeline, predictors, respondents, weight, squares, scale)

    @property
    def measure(self) -> Measure:
        return self.sample.measure

    @cached_property
    def events(self) -> Flags:
        return self.measure.events(self.response)

    def rescaled(self, factor: float) -> "Records":
        rescaled = replace(
            self, weight=self.weight * factor, squares=self.squares * factor**2, scale=self.scale * factor
        )
        vars(rescaled)["totals"] = self.totals  # It is costly, and does not depend on the scale.
        return rescaled

    @cached_property
    def sign(self) -> Floats:
        """Minus one for an event, and one otherwise."""
        return 1 - 2.0 * self.response

    @cached_property
    def totals(self) -> Totals:
        return self.sample.design.totals(self.record_of_row, len(self.response))

    @cached_property
    def period_of_wave(self) -> Integers:
        """Each wave's place among the sample's periods."""
        everyone = self.sample.timeline
        return everyone.periods()[1][everyone.times.searchsorted(self.timeline.times)]

    @cached_property
    def clusters(self) -> dict[str, Floats]:
        """For each factor, how many hold each level. It is empty without clusters."""
        design, found = self.sample.design, {}
        for each in (each for each in self.predictors.values() if each.is_factor and design.cluster is not None):
            totals = design.totals(np.append(each.codes, np.int16(each.size)).take(self.record_of_row), each.size)
            found[each.name] = totals.clusters_and_strata(np.arange(each.size), each.size)[0]
        return found

    def most_df(self, name: str, *levels: int) -> float:
        """For statements on these levels, whose errors rest on the clusters that hold them."""
        return float(self.clusters[name][list(levels)].min()) - 1 if name in self.clusters else np.inf

    def shares(self, name: str) -> Floats:
        """Of the weight, in each level of a factor."""
        return np.bincount(self.predictors[name].codes, self.weight) / self.weight.sum()

    @cached_property
    def small(self) -> dict[str, Flags]:
        """For each factor, the levels too small to show: they never drive a finding or appear in a chart.

        One has under 100 respondents, or is a small minority whose effective sample is under 30 a period.
        """
        fewest, small = _RELIABLE * min(len(np.unique(self.period_of_wave)), 10), {}
        for name, factor in ((name, each) for name, each in self.predictors.items() if each.is_factor):
            n, weight, squares = (
                np.bincount(factor.codes, each) for each in (self.respondents, self.weight, self.squares)
            )
            small[name] = (n < _FEWEST) | (weight**2 / squares < fewest) & (n < _MINORITY * n.sum())
        return small

    @cached_property
    def splits(self) -> list[Split]:
        """Where a group is absent from some waves, and another is then larger by about its share."""
        found = []
        for name, small in self.small.items():
            factor = self.predictors[name]
            counts = self.by_wave(factor, self.respondents)
            for level in np.flatnonzero(~small & (counts == 0).any(axis=1)).tolist():
                apart, weights = counts[level] > 0, self.by_wave(factor, self.weight)
                before, after = (weights[:, waves].sum(axis=1) / weights[:, waves].sum() for waves in (~apart, apart))
                shrank = after < 0.8 * before * (1 - after[level])  # by more than any newcomer would dilute it
                holders = ~small & shrank & (before - after > after[level] / 3)
                if counts[:, ~apart].sum() * after[level] > _RELIABLE:
                    found += [Split(name, level, holder, apart) for holder in np.flatnonzero(holders).tolist()]
        return found

    def redefined(self, name: str, start: float = -np.inf, end: float = np.inf) -> Flags:
        """The levels of a factor that do not hold the same people throughout that time."""
        within, found = (self.timeline.times >= start) & (self.timeline.times <= end), np.zeros_like(self.small[name])
        for split in (split for split in self.splits if split.factor == name):
            found[split.holder] |= len(set(split.apart[within])) > 1
        return found

    def comparable(self, name: str) -> Flags:
        """The levels whose change over time can be judged. A number has one."""
        return ~(self.small[name] | self.redefined(name)) if name in self.small else np.ones(1, bool)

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
            "be said of change. Choose another time column, add more waves, or drop a variable asked only then. "
            "To rank areas at one time, repeat by their column.",
            "survey.time",
        )
    if present.all():
        return wave, timeline
    return (present.cumsum() - 1)[wave], replace(timeline, times=timeline.times[present])


def outcomes_by_code(codes: Integers, size: int, event: Flags, weight: Floats) -> Floats:
    """Codes by (no event, event): the total weight."""
    return np.asarray(np.bincount(combined_code([codes, event], [size, 2]), weight, 2 * size), float).reshape(-1, 2)


def refuse_unfit_groups(name: str, groups: Sequence[str], outcomes: Floats, measure: Measure, setting: str) -> None:
    """A group with no events, or nothing else, has no finite odds ratio. To say which would disclose its answers.

    A tiny group's mean would disclose them too. `outcomes` counts respondents, as `outcomes_by_code` does.
    """
    if not isinstance(measure, Share):
        if tiny := [group for group, n in zip(groups, outcomes.sum(axis=1), strict=True) if n < FEWEST_DISCLOSED]:
            message = (
                f"In {name}, there are under {FEWEST_DISCLOSED} respondents in {quoted(tiny)}, whose mean would "
                "disclose their answers. On the Prepare page, merge each such group with another or filter it out."
            )
            raise InputError("tiny_group", message, setting)
    elif lacking := [group for group, counts in zip(groups, outcomes, strict=True) if not counts.all()]:
        raise InputError(
            "level_without_events",
            f"In {name}, there are no events, or only events, in {quoted(lacking)}, so no odds ratio can be estimated "
            "there. On the Prepare page, merge each such group with another or filter it out.",
            setting,
        )


def _in_use(predictor: Predictor, measure: Measure, event: Flags, weight: Floats, respondents: Floats) -> Predictor:
    outcomes = outcomes_by_code(predictor.codes, predictor.size, event, respondents if predictor.is_factor else weight)
    narrowed = predictor.narrowed(outcomes.sum(axis=1))
    if narrowed.size < 2:
        raise InputError(
            "one_level",
            f'"{predictor.name}" has only one value among the respondents used, '
            f"{quoted(narrowed.levels or narrowed.values)}. Take it out of the model.",
            predictor.setting,
        )
    if predictor.is_factor:
        present = outcomes[outcomes.any(axis=1)]
        refuse_unfit_groups(f'"{predictor.name}"', narrowed.levels, present, measure, predictor.setting)
    return narrowed
