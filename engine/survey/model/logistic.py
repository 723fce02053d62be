"""The survey model: logit P = constant effects + a common trend + a curve for each level of each varying factor.

Every level has a curve, so the fit does not depend on the reference. The first level's has no straight part, since
the common trend already spans it. A varying number x enters as x times a curve.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.fitting.basis import CurveBasis
from engine.fitting.drift import drift_waves
from engine.fitting.penalised import Evaluation
from engine.fitting.smoothing import Penalty
from engine.survey.inputs.predictors import Predictor
from engine.survey.inputs.records import Records
from engine.survey.model.cells import Cells, Term, consecutive_slices

CONSTANT, LINE, FIRST_BEND = 0, 1, 2  # Columns of the time basis. Steps follow the bends.
TREND = ""  # The name of the intercept's curve, which no column can have.

TermName = str | tuple[str, str]


@dataclass(frozen=True)
class Form:
    """`trend` "free" gives the common trend a value for each wave, and "none" leaves it out, as the paper's tests do.

    `probe` names a varying predictor whose curves are replaced by the drift test's cosines.
    """

    basis_size: int
    varying: tuple[str, ...] = ()
    interactions: tuple[tuple[str, str], ...] = ()
    steps: tuple[float, ...] = ()
    straight: bool = False
    trend: Literal["curve", "free", "none"] = "curve"
    probe: str | None = None


@dataclass(frozen=True, eq=False)
class Curve:
    """The function of time that multiplies one feature, as columns of the time basis."""

    predictor: str
    level: int
    columns: Integers


def terms_of(predictors: Mapping[str, Predictor], form: Form) -> tuple[dict[TermName, Term], dict[str, Term]]:
    """The constant terms and the varying ones. A varying term's constant part belongs to its curves."""
    constant: dict[TermName, Term] = {
        name: Term(each.codes, each.features(every_level=False))
        for name, each in predictors.items()
        if name not in form.varying
    }
    for pair in form.interactions:
        first, second = (predictors[name] for name in pair)
        features = np.kron(first.features(every_level=False), second.features(every_level=False))
        constant[pair] = Term(first.codes * np.int32(second.size) + second.codes, features)
    varying = {name: Term(predictors[name].codes, predictors[name].features(every_level=True)) for name in form.varying}
    return constant, varying


