"""A fitted model's coefficients with their covariance, and the curves that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.common.arrays import Flags, Floats
from engine.fitting.bands import critical_value, simultaneous_critical_value, standard_errors
from engine.results.intervals import Interval
from engine.results.tables import Column, Kind
from engine.survey.inputs.predictors import Predictor
from engine.survey.model.logistic import LogisticModel, terms_of
from engine.survey.model.support import Support


@dataclass(frozen=True, eq=False)
class Contrast:
    """A function of time on the log-odds scale, as coefficients of the model's time basis."""

    coefficients: Floats
    covariance: Floats

    def at(self, rows: Floats) -> tuple[Floats, Floats]:
        """Estimates and standard errors."""
        return rows @ self.coefficients, standard_errors(rows, self.covariance)


@dataclass(frozen=True, eq=False)
class Inference:
    """`covariance` is NaN while the fit is still converging; every interval is then missing."""

    model: LogisticModel
    coefficients: Floats
    covariance: Floats
    df: float
    support: Support
    references: Mapping[str, int]
    confidence: float
    seed: int

    @property
    def critical(self) -> float:
        return critical_value(self.confidence, self.df)

    def limit_columns(self, kind: Kind = "number", decimals: int = 2, prefix: str = "") -> tuple[Column, Column]:
        return Column("", "", kind, decimals).limits(self.confidence, prefix)

    def interval(self, estimate: Floats, se: Floats) -> Interval:
        return Interval.around(estimate, self.critical * se)

    def band(self, contrast: Contrast, rows: Floats, covered: Flags) -> tuple[Interval, Floats]:
        """The simultaneous band over the `covered` rows, which is blank elsewhere, and the standard errors."""
        estimate, se = contrast.at(rows * np.where(covered, 1, np.nan)[:, None])
        critical, covariance = np.nan, contrast.covariance
        if self.df and not np.isnan(covariance).any():
            critical = simultaneous_critical_value(rows[covered], covariance, self.confidence, self.seed, self.df)
        return Interval.around(estimate, critical * se), se

    def contrast(self, constant: Floats, timed: Floats) -> Contrast:
        """The log odds that come with these constant and timed features."""
        return Contrast(*self.model.contrast(constant, timed, self.coefficients, self.covariance))

    def about(self, name: str, *levels: int) -> "Inference":
        """For statements on these levels, whose errors rest on the clusters that hold them: with one, on nothing."""
        if name not in self.support.clusters:
            return self
        return replace(self, df=min(self.df, float(self.support.clusters[name][list(levels)].min()) - 1))

    def features(self, people: Mapping[str, Predictor], shares: Floats) -> tuple[Floats, Floats]:
        """The mean constant and timed features of kinds of people. The trend's is 1."""
        constant, timed = (
            [np.bincount(term.codes, shares, len(term.features)) @ term.features for term in terms.values()]
            for terms in terms_of(people, self.model.form)
        )
        return np.concatenate([[], *constant]), np.concatenate([[shares.sum()], *timed])

    def log_odds_ratio(self, name: str, level: int, within: Mapping[str, int] | None = None) -> tuple[Floats, Floats]:
        """The features of `level` less the reference's, with interacting factors at `within`; or of one more unit."""
        predictors, usual = self.model.records.predictors, {**self.references, **(within or {})}
        pair = {other: replace(each, codes=np.full(2, usual.get(other, 0))) for other, each in predictors.items()}
        codes = [level, usual[name]] if name in usual else [1, 0]
        pair[name] = replace(pair[name], codes=np.array(codes), values=np.arange(2.0))
        return self.features(pair, np.array([1.0, -1.0]))
