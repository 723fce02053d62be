"""The headline: the carry-over model and the adstock model, weighed by how well each predicts the next count."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from engine.campaign.estimates.mixture import Mixture
from engine.campaign.estimates.scenarios import Scenario, effect_of, sustained_carry_over
from engine.campaign.model.adstock import Adstock, fit_adstock
from engine.campaign.model.design import Specification
from engine.campaign.model.families import Additive
from engine.campaign.model.lag_bias import covariance_under, lag_bias
from engine.campaign.model.regression import Model, Regression
from engine.common.arrays import Floats
from engine.work import Work

Window = tuple[int, int]  # The first and last position on the calendar.

CLEARLY_WORSE = 10  # in quasi-AIC
_LEAST_WEIGHT = 0.02
_MOST_CORRECTION = 0.25  # of the way from the carry-over to 1
_NORMAL_GRID = special.ndtri((np.arange(200) + 0.5) / 200)


@dataclass(frozen=True, eq=False)
class Headline:
    regression: Regression
    carry_over: Model
    bias: Floats  # of its coefficients; taken off for the impact
    adstock: Adstock

    @classmethod
    def around(cls, regression: Regression, specification: Specification, work: Work) -> "Headline":
        design = regression.design
        adstock = fit_adstock(design.series, specification, design.rows, work)
        return cls(regression, regression.model(work), lag_bias(regression, work), adstock)

    @cached_property
    def models(self) -> tuple[Model, Model]:
        """Near a carry-over of 1 the first-order bias is no guide, so only a part of it is taken off there."""
        model = self.carry_over
        before = sustained_carry_over(model)
        rise = sustained_carry_over(replace(model, coefficients=model.coefficients - self.bias)) - before
        part = np.clip((_MOST_CORRECTION * (1 - before) / np.maximum(rise, 1e-12)).min(initial=1), 0, 1)
        return replace(model, coefficients=model.coefficients - part * self.bias), self.adstock.model

    @cached_property
    def deviances(self) -> Floats:
        """Models by fitted periods."""
        design = self.regression.design
        return np.array([design.family.deviances(design.counts, model.predictions) for model in self.models])

    @cached_property
    def dispersion(self) -> float:
        return max(float(self.deviances.sum(axis=1).min()) / self.regression.df, 1e-12)

    def criteria(self, dispersion: float) -> Floats:
        """Each model's quasi-AIC."""
        return self.deviances.sum(axis=1) / dispersion + np.array([model.complexity for model in self.models])

    def lead_over(self, other: "Headline") -> float:
        """How much better this fits the same periods, in quasi-AIC at its own dispersion."""
        return float(other.criteria(self.dispersion).min() - self.criteria(self.dispersion).min())

    @cached_property
    def runaway(self) -> bool:
        return bool(sustained_carry_over(self.carry_over).max(initial=0) >= 1)

    @cached_property
    def weights(self) -> Floats:
        """Akaike's weights, averaged over the sampling error of the difference in fit, so that luck decides less."""
        differences = np.subtract(*self.deviances) / self.dispersion
        lead = np.subtract(*self.criteria(self.dispersion)) + _NORMAL_GRID * differences.std() * len(differences) ** 0.5
        weight = 0.0 if self.runaway else float(special.expit(-lead / 2).mean())
        weight = weight if _LEAST_WEIGHT < weight < 1 - _LEAST_WEIGHT else round(weight)
        return np.array([weight, 1 - weight], float)

    def described(self, work: Work) -> Model:
        """The carry-over model, for its own coefficients, whose errors then allow for the adstock model being true.

        Hidden persistence leaves the carry-over model's residuals only faintly correlated, too faintly to detect, yet
        enough to make its errors a tenth too small.
        """
        uncertainty = self.carry_over.uncertainty
        if not self.weights[1] or self.regression.family.extras:  # A zero-inflated score is not linear.
            return self.carry_over
        hidden = covariance_under(self.regression, self.adstock, work)
        mixed = self.weights[0] * uncertainty.covariance + self.weights[1] * hidden
        return replace(self.carry_over, uncertainty=replace(uncertainty, robust=(*uncertainty.robust, mixed)))

    def with_covariance(self, covariance: Floats) -> "Headline":
        """With the bootstrap's covariance for the carry-over model."""
        uncertainty = replace(self.carry_over.uncertainty, covariance=covariance)
        return replace(self, carry_over=replace(self.carry_over, uncertainty=uncertainty))

    @np.errstate(over="ignore", invalid="ignore")  # A runaway echo can overflow. It then has no weight.
    def extra(
        self, exposures: Collection[str], windows: Sequence[Window], work: Work, same_period: bool = False
    ) -> "Sums":
        """The extra counts in each window."""
        series = self.regression.design.series
        bounds = series.positions.searchsorted(np.array(windows) + np.array([0, 1]))
        spans = [slice(start, stop) for start, stop in bounds]
        credited = series.credited(exposures).astype(float)

        def summed(values: Floats) -> Floats:
            return np.array([credited[span] @ values[span] for span in spans])

        means, extra, gradients = [], [], []
        for model in self.models:
            work.progress()
            effect = effect_of(model, Scenario.scaled(series, exposures, same_period=same_period))
            means.append(summed(effect.means))
            extra.append(summed(effect.extra))
            gradients.append(summed(effect.gradients))
        return Sums(self, np.array(extra), gradients, np.array(means))

    def total(self, exposures: Collection[str], work: Work, same_period: bool = False) -> "Sums":
        return self.extra(exposures, [(0, self.regression.design.series.calendar.length)], work, same_period)


@dataclass(frozen=True, eq=False)
class Sums:
    """Extra counts under each model, with their gradients in that model's coefficients."""

    headline: Headline
    values: Floats
    gradients: list[Floats]
    expected: Floats | None  # The counts that they are part of.

    @np.errstate(over="ignore", invalid="ignore")
    def mixture(self) -> Mixture:
        models = self.headline.models
        errors = np.array([model.uncertainty.errors(rows) for model, rows in zip(models, self.gradients, strict=True)])
        df = np.array([model.uncertainty.df for model in models])
        ceilings = None if isinstance(self.headline.regression.family, Additive) else self.expected
        return Mixture(self.values, errors, self.headline.weights, df, ceilings)

    def contrast(self, scale: float, other: "Sums", other_scale: float) -> "Sums":
        """`scale` times these, less `other_scale` times the other."""
        pairs = zip(self.gradients, other.gradients, strict=True)
        gradients = [scale * own - other_scale * others for own, others in pairs]
        return Sums(self.headline, scale * self.values - other_scale * other.values, gradients, None)
