"""Every area's direct estimates, from all regions' data together. No area's own analysis is used or changed."""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import Note
from engine.data.dataset import Dataset
from engine.recipe.survey import Factor, Survey
from engine.results.intervals import Interval
from engine.survey.estimates.areas.pooling import AreaWaves
from engine.survey.estimates.direct import Ages, Direct, estimate_directly, everyone
from engine.survey.estimates.reliability import direct_limits, masks_each_other, too_few_to_pool, unreliability
from engine.survey.inputs.predictors import ALL
from engine.survey.inputs.published.breakdowns import breakdowns, picked_rows
from engine.survey.inputs.published.table import PublishedTable
from engine.survey.inputs.sample import Sample, read_sample
from engine.survey.inputs.spans import Spans
from engine.survey.inputs.timeline import Timeline
from engine.text.vocabulary import total_among

_MOST_WAVES, _MOST_ESTIMATES = 24, 2400
_PRIOR_DF = 30  # With these degrees of freedom, an area's own design effect counts as much as the usual one.
_MOST_CORRELATION = 0.9


@dataclass(frozen=True, eq=False)
class Areas:
    """Arrays are areas by times, and end at the time that is ranked. `direct` is NaN where it may not be shown."""

    names: tuple[str, ...]
    timeline: Timeline
    direct: Interval
    n: Floats
    waves: AreaWaves
    overall: Interval | None
    notes: tuple[Note, ...]  # Data of one time have no other report to carry them.
    partial: bool = False  # The overall estimate does without the hidden areas, which it would give away.

    @property
    def can_be_ranked(self) -> bool:
        return bool(self.waves.size.any(axis=1).sum() > 1 and self.waves.size[:, -1].any())


def areas_of_records(dataset: Dataset, settings: Survey, by: str, confidence: float) -> Areas:
    sample = read_sample(dataset, structs.replace(settings, factors={by: Factor()}, numbers=()))
    (area,), standard, rule = sample.predictors, settings.age_standard, settings.reliability
    ages = Ages.of(dataset, sample, standard, dataset) if standard else None
    is_total = np.array([level == total_among(area.levels) for level in area.levels])
    among = sample.usable & (area.codes >= 0) & ~is_total[area.codes]
    spans, among = _latest(sample, among, settings, area.size)
    direct = estimate_directly(sample, among, area, ages, spans)
    present, hidden = direct.n.sum(axis=1) > 0, unreliability(direct, rule).astype(bool)
    unused = too_few_to_pool(direct.n, hidden, rule) | np.isnan(direct.estimate)
    size = np.where(unused, 0, direct.size / _design_effects(direct, unused, sample.has_design))
    correlation = _correlation(direct, unused) if settings.cluster or settings.replicates else 0.0
    waves = AreaWaves(spans.times, direct.estimate[present], size[present], sample.measure, correlation)
    shown = Interval(direct.estimate, *direct_limits(direct, confidence)).map(lambda own: np.where(hidden, np.nan, own))
    partial = _total_would_reveal(direct, hidden)
    counted = among & ~(partial & hidden[area.codes, -1])
    overall = _overall(estimate_directly(sample, counted, everyone(len(among)), ages, spans), rule, confidence)
    names, shown = _names(dataset, area.levels, present), shown.map(lambda own: own[present])
    return Areas(names, direct.periods, shown, direct.n[present], waves, overall, sample.notes, partial)


def areas_of_table(dataset: Dataset, settings: Survey, by: str, confidence: float) -> Areas | None:
    """From each area's rows for all its people together, if the published table has them."""
    assert settings.published
    others = {name: factor for name, factor in settings.factors.items() if name != by}
    dataset, moments = picked_rows(dataset, settings), dataset.times(settings.time, "survey.time")
    rows = dataset.keep & np.isfinite(moments) & np.isfinite(dataset.numbers(settings.outcome, "survey.outcome"))
    (whole, *_), _ = breakdowns(dataset, structs.replace(settings, factors=others), rows)
    if whole.variable != ALL:
        return None
    timeline, wave = Timeline.of(moments[whole.rows])
    kept = _recent(np.arange(_last_wanted(timeline, settings) + 1), len(dataset.values_kept(by)))
    dataset = dataset.restricted(np.isin(np.arange(len(dataset)), whole.rows[np.isin(wave, kept)]), "")
    alone = structs.replace(settings, factors={by: settings.factors.get(by, Factor())}, steps=())
    table = PublishedTable.of(dataset, alone, fewest_times=1)
    if (own := table.variables.get(by)) is None:
        return None
    intervals = {
        name: each.interval(confidence, settings.published, table.measure) for name, each in table.variables.items()
    }
    has_total = ALL in intervals and np.isfinite(intervals[ALL].value[0, -1])
    overall = intervals[ALL].map(lambda each: float(each[0, -1])) if has_total else None
    waves = AreaWaves(table.timeline.times, own.estimate, own.sizes(table.measure), table.measure)
    names = _names(dataset, own.levels, np.ones(len(own.levels), bool))
    return Areas(names, table.timeline, intervals[by], own.n, waves, overall, table.notes)


