"""What a model expects under other exposures than those that ran. An impact is the scenario with none.

Additive:        extra[t] = carry[t] * extra[t - 1] + direct[t]
Multiplicative:  the observed lag is thinned to what it would have been without the exposures, period by period.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.campaign.inputs.series import Exposure, Series, lagged
from engine.campaign.model.design import Design
from engine.campaign.model.families import Additive
from engine.campaign.model.regression import Model
from engine.common.arrays import Floats, Integers
from engine.fitting.recursion import carried

_MOST_STEPS = 30
_LARGEST_LOG_RATIO = 30.0


@dataclass(frozen=True, eq=False)
class Scenario:
    """Exposures in place of the series' own. With `same_period`, each period keeps the history that it really had."""

    exposures: Mapping[str, Exposure]
    same_period: bool = False

    @classmethod
    def scaled(cls, series: Series, names: Iterable[str], scale: float = 0.0, same_period: bool = False) -> "Scenario":
        own = series.exposures
        return cls({name: replace(own[name], values=scale * own[name].values) for name in names}, same_period)


@dataclass(frozen=True, eq=False)
class Effect:
    """For each open period: the expected count, how far it exceeds the scenario's, and that excess's gradient."""

    means: Floats
    extra: Floats
    gradients: Floats  # periods by coefficients


def effect_of(model: Model, scenario: Scenario) -> Effect:
    design, coefficients = model.design, model.coefficients
    own, inputs = _changed_columns(design, scenario)
    direct, carry_columns = inputs @ coefficients[own], design.columns_of("carry_over")
    carry = design.carry @ coefficients[carry_columns] * (not scenario.same_period)
    means, previous = design.means(coefficients), design.series.previous_counts
    if additive := isinstance(design.family, Additive):
        slopes: Floats = carry * design.lag_scale
        change = carried(slopes, direct)
        lost_lag: Floats = lagged(change, 1) * design.lag_scale
    else:
        change, lost_lag, slopes = _log_ratios(direct, carry, previous * design.lag_scale)
    echoed = np.zeros(design.matrix.shape)
    echoed[:, own] = carried(slopes, inputs)
    echoed[:, carry_columns] = carried(slopes, design.carry * lost_lag[:, None] * (not scenario.same_period))
    if additive:  # The model's own run: less the extra counts, an observed lag's mean could be negative.
        return Effect(carried(slopes, means - slopes * np.append(0, previous[1:])), change, echoed)
    without = means * np.exp(-change)
    return Effect(means, means - without, design.matrix * (means - without)[:, None] + echoed * without[:, None])


def _changed_columns(design: Design, scenario: Scenario) -> tuple[Integers, Floats]:
    """The columns that the scenario moves, and how far the observed ones exceed its."""
    changes = {}
    for term in design.terms:
        if term.transform and (other := scenario.exposures.get(term.exposure)):
            earlier = design.series.exposures[term.exposure] if scenario.same_period else other
            changes[term] = term.values - term.transform(other, earlier)
    return design.columns(*changes), design.stacked(changes.values())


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
    if isinstance(design.family, Additive):
        sizes = np.abs(carry * design.lag_scale)
    else:  # Small counts pass on less, and a negative power of the lag is bounded.
        level = design.counts.mean()
        sizes = carry * level / (1 + level)
    totals = np.append(0, np.log(np.maximum(sizes, 1e-6)).cumsum())
    return np.exp((totals[week:] - totals[:-week]) / week)
