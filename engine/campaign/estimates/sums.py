"""A scenario's extra counts over stretches of time, under each of the headline's models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from engine.campaign.estimates.headline import Headline
from engine.campaign.estimates.mixture import UNBOUNDED, Mixture
from engine.campaign.estimates.scenarios import Scenario, effect_of
from engine.campaign.inputs.series import Series
from engine.campaign.model.averaged import MixedModel
from engine.campaign.model.design import Part
from engine.campaign.model.families import Additive
from engine.campaign.model.priors import Shape
from engine.common.arrays import Flags, Floats
from engine.fitting.bands import standard_errors
from engine.work import Work

Window = tuple[int, int]  # The first and last position on the calendar.
Summed = Callable[[Floats, Floats | float], Floats]  # Adds up each window's rows of an array, each times a factor.

_MOST_IN_DETAIL = 100  # Past this many windows, each model's own average is taken to be one t distribution.


@dataclass(frozen=True, eq=False)
class ModelSums:
    """For each window: the expected counts, the extra ones among them, and the gradient of the extra."""

    model: MixedModel
    weight: float
    expected: Floats
    extra: Floats
    gradients: Floats  # windows by coefficients
    headroom: Floats

    @cached_property
    def components(self) -> tuple[Floats, Floats, Floats]:
        """By the delta method: the particles' weights, their distances from `extra`, and their standard errors."""
        average, uncertainty, gradients = self.model.average, self.model.uncertainty, self.gradients
        errors = uncertainty.errors(gradients)
        if len(gradients) > _MOST_IN_DETAIL:
            return np.ones(1), np.zeros((1, len(errors))), errors[None]
        beyond_the_model = errors**2 - standard_errors(gradients, uncertainty.covariance) ** 2
        own = np.sqrt(standard_errors(gradients, average.covariances) ** 2 + beyond_the_model.clip(0))
        return average.weights, (average.means - average.mean) @ gradients.T, own


@dataclass(frozen=True, eq=False)
class Sums:
    parts: tuple[ModelSums, ...]

    @property
    def expected(self) -> Floats:
        return np.sum([part.weight * part.expected for part in self.parts], axis=0)

    @property
    def leader(self) -> ModelSums:
        return max(self.parts, key=lambda part: part.weight)

    def mixture(self) -> Mixture:
        return self.given(lambda model: True)[1]

    @np.errstate(over="ignore", invalid="ignore")  # A runaway echo can overflow. It then has no weight.
    def given(self, holds: Callable[[MixedModel], Flags | bool]) -> tuple[float, Mixture]:
        """The chance of the particles for which something `holds`, and the sums under those alone."""
        columns = []
        for part in self.parts:
            weights, shifts, errors = part.components
            alike = np.ones((len(weights), 1))
            df, centres, headrooms = alike * part.model.uncertainty.df, alike * part.extra, alike * part.headroom
            columns.append((part.weight * weights * holds(part.model), df, centres, headrooms, shifts, errors))
        weights, *rest = (np.concatenate(each) for each in zip(*columns, strict=True))
        used = weights > 0
        return float(weights.sum()), Mixture(weights[used] / weights[used].sum(), *(each[used] for each in rest))

    def reweighed(self, weights: Floats) -> "Sums":
        return Sums(tuple(replace(part, weight=new) for part, new in zip(self.parts, weights, strict=True) if new))

    def contrast(self, scale: float, other: "Sums", other_scale: float) -> "Sums":
        """`scale` times these, less `other_scale` times the other."""
        return Sums(
            tuple(
                replace(
                    own,
                    extra=scale * own.extra - other_scale * others.extra,
                    gradients=scale * own.gradients - other_scale * others.gradients,
                    headroom=np.full(len(own.extra), UNBOUNDED),
                )
                for own, others in zip(self.parts, other.parts, strict=True)
            )
        )


def takes(part: Part, shape: Shape, exposure: str, model: MixedModel) -> Flags | bool:
    """Which of a model's particles give a term this shape."""
    term = next((each for each in model.design.terms if each.part == part and each.exposure in ("", exposure)), None)
    return np.array([prior.shape == shape for prior in model.priors_of(term)]) if term else False


class Composite(Protocol):
    """A fit that is made of several, as for many markets. `series` is their total, which scenarios are stated for."""

    @property
    def series(self) -> Series: ...

    @property
    def hidden_counts(self) -> Floats: ...

    def sums(self, scenario: Scenario, summed: Summed) -> Sums: ...


Fit = Headline | Composite


@np.errstate(over="ignore", invalid="ignore")
def sums_of(
    headline: Fit,
    scenario: Scenario,
    work: Work,
    windows: Sequence[Window] | None = None,
    weights: Floats | None = None,
) -> Sums:
    """How far the expected counts exceed the scenario's: over the whole series, and at the headline's own weights."""
    series = headline.series
    ends = np.array([(0, series.calendar.length)] if windows is None else windows) + np.array([0, 1])
    spans = [slice(start, stop) for start, stop in series.positions.searchsorted(ends)]
    credited = series.credited(scenario.exposures).astype(float)

    def summed(values: Floats, scale: Floats | float) -> Floats:
        shares = credited * scale
        return np.array([shares[span] @ values[span] for span in spans])

    work.progress()
    if not isinstance(headline, Headline):
        return headline.sums(scenario, summed)
    weighed = zip(headline.models, headline.weights if weights is None else weights, strict=True)
    return Sums(tuple(model_sums(model, weight, scenario, summed) for model, weight in weighed if weight))


def model_sums(model: MixedModel, weight: float, scenario: Scenario, summed: Summed) -> ModelSums:
    effect = effect_of(model, scenario)
    expected, extra = summed(effect.means, 1.0), summed(effect.extra, 1.0)
    adds = isinstance(model.design.family, Additive)
    headroom = np.full(len(extra), UNBOUNDED) if adds else np.maximum(expected - extra, 1e-100)
    return ModelSums(model, weight, expected, extra, effect.gradients(summed), headroom)
