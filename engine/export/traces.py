"""One curve or set of marks, and the colour that it has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Literal

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.results.figures import Layer
from engine.results.formats import cell_numbers, texts
from engine.results.tables import Column, Table

# Okabe and Ito's colours, which colour-blind readers can tell apart, and a dark violet for more range in grey.
COLOURS = ("0072B2", "D55E00", "009E73", "4B2673", "E69F00", "CC79A7", "56B4E9")
INK, GREY, GAP = "1F2733", "767E89", "F0B429"
# Darker, for a contrast with white of at least 4.5 to 1.
_AS_TEXT = {
    "D55E00": "BF5300",
    "009E73": "00805D",
    "E69F00": "946600",
    "CC79A7": "A84C7F",
    "56B4E9": "1B78AD",
    GREY: "636B76",
}

Style = int | Literal["ink", "grey", "gap"]  # A gap lies between a line in ink and one in a colour that no group has.


@dataclass(frozen=True, eq=False)
class Trace:
    """`rows` of `table`, at `places` along the axis that does not hold the estimates.

    With `bins`, each place has the average of the rows from one of those offsets to the next.
    """

    layer: Layer
    table: Table
    rows: Integers
    places: Floats
    label: str
    style: Style = 0
    dashes: int = 0  # Which pattern its line has. The first is solid.
    bins: Integers | None = None
    stands_out: bool = False

    @property
    def place_column(self) -> Column:
        return self.table.column(self.layer.y if self.layer.mark == "forest" else self.layer.x)

    @property
    def estimate_column(self) -> Column:
        return self.table.column(self.layer.x if self.layer.mark == "forest" else self.layer.y)

    @property
    def limit_names(self) -> tuple[str, ...]:
        return (*(self.layer.limits or ()), *(self.layer.outer_limits or ()))

    @property
    def is_line(self) -> bool:
        return self.layer.mark in ("line", "dashed")

    @property
    def is_long(self) -> bool:
        return len(self.places) > 300

    @property
    def estimates(self) -> Floats:
        return self.numbers(self.estimate_column.name)

    @property
    def bar_edges(self) -> Floats:
        """Where each bar starts, and where the last one ends."""
        step = np.median(np.diff(self.places)) if len(self.places) > 1 else 1
        return np.append(self.places, self.places[-1] + step)

    @property
    def last(self) -> int:
        """The index of its last value."""
        return int(np.flatnonzero(np.isfinite(self.estimates))[-1])

    @property
    def colour(self) -> str:
        if isinstance(self.style, int):
            return COLOURS[self.style % len(COLOURS)]
        return {"ink": INK, "grey": GREY, "gap": "946600"}[self.style]

    @property
    def text_colour(self) -> str:
        return _AS_TEXT.get(self.colour, self.colour)

    @property
    def variant(self) -> int:
        """Which marker it has. They shift each time the colours start again, so 49 series all differ."""
        return sum(divmod(self.style, len(COLOURS))) % len(COLOURS) if isinstance(self.style, int) else 0

    def numbers(self, name: str) -> Floats:
        numbers = cell_numbers(self.table.column(name), self.table[name][self.rows])
        if self.bins is None:
            return numbers
        known = np.isfinite(numbers)
        with np.errstate(invalid="ignore"):
            return np.add.reduceat(np.where(known, numbers, 0), self.bins) / np.add.reduceat(1.0 * known, self.bins)

    def texts(self, name: str) -> list[str]:
        return texts(self.table.column(name), self.table[name][self.rows])


def label_level(heights: Floats) -> float:
    """A line's end, leaning a hair towards its average, so that lines that end together keep their usual order."""
    known = heights[np.isfinite(heights)]
    return float(known[-1] + (known.mean() - known[-1]) / 500)


def spread(wanted: Floats, sizes: Floats, start: float, end: float) -> Floats:
    """Centres for labels of these sizes, in the same order and as near as can be, between two ends without overlap."""
    order = np.argsort(wanted, kind="stable")
    offsets = np.cumsum(sizes[order]) - sizes[order] / 2
    # Less their offsets they need only rise, which is isotonic regression: pool neighbours that fall.
    pools: list[list[float]] = []
    for value in (wanted[order] - offsets).tolist():
        pools.append([value])
        while len(pools) > 1 and np.mean(pools[-2]) > np.mean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    levels = np.array([np.mean(pool) for pool in pools for _ in pool])
    return (levels.clip(start, end - sizes.sum()) + offsets)[np.argsort(order)]


def distinct_styles(together: Iterable[Iterable[str]]) -> Mapping[str, int]:
    """A style for each name, in order, which differs from that of every name that it is ever shown with."""
    company: dict[str, list[list[str]]] = {}
    for names in map(list, dict.fromkeys(map(tuple, together))):
        for name in names:
            company.setdefault(name, []).append(names)
    styles: dict[str, int] = {}
    for name, groups in company.items():
        taken = {styles.get(other) for group in groups for other in group}
        styles[name] = next(style for style in count() if style not in taken)
    return styles
