"""A design that is given by replicate weights, and the variance of weighted totals under it.

With t the total under the full weight and t_r that under the r-th of R replicates, the covariance is c times the sum of
(t_r - t)(t_r - t)', where c depends on the method and on R. Every wave uses the same R columns, so this
holds whether or not the waves' samples overlap.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.common.arrays import Flags, Floats, Integers
from engine.common.problems import InputError, Note, doubt
from engine.data.dataset import Dataset
from engine.recipe.survey import ReplicateWeights
from engine.survey.inputs.predictors import finite_numbers
from engine.survey.inputs.replicate_names import METHODS, replicate_columns
from engine.survey.inputs.sample_design import SampleDesign

_SETTING = "survey.replicates"
_ROWS_CHECKED = 2000
_SAME_SCALE = 1.25  # the most by which the replicates' mean total and the weight's may differ, as a ratio
_RIGHT_METHOD = 1.6  # the same for a respondent's variance, under the method and as it should be


@dataclass(frozen=True, eq=False)
class ReplicateDesign(SampleDesign):
    shifts: NDArray[np.float32]  # replicates by rows: each one's weight less the full weight
    factor: float  # c

    def totals(self, unit: Integers, units: int) -> "ReplicateTotals":
        unit, frequency = unit.astype(np.intp), self.frequency

        def by_unit(values: Floats) -> Floats:
            return np.bincount(unit, values, units + 1)[:-1].astype(float)

        shifts = np.array([by_unit(each * frequency) for each in self.shifts])
        return ReplicateTotals(by_unit(self.total), by_unit(frequency), shifts, self.factor)


@dataclass(frozen=True, eq=False)
class ReplicateTotals:
    """The weight of each unit of rows, and how each replicate `shifts` it. The methods are those of `Totals`."""

    weights: Floats
    respondents: Floats
    shifts: Floats  # replicates by units
    factor: float

    def of_means(self, cell: Integers, cell_weights: Floats) -> "ReplicateTotals":
        """A replicate's mean is over its own weight in the cell. One that has nobody there says nothing."""
        own = cell_weights + self._by_domain(np.ones(len(cell)), cell, len(cell_weights))
        rescaled = np.divide(cell_weights, own, out=np.zeros_like(own), where=own > 1e-5 * cell_weights)
        return replace(self, shifts=self.shifts * rescaled[:, cell])

    def variances(self, values: Floats, domain: Integers, domains: int) -> Floats:
        return self.factor * (self._by_domain(values, domain, domains) ** 2).sum(axis=0)

    def domain_covariance(self, values: Floats, domain: Integers, domains: int) -> Floats:
        return self.covariance(self._by_domain(values, domain, domains))

    def covariance(self, shifted: Floats) -> Floats:
        """From each replicate's totals less the full sample's."""
        return self.factor * shifted.T @ shifted

    def clusters_and_strata(self, domain: Integers, domains: int) -> tuple[Floats, Floats]:
        """The replicates stand for the clusters of one stratum, which gives R - 1 degrees of freedom."""
        respondents = np.bincount(domain, self.respondents, domains).astype(float)
        return np.minimum(respondents, len(self.shifts)), np.sign(respondents)

    def _by_domain(self, values: Floats, domain: Integers, domains: int) -> Floats:
        return np.array([np.bincount(domain, each * values, domains) for each in self.shifts], float)


def variance_factor(settings: ReplicateWeights, count: int) -> float:
    return {
        "jackknife": (count - 1) / count,
        "paired_jackknife": 1.0,
        "brr": 1 / count,
        "fay": 1 / (count * (1 - settings.fay) ** 2),
        "bootstrap": 1 / count,
        "successive_difference": 4 / count,
    }[settings.method]


def read_replicates(
    dataset: Dataset, settings: ReplicateWeights, plain: SampleDesign, source: Integers | slice, used: Flags
) -> tuple[ReplicateDesign, tuple[Note, ...]]:
    """`used` are the table's rows that need them, and `source` each of the design's rows' place in the table."""
    names, weight, used = replicate_columns(settings.prefix, list(dataset.variables)), plain.weight, used[source]
    shifts = np.zeros((len(names), len(weight)), np.float32)
    for shift, name in zip(shifts, names, strict=True):
        np.subtract(finite_numbers(dataset, name, _SETTING)[source], weight, out=shift, where=used, casting="same_kind")
        if np.isnan(shift).any():
            blank = np.unique(np.arange(len(dataset))[source][np.isnan(shift)])
            message = (
                f'The replicate weight "{name}" is blank in {dataset.describe_rows(blank)}, which have a weight. '
                "Every respondent needs all the replicates. Add them, or leave out those rows with a filter."
            )
            raise InputError("blank_replicate", message, _SETTING)
    rows = np.flatnonzero(used)
    rows = rows[:: -(-len(rows) // _ROWS_CHECKED)]
    notes = _checked(settings, names, shifts[:, rows] / weight[rows])
    factor = variance_factor(settings, len(names))
    return ReplicateDesign(plain.weight, plain.frequency, plain.stratum, None, shifts, factor), notes


def _checked(settings: ReplicateWeights, names: Sequence[str], relative: Floats) -> tuple[Note, ...]:
    """Under every method, a respondent's replicates average the weight, and c times the sum of (w_r / w - 1)^2 is 1.

    The wrong method can make every error several times too large or too small, and nothing else would show it.
    """
    span = f'"{names[0]}" to "{names[-1]}"'
    if not 1 / _SAME_SCALE < 1 + np.median(relative.mean(axis=0)) < _SAME_SCALE:
        message = (
            f"{span} are not on the scale of the sampling weight. Choose the weight that they replicate. "
            "If they are multipliers, multiply each by the weight first."
        )
        raise InputError("replicates_of_another_weight", message, _SETTING)
    spread = float(np.median((relative**2).sum(axis=0)))
    if spread < 1e-9:
        raise InputError("flat_replicates", f"{span} only repeat the weight. Choose other columns.", _SETTING)

    def fits(candidate: ReplicateWeights) -> bool:
        return 1 / _RIGHT_METHOD < spread * variance_factor(candidate, len(names)) < _RIGHT_METHOD

    if fits(settings):
        return ()
    likely = " or ".join(title for key, title in METHODS.items() if fits(ReplicateWeights(settings.prefix, key)))
    times = (spread * variance_factor(settings, len(names))) ** 0.5
    message = (
        f"{span} do not vary as {METHODS[settings.method]} weights do, so the errors would be about {times:.2g} times "
        f"what they should be. {f'They look like {likely} weights. ' * bool(likely)}"
        "Check the method in the survey's guide."
    )
    return (doubt("replicate_method", f"{settings.prefix}, {settings.method}", message, _SETTING),)
