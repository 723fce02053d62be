"""Korn-Graubard intervals for direct estimates, the rules that hide unreliable ones, and how they stay hidden.

The NCHS rule is that of Parker and colleagues (2017), Data Presentation Standards for Proportions.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from engine.common.arrays import Flags, Floats
from engine.common.problems import InputError
from engine.survey.estimates.direct import Direct
from engine.survey.inputs.measure import Mean, Measure, Share
from engine.survey.inputs.predictors import ALL
from engine.survey.inputs.sample import FEWEST_DISCLOSED
from engine.survey.inputs.timeline import calendar_years
from engine.survey.model.inference import Inference

_RULES = {
    "nchs": "NCHS rule: suppressed if the effective sample size is under 30, or the 95% interval is 30 points wide or "
    "more, or it is wider than both 5 points and 130% of the estimate.",
    "brfss": "BRFSS rule: suppressed if there are under 50 respondents or the relative standard error is over 30%.",
    "none": "No reliability rule was applied.",
}
PROTECTS = "Would reveal a small group"
FEW_PERIODS = 3  # With no more than these, a curve all but repeats the direct estimates, and so hides what they hide.
_TOO_WIDE, _HIGH_ERROR = "Interval too wide", "Relative standard error over 30%"
_FEW_DF = 8
_SAFE_IN_A_CURVE = 30  # people in all of a group's small cells together


def rule_text(rule: str, measure: Measure) -> str:
    if rule != "nchs" or isinstance(measure, Share):
        return _RULES[rule]
    width = "0.72 standard deviations" if isinstance(measure, Mean) else "160% of the estimate"
    return f"Suppressed if the effective sample size is under 30, or the 95% interval is wider than {width}."


def limits_name(measure: Measure) -> str:
    return "Korn-Graubard" if isinstance(measure, Share) else "Student's t"


def _all_or_none(direct: Direct) -> Flags:
    return isinstance(direct.measure, Share) & (direct.estimate * (1 - direct.estimate) < 1e-14)


def effective_size(direct: Direct) -> Floats:
    """The simple random sample that would be as precise: p (1 - p) / se^2, or n itself at 0% and 100%."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(_all_or_none(direct), direct.n, direct.measure.variance(direct.estimate) / direct.se**2)


def korn_graubard(direct: Direct, confidence: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's limits at the effective size times (t on n - 1 df / t on the design's df)^2, at most n."""
    tail, estimate = 0.5 - confidence / 2, np.clip(direct.estimate, 0, 1)
    few_df = special.stdtrit(np.maximum(direct.n - 1, 1), tail) / special.stdtrit(np.maximum(direct.df, 1), tail)
    size = np.where(_all_or_none(direct), direct.n, np.minimum(effective_size(direct) * few_df**2, direct.n))
    events, others = size * estimate, size * (1 - estimate)
    lower = np.where(events == 0, 0, special.betaincinv(events, others + 1, tail))
    return lower, np.where(others == 0, 1, special.betaincinv(events + 1, others, 1 - tail))


def direct_limits(direct: Direct, confidence: float) -> tuple[Floats, Floats]:
    """Korn and Graubard's for a share. Otherwise Student's, on the link scale."""
    if isinstance(direct.measure, Share):
        if confidence not in direct.known_limits:  # The rules and the tables all ask, and a beta's quantiles are slow.
            direct.known_limits[confidence] = korn_graubard(direct, confidence)
        return direct.known_limits[confidence]
    link = direct.measure.link
    linked = link.link(direct.measure.inside(direct.estimate))
    reach = (
        special.stdtrit(np.maximum(direct.df, 1), 0.5 + confidence / 2) * direct.se / link.inverse_derivative(linked)
    )
    lower, upper = np.clip(link.inverse(np.array([linked - reach, linked + reach])), *direct.measure.bounds)
    return lower, upper


def _width(direct: Direct) -> Floats:
    lower, upper = direct_limits(direct, 0.95)
    return upper - lower


def unreliability(direct: Direct, rule: str) -> NDArray[Any]:
    """Why each estimate fails the rule, or None. The rules are defined at 95%, whatever the chosen confidence."""
    tests = {"An age group is empty": np.isnan(direct.estimate)}
    if rule != "none":  # Its standard error would be near zero, and would pass either rule.
        tests["Too few clusters"] = (direct.df < 1) & (direct.n > 1)
    if rule == "nchs":
        tests["Effective sample under 30"] = np.minimum(effective_size(direct), direct.n) < 30
        tests[_TOO_WIDE] = direct.measure.too_wide(direct.estimate, _width(direct))
    elif rule == "brfss":
        tests["Fewer than 50 respondents"] = direct.n < 50
        tests[_HIGH_ERROR] = ~(direct.se < 0.3 * direct.estimate) & direct.measure.has_ratios
    reasons = np.full(direct.n.shape, None, object)
    for reason, failed in reversed(tests.items()):
        reasons[failed] = reason
    return reasons


def suppression(direct: Direct, rule: str) -> NDArray[Any]:
    """Why each estimate may not be shown beside its total, or None."""
    if rule not in direct.known_reasons:
        reasons = unreliability(direct, rule)
        for period in np.flatnonzero(small_cells(direct.n, rule).any(axis=0)):
            more = _complement(direct.n[:, period], direct.events[:, period], reasons[:, period].astype(bool))
            reasons[more, period] = PROTECTS
        direct.known_reasons[rule] = reasons
    return direct.known_reasons[rule].copy()


def merely_vague(direct: Direct, reasons: NDArray[Any], rule: str) -> Flags:
    """The suppressed estimates that have enough respondents, and mask no small cell.

    They are mostly the low ones, so a trend that did without them would be too high.
    """
    return ((reasons == _TOO_WIDE) | (reasons == _HIGH_ERROR)) & ~small_cells(direct.n, rule).any(axis=0)


def cautions(direct: Direct, hidden: Flags) -> NDArray[Any]:
    """What the NCHS rule asks to be said of an estimate that it shows, or None."""
    tests = {
        "Review: 0% or 100%": _all_or_none(direct),
        f"Review: under {_FEW_DF} degrees of freedom": direct.df < _FEW_DF,
    }
    if isinstance(direct.measure, Share):
        tests["Its complement is unreliable"] = direct.measure.too_wide(1 - direct.estimate, _width(direct))
    words = np.full(direct.n.shape, "", object)
    for caution, holds in tests.items():
        words[holds & ~hidden] += f"{caution}. "
    return np.array([each.removesuffix(". ") or None for each in words.ravel()], object).reshape(words.shape)


def small_cells(n: Floats, rule: str) -> Flags:
    """Those whose answers must not be recoverable. Either rule hides them."""
    return (n > 0) & (n < FEWEST_DISCLOSED) & (rule != "none")


def withheld(n: Floats, rule: str) -> Flags:
    """Of levels by times, the small cells that no curve may use, since there are too few of them to mask each other."""
    small = small_cells(n, rule)
    return small & ((n * small).sum(axis=1, keepdims=True) < _SAFE_IN_A_CURVE)


def revealing_years(directs: Mapping[str, Direct], rule: str) -> dict[str, Flags]:
    """Of levels by calendar years: where a year's estimate, less its shown periods, could give away a small cell."""
    years = calendar_years(directs[ALL].starts)
    in_year = years[:, None] == np.unique(years)
    has_small = {name: small_cells(each.n, rule).any(axis=0) @ in_year for name, each in directs.items()}
    has_small[ALL] = np.any(list(has_small.values()), axis=0)
    return {
        name: (suppression(each, rule).astype(bool) & (each.n > 0)) @ in_year & has_small[name]
        for name, each in directs.items()
    }


