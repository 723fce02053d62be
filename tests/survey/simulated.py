"""Small simulated surveys, and a short way to analyse them."""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine.data.dataset import Dataset
from engine.recipe.survey import Factor, Survey
from engine.survey.analysis import analyse
from engine.work import Work

SETTINGS = Survey("smoker", "Yes", "year", {"age": Factor("65+"), "sex": Factor("F")}, varying=("age",))
DESIGN = {"weight": "weight", "strata": ("stratum",), "cluster": "psu"}


def survey(rows=12_000, waves=12, seed=1):
    """The young have a falling, wavy odds ratio; men have a constant one of 2. Stratum 0 has one cluster."""
    random = np.random.RandomState(seed)  # Its stream is frozen, and the reference numbers depend on it.
    wave, age, sex, stratum, psu = (random.randint(size, size=rows) for size in (waves, 3, 2, 20, 3))
    psu[stratum == 0] = 0
    time, bmi = wave / (waves - 1), np.round(random.normal(26, 4, rows), 1)
    young = 1 - time + 0.4 * np.sin(2 * np.pi * time)
    log_odds = -1.2 - 0.8 * time**2 + (age == 0) * young + 0.4 * (age == 1) + np.log(2) * sex - 0.03 * (bmi - 26)
    smoker = random.logistic(size=rows) < log_odds + random.normal(0, 0.2, (20, 3))[stratum, psu]
    return pd.DataFrame(
        {
            "smoker": np.where(smoker, "Yes", "No"),
            "year": 2005.0 + wave,
            "age": np.array(["18-44", "45-64", "65+"])[age],
            "sex": np.array(["F", "M"])[sex],
            "bmi": bmi,
            "weight": np.round(random.lognormal(5, 0.5, rows) * (1 + smoker / 2), 2),
            "stratum": stratum,
            "psu": psu,
        }
    )


def with_gaps(frame):
    """Zero weights and missing values, which must stay in the design."""
    index = np.arange(len(frame))
    return frame.assign(weight=frame.weight * (index % 50 > 0), sex=frame.sex.where(index % 31 > 0))


def report(frame, confidence=0.95, work=None, **changes):
    dataset = frame if isinstance(frame, Dataset) else Dataset.from_frame(frame)
    return analyse(dataset, replace(SETTINGS, **changes), confidence, work or Work())


def codes(found):
    return {note.code for note in found.notes}


def counted(truths, sizes, names=("group",), years=range(2010, 2020), exact=False):
    """A row for each group and year, from each group's prevalences. With `exact`, there is no sampling error."""
    random, frames = np.random.default_rng(1), []
    for key, truth in truths.items():
        size = sizes[key] if isinstance(sizes, dict) else sizes
        smokers = np.rint(size * truth) if exact else random.binomial(size, truth)
        labels = dict(zip(names, key if isinstance(key, tuple) else [key], strict=True))
        frames.append(pd.DataFrame({"year": years, **labels, "asked": size, "smokers": smokers}))
    return pd.concat(frames, ignore_index=True)


def counted_report(frame, **changes):
    settings = {"outcome": "smokers", "totals": "asked", "factors": {"group": Factor("A")}, "varying": "auto"}
    return report(frame, **settings | changes)
