"""Series that add up only some of the others, as a region's does those of its sites, wherever its rows lie."""

from collections.abc import Iterator, Sequence
from math import comb, log

import numpy as np
from scipy.special import rel_entr

from engine.common.arrays import Flags, Floats, Integers

ROUNDING = 1e-3
EVIDENCE = 9.0  # Minus the log of a chance of about 1 in 10,000.
_MOST_SERIES = 200
_MOST_LAYOUTS = 3
_PLACES = 10_000  # Amounts are compared to four decimals.
_MOST_SETS = 50_000  # Whose sums are tabulated. Each is tried with every other.


def evidence(sums: Floats, fits: Flags) -> float:
    """Minus the log of the chance that so many of the `sums` fit.

    A Poisson count of m meets a given sum with a probability under 1 / sqrt(m). The matches are held against that by
    Chernoff's bound, exp(-n KL(share matched, chance)).
    """
    # A plan that repeats the same figures every week is one piece of evidence.
    sizes, first = np.unique(sums, return_index=True)
    share, chance = fits[first].mean(), np.clip(sizes**-0.5, 0.05, 0.6).mean()
    return len(sizes) * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)) if share > chance else 0


def in_units(amounts: Floats) -> Floats:
    """As multiples of the largest figure that divides them all, since round numbers coincide often. Missing is 0."""
    whole = np.rint(np.nan_to_num(amounts, posinf=0, neginf=0).clip(-1e14, 1e14) * _PLACES).astype(np.int64)
    return whole / (np.gcd.reduce(whole.ravel()) or 1)


def is_smooth(series: Floats) -> bool:
    """As a population or a quota is. A count's second differences have six times its mean as their variance."""
    return len(series) > 2 and bool(np.mean(np.diff(series, 2) ** 2) < series.mean())


def subtotals(cells: Integers, amounts: Sequence[Floats], levels: Integers | None = None) -> Flags:
    """The rows that add up some others of their cell, such as a date. No cell has two rows of one of the `levels`."""
    found = np.zeros(len(cells), bool)
    for rows, times, series, tables in series_tables(cells, amounts, levels):
        found[rows] = (_by_regression if tables.shape[1] >= tables.shape[2] else _by_search)(tables)[times, series]
        if found.any():
            break
    return found


def series_tables(
    cells: Integers, amounts: Sequence[Floats], levels: Integers | None
) -> Iterator[tuple[Integers, Integers, Integers, Floats]]:
    """Some rows, each one's time and series, and their figures as amounts by times by series."""
    for rows, series in _layouts(cells, levels):
        if 2 < (count := series.max() + 1) <= _MOST_SERIES:
            times = np.unique(cells[rows], return_inverse=True)[1]
            tables = np.zeros((len(amounts), times.max() + 1, count))
            tables[:, times, series] = np.nan_to_num([each[rows] for each in amounts])
            yield rows, times, series, tables


def _layouts(cells: Integers, levels: Integers | None) -> Iterator[tuple[Integers, Integers]]:
    """Ways to arrange rows as series: the rows, and the series of each.

    In cells of one size, the first row of each makes one series, the second another, and so on. Where sizes differ, as
    when zeros are left out, each level is a series too.
    """
    order, sizes = np.argsort(cells, kind="stable"), np.bincount(cells, minlength=1)
    rows_by_size = np.bincount(sizes, sizes)
    for size in np.argsort(-rows_by_size)[: min(_MOST_LAYOUTS, np.count_nonzero(rows_by_size))]:
        rows = order[sizes[cells[order]] == size]
        yield rows, np.arange(len(rows)) % size
    if levels is not None and np.count_nonzero(rows_by_size) > 1:
        yield np.arange(len(cells)), np.unique(levels, return_inverse=True)[1]


