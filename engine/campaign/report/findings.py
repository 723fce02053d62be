"""A few sentences for a director, written from the estimates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.campaign.estimates.channels import ChannelDifference, shared_unit
from engine.campaign.estimates.estimation import Estimation
from engine.campaign.estimates.impact import Impact
from engine.campaign.estimates.policies import PolicyChange
from engine.campaign.inputs.series import Series
from engine.campaign.report.columns import cost_of_each
from engine.campaign.report.doubts import CONFOUNDERS
from engine.results.formats import decimals_for
from engine.results.intervals import Interval
from engine.results.tables import Table
from engine.text.phrases import confidence_label, listed, p_phrase

_MOST_PAIRS = 3


def findings(
    estimation: Estimation,
    impacts: list[Impact],
    differences: list[ChannelDifference],
    curves: Table | None,
    count: str,
    confidence: float,
) -> Iterator[str]:
    """`impacts` has the lead first, and `curves` are the effects that were let vary."""
    series, targets = estimation.fitted.headline.series, estimation.fitted.targets
    writer, explained = _Writer(series, _noun(count), confidence_label(confidence)), set()
    for impact in impacts:
        sentences = [*writer.impact(impact), *writer.costs(impact), *writer.wild(impact)]
        if impact.confounder and impact.confounder not in explained:
            explained.add(impact.confounder)
            has_flights = any(series.exposures[each].comes_in_bursts for each in impact.target.names)
            name, remedy = (
                CONFOUNDERS[impact.confounder].name,
                CONFOUNDERS[impact.confounder if has_flights else "baseline"].remedy,
            )
            sentences.append(f"The interval is wide partly because the effect is hard to tell from {name}. {remedy}")
        yield " ".join(sentences)
    for target in (target for target in targets if not target.estimable):
        yield f"The impact of {target.phrase} cannot be told apart from that of the exposures that ran with it."
    if len(totals := [each for each in differences if not each.same_period]) <= _MOST_PAIRS:
        yield from map(writer.compared, totals)
    wear_out = estimation.diagnostics.wear_out
    for name, p_value in wear_out.items():
        if p_value * len(wear_out) < 1 - confidence:  # Each exposure is one more chance of a fluke.
            yield _wear_out(name, p_value, curves)
    if targets:
        yield (
            "These estimates are observational. Anything else that rose and fell with an exposure, such as news, "
            "prices or offers, is counted with it."
        )
    else:
        regression = estimation.fitted.regression
        yield (
            f"No exposure was chosen, so there is no impact to estimate. The model explains {regression.r_squared:.0%} "
            f"of the deviance in {writer.noun} over {len(regression.means):,.0f} periods."
        )


@dataclass(frozen=True, eq=False)
class _Writer:
    series: Series
    noun: str
    level: str

    def impact(self, impact: Impact) -> Iterator[str]:
        extra, policy, name = impact.extra, impact.policy, impact.target.phrase
        if policy and policy.first_year and policy.first_year_change and policy.first_year.clear and not extra.clear:
            yield f"{self._clear(policy.first_year, f'{name} in its first year')}."
            yield f"That is {_change(policy.first_year_change)}."
            yield f"Over all of its time the data do not settle it: the interval runs from {_either_way(extra)}."
        elif not extra.clear:
            yield f"The data do not settle whether there were more or fewer {self.noun} with {name}."
            estimate = _more_or_fewer(extra.value, extra)
            yield f"The estimate is {estimate}, and the {self.level} interval runs from {_either_way(extra)}."
        elif policy:
            yield f"{self._clear(extra, name)}. While it was in force, that is {_change(policy.in_force)}."
            yield from _course(policy)
        else:
            share = abs(extra.value) / impact.observed
            yield f"{self._clear(extra, name)}, which is {share:.1%} of the number observed."
            yield from _rate(impact)
        if (versus := impact.target.versus(self.series)) is not None:
            unseen = "" if versus else ", which the data say little about"
            yield f"This compares with holding it at {versus:,g}{unseen}."

    def _clear(self, extra: Interval, name: str) -> str:
        size = extra.magnitude
        return (
            f"An estimated {_number(size.value, size)} {'extra' if extra.value > 0 else 'fewer'} {self.noun} "
            f"were associated with {name} ({self.level} interval {_limits(size)})"
        )

    def costs(self, impact: Impact) -> Iterator[str]:
        cost = cost_of_each(impact.extra, impact.spent)
        if np.isnan(cost.lower):
            return
        if np.isnan(cost.upper):
            yield f"The cost of each extra one is at least {cost.lower:,.2f}, with no upper limit."
            return
        yield f"Each extra one cost {_money(cost)}."
        if impact.response and not np.isnan((following := cost_of_each(impact.response.slope, impact.spent)).value):
            yield f"With a little more of the same, the next would cost {_money(following)}."

    def wild(self, impact: Impact) -> Iterator[str]:
        if wild := impact.wild:
            when = listed((self.series.describe(each.first, each.last) for each in wild.stretches), 3)
            yield (
                f"This leaves out {abs(wild.counts):,.0f} {'more' if wild.counts > 0 else 'fewer'} {self.noun} than "
                f"any model expects in {when}. If the campaign caused that too, the estimate is "
                f"{_more_or_fewer(wild.with_it.value, impact.extra)}."
            )

    def compared(self, found: ChannelDifference) -> str:
        one, other, difference = f'"{found.one}"', f'"{found.other}"', found.difference
        units = f"{found.amount:,} {found.unit}"
        if not difference.clear:
            return (
                f"The data do not settle whether {one} or {other} went with more {self.noun} per {units}: the "
                f"difference is {_number(difference.value, difference)} ({self.level} interval {_limits(difference)})."
            )
        (better, worse), size = (one, other) if difference.value > 0 else (other, one), difference.magnitude
        return (
            f"Per {units}, {better} went with {_number(size.value, size)} more {self.noun} than {worse} "
            f"({self.level} interval {_limits(size)}; {p_phrase(found.p_value)})."
        )


def _noun(count: str) -> str:
    words = count.replace("_", " ")
    return words if words.replace(" ", "").isalpha() and words.endswith("s") else f'"{count}"'


def _number(value: float, within: Interval) -> str:
    """With the decimals that the interval needs."""
    return f"{value:z,.{decimals_for(within.upper - within.lower)}f}"


def _limits(interval: Interval) -> str:
    return f"{_number(interval.lower, interval)} to {_number(interval.upper, interval)}"


def _more_or_fewer(value: float, within: Interval) -> str:
    return f"{_number(abs(value), within)} {'fewer' if value < 0 else 'more'}"


def _either_way(interval: Interval) -> str:
    return f"{_more_or_fewer(interval.lower, interval)} to {_more_or_fewer(interval.upper, interval)}"


def _money(cost: Interval) -> str:
    upper = ", with no upper limit" if np.isnan(cost.upper) else f" to {cost.upper:,.2f}"
    return f"{cost.value:,.2f} ({'at least ' * bool(np.isnan(cost.upper))}{cost.lower:,.2f}{upper})"


def _change(change: Interval) -> str:
    size, word = change.magnitude, "more" if change.value > 0 else "fewer"
    return f"{size.value:.1%} {word} than expected without it ({size.lower:.1%} to {size.upper:.1%})"


def _course(policy: PolicyChange) -> Iterator[str]:
    first, last = policy.at_first, policy.at_last
    if not first.lower <= last.value <= first.upper:
        ends = [f"{each.value:+z.1%} ({each.lower:+z.1%} to {each.upper:+z.1%})" for each in (first, last)]
        yield f"The change was {ends[0]} at first, and {ends[1]} by the end."


def _rate(impact: Impact) -> Iterator[str]:
    if np.isnan(impact.points):
        return
    # Impressions come in millions, and 0.0004 calls per 100 of them is hard to read.
    each = impact.extra.times(1 / impact.points).magnitude
    units = next((units for units in (100, 10**4, 10**6) if each.value * units >= 0.1), 10**9)
    rate, unit = each.times(units), shared_unit(impact.target.label) or f"of {impact.target.phrase}"
    word = "extra" if impact.extra.value > 0 else "fewer"
    yield f"That is {_number(rate.value, rate)} {word} per {units:,} {unit} ({_limits(rate)})."


def _wear_out(name: str, p_value: float, curves: Table | None) -> str:
    start = f'There is evidence that the effect of "{name}" changed over time ({p_phrase(p_value)})'
    curve = curves.where(exposure=name).rows() if curves else []
    if not curve:
        return f"{start}. The figures above hold it constant; let it vary to see how."
    ends = [Interval(row["estimate"], row["lower"], row["upper"]) for row in (curve[0], curve[-1])]
    first, last = (f"{_number(each.value, each)} ({_limits(each)})" for each in ends)
    return f"{start}: its coefficient was {first} at the start and {last} at the end."
