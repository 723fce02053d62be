"""Where a survey's sampling error comes from. Nothing else asks whether there is a design."""

from collections.abc import Callable
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from engine.common.arrays import Floats, Integers
from engine.common.problems import InputError
from engine.survey.inputs.records import Records
from engine.survey.inputs.replicate_design import ReplicateTotals
from engine.survey.inputs.sample_design import DesignTotals
from engine.survey.model.group_sums import Groups, GroupSums
from engine.survey.model.logistic import LogisticModel
from engine.survey.model.patterns import Patterns, Products

ScoreCovariance = Callable[[LogisticModel, Floats], Floats]  # Of a model's score, given its information.


class Variance:
    """Independent respondents, whose variance is the model's own. A design overrides all of it."""

    resampled = "respondents within time points"

    def __init__(self, records: Records) -> None:
        self.records, self.df = records, np.inf  # The degrees of freedom of standard errors.

    def of_scores(self, fitted: LogisticModel, coefficients: Floats) -> ScoreCovariance:
        """At these fitted values, for this model and for any other of the same patterns."""
        return lambda model, information: information

    def replicator(self) -> Callable[[np.random.Generator], Floats]:
        """Draws one bootstrap replicate's weight for each record."""
        draw = _rao_wu(self.records.wave, self.records.respondents)
        return lambda random: draw(random) * self.records.weight


class TaylorVariance(Variance):
    """Linearisation under the sample's weights, strata and clusters, or its replicate weights (Binder 1983)."""

    resampled = "clusters within strata (Rao-Wu)"

    def __init__(self, records: Records) -> None:
        clusters, strata = records.totals.clusters_and_strata(np.zeros(len(records.response), np.int32), 1)
        self.records, self.df = records, float(clusters[0] - strata[0])
        self._groups: WeakKeyDictionary[Patterns, list[Groups]] = WeakKeyDictionary()
        self._lock = Lock()  # Models are fitted side by side.
        if self.df < 2:
            raise InputError(
                "too_few_clusters",
                "The design has too few clusters for its strata, so sampling error cannot be estimated. "
                "Check that the strata and cluster columns are the right ones, and are not swapped.",
                "survey.cluster",
            )

    def of_scores(self, fitted: LogisticModel, coefficients: Floats) -> ScoreCovariance:
        """The design's covariance of the total of weight (y - p) x."""
        totals, patterns = self.records.totals, fitted.patterns
        residuals = self.records.scale * fitted.residuals(coefficients)
        if isinstance(totals, ReplicateTotals):
            replicates, shifted = totals, [patterns.totals(each * residuals) for each in totals.shifts]
            return lambda model, _: replicates.covariance(np.array([*map(model.matrix.total, shifted)]))
        assert isinstance(totals, DesignTotals)
        with self._lock:
            if patterns not in self._groups:
                self._groups[patterns] = [Groups(patterns, batch) for batch in totals.batches(patterns.width)]
        sums = [GroupSums(patterns, groups, residuals) for groups in self._groups[patterns]]
        alone = Products(patterns, totals.squares * residuals**2) if totals.squares.any() else None

        def covariance(model: LogisticModel, information: Floats) -> Floats:
            squares = model.matrix.cross(alone) if alone else np.zeros_like(information)
            return totals.covariance(squares, map(model.matrix.group_totals, sums))

        return covariance

    def replicator(self) -> Callable[[np.random.Generator], Floats]:
        records, design = self.records, self.records.sample.design
        strata = np.append(design.cluster_stratum, np.arange(len(design.unlisted)))
        draw = _rao_wu(strata, np.append(design.cluster_copies, design.unlisted))
        cluster = slice(len(design.total)) if design.cluster is None else design.cluster
        total, row = records.scale * design.total, records.record_of_row
        return lambda random: np.bincount(row, total * draw(random)[cluster])[: len(records.response)].astype(float)


def _rao_wu(stratum: Integers, copies: Floats) -> Callable[[np.random.Generator], Floats]:
    """Draws n - 1 of a stratum's n clusters with replacement, and scales them by n / (n - 1) (Rao and Wu 1988).

    Each entry stands for `copies` clusters, and gets the multiple of its weight.
    """
    order = np.flatnonzero(copies)
    order = order[stratum[order].argsort(kind="stable")]
    strata = np.split(order, np.flatnonzero(np.diff(stratum[order])) + 1)

    def draw(random: np.random.Generator) -> Floats:
        multiple = np.zeros(len(copies))
        for members in strata:
            size = round((own := copies[members]).sum())
            if size == 1:  # A lone cluster is dropped or doubled, which gives it the variance of the "adjust" rule.
                multiple[members] = 2 * random.integers(2)
            elif size == len(members):
                drawn = np.bincount(random.integers(size, size=size - 1), minlength=size)
                multiple[members] = drawn * size / (size - 1)
            else:
                multiple[members] = random.multinomial(size - 1, own / size) * size / (size - 1) / own
        return multiple

    return draw
