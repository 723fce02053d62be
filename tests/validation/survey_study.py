"""The survey model against simulated truths: python -m tests.validation.survey_study [--sets 2000] [--only TEXT]

Every figure is taken from the tables and sentences that the product reports.
"""

import argparse
import re
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy import special
from threadpoolctl import threadpool_limits

from engine.data.dataset import Dataset
from engine.examples import survey as example
from engine.recipe.survey import Factor, Survey
from engine.survey.analysis import fit_odds_ratios, select
from engine.survey.estimates.odds_ratios import curves_table
from engine.survey.estimates.percentages import Percentages
from engine.survey.model.coded import CodedSurvey
from engine.survey.report.answer import Answer
from engine.survey.report.prevalence_tables import PrevalenceTables
from engine.survey.report.wording import Wording
from engine.work import Work


def falling(time):
    return -0.5 - 1.2 * time**2


def level_gaps(time, group, sex):
    """Everyone's prevalence falls by 10 points along a bend, so no gap in points changes, though every ratio does."""
    return special.logit(0.3 - 0.1 * time**2 + 0.06 * sex + np.array([0, 0.1, -0.05])[group])


def with_odds(ratio, trend=falling):
    """The log odds, from group B's log odds ratio against A and the common trend, over time from 0 to 1."""
    return lambda time, group, sex: trend(time) + 0.4 * sex - 0.3 * (group == 2) + (group == 1) * ratio(time)


TRUTHS = {
    "nothing changes": with_odds(lambda time: 0.5, lambda time: -1.2),
    "gaps stay level": level_gaps,
    "no drift": with_odds(lambda time: 0.5),
    "drift of 0.2": with_odds(lambda time: 0.4 + 0.2 * time),
    "drift of 0.6": with_odds(lambda time: 0.8 - 0.6 * time),
    "drift of 1.5": with_odds(lambda time: -0.25 + 1.5 * time),
    "wave": with_odds(lambda time: 0.5 + 0.3 * np.sin(2 * np.pi * time)),
    "step in one group": with_odds(lambda time: 0.25 + 0.5 * (time > 0.5)),
    "step in all": with_odds(lambda time: 0.5, lambda time: -0.9 - 0.3 * time - 0.5 * (time > 0.7)),
}
WEIGHTS = np.array([1.0, 3.5])


@dataclass(frozen=True)
class Plan:
    truth: str
    design: bool = False
    waves: int = 24
    clusters: int = 12  # a wave, two to a stratum
    respondents: int = 24_000

    @property
    def settings(self):
        design = {"weight": "weight", "strata": ("stratum",), "cluster": "cluster"} if self.design else {}
        factors = {"group": Factor("A"), "sex": Factor()}
        return Survey("smokers", None, "year", factors, varying=("group",), totals="asked", **design)


def simulate(plan, seed):
    """A row for each cell. Clusters act through a copula, which leaves the true odds as stated."""
    random = np.random.default_rng(seed)
    shape = (plan.waves, 3, 2, *((plan.clusters, len(WEIGHTS)) if plan.design else (1, 1)))
    wave, group, sex, cluster, weight = np.indices(shape).reshape(5, -1)
    cluster = cluster + wave * plan.clusters
    chance = special.expit(TRUTHS[plan.truth](wave / (plan.waves - 1), group, sex))
    if plan.design:
        shared = 0.2 * random.standard_normal((plan.waves * plan.clusters, 4))
        chance = special.ndtr((special.ndtri(chance) - shared[cluster, 3] - shared[cluster, group]) / np.sqrt(0.92))
    asked = random.poisson(plan.respondents / len(wave), len(wave))
    return pd.DataFrame(
        {
            "smokers": random.binomial(asked, chance).astype(float),
            "asked": asked.astype(float),
            "year": 2000.0 + wave,
            "group": pd.Categorical.from_codes(group, ["A", "B", "C"]),
            "sex": pd.Categorical.from_codes(sex, ["F", "M"]),
            "weight": WEIGHTS[weight],
            "stratum": cluster // 2.0,
            "cluster": cluster % 2.0,
        }
    )


def held(table, truth, prefix=""):
    return (table[f"{prefix}lower"] <= truth) & (truth <= table[f"{prefix}upper"])


