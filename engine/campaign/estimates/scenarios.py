"""What a model expects under other exposures than those that ran. An impact is the scenario with none.

Additive:        extra[t] = carry[t] * extra[t - 1] + direct[t]
Multiplicative:  the observed lag is thinned to what it would have been without the exposures, period by period.
"""

from collections.abc import Callable, Iterable, Mapping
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
    """For each open period: the expected count, and how far it exceeds the scenario's."""

    design: Design
    means: Floats
    extra: Floats
    moved: Integers  # the coefficients that act on the difference itself
    derivatives: Floats  # of the difference in the predictors: periods by moved coefficients

    def gradients(self, summed: Callable[[Floats, Floats | float], Floats]) -> Floats:
        """Of sums of `extra`, in every coefficient. `summed` adds up a matrix's rows, each times a factor.

        If the form multiplies, extra = mean (1 - exp(-difference)), so every coefficient also acts through the mean.
        """
        if isinstance(self.design.family, Additive):
            own = summed(self.derivatives, 1.0)
            gradients: Floats = np.zeros((len(own), len(self.design.owners)))
        else:
            own, gradients = summed(self.derivatives, self.means - self.extra), summed(self.design.matrix, self.extra)
        gradients[:, self.moved] += own
        return gradients


def effect_of(model: Model, scenario: Scenario) -> Effect:
    design, coefficients = model.design, model.coefficients
    moved, derivatives = _changed_columns(design, scenario)
    difference: Floats = derivatives @ coefficients[moved]
    means = model.means
    adds, carry_columns = isinstance(design.family, Additive), design.columns_of("carry_over")
    if len(carry_columns) and not scenario.same_period:
        carry = design.carry @ coefficients[carry_columns]
        if adds:
            slopes: Floats = carry * design.lag_scale
            difference = carried(slopes, difference)
            lost_lag: Floats = lagged(difference, 1) * design.lag_scale
        else:
            difference, lost_lag, slopes = _log_ratios(
                difference, carry, design.series.previous_counts * design.lag_scale
            )
        moved = np.append(moved, carry_columns)
        derivatives = carried(slopes, np.column_stack([derivatives, design.carry * lost_lag[:, None]]))
    return Effect(design, means, difference if adds else -means * np.expm1(-difference), moved, derivatives)


def _changed_columns(design: Design, scenario: Scenario) -> tuple[Integers, Floats]:
    """The columns that the scenario moves, and how far the observed ones exceed its."""
    changes = {}
    for term in design.terms:
        if term.transform and (other := scenario.exposures.get(term.exposure)):
            earlier = design.series.exposures[term.exposure] if scenario.same_period else other
            changes[term] = term.values - term.transform(other, earlier)
    return design.columns(*changes), design.stacked(changes.values())


def _log_ratios(direct: Floats, carry: Floats, previous: Floats) -> tuple[Floats, Floats, Floats]:
    """log(with / without), by Newton's method on the whole series, and its slopes in the carry-over and in its lag."""
    ratios = np.zeros(len(direct))
    for _ in range(_MOST_STEPS):
        share = np.exp(-lagged(ratios, 1))
        remaining = 1 + share * previous
        # Thinning is random, and the mean of (1 + lag) ** carry falls short of its value at the mean lag.
        shortfall = share * (1 - share) * previous / remaining**2 / 2
        lost_lag = np.log1p(previous) - np.log(remaining) + (1 - carry) * shortfall
        slopes = carry * share * previous / remaining
        step = np.nan_to_num(carried(slopes, direct + carry * lost_lag - ratios))
        ratios = (ratios + step).clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
        if np.abs(step).max() < 1e-8:
            break
    bend = share * previous * (2 * share + remaining - 2) / remaining**3 / 2  # the shortfall's own slope
    return ratios, lost_lag - carry * shortfall, slopes + carry * (1 - carry) * bend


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
