"""The shapes that an effect may take: how advertising lingers and saturates, and what a policy changes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.campaign.inputs.series import Exposure, Series, usual_dose
from engine.campaign.model.confounders import curve_priors
from engine.campaign.model.design import Specification, Term, exposure_term, wear_out_curve
from engine.campaign.model.priors import Prior, Shape
from engine.campaign.model.transforms import adstock, distributed_lag, saturation
from engine.common.arrays import Flags, Floats
from engine.recipe.counts import PolicyEffect

_DECAY_STEP = 0.7  # Each decay on the grid loses this much less a period than the one before.
_LONGEST_MEMORY = 1 / 25  # of the series; a longer one is the baseline's to explain
# The prior chance of each response, by its curvature and the power of the dose. A power of 2 makes an S.
_STRAIGHT = 0.0, 1.0
_RESPONSES = {_STRAIGHT: 0.3} | {(each, 1.0): 0.15 for each in (0.4, 1.2, 3.6)}
_RESPONSES |= {(each, 2.0): 0.25 / 3 for each in (0.6, 1.8, 5.4)}
_SLACK = 0.2  # of the way to the next curvature, at an effect of 1: the true curve lies between those on the grid
_SCALES_IN_VIEW = (0.4, 1.8)
# Time constants, as shares of the time in force. A step of the grid must move the total by less than its error.
_FADES = np.geomspace(1 / 40, 1, 16)


def response_terms(series: Series, specification: Specification, rows: Flags, lingers: bool) -> Iterator[Term]:
    """Unless an effect `lingers` by itself, it has only its lags, and the model's carry-over does the rest."""
    for name, exposure in series.exposures.items():
        if exposure.is_step:
            yield _policy_term(series, name, specification.policies.get(name, "auto"))
        else:
            lasts = lingers and (specification.carry_over != "none" or specification.lags[name] > 0)
            yield _dose_term(series, name, _decays(series) if lasts else np.zeros(1), specification.lags[name] - lasts)
        if name in specification.varying:
            yield _wear_out_term(series, specification, name, rows)


def _decays(series: Series) -> Floats:
    calendar = series.calendar
    longest = min(_LONGEST_MEMORY * calendar.length, 21 * max(calendar.per_week / 7, 1))
    return 1 - _DECAY_STEP ** np.arange(1 + round(np.log(max(longest, 3)) / -np.log(_DECAY_STEP)))


def _dose_term(series: Series, name: str, decays: Floats, lags: int) -> Term:
    """b saturation(adstock(x)), with or without a part of its own in the same period, and any free lags."""
    exposure, positions = series.exposures[name], series.positions
    stocks = [adstock(positions, decay) for decay in decays]
    stocks += [distributed_lag(positions, lag) for lag in range(1, lags + 1)]
    chances = {_STRAIGHT: 1.0} if exposure.is_switch or exposure.is_signed else _RESPONSES
    curvatures, powers = np.array(list(chances)).T[..., None]
    usual = np.array([usual_dose(stock(exposure, exposure).ravel()) for stock in stocks])

    def doses(now: Exposure, earlier: Exposure) -> Floats:
        # With several markets, a stock is periods by markets.
        return np.column_stack([stock(now, earlier).ravel() for stock in stocks]) / usual

    def candidates(doses: Floats) -> Floats:
        return saturation(doses[:, None], curvatures, powers).reshape(len(doses), -1)

    # The candidates are so alike that a few directions span them, at the doses seen and at those of any scenario.
    seen = doses(exposure, exposure)
    sizes, directions = np.linalg.eigh(sum((each := candidates(s * seen)).T @ each for s in (1, *_SCALES_IN_VIEW)))
    rotation = directions[:, sizes > 1e-6 * sizes[-1]]
    grid, priors = rotation.reshape(len(chances), len(stocks), -1), []
    for ((curvature, power), chance), own, bends in zip(chances.items(), grid, _bends(grid, powers), strict=True):
        shape: Shape = "s_shaped" if power > 1 else "saturating" if curvature else "straight"
        free = list(own[len(decays) :] / 2)
        for decay, stock, bend in zip(decays, own, bends, strict=False):
            # A density that falls in a straight line to a decay of 1, times the width of the grid's step.
            likely = chance * (1 - decay) ** 2
            spikes = [[], [(own[0] - stock) / 2]] if decay else [[]]
            roots = (np.array([stock, bend, *spike, *free]).T for spike in spikes)
            priors += [Prior(shape, likely / len(spikes), root, decay) for root in roots]
    term = exposure_term(series, name, lambda now, earlier: candidates(doses(now, earlier)) @ rotation)
    return replace(term, priors=priors)


def _bends(grid: Floats, powers: Floats) -> Floats:
    """How each response changes with its curvature, among those of its own power."""
    if len(grid) == 1:
        return 0 * grid
    return _SLACK * np.vstack([np.gradient(grid[powers.ravel() == each], axis=0) for each in np.unique(powers)])


def policy_shapes(step: Floats, effect: PolicyEffect) -> tuple[Floats, list[Prior]]:
    """Periods by shapes, which the step is to multiply: a level, a slope from the time of the change, and fades."""
    change = int(np.flatnonzero(np.diff(step))[0]) + 0.5
    elapsed = np.abs(np.arange(len(step)) - change)
    elapsed /= elapsed[step != 0].max()
    if effect == "fades":
        return np.exp(-elapsed[:, None] / _FADES), [Prior("fades", 1, root[:, None]) for root in np.eye(len(_FADES))]
    roots: dict[Shape, Floats] = {"level": np.diag([1.0, 0]), "slope": np.diag([0, 1.0]), "both": np.diag([0.5, 0.5])}
    priors = [Prior(shape, 1, root) for shape, root in roots.items() if effect in ("auto", shape)]
    return np.column_stack([np.ones(len(step)), elapsed]), priors


def _policy_term(series: Series, name: str, effect: PolicyEffect) -> Term:
    step = series.exposures[name].values
    shapes, priors = policy_shapes(step, effect)
    shapes = shapes[series.positions] / np.abs(step).max()
    return replace(
        exposure_term(series, name, lambda now, _: now.values[series.positions, None] * shapes), priors=priors
    )


def _wear_out_term(series: Series, specification: Specification, name: str, rows: Flags) -> Term:
    columns, roughness = wear_out_curve(series, specification, name, rows)
    shapes = columns[:, 1:] / usual_dose(series.exposures[name].values)
    term = exposure_term(series, name, lambda now, _: now.values[series.positions, None] * shapes, " (drift)")
    return replace(term, priors=curve_priors(roughness, 0.2, 0.5))
