"""Pooled areas, the indices of inequality and means, against simulated truths.

python -m tests.validation.area_study [--sets 300] [--only TEXT]

Every figure is taken from the tables that the product reports, under its default settings.
"""

import argparse
import re
from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats
from threadpoolctl import threadpool_limits

from engine.data.dataset import Dataset
from engine.recipe.survey import Factor, Survey
from engine.results.names import TIDIED
from engine.results.report import Report, Topic
from engine.survey.analysis import rank_areas
from engine.survey.estimates.percentages import Percentages
from engine.survey.model.coded import CodedSurvey
from engine.survey.report.inequality import with_inequality
from engine.survey.report.prevalence_tables import PrevalenceTables
from engine.work import Work

AREAS, SMALL = 40, 100  # An area is small if it has under that many respondents a wave.
DESIGN = {"weight": "weight", "strata": ("stratum",), "cluster": "psu"}


def answers(random, truth, cluster, design, mean):
    """With each person's chance, or mean, as given. Clusters have a latent correlation of 0.04."""
    latent = random.normal(size=len(truth))
    if design:
        latent = 0.2 * random.normal(size=cluster.max() + 1)[cluster] + 0.96**0.5 * latent
    return truth * np.exp(0.8 * latent - 0.32) if mean else (latent < special.ndtri(truth)).astype(int)


def settings(design, mean, **more):
    more |= {"measure": "mean"} if mean else {"event": 1}
    return Survey("y", time="year", **(DESIGN if design else {}), **more)


def holds(table, truth, prefix=""):
    """A blank is no claim, and is not counted."""
    lower, upper = table[f"{prefix}lower"], table[f"{prefix}upper"]
    return ((lower <= truth) & (truth <= upper))[~np.isnan(lower)]


def area_effects(random, kind, waves):
    """Areas by waves, in log odds."""
    time, lasting = np.linspace(0, 1, waves), random.normal(0, 0.3, (AREAS, 1))
    return (
        np.zeros(waves)
        + {
            "lasting": lasting,
            "none": 0 * lasting,
            "drifting": lasting + random.normal(0, 0.4, (AREAS, 1)) * (time - 0.5),
            "outliers": lasting / 2 + (np.arange(AREAS)[:, None] % 13 == 0),
            "late step": lasting + 0.6 * (np.arange(AREAS)[:, None] % 10 == 0) * (time == 1),
        }[kind]
    )


def areas(seed, kind="lasting", waves=5, level=0.15, design=False, mean=False, city=False):
    """Areas of 30 to 500 people a wave. With a design, each has six clusters, which recur at every wave.

    With a `city`, the largest area is weighted up to half of the population.
    """
    random = np.random.default_rng(seed)
    sizes = random.permutation(np.geomspace(30, 500, AREAS).astype(int))
    effects = area_effects(random, kind, waves) + np.linspace(0.2, 0, waves) * (waves > 1)
    truth = 10 * np.exp(effects / 2) if mean else special.expit(special.logit(level) + effects)
    area, wave = np.tile(np.repeat(np.arange(AREAS), sizes), waves), np.repeat(np.arange(waves), sizes.sum())
    psu, weight = 6 * area + random.integers(6, size=len(area)), random.choice([1, 3.5 if design else 1], len(area))
    weight = weight * np.where(city & (area == sizes.argmax()), sizes.sum() / sizes.max() - 1, 1)
    y = answers(random, truth[area, wave], psu, design, mean)
    frame = pd.DataFrame({"y": y, "year": 2015 + wave, "area": area, "stratum": area, "psu": psu, "weight": weight})
    table = rank_areas(Dataset.from_frame(frame), settings(design, mean), "area", "areas", 0.95, Work()).table("areas")
    order, last = table["area"].astype(int), wave == waves - 1
    direct = (np.bincount(area, weight * y * last) / np.bincount(area, weight * last))[order]
    now, small = truth[order, -1], (sizes[order] < SMALL) & np.isfinite(table["estimate"])
    held = (table["lower"] <= now) & (now <= table["upper"])
    found = {"pooled": (table["estimate"] - now)[small] ** 2, "direct": (direct - now)[small] ** 2}
    found |= {"small areas": held[small], "all areas": holds(table, now)}
    if kind == "none":
        return found | {"any said to differ": [table["differs"].any()]}
    return found | {"ranks": holds(table, stats.rankdata(-now), "rank_"), "highest area": [held[now.argmax()]]}


