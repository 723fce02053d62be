"""Small simulated published tables, and a short way to analyse them."""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine.data.dataset import Dataset
from engine.recipe.survey import Factor, Published, Survey
from engine.survey.analysis import analyse
from engine.work import Work

SETTINGS = Survey("percent", time="year", published=Published("percent", "se"))
BY_SEX = {"sex": Factor()}


def series(values, se=0.5, first=2000, **labels):
    return pd.DataFrame({"year": first + np.arange(len(values)), **labels, "percent": values, "se": se})


def by_sex(years=12, seed=1, **labels):
    """Men's prevalence falls by 4% a year, and women's by 1%."""
    random, time = np.random.default_rng(seed), np.arange(years)
    men, women = (random.normal(start * pace**time, 0.5) for start, pace in ((30, 0.96), (18, 0.99)))
    parts = {"Overall": ((men + women) / 2, 0.35), "Men": (men, 0.5), "Women": (women, 0.5)}
    table = pd.concat([series(*own, sex=sex, **labels) for sex, own in parts.items()], ignore_index=True)
    return table.assign(lower=table.percent - 1.96 * table.se, upper=table.percent + 1.96 * table.se)


def report(table, **changes):
    return analyse(Dataset.from_frame(table), replace(SETTINGS, **changes), 0.95, Work())
