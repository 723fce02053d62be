"""An axis: what it spans, and where its ticks go."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.common.arrays import Floats
from engine.results.formats import DATE_FORMATS, DAY_ZERO, date_text, number_text, with_unit
from engine.results.tables import Column

# Unit, the steps worth using, the unit's length in days, and the label.
_CALENDAR = (
    ("h", (1, 3, 6, 12), 1 / 24, "d mmm hh:mm"),
    ("D", (1, 2, 7, 14), 1, "d mmm yyyy"),
    ("M", (1, 2, 3, 6), 30.4, "mmm yyyy"),
    ("Y", (1, 2, 5, 10, 20, 50, 100, 1000, 10_000), 365.25, "yyyy"),
)
# The leading digits of a log axis's ticks, and the widest gap between ticks, in powers of ten, that they suit.
_LOG_DIGITS = (
    (0.13, (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)),
    (0.22, (1, 1.5, 2, 3, 5, 7)),
    (0.5, (1, 2, 5)),
    (0.8, (1, 3)),
    (math.inf, (1,)),
)
_WIDEST_RATIO = 50  # On a log axis, a limit further than this from every estimate runs off the edge.
_DAYS = (-690_000, 2_950_000)  # Roughly the years 10 to 9976.


@dataclass(frozen=True)
class AxisTicks:
    """They reach from at or below an axis's start to at or past its end."""

    positions: list[float]
    labels: list[str]
    date_format: str = ""
    decimals: int = 0


