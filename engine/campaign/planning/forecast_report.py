"""The forecast in words, tables and charts, with its record in the past."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from engine.campaign.planning.backtest import Backtest
from engine.campaign.planning.chapter import Chapter
from engine.campaign.planning.forecast import Forecasts, Prediction
from engine.campaign.planning.future import SETTING, Future
from engine.campaign.report.wording import Row, Wording, limits
from engine.common.arrays import Flags, Floats
from engine.common.problems import Note
from engine.results.figures import Figure, Layer
from engine.results.formats import decimals_for, texts
from engine.results.intervals import Interval
from engine.results.names import capitalised
from engine.results.report import KeyNumber
from engine.results.tables import Column, Table
from engine.text.phrases import confidence_label, counted, listed

_LEAD_IN, _SHORTEST_LEAD_IN = 2, 26  # Drawn before the forecast: times its own length, and periods.
_TOO_MANY_MISSES, _FEWEST_MISSES = 3, 4  # times the share that the intervals allow, and periods
_LIMITS = ("lower", "upper")
_METHODS = (
    "The forecast is from a multiplicative model with the same calendar and activity terms, a level that moves as a "
    "random walk, and correlated errors, fitted to at most the last five years. Its intervals are for the counts "
    "themselves. Each backtest refitted it to the counts before its own date, with the activity that then ran as the "
    "plan."
)


def forecast_chapter(future: Future, forecasts: Forecasts, words: Wording) -> Chapter:
    coming = _Coming(future, forecasts.coming, words)
    record = _Record([Backtest.of(future.series, each, words.confidence) for each in forecasts.backtests], coming)
    findings = (coming.answer(), coming.busiest(), " ".join(coming.assumptions()), record.sentence())
    return Chapter(
        "Forecast",
        tuple(filter(None, findings)),
        (*coming.tables(), *record.tables()),
        (coming.figure(), *record.figures()),
        key_tables=("forecast_total",),
        key_numbers=(*coming.key_numbers(), *record.key_numbers()),
        notes=tuple(record.notes()),
        methods=_METHODS,
    )


@dataclass(frozen=True, eq=False)
class _Coming:
    future: Future
    prediction: Prediction
    words: Wording

    @property
    def period(self) -> str:
        return self.future.series.calendar.period

    @property
    def length(self) -> str:
        return counted(self.future.periods, self.period) if self.future.periods > 1 else self.period

    @cached_property
    def positions(self) -> range:
        return range(self.future.last + 1, self.future.last + 1 + self.future.periods)

    @cached_property
    def total(self) -> Interval:
        return self.prediction.intervals(self.words.confidence)[1]

    @cached_property
    def each(self) -> Interval:
        return self.prediction.intervals(self.words.confidence)[0].map(self._with_closed_periods)

    @cached_property
    def decimals(self) -> int:
        return min(decimals_for([self.prediction.each.means.mean()]), 4)

    @cached_property
    def is_advertised(self) -> bool:
        exposures = self.future.series.exposures.values()
        return any(each.comes_in_bursts and each.values[self.positions].any() for each in exposures)

    def _with_closed_periods(self, values: Floats) -> Floats:
        spread = np.zeros(self.future.periods)
        spread[self.future.series.positions[self.prediction.rows] - self.positions[0]] = values
        return spread

    def when(self, position: int) -> str:
        calendar = self.future.series.calendar
        if calendar.unit == "M":
            form = "%Y" if calendar.per_year <= 1 else "%B %Y"
            return str(calendar.labels[position].astype("M8[D]").item().strftime(form))
        return texts(calendar.column(), calendar.labels[[position]].astype(float if not calendar.unit else "M8[s]"))[0]

    def answer(self) -> str:
        start = self.future.series.calendar.dated_by_end * "that ending " + self.when(self.positions[0])
        return (
            f"Expect about {self.total.texts().value} {self.words.noun} ({limits(self.total)}) in the {self.length} "
            f"from {start}."
        )

    def _peak(self) -> tuple[str, Interval]:
        place = int(self.each.value.argmax())
        peak = self.each.map(lambda values: f"{values[place]:,.{self.decimals}f}")
        return self.when(self.positions[place]), peak

    def busiest(self) -> str:
        if self.future.periods == 1:
            return ""
        when, peak = self._peak()
        return (
            f"The busiest {self.period} is expected to be that of {when}, with about {peak.value} {self.words.noun}. "
            f"Be ready for up to {peak.upper}."
        )

    def assumptions(self) -> Iterator[str]:
        future, words = self.future, self.words
        if self.is_advertised:
            without = self.total._replace(value=self.prediction.unadvertised.sum()).texts().value
            yield f"This takes the planned activity to run. With none, expect about {without}."
        if heavier := [words.names.within(name) for name in future.planned if future.is_untried(name)]:
            yield f"The plan for {listed(heavier, 20)} goes beyond any dose that has run, so it is partly a guess."
        unplanned: dict[tuple[int, bool], list[str]] = {}
        for name, periods in future.planned.items():
            exposure = future.series.exposures[name]
            if periods < future.periods and not (exposure.is_step and exposure.is_switch):  # A policy needs no plan.
                stops = not exposure.values[self.positions[-1]]
                unplanned.setdefault((periods, stops), []).append(words.names.within(name))
        for (periods, stops), names in unplanned.items():
            beyond = f" after {self.when(future.last + periods)}" if periods else ""
            then = "none is taken to run" if stops else "the last figure is taken to hold"
            yield f"The data have no plan for {listed(names, 20)}{beyond}, so {then}."
        if future.unknown:
            yield f"The future of {listed(map(words.names.within, future.unknown), 20)} is not given, and is not used."

    def key_numbers(self) -> Iterator[KeyNumber]:
        noun = capitalised(self.words.noun)
        yield KeyNumber(f"{noun} in the next {self.length}", self.total.texts().value, limits(self.total))
        if self.future.periods > 1:
            when, peak = self._peak()
            yield KeyNumber(f"Busiest {self.period}", peak.value, f"{peak.lower} to {peak.upper}; {when}")

    def expected_columns(self) -> tuple[Column, ...]:
        return self.words.with_limits(Column("expected", f"Expected {self.words.noun}", decimals=self.decimals))

    def observed_column(self) -> Column:
        return Column("observed", f"Real {self.words.noun}", decimals=0 if self.prediction.whole else self.decimals)

    def tables(self) -> Iterator[Table]:
        series, noun, labels = self.future.series, self.words.noun, self.future.series.calendar.labels
        footnote = f"Intervals are for the {noun} themselves, and not only for their expected number."
        total = {"start": labels[self.positions[0]], "end": labels[self.positions[-1]]}
        columns = [*self.words.span_columns(), *self.expected_columns()]
        rows = [total | self.total.cells("expected", "")]
        yield Table.of("forecast_total", f"Forecast of all {noun}", "answers", columns, rows, [footnote])

        block: Row = {"time": labels[self.positions], **self.each.cells("expected", "")}
        columns = [series.calendar.column(), *self.expected_columns()]
        if self.is_advertised:
            block["without"] = self._with_closed_periods(self.prediction.unadvertised)
            columns.append(Column("without", "With no more activity", decimals=self.decimals))
        for number, name in enumerate(self.future.planned, 1):
            block[f"exposure_{number}"] = series.exposures[name].values[self.positions]
            columns.append(Column(f"exposure_{number}", self.words.names.column(name), decimals=1, detail=True))
        yield Table.of("forecast", f"Forecast by {self.period}", "answers", columns, [block], [footnote])

        first = max(self.future.last + 1 - max(_LEAD_IN * self.future.periods, _SHORTEST_LEAD_IN), series.positions[0])
        counts = np.zeros(series.calendar.length)
        counts[series.positions] = series.counts
        block = {"time": labels[first : self.positions[0]], "observed": counts[first : self.positions[0]]}
        columns = [series.calendar.column(), self.observed_column()]
        yield Table.of("before_forecast", f"{capitalised(noun)} before the forecast", "description", columns, [block])

    def figure(self) -> Figure:
        mark: Literal["line", "points"] = "line" if self.future.periods > 1 else "points"
        layers = [Layer("line", "before_forecast", "time", "observed", "Real")]
        layers.append(Layer(mark, "forecast", "time", "expected", "Forecast", _LIMITS))
        if self.is_advertised and mark == "line":
            layers.append(Layer("dashed", "forecast", "time", "without", "With no more activity"))
        return Figure(
            "forecast",
            f"About {self.total.texts().value} {self.words.noun} in the next {self.length}",
            "answers",
            f"The real {self.words.noun}, and then the forecast. Its interval is for each {self.period}'s own count.",
            "",
            "",
            tuple(layers),
            key=True,
            subtitle=f"{capitalised(self.words.noun)} per {self.period}",
            zero=True,
            every_value=True,
        )


@dataclass(frozen=True, eq=False)
class _Record:
    backtests: Sequence[Backtest]
    coming: _Coming

    @cached_property
    def held(self) -> Flags:
        return np.concatenate([np.zeros(0, bool), *(each.held for each in self.backtests)])

    @cached_property
    def errors(self) -> tuple[str, str]:
        """The mean absolute errors of the forecast and of repeating the last count."""
        own = np.concatenate([each.errors for each in self.backtests]).mean()
        repeating = np.concatenate([each.errors_of_repeating for each in self.backtests]).mean()
        decimals = min(decimals_for([own]), 4)
        return f"{own:,.{decimals}f}", f"{repeating:,.{decimals}f}"

    @property
    def rule(self) -> str:
        return "repeating the last " + (
            "week" if self.coming.future.series.calendar.has_weekdays else self.coming.period
        )

    def sentence(self) -> str:
        if not self.backtests:
            return "The series, or its time with the activity, is too short to try this forecast on its past."
        words, period = self.coming.words, self.coming.period
        return (
            f"Made from {counted(len(self.backtests), 'earlier date')}, the same forecast missed by {self.errors[0]} "
            f"{words.noun} per {period} on average, where {self.rule} missed by {self.errors[1]}. Its "
            f"{confidence_label(words.confidence)} intervals held {self.held.sum():,} of "
            f"{counted(len(self.held), period)}."
        )

    def key_numbers(self) -> Iterator[KeyNumber]:
        if self.backtests:
            detail = f"Per {self.coming.period}; {self.errors[1]} by {self.rule}"
            yield KeyNumber("Usual miss in the past", self.errors[0], detail)

    def notes(self) -> Iterator[Note]:
        misses, allowed = int((~self.held).sum()), (1 - self.coming.words.confidence) * len(self.held)
        if misses >= max(_TOO_MANY_MISSES * allowed, _FEWEST_MISSES):
            tried = counted(len(self.held), self.coming.period)
            caveat = f"In the past, the forecast's intervals missed {misses:,} of {tried}."
            message = f"{caveat} Allow a wider margin, or add the events or holidays that moved the counts then."
            yield Note("forecast_misses", message, SETTING, "warning", caveat=caveat)

    def tables(self) -> Iterator[Table]:
        if not self.backtests:
            return
        coming, calendar = self.coming, self.coming.future.series.calendar
        counts = [coming.observed_column(), *coming.expected_columns()]
        rows: list[Row] = [
            {
                "start": calendar.labels[each.positions[0]],
                "end": calendar.labels[each.positions[-1]],
                "observed": each.observed.sum(),
                **each.total.cells("expected", ""),
                "error": each.errors.mean(),
                "error_of_repeating": each.errors_of_repeating.mean(),
                "held": each.held.mean(),
            }
            for each in self.backtests
        ]
        columns = [
            *coming.words.span_columns(),
            *counts,
            Column("error", f"Usual miss per {coming.period}", decimals=coming.decimals + 1),
            Column("error_of_repeating", f"The same, by {self.rule}", decimals=coming.decimals + 1),
            Column("held", f"{coming.period.capitalize()}s within the interval", "percent", 0),
        ]
        footnote = "Each forecast knew only the earlier counts, and the activity that went on to run."
        yield Table.of("backtest", "The same forecast, from earlier dates", "answers", columns, rows, [footnote])
        rows = [
            {"time": calendar.labels[each.positions], "observed": each.observed, **each.each.cells("expected", "")}
            for each in self.backtests
        ]
        columns = [calendar.column(), *counts]
        yield Table.of("backtest_periods", f"Earlier forecasts by {coming.period}", "checks", columns, rows, [footnote])

    def figures(self) -> Iterator[Figure]:
        if len(self.held) < 2:
            return
        coming = self.coming
        yield Figure(
            "backtest",
            f"Earlier forecasts held {self.held.sum():,} of {counted(len(self.held), coming.period)}",
            "answers",
            f"Dots are the real {coming.words.noun}. The line is the forecast, made afresh every {coming.length}.",
            "",
            "",
            (
                Layer("line", "backtest_periods", "time", "expected", limits=_LIMITS),
                Layer("points", "backtest_periods", "time", "observed"),
            ),
            subtitle=f"{capitalised(coming.words.noun)} per {coming.period}",
            zero=True,
        )
