"""The trends of everyone and of each group."""

from dataclasses import dataclass

import numpy as np

from engine.survey.estimates.observed import Observed
from engine.survey.estimates.trends.joinpoints import Joinpoints, obstacle
from engine.survey.estimates.trends.polynomial_tests import polynomial_tests
from engine.survey.estimates.trends.series import Series
from engine.survey.model.estimate import Estimate
from engine.work import Work

# At how many times a join is tried. One month's respondents are too few to date a join to the month.
_MOST_PLACES, _MONTHLY_PLACES = 80, 12
_QUARTER = 0.24  # of a year, at its shortest


@dataclass(frozen=True, eq=False)
class Trend:
    series: Series
    tests: dict[str, Estimate]  # by term
    joinpoints: Joinpoints | None


def trends_of(found: Observed, work: Work) -> list[Trend]:
    """Everyone's is the first, if there is one."""

    monthly = found.timeline.unit == "year" and np.median(np.diff(found.timeline.times)) < _QUARTER
    places = _MONTHLY_PLACES if monthly and not found.settings.published else _MOST_PLACES

    def compute() -> list[Trend]:
        trends = []
        for factor in found.observed.values():
            groups = [Series(factor, level) for level in range(len(factor.df))]
            for series, tests in zip(groups, polynomial_tests(groups), strict=True):
                work.progress()
                trends.append(
                    Trend(series, tests, None if obstacle(series) else Joinpoints.of(series, found.confidence, places))
                )
        return trends

    return work.cache.get("survey trends", (found.key, found.window[0], found.confidence), compute)
