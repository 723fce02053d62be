"""A survey's time points, which the code calls waves."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Floats, Integers
from engine.common.factorising import factorised
from engine.common.problems import InputError
from engine.recipe.survey import Moment
from engine.results.decimal_years import dates_from_years, years_from_dates
from engine.results.tables import Column
from engine.text.phrases import quoted
from engine.timing.calendar import Calendar, read_moment
from engine.timing.years import FIRST_YEAR, LAST_YEAR, span_of

MOST_WAVES = 5000
SAME_TIME = 1e-9  # of the whole span
_MOST_DAYS, _MOST_PERIODS, _PARTS = 120, 500, 50


@dataclass(frozen=True, eq=False)
class Timeline:
    times: Floats  # distinct and sorted
    kind: Literal["time", "month", "day"]
    labels: tuple[tuple[float, str], ...] = ()  # The user's own, as for spans of years.

    @classmethod
    def of(cls, moments: NDArray[Any]) -> tuple["Timeline", Integers]:
        """The timeline of numbers or dates, and each one's wave (-1 if it is missing)."""
        codes, distinct = factorised(moments)
        kind: Literal["time", "month", "day"] = "time"
        if distinct.dtype.kind == "M":
            days = np.unique(distinct.astype("datetime64[D]"))
            months = Calendar.of(days).unit == "M" and np.diff(Calendar("M").number(days)).all()
            kind = "month" if months else "day"
            distinct = years_from_dates(distinct, monthly=kind == "month")
        times, waves = np.unique(distinct, return_inverse=True)
        if len(times) > MOST_WAVES:  # No curve can tell such close times apart.
            step = (times[-1] - times[0]) / (MOST_WAVES - 1)
            times, waves = np.unique(times[0] + step * np.rint((distinct - times[0]) / step), return_inverse=True)
        return cls(times, kind), np.append(waves, -1).astype(np.int16).take(codes)

    def __len__(self) -> int:
        return len(self.times)

    @property
    def span(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def unit(self) -> str:
        in_years = self.kind != "time" or (self.times[0] >= FIRST_YEAR and self.times[-1] <= LAST_YEAR)
        return "year" if in_years else "unit of time"

    @property
    def year(self) -> float:
        """Its length on this timeline. Where times are not years, the usual gap between waves stands for one."""
        return 1.0 if self.unit == "year" else float(np.median(np.diff(self.times)))

    def column(self, name: str = "time", title: str = "Time") -> Column:
        return Column(name, title, self.kind, labels=self.labels)

    def label(self, time: float) -> str:
        if self.kind == "time":
            return dict(self.labels).get(time) or f"{time:.10g}"
        date = dates_from_years(np.array([time]), monthly=self.kind == "month")[0].item()
        return f"{date:%B %Y}" if self.kind == "month" else f"{date.day} {date:%B %Y}"

    def overlap(self) -> Floats:
        """Times by times: the correlation of averages over spans that share years, as "2016-18" and "2017-19" do.

        A span of two years shares none, since "2016-17" is as a rule one financial or school year.
        """
        labels = dict(self.labels)
        first, last = np.array([span_of(labels.get(time, "")) for time in self.times.tolist()], float).T
        shared = np.maximum(np.minimum.outer(last, last) - np.maximum.outer(first, first) + 1, 0)
        years = shared.diagonal()
        return shared / np.sqrt(np.outer(years, years)) if (years > 2).all() else np.eye(len(self))

    def shown(self, most: int) -> Integers:
        """Every wave, or `most` of them, evenly spread and with both ends."""
        return np.rint(np.linspace(0, len(self) - 1, min(most, len(self)))).astype(int)

    def periods(self) -> tuple["Timeline", Integers]:
        """Spans long enough for a direct estimate, and each wave's span. Daily interviews are pooled into months."""
        if self.kind == "day" and len(self) > _MOST_DAYS:
            return Timeline.of(dates_from_years(self.times, monthly=False).astype("datetime64[M]"))
        if self.kind == "time" and len(self) > _MOST_PERIODS:
            part = np.minimum((self.times - self.times[0]) / self.span * _PARTS // 1, _PARTS - 1)
            return Timeline.of(self.times[0] + (part + 0.5) * self.span / _PARTS)
        return self, np.arange(len(self))

    def read(self, moment: Moment) -> float:
        """A recipe's number or ISO date on this timeline's scale, or NaN."""
        try:
            return {label: time for time, label in self.labels}.get(str(moment)) or float(moment)
        except ValueError:
            date = np.array([read_moment(str(moment))], "datetime64[D]")
            return float(years_from_dates(date, monthly=self.kind != "day")[0])

    def find(self, moment: Moment, setting: str) -> float:
        """As `read`, but within the data, since curves are never extended beyond them."""
        time, slack = self.read(moment), SAME_TIME * self.span
        if not self.times[0] - slack <= time <= self.times[-1] + slack:
            raise InputError(
                "time_outside_data",
                f'"{moment}" is not a time within the data, which run from {self.label(self.times[0])} to '
                f"{self.label(self.times[-1])}. Give a number, or a date such as 2020-01-31, between those.",
                setting,
            )
        return time

    def steps(self, moments: tuple[Moment, ...]) -> tuple[float, ...]:
        """A time just before each new survey method's first moment."""
        steps = sorted({self.find(step, "survey.steps") - 2 * SAME_TIME * self.span for step in moments})
        if steps and steps[0] <= self.times[0]:
            message = "No data come before the change of method. Give a later time, or remove it."
            raise InputError("step_at_start", message, "survey.steps")
        return tuple(steps)

    def refuse_stray(self, sizes: Floats) -> None:
        """A code for "unknown", such as the year 9999, would squeeze the real waves into one corner of every curve."""
        times, shares = self.times, sizes / sizes.sum()
        stray = (times < FIRST_YEAR) | (times > LAST_YEAR)
        if shares @ stray > 0.5:  # These are not years.
            stray[:] = False
        gaps = np.diff(times)
        if not stray.any() and len(times) > 3 and gaps.max() > 0.85 * self.span:
            late = times > times[gaps.argmax()]
            stray = late if shares @ late < 0.05 else ~late if shares @ late > 0.95 else stray
        if stray.any():
            raise InputError(
                "stray_time",
                f"Some rows' time, {quoted(map(self.label, times[stray]))}, is far from all the others. If it is a "
                "slip or a code for unknown, mark it as missing or filter it out on the Prepare page.",
                "survey.time",
            )


def calendar_years(times: Floats) -> Floats:
    return np.floor(times + SAME_TIME)
