"""The findings in plain words, written from the estimates, and the outline that they are read in."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from engine.campaign.estimates.channels import ChannelDifference
from engine.campaign.estimates.estimation import Estimation
from engine.campaign.estimates.impact import Impact
from engine.campaign.estimates.sums import takes
from engine.campaign.model.targets import Target
from engine.campaign.report.answer import answer, rate, share_of_all
from engine.campaign.report.doubts import CONFOUNDERS, LEAST_CHANCE
from engine.campaign.report.wording import Wording, cost_of_each, either_way, limits
from engine.results.intervals import Interval
from engine.results.names import capitalised
from engine.results.report import Topic
from engine.text.phrases import listed

_MOST_PAIRS = 3
_OBSERVATIONAL = (
    "This was not an experiment. Anything else that began and ended with it, such as news, prices or offers, is "
    "counted too."
)


def findings_and_topics(
    targets: list[Target],
    impacts: list[Impact],
    differences: list[ChannelDifference],
    words: Wording,
    wear: Iterable[str] = (),
    closing: str = _OBSERVATIONAL,
) -> tuple[tuple[str, ...], tuple[Topic, ...]]:
    """`impacts` has the lead first, whose answer is the headline."""
    if not impacts:
        return (f"No campaign or policy was chosen, so this only describes {words.noun} over time.",), ()
    lead, *others = impacts
    under_the_answer = [*_doubt(lead, words), *_wild(lead, words), closing]
    each = list(filter(None, [" ".join(_detail(lead, words))]))
    each += [" ".join([answer(impact, words), *_detail(impact, words)]) for impact in others if impact.is_clear]
    if unclear := [words.subject(impact.target) for impact in others if not impact.is_clear]:
        each.append(
            f"There is no clear effect of {listed(unclear, 20, 'or')}, each taken alone."
            if len(unclear) > 1
            else f"There is no clear effect of {unclear[0]} alone."
        )
    each += [
        f"The effect of {words.subject(target)} cannot be told apart from that of what ran with it."
        for target in targets
        if not target.estimable
    ]
    if len(totals := [found for found in differences if not found.same_period]) <= _MOST_PAIRS:
        each += [_compared(found, words) for found in totals]
    each += wear
    budget = [sentence for impact in impacts for sentence in _returns(impact, words)]
    only_policies = all(exposure.is_step for exposure in words.series.exposures.values())
    topics = (
        Topic(
            "By policy" if only_policies else "By channel",
            ("interrupted_series", "with_and_without_each", "exposure_curves"),
            ("impact", "joint_impact", "policy", "cost", "exposure_comparison"),
            tuple(each),
        ),
        Topic("More or less of it", ("response",), ("response",), tuple(budget)),
        Topic("By year" if only_policies else "By burst", (), ("impact_by_period",)),
        Topic("How sure is it?", ("sensitivity",), ("sensitivity",)),
    )
    return (answer(lead, words), *each, *budget, *under_the_answer), topics


def _detail(impact: Impact, words: Wording) -> Iterator[str]:
    """What the answer itself had no room for."""
    extra, policy, subject = impact.extra, impact.policy, words.subject(impact.target)
    cost = cost_of_each(extra, impact.spent)
    if policy and impact.is_clear:
        value, lower, upper = either_way(extra)
        yield f"Over all of its time, {subject} comes to about {value} {words.noun} ({lower} to {upper})."
        if not policy.at_first.lower <= policy.at_last.value <= policy.at_first.upper:
            first, last = (either_way(each.times(100), "%") for each in (policy.at_first, policy.at_last))
            yield "There were {} at first ({} to {}), and {} by the end ({} to {}).".format(*first, *last)
    elif extra.clear and impact.target.versus(words.series) is None:
        yield f"{capitalised(subject)} accounts for {share_of_all(impact)} of all {words.noun}."
        if not np.isnan(impact.points):
            each, amount = rate(impact, words)
            word = "extra" if extra.value > 0 else "fewer"
            yield f"That is {each.texts().value} {word} per {amount} ({limits(each)})."
    if not extra.clear and not np.isnan(cost.lower):
        yield f"If it brought any, each cost {words.money(cost)[1]}, with no upper limit."


def _returns(impact: Impact, words: Wording) -> Iterator[str]:
    if not (impact.response and impact.response.diminishes and impact.extra.lower > 0):
        return
    slope, start = impact.response.slope, f"More {words.subject(impact.target)} brings less each time"
    if impact.spent > 0 and slope.value > 0:
        average, following = (words.money(cost_of_each(each, impact.spent)) for each in (impact.extra, slope))
        yield (
            f"{start}. The average extra one cost {average[0]}, but the next would cost {following[0]} "
            f"({following[1]})."
        )
    else:
        value, lower, upper = either_way(slope.times(0.1))
        yield f"{start}. A tenth more of it would bring about {value} {words.noun} ({lower} to {upper})."


def _doubt(impact: Impact, words: Wording) -> Iterator[str]:
    """Said once, of the lead. The table of impacts marks the others'."""
    if not impact.is_clear and impact.policy and (level := impact.policy.if_level) and level.clear:
        size = level.times(100)
        yield (
            "If it only shifted the level, which is the likeliest reading, there were about "
            f"{either_way(size, '%').value} "
            f"{words.noun} ({limits(size.magnitude, '%')}). But it may also have bent the trend."
        )
    if not impact.is_clear and (plain := _if_demand_held(impact, words)):
        yield (
            f"{capitalised(words.noun)} were higher when it ran. If demand would have been no higher then, it brought "
            f"about {plain.texts().value} ({limits(plain)}). But the rise may have come anyway."
        )
    if impact.confounder:
        has_flights = any(words.series.exposures[name].comes_in_bursts for name in impact.target.names)
        remedy = CONFOUNDERS[impact.confounder if has_flights else "baseline"].remedy
        rival = CONFOUNDERS[impact.confounder].name
        yield f"The range is wide because an effect is hard to tell from {rival}. {remedy}"
    elif not impact.extra.clear:
        yield (
            "Any effect is small beside the usual ups and downs. A longer series, or a similar area without it, "
            "would help."
        )


