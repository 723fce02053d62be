"""Predictive margins: the model's prevalence averaged over one fixed standard population.

People with the same varying predictors and nearly the same constant log odds are merged at their mean features.
The error is of second order in the width of those bins: about 0.001 percentage points.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.common.stopping import stop_if_asked
from engine.survey.estimates.standard_population import Population
from engine.survey.inputs.grouping import occurring, summed
from engine.survey.model.logistic import LogisticModel, terms_of
from engine.survey.model.patterns import Coding, TermName

_BIN = 0.05  # in log odds, and in standard deviations of a varying number
_CELLS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class Margin:
    """Prevalence at some times. `gradient` is times by coefficients."""

    prevalence: Floats
    gradient: Floats


class Margins:
    def __init__(self, model: LogisticModel, coefficients: Floats, population: Population, basis: Floats) -> None:
        """`basis` is the time basis at the wanted times."""
        self.model, self.coefficients, self.population = model, coefficients, population
        self.constant, self.varying = terms_of(population.predictors, model.form)
        self.bases = [basis[:, curve.columns] for curve in model.curves]
        pairs = zip(self.bases, model.curve_columns, strict=True)
        self.curves = np.array([own_basis @ coefficients[own] for own_basis, own in pairs])
        self.log_odds = sum((self._log_odds(name) for name in self.constant), np.zeros(len(population.shares)))

    def overall(self) -> Margin:
        shares, constant, timed, _ = self._merged(None)
        return self._margin(shares, constant, timed)

    def by_level(self, name: str) -> Iterator[Margin]:
        """As if everyone were in each level in turn."""
        model, predictors = self.model, self.population.predictors
        shares, constant, timed, example = self._merged(name)
        for level in range(predictors[name].size):
            people = {other: each.at(example) for other, each in predictors.items()}
            people[name] = replace(people[name], codes=np.full(len(example), level))
            constant_terms, varying_terms = terms_of(people, model.form)
            for key, term in constant_terms.items():
                if _involves(key, name):
                    constant[:, model.constant_columns[key]] = term.features[term.codes]
            if name in varying_terms:
                timed[:, model.features_of[name]] = varying_terms[name].features[level]
            yield self._margin(shares, constant, timed)

    def _log_odds(self, name: TermName) -> Floats:
        term = self.constant[name]
        return (term.features @ self.coefficients[self.model.constant_columns[name]]).take(term.codes)

    def _merged(self, focus: str | None) -> tuple[Floats, Floats, Floats, Integers]:
        """Shares, mean constant and timed features, and one member, of groups alike in all but `focus`."""
        predictors, shares = self.population.predictors, self.population.shares
        rest = self.log_odds - sum(self._log_odds(key) for key in self.constant if _involves(key, focus))
        partners = [name for pair in self.model.form.interactions if focus in pair for name in pair]
        codes = [_binned(rest)]
        for name in dict.fromkeys((*self.varying, *partners)):
            each = predictors[name]
            if name != focus:
                codes.append(each.codes if each.is_factor else _binned(each.features(True)[each.codes, 0]))
        group, example = occurring(codes, [int(code.max()) + 1 for code in codes])
        group = group.astype(np.intp)
        totals = np.asarray(np.bincount(group, shares), float)
        within = shares / totals[group]

        constant, timed = (np.empty((width, len(totals))).T for width in (self.model.constant_width, len(self.curves)))
        timed[:, 0] = 1
        for key, term in self.constant.items():
            constant[:, self.model.constant_columns[key]] = _means(term, group, within, len(totals))
        for name, term in self.varying.items():
            timed[:, self.model.features_of[name]] = _means(term, group, within, len(totals))
        return totals, constant, timed, example

    def _margin(self, shares: Floats, constant: Floats, timed: Floats) -> Margin:
        """The sum of share * p, whose gradient is the sum of share * p (1 - p) x (Graubard and Korn 1999)."""
        width, times, link = constant.shape[1], self.curves.shape[1], self.model.link
        prevalence, slopes = np.zeros(times), np.zeros((times, width + timed.shape[1]))
        for first in range(0, len(shares), step := _CELLS_AT_ONCE // times):
            stop_if_asked()
            some = slice(first, first + step)
            log_odds = timed[some] @ self.curves + (constant[some] @ self.coefficients[:width])[:, None]
            prevalence += shares[some] @ link.inverse(log_odds)
            weighted = link.inverse_derivative(log_odds).T * shares[some]
            slopes += np.hstack([weighted @ constant[some], weighted @ timed[some]])
        by_curve = (basis * slope[:, None] for basis, slope in zip(self.bases, slopes[:, width:].T, strict=True))
        return Margin(prevalence, np.hstack([slopes[:, :width], *by_curve]))


def _means(term: Coding, group: Integers, within: Floats, groups: int) -> Floats:
    """Of the term's features, from each person's share `within` a group."""
    size, width = term.features.shape
    if width == 1:  # A number may have as many codes as there are people.
        return summed(group, within * term.features[:, 0].take(term.codes), groups, 1)
    return summed(group * size + term.codes, within, groups, size) @ term.features


def _involves(term: TermName, name: str | None) -> bool:
    return name in term if isinstance(term, tuple) else term == name


def _binned(values: Floats) -> Integers:
    return ((values - values.min()) / _BIN).astype(np.intp)
