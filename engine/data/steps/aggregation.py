"""Sums a series into longer periods. A period with a part missing never passes as a whole one."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from engine.common.arrays import Dates, Flags, Integers
from engine.common.problems import InputError, Note
from engine.data.checks.series import running_total_doubts
from engine.data.dataset import Dataset
from engine.data.provenance import in_periods
from engine.data.steps.dated_rows import DatedRows
from engine.data.variable import Variable
from engine.recipe.steps import PARTIAL_COLUMN, Period, SumPeriods
from engine.text.phrases import listed, quoted
from engine.timing.calendar import DAYS, PERIODS, WEEKDAYS, Calendar, listed_dates, require_period, weekdays

TOO_MANY_TO_MISS = 15  # Calls due. Even at several times Poisson's variance, none at all is then a rare event.
_WEEKS_TO_TELL_CLOSED = 4


def sum_periods(dataset: Dataset, step: SumPeriods) -> Dataset:
    series = DatedRows.of(dataset, step.time, step.by)
    series.refuse_repeated(step.sums)
    source, target = _source_calendar(series, step), Calendar.every(step.period, step.week_start)
    periods = target.span(series.times, len(series.first_rows))
    size = len(periods) * len(series.first_rows)
    cells = series.groups * len(periods) + target.number(series.times) - periods[0]
    # Every short period that the long ones hold, whether or not the file has it.
    parts = source.start(source.span(target.start(np.array([periods[0], periods[-1] + 1])))[:-1])
    figures, partial, notes = {}, np.zeros(size, bool), list[Note]()
    shortfalls: dict[bytes, list[str]] = {}
    for name in (*step.sums, *step.averages):
        numbers, suppressed = series.figures(name)
        if name in step.sums:
            notes += running_total_doubts(name, series.times, numbers)
        recorded = suppressed | ~np.isnan(numbers)
        due = _due(parts, series.times[recorded], source)
        expected = np.bincount(target.number(parts[due]) - periods[0], minlength=len(periods))
        found = np.bincount(cells[recorded], minlength=size)
        short = found < np.tile(expected, len(series.first_rows))
        hidden = np.bincount(cells[suppressed], minlength=size) > 0
        totals = np.bincount(cells, np.nan_to_num(numbers), size) / (
            np.maximum(found, 1) if name in step.averages else 1
        )
        totals[hidden | (found == 0) | (short & (step.partial == "missing"))] = np.nan
        figures[name] = Variable(totals, hidden)
        shortfalls.setdefault(short.tobytes(), []).append(name)
        partial |= short
        if closed := [WEEKDAYS[day] for day in np.setdiff1d(weekdays(parts), weekdays(parts[due]))]:
            notes.append(Note("closed_days", f'"{name}" never has a figure on {listed(closed, 7)}, taken as closed.'))
    if step.period != "day" and source.period in ("hour", "day"):
        notes += _hidden_zeros(series, step)
    figures[PARTIAL_COLUMN] = Variable(partial.astype(float))
    result = series.by_period(step, target.start(periods), figures, f"Added up by {step.period}")
    for flags, names in shortfalls.items():
        notes += partial_notes(
            step.period, target.start(periods), np.frombuffer(flags, bool), names, step.partial == "keep"
        )
    return result.noting(*notes)


def partial_notes(
    period: Period, starts: Dates, partial: Flags, names: Sequence[str], kept: bool = False
) -> list[Note]:
    if not partial.any():
        return []
    which = in_periods(period, starts)(np.flatnonzero(partial) % len(starts))
    fate = "kept as they are, and so too low" if kept else f"left missing, so that none passes as a whole {period}"
    message = f"The figures for {quoted(names)} do not cover all of {which}. Such totals are {fate}."
    return [Note("partial_periods", message, severity="warning")]


def _hidden_zeros(series: DatedRows, step: SumPeriods) -> Iterator[Note]:
    """Days of zero on a weekday that is otherwise busy. Within a total, no later check could find them."""
    names: dict[str, list[str]] = {}
    for name in step.sums:
        daily = pd.Series(series.figures(name)[0]).groupby([series.groups, DAYS.number(series.times)]).sum(min_count=1)
        groups, days = (daily.index.get_level_values(level).to_numpy() for level in (0, 1))
        quiet_day = daily.groupby([groups, days % 7]).transform("quantile", 0.25)
        if len(zeros := np.unique(days[(daily == 0) & (quiet_day >= TOO_MANY_TO_MISS)])):
            names.setdefault(listed_dates(DAYS.start(zeros)), []).append(name)
    for dates, columns in names.items():
        yield Note(
            "zeros_in_totals",
            f"The totals of {quoted(columns)} take in an unusual zero on {dates}. If the figure is wrong, as when the "
            f"phones were down, add that date under Leave out on the Model page, which leaves out its {step.period}.",
            severity="warning",
        )


def _source_calendar(series: DatedRows, step: SumPeriods) -> Calendar:
    period = require_period(series.times, "the data", "If each row is one call, count the rows instead.")
    if period == "week" or PERIODS.index(period) >= PERIODS.index(step.period):
        raise InputError(
            "periods_do_not_nest",
            f"The rows are {period}s, which do not add up to whole {step.period}s. "
            f"Analyse them by {period}, or choose another period.",
        )
    source = Calendar.every(period)
    if doubled := series.describe_doubled(source.start(source.number(series.times))):
        raise InputError(
            "doubled_dates",
            f"There is more than one row for {doubled}. Say what to do with doubled dates, in a new join or in a "
            "step of its own on the Prepare page. If the rows belong to different groups, total within each group. "
            "If each row is one call, count the call log instead.",
        )
    return source


def _due(parts: Dates, recorded: Dates, source: Calendar) -> Flags:
    """Which short periods should have a figure: not those at a time of the week that never has one."""
    weeks = Calendar.every("week").number(recorded)
    if not source.has_weekdays or len(np.unique(weeks)) < _WEEKS_TO_TELL_CLOSED:
        return np.ones(len(parts), bool)

    def time_of_week(times: Dates) -> Integers:
        return source.number(times) % source.per_week

    return np.isin(time_of_week(parts), time_of_week(recorded))
