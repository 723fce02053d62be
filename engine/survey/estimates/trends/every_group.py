"""The trends of everyone and of each group."""

from dataclasses import dataclass

from engine.survey.estimates.observed import Observed
from engine.survey.estimates.trends.joinpoints import Joinpoints, obstacle
from engine.survey.estimates.trends.polynomial_tests import polynomial_tests
from engine.survey.estimates.trends.series import Series
from engine.survey.model.estimate import Estimate
from engine.work import Work


@dataclass(frozen=True, eq=False)
class Trend:
    series: Series
    tests: dict[str, Estimate]  # by term
    joinpoints: Joinpoints | None


def trends_of(found: Observed, work: Work) -> list[Trend]:
    """Everyone's is the first, if there is one."""

    def compute() -> list[Trend]:
        trends = []
        for factor in found.observed.values():
            groups = [Series(factor, level) for level in range(len(factor.df))]
            for series, tests in zip(groups, polynomial_tests(groups), strict=True):
                work.progress()
                trends.append(Trend(series, tests, None if obstacle(series) else Joinpoints.of(series)))
        return trends

    return work.cache.get("survey trends", (found.key, found.window[0]), compute)
