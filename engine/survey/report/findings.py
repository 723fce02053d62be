"""A few sentences for a director on prevalence and the gaps in it, behind the headline."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from engine.survey.estimates.changes import Change, Verdict
from engine.survey.estimates.effect_scale import ratio_text
from engine.survey.estimates.gap_ranking import RankedGap
from engine.survey.inputs.predictors import ALL
from engine.survey.report.answer import MOST_STRETCHES, MOVES, Answer

_ALWAYS_TOLD, _MOST_TOLD = 3, 5  # variables
_MOST_JUMPS = 3


class Findings:
    def __init__(self, answer: Answer) -> None:
        self.answer, self.found, self.gaps, self.words = answer, answer.found, answer.gaps, answer.words

    def by_variable(self) -> Iterator[tuple[str | None, str]]:
        """Each sentence with the variable that it is read under, if any. The numbers behind the headline come first."""
        words, leading = self.words, self.gaps
        yield from ((gap.observed.variable, each) for gap in leading[:1] for each in self._gap(gap))
        if ALL in self.found.observed:
            yield ALL, self._overall()
        judged = {ALL, *(gap.observed.variable for gap in self.gaps)}
        if unjudged := [name for name in self.found.observed if name not in judged]:
            yield (
                None,
                f"By {words.variables(unjudged)}, too little is known of the groups at both dates to judge a gap.",
            )
        yield from ((None, self._jump(jump)) for jump in self.found.jumps[:_MOST_JUMPS])
        told = max(_ALWAYS_TOLD, min(sum(bool(gap.in_points or gap.as_ratio) for gap in leading), _MOST_TOLD))
        yield from ((gap.observed.variable, each) for gap in leading[1:told] for each in self._gap(gap))
        yield from ((None, each) for each in self._other_gaps())
        if widest := self.answer.widest:
            yield widest.variable, self._widest_gap(widest)

    def _other_gaps(self) -> Iterator[str]:
        words, by_move = self.words, defaultdict(list)
        for gap in self.gaps[1:]:
            by_move[gap.in_points or (gap.as_ratio and f"{gap.as_ratio} as a ratio")].append(gap.observed.variable)
        unclear = by_move.pop(None, None)
        if by_move:
            moves = (f"by {words.variables(names)} {move}" for move, names in by_move.items())
            yield f"A gap {', and one '.join(moves)}."
        if unclear:
            yield f"There was no clear change in the gaps by {words.any_of(unclear)}."

    def _measure(self, variable: str) -> str:
        return "age-standardised " * (variable in self.found.standardised) + self.words.kind.noun

    def _adjusted(self, observed: Change) -> Change | None:
        """The same groups between the same times, if there is anything to adjust for."""
        return self.found.adjusted[observed.variable].like(observed) if self._others(observed.variable) else None

    def _others(self, variable: str) -> str:
        return self.words.variables(self.found.adjusted_for(variable))

    def _gap(self, gap: RankedGap) -> Iterator[str]:
        change, words = gap.observed, self.words
        own, other = (f"from {words.value(start)} to {words.value(end)}" for start, end in change.prevalence)
        by, (first, second), as_ratio = words.variable(change.variable), words.groups(change), ""
        if change.has_ratios:
            start, end = (ratio_text(ratio) for ratio in change.prevalence[0] / change.prevalence[1])
            disagree = ", so the two measures disagree" * (gap.in_points != gap.as_ratio)
            as_ratio = f" As a ratio it {_verb(gap.as_ratio)}, from {start} to {end}{disagree}."
        yield (
            f"By {by}, {'smoothed' if change.smoothed else 'direct'} {self._measure(change.variable)} "
            f"went {own} for {first}, and {other} for {second}. The gap {self._moved(gap, change)}.{as_ratio}"
        )
        if adjusted := self._adjusted(change):
            left = adjusted.gap()
            ends = f"from {words.points(left.start.value)} to {words.points(left.end.value)}{words.unit}"
            yield (
                f"Adjusted for {self._others(change.variable)}, the gap between {first} and {second} went {ends} and "
                f"{self._moved(gap, adjusted)}."
            )

    def _moved(self, gap: RankedGap, change: Change) -> str:
        moved, verdict = change.gap().change, change.gap().verdict(gap.confidence)
        text = f"{_verb(verdict)}: {self.words.change(moved)}"
        if not verdict and moved.interval(self.words.confidence).clear:
            text += f", which could be chance among {gap.compared} gaps"
        return text

    def _overall(self) -> str:
        everyone, words = self.found.observed[ALL], self.words
        if (course := self.answer.course) is None:
            lacking = "respondents in some age group" if self.found.standardised else "estimates"
            return f"There are too few {lacking} to say how {self._measure(ALL)} changed."
        change, times, values, parts = course.change, course.times, course.values, course.parts

        def at(place: int) -> str:
            return words.at(values[place], times[place])

        story = f"{MOVES[parts[0][2]]}{'' if parts[0][2] else ','} from {at(0)} to {at(parts[0][1])}"
        if len(parts) > 1 and not parts[0][2]:
            story = f"was {at(0)} and {at(parts[0][1])}"
        for _, last, direction in parts[1:]:
            story += f", then {MOVES[direction]}{'' if direction else ','} to {at(last)}"
        if len(parts) > MOST_STRETCHES:
            story = f"rose and fell several times, from {at(0)} to {at(-1)}"
        method = ", on the later survey method" if len(everyone.smoothed.curves.raw.spans.steps) else ""
        of_what = f" of {words.outcome}" * (words.outcome not in (words.measure, words.kind.noun))
        sentence = f"Overall {self._measure(ALL)}{of_what} {story}{method}: "
        sentence += f"a {'net ' * (len(parts) > 1)}change of {words.change(change.own())}"
        if course.direction and change.has_ratios and words.timeline.unit == "year" and np.ptp(times) >= 1:
            steady = values[0] * (values[-1] / values[0]) ** ((times - times[0]) / np.ptp(times))
            if (np.abs(values - steady) < 2 * np.sqrt(course.covariance.diagonal())).all():
                sentence += ", or {:+z.1%} a year ({:+z.1%} to {:+z.1%})".format(*change.yearly(words.confidence))
        if adjusted := self._adjusted(change):
            sentence += f". Adjusted for {self._others(ALL)}, the change was {words.change(adjusted.own())}"
        return sentence + "."

    def _jump(self, change: Change) -> str:
        words, (start, end) = self.words, change.prevalence[0]
        who = (
            "overall"
            if change.variable == ALL
            else f"for {words.groups(change)[0]} ({words.variable(change.variable)})"
        )
        sentence = (
            f"There was a sudden {'rise' if end > start else 'fall'} {who} {words.between(change.times)}, from "
            f"{words.value(start)} to {words.value(end)}: a jump of {words.change(change.own())}"
        )
        if change.has_reference:
            sentence += f", against {words.points(change.own(group=1).value, '+')} for {words.groups(change)[1]}"
        return sentence + ". Check whether the survey itself changed then."

    def _widest_gap(self, change: Change) -> str:
        words, (higher, lower) = self.words, self.words.groups(change)
        own, other = map(words.value, change.prevalence[:, 1])
        sentence = (
            f"In {words.timeline.label(change.times[1])}, {words.kind.article}{self._measure(change.variable)} was "
            f"{own} for {higher} and {other} for {lower} ({words.variable(change.variable)}), "
            f"a gap of {words.change(change.gap().end)}."
        )
        if adjusted := self._adjusted(change):
            sentence += f" Adjusted for {self._others(change.variable)}, it was {words.change(adjusted.gap().end)}."
        return sentence


def _verb(verdict: Verdict | None) -> str:
    return verdict or "showed no clear change"
