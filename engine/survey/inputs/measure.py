"""What a survey estimates: a share, a mean or a rate. The estimates and their wording ask here how those differ."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Flags, Floats
from engine.fitting.links import Identity, Link, Log, Logit
from engine.results.tables import Column

Responses = NDArray[Any]  # For a share, whether each is an event. For a mean, its number.

_WIDTH_AT_30 = 0.72  # of a mean's 95% interval from 30 people, in standard deviations


@dataclass(frozen=True)
class Measure(ABC):
    """`typical` is a usual estimate, which sets the number of decimals.

    Curves are smoothed on the `link` scale, whose priors suit log odds. So each measure's scale is one on which a
    respondent's variance is about 4, as it is for a share of a half.
    """

    typical: float

    noun: ClassVar[str]  # as in "observed prevalence"
    scale_name: ClassVar[str]  # as in "smoothed on the logit scale"
    unit: ClassVar[str] = ""  # Follows a difference.
    unit_in_full: ClassVar[str] = ""  # Follows a chart's subtitle.
    article: ClassVar[str] = "the "  # Goes before the noun alone.
    absolutely: ClassVar[str] = "as a difference"  # as opposed to "as a ratio"
    from_zero: ClassVar[bool] = True  # Whether a chart's axis should take in zero.

    @property
    @abstractmethod
    def link(self) -> Link: ...

    @abstractmethod
    def variance(self, estimate: Floats) -> Floats:
        """Of one respondent. Over an estimate's squared error, it gives that estimate's effective sample."""

    @abstractmethod
    def too_wide(self, estimate: Any, width: Any) -> Any:
        """Whether a 95% interval is too wide for its estimate to be relied on."""

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, math.inf

    @property
    def has_ratios(self) -> bool:
        """A ratio, or a percent change, means nothing for a quantity that can be negative."""
        return self.bounds[0] >= 0

    @property
    def widest_difference(self) -> float:
        return self.bounds[1] - self.bounds[0]

    def inside(self, estimate: Floats, margin: float = 1e-9) -> Floats:
        """Moved off any bound, where the link is infinite."""
        return np.clip(estimate, self.bounds[0] + margin * self.typical, self.bounds[1] - margin)

    def events(self, response: Responses) -> Flags:
        """Splits the respondents in two, for checks that both kinds are present. A number is an event if it is high."""
        return response > self.typical

    def information(self, linked: Floats) -> Floats:
        """One respondent's precision on the link scale."""
        return self.link.inverse_derivative(linked) ** 2 / self.variance(self.link.inverse(linked))

    @property
    def decimals(self) -> int:
        return _decimals(self.typical, digits=3)

    def of(self, outcome: str) -> str:
        """As in "smoking prevalence", for the middle of a sentence."""
        return outcome if self.noun in outcome.lower().split() else f"{outcome} {self.noun}"

    def text(self, estimate: float) -> str:
        return f"{estimate:z,.{self.decimals}f}"

    def difference_text(self, difference: float, sign: str = "", more_decimals: int = 0) -> str:
        """Without its unit."""
        return f"{difference:{sign}z,.{self.decimals + more_decimals}f}"

    def column(self, name: str, title: str) -> Column:
        return Column(name, title, "number", self.decimals)

    def difference_column(self, name: str, title: str) -> Column:
        return self.column(name, title)

    def error_column(self, name: str = "se") -> Column:
        return Column(name, "Standard error", "number", self.decimals + 1)


@dataclass(frozen=True)
class Share(Measure):
    """A proportion, shown as a percentage."""

    noun, scale_name, unit, unit_in_full = "prevalence", "the logit scale", " points", ", in percentage points"
    article, absolutely = "", "in points"

    @property
    def link(self) -> Link:
        return Logit()

    def variance(self, estimate: Floats) -> Floats:
        return estimate * (1 - estimate)

    def events(self, response: Responses) -> Flags:
        return response

    def information(self, linked: Floats) -> Floats:
        return self.link.inverse_derivative(linked)

    def too_wide(self, estimate: Any, width: Any) -> Any:
        """By the NCHS rule."""
        return (width >= 0.3) | ((width > 0.05) & (width > 1.3 * estimate))

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def decimals(self) -> int:
        return _decimals(100 * self.typical, digits=2)

    def text(self, estimate: float) -> str:
        return f"{estimate:.{self.decimals}%}"

    def difference_text(self, difference: float, sign: str = "", more_decimals: int = 0) -> str:
        return super().difference_text(100 * difference, sign, more_decimals)

    def column(self, name: str, title: str) -> Column:
        return Column(name, title, "percent", 1)

    def difference_column(self, name: str, title: str) -> Column:
        return Column(name, f"{title}, points", "points", 1)

    def error_column(self, name: str = "se") -> Column:
        return Column(name, "Standard error", "points", 2)


@dataclass(frozen=True)
class Mean(Measure):
    """`spread` is the standard deviation of respondents' values. With `signed`, some of those are negative."""

    spread: float
    signed: bool = False

    noun, scale_name, from_zero = "mean", "the outcome's own scale", False

    @property
    def link(self) -> Identity:
        return Identity(origin=self.typical, unit=self.spread / 2)

    def variance(self, estimate: Floats) -> Floats:
        return np.full_like(estimate, self.spread**2)

    def too_wide(self, estimate: Any, width: Any) -> Any:
        return width > _WIDTH_AT_30 * self.spread

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf if self.signed else 0.0, math.inf

    def inside(self, estimate: Floats, margin: float = 1e-9) -> Floats:
        return estimate

    @property
    def decimals(self) -> int:
        return _decimals(self.spread, digits=3)

    def of(self, outcome: str) -> str:
        return outcome if {"mean", "average"} & {*outcome.lower().split()} else f"mean {outcome}"


@dataclass(frozen=True)
class Rate(Measure):
    """A positive number with no upper bound, such as deaths per 100,000."""

    noun, scale_name = "rate", "the log scale"

    @property
    def link(self) -> Link:
        return Log()

    def variance(self, estimate: Floats) -> Floats:
        return 4 * estimate**2

    def too_wide(self, estimate: Any, width: Any) -> Any:
        return width > 1.6 * estimate


SHARE = Share(0.5)


def _decimals(size: float, digits: int) -> int:
    """Enough to show that many digits of `size`, and at least one below a thousand."""
    power = math.floor(math.log10(size)) if size > 0 else 0
    return max(digits - 1 - power, int(power < 3))
