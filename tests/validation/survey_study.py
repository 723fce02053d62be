"""The survey model against simulated truths: python -m tests.validation.survey_study [--sets 2000] [--only TEXT]"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy import special
from threadpoolctl import threadpool_limits

from engine.data.dataset import Dataset
from engine.examples import survey as example
from engine.recipe.survey import Factor, Survey
from engine.survey.analysis import estimate
from engine.survey.estimates.odds_ratios import curves_table
from engine.survey.model.published_selection import select_as_published
from engine.work import Work

# The log odds ratio of group B against A, over time from 0 to 1.
TRUTHS = {
    "flat": lambda time: 0.5 + 0 * time,
    "straight": lambda time: 0.8 - 0.6 * time,
    "one-cycle wave": lambda time: 0.5 + 0.3 * np.sin(2 * np.pi * time),
    "sharp step": lambda time: 0.25 + 0.5 * (time > 0.5),
}


@dataclass(frozen=True)
class Plan:
    truth: str = "flat"
    waves: int = 24
    design: bool = False
    rows: int = 24_000
    clusters: int = 12  # a wave, two to a stratum

    @property
    def settings(self):
        design = {"weight": "weight", "strata": ("stratum",), "cluster": "cluster"} if self.design else {}
        factors = {"group": Factor("A"), "sex": Factor()}
        return Survey("smoker", 1, "year", factors, varying=("group",), **design)


def simulate(plan, seed):
    """Prevalence falls steeply along a bend. Clusters act through a copula, which leaves the true odds as stated."""
    random = np.random.default_rng(seed)
    wave, group, sex = (random.integers(size, size=plan.rows) for size in (plan.waves, 3, 2))
    cluster = wave * plan.clusters + random.integers(plan.clusters, size=plan.rows)
    time = wave / (plan.waves - 1)
    log_odds = -0.5 - 1.2 * time**2 + 0.4 * sex - 0.3 * (group == 2) + (group == 1) * TRUTHS[plan.truth](time)
    luck = random.standard_normal(plan.rows)
    if plan.design:
        shared = random.standard_normal((plan.waves * plan.clusters, 4))
        luck = np.sqrt(0.92) * luck + 0.2 * shared[cluster, 3] + 0.2 * shared[cluster, group]
    return pd.DataFrame(
        {
            "smoker": (special.ndtr(luck) < special.expit(log_odds)).astype(float),
            "year": 2000.0 + wave,
            "group": pd.Categorical.from_codes(group, ["A", "B", "C"]),
            "sex": pd.Categorical.from_codes(sex, ["F", "M"]),
            "weight": random.lognormal(5, 0.6, plan.rows),
            "stratum": cluster // 2.0,
            "cluster": cluster % 2.0,
        }
    )


def false_alarms(plan, seed):
    """Whether our test, and the published screening test, call an unchanging effect changing."""
    found = estimate(Dataset.from_frame(simulate(plan, seed)), replace(plan.settings, varying=()), 0.95, Work())
    published = select_as_published(found.fitter, None, False, lambda *_: None)
    screening = next(line for line in published.candidates if line.model == "Model group")
    return found.selection.p_values["group"] < 0.05, screening.p_value < 0.05


def band_holds(plan, seed):
    """Whether the simultaneous band holds the whole true curve, and the share of times whose own interval does."""
    found = estimate(Dataset.from_frame(simulate(plan, seed)), plan.settings, 0.95, Work())
    curve = curves_table(found.inference).where(level="B")
    truth = np.exp(TRUTHS[plan.truth]((curve["time"] - 2000) / (plan.waves - 1)))
    whole = ((curve["band_lower"] <= truth) & (truth <= curve["band_upper"])).all()
    return whole, ((curve["lower"] <= truth) & (truth <= curve["upper"])).mean()


def chooses_age_and_alcohol(seed):
    dataset = Dataset.from_frame(example.simulate(seed))
    found = estimate(dataset, replace(example.SETTINGS, basis_size=None), 0.95, Work())
    return (set(found.selection.varying) == {"Age", "Alcohol"},)


LINES = {
    "False alarms, unweighted": partial(false_alarms, Plan()),
    "False alarms, weights and clusters": partial(false_alarms, Plan(design=True)),
    "False alarms, three waves": partial(false_alarms, Plan(waves=3)),
    "False alarms, three waves with a design": partial(false_alarms, Plan(waves=3, design=True, clusters=60)),
    **{
        f"Band, {truth}{', with a design' if design else ''}": partial(band_holds, Plan(truth, design=design))
        for truth in TRUTHS
        for design in (False, True)
    },
    "Selection of exactly age and alcohol": chooses_age_and_alcohol,
}


def rates(line, sets, mapper=map):
    """Each line has seeds of its own."""
    first = 1_000_000 * (1 + list(LINES).index(line))
    return np.mean(list(mapper(LINES[line], range(first, first + sets))), axis=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=2000)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    print("False alarms: ours, then the published test's. Bands: the whole curve, then pointwise.")
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for line in (line for line in LINES if options.only in line):
            shares = rates(line, options.sets, partial(pool.map, chunksize=10))
            print(f"| {line} |", " | ".join(f"{share:.1%}" for share in shares), "|", flush=True)
