"""A fitted model's coefficients with their covariance, and the curves that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.common.arrays import Floats
from engine.fitting.bands import critical_value, simultaneous_critical_value, standard_errors
from engine.results.tables import Column, Kind
from engine.survey.model.logistic import Model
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

    model: Model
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

    def band_critical(self, contrast: Contrast, rows: Floats) -> float:
        if np.isnan(contrast.covariance).any() or not self.df:
            return np.nan
        return simultaneous_critical_value(rows, contrast.covariance, self.confidence, self.seed, self.df)

    def contrast(self, constant: Floats, timed: Floats) -> Contrast:
        """The log odds that come with these constant and timed features."""
        return Contrast(*self.model.contrast(constant, timed, self.coefficients, self.covariance))

    def about(self, name: str, *levels: int) -> "Inference":
        """For statements on these levels, whose errors rest on the clusters that hold them: with one, on nothing."""
        if name not in self.support.clusters:
            return self
        return replace(self, df=min(self.df, float(self.support.clusters[name][list(levels)].min()) - 1))

    def features(self, levels: Mapping[str, int]) -> tuple[Floats, Floats]:
        """Those of a respondent in `levels`, otherwise in the reference groups, and with each number at its mean."""
        model, chosen = self.model, {**self.references, **levels}
        constant, timed = np.zeros(model.cells.constant_width), np.zeros(len(model.curves))
        for name, term in model.constant.items():
            if isinstance(name, tuple):
                code = chosen[name[0]] * model.records.predictors[name[1]].size + chosen[name[1]]
                constant[model.constant_columns[name]] = term.features[code]
            elif name in chosen:
                constant[model.constant_columns[name]] = term.features[chosen[name]]
        for name, term in model.varying.items():
            if name in chosen:
                timed[model.features_of[name]] = term.features[chosen[name]]
        return constant, timed

    def log_odds_ratio(self, name: str, level: int, within: Mapping[str, int] | None = None) -> tuple[Floats, Floats]:
        """The features of `level` less the reference's, with interacting factors at `within`; or of one more unit."""
        predictor = self.model.records.predictors[name]
        constant, timed = self.features(within or {})
        if predictor.is_factor:
            own_constant, own_timed = self.features({**(within or {}), name: level})
            return own_constant - constant, own_timed - timed
        constant, timed = np.zeros_like(constant), np.zeros_like(timed)
        if name in self.model.varying:
            timed[self.model.features_of[name]] = 1 / predictor.scale
        else:
            constant[self.model.constant_columns[name]] = 1 / predictor.scale
        return constant, timed
