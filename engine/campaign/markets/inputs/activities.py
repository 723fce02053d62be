"""Reads exposures, controls and events for each market."""

from dataclasses import replace

import numpy as np

from engine.campaign.inputs.building import event_periods, refuse_doubtful_blanks, spending
from engine.campaign.inputs.series import interpolated, spanned, usual_dose
from engine.campaign.markets.inputs.grid import Grid
from engine.campaign.markets.inputs.panel import Activity, Doses
from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.recipe.counts import Counts, Event
from engine.text.vocabulary import unit_named

_PER_HEAD_UNITS = ("rating points", "spots")
_MOST_DOSE = 5  # a market's usual dose per head, over that of the middle market


def read_exposures(grid: Grid, settings: Counts, counts: Floats, audiences: Floats) -> dict[str, Activity]:
    found = {name: _advertising(grid, name, counts, audiences) for name in settings.exposures}
    found |= {event.name: _event(grid, event, settings) for event in settings.events if event.exposure}
    for name, amount in settings.spend.items():
        found[name] = replace(found[name], spend=_spend(grid, found[name], amount, audiences))
    return found


def read_controls(grid: Grid, settings: Counts) -> dict[str, Activity]:
    found = {}
    for name in settings.controls:
        values = grid.numbers(name, "counts.controls")
        _refuse_blank_markets(grid, name, values, "counts.controls")
        found[name] = Activity(_filled(values), ~np.isnan(values), None)
    return found | {event.name: _event(grid, event, settings) for event in settings.events if not event.exposure}


def read_populations(grid: Grid, name: str | None) -> tuple[Floats, Floats]:
    """As they were read, and with their gaps filled in."""
    if not name:
        return np.ones(grid.present.shape), np.ones(grid.present.shape)
    values = grid.numbers(name, "counts.population")
    grid.refuse(values <= 0, name, "is zero or negative, which a population cannot be,", "counts.population")
    _refuse_blank_markets(grid, name, values, "counts.population")
    return values, _filled(values)


def _filled(values: Floats) -> Floats:
    return np.column_stack([interpolated(each) for each in values.T])


def _refuse_blank_markets(grid: Grid, name: str, values: Floats, setting: str) -> None:
    if (blank := np.isnan(values).all(axis=0)).any():
        message = f'"{name}" is blank throughout for "{grid.markets[blank.argmax()]}". Fill it in, or filter that out.'
        raise InputError("blank_market", message, setting)


def _advertising(grid: Grid, name: str, counts: Floats, audiences: Floats) -> Activity:
    """A market that the media plan does not mention had none."""
    values = grid.numbers(name, "counts.exposures")
    values[:, np.isnan(values).all(axis=0)] = 0
    for own, own_counts in zip(values.T, counts.T, strict=True):
        refuse_doubtful_blanks(name, own, own_counts, grid.calendar)
    known = ~np.isnan(values)
    amounts = _filled(values)
    if len(levels := np.unique(values[known])) == 2:
        off = 0 if 0 in levels else np.quantile(amounts[0], 0.5, method="lower")
        on = 1.0 * (np.abs(amounts - off) > np.ptp(levels) / 2)
        # Codes such as 1 and 2, or a lasting change such as a tax rise. Flights of one weight keep their amount.
        amounts = on if off or (np.diff(on, axis=0) >= 0).all() else amounts
    switched = Doses(amounts, known).is_switch
    held = Activity(amounts.round() if switched else amounts, known, None)
    if not (held.is_step or held.doses.is_always_on):
        held = replace(held, amounts=held.amounts * np.column_stack([spanned(each) for each in known.T]))
    if switched or not held.reached.any() or not _is_volume(name, held, audiences):
        return held
    # A market with very few counts would seem to have had a vast dose, which would set the scale for all the others.
    usual = np.array([usual_dose(each) for each in held.amounts.T]) * held.reached
    typical = np.quantile((usual / audiences)[held.reached], 0.5, method="lower")
    return replace(held, audiences=np.maximum(audiences, np.abs(usual / typical) / _MOST_DOSE))


def _is_volume(name: str, activity: Activity, audiences: Floats) -> bool:
    """By the unit in its name, or else because its amounts grow with the markets' sizes."""
    if unit := unit_named(name):
        return unit not in _PER_HEAD_UNITS
    if activity.doses.is_signed:
        return False
    usual = np.log([usual_dose(each) for each in activity.amounts.T[activity.reached]])
    return len(usual) > 1 and bool(np.var(usual - np.log(audiences[activity.reached])) < np.var(usual))


def _event(grid: Grid, event: Event, settings: Counts) -> Activity:
    assert settings.markets
    chosen = [grid.dataset.find_level(settings.markets, market, "counts.events") for market in event.markets]
    applies = np.isin(grid.markets, chosen or grid.markets)
    if not applies.any():
        message = f'None of the markets of "{event.name}" is among the rows in use. Choose others, or remove it.'
        raise InputError("idle_event", message, "counts.events")
    return Activity(np.outer(event_periods(grid.calendar, event), applies), np.ones_like(grid.present), None)


def _spend(grid: Grid, activity: Activity, amount: str | float, audiences: Floats) -> Floats:
    """A total is shared out by the number of people reached."""
    if not isinstance(amount, str):
        reached = activity.doses.values * audiences
        return np.reshape(np.asarray(spending(grid.sheet(0), amount, reached.ravel())), reached.shape)
    spend = grid.numbers(amount, "counts.spend")
    unpriced = np.isnan(spend).all(axis=0)
    fault = "is blank while its activity ran (write 0 if it was free)"
    grid.refuse(unpriced & (activity.amounts != 0) & grid.present, amount, fault, "counts.spend")
    exposure = np.where(activity.known, activity.amounts, np.nan)
    for place in np.flatnonzero(~unpriced).tolist():
        spend[:, place] = spending(grid.sheet(place), amount, exposure[:, place])
    return np.nan_to_num(spend)