def _by_regression(tables: Floats) -> Flags:
    """From the smallest series up, each is regressed on the smaller: a subtotal's coefficients are 1 or 0."""
    products, plain, found = tables[0].T @ tables[0], list[int](), np.zeros(tables[0].shape, bool)
    for series in np.argsort(products.diagonal()).tolist():
        weights = np.rint(np.linalg.lstsq(products[np.ix_(plain, plain)], products[plain, series])[0])
        parts, own = tables[..., np.compress(weights == 1, plain).astype(int)], tables[..., series]
        fits = np.isclose(parts.sum(2), own, ROUNDING).all(0)
        telling = (np.count_nonzero(parts[0], axis=1) > 1) & (own[0] > 0)
        # A table of counts has many sets of smaller series to choose from, and one may fit here and there.
        if telling.any() and fits.mean() > 0.9 and evidence(own[0, telling], fits[telling]) >= EVIDENCE:
            found[:, series] = fits & telling
        else:
            plain.append(series)
    return found


def _by_search(tables: Floats) -> Flags:
    """With fewer times than series, many weightings fit. So sets of parts are sought whose sum is always exact."""
    found, table = np.zeros(tables[0].shape, bool), in_units(tables[0]).astype(np.int64)
    sets = _SmallSets(table)
    for series, own in enumerate(table.T):
        smaller = np.flatnonzero((table <= own[:, None]).all(0) & table.any(0) & (table != own[:, None]).any(0))
        if len(smaller) < 2:
            continue
        for parts in (_fitted_parts(table, series, smaller), *sets.adding_up_to(series)):
            telling = np.count_nonzero(table[:, parts], axis=1) > 1
            exact = telling.any() and np.allclose(tables[..., parts].sum(2), tables[..., series], 1e-9)
            if exact and _surprise(table[np.ix_(telling, smaller)], len(parts)) - log(table.shape[1]) >= EVIDENCE:
                found[:, series] = telling
    return found


def _surprise(table: Integers, size: int) -> float:
    """Minus the log of the chance that some set of so many series has a given sum at every time.

    Such sums spread along each of the table's singular vectors. Series that move in step, as populations and plans
    do, have only one, so that their further times prove nothing.
    """
    count = max(table.shape[1], size)
    spreads = np.linalg.svd(table, compute_uv=False) * np.sqrt(2 * np.pi * size / count)
    return float(np.log(np.maximum(spreads, 1)).sum()) - log(comb(count, size))


def _fitted_parts(table: Integers, series: int, smaller: Integers) -> Integers:
    """Weights that cannot be negative single out the parts, given a few times for each of them."""
    from scipy.optimize import nnls  # Slow to import, and seldom needed.

    return smaller[nnls(table[:, smaller], table[:, series], maxiter=50 * len(smaller))[0] > 0.5]


class _SmallSets:
    """Every set of a few series, by the hash of its sum. The hash is linear, so that two sets' hashes add up."""

    def __init__(self, table: Integers) -> None:
        count, multipliers = table.shape[1], np.random.default_rng(0).integers(2**62, size=len(table))
        self._own = (2 * multipliers + 1) @ table
        members, hashes, last = [np.zeros((1, count), bool)], [np.zeros(1, np.int64)], np.array([-1])
        while 0 < np.sum(count - 1 - last) <= _MOST_SETS:  # Each set grows by each series after its last.
            grown, last = np.nonzero(last[:, None] < np.arange(count))
            members.append(members[-1][grown] | (last[:, None] == np.arange(count)))
            hashes.append(hashes[-1][grown] + self._own[last])
        self._hashes, firsts = np.unique(np.concatenate(hashes), return_index=True)
        self._members = np.concatenate(members)[firsts]

    def adding_up_to(self, series: int) -> Iterator[Integers]:
        """The smallest union of two sets that does, if any."""
        wanted = self._own[series] - self._hashes
        others = self._hashes.searchsorted(wanted).clip(max=len(wanted) - 1)
        met = np.flatnonzero(self._hashes[others] == wanted)
        one, other = self._members[met], self._members[others[met]]
        unions = (one | other)[~(one & other).any(1) & ~(one | other)[:, series]]
        if len(unions):
            yield np.flatnonzero(unions[unions.sum(1).argmin()])
