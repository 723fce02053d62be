"""Joins media figures to the calls by date. It opens on a proposal, and shows the settings that bear on it."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Literal, get_args

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from engine.data.profiling.proposals import is_call_log, likely_figures, likely_group, likely_time, matching_columns
from engine.data.summary import ColumnSummary
from engine.recipe.base import Record, Time, time_columns
from engine.recipe.data import Across, Data, Join, Step
from engine.recipe.steps import CountRows, Period, ResolveDoubled, SumPeriods, Weekday
from engine.text.phrases import quoted
from gui.panels.context import columns, fixed, is_category, is_number
from gui.panels.editors.base import Editor
from gui.panels.editors.choice import Choice, Ticks, column_choice
from gui.panels.editors.compound import Converted
from gui.panels.editors.simple import Check, Name, Text
from gui.panels.shared import time_editor
from gui.preparing import jobs
from gui.preparing.dialogs.base import Line, Shown, require
from gui.preparing.dialogs.series import ACTIONS, AVERAGES_HELP, PERIODS, SUMS_HELP, number_ticks, require_time, without
from gui.preparing.dialogs.step import StepDialog
from gui.worker import Worker

if TYPE_CHECKING:
    from engine.data.profiling.join_proposal import JoinProposal

_WEEK_ENDING = "week ending"
_COVERS = {None: "Work it out from the dates", **PERIODS, "week": "Week, dated by its first day"}
_COVERS[_WEEK_ENDING] = "Week, dated by its last day"


class JoinDraft(Record, frozen=True):
    """A join, with the steps that the main data need before it."""

    join: Join
    doubled: Literal["sum", "last", "drop"] | None = None
    total_first: bool = False
    show_all: bool = False


class JoinDialog(StepDialog[JoinDraft]):
    """A call log is counted here, or counted anew, since the media file decides its weeks and its markets."""

    title = "Join media figures"
    introduction = "Brings rating points, spending or other figures into the main data. Check the totals below."
    wanted_size = (760, 640)
    notes_share = 0.45

    def __init__(self, worker: Worker, data: Data, join: Join, columns: jobs.Columns, parent: QWidget) -> None:
        self._theirs: jobs.Columns = ()
        self._ours: jobs.Columns = ()
        self._turning = Across()
        self._proposed = join
        self._count = CountRows(likely_time(columns), period="day") if is_call_log(columns) else None
        if data.steps and isinstance(last := data.steps[-1], CountRows):
            self._count, self.replaces = replace(last, by=without(last.by, [join.by or ""])), 1
            data = data.before(len(data.steps) - 1)
        is_new = not join.source_time
        draft = JoinDraft(replace(join, time=join.time or likely_time(columns)), total_first=is_new)
        super().__init__(worker, data, draft, columns, parent)
        self.load(partial(jobs.propose_join, data, draft.join, is_new), self._take_proposal)

    def lines(self) -> Sequence[Line]:
        show_all = Line("show_all", "Other settings", "Such as the dates, the periods and the layout.", Check("Show"))
        return [*self._choices(), show_all, *self._details()]

    def _of_media(self, path: str, title: str, explanation: str, editor: Editor, shown: Shown) -> Line:
        return Line(f"join.{path}", title, explanation, editor, shown, lambda: self._theirs)

    def _choices(self) -> list[Line]:
        """What only the user can know, where the files raise the question."""

        def analyses(_: object) -> dict[bool, str]:
            longer, own = self._longer_period() or "week", self._main_period() or "day"
            return {True: f"By {longer}, as the media figures are (recommended)", False: f"By {own}, sharing them out"}

        def labels(_: object = None) -> dict[str, str]:
            join, shown = self.draft.join, (each for each in self._theirs if each.categorical)
            taken = (*time_columns(join.source_time), *join.sums, *join.averages, join.by and join.source_by)
            return {each.name: each.name for each in shown if each.name not in taken}

        def may_total() -> bool:
            return self._longer_period() not in (None, self._main_period())

        def is_unnamed() -> bool:
            return self._turned() and not self.draft.join.split_by

        def may_add() -> bool:
            join, proposed = self.draft.join, self._proposed
            return self._all() or join.add_rows or (join.by, join.split_by) != (proposed.by, proposed.split_by)

        name = Converted(Text("value"), lambda across: across.value if across else "", self._named)
        split = Converted(Ticks(labels, across=4), lambda _: self.draft.join.split_columns(), lambda each: each or None)
        match = Choice(columns(is_category, "Only the date"), "Choose a column…")
        doubled = Choice(fixed({None: "Leave them (they are different groups)", **ACTIONS}))
        zero = "Tick only if nothing ran. Otherwise those rows are left out of the analysis."
        weekly = "Sharing a week's figures among its days adds no daily information, so totals by week are sounder."
        media = self._of_media
        return [
            media("source.across", "Name the figures", "Such as: rating points.", name, is_unnamed),
            Line("join.sums", "Amounts to join", SUMS_HELP, number_ticks(), self._has_choice_of_figures, self._figures),
            media("split_by", "A column for each", "Such as the channel and the metric.", split, labels),
            Line("join.by", "Also match on", "Such as the market.", match, self._may_match, lambda: self._ours),
            media("add_rows", "Several rows for a date", "For rows by station or spot.", Check("Add them up"), may_add),
            media("blank_is_zero", "Blank or unlisted dates", zero, Check("Count as zero"), lambda: True),
            media(
                "absent_is_zero", "Markets not in the file", zero, Check("Count as zero"), lambda: self.draft.join.by
            ),
            Line("doubled", "Doubled dates in the calls", "What to do before joining.", doubled, self._has_doubles),
            Line("total_first", "Analyse", weekly, Choice(analyses), may_total),
        ]

    def _details(self) -> list[Line]:
        """What the files show by themselves, unless the proposal could not tell."""

        def their_dates() -> bool:
            return not self._turned() and (self._all() or not self._proposed.source_time)

        def our_period() -> bool:
            dates = self._main_dates()
            return not self._count and (self._all() or bool(dates and not dates.period))

        def their_name() -> bool:
            return bool(self.draft.join.by) and (self._all() or not self.draft.join.source_by)

        def adds() -> bool:
            return self.draft.join.add_rows

        layout = Converted(Choice(fixed({False: "Down one column", True: "Across the columns"})), bool, self._across)
        staying = Converted(Name(lambda _, text: text), lambda across: quoted(across.keep, 8) if across else "", str)
        covers = _period_editor("source_period", "source_ends"), _period_editor("period", "ends")
        media, zero, once = self._of_media, Check("Count as zero"), Check("Count them once")
        return [
            media("source_by", "The media call that column", "Its name there.", column_choice(is_category), their_name),
            media("skip_totals", "Totals among those rows", "Rows that add up the others.", once, adds),
            media("outside_is_zero", "Earlier and later dates", "Tick only if nothing ran then.", zero, self._all),
            media("source.across", "The media's dates run", "Agencies give a column to each week.", layout, self._all),
            media(
                "source.across",
                "Not read as dates",
                "Check that no week is among these.",
                staying,
                lambda: self._turned() and self._all(),
            ),
            media("source_time", "Media date", "The dates in the media file.", time_editor(), their_dates),
            media("averages", "Levels to join", AVERAGES_HELP, number_ticks(), self._may_have_levels),
            Line("join", "Each figure covers a", "The media file's period.", covers[0], self._all),
            Line("join.time", "Date in the main data", "The dates of the calls.", time_editor(), self._may_date),
            Line("join", "Each row there covers a", "The main data's period.", covers[1], our_period),
        ]

    def settled(self, before: JoinDraft, path: str) -> JoinDraft:
        join = self.draft.join
        if join.source != before.join.source:
            self.load(partial(jobs.propose_join, self.data, join, False), self._take_proposal)
        elif path == "join.sums":
            join = replace(join, averages=without(join.averages, join.sums))
        elif path == "join.averages":
            join = replace(join, sums=without(join.sums, join.averages))
        elif path == "join.by":
            pairs = matching_columns([each for each in self._ours if each.name == join.by], self._theirs)
            source_by = pairs[0][1].name if pairs else None
            # Markets that are no longer matched are added up, and not left to stop the join.
            add_rows = join.add_rows or bool(before.join.source_by and not join.by)
            join = replace(join, source_by=source_by, add_rows=add_rows)
            join = replace(join, split_by=without(join.split_columns(), [source_by or ""]) or None)
        return replace(self.draft, join=join)

    def check(self) -> None:
        join = self.draft.join
        require_time(join.source_time, "the media file's column of dates")
        require(join.sums or join.averages, "Tick the figures to join.")
        require_time(join.time, "the main data's column of dates")
        nothing_to_total = any(isinstance(step, SumPeriods) and not step.sums for step in self.steps())
        require(not nothing_to_total, "The main data have no counts. If each row is one call, count the log first.")

    def steps(self) -> tuple[Step, ...]:
        join = replace(self.draft.join, splits=self._splits())
        by, period = (join.by,) if join.by else (), self._longer_period()
        period = period if self.draft.total_first or period == self._main_period() else None
        if self._count:
            count = replace(self._count, by=tuple(dict.fromkeys((*self._count.by, *by))))
            count = replace(count, period=period, week_start=self._week_start()) if period else count
            return count, replace(join, time=count.time_name(), period=None, ends=False)
        sums, averages = likely_figures(self.columns, skip=(*time_columns(join.time), *by))
        earlier: list[Step] = []
        if self.draft.doubled and self._has_doubles():
            earlier.append(ResolveDoubled(join.time, by, self.draft.doubled, sums))
        elif not by and (group := likely_group(self.columns, join.time)):
            by, sums, averages = (group,), without(sums, [group]), without(averages, [group])
        if period:
            earlier.append(total := SumPeriods(join.time, by, period, self._week_start(), sums, averages))
            join = replace(join, time=total.time_name(), period=None, ends=False)
        return (*earlier, join)

    def _take_proposal(self, proposal: "JoinProposal") -> None:
        self._proposed, self._theirs, self._ours, self._turning = proposal
        self.revise(replace(self.draft, join=proposal.join))

    def _splits(self) -> tuple[str, ...] | None:
        """Every combination of the splitting columns' present values, so that only a new value is asked about."""
        levels = [column.levels for name in self.draft.join.split_columns() if (column := self._their(name))]
        return tuple(map(" ".join, product(*levels))) if levels else None

    def _across(self, turned: bool) -> Across | None:
        return self._turning if turned else None

    def _named(self, name: str) -> Across:
        self._turning = replace(self._turning, value=name or Across().value)
        return self._turning

    def _all(self) -> bool:
        return self.draft.show_all

    def _turned(self) -> bool:
        return self.draft.join.source.across is not None

    def _their(self, name: Time) -> ColumnSummary | None:
        return next((column for column in self._theirs if column.name == name), None)

    def _main_dates(self) -> ColumnSummary | None:
        time = self.draft.join.time
        return self.column(time) if isinstance(time, str) else None

    def _main_period(self) -> Period | None:
        dates = self._main_dates()
        return self._count.period if self._count else self.draft.join.period or (dates.period if dates else None)

    def _longer_period(self) -> Period | None:
        """The media's period, if the main data could be totalled to it, or a log counted in its weeks."""
        dates = self._their(self.draft.join.source_time)
        period = dates and dates.kind == "date" and (self.draft.join.source_period or dates.period)
        shorter = ("hour", "day", "week") if self._count else ("hour", "day")
        suits = self._main_period() in shorter and period in ("week", "month") and self.draft.join.sums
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

    def _may_have_levels(self) -> bool:
        return not self._turned() and bool(self._all() or self._proposed.averages)

    def _may_date(self) -> bool:
        return not self._count and (self._all() or not self._proposed.time)

    def _may_match(self) -> bool:
        return bool(self._all() or self._proposed.by or self.draft.join.by or self._has_doubles())

    def _has_doubles(self) -> bool:
        """More rows than the dates, and the matched column, account for."""
        dates, group = self._main_dates(), self.column(self.draft.join.by)
        slots = (dates.distinct if dates else 0) * (group.distinct if group else 1)
        return not self._count and bool(dates and (self._all() or slots < dates.rows - dates.missing))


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
