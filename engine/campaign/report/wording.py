"""The user's words for a campaign's counts, activities and money: in sentences, and as the columns of tables."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.campaign.inputs.series import Series
from engine.campaign.model.targets import Target
from engine.results.formats import decimals_for
from engine.results.intervals import Interval
from engine.results.names import Names, capitalised
from engine.results.tables import Column
from engine.text.phrases import listed

Row = dict[str, Any]

EXPOSURE = Column("exposure", "Activity", "text", named="columns")
_NUMBERS = dict(enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine"), 2))
_MOST_NAME_WORDS = 7  # A longer list of names would crowd the answer out of its sentence.


@dataclass(frozen=True, eq=False)
class Wording:
    series: Series
    names: Names
    count: str
    confidence: float

    @property
    def noun(self) -> str:
        return self.names.noun(self.names.within(self.count))

    def subject(self, target: Target) -> str:
        """For the middle of a sentence."""
        named = listed(map(self._one, target.names), 20)
        exposures = [self.series.exposures[name] for name in target.names]
        if len(exposures) == len(self.series.exposures) > 1 and all(each.comes_in_bursts for each in exposures):
            return "the campaign"
        if len(exposures) == 1 or len(named.split()) <= _MOST_NAME_WORDS:
            return named
        number = _NUMBERS.get(len(exposures), len(exposures))
        return f"the {number} {'policies' if all(each.is_step for each in exposures) else 'activities'}"

    def _one(self, name: str) -> str:
        """A step's column is often named as in after_tax_increase, which is "the tax increase"."""
        if not self.series.exposures[name].is_step or name in self.names.words.columns:
            return self.names.within(name)
        if re.fullmatch(r"[A-Z]\w+ \d+", name):  # As in "Proposition 99".
            return name
        subject = re.sub(r"^(?:after|post|since|the) (?:the )?", "", self.names.within(name))
        return "the treatment" if subject == "treated" else f"the {subject}"

    def label(self, target: Target) -> str:
        """For a table's row."""
        if len(target.names) == 1:
            return self.names.column(target.label)
        return capitalised(f"{listed(map(self.names.within, target.names), 20) if target.together else 'all'} together")

    def money(self, cost: Interval) -> tuple[str, str]:
        """The estimate, and its limits."""
        value, lower, upper = cost.texts(self.names.money)
        return value, f"{lower} or more" if np.isnan(cost.upper) else f"{lower} to {upper}"

    def with_limits(self, like: Column, prefix: str = "") -> tuple[Column, Column, Column]:
        return like.with_limits(self.confidence, prefix)

    def span_columns(self) -> tuple[Column, Column]:
        calendar = self.series.calendar
        return calendar.column("start", f"First {calendar.period}"), calendar.column("end", f"Last {calendar.period}")

    def extra_columns(self) -> tuple[Column, Column, Column]:
        return self.with_limits(Column("extra", f"Extra {self.noun}", decimals=0))

    def same_period_columns(self) -> tuple[Column, Column, Column]:
        column = Column("same_period", f"In the same {self.series.calendar.period}", decimals=0, detail=True)
        return self.with_limits(column, "same_period_")

    def rate_columns(self, rows: list[Row]) -> tuple[Column, ...]:
        per_100 = np.array([row.get("per_100", np.nan) for row in rows], float)
        column = Column("per_100", "Per 100 of the activity", decimals=decimals_for(per_100 / 10, 1))
        return () if np.isnan(per_100).all() else self.with_limits(column, "per_100_")

    def cost_columns(self, following: bool = False) -> tuple[Column, ...]:
        cost = Column("cost", "Cost of each", unit=self.names.words.currency)
        columns = (replace(cost, name="spend", title="Spent", decimals=0), *self.with_limits(cost, "cost_"))
        next_cost = replace(cost, name="next_cost", title="Cost of the next one")
        return (*columns, *self.with_limits(next_cost, "next_cost_")) if following else columns


def limits(interval: Interval, unit: str = "") -> str:
    _, lower, upper = interval.texts()
    return f"{lower}{unit} to {upper}{unit}"


def either_way(interval: Interval, unit: str = "") -> Interval:
    """As in "120 fewer" and "900 more"."""
    return interval.texts(lambda text: f"{text.lstrip('-')}{unit} {'fewer' if text.startswith('-') else 'more'}")


def shown(rows: list[Row], columns: list[Column]) -> list[Row]:
    """Rows that several tables share, cut down to the columns of one."""
    return [{column.name: row[column.name] for column in columns if column.name in row} for row in rows]


def rates(extra: Interval, points: float, spent: float) -> Row:
    row = {"points": points, "spend": spent, **extra.cells("extra", "")}
    return row | extra.times(100 / points).cells("per_100") | cost_of_each(extra, spent).cells("cost")


def cost_of_each(extra: Interval, spent: float) -> Interval:
    """Where the extra counts could be none, their cost has no upper limit, and that is NaN."""
    ends = extra.value, extra.upper, extra.lower
    return Interval(*(spent / each if each > 0 and spent > 0 else np.nan for each in ends))
