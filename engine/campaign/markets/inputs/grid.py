"""Gives each row its period and its market, and reads columns as periods by markets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.campaign.inputs.building import Sheet
from engine.campaign.inputs.row_periods import place_rows, read_times
from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.base import Time
from engine.text.phrases import counted
from engine.timing.calendar import Calendar

MOST_MARKETS = 250
MOST_PERIODS = 3_000
_MOST_WORK = 2e8  # markets times periods squared
SETTING = "counts.markets"


@dataclass(frozen=True, eq=False)
class Grid:
    """`positions` and `places` give the period and the market of each of the `rows`."""

    dataset: Dataset
    calendar: Calendar
    markets: tuple[str, ...]
    rows: Integers
    positions: Integers
    places: Integers

    @cached_property
    def present(self) -> Flags:
        return ~np.isnan(self._spread(np.zeros(len(self.rows))))

    def numbers(self, name: str, setting: str) -> Floats:
        values = self._spread(self.dataset.numbers(name, setting)[self.rows])
        self.refuse(np.isinf(values), name, "is infinite", setting)
        if np.isnan(values).all():
            raise InputError("empty_column", f'"{name}" is empty in the rows in use. Choose another column.', setting)
        return values

    def refuse(self, bad: Flags, name: str, fault: str, setting: str) -> None:
        for place in np.flatnonzero(bad.any(axis=0)).tolist():
            self.sheet(place).refuse(bad[:, place], name, fault, setting)

    def sheet(self, place: int) -> Sheet:
        own = self.places == place
        return Sheet(self.dataset, self.calendar, self.rows[own], self.positions[own])

    def _spread(self, values: Floats) -> Floats:
        spread = np.full((self.calendar.length, len(self.markets)), np.nan)
        spread[self.positions, self.places] = values
        return spread


def place_markets(dataset: Dataset, time: Time, column: str) -> Grid:
    times, levels = read_times(dataset, time), dataset.categories(column, SETTING, MOST_MARKETS)
    rows = np.flatnonzero(dataset.keep & (times == times) & (levels.codes >= 0))
    codes, places = np.unique(levels.codes[rows], return_inverse=True)
    markets = tuple(str(levels.categories[code]) for code in codes)
    if len(markets) < 2:
        found = f'only one market, "{markets[0]}",' if markets else "no market"
        message = f'"{column}" has {found} in the rows in use. Set Markets to "Only one", or add the others\' rows.'
        raise InputError("one_market", message, SETTING)
    _, firsts, moments = np.unique(times[rows], return_index=True, return_inverse=True)
    # One row for each time is a series, whose calendar the markets share.
    calendar, _, numbers = place_rows(dataset.restricted(np.isin(np.arange(len(dataset)), rows[firsts]), ""), time)
    grid = Grid(dataset, calendar, markets, rows, numbers[moments], places)
    _refuse_doubles(grid)
    _refuse_lone_dates(grid)
    most = min(MOST_PERIODS, int(np.sqrt(_MOST_WORK / len(markets))))
    if calendar.length > most:
        raise InputError(
            "too_long",
            f"The series spans {counted(calendar.length, calendar.period)}, and {len(markets)} markets can have at "
            f"most {most:,}. Sum it into longer periods on the Prepare page, or filter to a shorter stretch.",
            "counts.time",
        )
    return grid


def _refuse_lone_dates(grid: Grid) -> None:
    """As when one market's weeks are dated by their Sundays, and the others' by their Mondays."""
    shared = grid.present[grid.present.sum(axis=1) > 1].any(axis=0)
    if not shared.all():
        raise InputError(
            "lone_dates",
            f'"{grid.markets[int(shared.argmin())]}" has no date in common with any other market, so it cannot be '
            "compared. Date every market's periods alike, or leave it out with a filter on the Prepare page.",
            "counts.time",
        )


def _refuse_doubles(grid: Grid) -> None:
    cells = grid.positions * len(grid.markets) + grid.places
    if (doubled := np.bincount(cells)[cells] > 1).any():
        first = int(doubled.argmax())
        raise InputError(
            "doubled_dates",
            f'"{grid.markets[grid.places[first]]}" has more than one row for '
            f"{grid.calendar.label(grid.positions[first])}. Such rows are "
            f"{grid.dataset.describe_rows(grid.rows[doubled])}. Each market needs one row for each period. On the "
            "Prepare page, resolve doubled dates, or count the rows, within each market.",
            "counts.time",
        )
