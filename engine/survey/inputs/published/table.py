"""A published table as arrays: for each variable, an estimate and its error for each group and time."""

from dataclasses import dataclass, replace

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError, Note
from engine.data.checks.summary_rows import pooled_time_doubts
from engine.data.dataset import Dataset
from engine.fitting.bands import critical_value
from engine.recipe.base import time_columns
from engine.recipe.survey import Published, Survey
from engine.results.intervals import Interval
from engine.survey.inputs.measure import Measure
from engine.survey.inputs.predictors import ALL
from engine.survey.inputs.published.breakdowns import ROWS_TO_USE, Breakdown, breakdowns, picked_rows
from engine.survey.inputs.published.numbers import ERRORS, Numbers
from engine.survey.inputs.published.scatter import FEWEST_TIMES, errors_from_scatter
from engine.survey.inputs.sample import Sieve
from engine.survey.inputs.spans import Spans
from engine.survey.inputs.timeline import Timeline
from engine.text.names import name_key
from engine.text.phrases import counted, quoted

_MOST_TIMES, _MOST_ESTIMATES = 600, 3000  # of one variable


@dataclass(frozen=True, eq=False)
class Estimates:
    """Of one variable. Arrays are levels by times, with NaN where the table has nothing."""

    variable: str
    levels: tuple[str, ...]
    estimate: Floats
    se: Floats
    lower: Floats
    upper: Floats
    n: Floats
    df: Floats  # for each level

    def sizes(self, measure: Measure) -> Floats:
        """Effective samples. An estimate of zero says nothing of its own, and takes its group's usual one."""
        with np.errstate(invalid="ignore", divide="ignore"):
            size = measure.variance(self.estimate) / self.se**2
        telling = np.isfinite(size) & (size > 0)
        usual = [np.median(sizes[known]) if known.any() else 1.0 for sizes, known in zip(size, telling, strict=True)]
        otherwise = np.where(np.isfinite(self.n) & (measure.bounds[1] == 1), self.n, np.array(usual)[:, None])
        return np.where(telling, size, otherwise * np.isfinite(self.estimate))

    def interval(self, confidence: float, published: Published, measure: Measure) -> Interval:
        """With the table's own limits, if they are at that confidence."""
        around = Interval.around(self.estimate, critical_value(confidence) * self.se)
        stated = np.isfinite(self.upper - self.lower) & (published.confidence == confidence)
        ends = ((self.lower, around.lower), (self.upper, around.upper))
        return Interval(self.estimate, *(np.where(stated, own, np.clip(end, *measure.bounds)) for own, end in ends))


@dataclass(frozen=True, eq=False)
class PublishedTable:
    dataset: Dataset
    variables: dict[str, Estimates]
    timeline: Timeline
    spans: Spans
    measure: Measure
    dropped: tuple[tuple[str, int], ...]
    rows_used: int
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, dataset: Dataset, settings: Survey, fewest_times: int = 2) -> "PublishedTable":
        assert settings.published
        dataset = picked_rows(dataset, settings)
        numbers = Numbers.read(dataset, settings.outcome, settings.published)
        moments, sieve = dataset.times(settings.time, "survey.time"), Sieve(dataset.keep)
        sieve.require(np.isfinite(numbers.estimate), f'No value for "{settings.outcome}"', "survey.outcome")
        sieve.require(np.isfinite(moments), f"No value for {quoted(time_columns(settings.time))}", "survey.time")
        found, notes = breakdowns(dataset, settings, sieve.kept)
        sieve.require(_rows_of(found, dataset), "For groups of several columns at once", "survey.factors")
        timeline, wave = _timeline(dataset, settings, moments, sieve.kept, fewest_times)
        found = [_one_row_each(each, wave, timeline, numbers, settings) for each in found]
        sieve.require(_rows_of(found, dataset), "The same as another row", ROWS_TO_USE)
        _refuse_size(found, timeline)
        notes += (*numbers.check(sieve.kept), *pooled_time_doubts(dataset, settings.time, sieve.kept))
        if not settings.published.has_errors:
            found, too_short = _long_enough(found)
            sieve.require(_rows_of(found, dataset), f"In a series of under {FEWEST_TIMES} times", ERRORS)
            notes += too_short
        spans = Spans(timeline.times, timeline.times, np.array(timeline.steps(settings.steps)))
        variables = {each.variable: _estimates(each, wave, spans, numbers) for each in found}
        measure = numbers.measure(sieve.kept)
        return cls(dataset, variables, timeline, spans, measure, tuple(sieve.dropped), sieve.count, notes)


def timeline_of_all(pooled: Dataset, settings: Survey) -> Timeline:
    """The times at which any region has an estimate."""
    dataset = picked_rows(pooled, settings)
    moments = dataset.times(settings.time, "survey.time")
    rows = dataset.keep & np.isfinite(moments) & np.isfinite(dataset.numbers(settings.outcome, "survey.outcome"))
    return _timeline(dataset, settings, moments, rows)[0]


