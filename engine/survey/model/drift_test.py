"""The score test for drift (see engine.fitting.drift), applied to one predictor and to each of its levels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.fitting.drift import drift_p_value, efficient_score
from engine.fitting.matrices import factorise, invert, product
from engine.survey.model.fitter import LogisticFit
from engine.survey.model.logistic import LogisticModel, Pass
from engine.survey.model.time_terms import CONSTANT
from engine.survey.model.variance import ScoreCovariance, Variance


@dataclass(frozen=True, eq=False)
class Null:
    """A fit without the drift, and the sums over records that all tests against it share."""

    fitted: LogisticFit
    passed: Pass
    score_covariance: ScoreCovariance
    inverse: Floats  # of the penalised information

    @classmethod
    def of(cls, fitted: LogisticFit, variance: Variance) -> "Null":
        model, passed = fitted.model, fitted.last_pass()
        inverse = invert(factorise(model.evaluation(passed).information, fitted.fit.solution.diagonal))
        return cls(fitted, passed, variance.of_scores(model, fitted.fit.coefficients), inverse)


@dataclass(frozen=True, eq=False)
class DriftScore:
    """The score for each level's cosines, allowing for all that the null model estimated. A number has one level."""

    score: Floats  # level by level
    information: Floats
    covariance: Floats  # under the design, if there is one
    shares: Floats  # of the levels
    tested: Flags  # The levels that count in the whole predictor's test.
    df: float

    @classmethod
    def of(cls, null: Null, probed: LogisticModel, df: float) -> "DriftScore":
        """`probed` is the null model with the predictor's cosines added."""
        coefficients = null.fitted.carried_to(probed)
        evaluation = probed.evaluation(null.passed)
        place = {label: column for column, label in enumerate(probed.labels)}
        old = np.array([place[label] for label in null.fitted.model.labels])
        new = np.array([at for (name, _, part), at in place.items() if name == probed.form.probe and part != CONSTANT])
        information, order = evaluation.information, np.append(old, new)
        penalty, shared = null.fitted.fit.solution.diagonal, information[np.ix_(new, old)]
        rows, assumed = efficient_score(information[np.ix_(new, new)], shared, null.inverse)
        score = rows @ (evaluation.score[order] - np.pad(penalty * coefficients[old], (0, len(new))))
        actual, of_score = assumed, null.score_covariance(probed, information)
        if of_score is not information:
            actual = assumed + product(rows, (of_score - information)[np.ix_(order, order)], rows.T)
        levels = sum(curve.predictor == probed.form.probe for curve in probed.curves)
        sizes = information.diagonal()[new].reshape(levels, -1).sum(axis=1)
        judged = probed.records.comparable(str(probed.form.probe))
        return cls(score, assumed, actual, sizes / sizes.sum(), judged | (judged.sum() < 2), df)

    @cached_property
    def p_value(self) -> float:
        """Centring and whitening the levels makes the test the same whichever is the reference.

        The levels that are not tested are left free to drift.
        """
        shares, cosines = self.shares[self.tested] / self.shares[self.tested].sum(), len(self.score) // len(self.shares)
        whitening = (np.eye(len(shares)) - shares[:, None] * (len(shares) > 1)) / np.sqrt(shares)[:, None]
        own = np.repeat(self.tested, cosines)
        explained = self.information[own][:, ~own] @ np.linalg.pinv(self.information[~own][:, ~own], 1e-9)

        def compared(scores: Floats) -> Floats:
            freed = scores[own] - explained @ scores[~own]
            return (whitening @ freed.reshape(len(shares), -1)).reshape(freed.shape)

        return self._p_value(compared)

    def level_p_value(self, level: int, reference: int) -> float:
        """For a change in one level's odds ratio, whatever the other levels do."""
        levels = np.eye(len(self.shares))
        contrast = np.kron(levels[level] - levels[reference], np.eye(len(self.score) // len(levels)))
        estimator = contrast @ self._inverse_information
        return self._p_value(partial(np.matmul, np.linalg.solve(estimator @ contrast.T, estimator)))

    @cached_property
    def _inverse_information(self) -> Floats:
        # The ridge stands in for the directions with no data, which then get no weight.
        ridge = 1e-9 * self.information.diagonal().max() + 1e-12
        return np.linalg.inv(self.information + ridge * np.eye(len(self.score)))

    def _p_value(self, mapped: Callable[[Floats], Floats]) -> float:
        """Of a linear map of the score, which is given as a function since its matrix can be large."""
        if np.trace(mapped(mapped(self.information).T)) < 1e-7:  # The groups never meet at two times.
            return np.nan
        return drift_p_value(mapped(self.score), mapped(mapped(self.covariance).T), self.df)
