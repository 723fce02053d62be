"""Joins figures from another file by date, whatever periods and week starts the two files use.

Each figure is shared evenly among the days (or hours) of its own period, and those are added up over the periods of the
main data. A period with any day that the other file does not cover has no figure.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from msgspec import structs

from engine.common.arrays import Dates, Flags, Floats, Integers
from engine.common.problems import InputError, Note
from engine.data.checks.double_counting import total_doubts, totals_and_parts
from engine.data.checks.sentinel_codes import code_doubts
from engine.data.dataset import Dataset
from engine.data.steps.dated_rows import DatedRows
from engine.data.steps.matching import matches, new_split_doubts, splits
from engine.data.steps.planned_rows import with_planned_rows
from engine.data.variable import Variable
from engine.recipe.data import Join
from engine.recipe.steps import Period
from engine.text.phrases import counted, listed, quoted
from engine.timing.calendar import DAYS, PERIODS, Calendar, listed_dates, require_period

_SAY_WHICH = "Correct any mistyped date, or choose the period in the join."


@dataclass(frozen=True)
class _Stretches:
    """Each row's period, in days or hours from the earliest. `ends` are not included."""

    starts: Integers
    ends: Integers

    def __getitem__(self, rows: Flags) -> "_Stretches":
        return _Stretches(self.starts[rows], self.ends[rows])

    def spread(self, amounts: Floats | Flags, size: int) -> Floats:
        """The amounts shared evenly over their days."""
        lengths = self.ends - self.starts
        days = np.arange(lengths.sum()) + np.repeat(self.ends - np.cumsum(lengths), lengths)
        return np.bincount(days, np.repeat(amounts / lengths, lengths), size).astype(float)

    def gather(self, by_day: Floats | Flags) -> Floats:
        """The sum over each row's days."""
        bounds = np.column_stack([self.starts, self.ends]).ravel()
        return np.add.reduceat(np.append(by_day, 0.0), bounds)[::2]


def join(dataset: Dataset, step: Join, source: Dataset, planned: bool = False) -> Dataset:
    """If `planned`, the main data first run on for as long as the source does."""
    main = DatedRows.of(dataset, step.time, [step.by] if step.by else [])
    other = DatedRows.of(source, step.source_time, step.source_keys())
    title = listed((file.title() for file in step.source.files), 2)
    period = (
        step.period or ("day" if dataset.sampled else None) or require_period(main.times, "the main data", _SAY_WHICH)
    )
    source_period = step.source_period or require_period(other.times, title, _SAY_WHICH)
    source_starts, source_ends = _bounds(
        other.times, source_period, step.source_ends or source.dated_by_end(step.source_time)
    )
    if planned:
        return join(with_planned_rows(main, step, period, source_ends), structs.replace(step, period=period), source)

    # The work is done once for each group and period, however many rows share it.
    unit = Calendar.every("hour") if "hour" in (period, source_period) else DAYS
    starts, ends = _bounds(main.times, period, step.ends or dataset.dated_by_end(step.time))
    slots = main.slots(starts)
    firsts = np.unique(slots, return_index=True)[1]
    if not step.add_rows and (doubled := other.describe_doubled(source_starts)):
        raise InputError(
            "doubled_dates",
            f"There is more than one row for {doubled}. In the join, choose the columns that tell them apart, such as "
            "the channel, or have the rows added up. If a row was entered twice, remove it from the file.",
        )
    span = unit.span(np.array([min(starts.min(), source_starts.min()), max(ends.max(), source_ends.max())]))
    wanted = _Stretches(unit.number(starts[firsts]) - span[0], unit.number(ends[firsts]) - span[0])
    given = _Stretches(unit.number(source_starts) - span[0], unit.number(source_ends) - span[0])
    if not dataset.sampled and (wanted.starts.min() >= given.ends.max() or wanted.ends.max() <= given.starts.min()):
        raise InputError(
            "no_overlap",
            f"The main data run between {_ends(main.times)}, and {title} between {_ends(other.times)}, so they have "
            "no date in common. Check the date columns and their years.",
        )
    inside = (np.arange(len(span)) >= given.starts.min()) & (np.arange(len(span)) < given.ends.max())
    zero_if_absent = np.where(inside, step.blank_is_zero, step.outside_is_zero)
    groups, notes = matches(main, other, step, title)
    parts = splits(other, step)
    notes += new_split_doubts(list(parts), step, title)

    result = main.dataset
    uncovered: dict[str, list[str]] = {}
    source_slots, columns = other.slots(source_starts), (*step.sums, *step.averages)
    for column, (part, chosen) in product(columns, parts.items()):
        name = part if part and len(columns) == 1 else f"{part} {column}".strip()
        if result.spelling(name):
            raise InputError("name_taken", f'Both files have a column "{name}". Rename one in its file\'s settings.')
        numbers, suppressed = other.figures(column)
        average = column in step.averages
        if step.add_rows and not average:
            chosen, said = _counted_once(other, column, chosen, source_slots, step)
            notes += said
        values, hidden = np.full(len(firsts), np.nan), np.zeros(len(firsts), bool)
        explained = np.zeros(len(firsts), bool)  # By the note on groups that the source lacks.
        for main_rows, source_rows in groups:
            targets = main_rows[firsts]
            if source_rows is not None:
                rows = source_rows & chosen
                by_day = _by_day(given[rows], numbers[rows], zero_if_absent, step, average)
                hidden[targets] = wanted[targets].gather(given[rows].spread(suppressed[rows], len(span))) > 0
                values[targets] = wanted[targets].gather(by_day)
            elif step.absent_is_zero and not average:
                values[targets] = wanted[targets].gather(np.where(inside | step.outside_is_zero, 0.0, np.nan))
            else:
                explained |= targets
        if average:
            values /= wanted.ends - wanted.starts
        values = np.where(hidden, np.nan, values.round(9))  # Sevenths add back up to the whole figure.
        result = result.with_variable(name, _on_rows(main, values[slots], hidden[slots], len(firsts) < len(slots)))
        if not average:
            notes.append(_totals_note(name, title, float(np.nansum(numbers[chosen])), float(np.nansum(values))))
        if np.nanmax(numbers[chosen], initial=0) not in values:  # A code that comes through whole is found later.
            own = other.dataset.of_rows(other.rows[chosen], "")
            notes += code_doubts(own, column, "", respondents=False)
        if len(gaps := np.unique(starts[firsts][np.isnan(values) & ~hidden & ~explained])):
            uncovered.setdefault(f"{counted(len(gaps), period)} ({listed_dates(gaps)})", []).append(name)
    notes += (_uncovered_note(names, periods, title) for periods, names in uncovered.items())
    if step.sums and not dataset.sampled and len(later := np.unique(source_starts[source_starts >= ends.max()])):
        runs_on = f"{title} runs on for {counted(len(later), source_period)} after the main data end"
        notes.append(Note("planned_periods", f"{runs_on}. A forecast takes that as the plan; nothing else uses it."))
    if PERIODS.index(source_period) > PERIODS.index(period):
        spread = f"Each {source_period}'s figures in {title} are shared evenly among its {period}s, which adds no"
        advice = f"information about single {period}s. An analysis by {source_period} is sounder."
        notes.append(Note("spread_figures", f"{spread} {advice}", severity="warning" if step.sums else "info"))
    sources = tuple(dict.fromkeys((*dataset.sources, *source.sources)))
    return replace(result, sources=sources, withheld={**dataset.withheld, **source.withheld}).noting(
        *other.dataset.notes, *_source_rows(other.dataset, title), *notes
    )


