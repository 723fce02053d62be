"""Counts a log with one row for each call.

A log cannot show a zero: it only has no rows. Between its first and last call, an empty period is therefore a zero,
unless so many calls were due that the log must have been off. Those days, and the days beyond its ends, are unknown.
"""

import re

import numpy as np

from engine.common.arrays import Dates, Flags, Floats, Integers
from engine.common.problems import InputError, Note, doubt
from engine.data.checks.copies import Cells
from engine.data.checks.log_rows import headings_and_footers, repeated_calls
from engine.data.dataset import Dataset
from engine.data.steps.aggregation import TOO_MANY_TO_MISS, partial_notes
from engine.data.steps.dated_rows import DatedRows
from engine.data.variable import Variable
from engine.recipe.base import time_columns
from engine.recipe.steps import PARTIAL_COLUMN, CountRows
from engine.text.phrases import counted
from engine.timing.calendar import DAYS, Calendar, listed_dates, weekdays
from engine.timing.years import DAY

_NEARBY_WEEKS = 4
_LONG_SILENCE_DAYS = 14
_HOLIDAY_DAYS = 4  # Within a week or month, a silence no longer than Easter is taken as closed.
_NEGLIGIBLE_SHARE = 0.01
_DAY_SECONDS = 86_400
_CLOCK = re.compile(r"(?:\S+ (?=\d+:))?(\d\d?)(?:[:.h](\d\d))?(?::\d\d(?:\.\d+)?)? ?(?:([ap])\.?m\.?)?", re.IGNORECASE)


def one_row_a_call(dataset: Dataset, step: CountRows, cells: Cells) -> Dataset:
    """Without the log's headings and footers. Rows that repeat a call are left out too, or else asked about."""
    times = dataset.dates(step.time, "")
    cells = {name: each for name, each in cells.items() if name not in map(dataset.spelling, time_columns(step.time))}
    others, doubtful = (each & dataset.keep for each in headings_and_footers(times, cells))
    if doubtful.any():
        message = (
            f"Some days start or end with a row that has a date but little else: {dataset.describe_rows(doubtful)}. "
            "Each would count as a call. If they are headings, leave them out with a filter above this step."
        )
        dataset = dataset.noting(doubt("log_headings", "whole rows", message))
    if others.any():
        message = (
            f"Taken as headings or footers, since they have a date but little else: {dataset.describe_rows(others)}."
        )
        dataset = dataset.restricted(~others, "Dated headings and footers").noting(Note("log_headings", message))
    rows = np.flatnonzero(dataset.keep & ~np.isnat(times))
    # The question on rows that two files share has its own remedy, and one answer should do.
    if not len(rows) or (not step.skip_repeats and any(note.code == "overlap" for note in dataset.notes)):
        return dataset
    repeats, column = repeated_calls(times[rows], rows, cells)
    if not repeats.any():
        return dataset
    sign = f'have the same "{column}" as a row at about the same time' if column else "are copies of other rows"
    found = f"{counted(repeats.sum(), 'row')} of the log {sign}: {dataset.describe_rows(rows[repeats])}."
    if step.skip_repeats:
        once = np.ones(len(dataset), bool)
        once[rows[repeats]] = False
        return dataset.restricted(once, "Repeats of a call").noting(
            Note("repeated_calls", f"{found} They are left out.")
        )
    advice = "To count each call once, edit this step on the Prepare page, and leave out the rows that repeat a call."
    return dataset.noting(doubt("repeated_calls", column or "whole rows", f"{found} Each would count again. {advice}"))


def count_rows(dataset: Dataset, step: CountRows) -> Dataset:
    series = DatedRows.of(_with_clock_known(dataset, step), step.time, step.by)
    times = series.times
    if step.clock:
        times = DAYS.start(DAYS.number(times)) + _clock(series.dataset, step.clock)[series.rows].astype("m8[s]")
    seconds = times.astype(np.int64) % _DAY_SECONDS
    if step.period == "hour" and not seconds.any():
        raise InputError("no_clock", "The dates have no time of day. Choose the column that has it, or count by day.")
    calendar, groups = Calendar.every(step.period, step.week_start), len(series.first_rows)
    periods = calendar.span(times, groups)
    starts = calendar.start(periods)
    counts = _tally(series.groups, groups, calendar.number(times), periods).astype(float)

    days = DAYS.span(times, groups)
    daily = _tally(series.groups, groups, DAYS.number(times), days)
    short = step.period in ("hour", "day")
    silent = _silent_days(daily, _whole_log(dataset, step, days), step.empty)
    if short:
        unknown = silent[:, DAYS.number(starts) - days[0]]
    else:
        long = np.array([row & (_run_totals(row, row) > _HOLIDAY_DAYS) for row in silent])
        group, day = np.nonzero(long)
        unknown = _tally(group, groups, calendar.number(DAYS.start(days[day])), periods) > 0
    partial = np.zeros_like(unknown) if short else unknown.copy()
    if step.period != "hour":
        late, early = _cut_short(times, daily.sum(0), starts[0], calendar.start(periods[-1:] + 1)[0])
        partial[:, 0] |= late
        partial[:, -1] |= early
    counts[unknown | partial] = np.nan

    figures = {step.into: Variable(counts.ravel()), PARTIAL_COLUMN: Variable(partial.ravel().astype(float))}
    result = series.by_period(step, starts, figures, f"Counted by {step.period}")
    notes = _notes(step, DAYS.start(days[silent.any(0)]), int((counts == 0).sum()))
    return result.noting(*notes, *partial_notes(step.period, starts, partial.ravel(), [step.into]))


