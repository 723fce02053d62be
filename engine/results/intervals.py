"""An estimate with its limits, as tables and findings take it."""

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

    def cells(self, name: str, prefix: str | None = None) -> dict[str, Any]:
        """The limits are named after `prefix`, or else after `name`."""
        return dict(zip(_keys(name, prefix), self, strict=True))


def _keys(name: str, prefix: str | None) -> tuple[str, str, str]:
    prefix = f"{name}_" if prefix is None else prefix
    return name, f"{prefix}lower", f"{prefix}upper"
