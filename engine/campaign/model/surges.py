"""Surges that are sharper than any season: at the turn of the year, and on the dates of a campaign's main flights.

Columns are made day by day, in shares of the level, and then averaged over each period.
"""

from collections.abc import Iterator

import numpy as np

from engine.campaign.inputs.series import Series
from engine.campaign.model.design import Term
from engine.campaign.model.priors import Prior, absent, independent
from engine.common.arrays import Dates, Flags, Floats, Integers
from engine.common.stretches import runs
from engine.timing.calendar import DAYS, Calendar

_YEAR = 365
_NEW_YEAR_FADES = (7, 28)
_CHANCE, _SIZE = 0.4, 0.3
_MOST_YEARS = 0.6
_LEAST_SHARE = 0.2  # of the days on air. A surge under a smaller stretch is outweighed by the other flights.
_FEWEST_PERIODS = 3  # Fewer have no shape by which to tell a surge from the flight.
_FADE_DAYS, _EARLY_DAYS = 12, 5
_HUMPS = (0.1, 0.3), (0.5, 0.2), (0.9, 0.3)  # The centre and width of each, as shares of the stretch.


def surge_terms(series: Series) -> Iterator[Term]:
    calendar = series.calendar
    if not calendar.per_year >= 4:  # Numbered periods have no year.
        return
    edges = DAYS.number(calendar.edges)
    numbers = np.arange(edges[0], max(edges[-1], edges[-2] + 1))
    days, periods = numbers.astype("datetime64[D]"), edges[:-1].searchsorted(numbers, "right") - 1

    def by_period(daily: Floats) -> Floats:
        means = np.add.reduceat(daily, edges[:-1] - edges[0]) / np.diff(edges).clip(1)[:, None]
        return means[series.positions]

    if (turn := by_period(_turn_of_the_year(days))).max() > 0.2:
        priors = independent("present", 0.6, np.ones(turn.shape[1]), (0.15, 0.5))
        yield Term("New Year", "new_year", turn, priors=[absent(0.4, turn.shape[1]), *priors])
    doses = [each.values for each in series.exposures.values() if not (each.is_step or each.is_signed)]
    on_air = np.any([np.zeros(calendar.length, bool), *(each > each.mean() for each in doses)], axis=0)[periods]
    if stretches := list(_under_main_flights(_day_of_year(days).clip(max=_YEAR - 1), on_air, calendar)):
        every = np.eye(sum(each.shape[1] for each in stretches))
        roots = [*np.hsplit(every, len(stretches)), *[every] * (len(stretches) > 1)]
        priors = [Prior("present", _CHANCE / len(roots), _SIZE * root) for root in roots]
        yield Term("Surge", "surge", by_period(np.hstack(stretches)), priors=[absent(1 - _CHANCE, len(every)), *priors])


def _day_of_year(days: Dates) -> Integers:
    return (days - days.astype("datetime64[Y]")).astype(int)


def _turn_of_the_year(days: Dates) -> Floats:
    """Christmas, the days from 27 December to 1 January, and surges that fade from 2 January."""
    since = _day_of_year(days) - 1
    until = (days.astype("datetime64[Y]") + np.timedelta64(1, "Y") - days).astype(int)
    holidays = [(until <= 8) & (until > 5), (until <= 5) | (since < 0)]
    return np.column_stack([*holidays, *((since >= 0) * np.exp(-since / fade) for fade in _NEW_YEAR_FADES)])


def _under_main_flights(day_of_year: Integers, on_air: Flags, calendar: Calendar) -> Iterator[Floats]:
    """For each time of year that holds much of the advertising: shapes for whatever else came on those dates.

    Flights that start with the school year or a no-smoking day share one surge, so repeating them proves nothing. One
    shape is the flight's own, so that where a surge shows, the effect is learned from the other flights.
    """
    years_on, years_seen = np.bincount(day_of_year, on_air, _YEAR), np.bincount(day_of_year, None, _YEAR)
    usually_on = years_on > _MOST_YEARS * np.minimum(years_seen, years_on.max())
    # The year is cut where no flight is near.
    cut = int(np.convolve(np.tile(usually_on, 2), np.ones(15), "valid").argmin()) + 7
    for first, last in runs(np.roll(usually_on, -cut), 6):
        length = last + 1 - first
        margin = (_YEAR - length) // 2
        since = (day_of_year - cut - first + margin) % _YEAR - margin
        during = (since >= 0) & (since < length)
        aired = np.flatnonzero(during & on_air)
        if len(aired) < _LEAST_SHARE * on_air.sum() or length * calendar.per_year < (_FEWEST_PERIODS - 0.5) * _YEAR:
            continue
        fading, early = (since >= 0) * np.exp(-since.clip(0) / _FADE_DAYS), (since < 0) & (since >= -_EARLY_DAYS)
        humps = (np.exp(-(((since / length - centre) / width) ** 2) / 2) for centre, width in _HUMPS)
        shapes = np.column_stack([during, fading, early, *humps])
        if np.ptp(aired) < _YEAR - length:  # It ran once, perhaps with news or a tax rise that no other year had.
            shapes[np.abs(np.arange(len(since)) - aired.mean()) > _YEAR / 2] = 0
        yield shapes
