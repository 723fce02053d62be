"""How the survey's findings write their numbers, times and names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from engine.data.levels import level_key, level_text
from engine.recipe.survey import Survey
from engine.results.names import TIDIED, Names, capitalised
from engine.survey.estimates.changes import Change
from engine.survey.estimates.observed import Observed
from engine.survey.inputs.measure import Measure, Share
from engine.survey.inputs.timeline import Timeline
from engine.survey.model.estimate import Estimate
from engine.text.phrases import confidence_label, listed
from engine.text.vocabulary import names_no_outcome


@dataclass(frozen=True, eq=False)
class Wording:
    timeline: Timeline
    confidence: float
    kind: Measure
    outcome: str  # for the middle of a sentence
    names: Names
    basis: str  # As in "Unweighted".

    @classmethod
    def of(cls, found: Observed, names: Names = TIDIED) -> "Wording":
        return cls.about(found.settings, found.timeline, found.confidence, found.measure, names)

    @classmethod
    def about(cls, settings: Survey, timeline: Timeline, confidence: float, kind: Measure, names: Names) -> "Wording":
        column, event = settings.outcome, settings.event
        says_itself = column in names.words.columns or event is None or level_key(event) in ("yes", "y", "true", "1")
        outcome = names.within(column) if says_itself else f"{names.within(column)} ({level_text(event or 0)})"
        if settings.published and column not in names.words.columns and names_no_outcome(column):
            outcome = kind.noun
        basis = "Weighted to the population" if settings.weight else "Unweighted"
        basis += ", and standardised for age" * bool(settings.age_standard)
        return cls(
            timeline, confidence, kind, outcome, names, "From a published table" if settings.published else basis
        )

    @property
    def measure(self) -> str:
        return self.kind.article + self.outcome if self.outcome == self.kind.noun else self.kind.of(self.outcome)

    def scope(self, subject: str, when: str, how: str) -> str:
        """The line under a headline."""
        level = confidence_label(self.confidence)
        return f"{capitalised(subject)}, {when}. {self.basis}. {how}. Ranges are {level} intervals."

    @property
    def subject(self) -> str:
        """For a label beside a number, where a percent sign already says that it is a prevalence."""
        return self.outcome if isinstance(self.kind, Share) else self.measure

    @property
    def unit(self) -> str:
        """Follows `points`: " points" for a share, and otherwise nothing."""
        return self.kind.unit

    @property
    def in_points(self) -> str:
        """As opposed to "as a ratio"."""
        return self.kind.absolutely

    def variable(self, name: str) -> str:
        return self.names.within(name)

    def variables(self, names: Iterable[str]) -> str:
        return listed(map(self.variable, names), 10)

    def any_of(self, names: Sequence[str]) -> str:
        """As in "age, sex or race", after a negative."""
        return listed(map(self.variable, names), len(names), "or")

    def groups(self, change: Change) -> list[str]:
        return [self.names.group(change.variable, label) for label in change.labels]

    def at(self, estimate: float, time: float) -> str:
        return f"{self.value(estimate)} in {self.timeline.label(time)}"

    def value(self, estimate: float) -> str:
        return self.kind.text(estimate)

    def points(self, difference: float, sign: str = "") -> str:
        return self.kind.difference_text(difference, sign)

    def change(self, estimate: Estimate) -> str:
        """As in "+1.2 points (95% interval -0.3 to +2.7)"."""
        interval = estimate.interval(self.confidence)
        # A clear change must not seem to reach zero.
        finer = interval.clear and self.points(0) in map(self.points, interval)
        value, lower, upper = interval.map(lambda each: self.kind.difference_text(each, "+", finer))
        return f"{value}{self.unit} ({confidence_label(self.confidence)} interval {lower} to {upper})"

    def between(self, times: tuple[float, float]) -> str:
        return f"between {self.timeline.label(times[0])} and {self.timeline.label(times[1])}"
