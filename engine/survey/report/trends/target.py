"""A target in tables, charts and words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.common.arrays import Floats
from engine.common.problems import Note
from engine.results.figures import Figure, Layer
from engine.results.names import capitalised
from engine.results.report import KeyNumber
from engine.results.tables import Column, Table
from engine.survey.estimates.odds_ratios import LEVEL, SMALL_GROUP, VARIABLE
from engine.survey.estimates.trends.projection import FEWEST_WAVES, can_project
from engine.survey.estimates.trends.series import Series
from engine.survey.estimates.trends.target import OFF_TRACK, ON_TRACK, SETTING, Goal, Outlook
from engine.survey.inputs.predictors import ALL
from engine.survey.report.trends.sentences import is_nameable, named, yearly_text
from engine.survey.report.trends.tables import whose, yearly_column
from engine.survey.report.wording import Wording
from engine.text.phrases import confidence_label, out_of

_LIMITS = ("lower", "upper")
_MOST_ROWS_DRAWN = 40
_ASSUMES = "A projection carries the trend on, and allows for it to bend. It knows of no new policy."


def _chance_text(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _padded(values: Floats, before: int, after: int) -> Floats:
    return np.pad(values, (before, after), constant_values=np.nan)


class TargetReport:
    def __init__(self, goal: Goal, series: list[Series], words: Wording) -> None:
        self.goal, self.words = goal, words
        self.unprojected = [each for each in series if not can_project(each)]
        self.outlooks = [Outlook.of(each, goal) for each in series if can_project(each)]
        self.everyone = next((each for each in self.outlooks if each.series.variable == ALL), None)
        groups = (each for each in self.outlooks if is_nameable(each.series))
        self.groups = sorted(groups, key=lambda each: each.chance)
        self.date, self.value = words.timeline.label(goal.time), words.value(goal.value)
        self.target = f"{self.value} or {'less' if goal.at_most else 'more'} by {self.date}"
        self._projected = {each: each.projected(words.confidence) for each in self.outlooks}
        self._projected_columns = words.kind.column("projected", f"Projected for {self.date}").with_limits(
            words.confidence
        )

    def tables(self) -> Iterator[Table]:
        if self.outlooks:
            yield self._outlook_table()
        if self.groups:
            yield self._order_table()
        if self.everyone:
            yield self._path_table(self.everyone)

    def _outlook_table(self) -> Table:
        words, kind, needed = self.words, self.words.kind, yearly_column("needed", self.words)
        rows = [
            whose(each.series)
            | {"from": each.series.times[-1], "latest": each.latest, **self._projected[each].cells("projected", "")}
            | {"chance": each.chance, "status": each.status, "needed": each.needed}
            for each in self.outlooks
        ]
        columns = (
            *(VARIABLE, LEVEL, words.timeline.column("from", "Last data"), kind.column("latest", "Trend then")),
            *self._projected_columns,
            *(Column("chance", "Chance of meeting it", "percent", 0), Column("status", "Outlook", "text")),
            *(replace(needed, title=f"{needed.title} needed"), SMALL_GROUP),
        )
        statuses = f"On track is a chance of {ON_TRACK:.0%} or more, and off track one of {OFF_TRACK:.0%} or less."
        return Table.of("target", f"The target: {self.target}", "answers", columns, rows, [_ASSUMES, statuses])

    def _order_table(self) -> Table:
        names, rows = self.words.names, []
        order = sorted(self.groups, key=lambda each: self._projected[each].value, reverse=self.goal.at_most)
        for each in order[:_MOST_ROWS_DRAWN]:
            label = f"{names.column(each.series.variable)}: {names.group(each.series.variable, each.series.label)}"
            cells = self._projected[each].cells("projected", "")
            rows.append({"label": label, **cells, "off_track": each.status == "off track"})
        columns = (Column("label", "Group", "text"), *self._projected_columns, Column("off_track", "Off track", "flag"))
        return Table.of("target_order", "The groups furthest from the target", "description", columns, rows)

    def _path_table(self, outlook: Outlook) -> Table:
        kind, times, series = self.words.kind, outlook.projection.times, outlook.series
        past = len(series.times)
        ahead = outlook.projection.interval(self.words.confidence, slice(past - 1, None))
        block = {"time": times, **ahead.map(lambda each: _padded(each, past - 1, 0)).cells("projected", "")}
        block["estimate"] = _padded(series.quotable, 0, len(times) - past)
        block["trend"] = _padded(outlook.projection.trend[:past], 0, len(times) - past)
        columns = (
            *(self.words.timeline.column(), kind.column("estimate", "Estimate"), kind.column("trend", "Trend")),
            *kind.column("projected", "Projected").with_limits(self.words.confidence),
        )
        return Table.of("projection", "Everyone's projection", "description", columns, [block], [_ASSUMES])

    def figures(self) -> Iterator[Figure]:
        words = self.words
        chart = Figure("target", "", "answers", "", "", "", (), reference=self.goal.value, key=True)
        chart = replace(chart, reference_label=f"Target: {self.value}", zero=words.kind.from_zero)
        if self.everyone:
            layers = (
                Layer("points", "projection", "time", "estimate"),
                Layer("line", "projection", "time", "trend"),
                Layer("dashed", "projection", "time", "projected", "Projected", _LIMITS),
            )
            title = f"The target of {self.target} is {self._prospect(self.everyone)}"
            yield replace(
                chart,
                title=title,
                subtitle=capitalised(words.measure),
                caption=f"Dots are each wave's own estimate. {_ASSUMES}",
                layers=layers,
            )
        if self.groups:
            layer = Layer("forest", "target_order", "projected", "label", "", _LIMITS, highlight="off_track")
            left_out = len(self.groups) - _MOST_ROWS_DRAWN
            yield replace(
                chart,
                name="target_groups",
                title=f"{self._off_track_tally()} off track",
                subtitle=f"{capitalised(words.measure)}, projected for {self.date}",
                caption="Groups that are off track are in bold."
                + f" The best {left_out} are not shown." * (left_out > 0),
                layers=(layer,),
            )

    @staticmethod
    def _prospect(outlook: Outlook) -> str:
        words = {
            "on track": "likely to be met",
            "off track": "unlikely to be met",
            "too close to call": "in the balance",
        }
        return words[outlook.status]

    def _is_vague(self, outlook: Outlook) -> bool:
        """Its interval is over twice as wide as a reliable estimate's may be."""
        projected = outlook.projected(0.95)
        return bool(self.words.kind.too_wide(projected.value, projected.reach))

    def _off_track_tally(self) -> str:
        off = sum(each.status == "off track" for each in self.groups)
        return f"{capitalised(out_of(off, len(self.groups), 'group'))} {'are' if off > 1 else 'is'}"

    def sentences(self) -> Iterator[str]:
        words = self.words
        if outlook := self.everyone:
            value, lower, upper = self._projected[outlook].map(words.value)
            limits = f"{confidence_label(words.confidence)} interval {lower} to {upper}"
            sentence = f"The target of {self.target} is {self._prospect(outlook)}: the chance is "
            sentence += f"{_chance_text(outlook.chance)}. " + (
                f"The trend is too unsettled to give one figure for {words.measure} so far ahead ({limits})."
                if self._is_vague(outlook)
                else f"On its present trend, {words.measure} would then be {value} ({limits})."
            )
            if outlook.needed is not None:
                since = words.timeline.label(outlook.series.times[-1])
                sentence += f" Meeting it takes a change of {yearly_text(outlook.needed, words)} from {since}."
            yield sentence
        if self.groups:
            off, on = ([each.series for each in self.groups if each.status == own] for own in ("off track", "on track"))
            which = f"{', the least likely first' * (len(off) > 1)}: {named(off, words)}" * bool(off)
            on_track = f" On track: {named(reversed(on), words)}." * bool(on)
            yield f"{self._off_track_tally()} off track for {self.target}{which}.{on_track}"

    def key_numbers(self) -> Iterator[KeyNumber]:
        if outlook := self.everyone:
            value, lower, upper = self._projected[outlook].map(self.words.value)
            detail = f"{lower} to {upper}; {_chance_text(outlook.chance)} chance of meeting {self.value}"
            yield KeyNumber(f"Projected for {self.date}", "Too uncertain" if self._is_vague(outlook) else value, detail)

    def notes(self) -> Iterator[Note]:
        if self.unprojected:
            whom = f" for {named(self.unprojected, self.words)}" if self.outlooks else ""
            message = (
                f"There is no projection to the target{whom}. It needs at least {FEWEST_WAVES} waves, with most "
                "of their estimates shown. Add more years, or merge small groups."
            )
            matters = any(each.variable == ALL or is_nameable(each) for each in self.unprojected)
            yield Note("no_projection", message, SETTING, "warning" if matters else "info")
