"""Names for times such as 2018.6, from a column beside them that gives each one's span of years, as "2017-2020"."""

from dataclasses import replace

import numpy as np

from engine.common.problems import InputError
from engine.data.dataset import Dataset
from engine.data.loading import load_dataset, prepare
from engine.recipe.base import Time
from engine.recipe.data import Data
from engine.timing.years import span_of
from engine.work import Work


def with_period_names(dataset: Dataset, data: Data, time: Time, work: Work) -> Dataset:
    """Whole years name themselves, so only fractions of years cost a look at the other columns."""
    if (
        not isinstance(time, str)
        or dataset.kind(time) != "number"
        or not (dataset.variable(time).distinct[1] % 1).any()
    ):
        return dataset

    def find() -> dict[float, str]:
        try:
            first_rows = prepare(data, None, work, sample=True)
            spans = (name for name in first_rows.variables if _names(first_rows, time, name))
            return next((_names(load_dataset(data, [time, name], work), time, name) for name in spans), {})
        except InputError:  # A fault in a column that is not in use must not stop a run.
            return {}

    return replace(dataset, period_names=work.cache.get("period names", (dataset.key, time), find))


def _names(dataset: Dataset, time: str, column: str) -> dict[float, str]:
    """Nothing, unless each time has one value of the column to itself, and that is a span which holds it."""
    (at, times), spans = dataset.variable(time).distinct, dataset.variable(column)
    if spans.kind != "text" or len(spans.texts) != len(times):
        return {}
    own = np.full(len(times) + 1, -1)  # The last is for rows without a time.
    own[at] = spans.distinct[0]
    names = {float(each): spans.texts[place] for each, place in zip(times, own, strict=False)}
    held = all(span_of(name)[0] <= each <= span_of(name)[1] + 1 for each, name in names.items())
    one_each = (own[at] == spans.distinct[0])[at >= 0].all() and len(set(own[:-1]) - {-1}) == len(times)
    return names if held and one_each else {}
