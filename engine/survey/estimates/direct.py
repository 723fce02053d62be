"""Direct estimates: the weighted prevalence or mean by period and group, with no model."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Flags, Floats, Integers, count_codes
from engine.data.dataset import Dataset
from engine.recipe.survey import AgeStandard, Factor
from engine.survey.inputs.age_standard import standard_shares
from engine.survey.inputs.grouping import combined_code, summed
from engine.survey.inputs.measure import SHARE, Measure, Share
from engine.survey.inputs.predictors import ALL, Predictor
from engine.survey.inputs.sample import Sample
from engine.survey.inputs.sample_design import Totals
from engine.survey.inputs.spans import Spans
from engine.survey.inputs.timeline import Timeline


class Covariance(Protocol):
    def __call__(self, misfit: Floats | None = None) -> Floats:
        """Of the estimates. With `misfit`, each less a model's value m, it is that of sum(w (y - m)) / sum(w)."""


@dataclass(frozen=True, eq=False)
class Direct:
    """The arrays from `n` on are levels by periods."""

    variable: str
    levels: tuple[str, ...]
    periods: Timeline
    starts: Floats  # each period's first wave
    n: Floats
    estimate: Floats
    se: Floats
    df: Floats
    headcount: Floats
    headcount_se: Floats
    events: Floats
    size: Floats  # Kish's effective sample
    weight: Floats  # the sum of the weights
    covariance: Covariance
    tally: "Tally"
    measure: Measure = SHARE
    known_limits: dict[float, tuple[Floats, Floats]] = field(default_factory=dict, init=False)  # by confidence
    known_reasons: dict[str, NDArray[Any]] = field(default_factory=dict, init=False)  # for suppression, by rule


@dataclass(frozen=True, eq=False)
class Ages:
    column: str
    codes: Integers
    shares: Floats

    @classmethod
    def of(cls, dataset: Dataset, sample: Sample, standard: AgeStandard, pooled: Dataset) -> "Ages":
        """The age groups are those of `pooled`, so that every region has the same standard."""
        ages = Predictor.factor(dataset, standard.column, Factor())
        present = count_codes(ages.codes[pooled.keep], ages.size) > 0
        shares = standard_shares(standard, [level for level, found in zip(ages.levels, present, strict=True) if found])
        codes = np.append(np.where(present, present.cumsum() - 1, -1), -1)[ages.codes]
        return cls(standard.column, codes[sample.source], shares)


@dataclass(frozen=True, eq=False)
class Tally:
    """The rows, summed into units that share a response and a `cell` of levels by periods by ages."""

    period_of_wave: Integers
    shape: tuple[int, int, int]
    cell: Integers
    response: Floats
    totals: Totals
    counts: Floats
    squares: Floats

    @classmethod
    def of(
        cls, sample: Sample, among: Flags, factor: Predictor, period_of_wave: Integers, ages: Ages | None
    ) -> "Tally":
        age, design = np.zeros(len(among), np.int8) if ages is None else ages.codes, sample.design
        shape = (factor.size, int(period_of_wave[-1]) + 1, 1 if ages is None else len(ages.shares))
        period = sample.wave if shape[1] == len(period_of_wave) else period_of_wave.astype(np.int16)[sample.wave]
        cell, used = combined_code([factor.codes, period, age], shape), among & (factor.codes >= 0) & (age >= 0)
        unit, cell, response = units_of(sample, cell, math.prod(shape), used)
        sums = (summed(unit, each, len(cell) + 1)[:-1] for each in (design.frequency, design.squares))
        return cls(period_of_wave, shape, cell, response, design.totals(unit, len(cell)), *sums)

    def pooled(self, period_of_wave: Integers) -> "Tally | None":
        """Into longer periods, without another pass over the rows. None if one of those would split one of these."""
        longer = np.zeros(self.shape[1], np.intp)
        longer[self.period_of_wave] = period_of_wave
        if (longer[self.period_of_wave] != period_of_wave).any():
            return None
        level, period, age = np.unravel_index(self.cell, self.shape)
        shape = (self.shape[0], int(period_of_wave[-1]) + 1, self.shape[2])
        cell = np.ravel_multi_index((level, longer[period], age), shape)
        return replace(self, period_of_wave=period_of_wave, shape=shape, cell=cell)


