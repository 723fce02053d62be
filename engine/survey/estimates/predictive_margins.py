"""Predictive margins: the model's prevalence averaged over one fixed standard population.

People with the same varying predictors and nearly the same constant log odds are merged at their mean features.
The error is of second order in the width of those bins: about 0.001 percentage points.

With varying predictors of many levels, hardly anyone is merged. So features are held sparse, and the levels of a
large factor, which only shift everyone's log odds, are interpolated between a few shifts.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy import sparse

from engine.common.arrays import Floats, Integers
from engine.common.stopping import stop_if_asked
from engine.survey.estimates.standard_population import Population
from engine.survey.inputs.grouping import occurring
from engine.survey.model.logistic import TREND, LogisticModel, terms_of
from engine.survey.model.patterns import Coding, TermName

_BIN = 0.05  # in log odds, and in standard deviations of a varying number
_INTERPOLATION_ERROR = 1e-13
_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Margin:
    """Prevalence, as levels by times. `gradient` is that by coefficients."""

    prevalence: Floats
    gradient: Floats


class Margins:
    """Features are the model's constant ones, and then one for each of its curves."""

    def __init__(self, model: LogisticModel, coefficients: Floats, population: Population, basis: Floats) -> None:
        """`basis` is the time basis at the wanted times."""
        self.model, self.population, width = model, population, model.constant_width
        self.bases = [basis[:, curve.columns] for curve in model.curves]
        curves = (own_basis @ coefficients[own] for own_basis, own in zip(self.bases, model.curve_columns, strict=True))
        self.effects = np.vstack([np.tile(coefficients[:width, None], len(basis)), *curves])  # features by times
        self.first_feature: dict[TermName, int] = {name: own.start for name, own in model.constant_columns.items()}
        self.first_feature |= {TREND: width, **{name: width + own.start for name, own in model.features_of.items()}}

    def by_level(self, focus: str | None) -> Margin:
        """As if everyone were in each level of a varying factor in turn. Without one, everyone is as they are."""
        shares, means, example = self._merged(focus)
        prevalence, slopes = np.zeros(()), np.zeros(())
        for members, own in self._settings_of(focus, example):
            part, part_slopes = self._shifted(shares[members], means[members], own @ self.effects)
            part_slopes += part_slopes[..., self.first_feature[TREND], None] * own[:, None]
            prevalence, slopes = prevalence + part, slopes + part_slopes
        width = self.model.constant_width
        by_curve = (basis * slopes[..., width + at, None] for at, basis in enumerate(self.bases))
        return Margin(prevalence, np.concatenate([slopes[..., :width], *by_curve], axis=2))

    def _partners(self, focus: str | None) -> list[str]:
        return [name for pair in self.model.form.interactions if focus in pair for name in pair if name != focus]

    def _merged(self, focus: str | None) -> tuple[Floats, sparse.csr_array, Integers]:
        """Shares, mean features and one member of groups alike in all but `focus`, whose own features are left out."""
        predictors, shares = self.population.predictors, self.population.shares
        constant, varying = (
            {name: term for name, term in terms.items() if not _involves(name, focus)}
            for terms in terms_of(predictors, self.model.form)
        )
        rest = np.zeros(len(shares))
        for key, term in constant.items():
            rest += (term.features @ self.effects[self.model.constant_columns[key], 0]).take(term.codes)
        apart = (predictors[name] for name in predictors if name in varying or name in self._partners(focus))
        codes = [each.codes if each.is_factor else _binned(each.features(True)[each.codes, 0]) for each in apart]
        codes.append(_binned(rest))
        group, example = occurring(codes, [int(code.max()) + 1 for code in codes])
        totals = np.asarray(np.bincount(group, shares), float)
        people = np.arange(len(group) + 1, dtype=np.int32)
        within = sparse.csc_array((shares / totals[group], group, people), (len(totals), len(group))).tocsr()
        trend = Coding(np.zeros(len(group), np.int8), np.ones((1, 1)))
        return totals, within @ self._features({**constant, TREND: trend, **varying}), example

    def _settings_of(self, focus: str | None, example: Integers) -> Iterator[tuple[Integers, Floats]]:
        """The groups that agree in all that interacts with `focus`, and the features that each level gives them."""
        if focus is None:
            yield np.arange(len(example)), np.zeros((1, len(self.effects)))
            return
        predictors = self.population.predictors
        partners, levels = [predictors[name].at(example) for name in self._partners(focus)], predictors[focus].size
        codes = [np.zeros(len(example), np.int8), *(each.codes for each in partners)]
        setting, firsts = occurring(codes, [1, *(each.size for each in partners)])
        for at, first in enumerate(example[firsts]):
            people = {name: each.at(np.full(levels, first)) for name, each in predictors.items()}
            people[focus] = replace(people[focus], codes=np.arange(levels))
            terms = (each for terms in terms_of(people, self.model.form) for each in terms.items())
            own = self._features({name: term for name, term in terms if _involves(name, focus)})
            yield np.flatnonzero(setting == at), own.toarray()

    def _features(self, terms: Mapping[TermName, Coding]) -> sparse.csr_array:
        """People by all features, of which only those of `terms` are filled in."""
        people = len(next(iter(terms.values())).codes)
        columns, values = np.empty((len(terms), people), np.int32), np.empty((len(terms), people))
        for at, (name, term) in enumerate(terms.items()):
            stop_if_asked()
            columns[at] = (self.first_feature[name] + np.abs(term.features).argmax(axis=1)).take(term.codes)
            values[at] = term.features.sum(axis=1).take(term.codes)
        starts = np.arange(0, values.size + 1, len(terms), dtype=np.int32)
        return sparse.csr_array((values.T.ravel(), columns.T.ravel(), starts), (people, len(self.effects)))

    def _shifted(self, shares: Floats, features: sparse.csr_array, shifts: Floats) -> tuple[Floats, Floats]:
        """The sum of share * p, and its slopes, the sum of share * p (1 - p) x (Graubard and Korn 1999).

        Both are for each of the `shifts` of the log odds, which are levels by times.
        """
        (nodes, weights), link = _interpolation(shifts), self.model.link
        prevalence, slopes = np.zeros(nodes.size), np.zeros((len(self.effects), nodes.size))
        for first in range(0, len(shares), step := _CELLS_AT_ONCE // nodes.size + 1):
            stop_if_asked()
            own_shares, own = shares[first : first + step], features[first : first + step]
            log_odds = ((own @ self.effects)[:, None] + nodes).reshape(-1, nodes.size)
            prevalence += own_shares @ link.inverse(log_odds)
            slopes += own.T @ (own_shares[:, None] * link.inverse_derivative(log_odds))
        at_nodes = np.vstack([prevalence, slopes]).reshape(-1, *nodes.shape)
        at_levels = (weights @ np.ascontiguousarray(at_nodes.T)).swapaxes(0, 1)
        return at_levels[..., 0], at_levels[..., 1:]


def _interpolation(shifts: Floats) -> tuple[Floats, Floats]:
    """Nodes by times, and the weights, as times by levels by nodes, that take a function from them to the `shifts`.

    The logistic function's poles are pi off the real line, which sets how many Chebyshev nodes it needs
    (Trefethen 2013, theorem 8.2). No more are needed than the shifts themselves.
    """
    middle, reach = (shifts.max(axis=0) + shifts.min(axis=0)) / 2, np.ptp(shifts, axis=0).max() / 2 + 1e-3
    count = int(-np.log(_INTERPOLATION_ERROR) / np.arcsinh(np.pi / reach)) + 2
    if count >= len(shifts):
        return shifts, np.eye(len(shifts))[None]
    points = chebpts1(count)
    weights = chebvander((shifts - middle).T / reach, count - 1) @ np.linalg.inv(chebvander(points, count - 1))
    return middle + reach * points[:, None], weights


def _involves(term: TermName, name: str | None) -> bool:
    return name in term if isinstance(term, tuple) else term == name


def _binned(values: Floats) -> Integers:
    return ((values - values.min()) / _BIN).astype(np.intp)
