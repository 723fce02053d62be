"""Other budgets in words and tables, and behind the window's sliders."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from engine.campaign.model.targets import Target
from engine.campaign.planning.budget import MOST_SCALE, SURE, Budget, Channel, Scales
from engine.campaign.planning.chapter import Chapter
from engine.campaign.report.wording import EXPOSURE, Row, Wording, cost_of_each, either_way, limits, shown
from engine.common.problems import InputError
from engine.recipe.counts import Counts
from engine.results.intervals import Interval
from engine.results.names import capitalised
from engine.results.report import KeyNumber, Reading
from engine.results.tables import Column, Table
from engine.text.phrases import listed

_SCALES = (0.5, 0.8, 1.2, 1.5)
_RAN, _OWN, _SAME_SHARES, _BEST = "What ran", "Your plan", "Today's split", "Best split"
_SCALE = Column("scale", "As a share of what ran", "percent", 0)
_UNTRIED = Column("untried", "Time on air at untried doses", "percent", 0)
_PLAN = Column("plan", "Plan", "text")
_SAME_SCHEDULE = "Each is the same schedule, over the same time and at the same prices, made lighter or heavier."
_UNTRIED_MEANS = "An untried dose is beyond any that has run, so there the figures rest on the model's curve alone."
_METHODS = "Other budgets were judged by scaling each channel's whole schedule in the same fit, at constant prices."
_SPLIT_METHODS = (
    " The best split lies between today's and that with the most expected counts, with no channel above twice what "
    f"ran, where the gain that is {SURE:.0%} sure is largest. Its chance is the posterior probability of any gain over "
    "today's shares of the same money."
)


def what_if_chapter(budget: Budget, settings: Counts, words: Wording) -> Chapter:
    sliders, plans = WhatIf(budget, words), dict[str, Scales]()
    findings = [sliders.a_fifth_either_way()]
    if own := _own_plan(budget, settings):
        plans[_OWN] = own
        findings.append(sliders.own_plan(own))
    if settings.budget is not None or sliders.can_split:
        same_shares = _same_shares(budget, settings.budget, words)
        if settings.budget is not None:
            plans[_SAME_SHARES] = same_shares
            findings.append(sliders.other_total(same_shares))
        if sliders.can_split:
            findings.append(sliders.suggestion(best := budget.best_split(same_shares)))
            if not budget.is_todays_split(best):
                plans[_BEST] = best
    tables = (*_plan_tables(budget, plans, words), _what_if_table(budget, words))
    return Chapter(
        "What if?",
        tuple(findings),
        tables,
        key_tables=("plans", "budget_split") if (own or settings.budget) else (),
        methods=_METHODS + _SPLIT_METHODS * sliders.can_split,
        sliders=sliders,
    )


def all_channels(budget: Budget, words: Wording) -> Target:
    names = tuple(each.name for each in budget.channels)
    return Target(names, together=len(names) < len(words.series.exposures))


def _own_plan(budget: Budget, settings: Counts) -> Scales:
    for name, scale in settings.what_if.items():
        if not any(each.name == name for each in budget.channels):
            message = f'"{name}" has no amount of its own to turn up or down. Remove it from your plan.'
            raise InputError("not_a_channel", message, "counts.what_if")
        if not 0 <= scale <= MOST_SCALE:
            message = f'Your plan has "{name}" at {scale:.0%} of what ran. Choose from 0% to {MOST_SCALE:.0%}.'
            raise InputError("bad_scale", message, "counts.what_if")
    return {name: scale for name, scale in settings.what_if.items() if scale != 1}


def _same_shares(budget: Budget, total: float | None, words: Wording) -> Scales:
    if total is None:
        return {}
    if not total > 0:
        raise InputError("bad_budget", "The budget must be more than zero. Correct it, or clear it.", "counts.budget")
    if not budget.priced:
        message = "A budget needs to know what was spent. Give each activity its cost, or clear the budget."
        raise InputError("unpriced_budget", message, "counts.budget")
    if total > MOST_SCALE * (spent := budget.spend({})):
        raise InputError(
            "budget_too_large",
            f"The budget is over twice the {_money(spent, words)} that was spent, and the data say nothing of so much "
            f"advertising. Enter at most {_money(int(MOST_SCALE * spent), words)}.",
            "counts.budget",
        )
    return {each.name: total / spent for each in budget.priced}


@dataclass(frozen=True, eq=False)
class WhatIf:
    """The window's `Sliders`, and the same answers as sentences."""

    budget: Budget
    words: Wording
    most: float = MOST_SCALE

    @property
    def labels(self) -> Mapping[str, str]:
        return {each.name: self.words.names.column(each.name) for each in self.budget.channels}

    @property
    def can_split(self) -> bool:
        return len(self.budget.priced) > 1

    def best_split(self, scales: Scales) -> dict[str, float]:
        return self.budget.best_split(scales)

    def reading(self, scales: Scales) -> Reading:
        amounts = {each.name: f"{scales.get(each.name, 1):.0%}" for each in self.budget.channels}
        for each in self.budget.priced:
            amounts[each.name] += f", {_money(each.spent * scales.get(each.name, 1), self.words)}"
        return Reading(amounts, tuple(self._numbers(scales)), self._untried(scales))

    def _numbers(self, scales: Scales) -> Iterator[KeyNumber]:
        budget, words, label = self.budget, self.words, f"Change in {self.words.noun}"
        if all(scale == 1 for scale in scales.values()):
            yield KeyNumber(label, "None", "Every slider is as it ran")
        else:
            value, lower, upper = either_way(budget.gain(scales, {}).extra)
            yield KeyNumber(label, value, f"{lower} to {upper}")
        counted = budget.priced or budget.channels
        whose = "" if len(counted) == len(words.series.exposures) else f": {self._named(counted)}"
        if any(scales.get(each.name, 1) for each in counted):
            extra = budget.gain(scales, {**scales, **{each.name: 0 for each in counted}}).extra
            yield KeyNumber(f"Extra {words.noun} in all{whose}", extra.texts().value, limits(extra))
            if budget.priced:
                cost, spend = words.money(cost_of_each(extra, budget.spend(scales))), budget.spend(scales)
                value, detail = (cost[0], f"{cost[1]}; ") if extra.value > 0 else ("Not clear", "")
                yield KeyNumber(f"Cost of each{whose}", value, f"{detail}{_money(spend, words)} in all")
        if not budget.is_todays_split(scales):
            chance = budget.gain(scales, budget.at_todays_shares(scales)).chance
            yield KeyNumber("Beats today's split", capitalised(_chance(chance)), "Chance, at this total")

    def a_fifth_either_way(self) -> str:
        target = all_channels(self.budget, self.words)
        more, less = (dict.fromkeys(target.names, scale) for scale in (1.2, 0.8))
        subject = "of every channel" if len(target.names) > 1 else self.words.subject(target)
        return (
            f"A fifth more {subject} would have brought {self._change(self.budget.gain(more, {}).extra)}, and a fifth "
            f"less {self._change(self.budget.gain(less, {}).extra)}. {self._untried(more, 'A fifth more')}"
        ).strip()

    def own_plan(self, plan: Scales) -> str:
        scales = listed((f"{self.words.names.within(name)} at {scale:.0%}" for name, scale in plan.items()), 20)
        spent = self.budget.spend(plan) - self.budget.spend({})
        cost = f", for {_money(abs(spent), self.words)} {'more' if spent > 0 else 'less'}" if abs(spent) >= 1 else ""
        priced = plan.keys() <= {each.name for each in self.budget.priced}
        return (
            f"Your plan, with {scales} of what ran, would have brought "
            f"{self._change(self.budget.gain(plan, {}).extra)}{cost * priced}. {self._untried(plan)}"
        ).strip()

    def other_total(self, plan: Scales) -> str:
        now, then = (_money(self.budget.spend(each), self.words) for each in (plan, {}))
        return (
            f"A budget of {now} for {self._named(self.budget.priced)} in place of {then}, spent in the same way, would "
            f"have brought {self._change(self.budget.gain(plan, {}).extra)}. {self._untried(plan)}"
        ).strip()

    def suggestion(self, best: Scales) -> str:
        budget, words = self.budget, self.words
        total, whom = _money(budget.spend(best), words), self._named(budget.priced)
        if budget.is_todays_split(best):
            return f"The data do not clearly favour any other split of {total} between {whom} over today's."
        gain = budget.gain(best, budget.at_todays_shares(best))
        shares = listed(
            (
                f"{each.spent * best[each.name] / budget.spend(best):.0%} on {words.names.within(each.name)} "
                f"(today {each.spent / budget.spend({}):.0%})"
                for each in budget.priced
            ),
            20,
        )
        at_most = [each for each in budget.priced if best[each.name] >= MOST_SCALE]
        sentences = (
            f"The best split of {total} is {shares}.",
            f"It would have brought {self._change(gain.extra)} than today's split; the chance that it does better is "
            f"{_chance(gain.chance)}.",
            self._untried(best),
            f"More than twice as much {self._named(at_most)} was not considered." * bool(at_most),
        )
        return " ".join(filter(None, sentences))

    def _change(self, extra: Interval) -> str:
        value, lower, upper = either_way(extra)
        return f"about {value} {self.words.noun} ({limits(extra.magnitude) if extra.clear else f'{lower} to {upper}'})"

    def _untried(self, plan: Scales, subject: str = "This") -> str:
        shares = {each.name: each.untried(plan.get(each.name, 1)) for each in self.budget.channels}
        beyond = [f"{self.words.names.within(name)} for {max(x, 0.01):.0%}" for name, x in shares.items() if x]
        if not beyond:
            return ""
        beyond[0] += " of its time on air"
        return f"{subject} goes beyond any dose that has run ({listed(beyond, 20)}), so it is partly a guess."

    def _named(self, channels: Sequence[Channel]) -> str:
        return listed((self.words.names.within(each.name) for each in channels), 4)


