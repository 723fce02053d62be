from itertools import combinations

import numpy as np
import pytest

from engine.recipe.survey import Published
from engine.survey.estimates.trends import join_search
from tests.survey.published import report, series
from tests.survey.simulated import codes


def squares(times, values, weights, joins):
    columns = np.column_stack([times**0, times, *(np.maximum(times - times[at], 0) for at in joins)])
    root = np.sqrt(weights)
    return np.sum((root * (values - columns @ np.linalg.lstsq(columns * root[:, None], values * root)[0])) ** 2)


def by_brute_force(times, values, weights):
    points, scores = len(times), {}
    for count in range((points - 2) // 5 + 1):
        allowed = (joins for joins in combinations(range(2, points - 2), count) if all(np.diff(joins) > 2))
        joins = min(allowed, key=lambda joins: squares(times, values, weights, joins))
        edges, partial = (-1, *joins, points - 1), [0]
        for before, join, after in zip(edges, joins, edges[2:], strict=False):
            own = [each[before + 1 : after + 1] for each in (times, values, weights)]
            partial.append(1 - squares(*own, [join - before - 1]) / squares(*own, []))
        penalty = ((2 + max(partial)) * count + 2) * np.log(points) / points
        scores[joins] = np.log(squares(times, values, weights, joins) / points) + penalty
    return min(scores, key=scores.get)


def wandering(seed, points):
    random = np.random.default_rng(seed)
    times, weights = np.cumsum(random.uniform(0.5, 2, points)), random.uniform(0.3, 3, points)
    return (
        times,
        np.cumsum(np.cumsum(random.normal(0, 0.3 * (seed % 4), points))) + random.normal(0, weights**-0.5),
        weights,
    )


def test_the_search_finds_the_least_weighted_bic():
    found = [join_search.choose_joins(*wandering(seed, 18), 80) for seed in range(12)]
    assert found == [by_brute_force(*wandering(seed, 18)) for seed in range(12)]
    assert len(set(map(len, found))) > 2


def test_pruning_a_long_search_loses_nothing(monkeypatch):
    pruned = [join_search.choose_joins(*wandering(seed, 36), 80) for seed in range(8)]
    monkeypatch.setattr(join_search, "_MOST_PATHS", 10**9)
    assert pruned == [join_search.choose_joins(*wandering(seed, 36), 80) for seed in range(8)]


TIME = np.arange(20)
BENT = 20 * 1.03 ** np.minimum(TIME, 8) * 0.95 ** np.maximum(TIME - 8, 0)


def test_exact_lines_give_their_own_annual_changes():
    found = report(series(BENT, se=0.2))
    segments, (average,) = found.table("segments"), found.table("joinpoints").rows()
    assert (segments["from"].tolist(), segments["to"].tolist()) == ([2000, 2008], [2008, 2019])
    assert segments["apc"] == pytest.approx([0.03, -0.05])
    assert average["aapc"] == pytest.approx((BENT[-1] / BENT[0]) ** (1 / 19) - 1)
    assert "rose and then fell" in found.findings[0]
    assert "The pace changed in 2008" in [figure.title for figure in found.figures]


def test_a_step_at_a_change_of_method_is_no_joinpoint():
    segments = report(series(BENT * np.where(TIME >= 13, 1.25, 1), se=0.2), steps=(2013,)).table("segments")
    assert segments["apc"] == pytest.approx([0.03, -0.05])


def test_an_interval_holds_the_smoothed_curves_own():
    found = report(series(np.random.default_rng(3).normal(20 * 0.98**TIME, 0.5)))
    (line,), (curve,) = found.table("joinpoints").rows(), found.table("observed_changes").rows()
    assert line["lower"] <= curve["aapc_lower"] + 1e-12 < curve["aapc_upper"] <= line["upper"] + 1e-12


@pytest.mark.parametrize(
    ("values", "unit", "code"),
    [
        ([0, 1, 2, 4, 5, 7, 8], "rate", "no_joinpoints_zero"),
        ([5, 4], "percent", "no_joinpoints_few"),
        ([-2, 1, 2, 4], "mean", "no_joinpoints"),
    ],
)
def test_a_series_without_joinpoints_says_why(values, unit, code):
    found = report(series(values), published=Published(unit, "se"))
    assert code in codes(found)
    assert "segments" not in [table.name for table in found.tables]
    assert len(found.table("last_change")) == 1
