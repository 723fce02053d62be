"""Where a series changes its slope, as NCI's Joinpoint program finds it by grid search and the weighted BIC.

The model is connected straight lines, fitted by weighted least squares, with joins at observed times.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.common.arrays import Floats, Integers

Joins = tuple[int, ...]  # places in the series

_MOST_JOINS = 7
_BEYOND, _BETWEEN = 2, 2  # The fewest points beyond the outer joins, and between two joins.
_MOST_PATHS = 12_000  # More are pruned. With up to 31 points there are never so many, and the search is exhaustive.
_KEPT_AT_A_KNOT = 16
_EXACT_FIT = 1e-14  # of the sum of squares about zero


def most_joins(points: int) -> int:
    return min(_MOST_JOINS, (points - 2) // 5)


def choose_joins(times: Floats, values: Floats, weights: Floats, most_places: int) -> Joins:
    """The joins with the least ln(SSE / n) + ((2 + R) k + 2) ln(n) / n, for k joins among n points.

    R is the largest partial R-squared of a join. Joins are tried at `most_places` times at most, evenly spread.
    """
    points = len(times)
    if not most_joins(points):
        return ()
    position, weights = (times - times[0]) / (times[-1] - times[0]), weights / weights.mean()
    floor, values = _EXACT_FIT * weights @ values**2 + 1e-300, _off_line(position, values, weights)
    places = np.arange(_BEYOND, points - _BEYOND)
    if len(places) > most_places:
        places = places[np.rint(np.linspace(0, len(places) - 1, most_places)).astype(int)]
    unbeatable = _squares_with_all(position, values, weights, places) if 2 * len(places) < points else 0
    each_parameter = np.log(points) / points
    least = np.inf
    chosen: Joins = ()
    for joins, squares in best_joins(position, values, weights, places, most_joins(points)):
        score = np.log(max(squares, floor)) + 2 * len(joins) * each_parameter
        if score < least:  # Otherwise no R could make it win.
            score += _largest_partial_r2(position, values, weights, joins) * len(joins) * each_parameter
            least, chosen = min((least, chosen), (score, joins))
        if np.log(max(unbeatable, floor)) + 2 * (len(joins) + 1) * each_parameter >= least:
            break
    return chosen


def _squares_with_all(position: Floats, values: Floats, weights: Floats, places: Integers) -> float:
    """The weighted sum of squares with a join at every place, which no fewer joins can beat."""
    root, hinges = np.sqrt(weights), np.maximum(position[:, None] - position[np.append(0, places)], 0)
    basis = np.linalg.qr(np.column_stack([position**0, hinges]) * root[:, None])[0]
    return float(weights @ values**2 - np.sum((root * values @ basis) ** 2))


class _Paths(NamedTuple):
    """Ways to reach a join. Each has the cost a v^2 - 2 b v + c so far, where v is the line's value at that join."""

    knots: Integers  # paths by the knots so far
    a: Floats
    b: Floats
    c: Floats

    @property
    def least_cost(self) -> Floats:
        return self.c - self.b**2 / self.a

    def extended(self, pieces: Floats, which: Integers, to: Integers | int) -> tuple[Floats, Floats, Floats]:
        """The costs of `which` paths with a straight piece added, minimised over the value at the join between."""
        left, cross, right, pull_left, pull_right = pieces[:, self.knots[which, -1], to]
        weight, pull = self.a[which] + left, self.b[which] + pull_left
        return right - cross**2 / weight, pull_right - cross * pull / weight, self.c[which] - pull**2 / weight

    def pruned(self) -> "_Paths":
        """The cheapest paths to each knot. A dear one wins only if what follows suits its last value far better."""
        order = np.lexsort((self.least_cost, self.knots[:, -1]))
        ends = self.knots[order, -1]
        kept = order[np.arange(len(ends)) - ends.searchsorted(ends) < _KEPT_AT_A_KNOT]
        return _Paths(self.knots[kept], self.a[kept], self.b[kept], self.c[kept])


def best_joins(
    position: Floats, values: Floats, weights: Floats, places: Integers, most: int
) -> Iterator[tuple[Joins, float]]:
    """For no join, then one, and so on: those among `places` with the least weighted sum of squares, and that sum.

    Given its value at a join, a line's fit before the join is independent of its fit after. So a set of joins costs
    one step more than the set without its last, whatever the number of points.
    """
    knots = np.concatenate([[0], places, [len(position) - 1]])
    pieces, end = _pieces(position, values, weights, knots), len(knots) - 1
    follows = places > knots[:, None] + _BETWEEN
    follows[0] = True
    total = np.array([weights @ values**2])
    paths = _Paths(np.zeros((1, 1), np.int16), weights[:1], weights[:1] * values[:1], total)
    for count in range(most + 1):
        if count:
            if follows.sum(axis=1)[paths.knots[:, -1]].sum() > _MOST_PATHS:
                paths = paths.pruned()
            which, place = np.nonzero(follows[paths.knots[:, -1]])
            if not len(which):
                return
            reached = np.column_stack([paths.knots[which], (place + 1).astype(np.int16)])
            paths = _Paths(reached, *paths.extended(pieces, which, place + 1))
        squares = _Paths(paths.knots, *paths.extended(pieces, np.arange(len(paths.a)), end)).least_cost
        best = squares.argmin()
        yield tuple(knots[paths.knots[best, 1:]].tolist()), float(squares[best])


def _pieces(position: Floats, values: Floats, weights: Floats, knots: Integers) -> Floats:
    """Five by knots by knots: the sums of w (1 - u)^2, w u (1 - u), w u^2, w y (1 - u) and w y u.

    They are over the points after one knot, up to and including a later one, and u runs from 0 to 1 between the two.
    """
    terms = weights * np.array([position**0, position, position**2, values, values * position])
    running = terms.cumsum(axis=1)[:, knots]
    w, wx, wxx, wy, wxy = running[:, None] - running[..., None]
    start = position[knots, None]
    length = np.maximum(position[knots] - start, 1e-12)
    wu, wuu = (wx - start * w) / length, (wxx - 2 * start * wx + start**2 * w) / length**2
    wyu = (wxy - start * wy) / length
    return np.array([w - 2 * wu + wuu, wu - wuu, wuu, wy - wyu, wyu])


def _off_line(position: Floats, values: Floats, weights: Floats) -> Floats:
    """The residuals from a weighted straight line."""
    position, values = (each - weights @ each / weights.sum() for each in (position, values))
    return values - position * (weights * position @ values) / (weights @ position**2)


def _largest_partial_r2(position: Floats, values: Floats, weights: Floats, joins: Joins) -> float:
    """Of a join against a straight line, on the points after the join before it, up to and including the next."""
    edges, largest = (-1, *joins, len(position) - 1), 0.0
    for before, join, after in zip(edges, joins, edges[2:], strict=False):
        own = slice(before + 1, after + 1)
        x, w = position[own], weights[own]
        rest, bend = _off_line(x, values[own], w), _off_line(x, np.maximum(x - position[join], 0), w)
        largest = max(largest, float((w * rest @ bend) ** 2 / (w @ bend**2 * (w @ rest**2) + 1e-300)))
    return largest
