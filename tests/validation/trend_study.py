"""Joinpoints and projections on simulated truths: python -m tests.validation.trend_study [--sets 500] [--only TEXT]

Every figure is taken from the tables that the product reports.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from engine.data.dataset import Dataset
from engine.recipe.survey import Factor, Published, Survey, Target
from engine.survey.analysis import analyse
from engine.work import Work

AHEAD, FIRST_YEAR, LAST_PREVALENCE = 5, 1995, 0.15
TABLES = ("segments", "joinpoints", "target")


# Each gives the true log prevalence, less a constant, in the years of data and then in those ahead.
def straight(random, years):
    return -0.03 * np.arange(years + AHEAD)


def one_join(random, years):
    time = np.arange(years + AHEAD)
    return -0.01 * time - 0.04 * np.maximum(time - random.uniform(2, years - 3), 0)


def rise_fall_rise(random, years):
    time, first = np.arange(years + AHEAD), random.uniform(3, years / 2)
    return 0.04 * time - 0.10 * np.maximum(time - first, 0) + 0.07 * np.maximum(time - first - 4, 0)


def wave(random, years):
    time = np.arange(years + AHEAD)
    return -0.02 * time + 0.1 * np.sin(2 * np.pi * (time / 25 + random.uniform()))


def bends(size):
    """In any year, past or future, with a chance of one in eight."""

    def truth(random, years):
        changes = (random.random(years + AHEAD) < 1 / 8) * random.normal(0, size, years + AHEAD)
        return np.cumsum(-0.02 + np.cumsum(changes))

    return truth


def step(random, years):
    return bends(0.03)(random, years) - 0.15 * (np.arange(years + AHEAD) > random.uniform(1, years + AHEAD))


@dataclass(frozen=True)
class Line:
    """`error` is the usual relative standard error. `kind` says what the product is given."""

    truth: Callable
    years: int = 20
    error: float = 0.04
    kind: str = "table"


LINES = {
    "Straight": Line(straight),
    "One join": Line(one_join),
    "Rise, fall and rise": Line(rise_fall_rise),
    "A slow wave": Line(wave),
    "Bends": Line(bends(0.03)),
    "Bends, 8 years": Line(bends(0.03), 8),
    "Bends, 30 years with errors of 1%": Line(bends(0.03), 30, 0.01),
    "Bends, errors of 10%": Line(bends(0.03), error=0.1),
    "Bends twice as sharp": Line(bends(0.06)),
    "Bends and a step of 15%": Line(step),
    "Bends, errors understated by 40%": Line(bends(0.03), kind="understated"),
    "Bends, no errors given": Line(bends(0.03), kind="no errors"),
    "Bends in one group of four": Line(bends(0.03), kind="groups"),
    "Bends, 12 years of clustered records": Line(bends(0.03), 12, kind="records"),
    "Bends, in rolling averages of 3 years": Line(bends(0.03), kind="rolling"),
    "Bends, 70 people a year, low estimates hidden": Line(bends(0.03), kind="small"),
}


def published_table(random, truth, line):
    se = line.error * truth * random.uniform(0.7, 1.3, len(truth))
    year, stated = FIRST_YEAR + np.arange(len(truth)), 0.6 if line.kind == "understated" else 1
    if line.kind == "rolling":
        errors = np.convolve(random.normal(size=len(truth) + 2), np.ones(3) / np.sqrt(3), "valid")
        spans = [f"{each - 1}-{each + 1}" for each in year]
        return pd.DataFrame({"year": spans, "estimate": truth + se * errors, "se": se})
    return pd.DataFrame({"year": year, "estimate": random.normal(truth, se), "se": stated * se})


def clustered_records(random, truth, clusters=30, size=100):
    """Clusters differ by a beta distribution with the true mean, and weights are unrelated to the outcome."""
    year = np.repeat(np.arange(len(truth)), clusters)
    cases = random.binomial(size, random.beta(100 * truth[year], 100 * (1 - truth[year])))
    cluster, weight = np.arange(len(year)), random.choice([1, 2.5], len(year))
    frame = pd.DataFrame({"year": FIRST_YEAR + year, "cases": cases, "asked": size, "weight": weight})
    frame = frame.assign(psu=cluster, stratum=cluster // 2).loc[np.repeat(cluster, 2)]
    answer = np.tile([1, 0], len(cluster))
    return frame.assign(yes=answer, people=np.where(answer, frame.cases, size - frame.cases)).reset_index(drop=True)


def report_on(random, line, truth, target):
    if line.kind == "records":
        design = {"weight": "weight", "strata": ("stratum",), "cluster": "psu", "frequency": "people"}
        frame, settings = clustered_records(random, truth), Survey("yes", 1, "year", target=target, **design)
    elif line.kind == "small":
        frame = pd.DataFrame({"year": FIRST_YEAR + np.arange(len(truth)), "yes": random.binomial(70, truth), "n": 70})
        settings = Survey("yes", time="year", totals="n", target=target)
    else:
        frame, factors = published_table(random, truth, line).assign(group="Ours"), {}
        if line.kind == "groups":
            steady, factors = 0.2 * np.exp(straight(random, line.years))[: line.years], {"group": Factor()}
            others = (published_table(random, steady, line).assign(group=name) for name in "ABC")
            frame = pd.concat([frame, *others], ignore_index=True)
        published = Published("proportion", None if line.kind == "no errors" else "se")
        settings = Survey("estimate", time="year", factors=factors, published=published, target=target)
    return analyse(Dataset.from_frame(frame), settings, 0.95, Work())


def outcomes(line, seed):
    """Each measure's name, and a value to be averaged."""
    random = np.random.default_rng(seed)
    logs = line.truth(random, line.years)
    truth = LAST_PREVALENCE * np.exp(logs - logs[line.years - 1])
    truth = np.minimum(truth, 0.4) + 0.2 * np.tanh(np.maximum(truth - 0.4, 0) / 0.2)  # A few would pass 100%.
    target = Target(LAST_PREVALENCE * np.exp(random.uniform(-0.4, 0.1)), FIRST_YEAR + len(truth) - 1)
    report = report_on(random, line, truth[: line.years], target)
    own = {"level": "Ours" if line.kind == "groups" else "All"}
    given = {table.name: table.where(**own).rows() for table in report.tables if table.name in TABLES}
    for name, table in (("segments", "segments"), ("average", "joinpoints")):
        rows = given.get(table, [])
        for row in rows:
            first, last = (int(row[end]) - FIRST_YEAR for end in ("from", "to"))
            held = row["lower"] <= (truth[last] / truth[first]) ** (1 / (last - first)) - 1 <= row["upper"]
            yield name, held
            if len(rows) > 1:
                yield "with a join", held
    if "target" not in given:  # Too many estimates were hidden, and no claim is made.
        return
    (row,) = given["target"]
    yield "projection", row["lower"] <= truth[-1] <= row["upper"]
    yield "width", (row["upper"] - row["lower"]) / row["projected"]
    if row["status"] != "too close to call":
        yield "verdict right", (row["status"] == "on track") == (truth[-1] <= target.value)


def rates(name, sets):
    found = defaultdict(list)
    with threadpool_limits(1):
        for seed in range(sets):
            for measure, value in outcomes(LINES[name], [seed, list(LINES).index(name)]):
                found[measure].append(value)
    return {measure: float(np.mean(values)) for measure, values in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=500)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    measures = ("segments", "with a join", "average", "projection", "width", "verdict right")
    print("| Truth |", " | ".join(measures), "|")
    for name in (name for name in LINES if options.only in name):
        found = rates(name, options.sets)
        print(f"| {name} |", " | ".join(f"{found.get(each, np.nan):.1%}" for each in measures), "|", flush=True)