class Model:
    def __init__(self, records: Records, form: Form, basis: CurveBasis, cells: Cells | None = None) -> None:
        """`cells` may be those of another model with the same varying predictors."""
        self.records, self.form, self.basis = records, form, basis
        self.constant, self.varying = terms_of(records.predictors, form)
        times = records.timeline.times
        self.cells = cells or Cells(records.wave, len(times), [*self.constant.values()], [*self.varying.values()])
        widths = [term.features.shape[1] for term in self.constant.values()]
        self.constant_columns = dict(zip(self.constant, consecutive_slices(widths), strict=True))
        widths = [term.features.shape[1] for term in self.varying.values()]
        self.features_of = dict(zip(self.varying, consecutive_slices(widths, 1), strict=True))
        self.step_columns = basis.width + np.arange(len(form.steps))
        self._at_waves = np.hstack([self.time_basis(times), drift_waves(times)])
        self.curves = self._curves()

    def _curves(self) -> list[Curve]:
        smooth = np.arange(FIRST_BEND if self.form.straight else self.basis.width)
        trends = {"curve": np.append(smooth, self.step_columns), "free": smooth, "none": smooth[:LINE]}
        curves = [Curve(TREND, 0, trends[self.form.trend])]
        line_is_spanned = self.form.trend != "none"
        for name, term in self.varying.items():
            columns, is_factor = smooth, self.records.predictors[name].is_factor
            if name == self.form.probe:
                columns = np.append(
                    CONSTANT, np.arange(self.basis.width + len(self.form.steps), self._at_waves.shape[1])
                )
            spanned = (FIRST_BEND if line_is_spanned and name != self.form.probe else LINE) if is_factor else 0
            curves += [
                Curve(name, level, columns[0 if level else spanned :]) for level in range(term.features.shape[1])
            ]
            line_is_spanned |= is_factor
        return curves

    def without(self, dropped: list[int]) -> "Model":
        """The same model, less some of its curves' coefficients."""
        model = Model(self.records, self.form, self.basis, self.cells)
        model.curves = [
            replace(curve, columns=curve.columns[~np.isin(np.arange(own.start, own.stop), dropped)])
            for curve, own in zip(self.curves, self.curve_columns, strict=True)
        ]
        return model

    def time_basis(self, times: Floats, slope: bool = False) -> Floats:
        steps = (times[:, None] >= np.array(self.form.steps)) * (not slope)
        return np.hstack([self.basis.at(times, slope), steps])

    @cached_property
    def bases(self) -> list[Floats]:
        return [self._at_waves[:, curve.columns] for curve in self.curves]

    @cached_property
    def curve_columns(self) -> list[slice]:
        return self.cells.curve_columns(self.bases)

    @property
    def size(self) -> int:
        return self.curve_columns[-1].stop

    @cached_property
    def labels(self) -> list[tuple[TermName, int, int]]:
        """For each coefficient: its term, its feature within the term, and its column of the time basis."""
        labels: list[tuple[TermName, int, int]] = []
        for name, own in self.constant_columns.items():
            first = int(isinstance(name, str) and self.records.predictors[name].is_factor)
            labels += [(name, first + feature, CONSTANT) for feature in range(own.stop - own.start)]
        return labels + [(c.predictor, c.level, column) for c in self.curves for column in c.columns.tolist()]

    @cached_property
    def penalty(self) -> Penalty:
        roughness, owner = np.zeros(self.size), np.full(self.size, -1)
        for index, (_, bends) in enumerate(self.bent_curves):
            roughness[bends], owner[bends] = self.basis.roughness, index
        return Penalty(roughness, owner)

    @cached_property
    def bent_curves(self) -> list[tuple[Curve, Integers]]:
        """The curves that have a smoothing parameter, with their penalised coefficients."""
        found = []
        for curve, own in zip(self.curves, self.curve_columns, strict=True):
            bends = own.start + np.flatnonzero((curve.columns >= FIRST_BEND) & (curve.columns < self.basis.width))
            if len(bends) and (curve.predictor != TREND or self.form.trend == "curve"):
                found.append((curve, bends))
        return found

    def contrast(
        self, constant: Floats, timed: Floats, coefficients: Floats, covariance: Floats
    ) -> tuple[Floats, Floats]:
        """The log odds that come with these features, as coefficients of the time basis and their covariance."""
        matrix = np.zeros((self.basis.width + len(self.form.steps), self.size))
        matrix[CONSTANT, : len(constant)] = constant
        for curve, own, feature in zip(self.curves, self.curve_columns, timed, strict=True):
            matrix[curve.columns, np.arange(own.start, own.stop)] = feature
        used = np.flatnonzero(matrix.any(axis=0))
        return matrix @ coefficients, matrix[:, used] @ covariance[np.ix_(used, used)] @ matrix[:, used].T

    def residuals(self, coefficients: Floats) -> Floats:
        """Each record's outcome less its fitted probability."""
        odds = self._odds_against(coefficients)
        return -self.records.sign * odds / (1 + odds)

    def evaluate(self, coefficients: Floats, weight: Floats | None = None) -> Evaluation:
        weight = self.records.weight if weight is None else weight
        work = self._odds_against(coefficients)  # Reused in place: memory traffic is most of a pass's time.
        total = work + 1
        deviance = 2 * weight @ np.log(total)
        work /= total
        work *= weight
        score = -self.cells.total(work * self.records.sign, self.bases)
        work /= total
        return Evaluation(float(deviance), score, self.cells.cross(work, self.bases))

    def score_covariance(self, coefficients: Floats) -> Floats:
        """Under the sample design."""
        spread, residuals = self.records.spread, self.records.scale * self.residuals(coefficients)
        squares: Floats = np.zeros((self.size, self.size))
        if spread.squares.any():
            squares = self.cells.cross(spread.squares * residuals**2, self.bases)
        return spread.covariance(squares, lambda parts: self.cells.group_totals(parts, residuals, self.bases))

    def _odds_against(self, coefficients: Floats) -> Floats:
        """The odds against each record's own outcome."""
        log_odds = self.cells.predict(coefficients, self.bases)
        log_odds *= self.records.sign
        return np.exp(np.minimum(log_odds, 300, out=log_odds), out=log_odds)
