"""Whether one channel brings more than another: for the money, or for the same amount of one unit."""

from dataclasses import dataclass
from itertools import combinations

from engine.campaign.estimates.impact import Impact
from engine.campaign.estimates.scenarios import Scenario
from engine.campaign.estimates.sums import Fit, sums_of
from engine.results.intervals import Interval
from engine.text.vocabulary import unit_named
from engine.work import Work


@dataclass(frozen=True)
class ChannelDifference:
    """The extra counts of `one` less those of `other`, for each `amount` of `unit`."""

    one: str
    other: str
    amount: int
    unit: str
    by_cost: bool
    same_period: bool
    difference: Interval
    p_value: float


def shared_unit(*exposures: str) -> str:
    """Empty unless the names say so: a rating point against an impression is no comparison."""
    first, *others = map(unit_named, exposures)
    unit = first if first and all(other == first for other in others) else ""
    return "spent" if unit == "money" else unit


def compare_channels(headline: Fit, impacts: list[Impact], confidence: float, work: Work) -> list[ChannelDifference]:
    """By cost if both have one. Pairs with neither a cost nor a unit in common are not compared."""
    series, found = headline.series, []
    singles = [each for each in impacts if len(each.target.names) == 1 and (each.points > 0 or each.spent > 0)]
    if len(singles) < 2:
        return []
    at_once = {
        each: sums_of(headline, Scenario.scaled(series, each.target.names, same_period=True), work) for each in singles
    }
    for one, other in combinations(singles, 2):
        names = one.target.label, other.target.label
        if by_cost := one.spent > 0 and other.spent > 0:
            amount, unit, sizes = 1000, "spent", (one.spent, other.spent)
        elif (unit := shared_unit(*names)) and one.points > 0 and other.points > 0:
            amount, sizes = 100, (one.points, other.points)
        else:
            continue
        for same_period, (own, others) in ((False, (one.sums, other.sums)), (True, (at_once[one], at_once[other]))):
            mixture = own.contrast(amount / sizes[0], others, amount / sizes[1]).mixture()
            (difference,) = mixture.intervals(confidence)
            found.append(
                ChannelDifference(*names, amount, unit, by_cost, same_period, difference, float(mixture.p_value[0]))
            )
    return found