def estimate_directly(
    sample: Sample,
    among: Flags,
    factor: Predictor,
    ages: Ages | None = None,
    spans: Spans | None = None,
    finer: Direct | None = None,
) -> Direct:
    """Uses every row `among` that has the factor. With `ages`, a group that lacks an age group has no estimate.

    The estimate is the sum over ages of share * p, with p = sum(w y) / sum(w). Its variance is that of the weighted
    total of the influence share * (y - p) / sum(w) (Korn and Graubard 1999, section 3.2).
    `finer` is the same estimate for shorter periods, if that is at hand.
    """
    periods, period_of_wave = sample.timeline.periods()
    if spans:
        periods, period_of_wave = replace(sample.timeline, times=spans.times), spans.holding(sample.timeline.times)
    tally = (finer and finer.tally.pooled(period_of_wave)) or Tally.of(sample, among, factor, period_of_wave, ages)
    shape, cell, response, totals = tally.shape, tally.cell, tally.response, tally.totals
    shares = np.ones(1) if ages is None else ages.shares
    domain, domains = cell // len(shares), factor.size * len(periods)

    def by_cell(values: Floats | Integers) -> Floats:
        return np.bincount(cell, values, math.prod(shape)).astype(float).reshape(shape)

    n, events = (by_cell(tally.counts * each).sum(axis=2) for each in (1, response > sample.measure.typical))
    total, amount = by_cell(totals.weights), by_cell(totals.weights * response)
    with np.errstate(invalid="ignore", divide="ignore"):
        by_age = amount / total
        influence = np.nan_to_num((response - by_age.ravel()[cell]) * (shares / total).ravel()[cell])
        size = np.nan_to_num(1 / (by_cell(tally.squares) / total**2 @ shares**2))
    of_means = totals.of_means(cell, total.ravel())
    se = np.sqrt(of_means.variances(influence, domain, domains)).reshape(n.shape)
    headcount_se = np.sqrt(totals.variances(response, domain, domains)).reshape(n.shape)
    df = np.subtract(*totals.clusters_and_strata(domain, domains)).reshape(n.shape)
    estimate, headcount, in_all = by_age @ shares, amount.sum(axis=2), total.sum(axis=2)

    def covariance(misfit: Floats | None = None) -> Floats:
        if misfit is None:
            return of_means.domain_covariance(influence, domain, domains).reshape(n.shape * 2)
        values = influence + (misfit / np.maximum(in_all, 1e-300)).ravel()[domain]
        return totals.domain_covariance(values, domain, domains).reshape(n.shape * 2)

    numbers = (n, estimate, se, df, headcount, headcount_se, events, size, in_all)
    starts = sample.timeline.times[np.unique(period_of_wave, return_index=True)[1]]
    return Direct(factor.name, factor.levels, periods, starts, *numbers, covariance, tally, sample.measure)


def units_of(sample: Sample, cell: Integers, cells: int, used: Flags) -> tuple[Integers, Integers, Floats]:
    """Rows that share a cell and a response: each row's unit (one past the last if not `used`), and each unit's two."""
    if isinstance(sample.measure, Share):
        unit = combined_code([cell, sample.response], [cells + 1, 2])
        unit[~used] = 2 * cells
        return unit, np.arange(2 * cells) // 2, np.tile([0.0, 1.0], cells)
    return np.where(used, used.cumsum() - 1, np.count_nonzero(used)), cell[used], sample.response[used]


def everyone(rows: int) -> Predictor:
    return Predictor(ALL, np.zeros(rows, np.int8), (ALL,))


def estimate_overall(sample: Sample, among: Flags | None = None) -> Direct:
    return estimate_directly(sample, sample.usable if among is None else among, everyone(len(sample.response)))
