"""From prepared records to a panel. The markets' total is placed as any series is, and settles the open periods."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from engine.campaign.inputs.building import closed_periods, place_series
from engine.campaign.inputs.series import Exposure, Series
from engine.campaign.markets.inputs.activities import read_controls, read_exposures, read_populations
from engine.campaign.markets.inputs.grid import SETTING, Grid, place_markets
from engine.campaign.markets.inputs.panel import Activity, Basis, Combined, Panel, in_words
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
    panel: Panel
    dropped: tuple[tuple[str, int], ...]
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class _Read:
    """Over the whole calendar. `counts` are those that can be used."""

    grid: Grid
    counts: Floats
    populations: Floats
    sizes: Floats
    audiences: Floats
    exposures: dict[str, Activity]
    bases: dict[str, Basis]
    controls: dict[str, Activity]
    unserved: Flags
    blank: Flags
    dropped: tuple[tuple[str, int], ...]


def place_panel(dataset: Dataset, settings: Counts) -> PlacedMarkets:
    read = _read(dataset, settings)
    # What ran where the count is missing brought nothing that is counted, so its cost is left out too.
    paid = ~np.isnan(read.counts) | np.isnan(read.counts).all(axis=1, keepdims=True)
    summed = _summed(read.grid, _totals(read, settings, paid))
    placed = place_series(summed, structs.replace(as_one_series(settings), spend={}))
    total, averages = _with_activities(placed.series, read.exposures, read.bases, paid), read.populations.mean(axis=0)
    panel = Panel(
        read.grid.markets,
        total,
        read.counts[total.positions],
        read.populations[total.positions] / averages,
        averages if settings.population else None,
        read.sizes,
        read.exposures,
        read.bases,
        {name: each for name, each in read.controls.items() if each.differs},
    )
    notes = (*_notes(read.grid, settings, read.unserved, read.blank, panel), *placed.notes)
    return PlacedMarkets(panel, read.dropped, notes)


def as_one_series(settings: Counts) -> Counts:
    """For the markets' total."""
    events = tuple(structs.replace(event, markets=()) for event in settings.events)
    return structs.replace(settings, markets=None, events=events)


def whole_total(dataset: Dataset, settings: Counts) -> Dataset:
    """A row for each period, to forecast from. A market with no count adds its usual share, and so leaves no dip."""
    read = _read(dataset, structs.replace(settings, spend={}))
    columns, observed = _totals(read, settings, np.ones(read.counts.shape, bool)), ~np.isnan(read.counts)
    columns[settings.count] *= read.sizes.sum() / np.where(observed.any(axis=1), observed @ read.sizes, np.nan)
    if not np.nansum(read.counts % 1):
        columns[settings.count] = columns[settings.count].round()
    last = np.flatnonzero(observed.any(axis=1))[-1]
    for name in settings.exposures:  # A plan is known only as far as it is known for every market that has one.
        known = read.exposures[name].known[last + 1 :]
        planned = read.exposures[name].reached & known.any(axis=0)
        columns[name][last + 1 :][~known[:, planned].all(axis=1) | ~planned.any()] = np.nan
    return replace(_summed(read.grid, columns), with_plan=None)


def _read(dataset: Dataset, settings: Counts) -> _Read:
    assert settings.markets
    grid = place_markets(dataset, settings.time, settings.markets)
    closed = closed_periods(grid.calendar, settings)
    ignored = closed | grid.calendar.covering(settings.exclude, "counts.exclude")
    given = _counts(grid, settings.count, ignored)
    unserved = _unserved(grid, given)
    counts = np.where(unserved, np.nan, given)
    populations_given, populations = read_populations(grid, settings.population)
    sizes = usual_sizes(counts)
    audiences = populations.mean(axis=0) / populations.mean() if settings.population else sizes / sizes.mean()
    exposures, controls = read_exposures(grid, settings, counts, audiences), read_controls(grid, settings)
    known = [~np.isnan(populations_given), *(each.known for each in (exposures | controls).values())]
    blank = ~np.isnan(counts) & ~np.all(known, axis=0)
    counts[blank] = np.nan
    _refuse_empty_markets(grid, settings.count, counts)
    _refuse_unchanging(exposures, ~np.isnan(counts))
    bases = {name: each.basis(~np.isnan(counts)) for name, each in exposures.items()}
    dropped = (
        ("No date or no market", int(dataset.keep.sum()) - len(grid.rows)),
        ("Closed", int(grid.present[closed].sum())),
        ("Excluded", int(grid.present[ignored & ~closed].sum())),
        ("No count", int((grid.present & np.isnan(given))[~ignored].sum())),
        ("Zero in one market, where many were expected", int(unserved.sum())),
        ("An activity, a control or the population is blank", int(blank.sum())),
    )
    return _Read(grid, counts, populations, sizes, audiences, exposures, bases, controls, unserved, blank, dropped)


def _totals(read: _Read, settings: Counts, paid: Flags) -> dict[str, Floats]:
    columns = {settings.count: np.where(np.isnan(read.counts).all(axis=1), np.nan, np.nansum(read.counts, axis=1))}
    for name in settings.exposures:
        columns[name] = _combined(read.exposures[name], read.bases[name], read.audiences, paid)
    for name in settings.controls:
        columns[name] = _combined(read.controls[name], "total", read.audiences, paid)
    if settings.population:
        columns[settings.population] = (read.populations * paid).sum(axis=1)
    return columns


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
        sizes = zip(map(in_words, grid.markets), cells.sum(axis=0), strict=True)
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
