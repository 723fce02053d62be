"""Quitters and the cost of each: the extra callers, times two rates that the user assumes."""

from collections.abc import Sequence

import numpy as np

from engine.campaign.estimates.impact import Impact
from engine.campaign.planning.chapter import Chapter
from engine.campaign.report.wording import EXPOSURE, Row, Wording, cost_of_each, limits, shown
from engine.common.problems import InputError
from engine.recipe.counts import Quits, Rate
from engine.results.intervals import Interval
from engine.results.tables import Column, Table

_ASSUMED = ("Your rates", "Your lowest", "Your highest")
_NOT_MEASURED = (
    "These rates are your assumptions, not findings. They take each extra one to be a different person, and some of "
    "those people would have quit anyway."
)


def quitters_chapter(impacts: Sequence[Impact], quits: Quits, words: Wording) -> Chapter:
    """`impacts` has the lead first."""
    enrolment, quit_rate = _checked(quits.enrolment, "enrolment"), _checked(quits.quit, "quit")
    impacts = [each for each in impacts if each.policy or each.target.versus(words.series) is None]
    if not impacts:
        message = "Quitters are worked out from a campaign's extra counts. Choose its activity, or clear these rates."
        raise InputError("no_campaign_for_quits", message, "counts.quits.enrolment")
    shares = Interval(*np.multiply(enrolment, quit_rate))
    table = _table(impacts, enrolment, quit_rate, words)
    lead, *others = impacts
    assumed = (
        f"If, as you assume, {_percent(enrolment.value)} of callers enrol and {_percent(quit_rate.value)} of those quit"
    )
    findings = [f"{assumed}, {_brought(lead, shares.value, words)}."]
    if shares.reach and lead.extra.lower > 0:
        findings[0] += f" {_across_the_ranges(lead, shares, words)}"
    if costed := [each for each in others if each.extra.lower > 0 and each.spent > 0]:
        findings += [f"On the same assumptions, {_brought(each, shares.value, words)}." for each in costed]
    methods = (
        "Quitters are the extra counts times an enrolment rate and a quit rate, both of which were assumed and not "
        "estimated."
    )
    return Chapter("Quitters", (*findings, _NOT_MEASURED), (table,), key_tables=(table.name,), methods=methods)


def _checked(given: Rate | float | None, key: str) -> Interval:
    setting = f"counts.quits.{key}"
    if given is None:
        message = f"To count quitters, give the {key} rate too, or clear the other rate."
        raise InputError("missing_rate", message, setting)
    rate = given if isinstance(given, Rate) else Rate(given)
    ends = Interval(rate.value, *(rate.value if end is None else end for end in (rate.low, rate.high)))
    if not all(0 < each <= 1 for each in ends):
        message = f"The {key} rate must be over 0% and at most 100%. In an analysis file, write 25% as 0.25."
        raise InputError("bad_rate", message, setting)
    if not ends.lower <= ends.value <= ends.upper:
        value, lower, upper = map(_percent, ends)
        message = f"The {key} rate of {value} lies outside its range of {lower} to {upper}. Correct one or the other."
        raise InputError("bad_rate_range", message, setting)
    return ends


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def _brought(impact: Impact, share: float, words: Wording) -> str:
    quitters, subject = impact.extra.times(share), words.subject(impact.target)
    if quitters.upper <= 0:
        return f"{subject} brought no quitters, since it brought no extra {words.noun}"
    if quitters.lower <= 0:
        return f"{subject} may have brought no quitters, or as many as {quitters.texts().upper}"
    brought = f"{subject} brought about {quitters.texts().value} quitters ({limits(quitters)})"
    if not impact.spent > 0:
        return brought
    return "{}, at {} each ({})".format(brought, *words.money(cost_of_each(quitters, impact.spent)))


def _across_the_ranges(impact: Impact, shares: Interval, words: Wording) -> str:
    widest = Interval(*np.multiply(impact.extra, shares))
    cost = f", at {words.money(cost_of_each(widest, impact.spent))[1]} each" if impact.spent > 0 else ""
    return f"With the ends of your ranges too, it could be anything from {limits(widest)}{cost}."


def _table(impacts: Sequence[Impact], enrolment: Interval, quit_rate: Interval, words: Wording) -> Table:
    cases = list(zip(_ASSUMED, enrolment, quit_rate, strict=True))[: 3 if enrolment.reach or quit_rate.reach else 1]
    rows: list[Row] = [
        {
            "exposure": each.target.label,
            "assumed": assumed,
            "enrolment_rate": enrol,
            "quit_rate": stop,
            **(quitters := each.extra.times(enrol * stop)).cells("quitters", ""),
            **cost_of_each(quitters, each.spent).cells("cost"),
        }
        for each in impacts
        for assumed, enrol, stop in cases
    ]
    columns = [EXPOSURE, Column("assumed", "Assumed", "text")]
    decimals = int(any(round(100 * rate, 6) % 1 for rate in (*enrolment, *quit_rate)))
    columns += [
        Column("enrolment_rate", "Enrol", "percent", decimals),
        Column("quit_rate", "Quit", "percent", decimals),
    ]
    columns += words.with_limits(Column("quitters", "Quitters", decimals=0))
    footnotes = [f"The rates are the user's assumptions. Intervals carry only the doubt about the extra {words.noun}."]
    if any(each.spent > 0 for each in impacts):
        columns += words.with_limits(Column("cost", "Cost per quit", unit=words.names.words.currency), "cost_")
        footnotes.append("The cost is that of the campaign, without the cost of treating its callers.")
    return Table.of("quitters", "Quitters, on your assumptions", "answers", columns, shown(rows, columns), footnotes)
