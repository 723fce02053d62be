"""What a survey model is fitted to: the complete rows, with identical ones merged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.common.parallel import side_by_side
from engine.common.problems import InputError
from engine.survey.inputs.grouping import occurring, summed, summed_by_each
from engine.survey.inputs.measure import Measure, Responses, Share
from engine.survey.inputs.predictors import ALL, Predictor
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
        used: Integers | slice = slice(None) if len(rows) == len(sample.complete) else rows
        design, pick = sample.design, used
        respondents, weight, squares = design.frequency[used], design.total[used], design.squares[used]
        if respondents.sum() < FEWEST_DISCLOSED:
            message = f"There are fewer than {FEWEST_DISCLOSED} respondents. Check the filters, or merge small regions."
            raise InputError("too_few_respondents", message, "survey.outcome")
        scale = float(weight.sum() / squares.sum())  # to Kish's effective sample size
        record_of_row: Integers = np.arange(len(rows), dtype=np.int32)
        sizes = [len(sample.timeline), 2, *(predictor.size for predictor in sample.predictors)]
        if isinstance(sample.measure, Share) and math.prod(sizes) <= _MERGING_PAYS * len(rows):
            codes: list[Integers | Flags] = [sample.wave, sample.response, *(each.codes for each in sample.predictors)]
            record_of_row, example = occurring([code[used] for code in codes], sizes)
            sums = (summed(record_of_row, each, len(example)) for each in (respondents, weight, squares))
            respondents, weight, squares = sums
            pick = rows[example]
        weight, squares = weight * scale, squares * scale**2
        wave, timeline = _waves_in_use(sample.wave[pick], sample.timeline)
        event = sample.events[pick]
        if event.all() or not event.any():
            raise InputError(
                "one_outcome",
                f"The outcome has only one value: {sample.outcome} holds for {'all' if event[0] else 'none'} of the "
                "respondents used. Choose another outcome or event, or check the filters.",
                "survey.outcome",
            )
        predictors = _in_use([each.at(pick) for each in sample.predictors], sample.measure, event, weight, respondents)
        if len(rows) < len(sample.complete):
            record_of_row, of_used = np.full(len(sample.complete), len(event), np.int32), record_of_row
            record_of_row[rows] = of_used
        response = sample.response[pick]
        return cls(sample, record_of_row, response, wave, timeline, predictors, respondents, weight, squares, scale)

    @property
    def measure(self) -> Measure:
        return self.sample.measure

    @cached_property
    def events(self) -> Flags:
        return self.measure.events(self.response)

    @cached_property
    def factors(self) -> dict[str, Predictor]:
        return {name: each for name, each in self.predictors.items() if each.is_factor}

    @cached_property
    def respondents_by_wave(self) -> dict[str, Floats]:
        return self._by_wave(self.respondents)

    @cached_property
    def weight_by_wave(self) -> dict[str, Floats]:
        return self._by_wave(self.weight)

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
        if (design := self.sample.design).cluster is None:
            return {}

        def count(factor: Predictor) -> Floats:
            totals = design.totals(np.append(factor.codes, np.int16(factor.size))[self.record_of_row], factor.size)
            return totals.clusters_and_strata(np.arange(factor.size), factor.size)[0]

        return dict(zip(self.factors, side_by_side(count, self.factors.values()), strict=True))

    def most_df(self, name: str, *levels: int) -> float:
        """For statements on these levels, whose errors rest on the clusters that hold them."""
        return float(self.clusters[name][list(levels)].min()) - 1 if name in self.clusters else np.inf

    def shares(self, name: str) -> Floats:
        """Of the weight, in each level of a factor."""
        return self.weight_by_wave[name].sum(axis=1) / self.weight_by_wave[ALL].sum()

    @cached_property
    def small(self) -> dict[str, Flags]:
        """For each factor, the levels too small to show: they never drive a finding or appear in a chart.

        One has under 100 respondents, or is a small minority whose effective sample is under 30 a period.
        """
        fewest, small = _RELIABLE * min(len(np.unique(self.period_of_wave)), 10), {}
        tables = self.respondents_by_wave, self.weight_by_wave, self._by_wave(self.squares)
        for name in self.factors:
            n, weight, squares = (each[name].sum(axis=1) for each in tables)
            small[name] = (n < _FEWEST) | (weight**2 / squares < fewest) & (n < _MINORITY * n.sum())
        return small

    @cached_property
    def splits(self) -> list[Split]:
        """Where a group is absent from some waves, and another is then larger by about its share."""
        found = []
        for name, small in self.small.items():
            counts = self.respondents_by_wave[name]
            for level in np.flatnonzero(~small & (counts == 0).any(axis=1)).tolist():
                apart, weights = counts[level] > 0, self.weight_by_wave[name]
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

    def _by_wave(self, values: Floats) -> dict[str, Floats]:
        """For each factor, and for everyone as one of a single level: the sum of `values`, as levels by waves."""
        codes, sizes = [each.codes for each in self.factors.values()], [each.size for each in self.factors.values()]
        tables = summed_by_each([*codes, np.zeros_like(self.wave)], [*sizes, 1], self.wave, len(self.timeline), values)
        return dict(zip([*self.factors, ALL], tables, strict=True))


def _waves_in_use(wave: Integers, timeline: Timeline) -> tuple[Integers, Timeline]:
    present = np.zeros(len(timeline), bool)
    present[wave] = True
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
    return (present.cumsum(dtype=wave.dtype) - 1)[wave], replace(timeline, times=timeline.times[present])


def outcomes_by_code(codes: Integers, size: int, event: Flags, weight: Floats) -> Floats:
    """Codes by (no event, event): the total weight."""
    return summed_by_each([codes], [size], event, 2, weight)[0]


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


def _in_use(
    predictors: list[Predictor], measure: Measure, event: Flags, weight: Floats, respondents: Floats
) -> dict[str, Predictor]:
    factors = [each for each in predictors if each.is_factor]
    tables = summed_by_each([each.codes for each in factors], [each.size for each in factors], event, 2, respondents)
    outcomes = dict(zip(factors, tables, strict=True))
    outcomes |= {each: outcomes_by_code(each.codes, each.size, event, weight) for each in predictors if not each.levels}
    return {each.name: _narrowed(each, outcomes[each], measure) for each in predictors}


def _narrowed(predictor: Predictor, outcomes: Floats, measure: Measure) -> Predictor:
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
