"""The trends in words. They give each method's numbers, and leave it to the headline to say what rose or fell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from engine.common.problems import Note
from engine.fitting.bands import two_sided_p
from engine.results.intervals import Interval
from engine.survey.estimates.trends.every_group import Trend
from engine.survey.estimates.trends.joinpoints import FEWEST_FOR_A_JOIN, FEWEST_WAVES, Joinpoints, obstacle
from engine.survey.estimates.trends.series import Series
from engine.survey.inputs.predictors import ALL, is_unknown
from engine.survey.report.answer import Answer
from engine.survey.report.wording import Wording
from engine.text.phrases import confidence_label, counted, listed, out_of, p_phrase

_MOST_NAMED = 6


def is_nameable(series: Series) -> bool:
    """A real group, as opposed to everyone, the unknown, or one that is too small to show or was redefined."""
    factor, level = series.factor, series.level
    return not (series.variable == ALL or is_unknown(series.label) or factor.small[level] or factor.redefined[level])


def named(groups: Iterable[Series], words: Wording) -> str:
    """As in "White and Black (race); Male (sex); and 3 more"."""
    everyone, by_variable = list(groups), defaultdict(list)
    for each in everyone[:_MOST_NAMED]:
        by_variable[each.variable].append(words.names.group(each.variable, each.label))
    parts = [
        "everyone" if name == ALL else f"{listed(own, _MOST_NAMED)} ({words.variable(name)})"
        for name, own in by_variable.items()
    ]
    return "; ".join(parts) + f"; and {len(everyone) - _MOST_NAMED} more" * (len(everyone) > _MOST_NAMED)


def yearly_text(change: float, words: Wording) -> str:
    return f"{change:+z.1%} {'a year' if words.timeline.unit == 'year' else 'per unit of time'}"


class TrendSentences:
    def __init__(self, trends: list[Trend], answer: Answer) -> None:
        self.trends, self.answer, self.words = trends, answer, answer.words
        self.everyone = trends[0] if trends[0].series.variable == ALL else None
        self.groups = [each for each in trends if is_nameable(each.series)]

    def all(self) -> Iterator[str]:
        parts = (self._last_change(), self._tests(), self._joinpoints())
        return filter(None, map(" ".join, parts))

    def _last_change(self) -> Iterator[str]:
        words = self.words
        if self.everyone and (change := self.everyone.series.last_change):
            series = self.everyone.series
            before, latest = map(words.at, series.estimate[-2:], series.times[-2:])
            verdict = "more than" if change.interval(words.confidence).clear else "no more than"
            yield (
                f"Between the last two waves, the unsmoothed {words.kind.noun} went from {before} to {latest}: "
                f"{words.change(change)}, which is {verdict} chance would explain."
            )
        changes = {each.series: change for each in self.groups if (change := each.series.last_change)}
        if changes:
            confidence = 1 - (1 - words.confidence) / len(changes)
            clear = {each: change.value > 0 for each, change in changes.items() if change.interval(confidence).clear}
            moves = [
                f"a clear {move} for {named(own, words)}"
                for move, rose in (("rise", True), ("fall", False))
                if (own := [each for each in clear if clear[each] == rose])
            ]
            yield (
                f"Allowing for the {counted(len(changes), 'group')} tested, the latest wave shows "
                f"{'. It shows '.join(moves) or 'no clear change in any'}."
            )

    def _tests(self) -> Iterator[str]:
        if not self.everyone or "linear" not in self.everyone.tests:
            return
        tests, course, said = self.everyone.tests, self.answer.course, []
        clear = {term: test.interval(self.words.confidence).clear for term, test in tests.items()}
        direction = (1 if tests["linear"].value > 0 else -1) * clear["linear"]
        for term, test in tests.items():
            found = f"a linear {'increase' if direction > 0 else 'decrease'}" if term == "linear" else f"a {term} trend"
            p_value = p_phrase(float(two_sided_p(test.z, test.df)))
            said.append(f"{found if clear[term] else f'no clear {term} trend'} ({p_value})")
        yield f"Over {counted(len(self.everyone.series.times), 'wave')}, the trend tests find {listed(said)}."
        if course and len(course.parts) == 1 and course.direction != direction:
            yield "The linear test fits one line to every wave, whereas the headline compares two dates on a curve."

    def _joinpoints(self) -> Iterator[str]:
        if self.everyone and (line := self.everyone.joinpoints):
            yield self._pace(line)
        lines = [each.joinpoints for each in self.groups if each.joinpoints]
        if bent := sum(bool(each.joins) for each in lines):
            clear = named((each.series for each in lines if each.clear_joins), self.words)
            verdict = f"and a clear change of pace for {clear}" if clear else "but no clear change of pace"
            yield f"Joinpoints were found for {out_of(bent, len(lines), 'group')}, {verdict}."

    def _pace(self, line: Joinpoints) -> str:
        words, label = self.words, self.words.timeline.label

        def pace(yearly: Interval, level: str = "") -> str:
            return f"{yearly_text(yearly.value, words)} ({level}{yearly.lower:+z.1%} to {yearly.upper:+z.1%})"

        (start, end, first), *rest = line.segments
        story = f"{pace(first, f'{confidence_label(words.confidence)} interval ')} from {label(start)} to {label(end)}"
        course = self.answer.course
        if not rest and course and {-1, 1} <= {direction for *_, direction in course.parts}:
            return f"No joinpoint could be placed, and no one annual change describes a trend that {course.story}."
        if len(line.fitted) < FEWEST_FOR_A_JOIN:
            return f"There are too few waves to seek a joinpoint. One line through them changes by {story}."
        if not rest:
            return f"Joinpoint regression finds no change of pace. Its line changes by {story}."
        story += "".join(f", then {pace(yearly)} to {label(until)}" for _, until, yearly in rest)
        doubt = " The segments' intervals overlap, so that may be chance." * (not line.clear_joins)
        return (
            f"Joinpoint regression finds a change of pace in {listed(map(label, line.joins), 7)}.{doubt} Its line "
            f"changes by {story}: on average {pace(line.average.yearly)}."
        )

    def notes(self) -> Iterator[Note]:
        """Why a series has no joinpoint line. Each is a remark, unless the user can put it right."""
        if not self.words.kind.has_ratios:
            yield Note("no_joinpoints", "There are no joinpoints, since values below zero have no percent change.")
            return
        causes = {
            "few": f"They need at least {FEWEST_WAVES} waves, and {FEWEST_FOR_A_JOIN} to find a change of pace.",
            "hidden": "Too many of the estimates are hidden as unreliable. Merge small groups, or pool times.",
            "zero": "An estimate or its error is zero, which has no place on the log scale. Merge small groups, or "
            "leave that time out with a filter.",
        }
        reasons = {each.series: obstacle(each.series) for each in (self.everyone, *self.groups) if each}
        for reason, cause in causes.items():
            if own := [each for each in reasons if reasons[each] == reason]:
                whom = "" if len(own) == len(reasons) else f" for {named(own, self.words)}"
                message = f"There are no joinpoints or annual percent changes{whom}. {cause}"
                yield Note(f"no_joinpoints_{reason}", message, "", "warning" if reason == "zero" else "info")