def _rows_of(found: list[Breakdown], dataset: Dataset) -> Flags:
    return np.isin(np.arange(len(dataset)), np.concatenate([each.rows for each in found]))


def _timeline(
    dataset: Dataset, settings: Survey, moments: Floats, rows: Flags, fewest: int = 2
) -> tuple[Timeline, Integers]:
    timeline, wave = Timeline.of(np.where(rows, moments, moments[rows.argmax()]))
    timeline = replace(timeline, labels=tuple(dataset.time_labels(settings.time).items()))
    if len(timeline) < fewest:
        message = (
            f"The rows in use are all for {timeline.label(timeline.times[0])}, and change needs at least two times. "
            "Add another year's table on the Data page, or choose another time column. To rank areas at one time, "
            "repeat by their column."
        )
        raise InputError("too_few_times", message, "survey.time")
    timeline.refuse_stray(np.bincount(wave[rows]).astype(float))
    return timeline, wave.astype(np.intp)


def _one_row_each(
    found: Breakdown, wave: Integers, timeline: Timeline, numbers: Numbers, settings: Survey
) -> Breakdown:
    """A row that is repeated whole counts once, as a total may be under each heading."""
    cell = found.codes * len(timeline) + wave[found.rows]
    contents = np.nan_to_num(np.column_stack([cell, numbers.estimate[found.rows], numbers.se[found.rows]]))
    distinct = np.isin(np.arange(len(cell)), np.unique(contents, axis=0, return_index=True)[1])
    counts = np.bincount(cell[distinct])
    if counts.max() == 1:
        return found.keeping(distinct)
    crowded = int(np.argmax(counts > 1))
    level, time = divmod(crowded, len(timeline))
    dataset, in_use = numbers.dataset, set(map(name_key, settings.columns()))
    others = [name for name in dataset.header if name_key(name) not in in_use]
    who = "" if found.variable == ALL else f' "{found.levels[level]}" in'
    raise InputError(
        "several_rows",
        f"There must be one row for each time and group, but there are {np.count_nonzero(cell == crowded):,} for{who} "
        f"{timeline.label(timeline.times[time])}: {dataset.describe_rows(found.rows[cell == crowded])}. "
        + (
            "Under Rows to use, pick one value of the column that tells them apart, or add it to the groups, or "
            f"repeat by it. The columns not in use: {quoted(others, 6)}."
            if others
            else "Remove those that are wrong."
        ),
        ROWS_TO_USE,
    )


def _refuse_size(found: list[Breakdown], timeline: Timeline) -> None:
    if len(timeline) > _MOST_TIMES:
        message = (
            f"The table has {len(timeline):,} times, and at most {_MOST_TIMES} can be used. Keep fewer with a filter."
        )
        raise InputError("too_many_times", message, "survey.time")
    for each in found:
        if len(each.levels) * len(timeline) > _MOST_ESTIMATES:
            message = (
                f'"{each.variable}" has {len(each.levels)} groups at {len(timeline)} times, and at most '
                f"{_MOST_ESTIMATES:,} estimates can be compared at once. Repeat by it instead, or keep fewer."
            )
            raise InputError("too_many_estimates", message, "survey.factors")


def _long_enough(found: list[Breakdown]) -> tuple[list[Breakdown], tuple[Note, ...]]:
    """Those series whose errors can be judged from their scatter."""
    lengths = {each: np.bincount(each.codes) for each in found}
    kept = [each.keeping(own[each.codes] >= FEWEST_TIMES) for each, own in lengths.items() if own.max() >= FEWEST_TIMES]
    cause = f"Without standard errors, limits or sample sizes, a series needs at least {FEWEST_TIMES} times."
    if not kept:
        longest = max(own.max() for own in lengths.values())
        message = f"{cause} The longest here has {counted(longest, 'time')}. Choose those columns, or add more years."
        raise InputError("too_few_times", message, ERRORS)
    short = [each.levels[at] for each, own in lengths.items() for at in np.flatnonzero(own < FEWEST_TIMES)]
    return kept, (Note("short_series", f"{cause} That leaves out {quoted(short)}.", ERRORS, "warning"),) * bool(short)


def _estimates(found: Breakdown, wave: Integers, spans: Spans, numbers: Numbers) -> Estimates:
    grids = np.full((5, len(found.levels), len(spans)), np.nan)
    columns = np.array([numbers.estimate, numbers.se, numbers.lower, numbers.upper, numbers.n])
    grids[:, found.codes, wave[found.rows]] = columns[:, found.rows]
    estimate, se, lower, upper, n = grids
    df: Floats = np.full(len(found.levels), np.inf)
    if not numbers.settings.has_errors:
        se, df = errors_from_scatter(estimate, spans)
    return Estimates(found.variable, found.levels, estimate, se, lower, upper, n, df)
