"""The survey model's settings. docs/analysis-file.md explains each key."""

from typing import Annotated, Literal

from msgspec import Meta

from engine.recipe.base import BasisSize, Count, Level, Record, Replicates, Time, time_columns

# A number on the time column's own scale, or an ISO date or month.
Moment = float | str
Answer = Literal["yes", "no", "missing"]
ReplicateMethod = Literal["jackknife", "paired_jackknife", "brr", "fay", "bootstrap", "successive_difference"]
# The settings that would change an estimate, and need the respondents' records to do so.
FOR_RECORDS = (
    "numbers",
    "weight",
    "other_weights",
    "strata",
    "cluster",
    "frequency",
    "totals",
    "age_standard",
    "replicates",
)


class Factor(Record, frozen=True):
    reference: Level | None = None  # None is the commonest level.
    keep_unknown: bool = False  # Rows without a value form the group "Unknown".
    ranked: bool = False  # Its levels run from the most advantaged to the least.
    total: Level | None = None  # In a published table, the level that is everyone. None finds it, and False is none.


class AgeStandard(Record, frozen=True):
    """`population` is the US 2000 standard, matched to the labels of `column`, or a share or count for each label."""

    column: str
    population: Literal["us_2000"] | dict[str, float] = "us_2000"


class ReplicateWeights(Record, frozen=True):
    """The columns named `prefix` and then 1, 2, 3 and so on. `fay` is the coefficient of Fay's method."""

    prefix: str
    method: ReplicateMethod
    fay: Annotated[float, Meta(ge=0, le=0.99)] = 0.5


class Published(Record, frozen=True):
    """Each row is an estimate. `se`, `lower`, `upper` and `n` are columns, and `confidence` is that of the limits."""

    unit: Literal["percent", "proportion", "rate", "mean"] = "percent"
    se: str | None = None
    lower: str | None = None
    upper: str | None = None
    n: str | None = None
    confidence: Annotated[float, Meta(ge=0.5, le=0.999)] = 0.95
    only: dict[str, Level] = {}  # The value to use of each other column that tells rows apart.

    @property
    def is_share(self) -> bool:
        return self.unit in ("percent", "proportion")

    @property
    def has_errors(self) -> bool:
        return bool(self.se or self.lower or self.n)

    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.se, self.lower, self.upper, self.n, *self.only)))


class Target(Record, frozen=True):
    """A share's `value` is a proportion."""

    value: float
    time: Moment
    direction: Literal["at_most", "at_least"] = "at_most"


class Survey(Record, frozen=True):
    outcome: str = ""
    event: Level | None = None
    time: Time = ""
    factors: dict[str, Factor] = {}
    numbers: tuple[str, ...] = ()
    varying: tuple[str, ...] | Literal["auto", "as_published"] = "auto"
    shape: Literal["curve", "line"] = "curve"
    basis_size: BasisSize | None = None
    interactions: tuple[tuple[str, str], ...] = ()
    steps: tuple[Moment, ...] = ()  # The first time point of each new survey method.
    weight: str | None = None
    other_weights: tuple[str, ...] = ()  # The same weight under other names, for the rows that lack `weight`.
    strata: tuple[str, ...] = ()
    cluster: str | None = None
    replicates: ReplicateWeights | None = None  # In place of strata and clusters.
    frequency: str | None = None  # How many respondents each row stands for.
    totals: str | None = None  # With it, `outcome` holds numbers of events out of these.
    reliability: Literal["nchs", "brfss", "none"] = "nchs"
    age_standard: AgeStandard | None = None
    change_from: Moment | None = None  # None is the first time point.
    change_to: Moment | None = None  # None is the last.
    bootstrap: Replicates = 0
    seed: Count = 1
    answers: dict[str, Answer] = {}  # What the outcome's values other than `event` count as.
    measure: Literal["share", "mean"] = "share"  # A mean is of a numeric outcome, which has no `event`.
    published: Published | None = None
    target: Target | None = None

    @property
    def has_event(self) -> bool:
        return self.measure == "share" and not (self.totals or self.published)

    def columns(self) -> tuple[str, ...]:
        """The columns in use, each once, but for any replicate weights, which only the data can list."""
        age = self.age_standard.column if self.age_standard else None
        design = (self.weight, *self.other_weights, *self.strata, self.cluster, self.frequency, self.totals, age)
        named = (self.outcome, *time_columns(self.time), *self.factors, *self.numbers, *design)
        return tuple(dict.fromkeys(filter(None, (*named, *(self.published.columns() if self.published else ())))))
