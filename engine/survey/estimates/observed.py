"""What the answer, the gaps, the trends and the charts start from, whether from records or a published table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

from engine.common.arrays import Floats
from engine.common.problems import Note
from engine.recipe.survey import Survey
from engine.survey.estimates.changes import Change
from engine.survey.estimates.direct import Direct
from engine.survey.estimates.prevalence import Prevalence
from engine.survey.inputs.measure import Measure
from engine.survey.inputs.timeline import Timeline


class Observed(ABC):
    @property
    @abstractmethod
    def key(self) -> object:
        """Changes whenever the observed curves do."""

    @property
    @abstractmethod
    def settings(self) -> Survey: ...

    @property
    @abstractmethod
    def confidence(self) -> float: ...

    @property
    @abstractmethod
    def timeline(self) -> Timeline: ...

    @property
    @abstractmethod
    def measure(self) -> Measure: ...

    @property
    @abstractmethod
    def observed(self) -> Mapping[str, Prevalence]:
        """By factor. Everyone is the first, unless a published table has no total."""

    @property
    @abstractmethod
    def window(self) -> tuple[tuple[float, float], tuple[Note, ...]]:
        """The two times between which change is measured, and any notes on them."""

    @property
    def standardised(self) -> Mapping[str, Direct]:
        return {}

    @property
    def adjusted(self) -> Mapping[str, Prevalence]:
        return {}

    def population(self, variable: str) -> Floats | None:
        """The size of each group in each span, on any scale, if that is known."""
        return self.observed[variable].smoothed.curves.raw.weight

    def adjusted_for(self, variable: str) -> list[str]:
        return []

    @cached_property
    def jumps(self) -> list[Change]:
        found = (jump for each in self.observed.values() for jump in each.jumps())
        return [jump for jump in found if jump.own().interval(self.confidence).clear]
