"""Korn-Graubard intervals for direct estimates, and the rules that suppress unreliable ones."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from engine.common.arrays import Floats
from engine.common.problems import InputError
from engine.survey.estimates.direct import Direct
from engine.survey.model.inference import Inference

RULES = {
    "nchs": "NCHS rule: suppressed if the effective sample size is under 30, or the 95% interval is 30 points wide or "
    "more, or it is wider than both 5 points and 130% of the estimate.",
    "brfss": "BRFSS rule: suppressed if there are under 50 respondents or the relative standard error is over 30%.",
    "none": "No reliability rule was applied.",
}


def effective_size(direct: Direct, confidence: float) -> Floats:
    """The simple random sample that would be as precise, less for few degrees of freedom, and at most n."""
    tail, variance = 0.5 + confidence / 2, direct.estimate * (1 - direct.estimate)
    with np.errstate(invalid="ignore", divide="ignore"):
        size = np.where(variance > 1e-14, variance / direct.se**2, direct.n)
    few_df = special.stdtrit(np.maximum(direct.n - 1, 1), tail) / special.stdtrit(np.maximum(direct.df, 1), tail)
    return np.minimum(size * few_df**2, direct.n)


def korn_graubard(direct: Direct, confidence: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's limits at the effective sample size."""
    size, tail, estimate = effective_size(direct, confidence), 0.5 - confidence / 2, np.clip(direct.estimate, 0, 1)
    events, others = size * estimate, size * (1 - estimate)
    lower = np.where(events == 0, 0, special.betaincinv(events, others + 1, tail))
    return lower, np.where(others == 0, 1, special.betaincinv(events + 1, others, 1 - tail))


def suppression(direct: Direct, rule: str) -> NDArray[Any]:
    """Why each estimate may not be shown, or None. The rules are defined at 95%, whatever the chosen confidence."""
    tests = {"An age group is empty": np.isnan(direct.estimate)}
    if rule != "none":  # Its standard error would be near zero, and would pass either rule.
        tests["Too few clusters"] = (direct.df < 1) & (direct.n > 1)
    if rule == "nchs":
        lower, upper = korn_graubard(direct, 0.95)
        width = upper - lower
        tests["Effective sample under 30"] = effective_size(direct, 0.95) < 30
        tests["Interval too wide"] = (width >= 0.3) | ((width > 0.05) & (width > 1.3 * direct.estimate))
    elif rule == "brfss":
        tests["Fewer than 50 respondents"] = direct.n < 50
        tests["Relative standard error over 30%"] = ~(direct.se < 0.3 * direct.estimate)
    reasons = np.full(direct.n.shape, None, object)
    for reason, failed in reversed(tests.items()):
        reasons[failed] = reason
    return reasons


def without_suppressed(inference: Inference, directs: list[Direct], rule: str) -> Inference:
    """A line through two waves gives back the direct estimates, so it must hide those that the rule does."""
    records, covered = inference.model.records, dict(inference.support.covered)
    if len(records.timeline) > 2:
        return inference
    overall, *shown = (~suppression(direct, rule).astype(bool)[:, records.period_of_wave] for direct in directs)
    if not overall.all():
        raise InputError(
            "unreliable_wave",
            "There are only two time points, and the prevalence at one is too unreliable to show. "
            "Add more data, or choose no reliability rule.",
            "survey.reliability",
        )
    for direct, flags in zip(directs[1:], shown, strict=True):
        if direct.variable in inference.model.varying:
            places = [direct.levels.index(level) for level in records.predictors[direct.variable].levels]
            covered[direct.variable] = covered[direct.variable] & flags[places]
    return replace(inference, support=replace(inference.support, covered=covered))
