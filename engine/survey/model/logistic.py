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
from engine.fitting.penalised import Evaluation
from engine.fitting.smoothing import Penalty
from engine.survey.inputs.measure import Mean
from engine.survey.inputs.predictors import Predictor
from engine.survey.inputs.records import Records
from engine.survey.model.model_matrix import ModelMatrix, TimedTerm
from engine.survey.model.patterns import Coding, Patterns, Products, TermName, consecutive_slices
from engine.survey.model.time_terms import CONSTANT, TimeBasis, TimeTerm

TREND = ""  # The name of the intercept's curve, which no column can have.


@dataclass(frozen=True)
class ModelForm:
    """`trend` "free" gives the common trend a value for each wave, and "none" leaves it out, as the paper's tests do.

    `probe` names a varying predictor whose curves are replaced by the drift test's cosines. The predictors `by_wave`,
    and a `trend` of "wave", have a value for each span of time.
    """

    basis_size: int
    varying: tuple[str, ...] = ()
    interactions: tuple[tuple[str, str], ...] = ()
    straight: bool = False
    trend: Literal["curve", "free", "none", "wave"] = "curve"
    probe: str | None = None
    by_wave: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Curve:
    """The function of time that multiplies one feature, as columns of the time basis."""

    predictor: str
    level: int
    columns: Integers


def terms_of(predictors: Mapping[str, Predictor], form: ModelForm) -> tuple[dict[TermName, Coding], dict[str, Coding]]:
    """The constant terms and the varying ones. A varying term's constant part belongs to its curves."""
    constant: dict[TermName, Coding] = {
        name: Coding(each.codes, each.features(every_level=False))
        for name, each in predictors.items()
        if name not in form.varying
    }
    for pair in form.interactions:
        first, second = (predictors[name] for name in pair)
        features = np.kron(first.features(every_level=False), second.features(every_level=False))
        constant[pair] = Coding(first.codes * np.int32(second.size) + second.codes, features)
    varying = {
        name: Coding(predictors[name].codes, predictors[name].features(every_level=True)) for name in form.varying
    }
    return constant, varying


def patterns_of(records: Records, interactions: tuple[tuple[str, str], ...]) -> Patterns:
    """With a feature for every level, so that they serve whichever predictors vary."""
    terms, predictors = terms_of(records.predictors, ModelForm(0, tuple(records.predictors), interactions))
    terms.update(predictors.items())
    terms[TREND] = Coding(np.zeros(len(records.wave), np.int8), np.ones((1, 1)))
    return Patterns(records.wave, len(records.timeline), terms)


@dataclass(frozen=True, eq=False)
class Pass:
    """One pass over the records. It serves every model that can give the same fitted values."""

    deviance: float
    totals: Floats  # of the weighted residuals
    products: Products  # under the working weights


