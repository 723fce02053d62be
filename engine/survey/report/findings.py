"""A few sentences for a director on prevalence and the gaps in it, with the headline first."""

from collections.abc import Iterator

import numpy as np

from engine.survey.estimates.changes import Change, Verdict
from engine.survey.estimates.gap_ranking import RankedGap, ranked_gaps
from engine.survey.estimates.percentages import Percentages
from engine.survey.estimates.turning_points import stretches
from engine.survey.inputs.predictors import ALL
from engine.survey.report.wording import Wording, ratio_text
from engine.text.phrases import listed

_ALWAYS_TOLD, _MOST_TOLD = 3, 5  # variables
_MOST_STRETCHES, _MOST_JUMPS = 3, 3
_MOVES = {1: "rose", -1: "fell", 0: "showed no clear change"}


class Findings:
    def __init__(self, found: Percentages) -> None:
        self.found, self.records, confidence = found, found.survey.records, found.survey.confidence
        self.gaps = ranked_gaps(found.observed.values(), confidence)
        typical = np.average(self.records.event, weights=self.records.weight)
        self.words = Wording(self.records.timeline, confidence, float(typical))

    def lead(self) -> Iterator[str]:
        """The headline, and then the numbers behind it."""
        if not self.gaps:
            yield from self._overall()
        elif (first := self.gaps[0]).in_points:
            yield self._headline(first)
            yield self._gap(first, leads=True)
        else:
            when = self.words.between(first.observed.times)
            but = f", though one {first.as_ratio} as a ratio" if first.as_ratio else ""
            yield f"In points, there was no clear change in any gap from a reference group {when}{but}."
            yield self._gap(first, leads=True)

    def rest(self) -> Iterator[str]:
        if self.gaps:
            yield from self._overall()
        judged = {ALL, *(gap.observed.variable for gap in self.gaps)}
        if unjudged := [name for name in self.found.observed if name not in judged]:
            yield f"By {listed(unjudged, 10)}, too little is known of the groups at both dates to judge a gap."
        yield from map(self._jump, self.found.jumps[:_MOST_JUMPS])
        leading = list({gap.observed.variable: gap for gap in reversed(self.gaps)}.values())
        leading.sort(key=self.gaps.index)
        told = max(_ALWAYS_TOLD, min(sum(bool(gap.in_points or gap.as_ratio) for gap in leading), _MOST_TOLD))
        yield from map(self._gap, leading[1:told])
        if changed := [gap.observed.variable for gap in leading[told:] if gap.in_points or gap.as_ratio]:
            yield f"Gaps also changed by {listed(changed, 10)}: see the table of change in observed prevalence."
        if unclear := [gap.observed.variable for gap in leading[told:] if not (gap.in_points or gap.as_ratio)]:
            yield f"There was no clear change in the gaps by {listed(unclear, 10)}."
        yield from self._widest_gap()

    def _measure(self, variable: str) -> str:
        return "age-standardised prevalence" if variable in self.found.standardised else "prevalence"

    def _adjusted(self, observed: Change) -> Change | None:
        """The same groups between the same times, if there is anything to adjust for."""
        changes = self.found.adjusted[observed.variable].changes if self._others(observed.variable) else []
        for change in (each for each in changes if each and each.times == observed.times):
            if {*change.labels} == {*observed.labels}:
                return change if change.labels == observed.labels else change.swapped()
        return None

    def _others(self, variable: str) -> str:
        return listed((name for name in self.records.predictors if name != variable), 10)

    def _headline(self, gap: RankedGap) -> str:
        change, points = gap.observed, gap.observed.gap()
        size = f"from {self.words.points(points.start.value)} to {self.words.points(points.end.value)} points"
        but = f", but {gap.as_ratio} as a ratio" if gap.as_ratio not in (None, gap.in_points) else ""
        who = f"{change.labels[0]} and {change.labels[1]} ({change.variable})"
        return f"The gap between {who} {gap.in_points} {size} {self.words.between(change.times)}{but}."

    def _gap(self, gap: RankedGap, leads: bool = False) -> str:
        change, words = gap.observed, self.words
        own, other = (f"from {words.percent(start)} to {words.percent(end)}" for start, end in change.prevalence)
        ratio = change.gap(log=True)
        ratios = f"from {ratio_text(np.exp(ratio.start.value))} to {ratio_text(np.exp(ratio.end.value))}"
        sentence = (
            f"By {change.variable}, {'smoothed' if change.smoothed else 'direct'} {self._measure(change.variable)} "
            f"went {own} for {change.labels[0]}, and {other} for {change.labels[1]}. "
            f"The gap {self._moved(change, gap.in_points)}. As a ratio it {_verb(gap.as_ratio)}, {ratios}"
        )
        sentence += "." if gap.in_points == gap.as_ratio else ", so the two measures disagree."
        if adjusted := self._adjusted(change):
            left = adjusted.gap()
            ends = f"from {words.points(left.start.value)} to {words.points(left.end.value)} points"
            moved = self._moved(adjusted, left.verdict(gap.confidence))
            sentence += f" Adjusted for {self._others(change.variable)}, the gap went {ends} and {moved}."
        if leads and len(self.gaps) > 1:
            sentence += f" The verdicts allow for having compared {len(self.gaps)} gaps."
        return sentence

    def _moved(self, change: Change, verdict: Verdict | None) -> str:
        moved = change.gap().change
        text = f"{_verb(verdict)}: {self.words.change(moved)}"
        if not verdict and moved.interval(self.words.confidence).clear:
            text += f", which could be chance among {len(self.gaps)} gaps"
        return text

    def _overall(self) -> Iterator[str]:
        everyone, words = self.found.observed[ALL], self.words
        if (change := everyone.changes[0]) is None:
            yield "There are too few respondents in some age group to say how age-standardised prevalence changed."
            return
        times = everyone.within_window(0) if change.smoothed else np.array(change.times)
        (values,), covariance = everyone.over_time([0], times, everyone.window[1])
        if not change.smoothed:
            (values,), covariance = change.prevalence, change.covariance
        parts = stretches(values, covariance[0, :, 0], words.confidence, everyone.df[0])

        def at(place: int) -> str:
            return f"{words.percent(values[place])} in {words.timeline.label(times[place])}"

        story = f"{_MOVES[parts[0][2]]}{'' if parts[0][2] else ','} from {at(0)} to {at(parts[0][1])}"
        for _, last, direction in parts[1:]:
            story += f", then {_MOVES[direction]}{'' if direction else ','} to {at(last)}"
        if len(parts) > _MOST_STRETCHES:
            story = f"rose and fell several times, from {at(0)} to {at(-1)}"
        method = ", on the later survey method" if len(everyone.smoothed.curves.raw.spans.steps) else ""
        sentence = f'Overall {self._measure(ALL)} of "{self.records.sample.outcome}" {story}{method}: '
        sentence += f"a {'net ' * (len(parts) > 1)}change of {words.change(change.own())}"
        steady = values[0] * (values[-1] / values[0]) ** ((times - times[0]) / np.ptp(times))
        at_one_rate = (np.abs(values - steady) < 2 * np.sqrt(covariance[0, :, 0].diagonal())).all()
        if len(parts) == 1 and parts[0][2] and at_one_rate and words.timeline.unit == "year" and np.ptp(times) >= 1:
            sentence += ", or {:+z.1%} a year ({:+z.1%} to {:+z.1%})".format(*change.yearly(words.confidence))
        if adjusted := self._adjusted(change):
            sentence += f". Adjusted for {self._others(ALL)}, the change was {words.change(adjusted.own())}"
        yield sentence + "."

    def _jump(self, change: Change) -> str:
        words, (start, end) = self.words, change.prevalence[0]
        who = "overall" if change.variable == ALL else f"for {change.labels[0]} ({change.variable})"
        sentence = (
            f"There was a sudden {'rise' if end > start else 'fall'} {who} {words.between(change.times)}, from "
            f"{words.percent(start)} to {words.percent(end)}: a jump of {words.change(change.own())}"
        )
        if change.has_reference:
            sentence += f", against {words.points(change.own(group=1).value, '+')} for {change.labels[1]}"
        return sentence + ". Check whether the survey itself changed then."

    def _widest_gap(self) -> Iterator[str]:
        """At the end of the window, the one that is most surely wide."""
        limits = {gap: gap.observed.gap().end.interval(gap.confidence) for gap in self.gaps}
        if clear := [gap for gap in self.gaps if limits[gap].clear]:
            gap = max(clear, key=lambda gap: min(abs(limits[gap].lower), abs(limits[gap].upper)))
            change, words = gap.observed.swapped() if limits[gap].value < 0 else gap.observed, self.words
            own, other = map(words.percent, change.prevalence[:, 1])
            sentence = (
                f"In {words.timeline.label(change.times[1])}, the clearest gap from a reference group was by "
                f"{change.variable}: {self._measure(change.variable)} was {own} for {change.labels[0]} and {other} for "
                f"{change.labels[1]}, a gap of {words.change(change.gap().end)}."
            )
            if adjusted := self._adjusted(change):
                sentence += f" Adjusted for {self._others(change.variable)}, it was {words.change(adjusted.gap().end)}."
            yield sentence


def _verb(verdict: Verdict | None) -> str:
    return verdict or "showed no clear change"