def _if_demand_held(impact: Impact, words: Wording) -> Interval | None:
    """The extra counts if flights were not timed to demand, which the reader may know, where they are then clear."""
    if not all(words.series.exposures[name].comes_in_bursts for name in impact.target.names):
        return None
    chance, mixture = impact.sums.given(partial(takes, "demand", "absent", ""))
    if chance < LEAST_CHANCE:
        return None
    (extra,) = mixture.intervals(words.confidence)
    return extra if extra.lower > 0 else None


def _wild(impact: Impact, words: Wording) -> Iterator[str]:
    if wild := impact.wild:
        when = listed((words.series.describe(each.first, each.last) for each in wild.stretches), 3)
        yield (
            f"This leaves out about {abs(wild.counts):,.0f} {'more' if wild.counts > 0 else 'fewer'} {words.noun} than "
            f"expected in {when}. If {words.subject(impact.target)} caused that too, the total is "
            f"{either_way(wild.with_it).value}."
        )


def _compared(found: ChannelDifference, words: Wording) -> str:
    one, other, difference = words.names.within(found.one), words.names.within(found.other), found.difference
    amount = f"{found.amount:,}"
    units = f"{words.names.money(amount) if found.by_cost else amount} {found.unit}"
    if not difference.clear:
        return f"Per {units}, there is no clear difference between {one} and {other}."
    (better, worse), size = (one, other) if difference.value > 0 else (other, one), difference.magnitude
    return f"Per {units}, {better} brought {size.texts().value} more {words.noun} than {worse} ({limits(size)})."


def wear_out_findings(estimation: Estimation, words: Wording) -> Iterator[str]:
    tests = estimation.diagnostics.wear_out
    for name, p_value in tests.items():
        if p_value * len(tests) < 1 - words.confidence:  # Each exposure is one more chance of a fluke.
            varies = name in estimation.fitted.specification.varying
            seen = "The figures allow for that." if varies else "The figures are an average over time."
            yield f"The effect of {words.names.within(name)} seems to have changed over time. {seen}"
