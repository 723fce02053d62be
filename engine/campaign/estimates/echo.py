"""What a model says exposures added in each period, directly and through the carry-over.

Additive:        extra[t] = carry[t] * extra[t - 1] + direct[t]
Multiplicative:  the observed lag is thinned to what it would have been without the exposures, period by period.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from engine.campaign.inputs.series import lagged
from engine.campaign.model.families import QuasiPoisson
from engine.campaign.model.regression import Model
from engine.common.arrays import Floats
from engine.fitting.recursion import carried

_MOST_STEPS = 30
_LARGEST_LOG_RATIO = 30.0


@dataclass(frozen=True, eq=False)
class Effect:
    """For each open period: the expected count, the part of it that is extra, and that part's gradient."""

    means: Floats
    extra: Floats
    gradients: Floats  # periods by coefficients


def effect_of(model: Model, exposures: Collection[str], same_period: bool = False) -> Effect:
    design, coefficients = model.design, model.coefficients
    terms = (term for term in design.terms if term.exposure in exposures and not (same_period and term.lag))
    own, carry_columns = design.columns(*terms), design.columns_of("carry_over")
    direct = design.matrix[:, own] @ coefficients[own]
    carry = design.carry @ coefficients[carry_columns] * (not same_period)
    means = QuasiPoisson(design.additive).mean(design.matrix @ coefficients + design.offset)
    previous = design.series.previous_counts
    if design.additive:
        slopes: Floats = carry * design.lag_scale
        change = carried(slopes, direct)
        lost_lag: Floats = lagged(change, 1) * design.lag_scale
    else:
        change, lost_lag, slopes = _log_ratios(direct, carry, previous * design.lag_scale)
    moved, inputs = own, design.matrix[:, own]
    if not same_period:
        moved, inputs = np.append(own, carry_columns), np.column_stack([inputs, design.carry * lost_lag[:, None]])
    if design.additive:
        echoed = np.zeros(design.matrix.shape)
        echoed[:, moved] = carried(slopes, inputs)
        # The model's own run, with no observed lags: less the extra counts, an observed lag's mean could be negative.
        return Effect(carried(slopes, means - slopes * np.append(0, previous[1:])), change, echoed)
    without = means * np.exp(-change)
    gradients = design.matrix * (means - without)[:, None]
    gradients[:, moved] += carried(slopes, inputs) * without[:, None]
    return Effect(means, means - without, gradients)


def _log_ratios(direct: Floats, carry: Floats, previous: Floats) -> tuple[Floats, Floats, Floats]:
    """log(with / without), by Newton's method on the whole series; the fall in log(1 + lag); the recursion's slopes."""
    ratios = np.zeros(len(direct))
    for _ in range(_MOST_STEPS):
        share = np.exp(-lagged(ratios, 1))
        remaining = 1 + share * previous
        # Thinning is random, and the mean of (1 + lag) ** carry falls short of its value at the mean lag.
        chance = (1 - carry) / 2 * share * (1 - share) * previous / remaining**2
        lost_lag = np.log1p(previous) - np.log(remaining) + chance
        slopes = carry * share * previous / remaining
        step = np.nan_to_num(carried(slopes, direct + carry * lost_lag - ratios))
        ratios = (ratios + step).clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
        if np.abs(step).max() < 1e-8:
            break
    return ratios, lost_lag, slopes


def sustained_carry_over(model: Model) -> Floats:
    """Each period's carry-over as a geometric mean over the week that ends with it. From 1, an echo grows."""
    design = model.design
    carry = design.carry @ model.coefficients[design.columns_of("carry_over")]
    calendar, positions = design.series.calendar, design.series.positions
    week = max(int(np.searchsorted(positions, positions[0] + calendar.per_week)), 1)
    if design.additive:
        sizes = np.abs(carry * design.lag_scale)
    else:  # Small counts pass on less, and a negative power of the lag is bounded.
        level = design.counts.mean()
        sizes = carry * level / (1 + level)
    totals = np.append(0, np.log(np.maximum(sizes, 1e-6)).cumsum())
    return np.exp((totals[week:] - totals[:-week]) / week)