class Trial:
    """One simulated survey. Each method is a measure, for group B, and runs only the stages that it needs."""

    def __init__(self, plan, seed):
        self.survey = CodedSurvey.of(Dataset.from_frame(simulate(plan, seed)), plan.settings, 0.95, Work())
        self.found = Percentages(self.survey)
        log_odds = TRUTHS[plan.truth](np.linspace(0, 1, plan.waves), np.array([[[0]], [[1]]]), np.array([[0], [1]]))
        reference, self.own = special.expit(log_odds).mean(axis=1)
        self.gap_change = np.diff((self.own - reference)[[0, -1]])
        self.odds_ratio = np.exp(log_odds[1] - log_odds[0]).mean(axis=0)

    @cached_property
    def _observed(self):
        return self.found.prevalence(self.found.smooth_observed(self.found.directs, "group"))

    @cached_property
    def _curve(self):
        return curves_table(fit_odds_ratios(self.survey, ("group",)).inference).where(level="B")

    @cached_property
    def _headline(self):
        return Answer(self.found, Wording.of(self.found)).headline()

    def observed(self):
        changes = PrevalenceTables.observed({"group": self._observed}, 0.95).changes()
        return held(changes.where(level="B"), self.gap_change, "gap_change_")

    def adjusted(self):
        found = self.found
        adjusted = found.prevalence(found.smooth_adjusted(found.screening, found.people, found.directs, "group"))
        changes = PrevalenceTables.adjusted({"group": adjusted}, 0.95).changes()
        return held(changes.where(level="B"), self.gap_change, "gap_change_")

    def worst_wave(self):
        return held(PrevalenceTables.observed({"group": self._observed}, 0.95).levels().where(level="B"), self.own)

    def group_jump(self):
        return any(jump.own().interval(0.95).clear for jump in self._observed.jumps())

    def any_jump(self):
        return bool(self.found.jumps)

    def claims_points(self):
        return bool(re.search(r"(widened|narrowed|reversed) from", self._headline))

    def claims_either(self):
        return self.claims_points() or "as a ratio" in self._headline

    def band(self):
        return held(self._curve, self.odds_ratio, "band_").all()

    def pointwise(self):
        return held(self._curve, self.odds_ratio).mean()

    def alarm(self):
        return self.survey.tester.test(self.survey.tester.null(()), "group").p_value < 0.05


def measure(plan, names, seed):
    trial = Trial(plan, seed)
    return [getattr(trial, name)() for name in names]


def chooses_age_and_alcohol(seed):
    settings = replace(example.SETTINGS, basis_size=None)
    survey = CodedSurvey.of(Dataset.from_frame(example.simulate(seed)), settings, 0.95, Work())
    return set(select(survey).varying) == {"Age", "Alcohol"}


MEASURES = {
    "nothing changes": ("claims_either", "any_jump"),
    "gaps stay level": ("claims_points", "any_jump"),
    "no drift": ("observed", "adjusted", "band", "pointwise", "alarm"),
    "drift of 0.2": ("observed", "adjusted"),
    "drift of 0.6": ("observed", "band", "pointwise"),
    "drift of 1.5": ("observed", "adjusted"),
    "wave": ("observed", "worst_wave", "group_jump", "band", "pointwise"),
    "step in one group": ("observed", "worst_wave", "group_jump", "band", "pointwise"),
    "step in all": ("observed", "worst_wave", "any_jump"),
}
LINES = {
    **{
        f"{truth}{', design' * design}": partial(measure, Plan(truth, design), names)
        for truth, names in MEASURES.items()
        for design in (False, True)
    },
    "three waves": partial(measure, Plan("no drift", waves=3), ("alarm",)),
    "three waves, design": partial(measure, Plan("no drift", True, waves=3, clusters=60), ("alarm",)),
}
SELECTION = "selection of exactly age and alcohol"


def rates(line, sets, mapper=map):
    """Each line has seeds of its own. A measure with an entry for each wave gives the rate of the worst."""
    first, names = 1_000_000 * (1 + list(LINES).index(line)), LINES[line].args[1]
    results = zip(*mapper(LINES[line], range(first, first + sets)), strict=True)
    return {name: np.mean(each, axis=0).min() for name, each in zip(names, results, strict=True)}


def selection_rate(sets, mapper=map):
    return np.mean(list(mapper(chooses_age_and_alcohol, range(13_000_000, 13_000_000 + sets))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=2000)
    parser.add_argument("--only", default="", help="a regular expression for the lines to run")
    parser.add_argument("--processes", type=int)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.processes, initializer=threadpool_limits, initargs=(1,)) as pool:
        mapper = partial(pool.map, chunksize=10)
        for line in filter(partial(re.search, options.only), LINES):
            shares = rates(line, options.sets, mapper)
            print(f"{line}:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()), flush=True)
        if re.search(options.only, SELECTION):
            print(f"{SELECTION}: {selection_rate(options.sets, mapper):.1%}")