def _tally(groups: Integers, group_count: int, numbers: Integers, span: Integers) -> Integers:
    """Rows for each group and period."""
    return np.bincount(groups * len(span) + numbers - span[0], minlength=group_count * len(span)).reshape(-1, len(span))


def _whole_log(dataset: Dataset, step: CountRows, days: Integers) -> Integers:
    """Rows a day before any filter: a busy log shows an outage that a small part of it cannot."""
    dates = dataset.dates(step.time, "")
    places = DAYS.number(dates[~np.isnat(dates)]) - days[0]
    return np.bincount(places[(places >= 0) & (places < len(days))], minlength=len(days))


def _silent_days(daily: Integers, whole_log: Integers, empty: str) -> Flags:
    if empty != "auto":
        return np.broadcast_to((whole_log == 0) & (empty == "gap"), daily.shape)
    return np.array([_improbably_empty(row) for row in daily]) | _improbably_empty(whole_log)


def _improbably_empty(daily: Integers) -> Flags:
    """Runs of empty days in which many calls were due, going by the same weekday in nearby weeks."""
    empty = daily == 0
    nearby = np.arange(-7 * _NEARBY_WEEKS, 7 * _NEARBY_WEEKS + 1) % 7 == 0

    def nearby_sums(values: Floats) -> Floats:
        return np.convolve(values, nearby)[7 * _NEARBY_WEEKS :][: len(daily)]

    # A geometric mean, so that one wild day does not raise what is due.
    usual = np.expm1(nearby_sums(np.log1p(daily)) / nearby_sums(np.ones(len(daily))))
    lengths = _run_totals(empty, empty)
    at_overall_rate = lengths * daily.sum() / np.maximum(len(daily) - lengths, 1)
    due = np.maximum(_run_totals(empty, usual), np.where(lengths >= _LONG_SILENCE_DAYS, at_overall_rate, 0))
    return empty & (due >= TOO_MANY_TO_MISS)


def _run_totals(flags: Flags, values: Floats | Flags) -> Floats:
    """At each flagged place, the sum of `values` over its unbroken run."""
    runs = np.cumsum(~flags)
    return np.where(flags, np.bincount(runs, values * flags)[runs], 0.0)


def _cut_short(times: Dates, daily: Integers, opening: np.datetime64, closing: np.datetime64) -> tuple[bool, bool]:
    """Whether calls were due between `opening` and the log's first row, and between its last row and `closing`."""
    first, last = times.min(), times.max()
    seconds = times.astype(np.int64) % _DAY_SECONDS
    shares = np.bincount(weekdays(times), minlength=7) / len(times) if len(daily) > 7 else np.ones(7)

    def due(days: Dates, hours_beyond: Flags, same_weekdays: Integers) -> bool:
        on_other_days = shares[weekdays(days)].sum() > _NEGLIGIBLE_SHARE
        return bool(on_other_days or hours_beyond.mean() * np.median(same_weekdays) >= TOO_MANY_TO_MISS)

    before = np.arange(opening.astype("M8[D]"), first.astype("M8[D]"))
    after = np.arange(last.astype("M8[D]") + DAY, closing.astype("M8[D]"))
    return (
        due(before, seconds < first.astype(np.int64) % _DAY_SECONDS, daily[::7][: _NEARBY_WEEKS + 1]),
        due(after, seconds > last.astype(np.int64) % _DAY_SECONDS, daily[::-7][: _NEARBY_WEEKS + 1]),
    )


def _with_clock_known(dataset: Dataset, step: CountRows) -> Dataset:
    if step.clock and (dataset.keep & dataset.variable(step.clock).missing).any():
        return dataset.restricted(~dataset.variable(step.clock).missing, "No time of day")
    return dataset


def _clock(dataset: Dataset, name: str) -> Floats:
    """Seconds since midnight, from "14:30", "2:30 PM", an hour, or Excel's fraction of a day."""
    variable = dataset.variable(name)
    values = variable.distinct[1]
    if variable.kind == "date":
        seconds = (values.astype(np.int64) % _DAY_SECONDS).astype(float)
    elif variable.kind == "number":
        seconds = np.rint(values * (_DAY_SECONDS if np.all(values < 1) else 3600))
    else:
        seconds = np.array([_clock_seconds(text) for text in values], float)
    seconds[(seconds < 0) | (seconds >= _DAY_SECONDS)] = np.nan
    return dataset.converted(name, seconds, "a time of day", "Correct those cells, or choose another column.", "")


def _clock_seconds(text: str) -> float:
    if not (found := _CLOCK.fullmatch(text)):
        return np.nan
    hour = int(found[1]) % 12 + 12 * (found[3].lower() == "p") if found[3] else int(found[1])
    return 3600 * hour + 60 * int(found[2] or 0)


def _notes(step: CountRows, silent: Dates, zeros: int) -> list[Note]:
    notes = []
    if len(silent):
        where = " for some or all groups" if step.by else ""
        fate = "They are left as gaps, and not as zeros."
        if step.period not in ("hour", "day"):
            fate = f"Up to {_HOLIDAY_DAYS} in a row are taken as closed; more leave their {step.period} missing."
        message = f"The log has no rows{where} on {counted(len(silent), 'day')} ({listed_dates(silent)}). {fate}"
        notes.append(Note("log_gaps", message, severity="warning"))
    if zeros:
        notes.append(Note("log_zeros", f"{counted(zeros, step.period)} without any row in the log counted as zero."))
    return notes
