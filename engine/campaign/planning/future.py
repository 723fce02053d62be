"""The series run on into the periods to forecast, with whatever is planned for them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from engine.campaign.inputs.building import place_series
from engine.campaign.inputs.row_periods import place_rows
from engine.campaign.inputs.series import Series
from engine.common.arrays import Flags
from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.recipe.counts import MOST_FORECAST_PERIODS, Counts
from engine.text.phrases import counted, listed

SETTING = "counts.forecast"


@dataclass(frozen=True, eq=False)
class Future:
    """`series` runs to the forecast's end. `last` is the position of the last count on its calendar."""

    series: Series
    last: int
    periods: int
    planned: dict[str, int]  # For each column of activity: how many periods its plan runs for.
    unknown: tuple[str, ...]  # Columns whose future cannot be guessed, and which the forecast does without.

    @cached_property
    def ahead(self) -> Flags:
        """Among the open periods."""
        return self.series.positions > self.last

    def is_untried(self, name: str) -> bool:
        """Whether any week of the plan, or any longer period, is heavier than all that have run."""
        values = self.series.exposures[name].values[: self.last + 1 + self.periods]
        weeks = np.convolve(values, np.ones(self.series.calendar.per_week))[: len(values)].round(6)
        return bool(weeks[self.last + 1 :].max() > weeks[: self.last + 1].max())


def future_of(dataset: Dataset, past: Series, settings: Counts, periods: int) -> Future:
    """`dataset` has any planned rows, and `past` is the series as it was analysed."""
    _, rows, positions = place_rows(dataset, settings.time)
    # The series leaves off any last zeros on days when the service is shut, but they are not to come.
    last = int(positions[dataset.numbers(settings.count, SETTING)[rows] == 0].max(initial=past.positions[-1]))
    period, most = past.calendar.period, min((last - int(past.positions[0]) + 1) // 2, MOST_FORECAST_PERIODS)
    if not 1 <= periods <= most:
        message = f"This series can be forecast for 1 to {counted(most, period)}. Choose a number in that range."
        raise InputError("bad_horizon", message, SETTING)
    series = place_series(dataset, structs.replace(settings, spend={}), until=last + periods).series
    if series.positions[-1] <= last:
        raise InputError("closed_future", f"The service is closed in every {period} to forecast. Choose more.", SETTING)
    planned = {name: _planned_periods(name, series, last) for name in settings.exposures}
    drifting = [name for name in settings.exposures if past.exposures[name].is_always_on and not planned[name]]
    controls, unknown = dict(series.controls), []
    for name in (name for name in settings.controls if name not in past.steps):
        given = positions[~np.isnan(dataset.numbers(name, SETTING)[rows])]
        missing = (series.positions > last) & ~np.isin(series.positions, given)
        if np.isin(past.controls[name], (0, 1)).all():  # A mark for unusual periods, of which no more are known.
            controls[name] = np.where(missing, np.median(past.controls[name]).round(), controls[name])
        elif missing.any():
            unknown.append(name)
    series = replace(
        series,
        exposures={name: each for name, each in series.exposures.items() if name not in drifting},
        controls={name: values for name, values in controls.items() if name not in unknown},
    )
    planned = {name: count for name, count in planned.items() if name not in drifting}
    return Future(series, last, periods, planned, (*drifting, *unknown))


def _planned_periods(name: str, series: Series, last: int) -> int:
    known, coming = series.exposures[name].known, series.positions[series.positions > last]
    end = int(np.flatnonzero(known)[-1])
    if len(gaps := coming[~known[coming] & (coming < end)]):
        raise InputError(
            "plan_gaps",
            f'The plan for "{name}" has no figure for {counted(len(gaps), series.calendar.period)} '
            f"({listed(map(series.calendar.label, gaps))}), but goes on afterwards. Fill in what will run, with 0 for "
            "none.",
            SETTING,
        )
    return max(end - last, 0)