def too_few_to_pool(n: Floats, hidden: Flags, rule: str) -> Flags:
    """Of areas by times, the cells that no pooled estimate may use: those withheld, and all of a tiny area's."""
    unused = withheld(n, rule) | (n == 0)
    tiny = (n * ~unused).sum(axis=1, keepdims=True) < _SAFE_IN_A_CURVE
    return unused | tiny & hidden


def masks_each_other(n: Floats, events: Floats) -> bool:
    """Whether the sum of these hidden cells gives away none of them."""
    return bool(n.sum() - n.max() >= FEWEST_DISCLOSED and 0 < events.sum() < n.sum())


def _complement(n: Floats, events: Floats, hidden: Flags) -> list[int]:
    """Complementary suppression in one period: the total less the groups shown gives the hidden groups' sum.

    So the next smallest are hidden too, until each small group is mixed with enough others, of both answers.
    """
    largest_small, pool, more = n[n < FEWEST_DISCLOSED].max(), hidden.copy(), []
    alike = events.sum() in (0, n.sum())  # Then no choice of groups could help.
    for level in sorted(np.flatnonzero(~hidden).tolist(), key=lambda level: n[level]):
        if n @ pool - largest_small >= FEWEST_DISCLOSED and (alike or 0 < events @ pool < n @ pool):
            break
        pool[level] = True
        more.append(level)
    return more


def without_hidden(inference: Inference, directs: Mapping[str, Direct], rule: str) -> Inference:
    """Blanks the odds-ratio model's curves where they would give back a hidden estimate."""
    records, covered = inference.model.records, dict(inference.support.covered)
    few, period = len(np.unique(records.period_of_wave)) <= FEW_PERIODS, records.period_of_wave
    if len(records.timeline) == 2 and suppression(directs[ALL], rule)[0, period].any():
        raise InputError(
            "unreliable_wave",
            "There are only two time points, and the estimate at one is too unreliable to show. "
            "Add more data, or choose no reliability rule.",
            "survey.reliability",
        )
    for direct in directs.values():
        name, hidden = direct.variable, withheld(direct.n, rule)
        rows = [0] if name == ALL else [direct.levels.index(level) for level in records.predictors[name].levels]
        if few and (name == ALL or name in inference.model.varying):
            hidden |= suppression(direct, rule).astype(bool)
        elif not few:  # A curve through many other waves says little of this one, unless the group has no others.
            hidden &= (direct.n * ~hidden).sum(axis=1, keepdims=True) == 0
        if name in covered or hidden.any():
            covered[name] = covered.get(name, True) & ~hidden[rows][:, period]
    return replace(inference, support=replace(inference.support, covered=covered))
