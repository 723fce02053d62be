"""From prepared records to a panel. The markets' total is placed as any series is, and settles the open periods."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from engine.campaign.inputs.building import closed_periods, place_series
from engine.campaign.inputs.series import Exposure, Series
from engine.campaign.markets.inputs.activities import read_controls, read_exposures, read_populations
from engine.campaign.markets.inputs.grid import SETTING, Grid, place_markets
from engine.campaign.markets.inputs.panel import Activity, Basis, Combined, Panel
from engine.common.arrays import Flags, Floats
from engine.common.problems import InputError, Note
from engine.common.stretches import runs
from engine.data.dataset import Dataset
from engine.data.variable import Variable
from engine.recipe.counts import Counts
from engine.text.phrases import counted, listed, quoted

_TELLING_SHORTFALL = 25  # Periods that should have had this many counts and had none were not empty by chance.
_BALANCING_ROUNDS = 10


@dataclass(frozen=True, eq=False)
class PlacedMarkets:
    """`summed` has one row for each period, and `settings` reads it as one series."""

    panel: Panel
    summed: Dataset
    settings: Counts
    dropped: tuple[tuple[str, int], ...]
    notes: tuple[Note, ...]


def place_panel(dataset: Dataset, settings: Counts) -> PlacedMarkets:
    assert settings.markets
    grid = place_markets(dataset, settings.time, settings.markets)
    closed = closed_periods(grid.calendar, settings)
    ignored = closed | grid.calendar.covering(settings.exclude, "counts.exclude")
    read = _counts(grid, settings.count, ignored)
    unserved = _unserved(grid, read)
    counts = np.where(unserved, np.nan, read)
    populations_read, populations = read_populations(grid, settings.population)
    sizes = usual_sizes(counts)
    people = populations.mean(axis=0) if settings.population else None
    audiences = sizes / sizes.mean() if people is None else people / people.mean()
    exposures, controls = read_exposures(grid, settings, counts, audiences), read_controls(grid, settings)
    complete = np.all([~np.isnan(populations_read), *(each.known for each in (exposures | controls).values())], axis=0)
    counts = np.where(complete, counts, np.nan)
    observed = ~np.isnan(counts)
    _refuse_empty_markets(grid, settings.count, counts)
    _refuse_unchanging(exposures, observed)

    bases = {name: each.basis(observed) for name, each in exposures.items()}
    # What ran where the count is missing brought nothing that is counted, so its cost is left out too.
    paid = observed | ~observed.any(axis=1, keepdims=True)
    columns = {settings.count: np.where(observed.any(axis=1), np.nansum(counts, axis=1), np.nan)}
    columns |= {name: _combined(exposures[name], bases[name], audiences, paid) for name in settings.exposures}
    columns |= {name: _combined(controls[name], "total", audiences, paid) for name in settings.controls}
    if settings.population:
        columns[settings.population] = (populations * paid).sum(axis=1)
    summed = _summed(grid, columns)
    own_settings = structs.replace(
        settings,
        markets=None,
        spend={},
        events=tuple(structs.replace(event, markets=()) for event in settings.events),
    )
    placed = place_series(summed, own_settings)
    total = _with_activities(placed.series, exposures, bases, paid)
    differing = {name: each for name, each in controls.items() if each.differs}
    relative = (populations / populations.mean(axis=0))[total.positions]
    panel = Panel(grid.markets, total, counts[total.positions], relative, people, sizes, exposures, bases, differing)

    unplaced = int(dataset.keep.sum()) - len(grid.rows)
    blank = ~np.isnan(read) & ~unserved & ~complete
    dropped = (
        ("No date or no market", unplaced),
        ("Closed", int(grid.present[closed].sum())),
        ("Excluded", int(grid.present[ignored & ~closed].sum())),
        ("No count", int((grid.present & np.isnan(read))[~ignored].sum())),
        ("Zero in one market, where many were expected", int(unserved.sum())),
        ("An activity, a control or the population is blank", int(blank.sum())),
    )
    notes = (*_notes(grid, settings, unserved, blank, panel), *placed.notes)
    return PlacedMarkets(panel, summed, own_settings, dropped, notes)


def usual_sizes(counts: Floats) -> Floats:
    """Each market's count in an average period, even if it has only some of them (iterative proportional fitting)."""
    observed, sizes = ~np.isnan(counts), np.ones(counts.shape[1])
    for _ in range(_BALANCING_ROUNDS):
        levels = period_levels(counts, sizes)
        sizes = np.nansum(counts, axis=0) / (levels @ observed) * levels[observed.any(axis=1)].mean()
    return sizes


def period_levels(counts: Floats, sizes: Floats) -> Floats:
    """Each period's counts, relative to the usual in the markets that have one."""
    return np.nansum(counts, axis=1) / np.maximum(~np.isnan(counts) @ sizes, 1e-300)


def _counts(grid: Grid, name: str, ignored: Flags) -> Floats:
    matters = np.zeros(len(grid.dataset), bool)
    matters[grid.rows[~ignored[grid.positions]]] = True
    grid.dataset.restricted(matters, "").refuse_suppressed(name, "counts.count")
    counts = np.where(ignored[:, None], np.nan, grid.numbers(name, "counts.count"))
    grid.refuse(counts < 0, name, "is negative, which a count cannot be,", "counts.count")
    _refuse_empty_markets(grid, name, counts)
    return counts


