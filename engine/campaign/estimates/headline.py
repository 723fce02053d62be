"""The headline: the adstock and carry-over models, in each form, weighed by how well each predicts the next count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy import special

from engine.campaign.estimates.scenarios import sustained_carry_over
from engine.campaign.inputs.series import Series
from engine.campaign.model.averaged import AveragedModel, Working, fit_averaged, fit_pilot, improved, rough_evidence
from engine.campaign.model.candidates import Candidates
from engine.campaign.model.design import Specification
from engine.campaign.model.families import Additive, QuasiPoisson
from engine.campaign.model.lag_bias import covariance_under, lag_bias
from engine.campaign.model.noise import ANY_NOISE, INDEPENDENT
from engine.campaign.model.regression import Model, Regression
from engine.common.arrays import Flags, Floats
from engine.common.parallel import side_by_side
from engine.fitting.matrices import covariance_root
from engine.work import Work

_LEAST_WEIGHT = 0.02
_MOST_CORRECTION = 0.25  # of the way from the carry-over to 1
_LEAST_ADDITIVE_MEAN = 5  # Under it, in over one period in a hundred, an additive mean would stray below zero.
_WEIGHING_DRAWS = 200


@dataclass(frozen=True, eq=False)
class Headline:
    series: Series
    pilot: Working  # a flexible fit, with wild counts pulled in
    models: tuple[AveragedModel, ...]  # The carry-over's are corrected for their bias.
    busy_gains: Floats  # what each model's criterion owes to an added effect that follows the weekly cycle

    @cached_property
    def misfits(self) -> Floats:
        """Models by fitted periods: the deviance of each prediction."""
        return np.array(
            [QuasiPoisson().deviances(self.pilot.counts, each.predictions) + 1e-300 for each in self.models]
        )

    @cached_property
    def criteria(self) -> Floats:
        """Minus twice each model's log evidence, n log(deviance) + complexity. Infinite if an echo would grow."""
        criteria = self.misfits.shape[1] * np.log(self.misfits.sum(axis=1)) + [each.complexity for each in self.models]
        return np.where([runs_away(each) for each in self.models], np.inf, criteria)

    @cached_property
    def weights(self) -> Floats:
        return self.weights_among(np.ones(len(self.models), bool))

    @property
    def leader(self) -> AveragedModel:
        return self.models[int(self.weights.argmax())]

    @property
    def means(self) -> Floats:
        """The expected counts of the fitted periods."""
        weighed = zip(self.weights, self.models, strict=True)
        return np.sum([weight * each.means[each.design.rows] for weight, each in weighed], axis=0)

    @property
    def hidden_counts(self) -> Floats:
        return self.weights @ [each.hidden_counts for each in self.models]

    @cached_property
    def carry_overs(self) -> Flags:
        return np.array([each.has_carry_over for each in self.models])

    def weights_among(self, chosen: Flags) -> Floats:
        """exp(-criterion / 2), averaged over its sampling error so that luck decides less (Yao et al. 2018)."""
        scaled = self.misfits / self.misfits.mean(axis=1, keepdims=True) - 1
        draws = np.random.default_rng(0).standard_normal((_WEIGHING_DRAWS, len(scaled)))
        luck = np.vstack([draws, -draws]) @ covariance_root(scaled @ scaled.T).T
        criteria = np.where(chosen, np.minimum(self.criteria, 1e200), np.inf)
        weights = special.softmax(-(criteria + luck) / 2, axis=1).mean(axis=0)
        weights[weights < _LEAST_WEIGHT] = 0
        return weights / weights.sum()

    def lead_of_multiplying(self) -> float:
        """How far the best multiplicative model leads the best that adds the same on every day, in the criterion."""
        adds = np.array([isinstance(each.design.family, Additive) for each in self.models])
        criteria = self.criteria + self.busy_gains
        return float(criteria[adds].min(initial=np.inf) - criteria[~adds].min(initial=np.inf))

    def with_hidden_noise(self, model: Model, regression: Regression, work: Work) -> Model:
        """The paper's model, with errors that allow for the adstock model being true, to the extent of its weight.

        Hidden persistence leaves the carry-over model's residuals only faintly correlated, too faintly to detect, yet
        enough to make its errors a tenth too small.
        """
        uncertainty, weights = model.uncertainty, self.weights * ~self.carry_overs
        if not weights.any() or regression.family.extras:  # A zero-inflated score is not linear.
            return model
        hidden = covariance_under(regression, self.models[int(weights.argmax())], work)
        mixed = (1 - weights.sum()) * uncertainty.covariance + weights.sum() * hidden
        return replace(model, uncertainty=replace(uncertainty, robust=(*uncertainty.robust, mixed)))


def fit_headline(series: Series, specification: Specification, rows: Flags, form: str, work: Work) -> Headline:
    """`form` is the recipe's own. If it is "auto", both links have their say."""
    candidates = Candidates(series, specification, rows)
    usual = candidates.usual_rates
    pilot = fit_pilot(candidates.design(series, QuasiPoisson(), carry_over=False), usual, work)
    tamed = replace(series, counts=series.counts.copy())
    tamed.counts[rows] = pilot.counts

    def fit(way: tuple[QuasiPoisson, bool]) -> tuple[AveragedModel, float]:
        family, carry_over = way
        if not carry_over:
            working, gain = _additive(candidates, pilot, work) if isinstance(family, Additive) else (pilot, 0.0)
            return fit_averaged(working, ANY_NOISE, work), gain
        design = candidates.design(tamed, family, carry_over=True)
        working = improved(Working.about(design, pilot.counts, pilot.means, usual), usual, work)
        return _unbiased(fit_averaged(working, INDEPENDENT, work), work), 0.0

    ways = product(_families(form, pilot), (False,) if specification.carry_over == "none" else (False, True))
    models, gains = zip(*side_by_side(fit, ways), strict=True)
    return Headline(series, pilot, models, np.array(gains))


def _additive(candidates: Candidates, pilot: Working, work: Work) -> tuple[Working, float]:
    """An added effect may follow the weekly cycle or not. The totals barely differ, so the likelier way will do."""

    def working(busy: bool) -> Working:
        design = candidates.design(candidates.series, Additive(), False, busy)
        return Working.about(design, pilot.counts, pilot.means, candidates.usual_rates)

    if not candidates.cycles:
        return working(False), 0.0
    even, busy = working(False), working(True)
    gain = 2 * (rough_evidence(busy, work) - rough_evidence(even, work))
    return (busy, gain) if gain > 0 else (even, 0.0)


def _families(form: str, pilot: Working) -> Sequence[QuasiPoisson]:
    if form == "auto" and np.quantile(pilot.means, 0.01) >= _LEAST_ADDITIVE_MEAN:
        return Additive(), QuasiPoisson()
    return [Additive() if form == "additive" else QuasiPoisson()]


def runs_away(model: Model) -> bool:
    return bool(sustained_carry_over(model).max(initial=0) >= 1)


def _unbiased(model: AveragedModel, work: Work) -> AveragedModel:
    """Near a carry-over of 1 the first-order bias is no guide, so only a part of it is taken off there."""
    bias, before = lag_bias(model, work), sustained_carry_over(model)
    rise = sustained_carry_over(replace(model, coefficients=model.coefficients - bias)) - before
    part = np.clip((_MOST_CORRECTION * (1 - before) / np.maximum(rise, 1e-12)).min(initial=1), 0, 1)
    return replace(model, coefficients=model.coefficients - part * bias)
