"""Direct estimates: weighted prevalence by period and group, with no model."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.data.dataset import Dataset
from engine.recipe.survey import AgeStandard, Factor
from engine.survey.inputs.age_standard import standard_shares
from engine.survey.inputs.grouping import combined_code
from engine.survey.inputs.measure import SHARE, Measure
from engine.survey.inputs.predictors import ALL, Predictor
from engine.survey.inputs.sample import Sample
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
    measure: Measure = SHARE


@dataclass(frozen=True, eq=False)
class Ages:
    column: str
    codes: Integers
    shares: Floats

    @classmethod
    def of(cls, dataset: Dataset, sample: Sample, standard: AgeStandard, pooled: Dataset) -> "Ages":
        """The age groups are those of `pooled`, so that every region has the same standard."""
        ages = Predictor.factor(dataset, standard.column, Factor())
        present = np.bincount(ages.codes[pooled.keep] + 1, minlength=ages.size + 1)[1:] > 0
        shares = standard_shares(standard, [level for level, found in zip(ages.levels, present, strict=True) if found])
        codes = np.append(np.where(present, present.cumsum() - 1, -1), -1)[ages.codes]
        return cls(standard.column, codes[sample.source], shares)


def estimate_directly(
    sample: Sample, among: Flags, factor: Predictor, ages: Ages | None = None, spans: Spans | None = None
) -> Direct:
    """Uses every row `among` that has the factor. With `ages`, a group that lacks an age group has no estimate.

    The estimate is the sum over ages of share * p, with p = sum(w y) / sum(w). Its variance is that of the weighted
    total of the influence share * (y - p) / sum(w) (Korn and Graubard 1999, section 3.2).
    """
    design, (periods, period_of_wave) = sample.design, sample.timeline.periods()
    if spans:
        periods, period_of_wave = replace(sample.timeline, times=spans.times), spans.holding(sample.timeline.times)
    age, shares = (np.zeros(len(among), np.int8), np.ones(1)) if ages is None else (ages.codes, ages.shares)
    shape = (factor.size, len(periods), len(shares), 2)
    units, domains = int(np.prod(shape)), factor.size * len(periods)
    period = sample.wave if periods is sample.timeline else period_of_wave[sample.wave]
    unit = combined_code([factor.codes, period, age, sample.response], shape)
    unit[~among | (factor.codes < 0) | (age < 0)] = units
    totals, domain = design.totals(unit, units), np.arange(units) // (2 * len(shares))
    counts, squares = (
        np.bincount(unit, each, units + 1)[:-1].reshape(shape) for each in (design.frequency, design.squares)
    )
    n, events = counts.sum(axis=(2, 3)), counts[..., 1].sum(axis=2)
    weight = totals.parts.sum(axis=0).reshape(shape)
    total = weight.sum(axis=3, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        by_age = weight[..., 1:] / total
        influence = np.where(total > 0, shares[:, None] * ([0, 1] - by_age) / total, 0)
        size = np.nan_to_num(1 / (squares.sum(axis=3) / total[..., 0] ** 2 @ shares**2))
    se, headcount_se = (
        np.sqrt(totals.variances(values.ravel(), domain, domains)).reshape(n.shape)
        for values in (influence, np.broadcast_to([0.0, 1.0], shape))
    )
    df = np.subtract(*totals.clusters_and_strata(domain, domains)).reshape(n.shape)
    estimate, headcount, in_all = by_age[..., 0] @ shares, weight[..., 1].sum(axis=2), weight.sum(axis=(2, 3))

    def covariance(misfit: Floats | None = None) -> Floats:
        values = influence if misfit is None else influence + (misfit / np.maximum(in_all, 1e-300))[..., None, None]
        return totals.domain_covariance(values.ravel(), domain, domains).reshape(n.shape * 2)

    numbers = (n, estimate, se, df, headcount, headcount_se, events, size, in_all)
    starts = sample.timeline.times[np.unique(period_of_wave, return_index=True)[1]]
    return Direct(factor.name, factor.levels, periods, starts, *numbers, covariance, sample.measure)


def everyone(rows: int) -> Predictor:
    return Predictor(ALL, np.zeros(rows, np.int8), (ALL,))


def estimate_overall(sample: Sample, among: Flags | None = None) -> Direct:
    return estimate_directly(sample, sample.usable if among is None else among, everyone(len(sample.response)))
