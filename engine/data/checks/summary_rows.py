"""Rows that summarise others without being their exact sum for one time, found by their figures or their labels."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import bdtrc, fdtr

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import Note, doubt
from engine.data.checks.subtotals import in_units, is_smooth, series_tables
from engine.data.dataset import Dataset
from engine.recipe.base import Time
from engine.text.phrases import quoted
from engine.timing.years import span_of

_LEAST_SHARE, _MOST_SHARE = 0.9, 1.4  # Of its parts' sum. A total may count people once, or take in an "unknown".
_AVERAGE_SLACK = 0.03
_FEWEST_TIMES, _MOST_TRIED = 4, 3
_QUIET = 0.2  # Of the variance that a separate series would have about the others' sum.
_EVIDENCE = 6.0  # Minus the log of a chance of 1 in 400. The true chance is less, since noise is put at its lowest.
_SEVERAL_PERIODS = 2.5
_CHANCE = 0.01
_NO_PART = re.compile(
    r"\b(?:of wh(?:ich|om)|thereof|(?:year|quarter|month)[ -]to[ -]date|f?[yqm]td|cumulative|running total)\b", re.I
)
_PLAN = re.compile(
    r"(?:plan(?:ned)?|budget(?:ed)?|forecast|projected|target|goal|booked|ordered|estimated?)(?: \S+)?", re.I
)
_ACTUAL = re.compile(r"(?:actuals?|delivered|achieved|observed|posted|spent)(?: \S+)?", re.I)


def followers(cells: Integers, amounts: Sequence[Floats], levels: Integers | None = None) -> Flags:
    """The rows of a series that follows the sum or the average of all the others in their cell, such as a date.

    A site that happens to be as large as the others together has noise of its own, and a total has almost none.
    """
    found = np.zeros(len(cells), bool)
    for rows, times, series, tables in series_tables(cells, amounts, levels):
        if len(tables[0]) < _FEWEST_TIMES:
            continue
        tables = np.array([in_units(table) for table in tables])
        others = tables[0].sum(1, keepdims=True) - tables[0]
        present = (tables[0] > 0) & (others > 0)
        ratios = (tables[0] * present).sum(0) / np.maximum((others * present).sum(0), 1)
        misses = ((tables[0] - ratios * others) ** 2 * present).sum(0) / np.maximum(tables[0].sum(0), 1)
        likely = np.flatnonzero(_summarises(ratios, len(ratios) - 1) & (present.sum(0) >= _FEWEST_TIMES))
        for each in likely[np.argsort(misses[likely])[:_MOST_TRIED]].tolist():
            signs = [_following(table[present[:, each]], each) for table in tables]
            if min(signs) >= 0 and sum(signs) >= _EVIDENCE + np.log(len(likely)):
                found[rows] = (series == each) & present[times, each]
                return found
    return found


def _summarises(ratios: Floats, parts: int) -> Flags:
    return ((ratios > _LEAST_SHARE) & (ratios < _MOST_SHARE)) | (np.abs(ratios * parts - 1) < _AVERAGE_SLACK)


def _following(table: Floats, series: int) -> float:
    """Minus the log of the chance that a separate series follows so closely. 0 if these figures cannot tell, or -1."""
    own, parts = table[:, series], np.delete(table, series, axis=1)
    added, (times, count) = parts.sum(1), parts.shape
    if min(own.sum(), added.sum()) <= 0 or not _summarises(ratio := own.sum() / added.sum(), count):
        return -1
    # Quotas and plans vary less than counts do, so the parts' own scatter must show the noise too.
    scatter = ((parts - np.outer(added, parts.sum(0) / added.sum())) ** 2).sum() * count / (count - 1)
    noise = min(own.sum() + ratio**2 * added.sum(), 2 * ratio**2 * scatter)
    if scatter < count * times or is_smooth(added):
        return 0
    share = max(((own - ratio * added) ** 2).sum(), times / 24) / noise  # Rounding can hide no less.
    free = len(np.unique(added)) - 1
    return -np.log(max(fdtr(free, free * (count - 1), share), 1e-300)) if share < _QUIET and free > 1 else -1


def sums_over_time(slots: Integers, groups: Integers, amounts: Floats) -> Flags:
    """An extra row on a date that adds up the dates to it or from it, as "Year to date" does.

    `slots` ascend with time within each of the `groups`.
    """
    found, sizes = np.zeros(len(slots), bool), np.bincount(slots)
    if not np.ptp(sizes):
        return found
    units, group_of = in_units(np.fmax(amounts, 0)), np.zeros(len(sizes), np.intp)
    totals, largest = np.bincount(slots, units), np.zeros(len(sizes))
    np.maximum.at(largest, slots, units)
    group_of[slots] = groups
    tried, chances, matched = 0, [], []
    for own in np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(group_of)) + 1):
        usual = np.median(totals[own])
        odd = np.flatnonzero((sizes[own] > np.median(sizes[own])) & (largest[own] > _SEVERAL_PERIODS * usual))
        if not usual or not len(odd):
            continue
        large, plain = largest[own[odd]], totals[own].astype(float)
        plain[odd] -= large
        before = np.append(0, np.cumsum(plain))
        # Any other large row may be real, and is then in the sum of the whole series.
        whole = 2 * large == totals[own].sum()
        fits = whole | np.isin(before[odd + 1] - large, before) | np.isin(before[odd] + large, before)
        tried += len(odd)
        matched += own[odd[fits]].tolist()
        chances += np.where(whole, 1 / large, 2 / usual)[fits].tolist()
    if matched and bdtrc(len(matched) - 1, tried, min(max(chances), 1)) < _CHANCE:
        found = np.isin(slots, matched) & (units == largest[slots])
    return found


def summary_label_doubts(
    dataset: Dataset, rows: Integers, cells: Integers, labels: Sequence[str], advice: str
) -> Iterator[Note]:
    """Rows that say they are no further part, where the `rows` of each cell are added up. No arithmetic shows those."""
    for name in labels:
        variable = dataset.variable(name)
        no_part, plan, actual = (
            np.array([bool(test(text)) for text in variable.labelled_texts], bool)
            for test in (_NO_PART.search, _PLAN.fullmatch, _ACTUAL.fullmatch)
        )
        for suspects, beside in ((no_part, ~no_part), (plan, actual)):
            if not (suspects.any() and beside.any()):
                continue
            twice = variable.rows_with(suspects)[rows] & np.isin(cells, cells[variable.rows_with(beside)[rows]])
            if twice.any():
                # Only the telling words are quoted, since a confirmed doubt goes into exports.
                label = variable.labelled_texts[variable.distinct[0][rows[twice.argmax()]]]
                words = found[0] if (found := _NO_PART.search(label)) else label.split()[0]
                message = (
                    f'The rows where "{name}" says "{words}" would be added to the other rows for the same time, and '
                    f"seem to cover the same things again. {advice}"
                )
                yield doubt("summary_rows", name, message)


def pooled_time_doubts(dataset: Dataset, time: Time, rows: Flags) -> Iterator[Note]:
    """A span of years beside the years that it pools would pass for one more wave, at its midpoint."""
    if not isinstance(time, str) or dataset.kind(time) != "text" or not dataset.time_labels(time):
        return
    variable = dataset.variable(time)
    texts = [variable.texts[at] for at in np.flatnonzero(variable.counts(rows))]
    ends = [(float(text),) * 2 if text.isdecimal() else span_of(text) for text in texts]
    first, last = np.array(ends, float).reshape(-1, 2).T
    held = ((first[:, None] <= first) & (last <= last[:, None]) & (last - first < (last - first)[:, None])).sum(1)
    # "2015-16" may be one financial year, which only follows the calendar year 2015.
    if len(pooled := np.flatnonzero(held > (last - first == 1))):
        message = (
            f'"{time}" has {quoted(texts[at] for at in pooled)} beside shorter periods within those years, so the same '
            "people would count twice. Keep one kind of period, with a filter on the Prepare page."
        )
        yield doubt("pooled_times", time, message, "survey.time")
