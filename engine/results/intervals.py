"""An estimate with its limits, as tables and findings take it."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np


class Interval(NamedTuple):
    """Numbers, or arrays of them."""

    value: Any
    lower: Any
    upper: Any

    @classmethod
    def around(cls, value: Any, margin: Any) -> "Interval":
        return cls(value, value - margin, value + margin)

    @classmethod
    def read(cls, row: Mapping[str, Any], name: str, prefix: str | None = None) -> "Interval":
        return cls(*(row[key] for key in _keys(name, prefix)))

    @property
    def clear(self) -> bool:
        return bool(self.lower > 0 or self.upper < 0)

    @property
    def reach(self) -> Any:
        return (self.upper - self.lower) / 2

    @property
    def magnitude(self) -> "Interval":
        """Of one number, turned round if it is negative, for a sentence that says "fewer"."""
        return self.times(-1 if self.value < 0 else 1)

    def times(self, factor: float) -> "Interval":
        value, *limits = (factor * each for each in self)
        return Interval(value, *(limits[::-1] if factor < 0 else limits))

    def map(self, rising: Callable[[Any], Any]) -> "Interval":
        return Interval(*map(rising, self))

    def exp(self) -> "Interval":
        return self.map(lambda log: np.exp(np.clip(log, -700, 700)))

    @property
    def decimals(self) -> int:
        """Of one number: the decimal places that its interval supports, which is -2 for the nearest hundred.

        The last digit is worth at most a quarter of the way to the nearer limit. To keep a limit from zero there may
        be more: all the whole digits, or one further decimal.
        """
        sides = [abs(limit - self.value) / 4 for limit in (self.lower, self.upper)]
        steps = [side for side in sides if 0 < side < math.inf] or [abs(self.value) / 100]
        steps += [max(abs(limit), min(min(steps) / 10, 1)) for limit in (self.lower, self.upper) if self.clear]
        return -math.floor(math.log10(min((step for step in steps if 0 < step < math.inf), default=1)))

    def rounded(self) -> "Interval":
        decimals = self.decimals
        return self.map(lambda number: round(float(number), decimals))

    def texts(self, write: Callable[[str], str] = str) -> "Interval":
        """Rounded and written out, as in ("12,700", "10,900", "14,500"). `write` adds a unit, such as `Names.money`."""
        places = max(self.decimals, 0)
        return self.rounded().map(lambda number: write(f"{number:z,.{places}f}"))

    def cells(self, name: str, prefix: str | None = None) -> dict[str, Any]:
        """The limits are named after `prefix`, or else after `name`."""
        return dict(zip(_keys(name, prefix), self, strict=True))


def _keys(name: str, prefix: str | None) -> tuple[str, str, str]:
    prefix = f"{name}_" if prefix is None else prefix
    return name, f"{prefix}lower", f"{prefix}upper"
