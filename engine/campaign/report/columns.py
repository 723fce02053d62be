"""The columns and cells that the campaign's tables share."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.results.formats import decimals_for
from engine.results.intervals import Interval
from engine.results.tables import Column

Row = dict[str, Any]

EXPOSURE = Column("exposure", "Exposure", "text")
EXTRA = Column("extra", "Extra counts", decimals=0)
SAME_PERIOD = Column("same_period", "In the same period", decimals=0)


def limit_columns(confidence: float, like: Column, prefix: str = "") -> tuple[Column, Column, Column]:
    """A column and its two limits. Those with a prefix are not a table's main ones, and stay out of the briefing."""
    return like, *replace(like, detail=bool(prefix)).limits(confidence, prefix)


def shown(rows: list[Row], columns: list[Column]) -> list[Row]:
    """Rows that several tables share, cut down to the columns of one."""
    return [{column.name: row[column.name] for column in columns if column.name in row} for row in rows]


def rates(extra: Interval, points: float, spent: float) -> Row:
    row = {"points": points, "spend": spent, **extra.cells("extra", "")}
    return row | extra.times(100 / points).cells("per_100") | cost_of_each(extra, spent).cells("cost")


def cost_of_each(extra: Interval, spent: float) -> Interval:
    """Where the extra counts could be none, their cost has no upper limit, and that is NaN."""
    return Interval(
        *(spent / each if each > 0 and spent > 0 else np.nan for each in (extra.value, extra.upper, extra.lower))
    )


def rate_columns(rows: list[Row], confidence: float) -> tuple[Column, ...]:
    per_100 = np.array([row.get("per_100", np.nan) for row in rows], float)
    column = Column("per_100", "Per 100 of the exposure", decimals=decimals_for(per_100 / 10, 1))
    return () if np.isnan(per_100).all() else limit_columns(confidence, column, "per_100_")


def cost_columns(confidence: float) -> tuple[Column, ...]:
    cost = Column("cost", "Cost per extra count")
    return Column("spend", "Spent", decimals=0), cost, *cost.limits(confidence, "cost_")