@dataclass(frozen=True)
class Scale:
    """`low` and `high` are positions: cell numbers, their logs to base 10, or places from 0 among `categories`."""

    column: Column
    low: float
    high: float
    log: bool = False
    categories: tuple[str, ...] = ()
    periods: tuple[float, ...] = ()  # The only places for ticks, where times have names such as "2017-2020".

    @classmethod
    def along(cls, column: Column, places: Sequence[Floats]) -> "Scale":
        scale, times = cls.spanning(column, places), np.concatenate(places)
        named = {time for time, _ in column.labels if scale.low <= time <= scale.high}
        return replace(scale, periods=tuple(sorted({*named, *times[times % 1 == 0].tolist()}))) if named else scale

    @classmethod
    def spanning(
        cls, column: Column, values: Sequence[Floats], limits: Sequence[Floats] = (), log: bool = False
    ) -> "Scale":
        scale = cls(column, 0, 1, log)
        inner, outer = (scale.positions(np.concatenate([np.empty(0), *arrays])) for arrays in (values, limits))
        inner, outer = inner[np.isfinite(inner)], outer[np.isfinite(outer)]
        if log and inner.size:
            outer = outer.clip(inner.min() - math.log10(_WIDEST_RATIO), inner.max() + math.log10(_WIDEST_RATIO))
        both = np.concatenate([inner, outer])
        if not both.size:
            return scale
        low, high = float(both.min()), float(both.max())
        if not log and -0.005 * high < low < 0 <= inner.min(initial=0) + 1e-9 * high:
            low = 0.0  # Too little to see, and in Excel it would cost a whole step below zero.
        if high - low > 1e-9 * abs(high):
            return replace(scale, low=low, high=high)
        room = 1 if column.kind in (*DATE_FORMATS, "time") else 0.1 * abs(high) or 0.1
        return replace(scale, low=low - room, high=high + room)

    def positions(self, numbers: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log10(numbers) if self.log else numbers

    def padded(self, share: float) -> "Scale":
        """An axis that starts at zero still does."""
        room = 0 if self.categories else share * (self.high - self.low)
        return replace(self, low=self.low - room * (self.log or self.low != 0), high=self.high + room)

    def ticks(self, most: float, from_start: bool = False) -> AxisTicks:
        """Round values, at most about `most` steps apart from end to end.

        With `from_start`, times are counted from the axis's first day, month or year, and not from a round one.
        """
        gap = (self.high - self.low) / max(most, 1)
        if self.categories:
            places = range(0, len(self.categories), math.ceil(gap))
            return AxisTicks(list(places), [self.categories[place] for place in places])
        if self.periods:
            return self._period_ticks(gap)
        if self.log:
            return self._log_ticks(gap)
        if self.column.kind in DATE_FORMATS:
            return self._date_ticks(gap, from_start)
        whole = self.column.kind in ("integer", "time") and self.high - self.low >= 1
        values, decimals = _round_values(self.low, self.high, max(gap, 1) if whole else gap)
        if from_start and whole and self.column.kind == "time":
            values = [value - values[0] + math.floor(self.low) for value in values]
        unit = self.column.unit
        if self.column.kind == "percent":
            shown = Column("", "", "percent", max(decimals - 2, 0))
        elif 1e5 <= gap < 1e11 and max(-self.low, self.high) >= 1e6:
            return AxisTicks(values, [with_unit(f"{each / 1e6:z,g}{'m' * bool(each)}", unit) for each in values])
        else:
            shown = Column("", "", "time" if self.column.kind == "time" else "number", decimals, unit=unit)
        return AxisTicks(values, [number_text(shown, value) for value in values], decimals=shown.decimals)

    def _period_ticks(self, gap: float) -> AxisTicks:
        """From the latest backwards, since that is the one that readers look for."""
        times: list[float] = []
        for time in reversed(self.periods):
            if not times or times[0] - time >= gap:
                times.insert(0, time)
        return AxisTicks(times, [number_text(self.column, time) for time in times])

    def _log_ticks(self, gap: float) -> AxisTicks:
        low, high = max(self.low, -300), min(self.high, 300)
        if high - low < 0.3:  # Under about 2 to 1, even steps are nearly evenly spaced.
            values = _round_values(10**low, 10**high, 10**high - 10 ** (high - 0.8 * gap))[0]
        else:
            digits = next(digits for widest, digits in _LOG_DIGITS if gap < widest)
            step = math.ceil(gap)
            powers = range(math.floor(low / step) * step, math.ceil(high) + 1, step)
            values = [digit * 10.0**power for power in powers for digit in digits]
        values = [value for value in values if value > 0]
        return AxisTicks([math.log10(value) for value in values], [f"{value:,g}" for value in values])

    def _date_ticks(self, gap: float, from_start: bool) -> AxisTicks:
        units = _CALENDAR[{"datetime": 0, "month": 2}.get(self.column.kind, 1) :]
        choices = [(unit, step, days, label) for unit, steps, days, label in units for step in steps]
        unit, step, _, label = next((each for each in choices if each[1] * each[2] >= gap), choices[-1])
        zero = np.datetime64(DAY_ZERO, "s")
        ends = zero + (np.clip([self.low, self.high], *_DAYS) * 86400).astype("timedelta64[s]")
        first, last = ends.astype(f"datetime64[{unit}]").astype(np.int64).tolist()
        origin = first if from_start else {"Y": -1970, "D": 4}.get(unit, 0)  # Round years, and Mondays.
        moments = np.arange(first - (first - origin) % step, last + step + 1, step).astype(f"datetime64[{unit}]")
        days = ((moments.astype("datetime64[s]") - zero) / np.timedelta64(1, "D")).clip(*_DAYS).tolist()
        return AxisTicks(days, [date_text(day, label) for day in days], label)


def _round_values(low: float, high: float, gap: float) -> tuple[list[float], int]:
    """Multiples of 1, 2 or 5 times a power of ten, at least `gap` apart, and the decimals that they need."""
    power = math.floor(math.log10(gap))
    step = next(digit * 10.0**power for digit in (1, 2, 5, 10) if digit * 10.0**power >= gap * (1 - 1e-9))
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    return [round(n * step, decimals) for n in range(math.floor(low / step), math.ceil(high / step) + 1)], decimals