def _bounds(times: Dates, period: Period, dated_by_end: bool) -> tuple[Dates, Dates]:
    if period == "week":
        first_days = DAYS.number(times) - 6 * dated_by_end
        return DAYS.start(first_days), DAYS.start(first_days + 7)
    calendar = Calendar.every(period)
    return calendar.start(calendar.number(times)), calendar.start(calendar.number(times) + 1)


def _by_day(given: _Stretches, numbers: Floats, zero_if_absent: Flags, step: Join, average: bool) -> Floats:
    """A figure for each day, NaN where it is not known. A level such as a price is never taken to be zero."""
    size, lengths, blank = len(zero_if_absent), given.ends - given.starts, np.isnan(numbers)
    rows = given.spread(~blank * lengths, size)
    totals = given.spread(np.nan_to_num(numbers) * (lengths if average else 1), size)
    if average:
        return totals / np.where(rows > 0, rows, np.nan)
    has_blank = given.spread(blank, size) > 0
    return np.where(((rows == 0) & ~zero_if_absent) | (has_blank & (not step.blank_is_zero)), np.nan, totals)


def _counted_once(
    source: DatedRows, column: str, chosen: Flags, slots: Integers, step: Join
) -> tuple[Flags, list[Note]]:
    """The rows to add up. Where one of them is the others' total, it stands for them all."""
    rows = source.rows[chosen]
    if not step.skip_totals:
        advice = "If they are totals, edit the join and have it count them once."
        return chosen, list(total_doubts(source.dataset, rows, slots[chosen], [column], advice))
    totals, parts = totals_and_parts(slots[chosen], [source.figures(column)[0][chosen]])
    once = chosen.copy()
    once[chosen] = ~parts
    message = f"The totals in {source.dataset.describe_rows(rows[totals])} are not added to the rows that they sum."
    notes = [Note("total_rows", message)] if totals.any() else []
    advice = "To keep them apart, tick the column that names them under “A column for each” in the join."
    return once, [*notes, *total_doubts(source.dataset, source.rows[once], slots[once], [column], advice)]


def _on_rows(main: DatedRows, values: Floats, hidden: Flags, repeated: bool) -> Variable:
    numbers, suppressed = np.full(len(main.dataset), np.nan), np.zeros(len(main.dataset), bool)
    numbers[main.rows], suppressed[main.rows] = values, hidden
    return Variable(numbers, suppressed, repeated=repeated)


def _totals_note(name: str, title: str, before: float, after: float) -> Note:
    def figure(total: float) -> str:
        return f"{total:,.2f}".removesuffix(".00")

    message = f'"{name}" totals {figure(before)} in {title}, and {figure(after)} after joining.'
    if figure(before) != figure(after) and before > after:
        message += f" The other {figure(before - after)} falls where the main data have no row, or no whole figure."
    return Note("join_totals", message)


def _uncovered_note(names: Sequence[str], periods: str, title: str) -> Note:
    return Note(
        "join_uncovered",
        f"{quoted(names, 12)} {'is' if len(names) == 1 else 'are'} missing for {periods}, where {title} is blank "
        "or does not reach. If nothing ran then, edit the join and count those as zero.",
        severity="warning",
    )


def _source_rows(source: Dataset, title: str) -> Iterator[Note]:
    if lost := [f"{count:,} ({reason})" for reason, count in source.accounting[1:] if count > 0]:
        yield Note("join_rows", f"Rows of {title} left out before joining: {listed(lost)}.", severity="warning")


def _ends(times: Dates) -> str:
    return listed_dates(np.array([times.min(), times.max()]))