def _last_wanted(timeline: Timeline, settings: Survey) -> int:
    if settings.change_to is None:
        return len(timeline) - 1
    return int(np.abs(timeline.times - timeline.find(settings.change_to, "survey.change_to")).argmin())


def _names(dataset: Dataset, levels: tuple[str, ...], wanted: Flags) -> tuple[str, ...]:
    return tuple(dataset.withheld.get(levels[at], levels[at]) for at in np.flatnonzero(wanted))


def _recent(waves: Integers, areas: int) -> Integers:
    """Earlier waves would say little of the last one, and cost much."""
    return waves[-min(_MOST_WAVES, max(_MOST_ESTIMATES // areas, 1)) :]


def _latest(sample: Sample, among: Flags, settings: Survey, areas: int) -> tuple[Spans, Flags]:
    """The periods up to the chosen end of change, or else to the last with a reliable total; and the rows in them."""
    timeline, (periods, period) = sample.timeline, sample.timeline.periods()
    total = estimate_directly(sample, among, everyone(len(among)))
    wanted = total.n[0] > 0
    wanted[period[_last_wanted(timeline, settings)] + 1 :] = False
    reliable = np.flatnonzero(~unreliability(total, settings.reliability)[0].astype(bool))
    if reliable.size and settings.change_to is None:
        wanted[reliable[-1] + 1 :] = False
    kept = _recent(np.flatnonzero(wanted), areas)
    return Spans(total.starts[kept], periods.times[kept], np.empty(0)), among & np.isin(period, kept)[sample.wave]


def _design_effects(direct: Direct, unused: Flags, has_design: bool) -> Floats:
    """For each area, beyond that of the weights. A small cell's own error is lowest just when its estimate is."""
    if not has_design:
        return np.ones((len(direct.n), 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        assumed = direct.measure.variance(direct.estimate) / direct.size
        df = np.where(~unused & (assumed > 0), direct.df, 0)
        # Each cell's mean takes one degree of freedom from its own error.
        effects = np.where(df > 0, direct.se**2 / assumed * (df + 1) / df, 0)
    usual = ((df * effects).sum() + 1) / (df.sum() + 1)
    return ((df * effects).sum(axis=1, keepdims=True) + _PRIOR_DF * usual) / (df.sum(axis=1, keepdims=True) + _PRIOR_DF)


def _correlation(direct: Direct, unused: Flags) -> float:
    """The mean over areas and pairs of times."""
    each = np.arange(len(direct.n))
    pairs = ~unused[:, None] & ~unused[..., None] & ~np.eye(direct.n.shape[1], dtype=bool)
    shared, most = direct.covariance()[each, :, each][pairs], (direct.se[:, None] * direct.se[..., None])[pairs]
    return float(np.clip(shared.sum() / most.sum(), 0, _MOST_CORRELATION)) if most.any() else 0.0


def _total_would_reveal(direct: Direct, hidden: Flags) -> bool:
    """Each area's own results show its estimate, so the total less those gives the hidden areas' sum."""
    last = hidden[:, -1] & (direct.n[:, -1] > 0)
    return bool(last.any() and not masks_each_other(direct.n[last, -1], direct.events[last, -1]))


def _overall(total: Direct, rule: str, confidence: float) -> Interval | None:
    if not total.n[0, -1] or unreliability(total, rule)[0, -1]:
        return None
    return Interval(total.estimate, *direct_limits(total, confidence)).map(lambda own: float(own[0, -1]))