def _refuse_empty_markets(grid: Grid, name: str, counts: Floats) -> None:
    if empty := [market for market, total in zip(grid.markets, np.nansum(counts, axis=0), strict=True) if not total]:
        raise InputError(
            "empty_market",
            f'"{name}" is zero or blank in every usable period for {quoted(empty, 8)}, so nothing can be learnt there. '
            "Check that the market has the same name in each file, or leave it out with a filter on the Prepare page.",
            SETTING,
        )


def _unserved(grid: Grid, counts: Floats) -> Flags:
    """Zeros in one market while the others were busy: it had not joined yet, or was shut. A call log cannot say so."""
    expected = np.outer(period_levels(counts, sizes := usual_sizes(counts)), sizes) * ~np.isnan(counts)
    unserved = np.zeros(counts.shape, bool)
    for place in np.flatnonzero(((counts == 0) * expected).sum(axis=0) > _TELLING_SHORTFALL):
        empty, periods = ~(counts[:, place] > 0), np.arange(len(counts))
        stretches = [periods[first : last + 1] for first, last in runs(empty)]
        if grid.calendar.has_weekdays:
            stretches += [periods[grid.calendar.weekdays == day] for day in range(7)]
        for stretch in stretches:
            unserved[stretch, place] |= empty[stretch].all() and expected[stretch, place].sum() > _TELLING_SHORTFALL
    return unserved & (counts == 0)


def _refuse_unchanging(exposures: dict[str, Activity], observed: Flags) -> None:
    for name, activity in exposures.items():
        if not np.ma.masked_array(activity.amounts, ~observed).ptp(axis=0).any():
            raise InputError(
                "constant_exposure",
                f'"{name}" never changes within any market, so its effect cannot be told from the markets\' own '
                "levels. Add periods from before it began, or remove it.",
                "counts.exposures",
            )


def _combined(activity: Activity, basis: Basis, audiences: Floats, paid: Flags) -> Floats:
    """Volumes add up, ratings are averaged over the audience, and a switch is on if it is on anywhere."""
    doses, known = activity.doses.values, activity.known
    if basis == "total":
        # Rounded so that doses which are exactly alike stay so, whichever markets are known.
        mean = ((doses * known) @ audiences / np.maximum(known @ audiences, 1e-300)).round(10)
        mean = mean.round() if activity.is_switch else mean
    else:
        mean = doses.max(axis=1) if activity.is_switch else (doses * paid) @ audiences / audiences.sum()
    return np.where(known.any(axis=1), mean * (1 if activity.audiences is None else audiences.sum()), np.nan)


def _summed(grid: Grid, columns: dict[str, Floats]) -> Dataset:
    periods, firsts = np.unique(grid.positions, return_index=True)
    summed = grid.dataset.of_rows(grid.rows[firsts], "Summed over the markets")
    for name, values in columns.items():
        summed = summed.with_variable(name, Variable(values[periods]))
    return summed


def _with_activities(total: Series, exposures: dict[str, Activity], bases: dict[str, Basis], paid: Flags) -> Series:
    combined: dict[str, Exposure] = {}
    for name, activity in exposures.items():
        own, spend = total.exposures[name], None if activity.spend is None else (activity.spend * paid).sum(axis=1)
        if bases[name] == "total":
            combined[name] = replace(own, spend=spend)
        else:
            kind = {"step": activity.is_step, "always_on": activity.doses.is_always_on}
            combined[name] = Combined(own.values + own.origin, own.known, spend, 0.0, **kind)
    return replace(total, exposures=combined)


def _notes(grid: Grid, settings: Counts, unserved: Flags, blank: Flags, panel: Panel) -> Iterator[Note]:
    def where(cells: Flags) -> str:
        sizes = zip(grid.markets, cells.sum(axis=0), strict=True)
        return listed((f"{market} ({counted(size, grid.calendar.period)})" for market, size in sizes if size), 6)

    assert settings.markets
    if nameless := int((grid.dataset.keep & grid.dataset.variable(settings.markets).missing).sum()):
        message = (
            f'"{settings.markets}" is blank in {counted(nameless, "row")}, which are left out of the model and of its '
            "totals. To keep them as a market of their own, label the blanks on the Prepare page."
        )
        yield Note("no_market", message, SETTING, "warning")
    if unserved.any():
        message = (
            f"The count is zero, while other markets were busy, in {where(unserved)}. Those periods are taken as "
            "missing, as before a market joined or while its line was shut."
        )
        yield Note("zero_runs", message, SETTING, "warning")
    if blank.any():
        message = (
            f"An activity, a control or the population is blank in {where(blank)}, which could not be fitted or "
            "credited. If a blank means none, recode it to 0 on the Prepare page."
        )
        yield Note("missing_values", message, "counts.exposures", "warning")
    if (gaps := ~panel.observed & ~panel.total.excluded[:, None]).any():
        message = (
            f"There is no usable count in {where(gaps)}. The totals leave out those periods, and what was spent in "
            "them."
        )
        yield Note("gaps", message, SETTING)
