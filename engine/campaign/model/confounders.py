"""What could pass for a campaign: the trend, the season, and demand that moved around it.

Each is a term with rival priors, most of them including its absence. Columns are in shares of the level.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy import fft

from engine.campaign.inputs.series import Series
from engine.campaign.model.design import Specification, Term
from engine.campaign.model.priors import Prior, absent, independent
from engine.common.arrays import Flags, Floats
from engine.fitting.averaging import Choice

_BEND_SIZES = (0.015, 0.05, 0.15, 0.5, 1.5, 5)  # the standard deviation of a curve's smoothest bend
_SEASON_SIZES = (0.025, 0.07, 0.2)  # of the first harmonic; the k-th has 1 / k or 1 / k^2 of it
_HARMONICS = 12
_DAILY_HARMONICS, _DRIFT_SPLINES = 3, 10
_RISE_DAYS = (6, 12)
# The chance, mean and standard deviation of each kind of rise. Flights are more often timed to peaks than troughs.
_SHARED_RISES = (0.11, 0.25, 0.08), (0.04, -0.25, 0.08), (0.05, 0.0, 0.5)
_LONE_RISE, _EVERY_RISE = (0.12, 0.4, 0.2), (0.03, 0.0, 0.15)
_NEGLIGIBLE_SIZE, _NEGLIGIBLE_ODDS = 0.02, 0.05
_MOST_RISES = 12


def curve_priors(roughness: Floats, slope: float, straight: float) -> list[Prior]:
    """For [line, bends...]. `slope` is the line's standard deviation, and `straight` the chance of no bends."""
    return [
        Prior("curved" if size else "straight", chance, np.diag(np.append(slope, size / np.sqrt(roughness))))
        for size, chance in ((0, straight), *((size, (1 - straight) / len(_BEND_SIZES)) for size in _BEND_SIZES))
    ]


def baseline(series: Series, specification: Specification, rows: Flags) -> Term:
    """A baseline that the recipe holds rigid is believed at odds of 9 to 1, which clear data still overturn."""
    columns, roughness = series.curve(specification.basis_size, rows)
    priors = curve_priors(roughness, 0.5, 0.5 if specification.believed_baseline == "curve" else 0.9)
    if specification.believed_baseline == "constant":
        priors.append(absent(9, columns.shape[1] - 1))
    return Term("Baseline", "baseline", columns[:, 1:], priors=priors)


def cycle_drift(series: Series, specification: Specification, rows: Flags) -> Iterator[Term]:
    """Advertising runs at some hours and not at others, so a slow change in the day's pattern could pass for it."""
    if "hour" not in specification.cycles:
        return
    angles = np.outer(2 * np.pi * series.calendar.hours[series.positions] / 24, np.arange(1, _DAILY_HARMONICS + 1))
    waves, drifts = np.column_stack([np.sin(angles), np.cos(angles)]), series.curve(_DRIFT_SPLINES, rows)[0][:, 1:]
    deviations = np.outer(np.ones(waves.shape[1]), 1 / np.arange(1, drifts.shape[1] + 1)).ravel()
    priors = [absent(0.3, len(deviations)), *independent("present", 0.7, deviations, _SEASON_SIZES)]
    yield Term("Daily pattern", "cycle", (waves[:, :, None] * drifts[:, None]).reshape(len(series), -1), priors=priors)


def season_terms(series: Series) -> Iterator[Term]:
    """Whatever the recipe's cycles: a real season that was left out would pass for a wandering trend."""
    calendar = series.calendar
    if not calendar.per_year >= 4:  # Numbered periods have no year.
        return
    harmonics = np.arange(1, min(_HARMONICS, int(calendar.per_year / 2)) + 1)
    angles = np.outer(2 * np.pi * (calendar.first / calendar.step + series.positions) / calendar.per_year, harmonics)
    priors = [
        prior
        for power in (1, 2)
        for prior in independent("present", 0.35, np.tile(1 / harmonics**power, 2), _SEASON_SIZES)
    ]
    waves = np.column_stack([np.sin(angles), np.cos(angles)])
    yield Term("Season", "season", waves, priors=[absent(0.3, waves.shape[1]), *priors])


