"""Joins media figures to the calls by date, offering the analysis by week first."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from typing import Literal, get_args

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from engine.data.profiling.proposals import likely_figures, likely_time, says_week_ending
from engine.data.summary import ColumnSummary
from engine.recipe.base import Record, Time, time_columns
from engine.recipe.data import Across, Data, Join, Step
from engine.recipe.steps import Period, ResolveDoubled, SumPeriods, Weekday
from engine.text.phrases import quoted
from gui.panels.context import fixed, is_category, is_number
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice, column_choice
from gui.panels.editors.compound import Converted
from gui.panels.editors.simple import Check, Name, Text
from gui.panels.shared import time_editor
from gui.preparing import jobs
from gui.preparing.dialogs.base import Line, Shown, require
from gui.preparing.dialogs.series import ACTIONS, AVERAGES_HELP, PERIODS, SUMS_HELP, number_ticks, require_time, without
from gui.preparing.dialogs.step import StepDialog
from gui.worker import Worker

_WEEK_ENDING = "week ending"
_COVERS = {None: "Work it out from the dates", **PERIODS, "week": "Week, dated by its first day"}
_COVERS[_WEEK_ENDING] = "Week, dated by its last day"


class JoinDraft(Record, frozen=True):
    """A join, with the steps that the main data need before it."""

    join: Join
    doubled: Literal["sum", "last", "drop"] | None = None
    total_first: bool = False


class JoinDialog(StepDialog[JoinDraft]):
    title = "Join media figures"
    introduction = "Brings rating points, spending or other figures into the main data by date."
    wanted_size = (720, 680)

    def __init__(self, worker: Worker, data: Data, join: Join, columns: jobs.Columns, parent: QWidget) -> None:
        self._theirs: jobs.Columns = ()
        self._is_new = not join.source_time
        self._turning = join.source.across or Across()
        self._dated_by_end = False
        draft = JoinDraft(replace(join, time=join.time or likely_time(columns)), total_first=self._is_new)
        super().__init__(worker, data, draft, columns, parent)
        self.load(partial(jobs.propose_across, join.source), self._take_layout)

    def lines(self) -> Sequence[Line]:
        return [*self._media_lines(), *self._main_lines()]

    def _media_lines(self) -> list[Line]:
        def theirs(path: str, title: str, explanation: str, editor: Editor, shown: Shown = lambda: True) -> Line:
            return Line(f"join.{path}", title, explanation, editor, shown, lambda: self._theirs)

        def turned() -> bool:
            return self.draft.join.source.across is not None

        layout = Converted(Choice(fixed({False: "Down one column", True: "Across the columns"})), bool, self._across)
        name = Converted(Text("value"), lambda across: across.value if across else "", self._named)
        staying = Converted(Name(lambda _, text: text), lambda across: quoted(across.keep, 8) if across else "", str)
        split = column_choice(is_category, "Do not split")
        zero = "Tick only if nothing ran then. Otherwise those dates are left out of the analysis."
        return [
            theirs("source.across", "The media's dates run", "Agencies often give a column to each week.", layout),
            theirs("source.across", "Name the figures", "Such as: rating points.", name, turned),
            theirs("source.across", "Not read as dates", "Check that no week is among these.", staying, turned),
            theirs("source_time", "Media date", "The dates in the media file.", time_editor(), lambda: not turned()),
            Line(
                "join",
                "Each figure covers a",
                "The media file's period.",
                _period_editor("source_period", "source_ends"),
            ),
            Line("join.sums", "Amounts to join", SUMS_HELP, number_ticks(), self._has_choice_of_figures, self._figures),
            theirs("averages", "Levels to join", AVERAGES_HELP, number_ticks(), lambda: not turned()),
            theirs("split_by", "A column for each", "Such as the channel or the campaign.", split),
            theirs("add_rows", "Several rows for a date", "For rows by station or by spot.", Check("Add them up")),
            theirs("blank_is_zero", "Blank or unlisted dates", zero, Check("Count as zero")),
            theirs("outside_is_zero", "Earlier and later dates", zero, Check("Count as zero")),
        ]

    def _main_lines(self) -> list[Line]:
        def analyses(_: object) -> dict[bool, str]:
            longer, own = self._longer_period() or "week", self._main_period() or "day"
            return {True: f"By {longer}, as the media figures are (recommended)", False: f"By {own}, sharing them out"}

        weekly = "Sharing a week's figures among its days adds no daily information, so totals by week are sounder."
        doubled = Choice(fixed({None: "Leave them (they are different groups)", **ACTIONS}))
        group = column_choice(is_category, "Only the date")
        their_group = column_choice(is_category, "The same name")
        return [
            Line("join.time", "Date in the main data", "The dates of the calls.", time_editor()),
            Line(
                "join",
                "Each row there covers a",
                "The main data's period.",
                _period_editor("period", "ends"),
                self._unsure,
            ),
            Line("doubled", "Doubled dates there", "What to do with them before joining.", doubled, self._has_doubles),
            Line("join.by", "Also match on", "Such as the region, if both files have it.", group, self._has_groups),
            Line(
                "join.source_by",
                "…which the media call",
                "Its name there.",
                their_group,
                self._matches,
                lambda: self._theirs,
            ),
            Line("total_first", "Analyse", weekly, Choice(analyses), self._longer_period),
        ]

    def settled(self, before: JoinDraft, path: str) -> JoinDraft:
        join = self.draft.join
        if join.source != before.join.source:
            self._fetch_media_columns(join.source)
        elif path == "join.sums":
            join = replace(join, averages=without(join.averages, join.sums))
        elif path == "join.averages":
            join = replace(join, sums=without(join.sums, join.averages))
        return replace(self.draft, join=join)

    def check(self) -> None:
        join = self.draft.join
        require_time(join.source_time, "the media file's column of dates")
        require(join.sums or join.averages, "Tick the figures to join.")
        require_time(join.time, "the main data's column of dates")
        nothing_to_total = any(isinstance(step, SumPeriods) and not step.sums for step in self.steps())
        require(not nothing_to_total, "The main data have no counts. If each row is one call, count the log first.")

    def steps(self) -> tuple[Step, ...]:
        join, split = self.draft.join, self._their(self.draft.join.split_by or "")
        join = replace(join, splits=tuple(split.levels) if split else None)
        by = (join.by,) if join.by else ()
        sums, averages = likely_figures(self.columns, skip=(*time_columns(join.time), *by))
        earlier: list[Step] = []
        if self.draft.doubled and self._has_doubles():
            earlier.append(ResolveDoubled(join.time, by, self.draft.doubled, sums))
        if self.draft.total_first and (period := self._longer_period()):
            total = SumPeriods(join.time, by, period, self._week_start(), sums, averages)
            earlier.append(total)
            join = replace(join, time=total.time_name(), period=None, ends=False)
        return (*earlier, join)

    def _across(self, turned: bool) -> Across | None:
        return self._turning if turned else None

    def _named(self, name: str) -> Across:
        self._turning = replace(self._turning, value=name or Across().value)
        return self._turning

    def _take_layout(self, layout: tuple[jobs.Columns, Across, bool]) -> None:
        headings, turning, likely = layout
        source = self.draft.join.source
        self._dated_by_end = says_week_ending(*(column.name for column in headings))
        self._turning = replace(self._turning, keep=turning.keep)
        self._fetch_media_columns(
            replace(source, across=self._across(bool(source.across) or (likely and self._is_new)))
        )

    def _fetch_media_columns(self, source: Data) -> None:
        self.load(partial(jobs.columns, source, ()), partial(self._take_media_columns, source))

    def _take_media_columns(self, source: Data, columns: jobs.Columns) -> None:
        self._theirs = columns
        join = replace(self.draft.join, source=source)
        if not join.source_time or not all(map(self._their, join.source_inputs()[: -1 if join.by else None])):
            join = self._proposed(join)
        self.revise(replace(self.draft, join=join))

    def _proposed(self, join: Join) -> Join:
        across = join.source.across
        time = across.time if across else likely_time(self._theirs)
        sums, averages = likely_figures(self._theirs, skip=(*time_columns(time), *(across.keep if across else ())))
        dates, groups = self._their(time), [each for each in self._theirs if each.kind == "text" and each.levels]
        # Rows that share a date, and that one column tells apart, are channels or campaigns.
        telling = (
            each.name for each in groups if dates and 1 < each.distinct >= dates.rows / max(dates.distinct, 1) > 1
        )
        join = replace(
            join, source_time=time, sums=sums, averages=averages, split_by=join.split_by or next(telling, None)
        )
        if self._dated_by_end:
            join = replace(join, source_period="week", source_ends=True)
        if isinstance(join.time, str) and says_week_ending(join.time):
            join = replace(join, period="week", ends=True)
        return join

    def _their(self, name: Time) -> ColumnSummary | None:
        return next((column for column in self._theirs if column.name == name), None)

    def _main_dates(self) -> ColumnSummary | None:
        time = self.draft.join.time
        return self.column(time) if isinstance(time, str) else None

    def _main_period(self) -> Period | None:
        dates = self._main_dates()
        return self.draft.join.period or (dates.period if dates else None)

    def _longer_period(self) -> Period | None:
        """The media's period, if the main data could be totalled to it."""
        dates = self._their(self.draft.join.source_time)
        period = dates and dates.kind == "date" and (self.draft.join.source_period or dates.period)
        suits = self._main_period() in ("hour", "day") and period in ("week", "month") and self.draft.join.sums
        return period if suits and period else None

    def _week_start(self) -> Weekday:
        dates = self._their(self.draft.join.source_time)
        assert dates
        first = date.fromisoformat(str(dates.minimum)[:10]) + timedelta(days=self.draft.join.source_ends)
        return get_args(Weekday)[first.weekday()]

    def _figures(self) -> list[ColumnSummary]:
        """A column that stays beside the turned ones, such as a total, would be joined once for every period."""
        across = self.draft.join.source.across
        return [each for each in self._theirs if is_number(each) and not (across and each.name in across.keep)]

    def _has_choice_of_figures(self) -> bool:
        return len(self.draft.join.sums) != 1 or len(self._figures()) > 1

    def _unsure(self) -> bool:
        dates = self._main_dates()
        return bool(self.draft.join.period or (dates and dates.period in (None, "week")))

    def _has_doubles(self) -> bool:
        dates = self._main_dates()
        return bool(dates and dates.distinct < dates.rows - dates.missing)

    def _has_groups(self) -> bool:
        return bool(self.draft.join.by) or (self._main_dates() is None or self._has_doubles())

    def _matches(self) -> bool:
        return bool(self.draft.join.by)


def _period_editor(period: str, ends: str) -> Converted:
    """One list for two of the join's settings."""

    def show(join: Join) -> str | None:
        return _WEEK_ENDING if getattr(join, ends) else getattr(join, period)

    def keep(chosen: str | None) -> Join:
        return replace(
            editor.value, **{period: "week" if chosen == _WEEK_ENDING else chosen, ends: chosen == _WEEK_ENDING}
        )

    editor: Converted = Converted(Choice(fixed(_COVERS)), show, keep)
    return editor
