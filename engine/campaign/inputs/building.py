"""From prepared records to a series: checks the columns, and applies the recipe's closed days and events."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.campaign.inputs.holidays import public_holidays
from engine.campaign.inputs.row_periods import place_rows
from engine.campaign.inputs.series import Exposure, Series, interpolated, spanned
from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError, Note, doubt
from engine.data.dataset import Dataset
from engine.recipe.counts import Counts, Event, Span
from engine.text.phrases import counted, listed
from engine.timing.calendar import WEEKDAYS, Calendar
from engine.timing.years import DAY

HOLIDAY = "Public holiday"
_DOUBTFUL_BLANKS = 0.2  # of the periods with a count
_TELLING_SHORTFALL = 10  # A slot that should have had this many counts and had none was not empty by chance.


@dataclass(frozen=True, eq=False)
class Placed:
    series: Series
    dropped: tuple[tuple[str, int], ...]
    always_zero: int  # Rows whose mean is exactly zero. They need no fitting, but are not left out.
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class Sheet:
    """Reads columns onto the calendar."""

    dataset: Dataset
    calendar: Calendar
    rows: Integers
    positions: Integers

    def numbers(self, name: str, setting: str) -> Floats:
        values = np.full(self.calendar.length, np.nan)
        values[self.positions] = self.dataset.numbers(name, setting)[self.rows]
        self.refuse(np.isinf(values), name, "is infinite", setting)
        if np.isnan(values).all():
            raise InputError("empty_column", f'"{name}" is empty in the rows in use. Choose another column.', setting)
        return values

    def refuse(self, bad: Flags, name: str, fault: str, setting: str) -> None:
        if bad.any():
            where = self.dataset.describe_rows(np.sort(self.rows[bad[self.positions]]))
            advice = "Correct those cells, or mark them as missing on the Prepare page."
            raise InputError("bad_values", f'"{name}" {fault} in {where}. {advice}', setting)


def place_series(dataset: Dataset, settings: Counts, until: int | None = None) -> Placed:
    """For a forecast, the series runs on past its last count, `until` a position on the calendar."""
    calendar, rows, positions = place_rows(dataset, settings.time)
    calendar = replace(calendar, length=max(calendar.length, (until or 0) + 1))
    sheet, notes = Sheet(dataset, calendar, rows, positions), list[Note]()
    present = np.isin(np.arange(calendar.length), sheet.positions)
    excluded, closed = calendar.covering(settings.exclude, "counts.exclude"), closed_periods(calendar, settings)
    counts = _counts(sheet, settings.count, ignored=excluded | closed)
    exposures, controls = _exposures(sheet, settings, counts), _controls(sheet, settings)
    silent = _silent(calendar, np.where(excluded | closed, np.nan, counts), controls, excluded | closed, notes)
    population = _population(sheet, settings.population)
    complete = ~np.isnan(sum(controls.values(), population))
    for exposure in exposures.values():
        complete &= exposure.known
    # The series runs from the first period with a count to the last.
    is_open = ~closed & ~silent & spanned((~np.isnan(counts) & ~silent) | (np.arange(calendar.length) == until))
    series = Series(
        calendar,
        np.flatnonzero(is_open),
        counts[is_open],
        exposures,
        {name: interpolated(values)[is_open] for name, values in controls.items()},
        complete[is_open],
        interpolated(population)[is_open] / np.nanmean(population),
        float(np.nanmean(population)) if settings.population else np.nan,
        excluded[is_open],
    )
    _refuse_idle_policies(series, settings)
    dropped = (
        ("No date", int(dataset.keep.sum()) - len(sheet.rows)),
        ("Closed", int((present & closed).sum())),
        ("Excluded", int((present & excluded & ~closed).sum())),
        ("No count", int((present & np.isnan(counts) & ~excluded & ~closed).sum())),
    )
    notes += [*_idle_spans(calendar, settings), *_thousands_doubt(counts, settings.count)]
    return Placed(series, dropped, int((silent & (counts == 0)).sum()), tuple(notes))


def _thousands_doubt(counts: Floats, name: str) -> Iterator[Note]:
    """Reading cannot tell 1.508 from 1,508 where every number is like it, but a count has no fractions."""
    thousands = 1000 * counts[~np.isnan(counts)]
    whole = np.rint(thousands)
    if np.allclose(thousands, whole, 0, 1e-6) and (whole % 10).any() and 1000 <= whole.min() <= whole.max() < 10**6:
        cause = f'Every count in "{name}" has three decimals, so the point may mark thousands.'
        advice = "If it does, choose the comma as the decimal mark in the import wizard."
        yield doubt("thousands", name, f"{cause} {advice}", "counts.count")


def _refuse_idle_policies(series: Series, settings: Counts) -> None:
    for name, effect in settings.policies.items():
        if effect != "auto" and name not in series.steps:
            message = f'"{name}" is not a step or a lasting event, so it cannot be a policy. Remove that choice.'
            raise InputError("not_a_policy", message, "counts.policies")


def _counts(sheet: Sheet, name: str, ignored: Flags) -> Floats:
    matters = np.zeros(len(sheet.dataset), bool)
    matters[sheet.rows[~ignored[sheet.positions]]] = True
    sheet.dataset.restricted(matters, "").refuse_suppressed(name, "counts.count")
    counts = np.where(ignored, np.nan, sheet.numbers(name, "counts.count"))
    sheet.refuse(counts < 0, name, "is negative, which a count cannot be,", "counts.count")
    if len(np.unique(counts[~np.isnan(counts)])) < 2:
        message = f'"{name}" does not vary over the periods in use. Choose another column, or exclude fewer periods.'
        raise InputError("constant_count", message, "counts.count")
    return counts


def closed_periods(calendar: Calendar, settings: Counts) -> Flags:
    closed = calendar.covering(settings.closed, "counts.closed")
    if not settings.closed_weekdays:
        return closed
    if not calendar.has_weekdays:
        message = f"Each row is a {calendar.period}, so no weekday can be closed. Clear the closed weekdays."
        raise InputError("no_weekdays", message, "counts.closed_weekdays")
    return closed | np.isin(calendar.weekdays, [WEEKDAYS.index(day) for day in settings.closed_weekdays])


def event_periods(calendar: Calendar, event: Event) -> Floats:
    during = calendar.covering([Span(event.start, event.end)], "counts.events", event.lasting)
    if during.all() or not during.any():
        raise InputError(
            "idle_event",
            f'The event "{event.name}" covers {"all" if during.any() else "none"} of the series, which runs from '
            f"{calendar.describe(0, calendar.length - 1)}. Correct its dates, or remove it.",
            "counts.events",
        )
    return during.astype(float)


def _exposures(sheet: Sheet, settings: Counts, counts: Floats) -> dict[str, Exposure]:
    columns = {name: sheet.numbers(name, "counts.exposures") for name in settings.exposures}
    for name, values in columns.items():
        refuse_doubtful_blanks(name, values, counts, sheet.calendar)
    columns |= {event.name: event_periods(sheet.calendar, event) for event in settings.events if event.exposure}
    return {name: Exposure.of(each, spending(sheet, settings.spend.get(name), each)) for name, each in columns.items()}


def refuse_doubtful_blanks(name: str, exposure: Floats, counts: Floats, calendar: Calendar) -> None:
    """A media plan often leaves its quiet periods blank. Taken as unknown, they would leave nothing to compare with."""
    blank = np.isnan(exposure[~np.isnan(counts)])
    if blank.mean() > 0.5 and (blank[1:] | blank[:-1]).all():
        message = (
            f'"{name}" is filled in only now and then, as a weekly total among days would be. On the Prepare page, sum '
            "the rows into the periods that it is given for."
        )
        raise InputError("coarse_exposure", message, "counts.exposures")
    if blank.mean() > _DOUBTFUL_BLANKS and np.nanmin(exposure) > 0:
        raise InputError(
            "doubtful_blanks",
            f'"{name}" is blank in {counted(blank.sum(), calendar.period)} and is never 0. If a blank means that none '
            "ran, recode it to 0 on the Prepare page. If it means unknown, exclude or filter out those periods.",
            "counts.exposures",
        )


def spending(sheet: Sheet, spend: str | float | None, exposure: Floats) -> Floats | None:
    """Spending in each period."""
    if spend is None:
        return None
    size = np.abs(np.nan_to_num(exposure))
    if not isinstance(spend, str):
        if not spend > 0:
            raise InputError("bad_spend", "The total spent must be more than zero.", "counts.spend")
        return spend * size / max(size.sum(), 1e-300)
    spent = sheet.numbers(spend, "counts.spend")
    if (exposure == 0).any() and (spent[~np.isnan(exposure)] == np.nanmax(spent)).all() and np.nanmax(spent):
        message = (
            f'"{spend}" is {np.nanmax(spent):,.0f} throughout, whether or not its activity ran. Choose a column of '
            "each period's spending, or enter the total spent."
        )
        raise InputError("repeated_spend", message, "counts.spend")
    unpriced = np.isnan(spent) & (size > 0)
    # A column that is filled in once a month is whole; one with a few holes would understate the cost.
    if unpriced.sum() >= 0.5 * np.count_nonzero(size):
        return _spread_bills(spent, size)
    sheet.refuse(unpriced, spend, "is blank while its activity ran (write 0 if it was free)", "counts.spend")
    return np.nan_to_num(spent)


def _spread_bills(spent: Floats, size: Floats) -> Floats:
    """Each bill pays for the periods up to the next, or since the last, whichever leaves less exposure unpaid.

    Left on its own date, a month's bill would be lost with that one day if the day were excluded.
    """
    billed, bills = ~np.isnan(spent), np.nan_to_num(spent)
    stretch = min(billed.cumsum(), billed[::-1].cumsum()[::-1], key=lambda each: size[each == 0].sum())
    sizes, totals = np.bincount(stretch, size)[stretch], np.bincount(stretch, bills)[stretch]
    return np.where(sizes > 0, totals * size / np.maximum(sizes, 1e-300), bills)


def _controls(sheet: Sheet, settings: Counts) -> dict[str, Floats]:
    calendar = sheet.calendar
    controls = {name: sheet.numbers(name, "counts.controls") for name in settings.controls}
    controls |= {event.name: event_periods(calendar, event) for event in settings.events if not event.exposure}
    if settings.holidays:
        if not calendar.unit:
            raise InputError("no_dates", "Public holidays need a time column of dates.", "counts.holidays")
        first, last = calendar.edges[[0, -1]].astype("datetime64[Y]").astype(int) + 1970
        days = np.array(public_holidays(settings.holidays, range(first, last + 1)), "datetime64[D]")
        begun, ended = np.searchsorted(days, calendar.edges[1:]), np.searchsorted(days + DAY, calendar.starts, "right")
        controls[HOLIDAY] = (begun - ended).astype(float)
    return controls


def _population(sheet: Sheet, name: str | None) -> Floats:
    if not name:
        return np.ones(sheet.calendar.length)
    population = sheet.numbers(name, "counts.population")
    sheet.refuse(population <= 0, name, "is zero or negative, which a population cannot be,", "counts.population")
    return population


def _silent(calendar: Calendar, counts: Floats, controls: dict[str, Floats], marked: Flags, notes: list[Note]) -> Flags:
    """Weekdays, hours and events in which nothing is ever counted.

    Their best-fitting mean is exactly zero. Left among the fitted rows they would shrink the dispersion, and with it
    every interval, and would cut the carry-over each Monday.
    """
    filled = np.nan_to_num(counts)
    switches = {name: values for name, values in controls.items() if np.isin(values, (0, 1)).all()}
    groups = {f'"{name}"': values == 1 for name, values in switches.items()}
    groups |= {f'{calendar.period}s when "{name}" is 0': values == 0 for name, values in switches.items()}
    silent = {name: group for name, group in groups.items() if (counts[group] == 0).any() and not filled[group].any()}
    if calendar.has_weekdays:
        days, hours = calendar.weekdays, calendar.hours
        totals = np.bincount(24 * days + hours, filled, 168).reshape(7, 24)
        by_day, by_hour = totals.sum(axis=1), totals.sum(axis=0)
        silent |= {WEEKDAYS[day]: days == day for day in np.flatnonzero(by_day == 0)}
        shut = (totals == 0) & (np.outer(by_day, by_hour) > _TELLING_SHORTFALL * totals.sum())
        silent["some hours of the week"] = ((shut | (by_hour == 0)) & (by_day > 0)[:, None])[days, hours]
    silent = {name: group & ~marked for name, group in silent.items() if (group & ~marked).any()}
    every = np.any([np.zeros(calendar.length, bool), *silent.values()], axis=0)
    if silent:
        message = (
            f"Nothing was ever counted on {listed(silent, 8)} ({counted(every.sum(), calendar.period)}). The model "
            f"expects zero then, and takes the carry-over from the last {calendar.period} before."
        )
        notes.append(Note("never_counted", message, "counts.closed_weekdays"))
    return every


def _idle_spans(calendar: Calendar, settings: Counts) -> list[Note]:
    """A mistyped year would otherwise do nothing, unnoticed."""
    notes = []
    for key in ("exclude", "closed", "periods"):
        idle = [span for span in getattr(settings, key) if not calendar.covering([span], f"counts.{key}").any()]
        if idle:
            dates = listed(span if isinstance(span, str) else span.start for span in idle)
            message = f'{dates}, under "{key}", lies outside the series and was ignored. Check the date.'
            notes.append(Note("outside_series", message, f"counts.{key}", "warning"))
    return notes
