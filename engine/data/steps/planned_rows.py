"""Rows for the periods that a joined file has planned, after the main data end. Only a forecast has them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from engine.common.arrays import Dates, Flags
from engine.data.dataset import Dataset
from engine.data.provenance import in_periods
from engine.data.steps.dated_rows import DatedRows
from engine.data.variable import Variable
from engine.recipe.base import time_columns
from engine.recipe.counts import MOST_FORECAST_PERIODS
from engine.recipe.data import Join
from engine.recipe.steps import Period
from engine.text.numbers import parse_numbers
from engine.timing.calendar import Calendar
from engine.timing.years import DAY

_MOST_ROWS = 1_000_000


def with_planned_rows(main: DatedRows, step: Join, period: Period, plan_ends: Dates) -> Dataset:
    """Each group's last rows are repeated for every later period, with their labels and none of their figures."""
    latest = pd.Series(main.times).groupby(main.groups).transform("max").to_numpy()
    last_rows, last_times = main.rows[main.times == latest], main.times[main.times == latest]
    calendar = Calendar.every(period)
    beyond = int(calendar.number(plan_ends).max() - calendar.number(last_times).min()) + 1
    steps = np.arange(1, min(beyond, MOST_FORECAST_PERIODS, _MOST_ROWS // len(last_rows)) + 1)[:, None]
    times = last_times + 7 * steps * DAY if period == "week" else calendar.start(calendar.number(last_times) + steps)
    rows = np.concatenate([main.rows, np.tile(last_rows, len(steps))])
    times = np.concatenate([main.times, times.ravel().astype(main.times.dtype)])
    dataset, added = main.dataset.of_rows(rows, "Planned"), np.arange(len(rows)) >= len(main.rows)
    by = step.by and dataset.spelling(step.by)
    variables = {
        name: each if name == by or _is_label(each) else replace(each.blanked(added), suppressed=_before(each, added))
        for name, each in dataset.variables.items()
    }
    dataset = replace(dataset, variables=variables, origins=in_periods(period, times))
    return dataset.with_variable(time_columns(step.time)[0], Variable(times))


def plan_within(dataset: Dataset, by: str) -> Dataset:
    """With the plan cut down to the values of `by` that its kept rows have."""
    if dataset.with_plan is None:
        return dataset
    own = dataset.categories(by, "")[dataset.keep].unique()
    return replace(dataset, with_plan=dataset.with_plan.restricted(dataset.with_plan.categories(by, "").isin(own), ""))


def _is_label(variable: Variable) -> bool:
    return variable.kind == "text" and bool(np.isnan(parse_numbers(variable.texts)).all())


def _before(variable: Variable, added: Flags) -> Flags | None:
    return None if variable.suppressed is None else variable.suppressed & ~added
