"""A count series on its calendar: what was observed, when the service was open, and what else was going on."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.common.arrays import Flags, Floats, Integers
from engine.common.stretches import runs
from engine.fitting.basis import CurveBasis
from engine.timing.calendar import Calendar

_FEW = 0.05  # of the periods


@dataclass(frozen=True, eq=False)
class Exposure:
    """`values` covers the whole calendar, since advertising on a closed day is still seen. Gaps are interpolated."""

    values: Floats
    known: Flags
    spend: Floats | None = None
    origin: float = 0.0  # What was taken off two values of which neither is 0, as with codes 1 and 2 or a price rise.

    @classmethod
    def of(cls, values: Floats, spend: Floats | None) -> "Exposure":
        """Outside a media plan's first and last period, nothing is taken to have run."""
        known = ~np.isnan(values)
        held = cls(interpolated(values), known, spend)
        if len(levels := np.unique(values[known])) == 2 and levels.all():
            origin = float(held.values[0] if held.is_step else levels[0])
            return replace(cls.of(values - origin, spend), origin=origin)
        if not held.comes_in_bursts:
            return held
        return cls(np.where(spanned(known), held.values, 0), known, spend)

    @cached_property
    def is_step(self) -> bool:
        return int(np.count_nonzero(np.diff(self.values[self.known]))) == 1

    @cached_property
    def is_switch(self) -> bool:
        """On or off, with no amount such as rating points."""
        return bool(np.isin(self.values[self.known], (0, 1)).all())

    @cached_property
    def is_always_on(self) -> bool:
        """Like temperature or price: there are no quiet periods to compare with."""
        return not self.is_step and bool((self.values[self.known] == 0).mean() < _FEW or self.is_signed)

    @property
    def comes_in_bursts(self) -> bool:
        return not (self.is_step or self.is_always_on)

    @cached_property
    def is_signed(self) -> bool:
        """Its values have no meaningful total. A few negative ones are only corrections to a media plan."""
        return bool((self.values[self.known] < 0).mean() > _FEW)

    @property
    def before_start(self) -> Floats | float:
        """What is assumed of the periods before the series."""
        return 0.0 if self.comes_in_bursts else float(self.values[0])


@dataclass(frozen=True, eq=False)
class Series:
    """Arrays run over the open periods, present in the file or not, so a period's lag is the entry before it."""

    calendar: Calendar
    positions: Integers  # on the calendar
    counts: Floats  # NaN if missing or excluded
    exposures: dict[str, Exposure]
    controls: dict[str, Floats]  # with gaps interpolated
    complete: Flags  # Every exposure, control and the population are known.
    population: Floats  # relative to its average; 1 without one
    mean_population: float  # NaN without one
    excluded: Flags
    _curves: dict[tuple[int, bytes], tuple[Floats, Floats]] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def observed(self) -> Flags:
        return ~np.isnan(self.counts)

    @cached_property
    def previous_counts(self) -> Floats:
        """Never fitted where it had to be filled in; it only lets an effect's echo pass through a gap."""
        filled = interpolated(self.counts)
        return lagged(filled, 1, filled[0])

    @cached_property
    def counted(self) -> Flags:
        """Over the calendar: the periods whose exposure and spending belong with the observed counts."""
        counted = np.zeros(self.calendar.length, bool)
        counted[self.positions[0] : self.positions[-1] + 1] = True
        counted[self.positions[~self.observed]] = False
        return counted

    @cached_property
    def steps(self) -> list[str]:
        """The exposures and controls that change once and for all."""
        controls = (name for name, values in self.controls.items() if np.count_nonzero(np.diff(values)) == 1)
        return [*(name for name, each in self.exposures.items() if each.is_step), *controls]

    def credited(self, exposures: Collection[str]) -> Flags:
        """The periods whose extra counts are summed: none is credited to an exposure that had to be filled in."""
        return np.all([self.observed, *(self.exposures[name].known[self.positions] for name in exposures)], axis=0)

    def curve(self, size: int, over: Flags) -> tuple[Floats, Floats]:
        """A curve's columns and its bends' roughness, with knots across the periods `over`, and level beyond them."""
        key = (size, np.packbits(over).tobytes())
        if key not in self._curves:
            times = self.positions.astype(float)
            basis = CurveBasis.over(times[over], size)
            self._curves[key] = basis.at(times.clip(basis.start, basis.end)), basis.roughness
        return self._curves[key]

    def describe(self, first: int, last: int) -> str:
        return self.calendar.describe(self.positions[first], self.positions[last])

    def bursts(self, exposure: Exposure) -> list[tuple[int, int]]:
        """The first and last position of each, parted by a week or more without the exposure."""
        return runs(exposure.values != 0, self.calendar.per_week - 1)


def usual_dose(doses: Floats) -> float:
    """The mean dose, weighted by dose, so that quiet periods do not count."""
    return float(doses @ doses / np.abs(doses).sum()) if doses.any() else 1.0


def interpolated(values: Floats) -> Floats:
    known = np.flatnonzero(~np.isnan(values))
    return values if len(known) == len(values) else np.interp(np.arange(len(values)), known, values[known])


def spanned(flags: Flags) -> Flags:
    """From the first true value to the last."""
    return (flags.cumsum() > 0) & (flags[::-1].cumsum()[::-1] > 0)


def lagged(values: Floats, lag: int, before: Floats | float = 0.0) -> Floats:
    return np.concatenate([np.full((lag, *values.shape[1:]), before), values])[: len(values)]