def demand_terms(series: Series) -> Iterator[Term]:
    """Flights are often timed to when people would call anyway. Calls that rise before a flight starts betray it.

    The rise is the time on air, smoothed both ways: one for each exposure, or one around each burst, or only one.
    A negative rise is a quiet spell.
    """
    calendar, exposures = series.calendar, [each for each in series.exposures.values() if each.comes_in_bursts]
    if not exposures:
        return
    per_day = np.nan_to_num(calendar.per_year / 365.25)
    widths = [max(days * per_day, days / _RISE_DAYS[0]) for days in _RISE_DAYS]
    on_air = np.column_stack([1.0 * (each.values != 0) for each in exposures])
    starts = np.unique([first for each in exposures for first, _ in series.bursts(each)])
    starts = starts[:: -(-len(starts) // _MOST_RISES)]
    burst = starts.searchsorted(np.arange(calendar.length), "right") - 1
    pieces = on_air.sum(axis=1)[:, None] * (burst[:, None] == np.arange(len(starts)))
    rises = np.column_stack(
        [*(_smoothed(on_air, width) for width in widths), _smoothed(pieces, float(np.mean(widths)))]
    )
    quick, slow, own = np.split(np.eye(rises.shape[1]), [len(exposures), 2 * len(exposures)], axis=1)
    # A rise has a pace of its own. Held to one on a grid, what is left of a large rise would pass for the flight.
    shared = np.hstack([quick, (quick - slow) / 2])
    priors = [
        *_rises([(shared, column) for column in quick.T], *_SHARED_RISES),
        *_rises([(column[:, None], column) for column in own.T], _LONE_RISE),
        *_rises([(own, own.sum(axis=1))], _EVERY_RISE),
    ]
    none = absent(1 - sum(prior.chance for prior in priors), rises.shape[1])
    yield Term("Demand", "demand", (rises / rises.max(axis=0))[series.positions], priors=[none, *priors])


def _rises(places: Sequence[tuple[Floats, Floats]], *kinds: tuple[float, float, float]) -> Iterator[Prior]:
    """Each of the equally likely `places` has the columns that may differ from nothing, and those expected to rise."""
    for (root, centre), (chance, mean, deviation) in product(places, kinds):
        yield Prior("present", chance / len(places), deviation * root, centre=mean * centre)


def or_negligible(series: Series, response: Term) -> Term:
    """Adds the rival that flights only followed demand, and did next to nothing. `conflicts` ties it to such a rise.

    Under a vague prior alone, an effect near zero is no likelier than any other, so this plain reading has no say.
    """
    priors = response.priors
    if response.name != response.exposure or not series.exposures[response.exposure].comes_in_bursts:
        return response
    chance = _NEGLIGIBLE_ODDS * sum(prior.chance for prior in priors)
    return replace(response, priors=[*priors, Prior("negligible", chance, _NEGLIGIBLE_SIZE * priors[0].root)])


def conflicts(terms: Sequence[Term]) -> list[tuple[Choice, Choice]]:
    """Without a rise in demand an effect keeps its vague prior, which does not shrink a small one towards zero."""
    choices = [
        (term.part, prior.shape, (block, pick))
        for block, term in enumerate(terms)
        for pick, prior in enumerate(term.priors)
    ]
    no_rise = [choice for part, shape, choice in choices if (part, shape) == ("demand", "absent")]
    return list(product(no_rise, (choice for _, shape, choice in choices if shape == "negligible")))


def _smoothed(columns: Floats, width: float) -> Floats:
    """By a Gaussian kernel with the standard deviation `width`, reflected at the ends."""
    damping = np.exp(-((np.pi * width * np.arange(len(columns)) / len(columns)) ** 2) / 2)
    return fft.idct(fft.dct(columns, axis=0) * damping[:, None], axis=0)
