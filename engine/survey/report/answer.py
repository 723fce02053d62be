"""What a director reads first: one sentence, its scope, and three numbers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.common.arrays import Floats
from engine.results.intervals import Interval
from engine.results.names import capitalised
from engine.results.report import KeyNumber
from engine.survey.estimates.changes import Change
from engine.survey.estimates.gap_ranking import RankedGap, leading_gaps, widest_gap
from engine.survey.estimates.observed import Observed
from engine.survey.estimates.turning_points import stretches
from engine.survey.inputs.predictors import ALL
from engine.survey.report.wording import Wording
from engine.text.names import name_key
from engine.text.phrases import fullest_headline, out_of
from engine.text.vocabulary import total_among

MOVES = {1: "rose", -1: "fell", 0: "showed no clear change"}
MOST_STRETCHES = 3


@dataclass(frozen=True, eq=False)
class Course:
    """Everyone's prevalence through the window, cut into the stretches in which it clearly rose or fell."""

    change: Change
    times: Floats
    values: Floats
    covariance: Floats
    parts: list[tuple[int, int, int]]

    @property
    def direction(self) -> int:
        """1 or -1 if it went one way throughout, and otherwise 0."""
        return self.parts[0][2] if len(self.parts) == 1 else 0

    @property
    def story(self) -> str:
        moves = [MOVES[direction] for *_, direction in self.parts if direction]
        return "rose and fell" if len(moves) > MOST_STRETCHES else " and then ".join(moves) or MOVES[0]


