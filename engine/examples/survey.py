"""A simulated survey with the margins and odds ratios of Assaf and Campostrini's Italian smoking study.

The factors are drawn independently, and the drifts are invented: the paper only plots them.
"""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from engine.common.arrays import Floats
from engine.recipe.base import TimeParts
from engine.recipe.survey import Factor, Survey

RESPONDENTS = 185_619
SMOKERS = 51_696

# For each level, the paper's count and odds ratio. The reference has an odds ratio of 1.
FACTORS: dict[str, dict[str, tuple[int, float]]] = {
    "Age": {
        "18-29": (33450, 2.08),
        "30-39": (38660, 1.79),
        "40-49": (44193, 1.75),
        "50-59": (35646, 1.46),
        "60-69": (33670, 1),
    },
    "Sex": {"Male": (91160, 1.61), "Female": (94459, 1)},
    "Marital status": {"Married": (112853, 1), "Single": (57959, 1.47), "Widowed or divorced": (14807, 1.84)},
    "Education": {
        "University or higher": (24700, 1),
        "High school": (82324, 1.36),
        "Middle school": (58063, 1.81),
        "Primary school or less": (20532, 1.44),
    },
    "Income": {"High": (87989, 1), "Medium": (74159, 1.30), "Low": (23471, 1.78)},
    "Work": {"Works": (107648, 1), "Does not work": (77971, 0.74)},
    "Region": {"North": (92741, 1), "Central": (45142, 1.21), "South": (47736, 1.10)},
    "Physical activity": {"Active": (61357, 1), "Partially active": (70800, 0.95), "Sedentary": (53462, 1.15)},
    "Alcohol": {"High risk drinker": (18852, 1), "Low risk drinker": (52838, 0.69), "Non-drinker": (113929, 0.47)},
    "Depression": {"Not depressed": (173416, 1), "Depressed": (12203, 1.43)},
}

# Added to a level's log odds ratio, as a function of time from 0 to 1. Each averages zero.
Drifts = Mapping[tuple[str, str], Callable[[Floats], Floats]]
DRIFTS: Drifts = {
    ("Age", "18-29"): lambda time: -0.36 * (time - 0.5),
    ("Age", "40-49"): lambda time: -0.2 * (time - 0.5),
    ("Alcohol", "Non-drinker"): lambda time: -0.3 * (time**2 - 1 / 3),
}

REFERENCES = {name: next(level for level, (_, odds) in levels.items() if odds == 1) for name, levels in FACTORS.items()}
SETTINGS = Survey(
    outcome="Smoker",
    event="Yes",
    time=TimeParts(year="Year", month="Month"),
    factors={name: Factor(reference) for name, reference in REFERENCES.items()},
    basis_size=55,
)


def simulate(seed: int = 1, rows: int = RESPONDENTS, drifts: Drifts = DRIFTS, decline: float = 0.0) -> pd.DataFrame:
    """55 months from 2008 to 2012, with August counted under July. `decline` is a common fall in log odds."""
    random = np.random.default_rng(seed)
    months = np.array([month for month in range(60) if month % 12 != 7])
    wave = np.sort(random.integers(len(months), size=rows))
    time = months / months[-1]
    log_odds = -decline * time[wave]
    columns = {}
    for name, levels in FACTORS.items():
        counts, odds = np.array(list(levels.values())).T
        ends = np.rint(counts.cumsum() * rows / RESPONDENTS).astype(int)
        codes = random.permutation(np.repeat(np.arange(len(levels), dtype=np.int8), np.diff(ends, prepend=0)))
        curves = np.array([drifts.get((name, level), np.zeros_like)(time) for level in levels])
        log_odds += (np.log(odds)[:, None] + curves)[codes, wave]
        columns[name] = pd.Categorical.from_codes(codes, pd.Index(list(levels)))
    # A logistic error and a threshold are the logit model. This threshold gives the paper's number of smokers.
    leaning = log_odds + random.logistic(size=rows)
    smoker = leaning > np.quantile(leaning, 1 - SMOKERS / RESPONDENTS)
    outcome = pd.Categorical.from_codes(smoker.astype(np.int8), pd.Index(["No", "Yes"]))
    return pd.DataFrame(
        {"Year": 2008 + months[wave] // 12, "Month": 1 + months[wave] % 12, "Smoker": outcome, **columns}
    )
