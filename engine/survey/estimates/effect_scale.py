"""How the model's effects are reported: as odds ratios for a share, and as differences for a mean."""

from dataclasses import dataclass
from typing import Any

from engine.results.intervals import Interval
from engine.results.tables import Column
from engine.survey.inputs.measure import Mean, Measure


@dataclass(frozen=True)
class EffectScale:
    """An effect is `unit` times a contrast of the model's coefficients, and its exponential if it `is_ratio`."""

    key: str  # its column's name
    noun: str
    level: str  # what the model's curves are of
    is_ratio: bool
    origin: float = 0.0  # The level at which the model's own scale is zero.
    unit: float = 1.0
    decimals: int = 2

    @classmethod
    def of(cls, measure: Measure) -> "EffectScale":
        if isinstance(measure, Mean):
            link = measure.link
            return cls("difference", "difference", "mean", False, link.origin, link.unit, measure.decimals + 1)
        return cls("odds_ratio", "odds ratio", "log odds", True)

    @property
    def title(self) -> str:
        return self.noun.capitalize()

    @property
    def linear_noun(self) -> str:
        return f"log {self.noun}" if self.is_ratio else self.noun

    @property
    def model_name(self) -> str:
        return "odds-ratio model" if self.is_ratio else "regression model"

    @property
    def none(self) -> int:
        """The effect that is no difference."""
        return int(self.is_ratio)

    def shown(self, contrast: Interval) -> Interval:
        return contrast.exp() if self.is_ratio else contrast.times(self.unit)

    def column(self, more_decimals: int = 0) -> Column:
        return Column(self.key, self.title, decimals=self.decimals + more_decimals)

    def linear_columns(self) -> tuple[Column, Column]:
        title = self.linear_noun.capitalize() if self.is_ratio else "Estimate"
        decimals = self.decimals + 1
        return Column("estimate", title, decimals=decimals), Column("se", "Standard error", decimals=decimals)

    def linear_cells(self, contrast: Any, se: Any) -> dict[str, Any]:
        return {"estimate": self.unit * contrast, "se": self.unit * se}

    def text(self, contrast: Interval) -> str:
        """As in "1.52 (1.31 to 1.76)"."""
        write = ratio_text if self.is_ratio else f"{{:+z,.{self.decimals}f}}".format
        return "{} ({} to {})".format(*self.shown(contrast).map(write))


def ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}" if 0.1 <= ratio < 10 else f"{ratio:.3g}"
