"""The count model's settings. docs/analysis-file.md explains each key."""

from typing import Literal

from msgspec.structs import replace

from engine.recipe.base import BasisSize, Count, Record, Replicates, Time, time_columns
from engine.recipe.steps import Weekday

PolicyEffect = Literal["auto", "level", "slope", "both", "fades"]

MOST_FORECAST_PERIODS = 2_500


class Span(Record, frozen=True):
    """Periods from `start` to `end`, both included, as ISO dates. Without `end`, one day or period."""

    start: str
    end: str | None = None
    name: str = ""


class Event(Record, frozen=True):
    """Something else that moved the counts: on one day, until `end`, or from then on if `lasting`."""

    name: str
    start: str
    end: str | None = None
    lasting: bool = False
    exposure: bool = False  # Its impact is wanted; otherwise it is only adjusted for.
    markets: tuple[str, ...] = ()  # Those that it applied to, if not all.


class Forecast(Record, frozen=True):
    periods: int  # after the last count


class Rate(Record, frozen=True):
    """A proportion that the user assumes, and the ends of its range."""

    value: float
    low: float | None = None
    high: float | None = None


class Quits(Record, frozen=True):
    """The share of extra callers who enrol, and the share of those who quit."""

    enrolment: Rate | float | None = None
    quit: Rate | float | None = None


class Counts(Record, frozen=True):
    count: str = ""
    time: Time = ""
    exposures: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()
    exposure_lags: Count | None = None  # None is 1, and 0 for a step.
    varying: tuple[str, ...] = ()  # Exposures whose own coefficient is a curve over time.
    policies: dict[str, PolicyEffect] = {}  # What a step or a lasting event may change; "auto" if it is not named.
    spend: dict[str, str | float] = {}  # For an exposure: a column of spending, or the total spent.
    periods: tuple[Span, ...] = ()  # Chosen periods to give the impact for.
    exclude: tuple[str | Span, ...] = ()
    closed: tuple[str | Span, ...] = ()
    closed_weekdays: tuple[Weekday, ...] = ()
    holidays: str | None = None  # A country code of the holidays package, with an optional region: "SE", "AU-VIC".
    events: tuple[Event, ...] = ()
    form: Literal["additive", "multiplicative", "zero_inflated", "auto"] = "auto"
    carry_over: Literal["curve", "constant", "none"] = "curve"
    baseline: Literal["curve", "line", "constant", "none"] | None = None
    cycles: tuple[Literal["weekday", "hour", "season"], ...] | None = None
    markets: str | None = None  # A column whose values are fitted in one model.
    population: str | None = None
    basis_size: BasisSize | None = None
    bootstrap: Replicates = 5000
    resampling: Literal["residual", "parametric"] = "residual"
    seed: Count = 1
    what_if: dict[str, float] = {}  # A plan of the user's own: each exposure as a multiple of what ran.
    budget: float | None = None  # To be split among the channels. None is what was spent.
    forecast: Forecast | None = None
    quits: Quits = Quits()

    def without_planning(self) -> "Counts":
        """What comes next changes no fit."""
        return replace(self, what_if={}, budget=None, forecast=None, quits=Quits())

    def as_fitted(self) -> "Counts":
        """Without whatever leaves the headline's fit as it is."""
        return replace(self.without_planning(), bootstrap=0, resampling="residual", seed=0, spend={}, periods=())

    def columns(self) -> tuple[str, ...]:
        """The columns in use, each once."""
        spend = (column for column in self.spend.values() if isinstance(column, str))
        named = (self.count, *time_columns(self.time), *self.exposures, *self.controls, *spend, self.population)
        return tuple(dict.fromkeys(filter(None, (*named, self.markets))))
