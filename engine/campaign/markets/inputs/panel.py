"""Several markets on one calendar. Arrays are periods by markets."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from engine.campaign.inputs.series import Exposure, Series
from engine.common.arrays import Flags, Floats, Integers

# What an exposure's effect is found from: markets with more and less of it in the same period, weighted markets that
# never had it, or (if it was the same everywhere) the total over time.
Basis = Literal["contrast", "match", "total"]

FEWEST_BEFORE = 4  # counts before a policy, for controls to be matched on
_LEAST_CONTRAST = 0.25  # of the standard deviation of the average market's doses over time
_SIZE_DOUBT = 2.0  # Counts show a market's audience only to within such a factor.


@dataclass(frozen=True, eq=False)
class Doses(Exposure):
    """An exposure in every market at once, so that a lag never crosses from one to another."""

    @cached_property
    def is_step(self) -> bool:
        return False

    @cached_property
    def is_always_on(self) -> bool:
        """A market that never had it cannot show what the others would have been like without."""
        reached = self.values.any(axis=0)
        return Exposure(self.values[:, reached].ravel(), self.known[:, reached].ravel()).is_always_on

    @property
    def before_start(self) -> Floats | float:
        return 0.0 if self.comes_in_bursts else self.values[0]


@dataclass(frozen=True, eq=False)
class Combined(Exposure):
    """The markets' doses as one, which is of their kind. Flights that take turns leave the sum no quiet periods."""

    step: bool = False
    always_on: bool = False

    @cached_property
    def is_step(self) -> bool:
        return self.step

    @cached_property
    def is_always_on(self) -> bool:
        return self.always_on and not self.step


@dataclass(frozen=True, eq=False)
class Activity:
    """Over the whole calendar. Gaps in `amounts` are filled in, and `audiences` makes them alike between markets."""

    amounts: Floats
    known: Flags
    audiences: Floats | None  # Relative sizes, for a volume such as impressions. Ratings are per head already.
    spend: Floats | None = None

    @cached_property
    def doses(self) -> Doses:
        return Doses(self.amounts if self.audiences is None else self.amounts / self.audiences, self.known)

    @cached_property
    def reached(self) -> Flags:
        return np.asarray(self.amounts.any(axis=0))

    @cached_property
    def is_switch(self) -> bool:
        return self.doses.is_switch

    @cached_property
    def starts(self) -> Integers:
        return np.asarray((self.amounts != 0).argmax(axis=0))

    @cached_property
    def is_step(self) -> bool:
        """Once on, it stays on."""
        return self.is_switch and bool((np.diff(self.amounts, axis=0) >= 0).all())

    @cached_property
    def differs(self) -> bool:
        """Whether any market's ups and downs depart enough from the average market's for a comparison to tell."""
        doses, known = self.doses.values * self.known, self.known
        usual = known * (doses.sum(axis=1) / known.sum(axis=1).clip(1))[:, None]
        if self.audiences is not None:
            scales = (doses * usual).sum(axis=0) / np.maximum((usual**2).sum(axis=0), 1e-300)
            doses = doses / scales.clip(1 / _SIZE_DOUBT, _SIZE_DOUBT)
        departure, movement = (np.ma.masked_array(each, ~known).std(axis=0) for each in (doses - usual, usual))
        return bool(departure.max() > _LEAST_CONTRAST * movement.max())

    def basis(self, observed: Flags) -> Basis:
        if not self.differs:
            return "total"
        stretches = (np.diff(self.amounts, axis=0, prepend=0) > 0).sum(axis=0)
        before = (observed & (np.arange(len(observed))[:, None] < self.starts)).sum(axis=0)
        once = self.is_switch and stretches.max() == 1 and before[self.reached].min() >= FEWEST_BEFORE
        return "match" if once and not self.reached.all() else "contrast"


@dataclass(frozen=True, eq=False)
class Panel:
    """`total` is the sum of the markets. `counts` and `populations` run over its open periods."""

    markets: tuple[str, ...]
    total: Series
    counts: Floats  # NaN if missing, excluded, or beside a blank
    populations: Floats  # relative to each market's own average; 1 without a column
    people: Floats | None  # that average
    sizes: Floats  # each market's usual count
    exposures: dict[str, Activity]
    bases: dict[str, Basis]
    controls: dict[str, Activity]  # only those that differ between markets

    @cached_property
    def observed(self) -> Flags:
        return ~np.isnan(self.counts)

    @cached_property
    def has_fractions(self) -> bool:
        return bool((self.counts[self.observed] % 1).any())

    @cached_property
    def channels(self) -> list[str]:
        """Advertising that differs between markets, as against policies and such things as temperature."""
        own = {name: self.exposures[name] for name in self.found_from("contrast")}
        return [name for name, each in own.items() if not (each.is_step or each.doses.is_signed)]

    def found_from(self, *bases: Basis) -> list[str]:
        return [name for name, basis in self.bases.items() if basis in bases]

    def series_of(self, place: int) -> Series:
        """One market's counts and amounts, on the total's calendar."""
        own = {name: Exposure(each.amounts[:, place], each.known[:, place]) for name, each in self.exposures.items()}
        return replace(self.total, counts=self.counts[:, place], exposures=own)

    def amounts(self, names: tuple[str, ...]) -> tuple[Floats, Floats]:
        """Each market's exposure and spending in its counted periods. NaN where they have no meaning."""
        counted = np.repeat(self.total.counted[:, None], len(self.markets), axis=1)
        counted[self.total.positions] = self.observed
        activities, unknown = [self.exposures[name] for name in names], np.full(len(self.markets), np.nan)
        spent = np.sum([unknown if each.spend is None else (each.spend * counted).sum(0) for each in activities], 0)
        own = activities[0]
        has_amount = len(names) == 1 and not (own.is_switch or own.doses.is_signed)
        return (own.amounts * counted).sum(axis=0) if has_amount else unknown, spent


def in_words(market: str) -> str:
    """A bare number would read as an amount."""
    return f"market {market}" if market.isdigit() else market