class LogisticModel:
    """For a mean, the same terms make a linear model."""

    def __init__(self, records: Records, form: ModelForm, time: TimeBasis, patterns: Patterns) -> None:
        self.records, self.form, self.time, self.patterns = records, form, time, patterns
        self.link = records.measure.link
        self.constant, self.varying = terms_of(records.predictors, form)
        widths = [term.features.shape[1] for term in self.constant.values()]
        self.constant_columns = dict(zip(self.constant, consecutive_slices(widths), strict=True))
        self.constant_width = sum(widths)
        widths = [term.features.shape[1] for term in self.varying.values()]
        self.features_of = dict(zip(self.varying, consecutive_slices(widths, 1), strict=True))
        self.curves = self._curves()

    def _curves(self) -> list[Curve]:
        smooth: list[TimeTerm] = ["constant", "line"] if self.form.straight else ["constant", "line", "curve"]
        trends: dict[str, list[TimeTerm]] = {"curve": [*smooth, "jump"], "free": smooth, "none": ["constant"]}
        trend = trends.get(self.form.trend, ["wave"])
        curves = [Curve(TREND, 0, self.time.columns(*trend))]
        spanned = {"constant", "line"} & {*trend}  # by the trend, or by an earlier factor
        for name, term in self.varying.items():
            terms: list[TimeTerm] = ["constant", "cosines"] if name == self.form.probe else smooth
            terms = ["wave"] if name in self.form.by_wave else terms
            is_factor = self.records.predictors[name].is_factor
            for level in range(term.features.shape[1]):
                own = (each for each in terms if level or not is_factor or each not in spanned)
                curves.append(Curve(name, level, self.time.columns(*own)))
            spanned |= {"line"} if is_factor else set()
        return curves

    def without(self, dropped: list[int]) -> "LogisticModel":
        """The same model, less some of its curves' coefficients."""
        model = LogisticModel(self.records, self.form, self.time, self.patterns)
        model.curves = [
            replace(curve, columns=curve.columns[~np.isin(np.arange(own.start, own.stop), dropped)])
            for curve, own in zip(self.curves, self.curve_columns, strict=True)
        ]
        return model

    @cached_property
    def bases(self) -> list[Floats]:
        return [self.time.at_waves[:, curve.columns] for curve in self.curves]

    @cached_property
    def curve_columns(self) -> list[slice]:
        return consecutive_slices([len(curve.columns) for curve in self.curves], self.constant_width)

    @cached_property
    def matrix(self) -> ModelMatrix:
        every, places = np.arange(self.patterns.width), self.patterns.features_of
        # A constant factor goes without its first level's feature.
        constant = [
            every[(end := places[name].stop) - term.features.shape[1] : end] for name, term in self.constant.items()
        ]
        timed = []
        for name in (TREND, *self.varying):
            used = np.zeros((places[name].stop - places[name].start, len(self.time.terms)), bool)
            for curve in (curve for curve in self.curves if curve.predictor == name):
                used[curve.level, curve.columns] = True
            columns = used.any(axis=0)
            timed.append(TimedTerm(name, places[name], self.time.at_waves[:, columns], used[:, columns]))
        return ModelMatrix(self.patterns, np.concatenate([every[:0], *constant]), timed)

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
            roughness[bends], owner[bends] = self.time.splines.roughness, index
        return Penalty(roughness, owner)

    @cached_property
    def bent_curves(self) -> list[tuple[Curve, Integers]]:
        """The curves that have a smoothing parameter, with their penalised coefficients."""
        found = []
        for curve, own in zip(self.curves, self.curve_columns, strict=True):
            bends = own.start + np.flatnonzero(self.time.terms[curve.columns] == "curve")
            if len(bends) and (curve.predictor != TREND or self.form.trend == "curve"):
                found.append((curve, bends))
        return found

    def contrast(self, constant: Floats, timed: Floats) -> Floats:
        """Time basis by coefficients: the log odds that come with these features, as a function of time."""
        matrix = np.zeros((self.time.width, self.size))
        matrix[CONSTANT, : len(constant)] = constant
        for curve, own, feature in zip(self.curves, self.curve_columns, timed, strict=True):
            matrix[curve.columns, np.arange(own.start, own.stop)] = feature
        return matrix

    def fitted(self, coefficients: Floats) -> Floats:
        return self.link.inverse(self.matrix.predict(coefficients))

    def residuals(self, coefficients: Floats) -> Floats:
        """Each record's term of the score: its outcome less the fitted one, over a variance if that is a mean."""
        residuals, measure = self.records.response - self.fitted(coefficients), self.records.measure
        return residuals * (measure.link.unit / measure.spread**2) if isinstance(measure, Mean) else residuals

    def evaluate(self, coefficients: Floats, weight: Floats | None = None) -> Evaluation:
        return self.evaluation(self.pass_at(coefficients, weight))

    def evaluation(self, passed: Pass) -> Evaluation:
        return Evaluation(passed.deviance, self.matrix.total(passed.totals), self.matrix.cross(passed.products))

    def pass_at(self, coefficients: Floats, weight: Floats | None = None) -> Pass:
        """With o the odds against a record's own outcome: the deviance is the sum of 2 w log(1 + o), the score
        X' w (y - p), where |y - p| = o / (1 + o), and the information X' diag(w o / (1 + o)^2) X."""
        weight = self.records.weight if weight is None else weight
        if isinstance(self.records.measure, Mean):
            return self._least_squares(coefficients, weight)
        work = self.matrix.predict(coefficients)  # Reused in place: memory traffic is most of the time.
        work *= self.records.sign
        np.exp(np.minimum(work, 300, out=work), out=work)
        total = work + 1
        deviance = 2 * weight @ np.log(total)
        work /= total
        work *= weight
        totals = -self.patterns.totals(work * self.records.sign)
        work /= total
        return Pass(float(deviance), totals, Products(self.patterns, work))

    def _least_squares(self, coefficients: Floats, weight: Floats) -> Pass:
        residuals, precision = self.residuals(coefficients), self.records.measure.information(np.zeros(1)).item()
        totals, products = self.patterns.totals(weight * residuals), Products(self.patterns, precision * weight)
        return Pass(float(weight @ residuals**2) / precision, totals, products)
