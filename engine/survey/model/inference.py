"""A fitted model's coefficients with their covariance, and the curves that follow from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.linalg import block_diag

from engine.common.arrays import Flags, Floats
from engine.fitting.bands import critical_value, simultaneous_critical_value, standard_errors
from engine.fitting.jumps import CLEAR_JUMP
from engine.results.intervals import Interval
from engine.survey.inputs.predictors import Predictor
from engine.survey.model.by_wave import ByWave
from engine.survey.model.logistic import LogisticModel, terms_of
from engine.survey.model.support import Support


@dataclass(frozen=True, eq=False)
class Contrast:
    """A function of time on the log-odds scale, as coefficients of the columns that `rows` gives at any times."""

    coefficients: Floats
    covariance: Floats
    rows: Callable[[Floats], Floats]
    lean: Floats  # From the coefficients to their posterior mean, which a possible jump pulls aside.

    def at(self, rows: Floats) -> tuple[Floats, Floats]:
        """Estimates and standard errors."""
        return rows @ self.coefficients, standard_errors(rows, self.covariance)

    def interval(self, rows: Floats, critical: float) -> Interval:
        """It reaches that many standard errors beyond both the estimate and the posterior mean."""
        (estimate, se), lean = self.at(rows), rows @ self.lean
        return Interval(
            estimate, estimate + np.minimum(lean, 0) - critical * se, estimate + np.maximum(lean, 0) + critical * se
        )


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
    by_wave: ByWave | None = None  # With it, curves allow for jumps.
    _curves: dict[bytes, Contrast] = field(default_factory=dict, init=False)

    @property
    def critical(self) -> float:
        return critical_value(self.confidence, self.df)

    def band(self, contrast: Contrast, rows: Floats, covered: Flags) -> tuple[Interval, Interval, Floats]:
        """The simultaneous band over the `covered` rows, the limits at each, and its standard error. Others are NaN."""
        critical, covariance = np.nan, contrast.covariance
        if self.df and not np.isnan(covariance).any():
            critical = simultaneous_critical_value(rows[covered], covariance, self.confidence, self.seed, self.df)
        rows = rows * np.where(covered, 1, np.nan)[:, None]
        return contrast.interval(rows, critical), contrast.interval(rows, self.critical), contrast.at(rows)[1]

    def contrast(self, constant: Floats, timed: Floats) -> Contrast:
        """The log odds that come with these constant and timed features."""
        matrix = self.model.contrast(constant, timed)
        used = np.flatnonzero(matrix.any(axis=0))
        covariance = matrix[:, used] @ self.covariance[np.ix_(used, used)] @ matrix[:, used].T
        return Contrast(matrix @ self.coefficients, covariance, self.model.time.at, np.zeros(len(matrix)))

    def curve(self, constant: Floats, timed: Floats) -> Contrast:
        """The same, mixed with a fit that jumps. The estimate stays the smooth one unless the jump is clear."""
        smooth, by_wave = self.contrast(constant, timed), self.by_wave
        if by_wave is None or not timed.any():
            return smooth
        if (key := constant.tobytes() + timed.tobytes()) not in self._curves:
            chance, mean, covariance = by_wave.jumping(constant, timed)
            unbroken, apart = np.append(smooth.coefficients, 0 * mean), np.append(-smooth.coefficients, mean)
            errors = block_diag((1 - chance) * smooth.covariance, chance * covariance)
            errors += chance * (1 - chance) * np.outer(apart, apart)
            taken = chance * apart * (chance > CLEAR_JUMP)

            def rows(times: Floats) -> Floats:
                return np.hstack([smooth.rows(times), by_wave.spans.rows(times)])

            self._curves[key] = Contrast(unbroken + taken, errors, rows, chance * apart - taken)
        return self._curves[key]

    def about(self, name: str, *levels: int) -> "Inference":
        """On these levels' own degrees of freedom."""
        return replace(self, df=min(self.df, self.model.records.most_df(name, *levels)))

    def features(self, people: Mapping[str, Predictor], shares: Floats) -> tuple[Floats, Floats]:
        """The mean constant and timed features of kinds of people. The trend's is 1."""
        constant, timed = (
            [np.bincount(term.codes, shares, len(term.features)) @ term.features for term in terms.values()]
            for terms in terms_of(people, self.model.form)
        )
        return np.concatenate([[], *constant]), np.concatenate([[shares.sum()], *timed])

    def log_odds_ratio(self, name: str, level: int, within: Mapping[str, int] | None = None) -> tuple[Floats, Floats]:
        """The features of `level` less the reference's, or of one more unit of a number.

        A factor that interacts with it is held `within` a level, or else averaged over its levels, by their shares.
        """
        records, within = self.model.records, within or {}
        partners = {other for pair in self.model.form.interactions if name in pair for other in pair} - {name, *within}
        shares = {name: np.array([1.0, -1.0]), **{other: records.shares(other) for other in sorted(partners)}}
        grid = dict(
            zip(shares, np.indices([len(each) for each in shares.values()]).reshape(len(shares), -1), strict=True)
        )
        weights = np.prod([shares[other][codes] for other, codes in grid.items()], axis=0)
        grid[name] = np.array([level, self.references[name]] if name in self.references else [1, 0])[grid[name]]
        people = {
            other: replace(each, codes=grid.get(other, np.full(len(weights), within.get(other, 0))))
            for other, each in records.predictors.items()
        }
        people[name] = replace(people[name], values=np.arange(2.0))
        constant, timed = self.features(people, weights)
        return constant, timed * (name in self.model.varying)  # All else cancels, but for rounding.