GRADIENTS = {
    "steady": lambda time, rank: 0.08 + 0.2 * rank - 0.04 * time,
    "widening": lambda time, rank: 0.12 - 0.06 * time + (0.1 + 0.1 * time) * rank,
    "curved": lambda time, rank: special.expit(-2.8 - 0.6 * time**2 + (2 + 0.5 * time) * rank**2),
}


def line_through(shares, values):
    rank = shares.cumsum() - shares / 2
    slope, start = np.polyfit(rank, values, 1, w=shares**0.5)
    return slope, (start + slope) / start


def inequality(seed, gradient="steady", design=False, mean=False, size=2000, waves=8):
    """Four groups, of which the top one grows. With a design, each of 24 clusters a wave leans to one group."""
    random, time = np.random.default_rng(seed), np.linspace(0, 1, waves)
    shares = np.array([0.25, 0.3, 0.3, 0.15]) + np.outer(time, [0.1, 0, -0.05, -0.05])
    truth = GRADIENTS[gradient](time[:, None], shares.cumsum(axis=1) - shares / 2) * (60 if mean else 1)
    wave = np.repeat(np.arange(waves), size)
    psu, weight = 24 * wave + random.integers(24, size=len(wave)), random.choice([1, 3.5 if design else 1], len(wave))
    standing = special.ndtr(0.4 * random.normal(size=24 * waves)[psu] + 0.84**0.5 * random.normal(size=len(wave)))
    group = ((standing if design else random.random(len(wave)))[:, None] > shares.cumsum(axis=1)[wave, :-1]).sum(axis=1)
    y = answers(random, truth[wave, group], psu, design, mean)
    frame = pd.DataFrame(
        {"y": y, "year": 2015 + wave, "group": group, "stratum": psu // 2, "psu": psu, "weight": weight}
    )
    chosen = settings(design, mean, factors={"group": Factor(0, ranked=True)})
    found = Percentages(CodedSurvey.of(Dataset.from_frame(frame), chosen, 0.95, Work()))
    report = with_inequality(Report(topics=(Topic("", tables=("observed_changes",)),), findings=("",)), found, TIDIED)
    slopes, ratios = np.array([line_through(*each) for each in zip(shares, truth, strict=True)]).T
    each, change = report.table("inequality"), report.table("inequality_changes")
    start, end = (int(change[key][0]) - 2015 for key in ("from", "to"))
    rates = {
        "slope index": holds(each, slopes, "sii_"),
        "smoothed": holds(report.table("smoothed_inequality"), slopes, "sii_"),
    }
    rates |= {"its change": holds(change, slopes[end] - slopes[start], "sii_change_")}
    rates |= {"relative index": holds(each, ratios, "rii_")} if ratios.min() > 0 else {}
    if mean:
        gaps = PrevalenceTables.observed(found.observed, 0.95).changes().where(variable="group", level="3")
        rates["change in a gap"] = holds(gaps, np.diff(np.diff(truth[np.ix_([0, -1], [0, 3])]).ravel()), "gap_change_")
    return rates


LINES = {
    "areas: lasting differences": areas,
    "areas: drifting": partial(areas, kind="drifting"),
    "areas: four outliers": partial(areas, kind="outliers"),
    "areas: a step in the last wave": partial(areas, kind="late step"),
    "areas: no differences": partial(areas, kind="none"),
    "areas: no differences, and a city": partial(areas, kind="none", design=True, city=True),
    "areas: one wave": partial(areas, waves=1),
    "areas: 3% prevalence": partial(areas, level=0.03),
    "areas: weights and recurring clusters": partial(areas, design=True),
    "areas: a skewed mean": partial(areas, mean=True),
    "inequality: steady": inequality,
    "inequality: widening": partial(inequality, gradient="widening"),
    "inequality: curved": partial(inequality, gradient="curved"),
    "inequality: widening, with a design": partial(inequality, gradient="widening", design=True),
    "inequality: a skewed mean, with a design": partial(inequality, gradient="widening", design=True, mean=True),
}


def rates(line, sets):
    """Each line has seeds of its own."""
    first = 1_000_000 * (1 + list(LINES).index(line))
    results = [LINES[line](seed) for seed in range(first, first + sets)]
    means = {name: np.concatenate([each[name] for each in results]).mean() for name in results[0]}
    return {"error cut by": 1 - means.pop("pooled") / means.pop("direct"), **means} if "pooled" in means else means


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=300)
    parser.add_argument("--only", default="", help="a regular expression for the lines to run")
    options = parser.parse_args()
    with threadpool_limits(1):
        for line in filter(partial(re.search, options.only), LINES):
            shares = rates(line, options.sets)
            print(f"{line}:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()), flush=True)