@dataclass(frozen=True, eq=False)
class Answer:
    found: Observed
    words: Wording

    @cached_property
    def gaps(self) -> list[RankedGap]:
        """One for each variable, the leading one first. That is the variable that the user cares about, if any."""
        gaps, wanted = leading_gaps(self.found.observed.values(), self.words.confidence), self.words.names.words.gap
        own = [gap for gap in gaps if wanted and name_key(gap.observed.variable) == name_key(wanted)][:1]
        return [*own, *(gap for gap in gaps if gap not in own)]

    @cached_property
    def course(self) -> Course | None:
        everyone = self.found.observed.get(ALL)
        if everyone is None or (change := everyone.changes[0]) is None:
            return None
        if change.smoothed:
            times = everyone.within_window(0)
            (values,), covariance = everyone.over_time([0], times, everyone.window[1])
        else:
            times, (values,), covariance = np.array(change.times), change.prevalence, change.covariance
        parts = stretches(values, covariance[0, :, 0], self.words.confidence, everyone.df[0])
        return Course(change, times, values, covariance[0, :, 0], parts)

    def headline(self) -> str:
        return fullest_headline(*self._headlines())

    def _headlines(self) -> Iterator[str]:
        course, words = self.course, self.words
        overall = f"{capitalised(words.measure)} {course.story if course else 'cannot be followed'}"
        if ALL not in self.found.observed:
            overall = self._tally()
        if not self.gaps and ALL not in self.found.observed:
            yield f"{overall}."
        elif not self.gaps:
            ends = [words.at(course.values[end], course.times[end]) for end in (0, -1)] if course else []
            yield f"{overall}, from {ends[0]} to {ends[1]}." if ends else f"{overall}, for want of data."
        elif self.gaps[0].in_points:
            yield from self._changed_gap(self.gaps[0], overall)
        else:
            yield from self._steady_gap(self.gaps[0], overall)

    def _tally(self) -> str:
        """In place of everyone's course, for a table with no total. It allows for the number of groups."""
        changes = [change.own() for each in self.found.observed.values() for change in each.changes if change]
        confidence = 1 - (1 - self.words.confidence) / max(len(changes), 1)
        clear = Counter(int(np.sign(each.value)) for each in changes if each.interval(confidence).clear).most_common()
        measure = capitalised(self.words.measure)
        if not clear:
            return f"{measure} {MOVES[0]} in any group"
        (way, most), *others = clear
        against = "".join(f" and {MOVES[other]} in {fewer}" for other, fewer in others)
        return f"{measure} {MOVES[way]} in {out_of(most, len(changes), 'group')}{against}"

    def _changed_gap(self, gap: RankedGap, overall: str) -> Iterator[str]:
        change, points, words = gap.observed, gap.observed.gap(), self.words
        own, other = words.groups(change)
        but = f", but {gap.as_ratio} as a ratio" if gap.as_ratio not in (None, gap.in_points) else ""
        start, end = words.points(points.start.value), words.points(points.end.value)
        moved = f"{gap.in_points} from {start} to {end}{words.unit}{but}"
        between = f"gap between {own} and {other} ({words.variable(change.variable)})"
        if gap.in_points == "widened" and self.course and self.course.direction < 0 and change.own(group=1).value < 0:
            moved_itself = change.own().interval(words.confidence)
            lag = "not clearly" if not moved_itself.clear else "less" if moved_itself.value < 0 else "rose"
            yield f"{overall}, but {lag} for {own} ({words.variable(change.variable)}): their gap with {other} {moved}."
            yield f"{overall}, but {lag} for {own}: their gap with {other} {moved}."
        yield f"{overall}{' overall' * (ALL in self.found.observed)}, and the {between} {moved}."
        yield f"{overall}, and the gap between {own} and {other} {moved}."
        yield f"The {between} {moved}."
        yield f"The gap by {words.variable(change.variable)} {moved}."

    def _steady_gap(self, gap: RankedGap, overall: str) -> Iterator[str]:
        """If the user's own gap leads, another may well have changed."""
        words = self.words
        which = (
            f"the gap by {words.variable(gap.observed.variable)}" if any(g.in_points for g in self.gaps) else "any gap"
        )
        steady = f"{overall}, with no clear change in {which}"
        if self.course and not any(direction for *_, direction in self.course.parts):
            steady = f"There was no clear change in {which}, or in {words.measure} overall"
        if gap.as_ratio:
            variable = words.variable(gap.observed.variable)
            yield f"{steady} {words.in_points}, though that by {variable} {gap.as_ratio} as a ratio."
            yield f"There was no clear change in {which} {words.in_points}, though one {gap.as_ratio} as a ratio."
            return
        if widest := self.widest:
            own, other = words.groups(widest)
            standing = f"{words.points(widest.gap().end.value)}{words.unit} higher for {own} than {other}"
            yield f"{steady}; it is {standing} ({words.variable(widest.variable)})."
            yield f"{steady}; it is {standing}."
        yield f"{steady}."

    @cached_property
    def widest(self) -> Change | None:
        """Within the variable that the user cares about, if there is one."""
        wanted, factors = self.words.names.words.gap, self.found.observed
        own = [each for name, each in factors.items() if wanted and name_key(name) == name_key(wanted)]
        return widest_gap(own or factors.values(), self.words.confidence)

    @property
    def shown_gap(self) -> Change | None:
        """The one that the headline is about."""
        if self.gaps and (self.gaps[0].in_points or self.gaps[0].as_ratio or not self.widest):
            return self.gaps[0].observed
        return self.widest

    def scope(self) -> str:
        words, table = self.words, self.found.settings.published
        people = words.names.noun("" if table else "respondents")
        picks = [words.names.group(name, str(level)) for name, level in table.only.items()] if table else []
        subject = [words.subject, *[f"among {people}"] * bool(people), *(at for at in picks if not total_among([at]))]
        when = " to ".join(map(words.timeline.label, self.found.window[0]))
        return words.scope(", ".join(subject), when, "Smoothed over time")

    def key_numbers(self) -> Iterator[KeyNumber]:
        words = self.words
        if course := self.course:
            change, (first, last) = course.change, map(words.timeline.label, course.change.times)
            value, lower, upper = change.at_end(words.confidence).map(words.value)
            yield KeyNumber(f"{capitalised(words.subject)} in {last}", value, f"{lower} to {upper}")
            moved, was = change.own().interval(words.confidence), f"from {words.value(course.values[0])}"
            yield self._moved(f"Since {first}", moved, ("Up" if moved.value > 0 else "Down") * moved.clear, was)
        if gap := self.shown_gap:
            label, points = f"Gap by {words.variable(gap.variable)}", gap.gap()
            now, verdict = points.end.interval(words.confidence), self.gaps[0].in_points
            if verdict:
                moved = points.change.interval(words.confidence)
                yield self._moved(
                    label, moved, f"{verdict.capitalize()} by", f"now {words.points(abs(now.value))}{words.unit}"
                )
            else:
                value, lower, upper = now.magnitude.map(words.points)
                yield KeyNumber(
                    label, f"{value}{words.unit}", "{} to {}; {} against {}".format(lower, upper, *words.groups(gap))
                )

    def _moved(self, label: str, moved: Interval, verb: str, context: str) -> KeyNumber:
        if not verb:
            _, lower, upper = moved.map(lambda each: self.words.points(each, "+"))
            return KeyNumber(label, "No clear change", f"{lower} to {upper}{self.words.unit}; {context}")
        value, lower, upper = moved.magnitude.map(self.words.points)
        return KeyNumber(label, f"{verb} {value}{self.words.unit}", f"{lower} to {upper}; {context}")