def _money(amount: float, words: Wording) -> str:
    return words.names.money(f"{amount:,.0f}")


def _chance(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def _spend_column(name: str, title: str, words: Wording) -> Column:
    return Column(name, title, decimals=0, unit=words.names.words.currency)


def _what_if_table(budget: Budget, words: Wording) -> Table:
    channels = {each.name: each for each in budget.channels}
    targets = dict.fromkeys(
        [*(Target((name,)) for name in channels), *[all_channels(budget, words)] * (len(channels) > 1)]
    )
    rows: list[Row] = [
        {
            "exposure": target.label,
            "scale": scale,
            **budget.gain(dict.fromkeys(target.names, scale), {}).extra.cells("extra", ""),
            "spend_change": (scale - 1) * sum(channels[name].spent for name in target.names),
            "untried": max(channels[name].untried(scale) for name in target.names),
        }
        for target in targets
        for scale in _SCALES
    ]
    columns = [EXPOSURE, _SCALE, *words.with_limits(Column("extra", f"{capitalised(words.noun)} gained", decimals=0))]
    columns += [*[_spend_column("spend_change", "Change in spending", words)] * bool(budget.priced), _UNTRIED]
    title = f"{capitalised(words.noun)} gained or lost with another budget"
    return Table.of("what_if", title, "answers", columns, shown(rows, columns), [_SAME_SCHEDULE, _UNTRIED_MEANS])


def _plan_tables(budget: Budget, plans: Mapping[str, Scales], words: Wording) -> Iterator[Table]:
    if not plans:
        return
    rows: list[Row] = []
    for name, plan in plans.items():
        rows.append({"plan": name, "spend": budget.spend(plan), **budget.gain(plan, {}).extra.cells("extra", "")})
        if not budget.is_todays_split(plan):
            gain = budget.gain(plan, budget.at_todays_shares(plan))
            rows[-1] |= {**gain.extra.cells("from_split"), "chance": gain.chance}
    spend = [_spend_column("spend", "Spending", words)] * bool(budget.priced)
    columns = [_PLAN, *spend, *words.with_limits(Column("extra", f"{capitalised(words.noun)} gained", decimals=0))]
    if any("chance" in row for row in rows):
        columns += words.with_limits(Column("from_split", "Owing to the split", decimals=0), "from_split_")
        columns.append(Column("chance", "Chance that it beats today's split", "percent", 0))
    footnotes = [f"Gains are over what ran. {_SAME_SCHEDULE}"]
    footnotes += ["Spending is that on the channels with a cost."] * (0 < len(budget.priced) < len(budget.channels))
    yield Table.of("plans", "What each plan would have brought", "answers", columns, shown(rows, columns), footnotes)

    rows = [
        {
            "plan": name,
            "exposure": each.name,
            "scale": (scale := plan.get(each.name, 1)),
            "spend": each.spent * scale,
            "share": each.spent * scale / (budget.spend(plan) or math.nan),
            "untried": each.untried(scale),
        }
        for name, plan in {_RAN: {}, **plans}.items()
        for each in budget.channels
    ]
    share = [Column("share", "Share of the budget", "percent", 0)] * (len(budget.priced) > 1)
    columns = [_PLAN, EXPOSURE, _SCALE, *spend, *share, _UNTRIED]
    yield Table.of("budget_split", "Each plan by channel", "answers", columns, shown(rows, columns), [_UNTRIED_MEANS])
