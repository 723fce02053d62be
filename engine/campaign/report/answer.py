"""What a director reads first: one sentence, its scope, and about three numbers."""

from collections.abc import Iterator

import numpy as np

from engine.campaign.estimates.channels import shared_unit
from engine.campaign.estimates.impact import Impact
from engine.campaign.report.wording import Wording, cost_of_each, either_way, limits
from engine.results.intervals import Interval
from engine.results.names import capitalised
from engine.results.report import KeyNumber
from engine.text.phrases import confidence_label, listed

_MOST_KEY_NUMBERS = 3


def answer(impact: Impact, words: Wording) -> str:
    """Short enough for a headline."""
    subject, noun, policy, extra = words.subject(impact.target), words.noun, impact.policy, impact.extra
    if policy and (change := policy.leading_change):
        size, when = change.magnitude.times(100), "" if change is policy.in_force else " in its first year"
        direction = "higher" if change.value > 0 else "lower"
        return (
            f"With {subject}, {noun} were about {size.texts().value}% {direction}{when} than they would have been "
            f"({limits(size, '%')})."
        )
    if not extra.clear:
        _, lower, upper = either_way(policy.in_force.times(100), "%") if policy else either_way(extra)
        return f"The data cannot tell whether {subject} changed {noun}: anything from {lower} to {upper} is possible."
    size, word = extra.magnitude, "extra" if extra.value > 0 else "fewer"
    if (versus := impact.target.versus(words.series)) is not None:
        more = either_way(extra).value
        return f"There were about {more} {noun} ({limits(size)}) than with {subject} held at {versus:,g}."
    brought = f"{capitalised(subject)} brought about {size.texts().value} {word} {noun} ({limits(size)})"
    cost = cost_of_each(extra, impact.spent)
    return f"{brought}." if np.isnan(cost.value) else f"{brought}, at {words.money(cost)[0]} each."


def scope(words: Wording, allowed_for: list[str]) -> str:
    series = words.series
    ends, form = series.calendar.labels[series.positions[[0, -1]]], "%Y" if series.calendar.per_year <= 1 else "%B %Y"
    dates = [each.strftime(form) for each in ends.astype("M8[D]").tolist()] if series.calendar.unit else map(str, ends)
    span = " to ".join(dict.fromkeys(dates))
    ranges = f"Ranges are {confidence_label(words.confidence)} intervals."
    return f"{capitalised(words.noun)} by {series.calendar.period}, {span}. Allows for {listed(allowed_for)}. {ranges}"


def key_numbers(impacts: list[Impact], words: Wording) -> tuple[KeyNumber, ...]:
    """`impacts` has the lead first. If it has no cost or rate of its own, its channels' follow it."""
    lead, *others = impacts
    numbers = [*_of_policy(lead, words), _extra(lead, words)]
    for impact in (lead, *others):
        numbers += _value_for_money(impact, words, "" if impact is lead else f": {words.label(impact.target)}")
    numbers += [_extra(impact, words, f": {words.label(impact.target)}") for impact in others]
    return tuple(numbers[:_MOST_KEY_NUMBERS])


def _extra(impact: Impact, words: Wording, whose: str = "") -> KeyNumber:
    extra = impact.extra
    if not extra.clear:
        return signed_number(f"Change in {words.noun}{whose}", extra)
    label = f"{'Extra' if extra.value > 0 else 'Fewer'} {words.noun}{whose}"
    detail = limits(extra.magnitude) + (
        ""
        if impact.policy or impact.target.versus(words.series) is not None
        else f"; {share_of_all(impact)} of all {words.noun}"
    )
    return KeyNumber(label, extra.magnitude.texts().value, detail)


def signed_number(label: str, change: Interval, unit: str = "") -> KeyNumber:
    value, lower, upper = either_way(change, unit)
    if change.clear:
        return KeyNumber(label, value, limits(change.magnitude, unit))
    return KeyNumber(label, "Not clear", f"{lower} to {upper}; best estimate {value}")


def _of_policy(impact: Impact, words: Wording) -> Iterator[KeyNumber]:
    if policy := impact.policy:
        yield signed_number(f"{capitalised(words.noun)} while in force", policy.in_force.times(100), "%")
        first = ("In the first year", policy.first_year) if policy.first_year else ("At first", policy.at_first)
        yield signed_number(first[0], first[1].times(100), "%")


def _value_for_money(impact: Impact, words: Wording, whose: str) -> Iterator[KeyNumber]:
    if not (impact.extra.lower > 0 and impact.target.versus(words.series) is None):
        return
    if impact.spent > 0:
        yield KeyNumber(f"Cost of each{whose}", *words.money(cost_of_each(impact.extra, impact.spent)))
        if impact.response and (slope := impact.response.slope).value > 0:
            yield KeyNumber(f"Cost of the next one{whose}", *words.money(cost_of_each(slope, impact.spent)))
    elif impact.points > 0:
        each, amount = rate(impact, words)
        yield KeyNumber(f"Per {amount}{whose}", f"{each.texts().value} {words.noun}", limits(each))


def share_of_all(impact: Impact) -> str:
    return f"{impact.extra.magnitude.times(100 / impact.observed).texts().value}%"


def rate(impact: Impact, words: Wording) -> tuple[Interval, str]:
    """The size of the impact for a round amount. Impressions come in millions, and 0.0004 calls is hard to read."""
    each = impact.extra.magnitude.times(1 / impact.points)
    amount = next((amount for amount in (100, 10**4, 10**6) if each.value * amount >= 0.1), 10**9)
    return each.times(amount), f"{amount:,} {shared_unit(impact.target.label) or 'units'}"
